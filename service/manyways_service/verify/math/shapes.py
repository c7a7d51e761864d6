"""Rewriting a tree into the shape in which it is compared."""

from dataclasses import replace

from manyways_service.notation.tree import Node
from manyways_service.verify.math.scalars import variables

_INFINITY = Node("symbol", text=r"\infty")
_MINUS_INFINITY = Node("negative", (_INFINITY,))
_MIRRORED = {">": "<", ">=": "<="}


def listed(node: Node) -> list[Node]:
    """The items of a list or set, with each ± written out."""
    items = node.children if node.kind in ("listing", "set") else (node,)
    return [variant for item in items for variant in _both_signs(item)]


def _both_signs(node: Node) -> list[Node]:
    if node.kind != "set" and any(part.kind in ("plus_minus", "minus_plus") for part in node.walk()):
        return [_with_sign(node, "plus_minus"), _with_sign(node, "minus_plus")]
    return [node]


def _with_sign(node: Node, positive: str) -> Node:
    children = tuple(_with_sign(child, positive) for child in node.children)
    if node.kind in ("plus_minus", "minus_plus"):
        return children[0] if node.kind == positive else Node("negative", children)
    return replace(node, children=children)


def ascending(node: Node) -> Node:
    """a > b as b < a."""
    relations = node.text.split()
    if node.kind == "statement" and all(relation in _MIRRORED for relation in relations):
        return Node("statement", node.children[::-1], " ".join(_MIRRORED[r] for r in reversed(relations)))
    return node


def named(node: Node) -> tuple[Node, Node] | None:
    """The name and value of `x = 3`, `f(x) = 2x` or `x ∈ [0, 1]`; an inequality's value is its interval."""
    if node.kind != "statement":
        return None
    node = ascending(node)
    opening, closing = {"<": "(", "<=": "["}, {"<": ")", "<=": "]"}
    match node.text.split(), node.children:
        case ["="] | ["\\in"], [name, value] if _is_name(name) and name not in value.walk():
            return name, value
        case [below], [name, high] if below in closing and _is_variable(name) and not variables(high):
            return name, Node("brackets", (_MINUS_INFINITY, high), "(" + closing[below])
        case [above], [low, name] if above in opening and _is_variable(name) and not variables(low):
            return name, Node("brackets", (low, _INFINITY), opening[above] + ")")
        case [above, below], [low, name, high] if {above, below} <= opening.keys() and _is_variable(name):
            return name, Node("brackets", (low, high), opening[above] + closing[below])
    return None


def _is_variable(node: Node) -> bool:
    return node.kind == "symbol" and node.text not in (r"\pi", r"\infty")


def _is_name(node: Node) -> bool:
    """`x`, `(x, y)`, or two letters: `AB`, and `f(x)` once its parentheses are gone."""
    is_pair = node.kind == "product" and node.text == "implicit" and len(node.children) == 2
    return all(map(_is_variable, node.children)) if is_pair or node.kind == "brackets" else _is_variable(node)
