"""The client against a network and a service that misbehave."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import pytest

from manyways import BadReply, Client, InvalidRequest, Unavailable
from support.groups import numbered
from support.proxy import Proxy
from support.server import Server, free_port, wait_until

GROUPS = [numbered(n) for n in range(8)]


@pytest.fixture
def proxy(server):
    running = Proxy(server.url)
    yield running
    running.close()


def assert_scored(reply):
    assert [(group.answers[0], group.correct) for group in reply.groups] == [
        (str(n), [True, False]) for n in range(8)
    ]


def test_chunks_go_together_and_keep_their_order(proxy):
    together = threading.Barrier(4, timeout=20)

    def first_chunk_last(request):
        together.wait()
        time.sleep(0.3 * (request["groups"][0]["id"] == 0))
        return proxy.forward(request)

    proxy.behave = first_chunk_last
    assert_scored(Client(proxy.url, chunk_responses=5, retry_for=0).score(GROUPS))
    assert [len(request["groups"]) for request in proxy.requests] == [2] * 4


def test_chunks_are_cut_by_bytes_too(proxy):
    assert_scored(Client(proxy.url, chunk_bytes=1).score(GROUPS))
    assert len(proxy.requests) == 8


@pytest.mark.parametrize("status", [413, 504])
def test_a_chunk_that_is_too_much_is_halved(proxy, status):
    proxy.behave = lambda request: (status, {}, "") if len(request["groups"]) > 2 else proxy.forward(request)
    assert_scored(Client(proxy.url).score(GROUPS))
    assert sorted(len(request["groups"]) for request in proxy.requests) == [2, 2, 2, 2, 4, 4, 8]


def test_a_chunk_that_gets_no_reply_in_time_is_halved(proxy):
    proxy.behave = lambda request: time.sleep(3) if len(request["groups"]) > 4 else proxy.forward(request)
    assert_scored(Client(proxy.url, timeout=2).score(GROUPS))
    assert len(proxy.requests[1]["groups"]) == 4


def test_retries_repeat_the_keys_and_leave_the_global_generator_alone(proxy):
    proxy.fail_first(None, (502, {}, "<html>"), (503, {"Retry-After": "nonsense"}, ""))
    state = random.getstate()
    assert_scored(Client(proxy.url).score(GROUPS))
    assert random.getstate() == state
    assert proxy.requests == [proxy.requests[0]] * 4
    assert len({group["key"] for group in proxy.requests[0]["groups"]}) == 8


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_obeyed(proxy, as_date):
    proxy.fail_first((429, {"Retry-After": formatdate(time.time() + 3, usegmt=True) if as_date else 1}, ""))
    assert_scored(Client(proxy.url).score(GROUPS))
    assert proxy.times[1] - proxy.times[0] >= 1


def test_a_malformed_request_is_not_retried(proxy):
    with pytest.raises(InvalidRequest, match="Did you mean 'darling'"):
        Client(proxy.url).score(GROUPS, method="darlin")
    assert len(proxy.requests) == 1


def test_it_gives_up_with_the_cause():
    url = f"http://127.0.0.1:{free_port()}"
    with pytest.raises(Unavailable, match=f"{url}.*gave up"):
        Client(url, retry_for=0.5).score(GROUPS)


@pytest.mark.parametrize(
    "damage",
    [
        lambda reply: reply.clear(),
        lambda reply: reply["groups"].pop(),
        lambda reply: reply["groups"].reverse(),
        lambda reply: reply["groups"][0]["advantages"].pop(),
        lambda reply: reply["groups"][0].update(rewards=[float("nan"), 0]),
        lambda reply: reply.update(fingerprint=str(reply["groups"][0]["id"])),
    ],
)
def test_a_damaged_reply_never_becomes_a_reward(proxy, damage):
    def damaged(request):
        status, headers, reply = proxy.forward(request)
        damage(reply)
        return status, headers, reply

    proxy.behave = damaged
    with pytest.raises(BadReply):
        Client(proxy.url, chunk_responses=8).score(GROUPS)


def test_by_default_a_call_outlasts_a_restart():
    with Server() as server, ThreadPoolExecutor() as threads:
        groups = [*GROUPS, {"responses": ["a"], "verifier": {"name": "brevity", "seconds": 2}}]
        call = threads.submit(Client(server.url).score, groups)
        wait_until(lambda: server.metric("manyways_pending_responses") > 0)
        server.process.kill()
        server.process.wait()
        server.launch()
        reply = call.result()
    assert reply.groups.pop().correct == [True]
    assert_scored(reply)
