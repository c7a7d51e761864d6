"""Whether two expressions have the same value: as numbers, or at fixed sample points."""

import functools
import operator
import random
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction

from manyways_service.notation.tree import Node, kinds, variables
from manyways_service.verify.math.arithmetic import DIGITS, Arithmetic, TooLarge, Undefined, Value
from manyways_service.verify.math.evaluate import Evaluator, Point

# Several magnitudes and signs, so that |x - 5| is not taken for 5 - x, nor |x| for x.
_RANGES = [(0, 1), (1, 3), (3, 12), (0, 1), (100, 200), (0, 1), (-1, 0), (-4, 0), (-12, 12), (-200, 200)]
_INTEGERS = (*range(2, 14), 1, 24, 35, 100)
_COUNTING = {"floor", "ceiling", "factorial", "double_factorial", "binomial", "cases", "big"}
_CONTINUOUS = ("x", "y", "z", "t", r"\theta")
_FEWEST_POINTS = 3


@dataclass(frozen=True)
class Leeway:
    rounded_digits: int | None = None
    tolerance: float = 0
    """Relative to the reference."""


@dataclass(frozen=True)
class Values:
    """In each method, `a` is the answer and `b` the reference."""

    evaluate: Evaluator
    leeway: Leeway

    def same(self, a: Node, b: Node) -> bool:
        """Raises `NoValue`."""
        if variables(a, b):
            return self._agree(a, b)
        try:
            x, y = self.evaluate(a, {}), self.evaluate(b, {})
            return self._equal(a, b, {}, x, y) or self._is_rounding(a, b, x, y)
        except Undefined:
            return False

    def proportional(self, a: Node, b: Node, positive: bool = False) -> bool:
        """Whether one is a constant multiple of the other."""
        numbers = self.evaluate.numbers
        samples = [(x, y) for _, x, y in self._samples(a, b) if x != 0 or y != 0]
        if len(samples) < _FEWEST_POINTS or any(x == 0 or y == 0 for x, y in samples):
            return False
        first, *others = (numbers.combine(operator.truediv, x, y) for x, y in samples)
        is_allowed = not positive or (numbers.is_real(first) and first.real > 0)
        return is_allowed and all(numbers.close(ratio, first, self.leeway.tolerance) for ratio in others)

    def differ_by_a_constant(self, a: Node, b: Node) -> bool:
        numbers = self.evaluate.numbers
        gaps = [numbers.combine(operator.sub, x, y) + 1009 for _, x, y in self._samples(a, b)]
        return len(gaps) >= _FEWEST_POINTS and all(numbers.close(gap, gaps[0]) for gap in gaps)

    def rounds(self, exact: Node, rounded: Node) -> bool:
        return not variables(exact) and self._rounds(self.evaluate(exact, {}), rounded, 1, 1)

    def _agree(self, a: Node, b: Node) -> bool:
        samples = self._samples(a, b)
        return len(samples) >= _FEWEST_POINTS and all(self._equal(a, b, *sample) for sample in samples)

    def _samples(self, a: Node, b: Node) -> list[tuple[Point, Value, Value]]:
        found, too_large = [], 0
        for point in _points(a, b):
            try:
                found.append((point, self.evaluate(a, point), self.evaluate(b, point)))
            except TooLarge:  # A large sample in an exponent is our choice, not the answer's fault.
                too_large += 1
            except Undefined:
                continue
        if too_large and len(found) < _FEWEST_POINTS:
            raise TooLarge
        # Identities such as ln(x²) = 2 ln x are meant where both sides are real.
        is_real = self.evaluate.numbers.is_real
        real = [sample for sample in found if is_real(sample[1]) and is_real(sample[2])]
        return (
            real if len(real) >= _FEWEST_POINTS else [s for s in found if min(s[0].values(), default=1) > 0]
        )

    def _equal(self, a: Node, b: Node, point: Point, x: Value, y: Value) -> bool:
        if self.evaluate.numbers.close(x, y, self.leeway.tolerance):
            return True
        return self._is_zero(a, point, x) and self._is_zero(b, point, y)

    def _is_zero(self, node: Node, point: Point, value: Value) -> bool:
        """A true zero leaves only rounding, which shrinks with precision. A tiny number stays put."""
        if isinstance(value, Fraction) or abs(value) > 1e-30:
            return bool(value == 0)
        finer = replace(self.evaluate, numbers=Arithmetic(self.evaluate.numbers.budget, 2 * DIGITS))
        closer = abs(finer(node, point))
        return bool(closer <= 1e-30 * abs(value) or (value == 0 and closer < self.evaluate.numbers.noise**2))

    def _is_rounding(self, a: Node, b: Node, x: Value, y: Value) -> bool:
        digits = self.leeway.rounded_digits
        if digits is None or bool(_decimal(a)) == bool(_decimal(b)):
            return False
        # Whoever wrote the reference chose its precision, so it needs one digit fewer.
        return self._rounds(y, a, digits, min(digits, 2)) or self._rounds(x, b, digits - 1, min(digits, 2))

    def _rounds(self, exact: Value, rounded: Node, least_digits: int, least_places: int) -> bool:
        numbers, decimal = self.evaluate.numbers, _decimal(rounded)
        if decimal is None or not numbers.is_real(exact) or numbers.mp.isinf(numbers.inexact(exact)):
            return False
        _, digits, exponent = decimal.as_tuple()
        assert isinstance(exponent, int)
        if len(digits) < least_digits or -exponent < least_places or decimal == decimal.to_integral_value():
            return False
        scale = 100 if rounded.kind == "percent" and self.evaluate.scale_marks else 1
        error = abs(numbers.combine(operator.sub, exact * scale, Fraction(decimal)))
        return numbers.compare(error, Fraction(1, 2 * 10**-exponent)) <= 0


def _decimal(node: Node) -> Decimal | None:
    if node.kind in ("negative", "percent", "degrees"):
        inner = _decimal(node.children[0])
        return inner.copy_negate() if inner is not None and node.kind == "negative" else inner
    is_decimal = node.kind == "number" and "." in node.text and node.text.replace(".", "").isdecimal()
    return Decimal(node.text) if is_decimal else None


def _points(a: Node, b: Node) -> Iterator[Point]:
    names, present = variables(a, b), kinds(a, b)
    alternates = any(n.kind == "power" and n.children[0].kind == "negative" for t in (a, b) for n in t.walk())
    counts = bool(present & _COUNTING) or alternates or "gcd" in {n.text for t in (a, b) for n in t.walk()}
    needs_integers = bool(present & {"factorial", "double_factorial", "binomial", "big"})
    draws = [_draws(place) for place in range(len(names))]
    for at in range(len(_INTEGERS) if counts else len(_RANGES)):
        point = {}
        for place, (name, drawn) in enumerate(zip(names, draws, strict=True)):
            value = drawn[at % len(_RANGES)]
            if counts and (name not in _CONTINUOUS or (needs_integers and set(names) <= set(_CONTINUOUS))):
                value = Fraction(_INTEGERS[(at * (2 * place + 1) + 3 * place) % len(_INTEGERS)])
            elif name not in _CONTINUOUS and "absolute" not in present:
                value = abs(value)  # A length, a mass or a count: √(a²) is a.
            point[name] = value
        yield point


@functools.cache
def _draws(place: int) -> list[Fraction]:
    draw = random.Random(place)
    return [Fraction(draw.randrange(low * 997 + 1, high * 997), 997) for low, high in _RANGES]
