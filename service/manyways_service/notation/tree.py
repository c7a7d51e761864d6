from collections.abc import Iterator
from dataclasses import dataclass

CONSTANTS = frozenset({r"\pi", "e", "i", r"\infty"})


@dataclass(frozen=True, slots=True)
class Node:
    kind: str
    children: tuple["Node", ...] = ()
    text: str = ""
    """A number's digits, a name, a unit, a pair of brackets, or what stands between the children."""

    def walk(self) -> Iterator["Node"]:
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += reversed(node.children)


def kinds(*trees: Node) -> set[str]:
    return {node.kind for tree in trees for node in tree.walk()}


def variables(*trees: Node) -> list[str]:
    return sorted({n.text for tree in trees for n in tree.walk() if n.kind == "symbol"} - CONSTANTS)


def is_variable(node: Node) -> bool:
    return node.kind == "symbol" and node.text not in (r"\pi", r"\infty")


def renamed(node: Node, names: dict[str, str]) -> Node:
    if node.kind == "symbol":
        return Node("symbol", text=names.get(node.text, node.text))
    return Node(node.kind, tuple(renamed(child, names) for child in node.children), node.text)


def substituted(node: Node, values: dict[str, Node]) -> Node:
    if node.kind == "symbol":
        return values.get(node.text, node)
    return Node(node.kind, tuple(substituted(child, values) for child in node.children), node.text)


def is_plain_number(node: Node) -> bool:
    """A number with at most a sign, a mark or a denominator."""
    if node.kind in ("negative", "percent", "degrees"):
        return is_plain_number(node.children[0])
    if node.kind == "product" and len(node.children) == 2 and node.children[1].kind == "reciprocal":
        top, bottom = node.children[0], node.children[1].children[0]
        return (
            bottom.kind == "number" and (top.children[0] if top.kind == "negative" else top).kind == "number"
        )
    return node.kind == "number"


UNORDERED = frozenset({"sum", "product", "set", "union", "intersection", "all", "any"})


def written_form(node: Node, ordered_lists: bool = False) -> str:
    """Equal for trees that are written alike, up to the order of terms, factors and listed items."""
    negative, body = _signed_form(node, ordered_lists)
    return "-" * negative + body


def _signed_form(node: Node, ordered_lists: bool) -> tuple[bool, str]:
    if node.kind == "negative":
        negative, body = _signed_form(node.children[0], ordered_lists)
        return not negative, body
    if node.kind == "product":
        # A sign belongs to the whole product, whichever factor it is written beside.
        factors = [_signed_form(factor, ordered_lists) for factor in operands(node, "product")]
        negative = sum(sign for sign, _ in factors) % 2 == 1
        return negative, f"product({','.join(sorted(body for _, body in factors))})"
    children = operands(node, "sum") if node.kind == "sum" else node.children
    parts = [written_form(child, ordered_lists) for child in children]
    if node.kind == "listing" and not ordered_lists:
        return False, f"listing({','.join(sorted(parts))})"
    return False, f"{node.kind}:{node.text}({','.join(sorted(parts) if node.kind in UNORDERED else parts)})"


def operands(node: Node, kind: str) -> Iterator[Node]:
    if node.kind == kind:
        for child in node.children:
            yield from operands(child, kind)
    else:
        yield node


class Unreadable(ValueError):
    pass
