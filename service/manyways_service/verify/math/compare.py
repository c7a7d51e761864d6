"""Whether two trees give the same answer."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from manyways_service.notation.tree import UNORDERED, Node, is_variable, renamed, variables, written_form
from manyways_service.verify.math.arithmetic import TooLarge, Undefined
from manyways_service.verify.math.lists import same_lists
from manyways_service.verify.math.measures import in_common_units
from manyways_service.verify.math.membership import NoValue
from manyways_service.verify.math.number_sets import same_number_sets
from manyways_service.verify.math.question import Question
from manyways_service.verify.math.shapes import as_matrix, as_tuple, ascending, is_name, named
from manyways_service.verify.math.values import Leeway, Values

_IN_ORDER = ("brackets", "matrix", "row")
_CLOCK_TIME = re.compile(r"([01]?\d|2[0-4]):[0-5]\d(:[0-5]\d)?")
_ESTIMATE_WITHIN = 0.02
_COORDINATES = ("x", "y", "z")
_ARBITRARY_CONSTANTS = ("C", "c", "K")


@dataclass(frozen=True)
class Comparison:
    """In each method, `a` is from the answer and `b` from the reference."""

    values: Values
    question: Question

    def same(self, a: Node, b: Node) -> bool:
        if a.kind == "listing" and b.kind == "brackets" and self.question.asks_for_a_range:
            return bool(same_number_sets(a, b, self.values.evaluate, self.question))  # "2, 3" is not (2, 3).
        verdict = same_number_sets(a, b, self.values.evaluate, self.question)
        return same_lists(a, b, self._same_item, self.question.fixes_an_order) if verdict is None else verdict

    def same_items(self, a: Node, b: Node) -> bool:
        return same_lists(a, b, self._same_item)

    def _same_item(self, a: Node, b: Node) -> bool:
        own, other = written_form(a, ordered_lists=True), written_form(b, ordered_lists=True)
        self.values.evaluate.numbers.budget.spend(10 + (len(own) + len(other)) // 4)
        if own == other:
            return True
        if (estimate := self._estimate(a)) and written_form(estimate) == other:
            return True
        a, b = as_matrix(self._end_of_chain(a)), as_matrix(self._end_of_chain(b))
        if "statement" in (a.kind, b.kind):
            return self._same_statement(a, b)
        if "measure" in (a.kind, b.kind):
            converted = in_common_units(a, b)
            return converted is not None and self.same_items(*converted)
        if "based" in (a.kind, b.kind):  # The base may be left off, but not converted away.
            return a.kind != b.kind and a.text.partition("_")[0] == b.text.partition("_")[0]
        if a.kind != b.kind:
            a, b = as_tuple(a), as_tuple(b)
        if a.kind == b.kind == "ratio":
            return self._same_ratio(a, b)
        if a.kind == b.kind and a.kind in _IN_ORDER:
            return a.text == b.text and self._in_order(a.children, b.children)
        try:
            return self.values.same(a, b) or self._same_antiderivative(a, b)
        except NoValue:
            return self._same_parts(a, b)
        except TooLarge:
            if self._same_parts(a, b):
                return True
            raise

    def _in_order(self, a: Sequence[Node], b: Sequence[Node]) -> bool:
        return len(a) == len(b) and all(map(self.same_items, a, b))

    def _same_parts(self, a: Node, b: Node) -> bool:
        """For what cannot be evaluated: an integral, a row of dots, a tower of powers."""
        if a.kind != b.kind or not a.children or (a.text != b.text and a.kind != "product"):
            return False
        if a.kind in UNORDERED and len(a.children) == len(b.children):
            return self.same_items(Node("listing", a.children), Node("listing", b.children))
        return self._in_order(a.children, b.children)

    def _end_of_chain(self, node: Node) -> Node:
        """ "x = 1/2 + 1 = 3/2 ≈ 1.5" as "x = 3/2"."""
        relations, sides = node.text.split(), list(node.children)
        if node.kind != "statement" or not set(relations) <= {"=", r"\approx"}:
            return node
        while (
            len(sides) > 1
            and not is_name(sides[-2])
            and self._is_rounded(sides[-2], sides[-1], relations[-1])
        ):
            del sides[-1], relations[-1]
        if len(sides) > 2 and not is_name(sides[0]) and variables(sides[0]) and not is_name(sides[-1]):
            return Node("statement", tuple(sides), " ".join(relations)) if variables(sides[-1]) else sides[-1]
        if len(sides) == 1 or not (variables(sides[0]) or is_name(sides[0]) or variables(sides[-1])):
            # In "720 = C(10, 3)" the claim is 720, and "10 = 12" claims nothing.
            plain = [side for side in sides if _is_written_out(side)]
            return (
                node
                if len(set(plain)) > 1 and not self._in_order(plain[1:], plain[:-1])
                else [*sides, *plain][-1]
            )
        if is_name(sides[-1]) and not is_name(sides[0]):
            sides.reverse()
        return Node("statement", (sides[0], sides[-1]), "=")

    def _estimate(self, node: Node) -> Node | None:
        """The 7.28 of "√53 ≈ 7.28", which a reference may ask for. If not close, it is a second guess."""
        if (
            node.kind != "statement"
            or not node.text.endswith(("=", r"\approx"))
            or variables(*node.children[-2:])
        ):
            return None
        with suppress(NoValue):
            if replace(self.values, leeway=Leeway(tolerance=_ESTIMATE_WITHIN)).same(*node.children[-2:]):
                return node.children[-1]
        return None

    def _is_rounded(self, exact: Node, rounded: Node, relation: str) -> bool:
        if relation == r"\approx":
            return not variables(exact)
        try:
            return self.values.rounds(exact, rounded)
        except (NoValue, Undefined):
            return False

    def _same_statement(self, a: Node, b: Node) -> bool:
        a_named, b_named = named(a), named(b)
        if a_named and b_named and self._same_name(a_named[0], b_named[0]):
            return self.same_items(*_with_common_arguments(a_named, b_named))
        if a.kind == b.kind:
            return self._same_relation(ascending(a), ascending(b))
        if a.kind == "statement":
            # Asked for a value, a reply may say what it is the value of: "a + b = 12".
            # But "2x = 5" is an equation that is still to be solved.
            subject = a.children[0]
            is_a_quantity = self._is_asked_for(subject) or (len(variables(subject)) > 1 and b.text != "0")
            value = a_named[1] if a_named else a.children[1] if a.text == "=" and is_a_quantity else None
            return value is not None and self.same_items(value, b)
        if b.text == "=" and not b_named and self._is_asked_for(b.children[0]):
            return self.same_items(a, b.children[1])
        return b_named is not None and self.same_items(a, b_named[1])

    def _same_name(self, a: Node, b: Node) -> bool:
        """Names may differ, as in `N = 7` and `k = 7`, unless each has a meaning of its own."""
        if a.kind == b.kind == "brackets":
            return True  # `same_lists` has put the entries of both in one order.
        if a.text == b.text == "applied" and not variables(a.children[1], b.children[1]):
            return a.children[1] == b.children[1]
        have_meanings = {a.text, b.text} <= set(_COORDINATES) or {a.text, b.text} <= self.question.variables
        return a.text == b.text or not have_meanings

    def _is_asked_for(self, expression: Node) -> bool:
        return any(
            written_form(expression) == written_form(asked) for asked in self.question.trees_to_work_out
        )

    def _same_relation(self, a: Node, b: Node) -> bool:
        if a.text != b.text:
            return False
        if self._in_order(a.children, b.children):
            return True
        # With one variable, scaling would take the unsolved "2x = 6" for "x = 3".
        if a.text not in ("=", "<", "<=", r"\ne") or (len(variables(a, b)) < 2 and (named(a) or named(b))):
            return False
        own, other = (Node("sum", (node.children[0], Node("negative", node.children[1:]))) for node in (a, b))
        try:
            return self.values.proportional(own, other, positive="<" in a.text)
        except NoValue:
            return False

    def _same_ratio(self, a: Node, b: Node) -> bool:
        if self._in_order(a.children, b.children):
            return True
        are_times = all(_CLOCK_TIME.fullmatch(":".join(term.text for term in n.children)) for n in (a, b))
        if are_times or len(a.children) != len(b.children):
            return False
        shares = (
            [Node("ratio", (term, node.children[-1])) for term in node.children[:-1]] for node in (a, b)
        )
        try:
            return all(map(self.values.same, *shares))
        except NoValue:
            return False

    def _same_antiderivative(self, a: Node, b: Node) -> bool:
        if not all(node.kind == "sum" and node.children[-1].text in _ARBITRARY_CONSTANTS for node in (a, b)):
            return False
        if {a.children[-1].text, b.children[-1].text} & self.question.variables:
            return False
        a, b = (Node("sum", node.children[:-1]) for node in (a, b))
        return len(variables(a, b)) == 1 and self.values.differ_by_a_constant(a, b)


def _is_written_out(node: Node) -> bool:
    return node.kind == "number" or (node.kind == "negative" and node.children[0].kind == "number")


def _with_common_arguments(a: tuple[Node, Node], b: tuple[Node, Node]) -> tuple[Node, Node]:
    """f(t) = 2t and f(x) = 2x define one function."""
    own, other = (_arguments(name) for name, _ in (a, b))
    if len(own) != len(other):
        return a[1], b[1]
    swaps = dict(zip(other, own, strict=True)) | dict(zip(own, other, strict=True))
    return renamed(a[1], swaps), b[1]


def _arguments(name: Node) -> list[str]:
    if name.text == "applied":
        inside = name.children[1]
        return [
            part.text
            for part in (inside.children if inside.kind == "brackets" else [inside])
            if is_variable(part)
        ]
    index = name.text.partition("_")[2]
    return [index] if index in ("n", "k", "m") else []
