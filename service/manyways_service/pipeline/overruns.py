"""When a group runs past its budget in a stage: finding the responses to blame, and going on without them."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress

from manyways.concurrency import gather_or_cancel
from manyways_service.pipeline.work import GroupWork
from manyways_service.records import ComponentFailed, OverBudget, Rollout

Trial = Callable[[list[int]], Awaitable[object]]
"""Runs the stage on the group's candidates at these places, and keeps nothing."""


async def without_slow_responses(work: GroupWork, stage: Callable[[], Awaitable[None]], trial: Trial) -> None:
    rollouts = work.candidates.rollouts
    if slow := await _slow_responses(rollouts, trial):
        work.set_aside(slow)
        with suppress(OverBudget):
            return await stage()
    work.set_aside(range(len(rollouts)))
    await stage()


async def _slow_responses(rollouts: Sequence[Rollout], trial: Trial) -> list[int]:
    async def overruns(places: set[int]) -> bool:
        try:
            with suppress(ComponentFailed):
                await trial(sorted(places))
        except OverBudget:
            return True
        return False

    places = range(len(rollouts))
    shortest = min(places, key=lambda at: len(rollouts[at].substance))
    for beside in (set(), {shortest}):  # Some of the work is done only on pairs.
        found = await gather_or_cancel(overruns({at} | beside) for at in places)
        if any(found):
            return [at for at in places if found[at]]
    return []
