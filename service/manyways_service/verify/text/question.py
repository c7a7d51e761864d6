"""What a prompt asks, as far as it bears on which words of a reply are its own."""

import functools
import re
from dataclasses import dataclass

from manyways_service.verify.text.tokens import keys
from manyways_service.verify.text.vocabulary import PEOPLE

_CHARACTERS = 5000
_ALTERNATIVES = re.compile(r"(?:\b\w{1,30}, ){0,8}\b\w{1,30},? or (?:the |an? )?\w+")
_ITEM = r"[\"'“]?\b[\w-]{1,30}+(?: [\w-]{1,30}+){0,2}[\"'”]?"
_LISTED = re.compile(
    rf"\b\w{{1,30}}+[\"'”]? ?[,/|、] ?(?:{_ITEM} ?[,/|、] ?)++(?:or |and )?{_ITEM}|\w{{1,30}}还是\w{{1,30}}"
)
_SENTENCE = re.compile(r"(?:[^.?!\n。？]|\.(?! ))+[?？]?")


@dataclass(frozen=True)
class Question:
    text: str
    """The prompt's keys, joined by spaces."""
    given: frozenset[str]
    """Its keys but for the alternatives that it offers, which are rivals."""
    asked: frozenset[str]
    """Of those, the asking sentence's own. A passage or a list of labels is full of rivals."""

    @property
    def is_about_a_person(self) -> bool:
        return bool(self.asked & PEOPLE)

    @property
    def asks_for_a_year(self) -> bool:
        return bool(re.search(r"\b(?:what|which) year\b", self.text))


@functools.lru_cache(maxsize=64)
def question_in(prompt: str) -> Question:
    prompt = prompt[-_CHARACTERS:]
    words = keys(prompt)
    given = frozenset(words).difference(keys(" ".join(_ALTERNATIVES.findall(prompt))))
    sentences = _SENTENCE.findall(prompt)
    asking = [own for own in sentences if own.endswith(("?", "？"))][-1:] or sentences[:1] + sentences[-1:]
    return Question(" ".join(words), given, given.intersection(keys(_LISTED.sub(" ", " ".join(asking)))))
