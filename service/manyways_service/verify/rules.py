"""What the verifiers that work by rule have in common."""

import logging
import re
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from manyways.concurrency import gather_or_cancel
from manyways.wire.reply import Verdict
from manyways_service.records import CallFailed, OverBudget, Rollout, Runtime
from manyways_service.verify.base import BadReference, Problem, Verification, Verifier

logger = logging.getLogger(__name__)

MAX_REFERENCE_CHARACTERS = 2000

_ESCAPED_BY_ACCIDENT = re.compile(r"[\x07\x08\x0b\x0c]|\t(?:ext|imes|heta|an|frac)|\right")
_WRAPPING = re.compile(r"\\(?:text\w*|mathrm)|[{}$]")
# "Na" is sodium, and "None" can be an answer.
_MISSING = re.compile(
    r"nan|NaN|NAN|NaT|null|NULL|NA|<NA>|(?i:#?n/a|n\.a)|#(?:VALUE!|REF!|DIV/0!|NAME\?|NUM!)"
)
_PLACEHOLDER = re.compile(
    r"proofs?|proof (?:problem|omitted|required)|q\.?e\.?d|notfound|tbd|todo|omitted"
    r"|(?:no answer|answer not) (?:given|provided|available)|see (?:the )?(?:solution|proof|explanation)s?"
    r"|(?:见|详见)(?:解析|解答|证明)|证明(?:见解析|略)?|略",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Inspection:
    usable: bool
    remark: str | None = None
    """What the reference's owner should know. It completes "The reference ..."."""


@dataclass(frozen=True)
class Attempt:
    """All that a verdict may depend on, so that equal attempts are checked once."""

    answer: str
    prompt: str
    passage: str = ""


def basic_fault(reference: str) -> str | None:
    if len(reference) > MAX_REFERENCE_CHARACTERS:
        return f"is over {MAX_REFERENCE_CHARACTERS} characters long: give the final answer alone"
    if _ESCAPED_BY_ACCIDENT.search(reference):
        return "has a control character in it, perhaps from a LaTeX backslash left unescaped"
    written = _WRAPPING.sub("", reference).strip(" \t\r\n.。")
    if _MISSING.fullmatch(written):
        return "looks like a missing value"
    if _PLACEHOLDER.fullmatch(written):
        return "stands in for an answer that the data set does not give, as for a proof"
    return None if reference.strip() else "is empty"


class RuleVerifier(Verifier):
    strict: bool = False
    """Accept only an answer in a box."""

    def attempt(self, rollout: Rollout, prompt: str) -> Attempt | None:
        return None if rollout.answer is None else Attempt(rollout.answer, prompt)

    @abstractmethod
    async def inspect(self, reference: str, prompt: str, runtime: Runtime) -> Inspection:
        """Whether answers can be judged by this reference. May raise `OverBudget`."""

    @abstractmethod
    async def accepts(self, attempt: Attempt, references: Sequence[str], runtime: Runtime) -> bool:
        """Whether the answer matches any of the references. May raise `OverBudget`."""

    async def verify(self, problem: Problem, runtime: Runtime) -> Verification:
        problem, warnings = await self._with_usable_references(problem, runtime)
        attempts = [
            None if self.strict and rollout.marker != "box" else self.attempt(rollout, problem.prompt)
            for rollout in problem.rollouts
        ]
        has_a_bug: list[Attempt] = []

        async def judged(attempt: Attempt | None) -> Verdict:
            if attempt is None:
                return "no_answer"
            try:
                return "correct" if await self.accepts(attempt, problem.references, runtime) else "wrong"
            except OverBudget:
                return "timeout"
            except CallFailed:  # No text that a policy writes may stop its training.
                logger.exception("The verifier %r failed on an answer", self.name)
                has_a_bug.append(attempt)
                return "timeout"

        distinct = list(dict.fromkeys(attempts))
        verdicts = dict(zip(distinct, await gather_or_cancel(map(judged, distinct)), strict=True))
        warnings += [
            f"responses[{at}] met a bug in the verifier, and is unchecked."
            for at in sorted(map(attempts.index, has_a_bug))
        ]
        return Verification([verdicts[attempt] for attempt in attempts], warnings=warnings)

    async def _with_usable_references(self, problem: Problem, runtime: Runtime) -> tuple[Problem, list[str]]:
        usable, warnings = [], []
        for reference in dict.fromkeys(problem.references):
            try:
                found = await self.inspect(reference, problem.prompt, runtime)
            except OverBudget:
                found = Inspection(False, "cannot be evaluated within the verifier's budget")
            except CallFailed:
                logger.exception("The verifier %r failed on a reference", self.name)
                found = Inspection(False, "met a bug in the verifier")
            if found.usable:
                usable.append(reference)
            if found.remark:
                warnings.append(f"The reference {reference[:60]!r} {found.remark}.")
        if not usable:
            raise BadReference(" ".join(warnings))
        return replace(problem, references=usable), warnings


def matches_any(matches: Callable[[str], bool], references: Sequence[str]) -> bool:
    """A reference that is too costly to compare with does not hide a match with another."""
    over_budget = False
    for reference in references:
        try:
            if matches(reference):
                return True
        except OverBudget:
            over_budget = True
    if over_budget:
        raise OverBudget
    return False
