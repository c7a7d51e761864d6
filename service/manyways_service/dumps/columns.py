"""The roles that a column can have, and finding a column by its name."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

from manyways.rows import Row, column_key
from manyways.wire.validation import unknown_name
from manyways_service.dumps import cells

ColumnPath = tuple[str, ...]
"""A column, and the keys that lead into its object."""


@dataclass(frozen=True)
class Role:
    names: str
    """A name before a semicolon wins over those after it. Two of one rank in a file are ambiguous."""
    parse: Callable[..., Any] = cells.chat
    is_shared: bool = False
    """By a group's responses. Otherwise each has a value."""
    is_judge: bool = False
    """It leaves the logged rewards unused."""
    is_listed: bool = True
    """In the note on what was recognised."""


_PROBLEM_IDS = "prompt_id problem_id question_id task_id"
ROLES = {
    "responses": Role("responses; completions outputs generations rollouts samples"),
    "response": Role("response; completion output generation generated_text model_output model_response"),
    "prompt": Role("prompt; question problem query input instruction prompts", is_shared=True),
    "reference": Role(
        "reference; references ground_truth gts gt gold gold_answer reference_answer expected_answer "
        "correct_answer reward_model.ground_truth; answer target label; solution",
        cells.reference,
        is_shared=True,
    ),
    "group": Role(f"group group_id group_index; uid; {_PROBLEM_IDS}; id", is_listed=False),
    "id": Role(f"id; group_id uid; {_PROBLEM_IDS}", cells.identifier, is_shared=True),
    "step": Role("step; global_step training_step", cells.step, is_shared=True),
    "split": Role("split", lambda own: None if cells.is_empty(own) else str(own).strip(), is_shared=True),
    "verifier": Role("verifier", cells.spec, is_shared=True),
    "correct": Role("correct; is_correct", cells.truth, is_judge=True),
    "base_rewards": Role("base_rewards base_reward", cells.number, is_judge=True),
    "extra_rewards": Role("extra_rewards extra_reward", cells.number),
    # Not `mask`, `loss_mask` and the like, which are of tokens, and true for those that are kept.
    "masked": Role("masked; is_masked; remove_sample", cells.truth),
    "logged_rewards": Role("reward rewards; score scores", cells.number, is_listed=False),
    "clusters": Role("clusters cluster", cells.label),
    "embeddings": Role("embeddings embedding", cells.listed),
    "truncated": Role("truncated; is_truncated", cells.truth),
    "finish_reason": Role("finish_reason finish_reasons", lambda own: str(own).strip().lower() == "length"),
    "history": Role("history", cells.listed, is_shared=True),
    "size": Role("size", cells.step, is_shared=True),
}
FLAGS = {role: f"--{role}-column" for role in ROLES if role not in ("logged_rewards", "finish_reason")} | {
    "base_rewards": "--reward-column",
    "extra_rewards": "--extra-reward-column",
    "clusters": "--cluster-column",
    "embeddings": "--embedding-column",
}
NO_COLUMN = "none"


def reach(value: Any, path: ColumnPath) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def find_column(row: Any, name: str) -> ColumnPath | None:
    """Names match in any letter case and spacing, and a.b reaches into an object."""
    if not isinstance(row, dict):
        return None
    matches = [name] if name in row else [own for own in row if column_key(own) == column_key(name)]
    if len(matches) > 1:
        raise ValueError(f"the columns {matches[0]!r} and {matches[1]!r} differ only in how they are written")
    if matches or "." not in name:
        return (matches[0],) if matches else None
    first, _, rest = name.partition(".")
    outer = find_column(row, first)
    inner = outer and find_column(row[outer[0]], rest)
    return (*outer, *inner) if outer and inner else None


def named_columns(row: Row, role: str, names: Sequence[str]) -> list[ColumnPath]:
    if unknown := [name for name in names if not find_column(row.cells, name) and name != NO_COLUMN]:
        raise ValueError(f"{FLAGS[role]}: {unknown_name('column', unknown[0], row.cells)}")
    return [path for name in names if (path := find_column(row.cells, name))]


def usual_columns(row: Row, role: str, names: str, taken: Collection[ColumnPath] = ()) -> list[ColumnPath]:
    """The best column, or for `group` every candidate."""
    candidates: list[ColumnPath] = []
    for rank in names.split(";"):
        found = [own for name in rank.split() if (own := find_column(row.cells, name)) and own not in taken]
        if len(found) > 1 and role in FLAGS and role != "id":
            first, second = (".".join(path) for path in found[:2])
            raise ValueError(f"both {first!r} and {second!r} could be the {role}: choose with {FLAGS[role]}")
        if found and role != "group":
            return found[:1]
        candidates += found
    return candidates
