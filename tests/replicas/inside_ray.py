"""Two replicas on a real Ray cluster. The tests run in order."""

import asyncio
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import httpx
import psutil
import pytest
import ray
from ray import serve

from manyways import Client
from manyways.errors import InvalidRequest, Unavailable
from manyways_service.pipeline.engine import Engine
from manyways_service.ray_serve import application
from manyways_service.ray_serve.replica import Replica, fitted
from manyways_service.settings import Settings
from support.groups import numbered
from support.replicas import (
    CLIENT,
    KEY,
    OPTIONS,
    STEP,
    assert_scored_as_by_one_server,
    held_step,
    require_isolation,
    samples,
)
from support.server import wait_until

require_isolation()

URL = "http://127.0.0.1:8000"

http = httpx.Client(base_url=URL, headers={"Authorization": f"Bearer {KEY}"}, timeout=120)
client = Client(URL, **CLIENT)


@pytest.fixture(scope="module")
def cluster():
    # Not under pytest's folder, whose path is too long for Ray's sockets.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        started = ray.init(
            "local",
            num_cpus=4,
            num_gpus=1,
            include_dashboard=False,
            object_store_memory=2**27,
            _temp_dir=folder,
        )
        command = [Path(sys.executable).with_name("serve"), "run", "manyways_service.ray_serve:app"]
        # Ray only keeps count of GPUs, so it shares out one that is not there.
        command += ["replicas=2", "cpus=1", "gpus=0.5", "device=cpu"]
        command += ["--non-blocking", "--address", started.address_info["gcs_address"]]
        subprocess.run(command, env=os.environ | {"MANYWAYS_API_KEY": KEY}, check=True)
        yield
        ray.shutdown()


def by_replica(name):
    page = http.get("/metrics")
    return {s.labels["replica"]: s.value for s in samples(page.text, name)} if page.is_success else {}


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ({"replica": 2}, "Did you mean 'replicas'"),
        ({"replicas": 0}, "replicas: "),
        ({"gpus": 2}, "gpus: "),
        ({"port": 9000}, "http_options"),
        ({"api_key": "sésame"}, "^api_key: [^é]*$"),
    ],
)
def test_a_bad_argument_is_named(arguments, cause):
    with pytest.raises(InvalidRequest, match=cause):
        application(**arguments)


@pytest.mark.parametrize(
    "given, resources, workers, device",
    [
        ({}, {"CPU": 12, "GPU": 0.25}, 12, "cuda"),
        ({}, {}, 1, "cpu"),
        ({"workers": 3, "device": "cuda:1"}, {"CPU": 12}, 3, "cuda:1"),
    ],
)
def test_a_replica_keeps_to_its_resources(given, resources, workers, device):
    settings = fitted(given, resources)
    assert (settings.workers, settings.device) == (workers, device)


def test_an_engine_that_stays_unready_fails_the_health_check(monkeypatch):
    monkeypatch.setattr("manyways_service.ray_serve.replica.RECOVERY_SECONDS", 0.1)
    replica = SimpleNamespace(_engine=Engine(Settings()))
    with pytest.raises(Unavailable, match="loading"):
        asyncio.run(Replica.check_health(replica))


def test_every_route_is_at_the_one_url(cluster):
    for path in ("/health", "/ready", "/docs", "/docs/assets/swagger-ui.css", "/openapi.json"):
        assert httpx.get(f"{URL}{path}").status_code == 200
    assert httpx.get(f"{URL}/metrics").status_code == 401
    assert http.get("/info").json()["workers"] == 1
    assert http.post("/slime", json={"response": r"\boxed{2}", "label": 2}).json() == 1
    refused = httpx.post(f"{URL}/score", json={"groups": []}, headers={"X-Request-ID": "mine"})
    assert (refused.status_code, refused.headers["X-Request-ID"]) == (401, "mine")


def test_a_workers_budget_holds_under_ray(cluster):
    assert client.score([numbered(1, 1)], verifier="endless").groups[0].verdicts == ["timeout"]


def wait_until_all_of_a_step_is_held():
    responses = sum(len(group["responses"]) for group in STEP)
    wait_until(lambda: sum(by_replica("manyways_pending_responses").values()) == responses)


def test_one_scrape_has_each_replicas_metrics(cluster, tmp_path):
    with held_step(client, tmp_path):
        wait_until_all_of_a_step_is_held()
    groups = samples(http.get("/metrics").text, "manyways_run_groups_total")
    counts = [sample.value for sample in groups if sample.labels["run"] == OPTIONS["run"]]
    assert len(counts) == 2 and sum(counts) == len(STEP)


def test_killing_a_replica_loses_nothing(cluster, tmp_path):
    before = by_replica("manyways_ready").keys()
    with held_step(client, tmp_path) as (victim, _):
        orphans = psutil.Process(victim).children()
        os.kill(victim, signal.SIGKILL)
    assert orphans
    wait_until(lambda: not any(orphan.is_running() for orphan in orphans))

    def a_new_one_has_scored():
        assert_scored_as_by_one_server(client.score(STEP, **OPTIONS))
        time.sleep(1)  # Leaves the processor to the replica that is loading.
        return by_replica("manyways_run_groups_total").keys() - before

    wait_until(a_new_one_has_scored, 600)


def test_a_replica_finishes_its_requests_before_it_stops(cluster, tmp_path):
    with held_step(Client(URL, retry_for=0, **CLIENT), tmp_path) as pids:
        wait_until_all_of_a_step_is_held()
        serve.delete("default", _blocking=False)
        wait_until(lambda: http.get("/health").status_code == 404)
        time.sleep(3)  # Ray ends an idle replica within 2 s.
        assert all(map(psutil.pid_exists, pids))
    wait_until(lambda: not any(map(psutil.pid_exists, pids)))
