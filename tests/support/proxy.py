"""A loopback proxy in front of the real service, which misbehaves as a test tells it to."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx


class Proxy:
    def __init__(self, upstream):
        self.requests = []
        self.times = []
        self.behave = self.forward
        """From a request's JSON to (status, headers, body), or to None to drop the connection."""
        self._upstream = httpx.Client(base_url=upstream, timeout=60)
        proxy = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                proxy.requests.append(request)
                proxy.times.append(time.time())
                if (answer := proxy.behave(request)) is None:
                    return
                status, headers, body = answer
                data = json.dumps(body).encode()
                self.send_response(status)
                for name, value in {"Content-Length": len(data), **headers}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(data)

            def log_message(self, *arguments):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *arguments: None  # Clients hang up on purpose here.
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def forward(self, request):
        reply = self._upstream.post("/score", json=request)
        return reply.status_code, {}, reply.json()

    def fail_first(self, *answers):
        left = list(answers)
        self.behave = lambda request: left.pop(0) if left else self.forward(request)

    def close(self):
        self._server.shutdown()
        self._server.server_close()
        self._upstream.close()
