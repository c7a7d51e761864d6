from dataclasses import replace

import pytest

from manyways import Degraded, InvalidRequest
from manyways.integrations.adapter import Adapter, Response, figures


def group(reference):
    return [
        Response(0, "Pick.", text, reference, trainer_reward=reward) for text, reward in (("1", 1), ("2", 0))
    ]


def test_an_empty_reference_is_no_reference(server):
    adapter = Adapter(
        {"url": server.url, "base_reward": "trainer", "method": {"name": "grpo", "scale": False}}
    )
    assert adapter.score(group("")).advantages == [0.5, -0.5]


@pytest.mark.parametrize("base_reward, gap", [("verifier", 0.5), ("trainer", 0.5), ("both", 1)])
def test_a_response_with_no_reward_is_masked(server, base_reward, gap):
    adapter = Adapter(
        {"url": server.url, "base_reward": base_reward, "method": {"name": "grpo", "scale": False}}
    )
    right, wrong = group("1")
    assert adapter.score([right, replace(right, trainer_reward=None), wrong]).advantages == [gap, 0, -gap]


def test_the_figures_leave_masked_responses_out(server):
    adapter = Adapter({"url": server.url, "method": "grpo"})
    right, wrong = group("1")
    dropped = replace(right, dropped=True)
    scores = adapter.score([right, right, wrong, dropped, replace(dropped, group=1)])
    scores.reply.groups[0].withheld = ["padding", None, "truncated", "padding"]
    expected = {"accuracy": 2 / 3, "reward": 2 / 3, "withheld": 1 / 2, "masked": 2 / 5, "no_signal": 0}
    assert {name: figures(scores, "")[name] for name in expected} == pytest.approx(expected)
    assert figures(adapter.score([dropped]), "") == {"masked": 1}


def test_groups_that_cannot_be_judged_stop_training_even_one_at_a_time(server):
    adapter = Adapter({"url": server.url})
    for reference in [None] * 7 + ["1"] + [None] * 7:
        adapter.score(group(reference))
    with pytest.raises(InvalidRequest, match="None of the last 8 groups"):
        adapter.score(group(None))


def test_the_degraded_share_is_counted_across_calls(server):
    adapter = Adapter({"url": server.url, "partitioner": "down", "max_degraded": 0.02})
    for _ in range(2):
        assert adapter.score(group("1")).reply.groups[0].degraded
    with pytest.raises(Degraded, match="3 of the last 3"):
        adapter.score(group("1"))
