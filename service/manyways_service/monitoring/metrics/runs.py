"""The series of each run and split: how many there may be, and how they come and go."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from prometheus_client import Metric

from manyways.wire.request import ScoreRequest
from manyways_service.monitoring.metrics.tally import COUNTERS, SUMMARIES, Series, Tally

UNNAMED = "(none)"
POOLED = "(other)"
TRAINERS_SPLITS = ("check", "rehearsal", "verify")
"""What the trainer and the adapters send beside a run's rollouts."""
SIDE_SPLITS = (*TRAINERS_SPLITS, "offline")
"""Those, and what `manyways score` and `report` send."""

_LARGEST_STEP = 2**53  # A request's step is any integer, and a sample is a float.


@dataclass
class _Run:
    last_used: float = 0.0
    step: int | None = None
    totals: dict[Series, float] = field(default_factory=dict)
    scraped: set[Series] = field(default_factory=set)


class Runs:
    def __init__(self, most: int, idle_seconds: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._most = most
        self._idle_seconds = idle_seconds
        self._clock = clock
        self._runs: dict[tuple[str, str], _Run] = {}
        # Held for a whole request, so that no scrape sees a sum without its count.
        self._lock = threading.Lock()

    def add(self, request: ScoreRequest, tally: Tally) -> None:
        increments = tally.increments()
        with self._lock:
            self._expire()
            name, split = self._place(request.run or UNNAMED, request.split or UNNAMED)
            run = self._runs.setdefault((name, split), _Run())
            run.last_used = self._clock()
            if request.step is not None and name != POOLED:
                run.step = min(request.step, _LARGEST_STEP)
            for series, amount in increments.items():
                run.totals[series] = run.totals.get(series, 0.0) + amount

    def collect(self, for_prometheus: bool) -> list[Metric]:
        """Prometheus first sees a new series at 0, or rate() would miss the step that created it."""
        families = {
            family: Metric(f"manyways_run_{family}", meaning, kind)
            for kind, meanings in (("counter", COUNTERS), ("summary", SUMMARIES))
            for family, meaning in meanings.items()
        }
        steps = Metric("manyways_run_step", "The `step` of the latest request.", "gauge")
        with self._lock:
            self._expire()
            for (name, split), run in self._runs.items():
                labels = {"run": name, "split": split}
                for series, total in run.totals.items():
                    shown = 0.0 if for_prometheus and series not in run.scraped else total
                    family = families[series.family]
                    family.add_sample(family.name + series.suffix, labels | dict(series.labels), shown)
                if for_prometheus:
                    run.scraped.update(run.totals)
                if run.step is not None:
                    steps.add_sample(steps.name, labels, run.step)
        return [*families.values(), steps]

    def _place(self, name: str, split: str) -> tuple[str, str]:
        if split in SIDE_SPLITS:
            return POOLED, split
        # Evicting a run in favour of a new one would, with too many at once, leave none with a history.
        if (name, split) in self._runs or (
            name != POOLED and sum(other != POOLED for other, _ in self._runs) < self._most
        ):
            return name, split
        return POOLED, POOLED

    def _expire(self) -> None:
        oldest = self._clock() - self._idle_seconds
        self._runs = {key: run for key, run in self._runs.items() if run.last_used > oldest}
