"""Rewriting a tree into the shape in which it is compared."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import permutations

from manyways_service.notation.tree import Node, is_variable, kinds, substituted, variables

_INFINITY = Node("symbol", text=r"\infty")
_MINUS_INFINITY = Node("negative", (_INFINITY,))
_MIRRORED = {">": "<", ">=": "<="}
_SIGN_PAIRS = ("plus_minus", "minus_plus")
_MOST_SIGNS = 4
_LONGEST_PERMUTED = 5


def listed(node: Node, independent_signs: bool = False) -> list[Node]:
    """The items of a list, a set or a union, with each ± and each permutation written out."""
    if node.kind == "permutations":
        items = listed(node.children[0], independent_signs)
        return list(
            dict.fromkeys(variant for item in items for variant in _permuted(item, node.text == "cyclic"))
        )
    if (
        node.kind == "statement"
        and node.text in ("=", r"\in")
        and node.children[1].kind in ("set", "listing")
    ):
        return listed(node.children[1], independent_signs) if is_name(node.children[0]) else [node]
    if node.kind == "set" and len(node.children) == 1 and node.children[0].kind == "set":
        return list(node.children)
    items = list(node.children) if node.kind in ("listing", "set", "union") else [node]
    spread = (listed(item, independent_signs) if item.kind == "permutations" else [item] for item in items)
    return with_signs_written_out([item for run in spread for item in run], independent_signs)


def with_signs_written_out(items: Iterable[Node], independent: bool = False) -> list[Node]:
    found = []
    for item in items:
        signs = [part for part in item.walk() if part.kind in _SIGN_PAIRS] if item.kind != "set" else []
        if independent and 1 < len(signs) <= _MOST_SIGNS:
            found += [
                _signed(item, [bool(k >> i & 1) for i in range(len(signs))]) for k in range(2 ** len(signs))
            ]
        else:
            found += [_signed(item, [upper] * len(signs)) for upper in (True, False)] if signs else [item]
    return found


def _signed(node: Node, uppers: list[bool]) -> Node:
    is_positive = node.kind in _SIGN_PAIRS and uppers.pop() == (node.kind == "plus_minus")
    children = tuple(_signed(child, uppers) for child in node.children)
    if node.kind in _SIGN_PAIRS:
        return children[0] if is_positive else Node("negative", children)
    return replace(node, children=children)


def _permuted(item: Node, cyclic: bool) -> list[Node]:
    pair = named(item)
    entries = (pair[1] if pair else item).children
    if not 1 < len(entries) <= _LONGEST_PERMUTED or (pair[1] if pair else item).kind != "brackets":
        return [item]
    orders = [entries[at:] + entries[:at] for at in range(len(entries))] if cyclic else permutations(entries)
    return [Node("brackets", order, "()") for order in orders]


def as_matrix(node: Node) -> Node:
    """Multiples and sums of matrices, entry by entry."""
    if node.kind not in ("negative", "product", "sum") or "matrix" not in kinds(node):
        return node
    parts = [as_matrix(child) for child in node.children]
    matrices = [part for part in parts if part.kind == "matrix"]
    sizes = {tuple(len(row.children) for row in matrix.children) for matrix in matrices}
    if len(sizes) != 1 or len(matrices) != (len(parts) if node.kind == "sum" else 1):
        return node

    def entry(row: int, column: int) -> Node:
        return Node(
            node.kind, tuple(p.children[row].children[column] if p.kind == "matrix" else p for p in parts)
        )

    rows = (Node("row", tuple(entry(row, c) for c in range(width))) for row, width in enumerate(sizes.pop()))
    return Node("matrix", tuple(rows))


def as_tuple(node: Node) -> Node:
    """A vector or a named point as a tuple, and any other matrix as a list of lists."""
    if node.kind in ("negative", "product"):
        return _scaled_tuple(node)
    if node.kind != "matrix":
        return node
    if len(node.children) == 1 or all(len(row.children) == 1 for row in node.children):
        return Node("brackets", tuple(entry for row in node.children for entry in row.children), "()")
    return Node("brackets", tuple(Node("brackets", row.children, "[]") for row in node.children), "[]")


def _scaled_tuple(node: Node) -> Node:
    """P(2, 3), -(2, 3) and ½(4, 6)."""
    parts = [as_tuple(child) if child.kind != "matrix" else child for child in node.children]
    tuples = [part for part in parts if (part.kind, part.text) == ("brackets", "()")]
    if len(tuples) != 1:
        return node
    if node.text == "applied":
        return tuples[0] if parts[0].text[0].isupper() else node
    entries = (
        Node(node.kind, tuple(entry if p is tuples[0] else p for p in parts)) for entry in tuples[0].children
    )
    return Node("brackets", tuple(entries), "()")


def in_components(node: Node, size: int) -> Node:
    """2i - 3j as (2, -3)."""
    axes, terms = "ijk"[:size], node.children if node.kind == "sum" else (node,)
    if size > 3 or not all(
        sum(p.kind == "symbol" and p.text in axes for p in term.walk()) == 1 for term in terms
    ):
        return node
    if not set(variables(node)) & set("jk") or kinds(node) & {"power", "call"}:
        return node
    units = ({name: Node("number", text=str(int(name == axis))) for name in axes} for axis in axes)
    return Node("brackets", tuple(substituted(node, unit) for unit in units), "()")


def as_ordered_list(node: Node, direction: str) -> Node:
    """a < b < c as a, b, c, or the other way round if the prompt asks for that."""
    orders = set(node.text.split()) if node.kind == "statement" else set()
    if orders not in ({"<"}, {">"}):
        return node
    items = node.children[:: -1 if direction and direction not in orders else 1]
    return Node("listing", items, " ".join("," * (len(items) - 1)))


def arguments_of(name: Node) -> list[str]:
    """The x of f(x), or the n of a_n."""
    if name.text == "applied":
        inside = name.children[1]
        return [
            part.text
            for part in (inside.children if inside.kind == "brackets" else [inside])
            if is_variable(part)
        ]
    index = name.text.partition("_")[2]
    return [index] if index in ("n", "k", "m") else []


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
        case ["="] | ["\\in"] | ["\\to"], [name, value] if is_name(name) and name not in value.walk():
            return name, value
        case [below], [name, high] if below in closing and is_variable(name) and not variables(high):
            return name, Node("brackets", (_MINUS_INFINITY, high), "(" + closing[below])
        case [above], [low, name] if above in opening and is_variable(name) and not variables(low):
            return name, Node("brackets", (low, _INFINITY), opening[above] + ")")
        case [above, below], [low, name, high] if {above, below} <= opening.keys() and is_variable(name):
            return name, Node("brackets", (low, high), opening[above] + closing[below])
    return None


def is_name(node: Node) -> bool:
    """`x`, `(x, y)`, `f(2)`, `a_{n+1}`, `Δt`, or a length or ratio in capitals: `|AB|`, `AB : CD`."""
    if node.kind in ("union", "intersection", "difference"):
        return all(is_name(part) and part.kind != "brackets" for part in node.children)
    if node.kind == "brackets":
        return all(map(is_name, node.children))
    if node.kind == "product" and node.text == "applied":
        return "sum" not in kinds(node) and node.children[0] not in node.children[1].walk()
    if node.kind == "product" and len(node.children) == 2 and node.children[0].kind == "power":  # f^{-1}(x).
        return (
            node.children[0].children[0].text in ("f", "g")
            and is_name(node.children[0])
            and is_variable(node.children[1])
        )
    if node.kind == "power" and node.children[1].kind == "negative":  # An inverse.
        return is_variable(node.children[0])
    if node.kind in ("product", "ratio", "absolute", "reciprocal"):
        leaves = [
            part for part in node.walk() if part.kind not in ("product", "ratio", "absolute", "reciprocal")
        ]
        texts = [leaf.text.removeprefix(r"\overline").removeprefix(r"\vec") for leaf in leaves]
        is_known = texts[0] in (r"\Delta", "d", "f") or all(text[:1].isupper() for text in texts)
        return is_known and all(leaf.kind in ("symbol", "indexed") or texts[0] == "f" for leaf in leaves)
    return is_variable(node) or node.kind == "indexed"
