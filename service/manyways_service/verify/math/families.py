"""Answers with a condition: "f(x) = x + c for any constant c", "n = 4k + 1 where k is an integer"."""

import re
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import permutations

from manyways_service.notation.reading import Reading
from manyways_service.notation.tree import Node, is_variable, kinds, renamed, variables
from manyways_service.verify.math.arithmetic import Undefined
from manyways_service.verify.math.compare import Comparison
from manyways_service.verify.math.membership import NoValue
from manyways_service.verify.math.number_sets import family_as_set
from manyways_service.verify.math.question import Question
from manyways_service.verify.math.shapes import listed, named

_MOST_PARAMETERS = 4
_LETTER = re.compile(r"(?<![\\a-zA-Z])(?!a (?!is |and |an? )[a-z]{3})[a-zA-Z](?:_\w)?(?![a-zA-Z])")
_RESTRICTIONS = {
    "positive": r"(?<!non-)(?<!non)positive|> ?0\b(?!\.)|>= ?1\b(?!\.)|natural(?!szero)|plus\b|= ?1, ?2",
    "nonnegative": r"non-?negative|>= ?0\b(?!\.)|[a-z]szero\b|= ?0, ?1",
    "negative": r"(?<!non-)(?<!non)negative|< ?0\b(?!\.)",
    "nonzero": r"non-?zero|\\ne ?0\b(?!\.)",
    **{word: rf"\b{word}" for word in ("odd", "even", "prime", "coprime", "not")},
}
_DOMAINS = {"integer": r"integer|natural|whole|, ?\\dots", "rational": "rational", "real": r"\breal"}
_BOUND = re.compile(r"(>=|<=|[<>]|\\ne) ?(-?\d+(?:\.\d+)?)")


def same_readings(a: Reading, b: Reading, comparison: Comparison) -> bool:
    question = comparison.question
    own, other = _parameters(a, b, question), _parameters(b, a, question)
    if not _conditions_agree(a.condition, b.condition, bool(own or other), question):
        return False
    if any(comparison.same(tree, b.tree) for tree in _renamings(a.tree, own, other)):
        return True
    if not _is_integer_family(a, own) and not _is_integer_family(b, other):
        return False
    with suppress(NoValue, Undefined):
        if _is_integer_family(a, own) and _is_integer_family(b, other):
            return _covers(a, own[0], b, other[0], comparison) and _covers(b, other[0], a, own[0], comparison)
        sets = [_as_set(reading, names, comparison) for reading, names in ((a, own), (b, other))]
        return comparison.same(*sets)
    return False


def _parameters(reading: Reading, rival: Reading, question: Question) -> list[str]:
    """The letters that the writer was free to choose."""
    bound: set[str] = set()
    defines_function = False
    for node in reading.tree.walk():
        if node.kind == "statement" and node.text in ("=", r"\in"):
            name = node.children[0]
            defines_function |= name.text == "applied"
            if is_variable(name) or name.text == "applied" or name.kind == "brackets":
                bound.update([*variables(name), name.text.partition("_")[2]])
    free = [name for name in variables(reading.tree) if name not in bound]
    declared = set(_LETTER.findall(reading.condition))
    is_family = "brackets" in kinds(reading.tree) and (question.text or rival.condition)
    is_declared_by_rival = rival.condition and not re.search(r"\b(?:all|every)\b", rival.condition)
    may_be_undeclared = defines_function or is_family or is_declared_by_rival
    is_quantified = re.search(r"\b(?:all|every|each)\b", reading.condition) and not (bound or is_family)
    return [
        name
        for name in free
        if (name in declared and not is_quantified and (name not in question.variables or bound or is_family))
        or (
            may_be_undeclared and name not in question.variables and (question.text or name not in ("x", "y"))
        )
    ]


def _renamings(tree: Node, own: list[str], other: list[str]) -> Iterator[Node]:
    yield tree
    if (
        own
        and len(own) == len(other) <= _MOST_PARAMETERS
        and not set(other) & (set(variables(tree)) - set(own))
    ):
        for order in permutations(other):
            yield renamed(tree, dict(zip(own, order, strict=True)))


def _restrictions(condition: str) -> set[str]:
    found = {name for name, pattern in _RESTRICTIONS.items() if re.search(pattern, condition)}
    for relation, number in _BOUND.findall(condition):
        if (relation, number) not in ((">", "0"), (">=", "0"), (">=", "1"), ("<", "0"), (r"\ne", "0")):
            found.add(
                f">= {int(number) + 1}" if relation == ">" and number.isdecimal() else f"{relation} {number}"
            )
    return found


def _domains(condition: str) -> set[str]:
    return {name for name, pattern in _DOMAINS.items() if re.search(pattern, condition)}


def _conditions_agree(a: str, b: str, has_parameters: bool, question: Question) -> bool:
    own, other = _restrictions(a), _restrictions(b)
    if not has_parameters:  # It restates the problem's own terms, which one side may leave out.
        return not own or not other or own - {"positive"} == other - {"positive"}
    domains = _domains(a), _domains(b)
    # "For all real x, where c is an integer" names two, so one in common is enough.
    if all(domains) and not domains[0] & domains[1]:
        return False
    if "integer" in domains[0] | domains[1] and (question.least_integer or not a or not b):
        return own - {"positive", "nonnegative"} == other - {"positive", "nonnegative"} and (
            not (own and other) or own == other
        )
    return own == other or (
        bool(re.search("positive real|R}\\^", question.text)) and own ^ other == {"positive"}
    )


def _is_integer_family(reading: Reading, parameters: list[str]) -> bool:
    return len(parameters) == 1 and "integer" in _domains(reading.condition)


def _lowest(reading: Reading) -> int | None:
    restrictions = _restrictions(reading.condition)
    if restrictions - {"positive", "nonnegative"}:
        raise NoValue
    return 0 if "nonnegative" in restrictions else 1 if restrictions else None


def _covers(a: Reading, own: str, b: Reading, other: str, comparison: Comparison) -> bool:
    """Whether the first few members of `b` are in `a`, which may count from elsewhere or in other steps."""

    def members(reading: Reading, parameter: str, reach: int) -> Iterator[tuple[str, ...]]:
        evaluate, lowest = comparison.values.evaluate, _lowest(reading)
        for item in listed(reading.tree):
            value = pair[1] if (pair := named(item)) else item
            for k in range(-reach if lowest is None else lowest, reach):
                entries = value.children if value.kind == "brackets" else (value,)
                found = (
                    evaluate.numbers.inexact(evaluate(entry, {parameter: Fraction(k)})) for entry in entries
                )
                # Shifted, so that rounding near zero does not show.
                yield tuple(str(evaluate.numbers.mp.nstr(entry + 1009, 60)) for entry in found)

    return set(members(b, other, 6)) <= set(members(a, own, 50))


def _as_set(reading: Reading, parameters: list[str], comparison: Comparison) -> Node:
    if not parameters:
        return reading.tree
    if len(parameters) > 1:
        raise NoValue
    lowest = _lowest(reading)
    return family_as_set(
        reading.tree, parameters[0], -20 if lowest is None else lowest, comparison.values.evaluate
    )
