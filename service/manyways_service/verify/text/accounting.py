"""Whether a marked answer is a reference and nothing else that could be a guess."""

import re
from collections.abc import Collection

from manyways_service.verify.text.mentions import FUNCTION_WORDS, Alias, Reply, Span
from manyways_service.verify.text.question import Question
from manyways_service.verify.text.tokens import BREAKS, Token, is_month
from manyways_service.verify.text.vocabulary import DEGREES, FRAMING, KINDS, REGIONS, TITLES

_HARMLESS = (FUNCTION_WORDS - {"or", "not"}) | BREAKS | FRAMING
_DESCRIBING = KINDS | TITLES | DEGREES
_REMARK = re.compile(
    r"(?:[,(]| [-–—]) ?(?:(?:an? \w++|which(?! could| may| might)|who|where|located|as|not(?! sure)) "
    r"|the [a-z]++ [a-z])"
    r"|\b(?:because|since|rather than|instead of)\b|(?<=\w{3})\. (?=[A-Z][a-z]*+ [a-z]++ \w)"
)
_DENIED_FIRST = re.compile(r"\A[^,;]{0,30}\bnot [^,;]{1,40}?,? but\b")
_GRAMMAR = re.compile(
    r"\b(?:[Tt]he|is|was|are|were|has|had|of|in|on|at|to|by|for|from|with|as|that|[a-z]{3,20}ed)\b"
)
_SENTENCE_WORDS = 5
_MOST_DESCRIBING_WORDS = 2
_LONGEST_REGION = 3


def is_a_sentence(answer: str) -> bool:
    """Then it is read as prose, as it would be without its marker."""
    return len(answer.split()) >= _SENTENCE_WORDS and len(set(_GRAMMAR.findall(answer))) > 1


def claim_of(answer: str) -> str:
    """Without what it denies first or remarks afterwards, where a reference then counts for nothing."""
    return _REMARK.split(_DENIED_FIRST.sub("", answer), maxsplit=1)[0]


def is_accounted_for(claim: Reply, aliases: Collection[Alias], question: Question) -> bool:
    """Other words are allowed only where they would not be paid themselves, so a list gains nothing."""
    found = {(alias, span) for alias in aliases for span in claim.mentions(alias)}
    own = {key for alias, _ in found for key in alias.keys}
    own |= {"".join(key[0] for key in alias.keys if key not in FUNCTION_WORDS) for alias, _ in found}
    # "River" describes the Danube, but is a rival of "lake".
    own |= (
        _HARMLESS
        | question.asked
        | (set() if any(set(a.keys) <= _DESCRIBING for a, _ in found) else _DESCRIBING)
    )
    # A match in other words may have anything between them.
    inside = {at for alias, span in found if _is_tight(claim, alias, span) for at in range(*span)}
    others = [at for at, token in enumerate(claim.tokens) if at not in inside and token.key not in own]
    return any(_only_describe(others, claim.tokens, alias, span, question) for alias, span in found)


def _is_tight(claim: Reply, alias: Alias, span: Span) -> bool:
    words = [token.key for token in claim.tokens[span[0] : span[1]] if token.key not in BREAKS]
    has_middle_names = alias.is_name and not alias.is_list and len(words) <= len(alias.keys) + 2
    return has_middle_names or "".join(words) == "".join(alias.keys)


def _only_describe(
    others: list[int], words: list[Token], alias: Alias, span: Span, question: Question
) -> bool:
    start, end = span
    left = set(others)
    if alias.is_name and alias.keys not in REGIONS:
        left -= set(_regions_after(words, end))
    if alias.is_name and question.is_about_a_person:
        left -= set(_given_names_before(words, start))
    if alias.is_name:  # No number is a rival of a name: "Saladin (1137-1193)".
        left = {at for at in left if not (words[at].key.isdecimal() and len(words[at].key) > 2)}
    if any(key.isdecimal() or is_month(key) for key in alias.keys):
        left -= set(_rest_of_a_date(words, span))
    # Beside a name or a number, a word in lower case is no rival: "26 laps", "the physicist Niels Bohr".
    stands_out = any(word.key[0].isdecimal() for word in words[start:end]) or (
        alias.is_name and start > 0 and words[end - 1].capital
    )
    return not left or (
        stands_out
        and len(left) <= _MOST_DESCRIBING_WORDS
        and all(_is_a_plain_word(words[at]) and (alias.is_name or at >= end) for at in left)
        and not any(
            word.key in (",", ";", "/", "\n", "and") for word in words[min(*left, start) : max(*left, end)]
        )
    )


def _is_a_plain_word(word: Token) -> bool:
    return word.key.isalpha() and not word.capital and word.key not in ("or", "not")


def _regions_after(words: list[Token], at: int) -> range:
    start = at
    for _ in range(2):  # Austin, Texas, USA.
        if at < len(words) and words[at].key in (",", "(", "in"):
            following = tuple(word.key for word in words[at + 1 : at + 1 + _LONGEST_REGION])
            sizes = [size for size in range(1, len(following) + 1) if following[:size] in REGIONS]
            at += 1 + max(sizes) if sizes else 0
    return range(start, at)


def _given_names_before(words: list[Token], at: int) -> range:
    """One name, and any initials."""
    start = at
    while start and words[start - 1].capital and len(words[start - 1].key) == 1:
        start -= 1
    return range(start - 1 if start and words[start - 1].capital else start, at)


def _rest_of_a_date(words: list[Token], span: Span) -> range:
    """`tokens` puts every date in the order month, day, year."""
    for start in range(max(span[0] - 2, 0), span[0] + 1):
        if is_month(words[start].key):
            numbers = [word.key.isdecimal() for word in words[start + 1 : start + 3]]
            has_a_day = numbers[:1] == [True] and len(words[start + 1].key) < 3
            return range(start, start + 1 + (sum(numbers) if has_a_day else sum(numbers[:1])))
    return range(0)
