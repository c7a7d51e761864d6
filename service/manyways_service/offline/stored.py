"""Reading back a line of `manyways score` or of the reference trainer's dump."""

from collections.abc import Collection
from typing import Any

from manyways import Group, ScoredGroup
from manyways.rows import Row
from manyways.scored_lines import FORMAT_VERSION, SUPPLIABLE, TEXT_FIELDS, Scoring
from manyways.wire.reply import Columns
from manyways.wire.validation import validate
from manyways_service.offline import cells
from manyways_service.offline.entry import Entry


def is_stored(row: Row) -> bool:
    return not row.is_text and "format_version" in row.cells and "scoring" in row.cells


def stored_entry(row: Row, source: str, turned_off: Collection[str] = ()) -> Entry:
    line = row.cells
    if line["format_version"] not in range(1, FORMAT_VERSION + 1):
        raise ValueError(
            f"has format version {cells.shown(line['format_version'])}, which needs a newer manyways"
        )
    scored = validate(ScoredGroup, {name: line[name] for name in ScoredGroup.model_fields if name in line})
    supplied = [name for name in cells.listed(line.get("supplied")) or () if name in SUPPLIABLE]
    names = {"id", "masked", "extra_rewards", *TEXT_FIELDS, *supplied}.difference(turned_off)
    fields = {name: line[name] for name in names if line.get(name) is not None}
    if "base_rewards" in fields and (nulls := cells.listed(line.get("null_rewards"))):
        if len(nulls) != len(scored.base_rewards):
            raise ValueError(f"null_rewards: has {len(nulls)} entries for {len(scored.correct)} responses")
        pairs = zip(scored.base_rewards, nulls, strict=True)
        fields["base_rewards"] = [None if is_null else reward for reward, is_null in pairs]
    if "reference" in turned_off and not supplied and "logged_rewards" in line:
        fields["base_rewards"] = line["logged_rewards"]
    group = validate(Group, {"responses": [""] * len(scored.correct), **fields})
    for name in Columns.model_fields:
        if (column := getattr(scored, name)) is not None and len(column) != len(group.responses):
            raise ValueError(f"{name}: has {len(column)} entries for {len(group.responses)} responses")
    if any(not 0 <= (cluster or 0) < len(group.responses) for cluster in scored.clusters or ()):
        raise ValueError("clusters: should be numbered 0, 1, 2...")
    where: dict[str, Any] = {
        "step": cells.step(line.get("step")),
        "split": cells.identifier(line.get("split")),
    }
    where |= {name: line[name] for name in ("file", "rows", "logged_rewards") if name in line}
    scoring = validate(Scoring, line["scoring"], "scoring")
    return Entry(group, source, row.place, where, scored, scoring, has_text="responses" in fields)
