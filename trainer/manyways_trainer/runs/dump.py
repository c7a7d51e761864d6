"""A run's rollouts with their scores, in the form that `manyways report` reads."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from manyways import Group, ScoreReply
from manyways.options import Options
from manyways.scored_lines import Scoring, scored_line
from manyways_trainer.config import Config
from manyways_trainer.runs.journal import Journal

FILE = "rollouts.jsonl"


class RolloutDump(Journal):
    def __init__(self, folder: Path, kept_bytes: int, config: Config) -> None:
        super().__init__(folder / FILE, kept_bytes)
        self._config = config

    def write(self, groups: Sequence[dict[str, Any]], reply: ScoreReply, options: Options) -> None:
        step, split = options.get("step"), options.get("split")
        if not self._is_due(step or 0, split):
            return
        scoring = Scoring.of(reply, **options)
        lines = (
            scored_line(Group(**group), scored, scoring, step=step, split=split)
            for group, scored in zip(groups, reply.groups, strict=True)
        )
        self.append(b"".join(lines))

    def _is_due(self, step: int, split: str | None) -> bool:
        is_due = split == "eval" or (split == "train" and (step == 1 or step % self._config.dump_every == 0))
        return self._config.dump_rollouts and is_due
