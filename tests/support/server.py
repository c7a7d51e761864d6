"""A real `manyways serve` process on loopback."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

# The tests of other trainers run in an environment of their own, and find the service on the path.
COMMAND = [shutil.which("manyways", path=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")]
PLUGIN = Path(__file__).with_name("plugin")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=60):
    end = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < end, "the condition never came true"
        time.sleep(0.02)


def program(name):
    path = shutil.which(name)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"install {name} to run this test")
    return path


class Server:
    def __init__(self, *flags, **environment):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._command = [*COMMAND, "serve", "--port", str(self.port), "--workers", "2", *flags]
        self._environment = environment | {"PYTHONPATH": str(PLUGIN)}
        self.http = httpx.Client(
            base_url=self.url, timeout=120, limits=httpx.Limits(max_keepalive_connections=0)
        )

    def launch(self):
        self._log = tempfile.TemporaryFile("a+")  # noqa: SIM115
        self.process = subprocess.Popen(
            self._command, env=os.environ | self._environment, stdout=self._log, stderr=self._log
        )

    def status(self, path):
        assert self.process.poll() is None, self.log()
        try:
            return self.http.get(path).status_code
        except httpx.TransportError:
            return None

    def log(self):
        self._log.seek(0)
        return self._log.read()

    def post(self, groups, **options):
        return self.http.post("/score", json={"groups": groups, **options})

    def score(self, group, **options):
        reply = self.post([group], **options)
        assert reply.status_code == 200, reply.text
        return reply.json()["groups"][0]

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.http.get("/metrics").text)
        samples = [sample for family in families for sample in family.samples]
        return sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())

    def stop(self):
        self.process.terminate()
        try:
            self.process.wait(30)
        finally:
            self.process.kill()

    def __enter__(self):
        self.launch()
        try:
            wait_until(lambda: self.status("/ready") == 200, 600)
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *exception):
        self.stop()
