from collections.abc import Iterator
from dataclasses import dataclass


@dataclass(frozen=True)
class Node:
    kind: str
    children: tuple["Node", ...] = ()
    text: str = ""
    """A number's digits, a symbol's or function's name, a pair of brackets, or a chain's relations."""

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()


_UNORDERED = {"sum", "product", "listing", "set", "union"}


def written_form(node: Node) -> str:
    """Equal for trees that are written alike, up to the order of terms, factors and listed items."""
    negative, body = _signed_form(node)
    return "-" * negative + body


def _signed_form(node: Node) -> tuple[bool, str]:
    if node.kind == "negative":
        negative, body = _signed_form(node.children[0])
        return not negative, body
    if node.kind == "product":
        # A sign belongs to the whole product, whichever factor it is written beside.
        factors = [_signed_form(factor) for factor in _operands(node, "product")]
        negative = sum(sign for sign, _ in factors) % 2 == 1
        return negative, f"product({','.join(sorted(body for _, body in factors))})"
    parts = [
        written_form(child) for child in (_operands(node, "sum") if node.kind == "sum" else node.children)
    ]
    return False, f"{node.kind}:{node.text}({','.join(sorted(parts) if node.kind in _UNORDERED else parts)})"


def _operands(node: Node, kind: str) -> Iterator[Node]:
    if node.kind == kind:
        for child in node.children:
            yield from _operands(child, kind)
    else:
        yield node
