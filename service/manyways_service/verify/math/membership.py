"""Whether a number is in a set that is written as intervals, inequalities or a description."""

import math
from collections.abc import Callable
from fractions import Fraction

from manyways_service.notation.tree import Node, is_variable
from manyways_service.verify.math.arithmetic import Arithmetic, Value

ORDERS = {"<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (0, 1), "=": (0,), r"\ne": (-1, 1)}

_LARGEST_TESTED = 10**6


class NoValue(Exception):
    """The tree is not a single number, or not a set of numbers."""


def contains(node: Node, x: Value, numbers: Arithmetic, value_of: Callable[[Node], Value]) -> bool:
    numbers.budget.spend()

    def inside(part: Node) -> bool:
        return contains(part, x, numbers, value_of)

    # The lists are made whole, so that a part that is no set is always noticed.
    match node.kind, node.children:
        case "union" | "set", parts:
            return any([inside(part) for part in parts])  # noqa: C419
        case "intersection", parts:
            return all([inside(part) for part in parts])  # noqa: C419
        case "difference", [whole, *removed]:
            return inside(whole) & (not inside(Node("union", tuple(removed))))
        case "complement", [part]:
            return not inside(part)
        case "brackets", [low, high]:
            start, end = value_of(low), value_of(high)
            if numbers.compare(start, end) >= 0:
                raise NoValue  # A pair, then.
            after, before = (
                ORDERS[">=" if node.text[0] == "[" else ">"],
                ORDERS["<=" if node.text[1] == "]" else "<"],
            )
            return numbers.compare(x, start) in after and numbers.compare(x, end) in before
        case "statement", [subject, where] if node.text in (r"\in", r"\notin") and is_variable(subject):
            return inside(where) == (node.text == r"\in")
        case "statement", sides if set(node.text.split()) <= ORDERS.keys():
            values = [_side(side, x, value_of) for side in sides]
            if sum(is_subject(side) for side in sides) != 1:
                raise NoValue
            links = zip(values, values[1:], node.text.split(), strict=False)
            return all(numbers.compare(a, b) in ORDERS[relation] for a, b, relation in links)
        case "class", _:
            return _in_class(node.text, x)
        case "residues", [modulus, *remainders]:
            step = numbers.integer(value_of(modulus))
            return (
                _is_integer(x)
                and step > 0
                and any((x - numbers.integer(value_of(r))) % step == 0 for r in remainders)
            )
        case "listed", _:
            return _is_integer(x) and f" {x} " in f" {node.text} "
        case "powers", [base]:
            return any(x == numbers.integer(value_of(base)) ** exponent for exponent in range(20))
    return numbers.compare(x, value_of(node)) == 0


def is_subject(side: Node) -> bool:
    """x or |x|. An inequality with anything else on its variable's side is not yet solved."""
    inner = side.children[0] if side.kind == "absolute" else side
    return is_variable(inner) and inner.text not in ("e", "i")


def _side(side: Node, x: Value, value_of: Callable[[Node], Value]) -> Value:
    if not is_subject(side):
        return value_of(side)
    return abs(x) if side.kind == "absolute" else x


def _is_integer(x: Value) -> bool:
    return isinstance(x, Fraction) and x.denominator == 1


def _in_class(name: str, x: Value) -> bool:
    base = name.removesuffix("plus").removesuffix("zero")
    if (name.endswith("plus") and x <= 0) or ((name.endswith("zero") or base == "naturals") and x < 0):
        return False
    if base in ("reals", "rationals"):
        return base == "reals" or isinstance(x, Fraction)
    if not _is_integer(x):
        return False
    n = int(x)
    if base in ("integers", "naturals", "odd", "even"):
        return {"odd": n % 2 == 1, "even": n % 2 == 0, "naturals": n > 0 or name != base}.get(base, True)
    if abs(n) > _LARGEST_TESTED:
        raise NoValue
    if base in ("square", "cube"):
        degree = 2 if base == "square" else 3
        return bool(round(abs(n) ** (1 / degree)) ** degree == (n if degree == 2 else abs(n)))
    return n > 1 and all(n % d for d in range(2, math.isqrt(n) + 1)) == (base == "prime")
