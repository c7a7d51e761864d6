from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from manyways_service.records import Marker, Rollout, Runtime
from manyways_service.verify.math.question import Question
from manyways_service.verify.math.wording import same_wording
from manyways_service.verify.rules import Attempt, Inspection, RuleVerifier, basic_fault
from manyways_service.verify.text.accounting import claim_of, is_a_sentence, is_accounted_for
from manyways_service.verify.text.assertion import is_asserted
from manyways_service.verify.text.mentions import Reply, aliases
from manyways_service.verify.text.question import question_in
from manyways_service.verify.text.rivals import Rivals

_MOST_MENTIONS = 50


@dataclass(frozen=True)
class _Attempt(Attempt):
    marker: Marker | None = None


class Text(RuleVerifier):
    """A short answer such as a name or a diagnosis: the reply must assert one of the references."""

    name: ClassVar[str] = "text"

    def attempt(self, rollout: Rollout, prompt: str) -> Attempt | None:
        answer = rollout.answer if rollout.marker or rollout.cut_off else rollout.reply
        return _Attempt(answer, prompt, marker=rollout.marker) if answer else None

    async def inspect(self, reference: str, prompt: str, runtime: Runtime) -> Inspection:
        fault = basic_fault(reference) or (
            None if any(map(str.isalnum, reference)) else "has no letter or digit"
        )
        return Inspection(not fault, fault)

    async def accepts(self, attempt: Attempt, references: Sequence[str], runtime: Runtime) -> bool:
        return await runtime.isolated(_accepts, attempt, references, self.strict)


def _accepts(attempt: Attempt, references: Sequence[str], exactly: bool = False) -> bool:
    if all(reference.strip(" .").lower() in ("yes", "no", "true", "false") for reference in references):
        asked, verdict = Question.of(attempt.prompt), attempt.answer[:1000]
        return any(same_wording(verdict, reference, asked, False) for reference in references)
    question = question_in(attempt.prompt)
    names = [alias for reference in references for alias in aliases(reference, question.asks_for_a_year)]
    marker = attempt.marker if isinstance(attempt, _Attempt) else None
    must_be_bare = marker == "box" or (marker and not is_a_sentence(attempt.answer))
    if must_be_bare and not is_accounted_for(
        Reply(claim_of(attempt.answer), question.given), names, question
    ):
        return False
    reply = Reply(attempt.answer, question.given)
    found = {span for alias in names for span in reply.mentions(alias)}
    rivals = Rivals(reply, {at for start, end in found for at in range(start, end)})
    if exactly and rivals.has_other_words():
        return False
    spans = [span for span in sorted(found)[:_MOST_MENTIONS] if not _is_copied(reply, span, question.text)]
    return any(is_asserted(reply, span) and not rivals.crowd(span) for span in spans)


def _is_copied(reply: Reply, span: tuple[int, int], prompt: str) -> bool:
    """A reference may be in the question, and then repeating the question must earn nothing."""
    around = [token.key for token in reply.tokens[max(span[0] - 2, 0) : span[1] + 2] if token.key.isalnum()]
    return len(around) >= span[1] - span[0] + 2 and f" {' '.join(around)} " in f" {prompt} "
