"""An OpenAI-compatible server, with vLLM's /classify, on loopback that can misbehave."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def completion(content, finish_reason="stop"):
    return json.dumps({"choices": [{"message": {"content": content}, "finish_reason": finish_reason}]})


class FakeJudge(ThreadingHTTPServer):
    """`behave` takes a question's data, and gives a status and a body, or None to hang."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        self.behave = None
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        data = json.loads(body["messages"][-1]["content"]) if "messages" in body else body["input"]
        self.server.requests.append(
            {"path": self.path, "key": self.headers["Authorization"], "data": data, **body}
        )
        if (reply := self.server.behave(data)) is None:
            self.server.closing.wait(60)
            return
        with suppress(ConnectionError):
            self.send_response(reply[0])
            self.end_headers()
            self.wfile.write(reply[1].encode())

    def log_message(self, *arguments):
        pass
