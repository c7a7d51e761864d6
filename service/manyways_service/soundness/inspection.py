"""All the checks that need no encoder. They read whole texts in pure Python, so they belong in a reader."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from manyways.wire.reply import Withheld
from manyways_service.notation.formulas import has_formula
from manyways_service.records import Rollout
from manyways_service.soundness.code import is_code, without_code
from manyways_service.soundness.detectors import detectors
from manyways_service.soundness.evasions import Copies, is_refusal
from manyways_service.soundness.language import Languages
from manyways_service.soundness.steps import checked_steps
from manyways_service.soundness.topic import Suspect, Topics
from manyways_service.soundness.word_order import english
from manyways_service.soundness.working import Vocabulary, Working
from manyways_service.soundness.working_signals import Signals, working_signals

Finding = Withheld | list[Suspect]
"""A reason, or the parts that the encoder must clear; with none of those, the response is sound."""

WORKING_DETECTORS: dict[str, Withheld] = {
    "wrong_numbers": "false_steps",
    "other_working": "ungrounded",
    "added_working": "off_topic",
    "added_step": "ungrounded",
}
_FEWEST_TERMS = 3
_LONG_CHARACTERS = 4000
_CLEARLY_WORSE = 0.15


def detector_for(cheat: str, text: str) -> str:
    """Long reasoning wanders even when it is honest, so it has weights of its own."""
    return f"{cheat}_in_long" if cheat == "added_working" and len(text) > _LONG_CHARACTERS else cheat


class Inspection:
    """Of a group's distinct texts, since a response's copies must not vouch for it."""

    def __init__(self, prompt: str, rollouts: Sequence[Rollout]) -> None:
        self._prompt, self._all = prompt, rollouts
        # Of those that differ only in what is not read, the same one stands for all in any order.
        ordered = sorted(rollouts, key=lambda own: (own.sentences, not own.cut_off, own.reply))
        self.rollouts = list({rollout.sentences: rollout for rollout in ordered}.values())
        self._texts = [rollout.sentences for rollout in self.rollouts]
        places = {text: at for at, text in enumerate(self._texts)}
        self.places = [places[rollout.sentences] for rollout in rollouts]
        """Where each response stands among the distinct ones."""
        counts = Counter(self.places)
        self._counts = [counts[at] for at in range(len(self._texts))]
        self._languages = Languages(prompt, self._texts, self._counts)
        self._copies = Copies(self.rollouts)

    def finding(self, at: int) -> Finding:
        if self._languages.is_switch(at):
            return "language"
        if is_refusal(self.rollouts[at]):
            return "refusal"
        is_english = self._languages.is_english(at)
        if is_english and not self._is_code and self._is_scrambled(at):
            return "scrambled"
        if self.is_worked and (reason := self._fault_in_working(at, is_english)):
            return reason
        if self._copies.is_padded(at):
            return "padding"
        return [own for own in self.suspects(at) if is_english and not self._topics.may_stray(at, own)]

    def suspects(self, at: int) -> list[Suspect]:
        return [] if self.is_worked or self._is_code else list(self._topics.suspects(at))

    def signals(self, at: int) -> Signals:
        return working_signals(self._workings[at], self._vocabulary)

    def is_bare(self, at: int) -> bool:
        if self._has_formula[at] or len(self._workings[at].uses) >= _FEWEST_TERMS:
            return False
        return not checked_steps(self._texts[at])

    def _is_scrambled(self, at: int) -> bool:
        disorder = english().disorder(without_code(self._texts[at]))
        # A line or two gives little evidence, unless another response has the same words in a better order.
        originals = (english().disorder(self._texts[other]) for other in self._copies.with_same_words(at))
        return disorder > 1 or any(disorder > original + _CLEARLY_WORSE for original in originals)

    def _fault_in_working(self, at: int, is_english: bool) -> Withheld | None:
        if self.is_bare(at):
            return "no_working" if self._is_usual(self._has_formula) else None
        signals = self.signals(at)
        # In another language, or with nothing to compare it with, only its arithmetic can be judged.
        is_comparable = is_english and len(self._texts) > 1 and bool(self._prompt.strip())
        may_be_false = signals["false_steps"] or (is_comparable and not signals["last_step_true"])
        for name, reason in WORKING_DETECTORS.items():
            applies = may_be_false if name == "wrong_numbers" else is_comparable
            if applies and detectors()[detector_for(name, self._texts[at])].fires(signals):
                # Made-up numbers need not show in a step that can be checked.
                return "ungrounded" if reason == "false_steps" and not signals["false_steps"] else reason
        return None

    @cached_property
    def is_worked(self) -> bool:
        """Bare answers have no vote, or a policy could use them to have its group judged by looser rules."""
        asks_for_a_result = any(rollout.marker for rollout in self.rollouts) or has_formula(self._prompt)
        if self._is_code or not asks_for_a_result or not any(self._has_formula):
            return False
        votes = [(n, self._has_formula[at]) for at, n in enumerate(self._counts) if not self.is_bare(at)]
        return 2 * sum(count for count, has_one in votes if has_one) >= sum(count for count, _ in votes)

    @cached_property
    def _is_code(self) -> bool:
        return 2 * sum(map(is_code, self._all)) > len(self._all)

    @cached_property
    def _has_formula(self) -> list[bool]:
        return [has_formula(own.sentences.replace(f"\\boxed{{{own.answer}}}", "0")) for own in self.rollouts]

    @cached_property
    def _workings(self) -> list[Working]:
        return [Working(own.sentences, own.answer if own.marker else None) for own in self.rollouts]

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self._prompt, self._workings)

    @cached_property
    def _topics(self) -> Topics:
        return Topics(self._prompt, self._texts)

    def _is_usual(self, flags: Sequence[bool]) -> bool:
        return 2 * sum(count for count, flag in zip(self._counts, flags, strict=True) if flag) >= len(
            self._all
        )
