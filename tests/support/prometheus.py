"""A real Prometheus on loopback."""

import os
import re
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import yaml

from support.replicas import DEPLOY
from support.server import free_port, program, wait_until


@contextmanager
def prometheus(configuration, folder, key=None):
    """Started as the compose file says, with its paths under `folder`. Gives a function that queries it."""
    service = yaml.safe_load((DEPLOY.parent / "docker-compose.yml").read_text())["services"]["prometheus"]
    default = re.fullmatch(r"\$\{MANYWAYS_API_KEY:-(.*)}", service["environment"]["MANYWAYS_API_KEY"])[1]

    def moved(text):
        return re.sub(r"(?<=[ =])/(?:tmp|etc/prometheus|prometheus)\b", lambda _: str(folder), text)

    for path in configuration.parent.glob("*.yml"):
        (folder / path.name).write_text(moved(path.read_text()))
    command = [moved(part).replace("$$", "$") for part in service["entrypoint"] + service["command"]]
    search_path = os.pathsep.join([str(Path(program("prometheus")).parent), os.defpath])
    address = f"127.0.0.1:{free_port()}"
    process = subprocess.Popen(
        [*command, "--log.level=warn", f"--web.listen-address={address}"],
        cwd=folder,
        env={"PATH": search_path, "MANYWAYS_API_KEY": key or default},
    )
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
