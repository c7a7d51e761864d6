import json

import pytest
import torch

from manyways import Client
from manyways_trainer.config import resolve
from manyways_trainer.policy.model import Policy
from manyways_trainer.policy.ranks import Ranks
from manyways_trainer.tasks import load_task
from manyways_trainer.train import train
from support.tiny import WARM_START_STEPS

QUICK = {
    "warm_start_steps": WARM_START_STEPS,
    "steps": 3,
    "eval_samples": 4,
    "rehearsal_samples": 8,
    "device": "cpu",
}


@pytest.fixture(autouse=True)
def threads_as_they_were():
    threads = torch.get_num_threads()
    yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="session")
def quick():
    return QUICK


@pytest.fixture(scope="session")
def ranks():
    return Ranks("cpu")


@pytest.fixture
def tiny(base):
    return lambda **settings: Policy(str(base), resolve(QUICK | settings), torch.device("cpu"))


@pytest.fixture
def trained(server, ranks, base, tmp_path):
    """Trains in this process, and gives the rows of the metrics."""

    def run(name="run", client=None, **settings):
        config = resolve(QUICK | settings)
        train(config, load_task(config), tmp_path / name, client or Client(server.url), ranks, base)
        return [json.loads(line) for line in (tmp_path / name / "metrics.jsonl").read_text().splitlines()]

    return run
