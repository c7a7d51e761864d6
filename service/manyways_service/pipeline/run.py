"""Taking a request through the stages."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

from manyways.concurrency import gather_or_cancel
from manyways.wire.reply import ScoredGroup, ScoreReply
from manyways.wire.request import ScoreRequest
from manyways_service.engine import Engine
from manyways_service.pipeline.plan import Plan, make_plan
from manyways_service.pipeline.work import GroupWork

# A request goes through in slices, which bounds its memory and lets other requests in between.
_SLICE_RESPONSES = 512


class _Stopwatch:
    def __init__(self) -> None:
        self.seconds = dict.fromkeys(("extract", "verify", "features", "partition", "method", "total"), 0.0)

    @contextmanager
    def __call__(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[stage] += time.perf_counter() - start


async def score(request: ScoreRequest, engine: Engine) -> ScoreReply:
    timing = _Stopwatch()
    groups: list[ScoredGroup] = []
    with timing("total"):
        plan = await engine.compute(make_plan, request, engine.settings)
        for indices in _slices(request):
            groups += await _score_slice(plan, indices, engine, timing)
    return ScoreReply(
        method=plan.method.resolved(),
        verifier=plan.verifier.resolved(),
        partitioner=plan.partitioner.resolved(),
        fingerprint=engine.fingerprint,
        timings=timing.seconds,
        groups=groups,
    )


async def _score_slice(plan: Plan, indices: range, engine: Engine, timing: _Stopwatch) -> list[ScoredGroup]:
    with timing("extract"):
        works = await engine.compute(lambda: [GroupWork(plan, index) for index in indices])
    with timing("verify"):
        await gather_or_cancel(work.verify(engine) for work in works)
    with timing("features"):
        await _embed(works, plan, engine)
    with timing("partition"):
        await gather_or_cancel(work.partition(engine) for work in works if work.needs_partition)
    with timing("method"):
        return await engine.compute(lambda: [work.score() for work in works])


async def _embed(works: list[GroupWork], plan: Plan, engine: Engine) -> None:
    texts = await engine.compute(lambda: [work.texts_to_embed(plan.partitioner) for work in works])
    if not any(texts):
        return
    embedded = iter(await engine.embed([text for own in texts for text in own]))

    def hand_back() -> None:
        for work, own in zip(works, texts, strict=True):
            work.take_embeddings(list(islice(embedded, len(own))))

    await engine.compute(hand_back)


def _slices(request: ScoreRequest) -> Iterator[range]:
    start = responses = 0
    for end, group in enumerate(request.groups, 1):
        responses += len(group.responses) + len(group.history or ())
        if responses >= _SLICE_RESPONSES or end == len(request.groups):
            yield range(start, end)
            start, responses = end, 0
