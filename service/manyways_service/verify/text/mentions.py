"""Finding where a reply names a reference, perhaps in a fuller or a shorter form."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from manyways_service.verify.text.tokens import BREAKS, SENTENCE_ENDS, Token, is_month, keys, tokens
from manyways_service.verify.text.vocabulary import REGIONS

FUNCTION_WORDS = frozenset(
    keys(
        "of in on at to for from by with and or is are was were be been it its he she they his her their"
        " that this"
        " which who as about around approximately has have had not also but these those than rather"
    )
)

_SLACK = 3
_SHORT_REPLY_WORDS = 30
_LEADS_IN = ("in", "on", "at", "about", "around", "approximately", "by", "during")
_TITLE = re.compile(
    r"^(?:(?:[Tt]he )?(?:Mount|Mt\.?|Lake|River|class|order|family|genus|phylum|planet)"
    r"|Sir|Dame|Dr\.?|President) (?=[A-Z]\w{3})"
)

Span = tuple[int, int]


@dataclass(frozen=True)
class Alias:
    keys: tuple[str, ...]
    is_name: bool
    """Capitalised words only."""
    is_list: bool


@functools.lru_cache(maxsize=8192)
def aliases(reference: str, asks_for_a_year: bool = False) -> tuple[Alias, ...]:
    """ "Tiber (river)" is also "Tiber", "Lyon, France" is also "Lyon", and "X or Y" is either."""
    plain = re.sub(r"\([^()]*\)", " ", reference)
    found = []
    abbreviations = re.findall(r"\(([A-Z]{2,8}|[\w ]*[A-Z]\d+)\)", reference)
    untitled = re.sub(_TITLE, "", plain)
    species = re.sub(r"^([A-Z])[a-z]+(?:us|ia|um|ella) (?=[a-z]+(?:us|is|ae|um|i|a)$)", r"\1. ", plain)
    place, _, region = plain.rpartition(", ")
    is_a_place = "," not in place and tuple(keys(region)) in REGIONS and tuple(keys(place)) not in REGIONS
    date = keys(plain)
    is_a_date = len(date) in (2, 3) and is_month(date[0]) and len(date[-1]) == 4
    shorter = [
        untitled,
        species,
        place if is_a_place else "",
        date[-1] if is_a_date and asks_for_a_year else "",
    ]
    for form in dict.fromkeys([reference, plain, *shorter, *abbreviations, *re.split(r",? or ", plain)]):
        words = [token for token in tokens(form) if token.key not in BREAKS]
        while len(words) > 1 and words[0].key in _LEADS_IN:
            del words[0]
        if words:
            is_name = all(word.capital and word.key.isalpha() for word in words)
            found.append(Alias(tuple(w.key for w in words), is_name, bool(re.search(r", | and | & ", form))))
    return tuple(found)


class Reply:
    def __init__(self, text: str, prompt_keys: frozenset[str]) -> None:
        self.tokens = tokens(text)
        self.prompt_keys = prompt_keys
        self._words = [at for at, token in enumerate(self.tokens) if token.key not in BREAKS]
        self._keys = [self.tokens[at].key for at in self._words]
        self._places: dict[str, list[int]] = {}
        for place, key in enumerate(self._keys):
            self._places.setdefault(key, []).append(place)

    def mentions(self, alias: Alias) -> Iterator[Span]:
        """Spans of `tokens`."""
        for find in (self._exactly, self._as_a_name, self._as_a_fuller_date, self._in_other_words):
            for first, last in find(alias):
                yield self._words[first], self._words[last] + 1

    def sentence_around(self, span: Span) -> tuple[list[str], list[str]]:
        """The keys before and after a span, within its sentence."""
        sides = self.tokens[max(span[0] - 200, 0) : span[0]][::-1], self.tokens[span[1] : span[1] + 200]
        before, after = (
            [*takewhile(lambda key: key not in SENTENCE_ENDS, (t.key for t in side))] for side in sides
        )
        return before[::-1], after

    def _exactly(self, alias: Alias) -> Iterator[Span]:
        """Spaces and hyphens aside: "bull's eye" is "bullseye"."""
        whole = "".join(alias.keys)
        has_digits = any(map(str.isdigit, whole))
        starts = (
            [alias.keys[0]]
            if has_digits or len(whole) < 6
            else [whole[:size] for size in range(1, len(whole) + 1)]
        )
        for first in (place for start in starts for place in self._places.get(start, ())):
            for size in [len(alias.keys)] if has_digits else range(1, len(alias.keys) + 3):
                run = self._keys[first : first + size]
                if len(run) == size and (
                    tuple(run) == alias.keys or (not has_digits and "".join(run) == whole)
                ):
                    yield first, first + size - 1

    def _as_a_name(self, alias: Alias) -> Iterator[Span]:
        """Middle names may be added or left out, but not changed."""
        if not alias.is_name or alias.is_list or not 2 <= len(alias.keys) <= 4:
            return
        *given, family = alias.keys
        for last in self._places.get(family, ()):
            first = last
            while first > max(last - 3, 0) and self._is_part_of_a_name(first - 1):
                first -= 1
            own = self._keys[first:last]
            is_a_surname = len(self._keys) == 1 or (not own and self._is_a_lone_name(last))
            is_a_surname &= family not in self.prompt_keys and len(family) > 4
            if own and given[0] in own and len(given) == 1:
                yield first + own.index(given[0]), last
            elif own and all(any(_is_same_given_name(name, key) for key in given) for name in own):
                yield first, last
            elif is_a_surname and any(word in self.prompt_keys for word in ("who", "whom", "whose")):
                yield last, last

    def _is_a_lone_name(self, place: int) -> bool:
        """In a short reply only: a long one may have brought in a namesake."""
        own, *following = self.tokens[self._words[place] : self._words[place] + 2]
        is_only_use = len(self._places[own.key]) == 1 and len(self._keys) <= _SHORT_REPLY_WORDS
        return is_only_use and own.capital and not any(token.capital for token in following)

    def _is_part_of_a_name(self, place: int) -> bool:
        token: Token = self.tokens[self._words[place]]
        adjoins = self._words[place] + 1 == self._words[place + 1]
        return adjoins and token.capital and token.key not in FUNCTION_WORDS

    def _as_a_fuller_date(self, alias: Alias) -> Iterator[Span]:
        if len(alias.keys) == 2 and is_month(alias.keys[0]):
            for first in self._places.get(alias.keys[0], ()):
                if self._keys[first + 2 : first + 3] == [alias.keys[1]] and self._keys[first + 1].isdecimal():
                    yield first, first + 2

    def _in_other_words(self, alias: Alias) -> Iterator[Span]:
        """All the words of a phrase that the prompt does not give, close together and in any order."""
        content = [key for key in alias.keys if key not in FUNCTION_WORDS]
        needed = {key for key in content if key not in self.prompt_keys}
        has_order = (len(content) < 4 and any(key.isdecimal() for key in content)) or (
            alias.is_name and not alias.is_list
        )
        if (
            len(content) < 2
            or not needed
            or (has_order and len(needed) > 1)
            or not needed <= self._places.keys()
        ):
            return
        if len(needed) == 1 and (content[0] not in needed or any(map(is_month, content))):
            return  # "New York" is not answered by "York", whatever the prompt says.
        for anchor in self._places[min(needed, key=lambda key: (len(self._places[key]), key))][:20]:
            nearest = [min(self._places[key], key=lambda place: abs(place - anchor)) for key in needed]
            if max(nearest) - min(nearest) < len(alias.keys) + _SLACK:
                yield min(nearest), max(nearest)


def _is_same_given_name(one: str, other: str) -> bool:
    """An initial, or a short or familiar form: Ben for Benjamin, Johnny for John. Not Paula for Paul."""
    short, long = sorted((one, other), key=len)
    rest = long.removeprefix(short)
    is_familiar = len(short) > 2 and (len(rest) > 3 or rest.endswith(("y", "ie")))
    return long.startswith(short) and (not rest or len(short) == 1 or is_familiar)
