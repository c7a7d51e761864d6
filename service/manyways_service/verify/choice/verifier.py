from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import ClassVar, Literal

from manyways.concurrency import gather_or_cancel
from manyways_service.records import CallFailed, OverBudget, Rollout, Runtime
from manyways_service.verify.base import Problem, Verification
from manyways_service.verify.choice.options import options_of
from manyways_service.verify.choice.picks import ends_by_reciting, only_eliminates, picked, picked_in_closing
from manyways_service.verify.choice.references import UnclearReference, meant
from manyways_service.verify.rules import Attempt, Inspection, RuleVerifier, basic_fault

_CLOSING_CHARACTERS = 1000


class Choice(RuleVerifier):
    """The option that the response picks, by its letter or its text. The options are read from the prompt."""

    name: ClassVar[str] = "choice"

    first_index: Literal[0, 1] | None = None
    """If set, a reference that is a whole number is an option's index, and this is A's."""

    async def verify(self, problem: Problem, runtime: Runtime) -> Verification:
        rollouts = await gather_or_cancel(
            _with_closing_pick(rollout, problem.prompt, runtime) for rollout in problem.rollouts
        )
        found = await super().verify(replace(problem, rollouts=rollouts), runtime)
        return replace(found, answers=[rollout.answer for rollout in rollouts])

    async def inspect(self, reference: str, prompt: str, runtime: Runtime) -> Inspection:
        return await runtime.isolated(self._inspect, reference, prompt)

    async def accepts(self, attempt: Attempt, references: Sequence[str], runtime: Runtime) -> bool:
        return await runtime.isolated(self._accepts, attempt, references)

    def _inspect(self, reference: str, prompt: str) -> Inspection:
        if fault := basic_fault(reference):
            return Inspection(False, fault)
        options = options_of(prompt)
        try:
            letters = meant(reference, options, self.first_index)
        except UnclearReference as cause:
            return Inspection(False, str(cause))
        if options and not letters <= options.keys():
            return Inspection(True, f"is not among the options found in the prompt, A to {max(options)}")
        return Inspection(True)

    def _accepts(self, attempt: Attempt, references: Sequence[str]) -> bool:
        options = options_of(attempt.prompt)
        return picked(attempt.answer, options) in [
            meant(own, options, self.first_index) for own in references
        ]


async def _with_closing_pick(rollout: Rollout, prompt: str, runtime: Runtime) -> Rollout:
    """Extraction does not know the options, so it may find no answer in "That leaves C"."""
    is_a_claim = rollout.marker == "phrase" and len(rollout.answer or "") > len("(A)")
    if is_a_claim or not (rollout.marker or rollout.cut_off):
        closing = rollout.reply[-_CLOSING_CHARACTERS:]
        with suppress(OverBudget, CallFailed):  # Extraction's answer then stands.
            answer = await runtime.isolated(_closing_pick, closing, rollout.answer, is_a_claim, prompt)
            return replace(rollout, answer=answer)
    return rollout


def _closing_pick(reply: str, extracted: str | None, is_marked: bool, prompt: str) -> str | None:
    options = options_of(prompt)
    if not is_marked and ends_by_reciting(reply, options):
        return None
    if extracted and not only_eliminates(extracted, options):
        return extracted
    return ", ".join(sorted(picked_in_closing(reply, options))) or extracted
