"""A tree's exact value, built from sympy's constructors. Text never reaches an evaluator."""

import re
from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeAlias

import sympy

from manyways_service.notation.tree import Node
from manyways_service.records import OverBudget

Value: TypeAlias = Any  # sympy ships no types.

# Refusing by size gives the same verdict on any machine, and saves killing a worker.
MAX_DIGITS = 100_000
MAX_FACTORIAL = 25_000

CONSTANTS = {r"\pi": sympy.pi, "e": sympy.E, "i": sympy.I, r"\infty": sympy.oo}
_FUNCTIONS = {
    **{
        name: getattr(sympy, name)
        for name in ("sin", "cos", "tan", "cot", "sec", "csc", "sinh", "cosh", "tanh")
    },
    **{f"arc{name}": getattr(sympy, f"a{name}") for name in ("sin", "cos", "tan", "cot", "sec", "csc")},
    "ln": sympy.log,
    "log": sympy.log,
}
_OPERATIONS = {
    "sum": sympy.Add,
    "product": sympy.Mul,
    "negative": lambda x: -x,
    "reciprocal": lambda x: 1 / x,
    "absolute": sympy.Abs,
    "floor": sympy.floor,
    "ceiling": sympy.ceiling,
}
_MARKS = {"percent": sympy.Rational(1, 100), "degrees": sympy.pi / 180}


class NoValue(Exception):
    """The tree is not a single number."""


def value_at(node: Node, point: Mapping[str, Value], scale_marks: bool = True) -> Value:
    """The value with `point`'s variables filled in. Without `scale_marks`, % and ° are ignored."""
    if node.kind == "number":
        return _number(node.text)
    if node.kind == "symbol":
        return CONSTANTS[node.text] if node.text in CONSTANTS else point[node.text]
    values = [value_at(child, point, scale_marks or node.kind == "call") for child in node.children]
    match node.kind, values:
        case kind, _ if kind in _OPERATIONS:
            return _OPERATIONS[kind](*values)
        case kind, [value] if kind in _MARKS:
            return value * _MARKS[kind] if scale_marks else value
        case "ratio", [numerator, denominator]:
            return numerator / denominator
        case "power", [base, exponent]:
            return _power(base, exponent)
        case "root", [radicand, index] if index.is_odd and radicand.is_negative:
            return -_power(-radicand, 1 / index)
        case "root", [radicand, index]:
            return _power(radicand, 1 / index)
        case "factorial", [value] if node.children[0].kind == "factorial":
            raise NoValue  # n!! and (n!)! share this tree, and differ.
        case "factorial", [value]:
            return sympy.gamma(_bounded(value, MAX_FACTORIAL) + 1)
        case "binomial", [top, bottom]:
            return sympy.binomial(_bounded(top, MAX_FACTORIAL), _bounded(bottom, MAX_FACTORIAL))
        case "call", [exponent] if node.text == "exp":
            return _power(sympy.E, exponent)
        case "call", [argument, base] if node.text == "log":
            return sympy.log(argument) / sympy.log(base)
        case "call", [argument] if node.text in _FUNCTIONS:
            return _FUNCTIONS[node.text](argument)
    raise NoValue


def _number(digits: str) -> Value:
    if repeating := re.fullmatch(r"(\d*)\.(\d*)\\overline\{(\d+)\}", digits):
        whole, fixed, period = repeating.groups()
        tail = Fraction(int(period), 10 ** len(period) - 1)
        exact = (int(f"0{whole}{fixed}") + tail) / 10 ** len(fixed)
    elif abs(int(digits.lower().partition("e")[2] or 0)) > MAX_DIGITS:
        raise OverBudget
    else:
        exact = Fraction(Decimal(digits))
    return sympy.Rational(exact.numerator, exact.denominator)


def _bounded(value: Value, limit: float) -> Value:
    if value.is_finite and abs(value.evalf(15)) > limit:
        raise OverBudget
    return value


def _power(base: Value, exponent: Value) -> Value:
    if base not in (0, 1, -1):
        digits = sum(max(abs(r.p), r.q).bit_length() for r in base.atoms(sympy.Rational)) * 0.3
        _bounded(exponent, MAX_DIGITS / max(digits, 0.3))
    return base**exponent
