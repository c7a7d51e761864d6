"""Equality of numbers, and of expressions at fixed sample points."""

import random
from collections.abc import Iterator
from decimal import Decimal

import sympy

from manyways_service.notation.tree import Node
from manyways_service.verify.math.evaluate import CONSTANTS, Value

_DIGITS = 80
_TOLERANCE = sympy.Rational(1, 10**60)
# Several magnitudes and signs, so that |x - 5| is not taken for 5 - x, nor |x| for x.
_SAMPLE_RANGES = [(0, 1), (1, 3), (3, 12), (100, 200), (-4, 0), (-12, 12), (-200, 200)]


def variables(*trees: Node) -> list[str]:
    return sorted({n.text for tree in trees for n in tree.walk() if n.kind == "symbol"} - CONSTANTS.keys())


def sample_points(names: list[str]) -> Iterator[dict[str, Value]]:
    draw = random.Random(0)
    for low, high in _SAMPLE_RANGES if names else _SAMPLE_RANGES[:1]:
        yield {name: sympy.Rational(draw.randrange(low * 997 + 1, high * 997), 997) for name in names}


def equal(a: Value, b: Value) -> bool:
    """Exact where sympy can tell, and otherwise to 60 digits, relative to the values' own size."""
    if a.is_infinite or b.is_infinite or sympy.nan in (a, b):
        return bool(a == b and a in (sympy.oo, -sympy.oo))
    difference = a - b
    if difference.is_Rational:
        return bool(difference == 0)
    if a == 0 or b == 0:
        # A true zero leaves only rounding, which shrinks with precision; a tiny number stays put.
        rough, fine = abs(difference.evalf(_DIGITS)), abs(difference.evalf(4 * _DIGITS, maxn=8 * _DIGITS))
        return bool(fine.is_finite and fine <= min(rough, 1) * _TOLERANCE)
    x, y = a.evalf(_DIGITS), b.evalf(_DIGITS)
    return bool(x.is_finite and y.is_finite and abs(x - y) <= _TOLERANCE * max(abs(x), abs(y)))


def decimal_literal(node: Node) -> Decimal | None:
    if node.kind == "negative":
        inner = decimal_literal(node.children[0])
        return None if inner is None else inner.copy_negate()
    return Decimal(node.text) if node.kind == "number" and "overline" not in node.text else None


def rounds_to(exact: Value, decimal: Decimal, least_digits: int) -> bool:
    _, digits, exponent = decimal.as_tuple()
    if len(digits) < least_digits or not isinstance(exponent, int) or exponent >= 0 or not exact.is_real:
        return False
    error = (exact - sympy.Rational(*decimal.as_integer_ratio())).evalf(_DIGITS)
    return bool(abs(error) <= sympy.Rational(1, 2 * 10**-exponent))
