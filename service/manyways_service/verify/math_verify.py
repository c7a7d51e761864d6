import functools
import importlib.util
import logging
from collections.abc import Sequence
from typing import Any, ClassVar

from pydantic import Field

from manyways.concurrency import gather_or_cancel
from manyways.wire.reply import Verdict
from manyways.wire.validation import FieldProblem
from manyways_service.records import OverBudget, Runtime
from manyways_service.runtime.workers.clock import allow, off_the_clock
from manyways_service.settings import Settings
from manyways_service.verify.base import BadReference, Problem, Verification, Verifier


class MathVerify(Verifier):
    """Hugging Face's Math-Verify with its defaults and its own extraction, for reproducing earlier runs."""

    name: ClassVar[str] = "math-verify"

    seconds: float = Field(default=5, gt=0, le=20)
    """CPU time for one response, in place of the library's own timeouts."""

    def check(self, settings: Settings) -> None:
        if importlib.util.find_spec("math_verify") is None:
            raise FieldProblem("name", "The server lacks this verifier's extra: pip install '.[math-verify]'")

    async def verify(self, problem: Problem, runtime: Runtime) -> Verification:
        try:
            references = [r for r in problem.references if await runtime.isolated(_parses, r, self.seconds)]
        except OverBudget:
            references = []
        if not references:
            raise BadReference(f"Math-Verify cannot parse the reference {problem.references[0][:60]!r}.")
        replies = ["" if rollout.cut_off else rollout.reply for rollout in problem.rollouts]

        async def judged(reply: str) -> tuple[Verdict, str | None]:
            if not reply:
                return "no_answer", None
            try:
                return await runtime.isolated(_verdict, reply, references, self.seconds)
            except OverBudget:
                return "timeout", None

        distinct = list(dict.fromkeys(replies))
        found = dict(zip(distinct, await gather_or_cancel(map(judged, distinct)), strict=True))
        return Verification([found[reply][0] for reply in replies], answers=[found[r][1] for r in replies])


@functools.cache
def _library() -> Any:
    with off_the_clock():
        import math_verify

        logging.getLogger("math_verify").setLevel(logging.ERROR)  # It warns that its timeouts are off.
        math_verify.verify(math_verify.parse(r"$\frac{x}{2}$"), math_verify.parse("$x + 1$"))
        return math_verify


@functools.lru_cache(maxsize=1024)
def _gold(reference: str) -> list[Any]:
    # The library finds LaTeX only between delimiters.
    is_delimited = any(mark in reference.replace(r"\$", "") for mark in ("$", r"\(", r"\["))
    return list(_library().parse(reference if is_delimited else f"${reference}$", parsing_timeout=None))


def _parses(reference: str, seconds: float) -> bool:
    allow(seconds)
    return bool(_gold(reference))


def _verdict(reply: str, references: Sequence[str], seconds: float) -> tuple[Verdict, str | None]:
    allow(seconds)
    answer = _library().parse(reply, parsing_timeout=None)
    if not answer:
        return "no_answer", None
    is_right = any(
        _library().verify(_gold(reference), answer, timeout_seconds=None) for reference in references
    )
    return "correct" if is_right else "wrong", answer[-1] if isinstance(answer[-1], str) else None
