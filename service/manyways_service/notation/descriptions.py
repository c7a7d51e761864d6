"""Sets of numbers that are described, not listed: "all odd n ≥ 3", "n ≡ 1 or 2 mod 4", "multiples of 6"."""

import re
from collections.abc import Callable

from manyways_service.notation.parse import parse
from manyways_service.notation.tree import Node, Unreadable

_NUMBER = r"(?:- ?)?(?>\d+(?:\.\d+)?(?:/\d+)?|\\frac\{\d+\}\{\d+\})"
_NUMBERS = rf"(?:\\pm ?)?{_NUMBER}(?:(?:,|,? or|,? and) ?(?:[a-z] ?= ?)?{_NUMBER}(?! ?[<>]))*"
_RELATION = r"<=|>=|[<>=]|\\ne"
_CLASSES = {
    **{name: name for name in ("odd", "even", "prime", "composite", "square", "cube")},
    **{"integer": "integers", "whole": "integers", "natural": "naturals", "real": "reals"},
    "rational": "rationals",
}
_SIGNS = {
    "positive": "> 0",
    "negative": "< 0",
    "nonnegative": ">= 0",
    "nonpositive": "<= 0",
    "nonzero": r"\ne 0",
}
_COMPARISONS = {
    "at least": ">=",
    "at most": "<=",
    "up to": "<=",
    "above": ">",
    "below": "<",
    "exceeding": ">",
}
_FILLER = re.compile(
    r"[ ,:()]|(?:if and only if|all|any|every|each|the|of|is|are|that|which|such|with|where|when|and|be|must"
    r"|those|numbers?|values?|an?|for|exactly|precisely|only|set|solutions?|answer|perfect|possible|iff|if"
    r"|works?|satisfy(?:ing)?|conditions?|given|desired|required|strictly|it|can|holds?|true|takes?"
    r"|expression|inequality|equation|has|exists?|[a-z])\b"
)
_CLAIM_BEFORE_ITS_CONDITION = re.compile(
    r"^(?:(?!not|no |impossible|fail)[a-z ])*(?:if and only if|exactly when)"
)
_EXCEPT = re.compile(r"\b(?:except(?: for| when)?|other than|excluding|apart from|but)\b")
_OR = re.compile(r",? or (?!equal|more|greater|less|fewer)(?:(?!-? ?\d)|(?=\d+ ?(?:[<>]|\\n?mid)))")


def _numbers(text: str) -> tuple[Node, ...]:
    found = [parse(number) for number in re.findall(_NUMBER, text)]
    return (*found, Node("negative", (found[0],))) if r"\pm" in text else tuple(found)


def _bound(relation: str, number: str) -> Node:
    return parse(f"x {relation} {number}")


def _residues(modulus: str, remainders: str, negated: bool = False) -> Node:
    node = Node("residues", (parse(modulus), *_numbers(remainders)))
    return Node("complement", (node,)) if negated else node


_PHRASES: list[tuple[str, Callable[[re.Match[str]], Node]]] = [
    (
        rf"(?:[a-z] ?\\(not)?equiv|[a-z] ?=|congruent to) ?({_NUMBERS}) ?mod (\d+)",
        lambda m: _residues(m[3], m[2], bool(m[1])),
    ),
    (rf"({_NUMBERS}) ?mod (\d+)", lambda m: _residues(m[2], m[1])),
    (
        rf"(?:leav\w+ |with )?(?:a )?remainder (?:of )?({_NUMBERS}) when divided by (\d+)",
        lambda m: _residues(m[2], m[1]),
    ),
    (r"(?:multiples? of|divisible by) (\d+)", lambda m: _residues(m[1], "0")),
    (r"(\d+) ?\\(n)?mid ?[a-z]\b", lambda m: _residues(m[1], "0", bool(m[2]))),
    (r"powers? of (\d+)", lambda m: Node("powers", (parse(m[1]),))),
    (rf"({'|'.join(_CLASSES)})s?\b", lambda m: Node("class", text=_CLASSES[m[1]])),
    (r"(?:[a-z] ?\\in ?)?(\\(?:reals|rationals|integers|naturals)\w*)", lambda m: parse(m[1])),
    (
        r"(?:non-? ?)?(?:positive|negative)\b|non-?zero\b",
        lambda m: parse("x" + _SIGNS[re.sub("[- ]", "", m[0])]),
    ),
    (
        rf"(?:(greater|larger|more|bigger)|less|smaller|fewer) than (or equal to )?({_NUMBER})",
        lambda m: _bound((">" if m[1] else "<") + ("=" if m[2] else ""), m[3]),
    ),
    (rf"({'|'.join(_COMPARISONS)}) ({_NUMBER})", lambda m: _bound(_COMPARISONS[m[1]], m[2])),
    (
        rf"(?:between|from) ({_NUMBER}) (and|to) ({_NUMBER})(,? \(?inclusive)?",
        lambda m: Node("brackets", (parse(m[1]), parse(m[3])), "[]" if m[4] or m[2] == "to" else "()"),
    ),
    (
        rf"[a-z] ?\\(?:ne|notin) ?(?:\\\{{)?({_NUMBERS})(?:\\\}})?",
        lambda m: Node("complement", (Node("set", _numbers(m[1])),)),
    ),
    (rf"(?:[a-z] ?=|equal to) ?({_NUMBERS})", lambda m: Node("set", _numbers(m[1]))),
    (rf"(?:{_NUMBER} ?(?:{_RELATION}) ?[a-z]\b)(?: ?(?:{_RELATION}) ?{_NUMBER})?", lambda m: parse(m[0])),
    (rf"[a-z]? ?({_RELATION}) ?({_NUMBER})", lambda m: _bound(m[1], m[2])),
]
_COMPILED_PHRASES = [(re.compile(pattern), build) for pattern, build in _PHRASES]


def described_set(text: str) -> Node:
    """Raises `Unreadable` unless every word is understood."""
    included, *excluded = _EXCEPT.split(_CLAIM_BEFORE_ITS_CONDITION.sub("", text.lower()))
    if not excluded:
        return _any_of([_constraints(option) for option in _OR.split(included)])
    within = described_set(included if _FILLER.sub("", included) else "real")
    return Node("difference", (within, *map(_exceptions, excluded)))


def _exceptions(text: str) -> Node:
    listed = re.fullmatch(rf" *(?:not )?(?:[a-z] ?= ?)?({_NUMBERS})[ )]*", text)
    return Node("set", _numbers(listed[1])) if listed else described_set(text.removeprefix(" not "))


def _any_of(options: list[Node]) -> Node:
    return options[0] if len(options) == 1 else Node("union", tuple(options))


def _constraints(text: str) -> Node:
    found: list[Node] = []
    position, negated = 0, False
    while position < len(text):
        for pattern, build in _COMPILED_PHRASES:
            if phrase := pattern.match(text, position):
                found.append(Node("complement", (build(phrase),)) if negated else build(phrase))
                position, negated = phrase.end(), False
                break
        else:
            if text.startswith("not ", position):
                position, negated = position + 4, True
            elif filler := _FILLER.match(text, position):
                position = filler.end()
            else:
                raise Unreadable("it has words in it")
    if not found or negated:
        raise Unreadable("it describes no numbers")
    # "n = 1 and all primes" adds 1 to the primes.
    listed = [node for node in found if node.kind == "set"]
    rest = tuple(node for node in found if node.kind != "set")
    return _any_of(listed + [Node("intersection", rest)] * bool(rest))
