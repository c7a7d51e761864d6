from collections.abc import Sequence
from typing import ClassVar

from pydantic import Field

from manyways.wire.reply import Verdict
from manyways_service.records import OverBudget, Runtime
from manyways_service.verify.base import BadReference, Problem, Verification, Verifier
from manyways_service.verify.math.check import inspect_reference, matches


class Math(Verifier):
    """Compares the final answer with the reference as mathematics, in a killable worker."""

    name: ClassVar[str] = "math"

    rounded_digits: int | None = Field(default=6, ge=1, le=50)
    """A decimal with this many significant digits matches an exact value that rounds to it. Null: never."""

    async def verify(self, problem: Problem, runtime: Runtime) -> Verification:
        references, warnings = await _readable(problem.references, runtime)
        verdicts: dict[str | None, Verdict] = {None: "no_answer"}
        for rollout in problem.rollouts:
            if rollout.answer is not None and rollout.answer not in verdicts:
                verdicts[rollout.answer] = await self._verdict(rollout.answer, references, runtime)
        return Verification([verdicts[rollout.answer] for rollout in problem.rollouts], warnings=warnings)

    async def _verdict(self, answer: str, references: list[str], runtime: Runtime) -> Verdict:
        verdict: Verdict = "wrong"
        for reference in references:
            try:
                if await runtime.isolated(matches, answer, reference, self.rounded_digits):
                    return "correct"
            except OverBudget:
                verdict = "timeout"
        return verdict


async def _readable(references: Sequence[str], runtime: Runtime) -> tuple[list[str], list[str]]:
    readable, warnings = [], []
    for reference in references:
        try:
            usable, remark = await runtime.isolated(inspect_reference, reference)
        except OverBudget:
            usable, remark = False, "cannot be evaluated within the verifier's budget"
        if usable:
            readable.append(reference)
        if remark:
            warnings.append(f"The reference {reference[:60]!r} {remark}.")
    if not readable:
        raise BadReference(" ".join(warnings))
    return readable, warnings
