"""Whether a reply offers what it names as one candidate among others."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from manyways_service.verify.text.mentions import FUNCTION_WORDS, Reply, Span
from manyways_service.verify.text.tokens import BREAKS, SENTENCE_ENDS, Token, is_month, keys
from manyways_service.verify.text.vocabulary import KINDS, TITLES

_PROSE = FUNCTION_WORDS - {"and", "or"}
_OFFERS_CANDIDATES = frozenset(keys("candidates possibilities differential options guesses"))
_ASKS_FOR_SEVERAL = frozenset(keys("are were where list both"))
_JOINTS = frozenset({",", ";", "/", "and", "or"})
_LONGEST_ITEM = 4
_MOST_RIVALS = 2


@dataclass(frozen=True)
class Rivals:
    reply: Reply
    mentioned: set[int]
    """The tokens that belong to any reference, and so are no rivals."""

    def has_other_words(self) -> bool:
        """Besides references: even the prompt's own words could be guesses."""
        words = (token.key for at, token in enumerate(self.reply.tokens) if at not in self.mentioned)
        return any(word not in BREAKS | FUNCTION_WORDS or word == "not" for word in words)

    def crowd(self, span: Span) -> bool:
        tokens = self.reply.tokens
        joints = list(self._joints_to_rivals(span))
        every_joint = set[str]().union(*joints)
        offers_candidates = _OFFERS_CANDIDATES.intersection(self.reply.sentence_around(span)[0])
        is_a_gloss = (
            len(tokens) < 8 and span[0] > 1 and tokens[span[0] - 1].key == "(" and self._is_new(span[0] - 2)
        )
        if is_a_gloss:  # In "Sydney (Canberra)", the answer is Sydney.
            return True
        if joints and (every_joint & {"or", "/"} or offers_candidates):
            return True
        is_only_a_list = len(tokens) < 60 and not any(token.key in _PROSE for token in tokens)
        # "The capital is Sydney, Canberra and Perth" is as much a list as its last four words.
        is_only_a_list |= len(joints) > 1 and self._has_at_most(len(joints) * (1 + ("and" in every_joint)))
        # One other item may be a gloss: "Paris, France".
        comes_first = not any(map(self._is_new, range(min(span[0], 60))))
        allowed = int("and" not in every_joint and comes_first) if is_only_a_list else _MOST_RIVALS
        if self.reply.prompt_keys & _ASKS_FOR_SEVERAL:
            allowed = _MOST_RIVALS + 1
        run = sum(map(self._is_new, _unbroken_run(tokens, span)))
        return len(joints) > allowed or run >= (4 if is_only_a_list else 8) or self._is_in_a_row(span, run)

    def _is_in_a_row(self, span: Span, run: int) -> bool:
        """Capitals show names to be rivals. Without any, a reply's few new words may all be guesses."""
        tokens = self.reply.tokens
        if any(token.capital for token in tokens[1:60]) or not tokens[span[0]].key.isalpha():
            return len(list(self._names_in_a_row(span))) >= _MOST_RIVALS
        is_bare = len(tokens) == run + 1 and not KINDS.intersection(token.key for token in tokens)
        return run + is_bare > _MOST_RIVALS and self._has_at_most(run)

    def _names_in_a_row(self, span: Span) -> Iterator[int]:
        """Other names with nothing between them and this one: "Sydney Canberra Perth"."""
        tokens = self.reply.tokens
        run = _unbroken_run(tokens, span)
        for side in (range(span[0] - 1, run.start - 1, -1), range(span[1], run.stop)):
            for at in takewhile(lambda at: tokens[at].capital, side if tokens[span[0]].capital else ()):
                key = tokens[at].key
                if self._is_new(at) and len(key) > 2 and key not in KINDS | TITLES and not is_month(key):
                    yield at

    def _has_at_most(self, new_words: int) -> bool:
        tokens = self.reply.tokens
        new = (at for at, token in enumerate(tokens) if self._is_new(at) and token.key not in BREAKS)
        return len(tokens) < 60 and len(list(new)) <= new_words

    def _joints_to_rivals(self, span: Span) -> Iterator[set[str]]:
        tokens = self.reply.tokens
        before, after = self.reply.sentence_around(span)
        is_in_a_long_sentence = len(before) > 2 * _LONGEST_ITEM or len(after) > _LONGEST_ITEM
        # In "Deming, a statistician and engineer", nothing competes with the name.
        is_a_name = tokens[span[0]].capital and bool(before)
        for step, start in ((-1, span[0] - 1), (1, span[1])):
            in_its_sentence = True
            for joint, item in _neighbours(tokens, start, step):
                in_its_sentence &= not joint & SENTENCE_ENDS
                new = [tokens[at] for at in item if self._is_new(at)]
                is_of_its_kind = new and (not is_a_name or all(token.capital for token in new[:2]))
                is_near = in_its_sentence or not is_in_a_long_sentence
                if is_of_its_kind and is_near and not self.mentioned.intersection(item):
                    yield joint if in_its_sentence or joint & SENTENCE_ENDS else set()

    def _is_new(self, at: int) -> bool:
        key = self.reply.tokens[at].key
        return at not in self.mentioned and key not in self.reply.prompt_keys and key not in FUNCTION_WORDS


def _neighbours(tokens: list[Token], at: int, step: int) -> Iterator[tuple[set[str], list[int]]]:
    """The items that are listed on one side, each with what joins it on."""

    def key() -> str:
        return tokens[at].key if 0 <= at < len(tokens) else ")"

    for _ in range(_LONGEST_ITEM):  # The rest of the mention's own item.
        if key() not in _JOINTS | BREAKS and (step < 0 or key() not in _PROSE):
            at += step
    for _ in range(12):
        joint, item = set(), []
        while key() in _JOINTS | SENTENCE_ENDS:
            joint.add(key())
            at += step
        while key() not in _JOINTS | BREAKS:
            item.append(at)
            at += step
        if not joint or not item:
            return
        if len(item) > _LONGEST_ITEM:
            # The first or last item runs into the rest of its sentence.
            if not joint & SENTENCE_ENDS and joint != {","} and tokens[item[0]].key not in FUNCTION_WORDS:
                yield joint, item[:2]
            return
        yield joint, item


def _unbroken_run(tokens: list[Token], span: Span) -> range:
    """The words around a mention that no punctuation or function word breaks up."""
    start, end = span
    while start > max(span[0] - 20, 0) and tokens[start - 1].key not in BREAKS | FUNCTION_WORDS:
        start -= 1
    while end < min(span[1] + 20, len(tokens)) and tokens[end].key not in BREAKS | FUNCTION_WORDS:
        end += 1
    return range(start, end)
