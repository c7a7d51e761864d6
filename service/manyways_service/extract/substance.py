"""Reducing a response to its substance, so that layout, repetition and padding earn nothing."""

import re
from collections import Counter
from dataclasses import dataclass, replace

from manyways_service.extract.layout import passages
from manyways_service.notation.formulas import has_formula
from manyways_service.notation.techniques import techniques_in
from manyways_service.notation.terms import frequencies, numbers_in, stems_in, symbols_in
from manyways_service.records import Rollout

_MARKS_AN_ANSWER = {
    "box": re.compile(r"\\(?:boxed|fbox)"),
    "tag": re.compile("</answer>", re.IGNORECASE),
    "phrase": re.compile(r"(?i:answer)|^A:|####"),
}
# Every calculation has these, so they connect nothing.
_COMMON_NUMBERS = frozenset({"0", "1", "2"})
_ENGLISH = re.compile(r"\b(?:the|and|what|how|which|with|that|find)\b", re.IGNORECASE)
_LEAST_SHARE_OF_MATHEMATICS = 1 / 3
_LEAST_SHARE_OF_WORDS = 0.6
_MOST_PASSES = 4


@dataclass(frozen=True)
class _Terms:
    stems: set[str]
    mathematics: set[str]

    @classmethod
    def of(cls, text: str) -> "_Terms":
        return cls(set(stems_in(text)), (numbers_in(text) - _COMMON_NUMBERS) | symbols_in(text))


def reduced(rollout: Rollout, prompt: str) -> Rollout:
    kept = _without_repeats(_up_to_the_answer(passages(rollout.substance), rollout))
    # A story need not connect to its prompt, but a calculation must.
    signs = bool(rollout.marker), _is_mathematical(rollout.answer), has_formula("\n".join(kept))
    if sum(signs) > 1 or (signs[2] and has_formula(prompt)):
        start = prompt.strip() or " ".join(kept[-1:])  # With no prompt, the conclusion is all there is.
        kept = _connected(kept, f"{start}\n{rollout.answer or ''}", _is_english(prompt))
        if rollout.marker and rollout.answer:
            kept = _without_dead_ends(kept, prompt, rollout.answer)
    return replace(rollout, substance="\n".join(kept))


def _is_mathematical(answer: str | None) -> bool:
    return bool(answer and len(answer) < 60 and re.search(r"[\d\\]", answer))


def _up_to_the_answer(found: list[str], rollout: Rollout) -> list[str]:
    # In an essay, "the answer is" may only be a turn of phrase.
    if (
        not rollout.marker
        or not rollout.answer
        or (rollout.marker == "phrase" and not _is_mathematical(rollout.answer))
    ):
        return found
    marked = [at for at, passage in enumerate(found) if _MARKS_AN_ANSWER[rollout.marker].search(passage)]
    if rollout.marker == "phrase":
        marked = [
            at + (rollout.answer not in found[at])
            for at in marked
            if rollout.answer in " ".join(found[at : at + 2])
        ]
    return found[: marked[-1] + 1] if marked else found


def _without_repeats(found: list[str]) -> list[str]:
    firsts: dict[str, str] = {}
    for passage in found:
        firsts.setdefault(re.sub(r"[\s$.,:;!]", "", passage).casefold(), passage)
    return list(firsts.values())


def _is_english(prompt: str) -> bool:
    """Only then can our vocabulary tell working from padding."""
    stems = stems_in(prompt)
    return bool(_ENGLISH.search(prompt)) or 2 * sum(s in frequencies("math").stems for s in stems) >= len(
        stems
    )


def _connected(found: list[str], ends: str, is_english: bool) -> list[str]:
    """The passages that the prompt or the answer reaches through shared numbers, symbols and words."""
    reached = _Terms.of(ends)
    waiting = {at: _Terms.of(passage) for at, passage in enumerate(found)}
    for number in range(_MOST_PASSES):
        before = len(waiting)
        for at in sorted(waiting, reverse=number % 2 == 1):  # From the prompt down, then from the answer up.
            if _joins(waiting[at], reached, is_english):
                reached.stems.update(waiting[at].stems)
                reached.mathematics.update(waiting.pop(at).mathematics)
        if len(waiting) == before and number:
            break
    return [passage for at, passage in enumerate(found) if at not in waiting]


def _without_dead_ends(found: list[str], prompt: str, answer: str) -> list[str]:
    """Drops each sum whose own numbers come from nowhere and go nowhere."""
    given, results = numbers_in(prompt) | _COMMON_NUMBERS, numbers_in(answer)
    numbers = [numbers_in(passage) for passage in found]
    uses = Counter(number for own in numbers for number in own)

    def is_dead_end(passage: str, own: set[str]) -> bool:
        new = {number for number in own - given if len(number) > 1}  # Digits get used without being written.
        is_idle = len(new) > 1 and not (own - given) & results and all(uses[n] == 1 for n in new)
        return is_idle and "=" in passage and not techniques_in(passage)

    working = zip(found[:-1], numbers, strict=False)
    kept = [passage for passage, own in working if not is_dead_end(passage, own)] + found[-1:]
    # A terse solution may leave its last step unwritten, and then its one sum is all its work.
    return found if sum("=" in passage for passage in found) == 1 else kept


def _joins(passage: _Terms, reached: _Terms, is_english: bool) -> bool:
    shared = len(passage.mathematics & reached.mathematics)
    usual = frequencies("math").stems
    known = sum(stem in reached.stems or stem in usual for stem in passage.stems)
    reads_as_working = known >= _LEAST_SHARE_OF_WORDS * len(passage.stems) or len(passage.stems) <= 2 * shared
    reads_as_working |= not is_english
    is_on_topic = len(passage.stems & reached.stems) >= 2
    is_on_topic |= shared > 0 and all(term[0].isdigit() for term in passage.mathematics)
    return reads_as_working and (
        is_on_topic or shared >= _LEAST_SHARE_OF_MATHEMATICS * len(passage.mathematics)
    )
