"""What a trainer logs of a step's scores."""

import logging
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import TypeVar

from manyways.wire.reply import ScoredGroup

logger = logging.getLogger("manyways")

_MOST_WARNINGS = 20

Entry = TypeVar("Entry")


def is_judged(group: ScoredGroup) -> bool:
    return None not in group.correct


def unmasked(group: ScoredGroup, column: Sequence[Entry]) -> list[Entry]:
    return [entry for at, entry in enumerate(column) if not (group.masked and group.masked[at])]


def mean(values: Iterable[float | None]) -> float | None:
    """Of those that are not None."""
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def group_figures(scored: Sequence[ScoredGroup]) -> dict[str, float | None]:
    """Without masked responses. `accuracy` is unshaped, and `strategies` counts correct ones."""
    kept = [group for group in scored if unmasked(group, group.correct)]

    def mean_of(name: str) -> float | None:
        return mean(getattr(group.stats, name) for group in kept)

    return {
        "accuracy": mean_of("accuracy"),
        "strategies": mean_of("distinct_correct_strategies"),
        "effective_strategies": mean_of("effective_strategies"),
        "collapsed": mean_of("collapsed"),
        "reward": mean(reward for group in kept for reward in unmasked(group, group.rewards)),
        "withheld": mean(
            bool(group.withheld and group.withheld[at])
            for group in kept
            for at in unmasked(group, range(len(group.correct)))
            if group.correct[at]
        ),
        "masked": mean(own for group in scored for own in group.masked or [False] * len(group.correct)),
        "no_signal": mean(not any(group.advantages) for group in kept),
        "unjudged": mean(not is_judged(group) for group in kept),
        "degraded": mean(group.degraded for group in kept),
    }


class Warnings:
    """Logs each once, and only the first few, since a run meets the same ones at every step."""

    def __init__(self) -> None:
        self._given: set[str] = set()

    def give(self, warning: str) -> None:
        if warning not in self._given and len(self._given) < _MOST_WARNINGS:
            self._given.add(warning)
            logger.warning("manyways: %s", warning)

    def pass_on(self, scored: Sequence[ScoredGroup]) -> None:
        for group in scored:
            for warning in group.warnings:
                self.give(warning)
