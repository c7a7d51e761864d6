"""The features of each pair of responses in a group that can be had from their text alone."""

from statistics import median

import numpy as np

from manyways_service.notation.formulas import has_formula
from manyways_service.notation.techniques import techniques_in
from manyways_service.notation.terms import numbers_in, stems_and_numbers, stems_in
from manyways_service.partition.base import Candidates
from manyways_service.partition.pairs.calibration import TextKind
from manyways_service.partition.pairs.signals import signals
from manyways_service.records import Rollout

_SHORT_CHARACTERS = 160
_LONG_CHARACTERS = 4000
# Outside this range, the sentences of labelled pairs hardly ever overturned their words.
_DOUBTFUL_OVERLAP = (0.25, 0.6)
_FEWEST_TERMS = 5


def text_kind(group: Candidates) -> TextKind:
    # Bare answers have no vote, or a policy could use them to have its group judged by looser rules.
    voters = [rollout for rollout in group.rollouts if not _is_bare(rollout)]
    if voters and 2 * sum(map(_has_working, voters)) >= len(voters):
        return "worked"
    return "short" if median(len(r.substance) for r in group.rollouts) < _SHORT_CHARACTERS else "prose"


def _is_close_prose(group: Candidates, features: "PairFeatures") -> bool:
    """Open-ended text whose words leave a doubt, and that is short enough to embed."""
    if features.kind != "prose" or not features.signals:
        return False
    shared = features.signals["rare_words"][np.triu_indices(len(features.compared), 1)]
    return (
        bool(np.any((shared > _DOUBTFUL_OVERLAP[0]) & (shared < _DOUBTFUL_OVERLAP[1])))
        and median(len(rollout.substance) for rollout in group.rollouts) < _LONG_CHARACTERS
        and 2 * sum(rollout.marker in ("box", "tag") for rollout in group.rollouts) < len(group.rollouts)
    )


class PairFeatures:
    """Building one reads the texts. For some kinds, `add_embedding_signals` must then complete it."""

    def __init__(self, group: Candidates) -> None:
        self.kind = kind = text_kind(group)
        texts = [rollout.substance for rollout in group.rollouts]
        shown = _who_shows_work(group, kind)
        # Each text once and in sorted order, so that neither copies nor the order of the group break ties.
        firsts = {texts[at]: at for at in shown}
        self.compared = [firsts[text] for text in sorted(firsts)]
        """The responses that `signals` are about."""
        places = {texts[at]: place for place, at in enumerate(self.compared)}
        self.places = [places.get(text) for text in texts]
        """Where each response stands in `compared`. None if it shows too little work to be compared."""
        rollouts = [group.rollouts[at] for at in self.compared]
        self.signals = signals(kind, group.prompt, rollouts) if len(rollouts) > 1 else {}
        if _is_close_prose(group, self):
            self.kind = "close_prose"

    @property
    def needs_embeddings(self) -> bool:
        return self.kind in ("short", "close_prose") and len(self.compared) > 1


def _is_bare(rollout: Rollout) -> bool:
    """A marked answer and hardly anything else, or nothing at all."""
    if not rollout.substance:
        return True
    if not rollout.marker or _has_working(rollout):
        return False
    return len(set(stems_in(rollout.substance)) - set(stems_in(rollout.answer or ""))) < 2


def _has_working(rollout: Rollout) -> bool:
    return has_formula(rollout.substance.replace(f"\\boxed{{{rollout.answer}}}", "0"))


def _who_shows_work(group: Candidates, kind: TextKind) -> list[int]:
    """The rest join the largest cluster: skipping the work is no strategy."""
    given = {*stems_in(group.prompt), *numbers_in(group.prompt)}

    def shows_work(rollout: Rollout) -> bool:
        text, answer = rollout.substance, rollout.answer or ""
        known = given | {*stems_in(answer), *numbers_in(answer)}
        own: set[str] = set()
        for line in text.split("\n"):
            own |= frozenset.union(*stems_and_numbers(line)) - known
            if len(own) >= _FEWEST_TERMS:  # The rest of a long text cannot change the outcome.
                break
        if kind == "worked":
            return _has_working(rollout) and (len(own) > 1 or bool(own and techniques_in(text)))
        return len(own) >= (1 if kind == "short" else _FEWEST_TERMS)

    shown = [at for at, rollout in enumerate(group.rollouts) if shows_work(rollout)]
    is_marked = any(rollout.marker for rollout in group.rollouts)
    # A task may ask for bare answers, or for one-liners that are all filler words.
    return (
        list(range(len(group.rollouts)))
        if kind == "short" and (not is_marked or 2 * len(shown) < len(group.rollouts))
        else shown
    )
