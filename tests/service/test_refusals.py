"""What /score refuses, and how."""

import gzip
import json
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from support.groups import numbered
from support.server import wait_until

GROUP = {"responses": ["secret one", "secret two"], "reference": "1"}


def slow(seconds):
    return {"name": "brevity", "seconds": seconds}


def error_of(reply, status):
    assert reply.status_code == status, reply.text
    assert "secret" not in reply.text
    error = reply.json()["error"]
    assert error.keys() == {"code", "message", "field"}
    return error


@pytest.mark.parametrize(
    "group, options, field, hint",
    [
        ({}, {"metod": "grpo"}, "metod", "Did you mean 'method'?"),
        ({}, {"method": "darlin"}, "method", "Did you mean 'darling'?"),
        ({}, {"method": {"name": "uniqueness", "alhpa": 1}}, "method.alhpa", "Did you mean 'alpha'?"),
        ({}, {"method": {"name": "uniqueness", "alpha": 2}}, "method.alpha", "less than or equal to 1"),
        ({}, {"method": {"name": "dsdr", "tau": float("nan")}}, "method.tau", "finite"),
        ({}, {"method": {"alpha": 1}}, "method", "name"),
        ({}, {"partitioner": {"name": "embedding", "model": "/models/x"}}, "partitioner.model", "Unknown"),
        ({}, {"partitioner": "none"}, "groups[1].clusters", "needs clusters"),
        ({}, {"include": ["vectors"]}, "include[0]", "embeddings"),
        ({"refrence": "1"}, {}, "groups[1].refrence", "Did you mean 'reference'?"),
        ({"\ud800": 1}, {}, "groups[1].\\ud800", "Unknown field"),
        ({"verifier": "maths"}, {}, "groups[1].verifier", "Did you mean 'math'?"),
        ({"responses": []}, {}, "groups[1].responses", "at least 1"),
        ({"responses": "secret"}, {}, "groups[1].responses", "list"),
        ({"responses": ["a", None]}, {}, "groups[1].responses[1]", "a string"),
        ({"responses": [{"contnet": "secret"}]}, {}, "groups[1].responses[0].content", "needs `content`"),
        ({"responses": [{"role": "user", "content": "a"}]}, {}, "groups[1].responses[0]", "assistant"),
        ({"reference": float("nan")}, {}, "groups[1].reference", "finite"),
        ({"reference": True}, {}, "groups[1].reference", "string"),
        ({"size": 8}, {}, "groups[1].size", "should have 8"),
        ({"correct": [True]}, {}, "groups[1].correct", "1 entries for 2"),
        ({"base_rewards": [1, float("inf")]}, {}, "groups[1].base_rewards[1]", "finite"),
        ({"base_rewards": [1, 1e300]}, {}, "groups[1].base_rewards", "within"),
        ({"embeddings": [[1, 0], [1]]}, {}, "groups[1].embeddings[1]", "same length"),
        ({"embeddings": [[1, 0], [0, 0]]}, {}, "groups[1].embeddings[1]", "direction"),
        ({"history": ["a"], "clusters": [0, 1]}, {}, "groups[1].history", "supplied"),
        ({"history": ["a"], "embeddings": [[1], [1]]}, {}, "groups[1].history", "supplied"),
    ],
)
def test_a_malformed_request_names_its_fault(server, group, options, field, hint):
    body = json.dumps({"groups": [GROUP | {"clusters": [0, 1]}, GROUP | group], **options})
    error = error_of(server.http.post("/score", content=body), 422)
    assert error["field"] == field
    assert hint in error["message"]


@pytest.mark.parametrize(
    "body, encoding, hint",
    [
        (b"", "identity", "not valid JSON"),
        (b'{"groups": [secret', "identity", "not valid JSON"),
        (b"[]", "identity", "an object"),
        (b'{"groups": [], "groups": []}', "identity", "twice"),
        (b'{"run": "\xff"}', "identity", "not UTF-8"),
        (b"[" * 100_000, "identity", "nested"),
        (b'{"groups": [{"responses": ["a"], "base_rewards": [Infinity]}]}', "identity", "finite"),
        (b'{"groups": [{"responses": ["a"], "embeddings": [[1e999]]}]}', "identity", "finite"),
        (b'{"groups": [{"responses": ["a"], "reference": -Infinity}]}', "identity", "finite"),
        (b'{"groups": [], "method": {"name": "uniqueness", "alpha": NaN}}', "identity", "finite"),
        (b'{"groups": [], "step": ' + b"9" * 5000 + b"}", "identity", "not valid JSON"),
        (b"secret", "gzip", "not valid gzip"),
        (gzip.compress(b'{"groups": []}')[:-4], "gzip", "cut short"),
    ],
    ids=range(13),
)
def test_an_unreadable_body(server, body, encoding, hint):
    reply = server.http.post("/score", content=body, headers={"Content-Encoding": encoding})
    assert hint in error_of(reply, 422)["message"]


