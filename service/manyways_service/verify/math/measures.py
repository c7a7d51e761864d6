"""Values with a unit or a noun after them."""

from manyways_service.notation.tree import Node
from manyways_service.verify.units import leading_unit


def in_common_units(a: Node, b: Node) -> tuple[Node, Node] | None:
    """The two values in one unit, or None if their units cannot be the same."""
    values = [node.children[0] if node.kind == "measure" else node for node in (a, b)]
    if a.kind != b.kind or a.text == b.text:
        return values[0], values[1]
    if {_time_of_day(a.text), _time_of_day(b.text)} == {"am", "pm"}:
        return None
    (own, _), (other, _) = leading_unit(a.text), leading_unit(b.text)
    if own is None or other is None:
        # "12 ways" is "12 arrangements"; but a word in another script may be a unit that is not known.
        may_be_units = (own or other) and not (b.text if own else a.text).isascii()
        return None if may_be_units else (values[0], values[1])
    if own.dimensions != other.dimensions or own.offset != other.offset:
        return None
    factor = own.factor / other.factor
    top, bottom = (Node("number", text=str(part)) for part in (factor.numerator, factor.denominator))
    scaled = Node("product", (values[0], top, Node("reciprocal", (bottom,))))
    return values[0] if factor == 1 else scaled, values[1]


def _time_of_day(words: str) -> str:
    return words.lower().replace(".", "").replace(" ", "")
