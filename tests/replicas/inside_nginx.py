"""The shipped nginx and Prometheus configurations before two replicas. The tests run in order."""

import gzip
import json
import re
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from manyways import Client
from manyways_service.settings import Settings
from support import dns as docker
from support.groups import numbered
from support.prometheus import prometheus
from support.replicas import (
    CLIENT,
    DEPLOY,
    GATE_PLUGIN,
    KEY,
    OPTIONS,
    STEP,
    assert_scored_as_by_one_server,
    held_step,
    require_isolation,
)
from support.server import Server, program, wait_until

require_isolation()

URL = "http://127.0.0.1"
FIRST, SECOND, SILENT, UNUSED = (f"127.0.0.{last}" for last in range(2, 6))
ROOM = 256

http = httpx.Client(
    base_url=URL, headers={"Authorization": f"Bearer {KEY}", "Connection": "close"}, timeout=120
)
# With no retries of its own, only nginx can save a request.
client = Client(URL, retry_for=0, **CLIENT)


class Replica(Server):
    def __init__(self, address):
        flags = [f"--host={address}", "--port=8000", "--workers=1", f"--max-pending-responses={ROOM}"]
        super().__init__(*flags, MANYWAYS_API_KEY=KEY)
        self._environment["PYTHONPATH"] = str(GATE_PLUGIN)
        self.http.base_url = f"http://{address}:8000"
        self.http.headers["Authorization"] = f"Bearer {KEY}"
        self.launch()

    def groups(self):
        return self.metric("manyways_run_groups_total", run=OPTIONS["run"])


def mount(*arguments):
    subprocess.run(["mount", *arguments], check=True)


@pytest.fixture(scope="module")
def dns(tmp_path_factory):
    configuration = tmp_path_factory.mktemp("dns") / "resolv.conf"
    configuration.write_text(f"nameserver {docker.ADDRESS}\noptions ndots:0\n")
    mount("--bind", configuration, "/etc/resolv.conf")
    return docker.Dns([FIRST])


class Nginx:
    def __init__(self, dns, folder):
        self._dns, self._log = dns, folder / "log"
        build = subprocess.run([program("nginx"), "-V"], capture_output=True, text=True).stderr
        for spool in {(folder / path).parent for path in re.findall(r"-temp-path=(\S+)", build)}:
            spool.mkdir(parents=True, exist_ok=True)
            mount("-t", "tmpfs", "tmpfs", spool)
        text = (DEPLOY / "nginx.conf").read_text()
        # The one substitution. An older nginx, such as Debian 12's, looks a name up only when it is reloaded.
        self._follows_dns = tuple(map(int, re.search(r"nginx/([\d.]+)", build)[1].split("."))) >= (1, 27, 3)
        (folder / "nginx.conf").write_text(text if self._follows_dns else text.replace(" resolve;", ";"))
        # The namespace has no user but root.
        flags = ["-p", folder, "-c", "nginx.conf", "-e", "stderr", "-g", "daemon off; user root; pid pid;"]
        with self._log.open("a") as log:
            self.process = subprocess.Popen([program("nginx"), *flags], stdout=log)
        wait_until(lambda: (folder / "pid").exists() or self.process.poll() is not None)

    def logged(self, field):
        return [json.loads(line)[field] for line in self._log.read_text().split("\n")[:-1]]

    def announce(self, *addresses):
        """Puts these in DNS, and scores until nginx has tried the last. No request may fail meanwhile."""
        self._dns.addresses = addresses
        if not self._follows_dns:
            self.process.send_signal(signal.SIGHUP)
        score_until(lambda: any(addresses[-1] in tried for tried in self.logged("replicas")))


def score_until(condition, responses=2):
    def score_and_check():
        assert http.post("/score", json={"groups": [numbered(1, responses)]}).status_code == 200
        return condition()

    wait_until(score_and_check)


@pytest.fixture(scope="module", autouse=True)
def nginx(dns, tmp_path_factory):
    running = Nginx(dns, tmp_path_factory.mktemp("nginx"))
    yield running
    running.process.terminate()


@pytest.fixture(scope="module")
def query(dns, tmp_path_factory):
    with prometheus(DEPLOY / "prometheus/prometheus.yml", tmp_path_factory.mktemp("prometheus"), KEY) as ask:
        yield ask


