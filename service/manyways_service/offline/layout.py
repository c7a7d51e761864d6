"""Which of a file's columns holds what."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from manyways.rows import Row, column_key
from manyways.wire.validation import unknown_name
from manyways_service.offline.cells import is_empty

Path = tuple[str, ...]
"""A column, and the keys that lead into its object."""
Shape = Literal["group", "numbered", "response"]
"""What a row holds: a list of responses, a column for each, or one."""

# An earlier entry wins. Two names of one entry in the same file are ambiguous.
NAMES: dict[str, tuple[str, ...]] = {
    "responses": ("responses", "completions outputs generations rollouts samples"),
    "response": ("response", "completion output generation generated_text model_output model_response"),
    "prompt": ("prompt", "question problem query input instruction prompts"),
    "reference": (
        "reference",
        "references ground_truth gts gt gold gold_answer reference_answer expected_answer correct_answer "
        "reward_model.ground_truth",
        "answer target label",
        "solution",
    ),
    "group": ("group group_id group_index", "uid", "prompt_id problem_id question_id task_id", "id"),
    "id": ("id", "group_id uid", "prompt_id problem_id question_id task_id"),
    "step": ("step", "global_step training_step"),
    "split": ("split",),
    "verifier": ("verifier",),
    "correct": ("correct", "is_correct"),
    "base_rewards": ("base_rewards base_reward",),
    "extra_rewards": ("extra_rewards extra_reward",),
    # Not `mask`, `loss_mask` and the like, which are of tokens, and true for those that are kept.
    "masked": ("masked", "is_masked", "remove_sample"),
    "logged_rewards": ("reward rewards", "score scores"),
    "clusters": ("clusters cluster",),
    "embeddings": ("embeddings embedding",),
    "truncated": ("truncated", "is_truncated"),
    "finish_reason": ("finish_reason finish_reasons",),
    "history": ("history",),
    "size": ("size",),
}
FLAGS = {role: f"--{role}-column" for role in NAMES if role not in ("logged_rewards", "finish_reason")}
FLAGS |= {
    "base_rewards": "--reward-column",
    "extra_rewards": "--extra-reward-column",
    "clusters": "--cluster-column",
    "embeddings": "--embedding-column",
}
KNOWN = [name.partition(".")[0] for entries in NAMES.values() for entry in entries for name in entry.split()]
NO_COLUMN = "none"

_NUMBERED = re.compile(r"(?:response|completion|output|generation)s?\.?(\d+)")
_ONLY_FOR_GROUP_ROWS, _ONLY_FOR_RESPONSE_ROWS = ("id", "history", "size"), ("group",)
_TRL_VERDICTS = "manyways/verdicts"
_REWARDS = ("base_rewards", "extra_rewards", "logged_rewards")

Chosen = Mapping[str, Sequence[str]]
"""The columns that flags name, by role."""


@dataclass(frozen=True)
class Layout:
    kind: Literal["table", "TRL", "verl"]
    shape: Shape
    columns: dict[str, list[Path]]
    """By role. Rewards may have several, and `group` has its candidates."""
    unused: list[str] = field(default_factory=list)

    def cell(self, row: Row, role: str) -> Any:
        return reach(row.cells, self.columns[role][0]) if role in self.columns else None

    def name(self, role: str) -> str:
        return (", " if role == "responses" else " + ").join(
            repr(".".join(path)) for path in self.columns[role]
        )

    def is_tentative(self, row: Row) -> bool:
        """An empty cell of TRL's does not show whether its column is a reward function called `answer`."""
        named = self.columns.keys() & NAMES.keys() - set(_REWARDS)
        return self.kind == "TRL" and any(is_empty(self.cell(row, role)) for role in named)

    def describe(self) -> str:
        kind = {"table": "A table", "TRL": "TRL's completions", "verl": "A dump from verl"}[self.kind]
        found = [
            f"{role.replace('_', ' ')} from {self.name(role)}"
            for role in self.columns
            if role not in ("group", "logged_rewards", "advantage", "reward_functions")
        ]
        if "logged_rewards" in self.columns and not self.columns.keys() & {
            "correct",
            "base_rewards",
            "verdicts",
        }:
            found.append(f"rewards from {self.name('logged_rewards')} only where there is no reference")
        unused = f" Not used: {', '.join(map(repr, self.unused))}." if self.unused else ""
        return f"{kind}, a row a {_holds(self.shape)}: {'; '.join(found)}.{unused}"


def _holds(shape: Shape) -> str:
    return "response" if shape == "response" else "group"


def is_flattened_extra(name: str) -> bool:
    return column_key(name).startswith("extrarewards.")


def reach(cells: Any, path: Path) -> Any:
    for key in path:
        cells = cells.get(key) if isinstance(cells, dict) else None
    return cells


