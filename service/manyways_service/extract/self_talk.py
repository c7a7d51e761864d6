"""Sentences in which a response only talks to itself, such as "Wait, let me check that" and "Yes."."""

import re

from manyways_service.notation.techniques import techniques_in
from manyways_service.notation.terms import numbers_in

_SELF_TALK = re.compile(
    r"(?:(?:but|so|now|and|oh|(?:just )?to be \w+|before \w+ing(?: \w+)?),? )?"
    r"(?:wait|hmm+|hold on|actually,|(?:up)?on (?:second thought|reflection)"
    r"|(?:let me|let['’]s|let us|I(?:['’]ll| will| should| need to| want to)) (?:\w+ )?"
    r"(?:(?:double[- ]|re-?)?check|re-?(?:read|think|consider|view|visit|examine)|verify|confirm|make sure"
    r"|think|pause|reflect|go over|step back)\b"
    r"|(?:yes|yep|okay|ok|good|great|right|alright)\b(?:[.!]*$|, (?:that|this|it|everything|all|I)\b)"
    r"|(?:that|this|it|everything|all of (?:that|this)) (?:\w+ )?"
    r"(?:seems|looks|checks out|makes sense|is (?:right|correct|consistent))\b"
    r"|(?:is|does|did|am|have) (?:I|that|this|it)\b.{0,80}\?$"
    r"|I(?: am|['’]m) (?:\w+ )?(?:confident|sure))",
    re.IGNORECASE,
)


def without_self_talk(passages: list[str], prompt: str) -> list[str]:
    """Such a sentence stays if it has the answer, a new number or a technique."""
    kept: list[str] = []
    known: set[str] = set()
    unread = [prompt]
    for passage in passages:
        if _SELF_TALK.match(passage) and "boxed" not in passage:
            known.update(numbers_in(" ".join(unread)))
            unread.clear()
            if numbers_in(passage) <= known and not techniques_in(passage):
                continue
        kept.append(passage)
        unread.append(passage)
    return kept
