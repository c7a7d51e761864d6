import json
import logging
import re
import sys
import uuid

import pytest

from manyways_service.monitoring.logs import configure_logging, fields, request_id
from manyways_service.monitoring.logs.tracebacks import without_messages
from manyways_service.records import CallFailed
from manyways_service.settings import Settings
from support.groups import numbered
from support.server import Server

# Put together here, since a traceback shows lines of source.
PRIVATE = "".join(["private", "words"])


def lines_of(server, reply):
    identity = reply.headers["x-request-id"]
    return [json.loads(line) for line in server.log().splitlines() if identity in line]


@pytest.fixture
def logger():
    ours = logging.getLogger("manyways_service")
    before = ours.handlers, ours.propagate, ours.level
    yield ours
    ours.handlers, ours.propagate = before[:2]
    ours.setLevel(before[2])


def test_a_scored_request_is_one_line_without_its_responses(server):
    run = 'a"}\n{"message": "FORGED"}\u2028'
    reply = server.post([{"responses": [PRIVATE], "correct": [True]}], run=run, step=3, split="train")
    (line,) = lines_of(server, reply)
    expected = {"message": "Scored", "run": run, "step": 3, "split": "train", "groups": 1, "responses": 1}
    assert expected.items() <= line.items()
    assert PRIVATE not in server.log()


def test_a_refusal_has_an_id_and_a_line(server):
    reply = server.post([{"responses": [PRIVATE], "size": 2}])
    (line,) = lines_of(server, reply)
    assert (line["status"], line["code"], line["field"]) == (422, "invalid_request", "groups[0].size")


def test_a_safe_id_is_kept_and_any_other_replaced(server):
    safe = f"step-7/{uuid.uuid4()}"
    reply = server.http.post("/score", json={"groups": []}, headers={"X-Request-ID": safe})
    assert [line["request_id"] for line in lines_of(server, reply)] == [safe]
    for unsafe in (b"", b'a" b', b"x" * 129, "é".encode()):
        reply = server.http.get("/health", headers={"X-Request-ID": unsafe})
        assert re.fullmatch("[0-9a-f]{32}", reply.headers["x-request-id"])


def test_a_line_from_a_thread_has_the_id(server):
    reply = server.http.post("/slime", json={"response": "1", "label": "N/A"})
    assert [line["level"] for line in lines_of(server, reply)] == ["warning", "info"]


def test_a_workers_traceback_keeps_its_frames_and_not_the_answer(server):
    reply = server.post([{"reference": 1, "responses": [rf"\boxed{{{PRIVATE}}}"]}], verifier="buggy")
    traceback = lines_of(server, reply)[0]["traceback"]
    assert "ValueError" in traceback and "child.py" in traceback
    assert PRIVATE not in server.log()


def test_causes_groups_and_notes_are_withheld_too():
    def fail():
        try:
            {}[PRIVATE]
        except KeyError as cause:
            member = ValueError(PRIVATE)
            member.add_note(PRIVATE)
            raise ExceptionGroup(PRIVATE, [member, OSError("the disk is full")]) from cause

    with pytest.raises(ExceptionGroup) as raised:
        fail()
    text = without_messages(raised.value)
    assert PRIVATE not in text
    assert all(kept in text for kept in ("KeyError", "ValueError", "in fail", "the disk is full"))


def test_an_answer_that_is_itself_a_traceback_is_withheld():
    real = f'  File "{__file__}", line 1, in check\n    import json\n'
    imitation = f'  File "{PRIVATE}.py", line 1, in {PRIVATE}\n    {PRIVATE}\n{PRIVATE}: x\n'
    text = without_messages(CallFailed(f"Traceback:\n{real}ValueError: bad\n{imitation}"))
    assert PRIVATE not in text and "in check" in text and "ValueError" in text


@pytest.mark.parametrize("log_format, terminal", [("text", False), ("auto", True)])
def test_text_lines_cannot_be_forged(logger, capsys, monkeypatch, log_format, terminal):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    configure_logging(Settings(log_format=log_format), own_process=False)
    token = request_id.set("abc")
    logger.info("Scored", extra=fields(run="a\nFORGED\x1b[2J", step=None))
    request_id.reset(token)
    assert capsys.readouterr().err.endswith(" INFO Scored request_id='abc' run='a\\nFORGED\\x1b[2J'\n")


def test_responses_are_logged_when_asked_for():
    with Server("--log-responses=true", "--workers=1") as server:
        group = numbered(1) | {"prompt": "One?", "responses": [r"\boxed{1}", rf"\boxed{{{PRIVATE}}}"]}
        failure, _, logged = lines_of(server, server.post([group], verifier="buggy"))
        assert PRIVATE in failure["traceback"]
        assert (logged["prompt"], logged["responses"]) == ("One?", group["responses"])
        assert logged["correct"] == [True, False]