@pytest.fixture(scope="module")
def replicas(query):
    running = {address: Replica(address) for address in (FIRST, SECOND)}
    wait_until(lambda: all(replica.status("/ready") == 200 for replica in running.values()), 600)
    yield running
    for replica in running.values():
        replica.process.kill()


def test_with_no_replica_the_caller_is_told_to_retry():
    reply = http.post("/score", json={"groups": []}, headers={"X-Request-ID": "early"})
    assert (reply.status_code, reply.json()["error"]["code"]) == (503, "not_ready")
    assert (reply.headers["Retry-After"], reply.headers["X-Request-ID"]) == ("1", "early")


def test_a_new_replica_is_found_and_takes_its_share(replicas, nginx, tmp_path):
    nginx.announce(FIRST, SECOND)
    with held_step(client, tmp_path):
        pass
    assert sum(replica.groups() for replica in replicas.values()) == len(STEP)


def test_the_key_and_the_query_string_pass_through(replicas):
    assert httpx.post(f"{URL}/score", json={"groups": []}).status_code == 401
    sample = {"response": "Paris", "label": "Paris"}
    assert httpx.post(f"http://key:{KEY}@127.0.0.1/slime?verifier=text", json=sample).json() == 1
    assert http.post("/slime?verifier=nonesuch", json=sample).json()["error"]["field"] == "verifier"


def test_the_caller_and_both_logs_have_one_id(replicas, nginx):
    reply = http.post("/score", json={"groups": []}, headers={"X-Request-ID": 'not "safe"'})
    identity = reply.headers["X-Request-ID"]
    assert re.fullmatch("[0-9a-f]{32}", identity)
    assert sum(identity in replica.log() for replica in replicas.values()) == 1
    wait_until(lambda: identity in nginx.logged("request_id"))


def test_nginx_takes_the_bodies_that_the_service_takes(replicas):
    body = json.dumps({"groups": [numbered(1)]}).encode().ljust(Settings().max_body_bytes)
    assert http.post("/score", content=body).status_code == 200
    assert http.post(
        "/score", content=gzip.compress(body[:999]), headers={"Content-Encoding": "gzip"}
    ).is_success
    error = http.post("/score", content=body + b" ").json()["error"]
    assert error["code"] == "too_large" and "client_max_body_size" in error["message"]


def test_prometheus_scrapes_each_replica(replicas, query):
    wait_until(lambda: len(query("manyways_ready")) == 2, 120)
    assert {found["metric"]["instance"] for found in query("up")} == {f"{FIRST}:8000", f"{SECOND}:8000"}
    assert httpx.get(f"http://{FIRST}:8000/metrics").status_code == 401


def test_a_busy_replicas_request_goes_to_the_other(replicas, nginx, tmp_path):
    busy, gated = Client(f"http://{FIRST}:8000", **CLIENT), {"name": "gated", "folder": str(tmp_path)}
    with ThreadPoolExecutor(1) as pool:
        pool.submit(busy.score, [numbered(1, ROOM)], verifier=gated)
        try:
            wait_until(lambda: list(tmp_path.glob("*.pid")))
            # Too large for the room that a full replica keeps for small requests.
            score_until(lambda: "429, 200" in nginx.logged("replica_statuses"), ROOM // 8)
        finally:
            (tmp_path / "open").touch()


def test_a_silent_address_is_passed_over(replicas, nginx):
    # A listener whose queue is full answers nothing, like a container that has gone.
    with socket.create_server((SILENT, 8000), backlog=0), socket.create_connection((SILENT, 8000)):
        nginx.announce(FIRST, SECOND, SILENT)
    assert "504, 200" in nginx.logged("replica_statuses")


def test_killing_a_replica_loses_nothing(replicas, nginx, tmp_path):
    before = replicas[SECOND].groups()
    with held_step(client, tmp_path):
        # The set of replicas may change during a request, too.
        nginx.announce(FIRST, SECOND, UNUSED)
        replicas[FIRST].process.kill()
        replicas[FIRST].process.wait()
    assert replicas[SECOND].groups() == before + len(STEP)
    # DNS still names the dead one.
    assert_scored_as_by_one_server(client.score(STEP, **OPTIONS))
