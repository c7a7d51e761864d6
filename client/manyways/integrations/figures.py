"""What a trainer logs of a step's scores."""

import logging
from collections.abc import Sequence
from statistics import fmean

from manyways.wire.reply import ScoredGroup

logger = logging.getLogger("manyways")

_MOST_WARNINGS = 20


def is_judged(group: ScoredGroup) -> bool:
    return None not in group.correct


def group_figures(scored: Sequence[ScoredGroup]) -> dict[str, float | None]:
    """Means over groups. `accuracy` is unshaped, and `strategies` counts correct ones."""

    def mean_of(name: str) -> float | None:
        values = [value for group in scored if (value := getattr(group.stats, name)) is not None]
        return fmean(values) if values else None

    return {
        "accuracy": mean_of("accuracy"),
        "strategies": mean_of("distinct_correct_strategies"),
        "effective_strategies": mean_of("effective_strategies"),
        "collapsed": mean_of("collapsed"),
        "reward": fmean(reward for group in scored for reward in group.rewards),
        "no_signal": fmean(not any(group.advantages) for group in scored),
        "unjudged": fmean(not is_judged(group) for group in scored),
        "degraded": fmean(group.degraded for group in scored),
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
