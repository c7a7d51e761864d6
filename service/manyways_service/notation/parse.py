"""From respelled text to a tree. An answer parses whole or not at all: a fragment is never taken."""

import functools
import re
from dataclasses import replace
from importlib.resources import files
from itertools import pairwise
from typing import Any

from lark import Lark, LarkError, Token, Transformer

from manyways_service.notation.tree import Node

MAX_DEPTH = 60

_WORD = re.compile(r"(?<![\\a-zA-Z])(?!and\b)[a-zA-Z]{4,}|^[a-zA-Z ]{3,}$|\b(?:not|yes|no)\b", re.IGNORECASE)
_SIGNS = {"-": "negative", r"\pm": "plus_minus", r"\mp": "minus_plus"}


class Unreadable(ValueError):
    pass


def parse(respelled: str) -> Node:
    # Read as products of variables, "listen" and "silent" would be equal.
    if _WORD.search(respelled):
        raise Unreadable("it has words in it")
    try:
        tree = _parser().parse(respelled)
    except LarkError:
        raise Unreadable("its notation is not known") from None
    assert isinstance(tree, Node)
    level = [tree]
    for _ in range(MAX_DEPTH):
        if not (level := [child for node in level for child in node.children]):
            return _without_parentheses(tree)
    raise Unreadable("it is nested too deeply")


@functools.cache
def _parser() -> Lark:
    grammar = files(__package__).joinpath("grammar.lark").read_text(encoding="utf-8")
    return Lark(grammar, parser="lalr", lexer="basic", transformer=_Builder())


class _Builder(Transformer[Token, Node]):
    def __default__(self, kind: str, children: list[Any], meta: Any) -> Any:
        if kind.startswith("_"):  # Lark's own rules, which it inlines.
            return super().__default__(kind, children, meta)  # type: ignore[no-untyped-call]
        return Node(str(kind), tuple(children))

    def number(self, items: list[Token]) -> Node:
        return Node("number", text=str(items[0]))

    def symbol(self, items: list[Token]) -> Node:
        return Node("symbol", text=re.sub(r"[{}]", "", items[0]))

    def function(self, items: list[Any]) -> Node:
        return Node("function", tuple(items[1:]), items[0][1:])

    def statement(self, items: list[Any]) -> Node:
        return Node("statement", tuple(items[::2]), " ".join(items[1::2]))

    def sign(self, items: list[Any]) -> Node:
        operand: Node = items[1]
        return operand if items[0] == "+" else Node(_SIGNS[items[0]], (operand,))

    def sum(self, items: list[Any]) -> Node:
        return Node("sum", (items[0], *(self.sign(items[at : at + 2]) for at in range(1, len(items), 2))))

    def term(self, items: list[Any]) -> Node:
        factors = [items[0]]
        for operator, operand in zip(items[1::2], items[2::2], strict=True):
            if operator == "/" and operand.kind == "product" and operand.text == "implicit":
                # 1/2x is x/2 to some writers and 1/(2x) to others: guessing would accept wrong answers.
                raise Unreadable("a division is ambiguous")
            factors.append(operand if operator == "*" else Node("reciprocal", (operand,)))
        return Node("product", tuple(factors))

    def fraction(self, items: list[Node]) -> Node:
        return Node("product", (items[0], Node("reciprocal", (items[1],))))

    def root(self, items: list[Any]) -> Node:
        index = items[0].partition("[")[2][:-1] if len(items) == 2 else "2"
        return Node("root", (items[-1], Node("number" if index.isdigit() else "symbol", text=index)))

    def brackets(self, items: list[Any]) -> Node:
        inside: Node = items[1]
        pair = items[0] + items[2]
        if inside.kind == "listing":
            return Node("brackets", inside.children, pair)
        if pair not in ("()", "[]"):
            raise Unreadable("its brackets do not match")
        return Node("parentheses", (inside,))

    def set(self, items: list[Node]) -> Node:
        return Node("set", items[0].children if items and items[0].kind == "listing" else tuple(items))

    def product(self, items: list[Node]) -> Node:
        if any(
            _base(b).kind == "number" and _base(a).kind in ("number", "symbol") for a, b in pairwise(items)
        ):
            raise Unreadable("a number follows a factor with no operator")
        factors = _apply_functions(items)
        return factors[0] if len(factors) == 1 else Node("product", tuple(factors), "implicit")


def _base(factor: Node) -> Node:
    while factor.kind in ("power", "degrees", "percent"):
        factor = factor.children[0]
    return factor


def _apply_functions(items: list[Node]) -> list[Node]:
    """A function takes the parentheses after it, or else every factor up to the next function."""
    factors: list[Node] = []
    rest = list(items)
    while rest:
        item = rest.pop(0)
        if _base(item).kind != "function":
            factors.append(item)
            continue
        count = next((at for at, later in enumerate(rest) if _base(later).kind == "function"), len(rest))
        if count == 0:
            raise Unreadable("a function has no argument")
        if rest[0].kind == "power" and rest[0].children[0].kind == "parentheses":
            argument, exponent = rest.pop(0).children
            factors.append(Node("power", (_call(item, argument), exponent)))
            continue
        count = 1 if rest[0].kind == "parentheses" else count
        factors.append(_call(item, rest[0] if count == 1 else Node("product", tuple(rest[:count]))))
        del rest[:count]
    return factors


def _call(head: Node, argument: Node) -> Node:
    if head.kind == "function":
        return Node("call", (argument, *head.children), head.text)
    if head.kind != "power" or head.children[0].kind != "function":
        raise Unreadable("a function has no argument")
    function, exponent = head.children
    if exponent == Node("negative", (Node("number", text="1"),)):
        return _call(replace(function, text=f"arc{function.text}"), argument)
    return Node("power", (_call(function, argument), exponent))


def _without_parentheses(node: Node) -> Node:
    if node.kind == "parentheses":
        return _without_parentheses(node.children[0])
    return replace(node, children=tuple(map(_without_parentheses, node.children)))
