"""The two questions that the verifier asks its workers."""

import functools
import re
from dataclasses import dataclass

from manyways_service.notation.braces import braces_balance
from manyways_service.notation.parse import Unreadable, parse
from manyways_service.notation.spelling import respell
from manyways_service.notation.tree import Node
from manyways_service.records import OverBudget
from manyways_service.verify.math.compare import Comparison
from manyways_service.verify.math.evaluate import NoValue, value_at
from manyways_service.verify.math.units import split_unit

MAX_REFERENCE_CHARACTERS = 2000

# How sympy and mpmath fail on poles, overflow and undecidable comparisons. A policy can write all of these.
_SYMPY_GAVE_UP = (ArithmeticError, ValueError, TypeError, AttributeError, NotImplementedError)


@dataclass(frozen=True)
class _Reading:
    text: str
    tree: Node | None
    unit: str | None = None


@functools.lru_cache(maxsize=4096)
def _read(written: str) -> _Reading:
    respelled = respell(written)
    # Spaces go, except between digits, where they tell "1 2" from "12".
    text = re.sub(r"(?<!\d) | (?!\d)", "", re.sub(r"(?<=[_^])\{(\w)\}", r"\1", respelled))
    value, unit = split_unit(respelled, marked_as_text=bool(re.search(r"\\(?:text|mbox|mathrm)", written)))
    try:
        return _Reading(text, parse(value), unit)
    except Unreadable:
        # Case is ignored in words only: R and r are different variables.
        return _Reading(re.sub(r"(?<![\\a-zA-Z])[^\W\d_]{2,}", lambda word: word[0].casefold(), text), None)


def inspect_reference(reference: str) -> tuple[bool, str | None]:
    """Whether answers can be judged by this reference, and what its owner should know about it."""
    if len(reference) > MAX_REFERENCE_CHARACTERS:
        return False, f"is over {MAX_REFERENCE_CHARACTERS} characters long: give the final answer alone"
    if re.search(r"[\x07\x08\x0b\x0c]|\t(?:ext|imes|heta|an|frac)|\right", reference):
        return False, "has a control character in it: was a LaTeX backslash left unescaped?"
    if not braces_balance(reference):
        return False, "has unbalanced braces"
    reading = _read(reference)
    if reading.text.casefold() in ("nan", "null", "n/a"):
        return False, "looks like a missing value"
    if reading.tree is None:
        if not any(character.isalnum() for character in reading.text):
            return False, "is empty, or has no letter or digit"
        if re.search(r"[-+*/^=_]$|\\(?:frac(?:\{[^{}]*\})?|sqrt)$", reading.text):
            return False, "is an unfinished expression"
        if reading.text == "none":
            return True, "may be a missing value, but is taken as the word"
        if reading.text.isalpha():
            return True, None
        return True, "cannot be read as mathematics, so only answers written the same way match it"
    if not any(node.kind in ("symbol", "ratio") for node in reading.tree.walk()):
        try:
            if not value_at(reading.tree, {}).is_finite:
                return False, "has no defined value"
        except NoValue:
            pass  # A list, an interval or the like.
        except _SYMPY_GAVE_UP:
            return False, "cannot be evaluated"
    return True, None


def matches(answer: str, reference: str, rounded_digits: int | None) -> bool:
    given, expected = _read(answer), _read(reference)
    # A reference such as "30,150" may be a list as well as a number.
    if given.text in (expected.text, reference):
        return True
    if given.tree is None or expected.tree is None:
        return False
    if given.unit and expected.unit and given.unit != expected.unit:
        return False
    # 35% is both 0.35 and 35, and 30° both π/6 and 30; but the two sides must be read the same way.
    given_kinds, expected_kinds = (
        {node.kind for node in tree.walk()} for tree in (given.tree, expected.tree)
    )
    may_ignore_marks = "degrees" in given_kinds | expected_kinds or "percent" in expected_kinds
    # A fraction is a share, so 0.5% is not 1/2.
    may_ignore_marks |= "percent" in given_kinds and "reciprocal" not in expected_kinds
    readings = [True, False] if may_ignore_marks else [True]
    try:
        return any(Comparison(scaled, rounded_digits).same(given.tree, expected.tree) for scaled in readings)
    except _SYMPY_GAVE_UP as error:
        raise OverBudget from error


def warm_up() -> None:
    """Build the parser, and make sympy import what it otherwise would on first use."""
    matches(r"\sqrt{2} x + \sin 1", r"\log_2 3 + x!", None)