def test_other_errors_have_the_same_shape(server):
    error_of(server.http.get("/nowhere"), 404)
    error_of(server.http.get("/score"), 405)
    error_of(server.http.post("/score", content=b"x", headers={"Content-Encoding": "br"}), 415)


def test_a_method_that_returns_nan_is_an_error(server):
    assert error_of(server.post([GROUP], method="nan"), 500)["code"] == "internal"


def test_limits_are_named_and_exact(small_server):
    assert small_server.post([numbered(1, 8), numbered(2, 4)]).status_code == 200
    for groups, limit in [
        ([numbered(1, 9)], "max_group_responses = 8"),
        ([numbered(1, 8), numbered(2, 5)], "max_request_responses = 12"),
        ([numbered(1, 8) | {"history": ["a"] * 5}], "max_request_responses = 12"),
        ([{"responses": ["a" * 200_000]}], "max_body_bytes = 200000"),
    ]:
        assert limit in error_of(small_server.post(groups), 413)["message"]


def test_the_body_limit_holds_without_a_length_and_after_decompression(small_server):
    error_of(small_server.http.post("/score", content=iter([b" " * 50_000] * 5)), 413)
    packed = gzip.compress(b" " * 20_000_000)
    error_of(small_server.http.post("/score", content=packed, headers={"Content-Encoding": "gzip"}), 413)


def test_a_million_arrays_are_refused_but_not_as_a_policys_text(server):
    assert "values" in error_of(server.post([[]] * 2**20), 413)["message"]
    group = {"responses": ['\\"' + "[" * 2**19] * 3, "correct": [True] * 3, "truncated": [True] * 3}
    assert server.score(group, method="grpo", partitioner="none")["rewards"] == [1] * 3


def test_a_caller_that_is_still_sending_gets_the_refusal(small_server):
    request = urllib.request.Request(
        f"{small_server.url}/score", b" " * 30_000_000, dict(small_server.http.headers)
    )
    request.remove_header("Connection")
    with pytest.raises(urllib.error.HTTPError, match="413"):
        urllib.request.urlopen(request, timeout=30)


def test_busy_admits_a_request_whole_or_not_at_all(small_server):
    with ThreadPoolExecutor() as threads:
        holder = threads.submit(small_server.post, [numbered(1, 8)], verifier=slow(2))
        wait_until(lambda: small_server.metric("manyways_pending_responses") == 8)
        refused = small_server.post([numbered(2, 3), numbered(3, 3)])
        assert error_of(refused, 429)["code"] == "busy"
        assert int(refused.headers["Retry-After"]) >= 1
        assert small_server.post([numbered(2, 4)]).status_code == 200
        assert holder.result().status_code == 200
    assert small_server.metric("manyways_pending_responses") == 0


def test_the_deadline(small_server):
    assert error_of(small_server.post([GROUP], verifier=slow(600)), 504)["code"] == "deadline"
    assert small_server.metric("manyways_pending_responses") == 0


def test_work_is_dropped_when_the_caller_leaves(server):
    before = server.metric("manyways_requests_total", status="504")
    with pytest.raises(httpx.ReadTimeout):
        server.http.post("/score", json={"groups": [GROUP], "verifier": slow(600)}, timeout=0.5)
    wait_until(lambda: server.metric("manyways_requests_total", status="504") == before + 1, 20)
    assert server.metric("manyways_pending_responses") == 0


@pytest.mark.parametrize("authorization", [b"", b"Bearer wrong", b"Basic sesame", b"Bearer \xff"])
def test_the_key_guards_all_but_the_probes_and_the_docs(small_server, authorization):
    with httpx.Client(base_url=small_server.url, headers={"Authorization": authorization}) as http:
        error_of(http.post("/score", json={"groups": [GROUP]}), 401)
        for path in ("/info", "/metrics", "/metrics/", "/health/../info", "/docs/other"):
            error_of(http.get(path), 401)
        error_of(http.get("/docs/assets/%2e%2e/%2e%2e/metrics"), 404)
        for path in ("/health", "/ready", "/docs", "/openapi.json"):
            reply = http.get(path)
            assert reply.status_code == 200 and "sesame" not in reply.text
