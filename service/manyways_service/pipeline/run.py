"""Taking a request through the stages."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice

from manyways.concurrency import gather_or_cancel
from manyways.wire.chat import characters
from manyways.wire.reply import ScoredGroup, ScoreReply, Withheld
from manyways.wire.request import Group, ScoreRequest
from manyways_service.extract.stage import read_all
from manyways_service.partition import Builtin, Candidates, Partitioner
from manyways_service.pipeline.engine import Engine
from manyways_service.pipeline.overruns import without_slow_responses
from manyways_service.pipeline.plan import Plan, make_plan
from manyways_service.pipeline.work import GroupWork
from manyways_service.records import OverBudget
from manyways_service.runtime.batching import batches_by_size
from manyways_service.runtime.fair_queue import begin_request
from manyways_service.soundness import Submission, reasons_to_withhold

# A request goes through in slices, which bounds its memory. Even an empty response counts for something.
_SLICE_CHARACTERS = 2**22
_CHARACTERS_A_RESPONSE = 2000


class _Stopwatch:
    def __init__(self) -> None:
        stages = ("extract", "verify", "features", "partition", "soundness", "method", "total")
        self.seconds = dict.fromkeys(stages, 0.0)

    @contextmanager
    def __call__(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[stage] += time.perf_counter() - start


async def score(request: ScoreRequest, engine: Engine) -> ScoreReply:
    timing = _Stopwatch()
    groups: list[ScoredGroup] = []
    with timing("total"):
        sizes = await engine.threads.run_if_large(lambda: [_size(group) for group in request.groups])
        begin_request(sum(sizes))
        plan = await engine.threads.run_if_large(make_plan, request, engine.settings)
        for indices in batches_by_size(range(len(sizes)), sizes.__getitem__, _SLICE_CHARACTERS):
            groups += await _score_slice(plan, indices, engine, timing)
    return ScoreReply(
        method=plan.method.resolved(),
        traits=plan.method.traits,
        verifier=plan.verifier.resolved(),
        partitioner=plan.partitioner.resolved(),
        fingerprint=engine.fingerprint,
        timings=timing.seconds,
        groups=groups,
    )


async def _score_slice(
    plan: Plan, indices: list[int], engine: Engine, timing: _Stopwatch
) -> list[ScoredGroup]:
    with timing("extract"):
        works = await _extracted(plan, indices, engine)
    with timing("verify"):
        await gather_or_cancel(work.verify(engine) for work in works)
    with timing("features"):
        await _embed(works, engine)
    with timing("partition"):
        await _partition([work for work in works if work.needs_partition], plan.partitioner, engine)
    with timing("soundness"):
        if plan.checks_soundness:
            await _check_soundness(works, engine)
    with timing("method"):
        return await engine.threads.run_if_large(lambda: [work.score() for work in works])


async def _extracted(plan: Plan, indices: Sequence[int], engine: Engine) -> list[GroupWork]:
    works = await engine.threads.run_if_large(
        lambda: [GroupWork(plan, index, engine.formats) for index in indices]
    )
    rollouts = iter(await read_all([item for work in works for item in work.unread], engine))
    for work in works:
        work.take_rollouts(list(islice(rollouts, len(work.unread))))
    return works


async def candidates_of(group: Group, engine: Engine) -> Candidates:
    """The group as a partitioner would be given it, by default."""
    (work,) = await _extracted(make_plan(ScoreRequest(groups=[group]), engine.settings), [0], engine)
    return work.candidates


async def _embed(works: list[GroupWork], engine: Engine) -> None:
    texts = await engine.threads.run_if_large(lambda: [work.texts_to_embed() for work in works])
    if not any(texts):
        return
    embedded = iter(await engine.models.embed_responses([text for own in texts for text in own]))

    def hand_back() -> None:
        for work, own in zip(works, texts, strict=True):
            work.take_embeddings(list(islice(embedded, len(own))))

    await engine.threads.run_if_large(hand_back)


async def _partition(works: list[GroupWork], partitioner: Partitioner, engine: Engine) -> None:
    async def after_overrun(work: GroupWork) -> None:
        await without_slow_responses(
            work,
            lambda: work.partition(engine),
            lambda places: partitioner.partition(work.candidates.only(places), engine),
        )

    async def by_itself(work: GroupWork) -> None:
        try:
            await work.partition(engine)
        except OverBudget:
            await after_overrun(work)

    if type(partitioner) is not Builtin:  # The others may fail, and each group then falls back by itself.
        await gather_or_cancel(map(by_itself, works))
        return
    groups = await engine.threads.run_if_large(lambda: [work.candidates for work in works])
    for work, found in zip(works, await partitioner.partition_all(groups, engine), strict=True):
        work.take_partition(found)
    await gather_or_cancel(after_overrun(work) for work in works if work.needs_partition)


async def _check_soundness(works: list[GroupWork], engine: Engine) -> None:
    async def checked(submission: Submission) -> list[Withheld | None]:
        (reasons,) = await reasons_to_withhold([submission], engine)
        if reasons is None:
            raise OverBudget
        return reasons

    async def after_overrun(work: GroupWork) -> None:
        async def stage() -> None:
            work.take_withheld(await checked(work.for_soundness()))

        await without_slow_responses(work, stage, lambda places: checked(work.for_soundness().only(places)))

    submissions = await engine.threads.run_if_large(lambda: [work.for_soundness() for work in works])
    found = list(zip(works, await reasons_to_withhold(submissions, engine), strict=True))
    for work, reasons in found:
        if reasons is not None:
            work.take_withheld(reasons)
    await gather_or_cancel(after_overrun(work) for work, reasons in found if reasons is None)


def _size(group: Group) -> int:
    return sum(
        _CHARACTERS_A_RESPONSE + characters(item) for item in [*group.responses, *(group.history or ())]
    )
