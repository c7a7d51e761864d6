"""Model-labelled answers for the verifiers that work by rule."""

import json
import tomllib
from pathlib import Path

import pytest

HERE = Path(__file__).parent
TRICKY = [json.loads(line) for line in (HERE / "cases.jsonl").read_text(encoding="utf-8").splitlines()]
CASES = {
    f"{path.stem}-{number}": case | {"verifier": path.stem}
    for path in sorted(HERE.glob("answers/*.toml"))
    for number, case in enumerate(tomllib.loads(path.read_text(encoding="utf-8"))["case"])
}


def correct(scorer, case, responses):
    group = {key: case.get(key, "") for key in ("prompt", "reference", "verifier")} | {"responses": responses}
    scored = scorer.score([group], method="grpo", partitioner="none").groups[0]
    assert not any("bug" in warning for warning in scored.warnings)
    return scored.correct


@pytest.mark.parametrize("case", TRICKY, ids=lambda case: f"{case['id']}-{case['fault']}")
def test_tricky_case(scorer, case):
    assert correct(scorer, case, [case["response"]]) == [case["correct"]]


@pytest.mark.parametrize("name", CASES)
def test_answers(scorer, name):
    case, expected = CASES[name], {}
    for label in ("right", "wrong"):
        expected |= {f"\\boxed{{{answer}}}": label == "right" for answer in case.get(label, [])}
        expected |= dict.fromkeys(case.get(f"{label}_replies", []), label == "right")
    assert dict(zip(expected, correct(scorer, case, list(expected)), strict=True)) == expected


@pytest.mark.parametrize(
    "verifier, reference, response",
    [
        ("math", "5", r"\boxed{5}"),
        ("quantity", "5 m", r"\boxed{5 m}"),
        ("choice", "B", "The answer is B."),
        ("text", "Paris", "It is Paris."),
        ("countdown", 6, "<answer>2*3</answer>"),
        ("math-verify", "5", r"\boxed{5}"),
        ({"name": "sql", "database": "shop"}, "SELECT 1", "```sql\nSELECT 1\n```"),
    ],
)
def test_no_verifier_reads_thinking_or_a_cut_off_response(scorer, verifier, reference, response):
    responses = [response, response, f"<think>{response}</think>", f"{response} <think>But"]
    group = {"reference": reference, "responses": responses, "truncated": [False, True, False, False]}
    assert scorer.score([group], verifier=verifier).groups[0].verdicts == ["correct", *["no_answer"] * 3]


def test_a_bug_in_a_verifier_costs_one_response_and_says_so(server):
    group = {"reference": 1, "responses": [r"\boxed{1}", r"\boxed{one}"]}
    scored = server.score(group, verifier="buggy")
    assert scored["verdicts"] == ["correct", "timeout"]
    assert "responses[1] met a bug" in scored["warnings"][0] and "ValueError" in server.log()


def test_strict_text_takes_a_reference_and_nothing_else(scorer):
    case = {"reference": "Paris", "prompt": "Lyon? Nice?", "verifier": {"name": "text", "strict": True}}
    answers = [r"\text{in Paris}", "Paris, France", "Paris Lyon Nice", "not Paris"]
    assert correct(scorer, case, [f"\\boxed{{{answer}}}" for answer in answers]) == [
        True,
        False,
        False,
        False,
    ]
