import gc
import os

import pytest
from hypothesis import HealthCheck, settings

from manyways_service import Scorer
from support.server import Server
from support.tiny import make_tiny_policy

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
for name in [name for name in os.environ if name.startswith("MANYWAYS_")]:
    del os.environ[name]


SLOW_FIXTURES = {"server", "small_server", "base"}
SLOW_PATHS = (
    *("integrations/", "monitoring/", "offline/", "replicas/", "trainer/", "test_calibrate", "test_cli"),
    *("test_embeddings", "test_encoder", "test_faults", "test_judge", "test_long_runs", "test_math_verify"),
    *("test_model_partitioners", "test_reward_model", "test_workers", "service/test_properties"),
)


def pytest_collection_modifyitems(items):
    for item in items:
        path = item.nodeid.partition("::")[0]
        if SLOW_FIXTURES.intersection(item.fixturenames) or any(part in path for part in SLOW_PATHS):
            item.add_marker(pytest.mark.slow)


def pytest_collection_finish():
    gc.freeze()  # Or each full collection walks everything that the tests import.


@pytest.fixture(scope="session")
def server():
    with Server() as running:
        yield running


@pytest.fixture(scope="session")
def small_server():
    """With every limit within a test's reach."""
    limits = {"max-body-bytes": 200_000, "max-request-responses": 12, "max-group-responses": 8}
    limits |= {"max-pending-responses": 12, "deadline-seconds": 3, "max-text-tokens": 300}
    with Server(
        *(f"--{name}={value}" for name, value in limits.items()), MANYWAYS_API_KEY="sesame"
    ) as running:
        running.http.headers["Authorization"] = "Bearer sesame"
        yield running


@pytest.fixture(scope="session")
def scorer():
    """With no cache, so that scoring a group again really computes it again."""
    with Scorer(workers=2, cache_bytes=0) as running:
        yield running


@pytest.fixture(scope="session")
def base(tmp_path_factory):
    """The folder of a tiny policy that is sometimes right."""
    return make_tiny_policy(tmp_path_factory.mktemp("tiny") / "base")


@pytest.fixture
def anyio_backend():
    return "asyncio"
