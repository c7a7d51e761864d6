"""A real Prometheus on loopback."""

import subprocess
from contextlib import contextmanager, suppress

import httpx

from support.server import free_port, program, wait_until


@contextmanager
def prometheus(configuration, folder):
    """Gives a function from a query to its results."""
    address = f"127.0.0.1:{free_port()}"
    flags = [f"--config.file={configuration}", f"--storage.tsdb.path={folder}/data", "--log.level=warn"]
    process = subprocess.Popen([program("prometheus"), *flags, f"--web.listen-address={address}"], cwd=folder)
    http = httpx.Client(base_url=f"http://{address}", timeout=60)

    def is_ready():
        assert process.poll() is None
        with suppress(httpx.TransportError):
            return http.get("/-/ready").is_success

    def query(expression):
        reply = http.post("/api/v1/query", data={"query": expression})
        assert reply.is_success, reply.text
        return reply.json()["data"]["result"]

    try:
        wait_until(is_ready)
        yield query
    finally:
        process.kill()
        process.wait()
