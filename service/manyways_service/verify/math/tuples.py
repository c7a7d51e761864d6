"""Assignments to several names, as the tuples that they stand for."""

from manyways_service.notation.tree import Node, is_variable, kinds


def tuple_names(node: Node) -> list[str]:
    """The x and y of "(x, y) = (1, 2), (3, 4)"."""
    first = node.children[0] if node.kind == "listing" else node
    is_named = (
        first.kind == "statement" and first.text in ("=", r"\in") and first.children[0].kind == "brackets"
    )
    names = first.children[0].children if is_named else ()
    return [name.text for name in names] if all(map(is_variable, names)) else []


def in_usual_order(names: list[str]) -> list[str]:
    return sorted(names) if set(names) <= set("xyz") or set(names) <= set("abcd") else names


def spread_names(node: Node) -> Node:
    """x = y = 1 as x = 1, y = 1."""
    items = node.children if node.kind == "listing" else (node,)
    parts = tuple(part for item in items for part in _assignments(item))
    return node if len(parts) == len(items) else Node("listing", parts, ",")


def as_tuples_of(names: list[str], node: Node) -> Node:
    """ "y = 2, x = 1 or x = 2, y = 1" as two pairs, in the order of `names` if those fit."""
    own = tuple_names(node)
    if own:
        return _reordered(node, [own.index(name) for name in names]) if sorted(own) == sorted(names) else node
    items = node.children if node.kind == "listing" else ()
    if not items or not all(item.text == "=" and is_variable(item.children[0]) for item in items):
        return node
    written = [item.children[0].text for item in items]
    fits = set(written) == set(names)
    letters = written if fits else [name.partition("_")[0] for name in written]
    width = len(set(letters))
    runs = [
        {letter: item.children[1] for letter, item in zip(letters[at : at + width], items[at:], strict=False)}
        for at in range(0, len(items), width)
    ]
    if (
        width == 1
        or any(len(run) < width for run in runs)
        or (len(runs) == 1 and not fits and "plus_minus" not in kinds(node))
    ):
        return node
    order = names if fits else in_usual_order(letters[:width])
    return Node("listing", tuple(Node("brackets", tuple(map(run.__getitem__, order)), "()") for run in runs))


def grouped_like(node: Node, rival: Node) -> Node:
    """ "1, 2 and 4, 3" as two pairs, if the rival is a list of pairs."""
    sizes = {len(item.children) if item.kind == "brackets" else 0 for item in rival.children}
    marks = node.text.split()
    if (
        node.kind != "listing"
        or rival.kind not in ("listing", "set")
        or len(sizes) != 1
        or (size := sizes.pop()) < 2
    ):
        return node
    is_grouped = len(node.children) % size == 0 and all(
        (mark == ",") == bool(at % size) for at, mark in enumerate(marks, 1)
    )
    if not is_grouped or len(node.children) == size or kinds(node) & {"brackets", "statement"}:
        return node
    groups = (
        Node("brackets", node.children[at : at + size], "()") for at in range(0, len(node.children), size)
    )
    return Node("listing", tuple(groups))


def _assignments(item: Node) -> list[Node]:
    *names, value = item.children or [item]
    is_chain = item.kind == "statement" and len(names) > 1 and set(item.text.split()) == {"="}
    if is_chain and all(map(is_variable, names)):
        return [Node("statement", (name, value), "=") for name in names]
    return [item]


def _reordered(node: Node, places: list[int]) -> Node:
    if node.kind == "brackets" and len(node.children) == len(places):
        return Node("brackets", tuple(node.children[place] for place in places), node.text)
    return Node(node.kind, tuple(_reordered(child, places) for child in node.children), node.text)
