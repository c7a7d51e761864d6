"""The routes that answer other trainers' protocols."""

import subprocess
import sys

import pytest

PROMPT = (
    "<|im_start|>user\nWhat is 6 × 7? Answer as in \\boxed{42}, please.<|im_end|>\n<|im_start|>assistant\n"
)


def openrlhf(server, query, prompt=PROMPT, label="42"):
    return server.http.post("/openrlhf", json={"query": [query], "prompts": [prompt], "labels": [label]})


@pytest.mark.parametrize(
    "response, reward", [("It is 42.<|im_end|>", 1), (r"\boxed{41}", 0), ("<|im_end|>", 0)]
)
def test_each_gives_correctness_and_never_grades_the_prompt(server, response, reward):
    assert (
        server.http.post("/slime", json={"prompt": PROMPT, "response": response, "label": 42}).json()
        == reward
    )
    logs = {"manyways_accuracy": reward, "manyways_unjudged": 0}
    for decoded in (PROMPT, PROMPT.replace("<|im_start|>", "<|im_start|> "), PROMPT[22:]):
        assert openrlhf(server, decoded + response).json() == {
            "rewards": reward,
            "scores": reward,
            "extra_logs": logs,
        }


def test_the_url_names_the_verifier(server):
    sample = {"response": "4*9+1", "label": 37}
    rewards = [
        server.http.post(
            "/slime", params={"verifier": f'{{"name": "countdown", "operands": {count}}}'}, json=sample
        ).json()
        for count in (3, 4)
    ]
    assert rewards == [1, 0]


@pytest.mark.parametrize(
    "path, body, field",
    [
        ("/slime", {"response": "4", "label": None}, "label"),
        ("/slime", {"label": "4"}, "response"),
        ("/slime?verifier={", {"response": "4", "label": "4"}, "verifier"),
        ("/openrlhf", {"query": ["a 4"], "prompts": ["a"], "labels": [""]}, "label"),
        ("/openrlhf", {"query": ["other 4"], "prompts": ["a"], "labels": ["4"]}, "query[0]"),
        ("/openrlhf", [], None),
    ],
)
def test_a_sample_that_cannot_be_verified_is_refused(server, path, body, field):
    reply = server.http.post(path, json=body)
    assert (reply.status_code, reply.json()["error"]["field"]) == (422, field)


def test_an_unreadable_label_is_reported_as_unjudged(server):
    assert openrlhf(server, PROMPT + "42", label="NaN").json()["extra_logs"]["manyways_unjudged"] == 1


@pytest.mark.parametrize(
    "path, password, status", [("/slime", "sesame", 200), ("/slime", "é", 401), ("/score", "sesame", 401)]
)
def test_these_routes_alone_take_the_key_as_a_password(small_server, path, password, status):
    reply = small_server.http.post(path, json={"response": "4", "label": "4"}, auth=("", password))
    assert reply.status_code == status


def test_no_trainer_is_imported_until_its_adapter_is_used():
    code = "import sys, manyways.integrations.slime, manyways.integrations.verl; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "manyways.integrations.adapter" in modules and not {"torch", "trl", "verl"} & set(modules.split())
