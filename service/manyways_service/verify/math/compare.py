"""Whether two trees give the same answer."""

from collections.abc import Sequence
from dataclasses import dataclass

from manyways_service.notation.tree import Node, written_form
from manyways_service.records import OverBudget
from manyways_service.verify.math.evaluate import NoValue, Value, value_at
from manyways_service.verify.math.scalars import decimal_literal, equal, rounds_to, sample_points, variables
from manyways_service.verify.math.shapes import ascending, listed, named

# Two ratios are compared term by term, since 4:30 and 2:15 may be times of day.
_ORDERED = ("brackets", "matrix", "row", "ratio")


@dataclass(frozen=True)
class Comparison:
    scale_marks: bool
    rounded_digits: int | None

    def same(self, a: Node, b: Node) -> bool:
        if written_form(a) == written_form(b):
            return True
        a_items, b_items = listed(a), listed(b)
        if len(a_items) == len(b_items) == 1:
            return self._same_item(a_items[0], b_items[0])
        for items, other, other_items in ((a_items, b, b_items), (b_items, a, a_items)):
            # In "x = 2, y = 7" the names fix an order, which a bare "7, 2" must not escape.
            values = _values_of_different_names(items)
            if values and not any(named(item) for item in other_items):
                in_order = other.kind == "listing" or (other.kind, other.text) == ("brackets", "()")
                return in_order and self._in_order(values, other.children)
        return self._in_any_order(a_items, b_items)

    def _same_item(self, a: Node, b: Node) -> bool:
        a_named, b_named = named(a), named(b)
        if a_named and b_named and a_named[0] == b_named[0]:
            return self.same(a_named[1], b_named[1])
        if a.kind == b.kind == "statement":
            return self._same_statement(ascending(a), ascending(b))
        if a_named or b_named:
            return self.same(a_named[1] if a_named else a, b_named[1] if b_named else b)
        if a.kind == b.kind == "union":
            return self._in_any_order(a.children, b.children)
        if a.kind == b.kind and a.kind in _ORDERED:
            return a.text == b.text and self._in_order(a.children, b.children)
        try:
            return self._same_value(a, b)
        except NoValue:
            return False

    def _in_order(self, a: Sequence[Node], b: Sequence[Node]) -> bool:
        return len(a) == len(b) and all(map(self.same, a, b))

    def _in_any_order(self, a: Sequence[Node], b: Sequence[Node]) -> bool:
        if len(a) != len(b):
            return False
        unmatched = list(b)
        for item in a:
            partner = next((other for other in unmatched if self.same(item, other)), None)
            if partner is None:
                return False
            unmatched.remove(partner)
        return True

    def _same_statement(self, a: Node, b: Node) -> bool:
        if a.text != b.text:
            return False
        if self._in_order(a.children, b.children):
            return True
        # With one variable, scaling would take the unsolved "2x = 6" for "x = 3".
        if a.text != "=" or (len(variables(a, b)) < 2 and (named(a) or named(b))):
            return False
        ratios = []
        for point in sample_points(variables(a, b)):
            try:
                a_left, a_right, b_left, b_right = (
                    self._value(side, point) for side in a.children + b.children
                )
            except NoValue:
                return False
            if equal(a_left, a_right) or equal(b_left, b_right):
                return False
            ratios.append((a_left - a_right) / (b_left - b_right))
        return len(ratios) > 1 and all(equal(ratios[0], ratio) for ratio in ratios[1:])

    def _same_value(self, a: Node, b: Node) -> bool:
        names = variables(a, b)
        if not names:
            x, y = self._value(a, {}), self._value(b, {})
            return equal(x, y) or self._rounds(a, x, b) or self._rounds(b, y, a)
        compared = 0
        for point in sample_points(names):
            # A large sample in an exponent is our choice, not the answer's fault.
            try:
                x, y = self._value(a, point), self._value(b, point)
            except OverBudget:
                if compared < 2:
                    raise
                continue
            # Identities such as ln(x²) = 2 ln x are meant where both sides are real.
            if min(point.values()) < 0 and not (x.evalf().is_real and y.evalf().is_real):
                continue
            if not equal(x, y):
                return False
            compared += 1
        return True

    def _rounds(self, exact: Node, value: Value, rounded: Node) -> bool:
        decimal = decimal_literal(rounded)
        if self.rounded_digits is None or decimal is None or decimal_literal(exact) is not None:
            return False
        return rounds_to(value, decimal, self.rounded_digits)

    def _value(self, node: Node, point: dict[str, Value]) -> Value:
        return value_at(node, point, self.scale_marks)


def _values_of_different_names(items: list[Node]) -> list[Node]:
    pairs = [pair for item in items if (pair := named(item))]
    names = {name for name, _ in pairs}
    # x_1 = 2, x_2 = 3 are the roots of one equation, in no particular order.
    letters = {written_form(name).partition("_")[0] for name in names}
    if {name.text for name in names} <= set("xyz"):
        pairs.sort(key=lambda pair: pair[0].text)
    return [value for _, value in pairs] if len(letters) > 1 and len(pairs) == len(items) else []
