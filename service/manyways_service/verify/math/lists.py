"""Matching up the items of two lists: by name, by position or in any order."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise

from manyways_service.notation.tree import Node, kinds, written_form
from manyways_service.verify.math.shapes import is_name, listed, named
from manyways_service.verify.math.tuples import (
    as_tuples_of,
    grouped_like,
    in_usual_order,
    spread_names,
    tuple_names,
)

_ROOT = re.compile(r"(?:[kmnrtxyz]|\\lambda)_\d")

SameItem = Callable[[Node, Node], bool]


def same_lists(a: Node, b: Node, same: SameItem, ordered: bool = False, blanks: int = 0) -> bool:
    """A single value is a list of one."""
    are_lists = a.kind == b.kind == "listing" and not _paired_by_label(list(a.children), list(b.children))
    if blanks and are_lists and (verdict := _in_blanks(a, b, blanks, same)) is not None:
        return verdict
    names = tuple_names(b) or tuple_names(a)
    if names or {a.kind, b.kind} & {"brackets", "listing"}:
        a, b = (as_tuples_of(names, spread_names(node)) for node in (a, b))
    a, b = grouped_like(a, b), grouped_like(b, a)
    items = listed(a), listed(b)
    if ordered and are_lists and a.kind == b.kind == "listing" and not any(map(named, a.children)):
        return _in_order([*map(_unlabelled, items[0])], [*map(_unlabelled, items[1])], same)
    if _same(a, b, *items, same):
        return True
    # (±1, ±2) may mean two pairs or four.
    independent = listed(a, independent_signs=True), listed(b, independent_signs=True)
    return independent != items and _same(a, b, *independent, same)


def _same(a: Node, b: Node, own: list[Node], other: list[Node], same: SameItem) -> bool:
    if len(own) == len(other) == 1:
        return same(_unlabelled(own[0]), _unlabelled(other[0]))
    pairs = _paired_by_label(own, other) if len(own) == len(other) else []
    own, other = [*map(_unlabelled, own)], [*map(_unlabelled, other)]
    if not all(same(own[i], other[j]) for i, j in pairs):
        return False
    if len(pairs) == len(dict(pairs)) == len({j for _, j in pairs}) == len(own):
        return True
    if "set" in (a.kind, b.kind) or all(item.kind == "brackets" for item in own + other):
        own, other = _distinct(own), _distinct(other)
    if len(other) == 1 and a.kind == "listing" and set(a.text.split()) == {"or"}:
        return all(same(item, other[0]) for item in own)  # "1/2 or 0.5".
    if len(own) == 1 and b.kind == "listing" and set(b.text.split()) == {"or"}:
        return all(same(own[0], item) for item in other)
    if len(own) == 1 or len(other) == 1:
        return _same_as_tuple(a, b, own, other, same)
    # In "x = 2, y = 7" the names fix an order, which a bare "7, 2" must not escape.
    own_order, other_order = _values_of_different_names(own), _values_of_different_names(other)
    if (own_order and not any(map(named, other))) or (other_order and not any(map(named, own))):
        return a.kind == b.kind == "listing" and _in_order(own_order or own, other_order or other, same)
    if own_order and other_order:
        return _in_order(own_order, other_order, same)
    if "dots" in kinds(a, b):
        return _in_order(own, other, same)
    return _in_any_order(own, other, same)


def _same_as_tuple(a: Node, b: Node, own: list[Node], other: list[Node], same: SameItem) -> bool:
    """(2, 7) is "x = 2, y = 7", and also "2, 7" with its parentheses left off."""
    sides = []
    for node, items in ((a, own), (b, other)):
        if len(items) == 1:
            pair = named(items[0])
            single = pair[1] if pair and items[0].text == "=" else items[0]
            sides.append(
                list(single.children) if (single.kind, single.text) == ("brackets", "()") else [single]
            )
        elif node.kind == "listing" and len(items) == len(node.children) and "or" not in node.text:
            is_bare = not any(map(named, items)) and (node is b or "and" not in node.text)
            sides.append(_values_of_different_names(items) or (items if is_bare else []))
    return len(sides) == 2 and _in_order(sides[0], sides[1], same)


def _in_order(a: Sequence[Node], b: Sequence[Node], same: SameItem) -> bool:
    return len(a) == len(b) and all(map(same, a, b))


def _in_any_order(a: Sequence[Node], b: Sequence[Node], same: SameItem) -> bool:
    if len(a) != len(b):
        return False
    unmatched = sorted(b, key=written_form)
    for item in sorted(a, key=written_form):
        partner = next((other for other in unmatched if same(item, other)), None)
        if partner is None:
            return False
        unmatched.remove(partner)
    return True


def _distinct(items: list[Node]) -> list[Node]:
    return list({written_form(item): item for item in items}.values())


def _unlabelled(item: Node) -> Node:
    return item.children[0] if item.kind == "labelled" else item


def _paired_by_label(own: list[Node], other: list[Node]) -> list[tuple[int, int]]:
    """The places of items that share a name, a subject or a noun which no other item has."""
    labels = [[_label(item) for item in items] for items in (own, other)]
    counts = [Counter(word for label in side for word in label) for side in labels]
    telling = {word for word, count in counts[0].items() if count == counts[1][word] == 1}
    return [(i, j) for i, a in enumerate(labels[0]) for j, b in enumerate(labels[1]) if a & b & telling]


def _label(item: Node) -> set[str]:
    if item.kind == "labelled":
        return set(item.text.split()) | _label(item.children[0])
    if item.kind != "statement" or not item.text.startswith("=") or not is_name(name := item.children[0]):
        return set()
    if name.kind != "symbol":
        return {written_form(name)}
    # x_1 = 2, x_2 = 3 are the roots of one equation, in no particular order.
    return set() if _ROOT.fullmatch(name.text) else {name.text, *re.findall("_(max|min)", name.text)}


def _in_blanks(a: Node, b: Node, blanks: int, same: SameItem) -> bool | None:
    """None if the reference does not have a part for each blank."""
    marks = b.text.split()
    ends = [at + 1 for at, mark in enumerate(marks) if mark == ";" or ";" not in marks]
    if len(ends) + 1 != blanks or len(a.children) != len(b.children):
        return None
    parts = (slice(*span) for span in pairwise([0, *ends, len(b.children)]))
    return all(
        same_lists(Node("listing", a.children[at]), Node("listing", b.children[at]), same) for at in parts
    )


def _values_of_different_names(items: list[Node]) -> list[Node]:
    pairs = [pair for item in items if item.text == "=" and (pair := named(item))]
    values = {
        (name.text if name.kind == "symbol" else name.children[0].text).partition("_")[0]: v
        for name, v in pairs
    }
    return [values[name] for name in in_usual_order(list(values))] if len(values) == len(items) else []
