"""A training run against several replicas, for the tests that run in a namespace of their own."""

import json
import os
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from support.groups import DEMO, numbered
from support.server import wait_until

GATE_PLUGIN = Path(__file__).with_name("gate")
DEPLOY = Path(__file__).parents[2] / "deploy"
KEY = "sesame"
# A group a request, and no more of them than the client keeps in flight.
STEP = [*DEMO, *(numbered(number, 4) for number in range(32 - len(DEMO)))]
OPTIONS = {"method": "darling", "run": "replicas", "split": "train"}
CLIENT = {"api_key": KEY, "chunk_responses": 4, "concurrency": 32}


def require_isolation():
    if [name for _, name in socket.if_nameindex()] != ["lo"] or "EXPECTED_SCORES" not in os.environ:
        pytest.exit("Run this file through tests/replicas/test_replicas.py", returncode=1)


def assert_scored_as_by_one_server(reply):
    expected = json.loads(Path(os.environ["EXPECTED_SCORES"]).read_text())
    assert reply.fingerprint == expected["fingerprint"]
    assert reply.model_dump(mode="json")["groups"] == expected["groups"]


def samples(page, name):
    return [s for family in text_string_to_metric_families(page) for s in family.samples if s.name == name]


@contextmanager
def held_step(client, folder, replicas=2):
    """Gives the ids of the processes that hold a part of a step. At the end it must be scored in full."""
    with ThreadPoolExecutor(1) as pool:
        scoring = pool.submit(
            client.score, STEP, verifier={"name": "gated", "folder": str(folder)}, **OPTIONS
        )
        try:
            wait_until(lambda: len(list(folder.glob("*.pid"))) == replicas or scoring.done())
            assert not scoring.done(), scoring.result()
            yield sorted(int(path.stem) for path in folder.glob("*.pid"))
        finally:
            (folder / "open").touch()
        assert_scored_as_by_one_server(scoring.result())
