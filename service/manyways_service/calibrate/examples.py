"""From a file of groups to the examples that are fitted."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from manyways.concurrency import gather_or_cancel
from manyways.errors import InvalidRequest, Unavailable
from manyways.wire.request import Group, ScoreRequest
from manyways.wire.validation import validate
from manyways_service.calibrate.fit import Example
from manyways_service.engine import Engine
from manyways_service.features.vectors import unit_rows
from manyways_service.partition import Builtin, Judge
from manyways_service.partition.evidence import gather_evidence
from manyways_service.pipeline.plan import make_plan
from manyways_service.pipeline.work import GroupWork, by_first_appearance
from manyways_service.records import ComponentFailed
from manyways_service.settings import Settings


def read_groups(path: Path, need_clusters: bool) -> list[Group]:
    try:
        data = path.read_bytes()
        text = data.decode(json.detect_encoding(data))
    except (OSError, UnicodeError) as error:
        raise InvalidRequest("invalid_file", f"Could not read {path}: {error}") from None
    groups = []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            groups += [_group(line, need_clusters)] if line.strip() else []
        except ValueError as error:
            raise InvalidRequest("invalid_file", f"{path}, line {number}: {error}") from None
    return groups


def _group(line: str, need_clusters: bool) -> Group:
    try:
        row = json.loads(line)
    except json.JSONDecodeError as error:
        raise ValueError(f"not a JSON object on one line ({error.msg})") from None
    if not isinstance(row, dict):
        raise ValueError("should be an object with `prompt`, `responses` and `clusters`")
    if "prompt" not in row:
        raise ValueError("has no `prompt`, which keeps a problem's groups in one fold")
    if need_clusters and row.get("clusters") is None:
        raise ValueError("has no `clusters`: label it, or give --judge-url and --judge-model")
    return validate(Group, {key: row[key] for key in ("prompt", "responses", "clusters") if key in row})


async def _make_examples(groups: Sequence[Group], engine: Engine) -> list[Example]:
    """A group with no clusters is labelled by the judge."""
    plan = make_plan(ScoreRequest(groups=list(groups)), engine.settings)

    async def example(index: int) -> Example:
        candidates = await engine.compute(lambda: GroupWork(plan, index).candidates)
        try:
            labels = groups[index].clusters or (await Judge().partition(candidates, engine)).labels
        except ComponentFailed as cause:
            raise Unavailable("judge_failed", f"The judge failed on group {index + 1}: {cause}") from None
        if Builtin().needs_embeddings(candidates):
            embedded = await engine.embed([rollout.substance for rollout in candidates.rollouts])
            candidates = replace(candidates, embeddings=unit_rows([item.vector for item in embedded]))
        evidence = await gather_evidence(candidates, engine)
        return Example(candidates.prompt, evidence, by_first_appearance(labels))

    return await gather_or_cancel(example(index) for index in range(len(groups)))


async def load_examples(groups: Sequence[Group], settings: Settings) -> list[Example]:
    engine = Engine(settings)
    try:
        await engine.start()
        return await _make_examples(groups, engine)
    finally:
        await engine.close()
