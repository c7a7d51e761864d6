import pytest

from support.server import Server


@pytest.fixture(scope="session")
def server():
    """Not the shared one, whose places for runs other tests can fill."""
    with Server() as running:
        yield running