def recognise(row: Row, chosen: Chosen) -> Layout:
    """Raises ValueError, naming the flag that would settle it."""
    keys = [column_key(name) for name in row.cells]
    kind: Literal["table", "TRL", "verl"] = "table"
    if {"step", "prompt", "completion", "advantage"} <= set(keys):
        kind = "TRL"
    elif {"input", "output", "score", "step"} <= set(keys):
        kind = "verl"
    shape, columns = _responses(row, chosen)
    skipped = _ONLY_FOR_GROUP_ROWS if shape == "response" else _ONLY_FOR_RESPONSE_ROWS
    taken = {path for role in chosen for path in _named(row, role, chosen)}
    taken |= {path for paths in columns.values() for path in paths}
    if kind == "TRL":  # A reward function may be called `verifier`, `correct` or `answer`.
        taken |= {
            (name,)
            for name, value in row.cells.items()
            if column_key(name) not in ("step", "prompt") and _is_float(value, row)
        }
    for role in list(NAMES)[2:]:
        if role in skipped:
            if _named(row, role, chosen):
                raise ValueError(f"{FLAGS[role]} does not apply to a file with a row a {_holds(shape)}")
        elif role in chosen:
            columns[role] = _named(row, role, chosen)
        else:
            # The prompt or the id may well be what groups the rows.
            free = {path for path in taken if role != "prompt" or path not in _named(row, "group", chosen)}
            columns[role] = _usual(row, role, free)
    if "extra_rewards" not in chosen:  # An object that was flattened has a column for each key.
        flat = [(name,) for name in row.cells if is_flattened_extra(name)]
        columns["extra_rewards"] += [path for path in flat if path not in taken]
    if kind == "verl":  # A reward function's extra columns may have a `reward` too.
        columns["logged_rewards"] = [
            path for path in [_find(row.cells, "score")] if path and path not in taken
        ]
    if kind == "TRL":
        columns |= _trl_columns(row, columns)
        if NO_COLUMN in chosen.get("masked", ()):
            del columns["reward_functions"]
    if "logged_rewards" in chosen:  # No flag names these, but `calibrate` turns them off.
        del columns["logged_rewards"]
    columns = {role: paths for role, paths in columns.items() if paths}
    used = {path[0] for paths in columns.values() for path in paths}
    return Layout(kind, shape, columns, [name for name in row.cells if name not in used])


def _responses(row: Row, chosen: Chosen) -> tuple[Shape, dict[str, list[Path]]]:
    if "responses" in chosen or "response" in chosen:
        many, one = _named(row, "responses", chosen), _named(row, "response", chosen)
    else:
        many, one = _usual(row, "responses", set()), _usual(row, "response", set())
    if many and one:
        raise ValueError(
            f"both {many[0][0]!r} and {one[0][0]!r} could hold the responses: "
            "choose with --responses-column (a list) or --response-column (one a row)"
        )
    if len(several := many or one) > 1:
        return "numbered", {"responses": several}
    if many:
        # A frame that was exploded keeps the column's name.
        value = reach(row.cells, many[0])
        if "responses" not in chosen and isinstance(value, str) and value.lstrip()[:1] not in ("", "["):
            return "response", {"response": many}
        return "group", {"responses": many}
    if one:
        value = reach(row.cells, one[0])
        is_list = isinstance(value, list) and any(not isinstance(item, dict) for item in value)
        return ("group", {"responses": one}) if is_list else ("response", {"response": one})
    numbered = [(int(at[1]), name) for name in row.cells if (at := _NUMBERED.fullmatch(column_key(name)))]
    if numbered and len(numbered) == len(dict(numbered)):
        return "numbered", {"responses": [(name,) for _, name in sorted(numbered)]}
    present = ", ".join(repr(name[:40]) for name in list(row.cells)[:30])
    raise ValueError(
        f"no column of responses among {present or 'none'}: "
        "name it with --response-column (one a row) or --responses-column (a list)"
    )


def _find(cells: Any, name: str) -> Path | None:
    """Names match in any letter case and spacing, and a.b reaches into an object."""
    if not isinstance(cells, dict):
        return None
    if name in cells:
        return (name,)
    matches = [own for own in cells if column_key(own) == column_key(name)]
    if len(matches) > 1:
        raise ValueError(f"the columns {matches[0]!r} and {matches[1]!r} differ only in how they are written")
    if matches or "." not in name:
        return (matches[0],) if matches else None
    first, _, rest = name.partition(".")
    outer = _find(cells, first)
    inner = outer and _find(cells[outer[0]], rest)
    return (*outer, *inner) if outer and inner else None


def _named(row: Row, role: str, chosen: Chosen) -> list[Path]:
    paths = []
    for name in chosen.get(role, ()):
        if path := _find(row.cells, name):
            paths.append(path)
        elif name != NO_COLUMN:
            raise ValueError(f"{FLAGS[role]}: {unknown_name('column', name, row.cells)}")
    return paths


def _usual(row: Row, role: str, taken: set[Path]) -> list[Path]:
    candidates: list[Path] = []
    for entry in NAMES[role]:
        found = [path for name in entry.split() if (path := _find(row.cells, name)) and path not in taken]
        if len(found) > 1 and role in FLAGS and role != "id":
            first, second = (".".join(path) for path in found[:2])
            raise ValueError(f"both {first!r} and {second!r} could be the {role}: choose with {FLAGS[role]}")
        if found and role != "group":
            return found[:1]
        candidates += found
    return candidates


def _trl_columns(row: Row, columns: dict[str, list[Path]]) -> dict[str, list[Path]]:
    """TRL writes a column for each reward function, named after it, and then those of `log_extra`."""
    own = {path[0] for role, paths in columns.items() if role != "logged_rewards" for path in paths}
    advantage, verdicts = _find(row.cells, "advantage"), _find(row.cells, _TRL_VERDICTS)
    assert advantage
    rewards: list[Path] = [
        (name,)
        for name, value in row.cells.items()
        if name not in (*own, *advantage) and not name.startswith("manyways/") and _may_be_reward(value, row)
    ]
    return {
        "logged_rewards": rewards,
        "reward_functions": [*rewards, *columns["base_rewards"], *columns["extra_rewards"]],
        "advantage": [advantage],
        "verdicts": [verdicts] if verdicts else [],
    }


def _is_float(value: Any, row: Row) -> bool:
    return bool(re.fullmatch(r"-?\d+\.\d+", value or "")) if row.is_text else isinstance(value, float)


def _may_be_reward(value: Any, row: Row) -> bool:
    if row.is_text:
        return bool(re.fullmatch(r"[-+\d.,e]*|nan", (value or "").strip(), re.IGNORECASE))
    return value is None or type(value) in (int, float)
