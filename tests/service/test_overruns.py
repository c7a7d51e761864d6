"""A response that runs past a budget is marked, and the rest are scored as usual."""

import asyncio

import pytest

from manyways_service import Scorer
from manyways_service.pipeline import run
from manyways_service.records import Rollout
from manyways_service.verify import Problem
from manyways_service.verify.rules import Inspection, RuleVerifier
from support.groups import DEMO

GROUP = DEMO[0]
SIZE = len(GROUP["responses"])
RIGHT = rf"So it is \boxed{{{GROUP['reference']}}}."


def with_response(response):
    return GROUP | {"responses": [*GROUP["responses"], response]}


def test_a_response_that_is_too_slow_to_read_is_marked_and_its_neighbours_are_not(scorer):
    slow = "".join(f"{n} + {n} = {2 * n}\n" for n in range(40_000)) + RIGHT
    with Scorer(workers=1, text_seconds=0.03) as hurried:
        hurried.score([GROUP])
        marked, other = hurried.score([with_response(slow), GROUP]).groups
    usual = scorer.score([GROUP]).groups[0]
    assert other == usual
    assert marked.verdicts == [*usual.verdicts, "timeout"]
    assert marked.withheld == [*usual.withheld, "timeout"]
    assert marked.clusters[:SIZE] == usual.clusters
    assert marked.rewards[-1] == 0
    assert [
        warning for warning in marked.warnings if f"responses[{SIZE}] took more than text_seconds" in warning
    ]


def test_the_response_that_stalls_a_partitioner_is_found_and_earns_no_bonus(server):
    usual = server.score(GROUP, partitioner="sticky")
    group = with_response(f"Then 24 * 35 = 840 STUCK. {RIGHT}")
    marked, other = server.post([group, GROUP], partitioner="sticky").json()["groups"]
    assert other == usual
    assert marked["verdicts"] == [*usual["verdicts"], "correct"]
    assert marked["withheld"] == [*usual["withheld"], "timeout"]
    assert marked["clusters"][:SIZE] == usual["clusters"]
    right = [reward for reward, correct in zip(marked["rewards"], marked["correct"], strict=True) if correct]
    assert marked["rewards"][-1] == min(right) < max(right)


@pytest.mark.parametrize("least, marked", [(1, [SIZE]), (2, [SIZE]), (3, list(range(SIZE + 1)))])
def test_an_overrun_in_the_soundness_checks_is_traced_to_a_response_if_it_can_be(
    scorer, monkeypatch, least, marked
):
    checked = run.reasons_to_withhold

    async def stalling(groups, runtime):
        """Overruns where the response is among at least so many."""
        stuck = [len(g.rollouts) >= least and any("STUCK" in r.reply for r in g.rollouts) for g in groups]
        return [
            None if own else found for own, found in zip(stuck, await checked(groups, runtime), strict=True)
        ]

    monkeypatch.setattr(run, "reasons_to_withhold", stalling)
    scored = scorer.score([with_response(f"{GROUP['responses'][0]} STUCK. " * 2 + RIGHT)]).groups[0]
    assert [at for at, reason in enumerate(scored.withheld) if reason == "timeout"] == marked
    assert scored.correct[-1]


@pytest.mark.anyio
async def test_a_groups_answers_are_checked_side_by_side():
    everyone = asyncio.Barrier(3)

    class Waiting(RuleVerifier):
        name = "waiting"

        async def inspect(self, reference, prompt, runtime):
            return Inspection(True)

        async def accepts(self, attempt, references, runtime):
            await everyone.wait()
            return attempt.answer in references

    problem = Problem("", ["2"], [Rollout(answer, answer, "") for answer in "1232"])
    found = await asyncio.wait_for(Waiting().verify(problem, None), 30)
    assert found.verdicts == ["wrong", "correct", "wrong", "correct"]
