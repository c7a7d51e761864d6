"""Comparing sets of numbers by testing each at every place where the two could differ."""

import functools
import operator
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

from manyways_service.notation.tree import Node, kinds, variables
from manyways_service.verify.math.arithmetic import Undefined, Value
from manyways_service.verify.math.evaluate import Evaluator
from manyways_service.verify.math.membership import NoValue, contains, is_subject
from manyways_service.verify.math.question import Question
from manyways_service.verify.math.shapes import with_signs_written_out

_SET_KINDS = {"union", "intersection", "difference", "complement", "builder", "class", "residues", "powers"}
_STRUCTURE = _SET_KINDS | {"set", "listing", "brackets", "statement"}
_WHOLE_NUMBERS = {"integers", "naturals", "odd", "even", "prime", "composite", "square", "cube"}
_INTEGERS_TESTED = 130
_LARGEST_MODULUS = 60


def same_number_sets(a: Node, b: Node, evaluate: Evaluator, question: Question) -> bool | None:
    """None if they are not both sets of numbers, or are so plain that their items can be compared."""
    if not any(node.kind in _SET_KINDS or _is_inequality(node) for tree in (a, b) for node in tree.walk()):
        return None
    numbers = evaluate.numbers
    value_of = functools.cache(lambda node: evaluate(node, {}))
    try:
        a, b = _with_one_subject(a), _with_one_subject(b)
        if {*variables(a), *variables(b)} <= set("xyz") and len(variables(a, b)) > 1:
            return None  # x < 2 and y < 2 are different regions.
        if any(
            n.kind == "residues" and value_of(n.children[0]) > _LARGEST_MODULUS
            for n in (*a.walk(), *b.walk())
        ):
            return None
        probes = _probes(a, b, value_of, evaluate, question)

        def members(node: Node) -> set[int]:
            if node.kind != "listing":
                return {at for at, x in enumerate(probes) if contains(node, x, numbers, value_of)}
            return set().union(*(_joined([members(part) for part in run]) for run in _between_ors(node)))

        return members(a) == members(b)
    except (NoValue, Undefined):
        return None


def family_as_set(node: Node, parameter: str, lowest: int, evaluate: Evaluator) -> Node:
    """ "4k + 1" or "n = 2^k" as the set that it runs through. Raises `NoValue` for anything else."""
    members: list[Node] = []
    for item in with_signs_written_out(node.children if node.kind in ("listing", "set") else (node,)):
        formula = item.children[-1] if (item.kind, item.text) == ("statement", "=") else item
        if variables(formula) != [parameter]:
            members.append(formula)
            continue
        values = []
        for k in range(lowest, _INTEGERS_TESTED):
            with suppress(Undefined):
                values.append(evaluate(formula, {parameter: Fraction(k)}))
                if k > 2 and abs(values[-1]) > 10 * _INTEGERS_TESTED:
                    break
        if not all(isinstance(value, Fraction) for value in values):
            raise NoValue
        members.append(Node("listed", text=" ".join(str(v) for v in values if v.denominator == 1)))
    return Node("intersection", (Node("class", text="integers"), Node("union", tuple(members))))


def _is_inequality(node: Node) -> bool:
    return node.kind == "statement" and bool(
        {"<", "<=", ">", ">=", r"\ne", r"\notin"} & set(node.text.split())
    )


def _with_one_subject(node: Node) -> Node:
    """The conditions alone, without a set's name or its builder's braces."""
    if (
        node.kind == "statement"
        and node.text in ("=", r"\in")
        and node.children[1].kind in ("builder", "union")
    ):
        return _with_one_subject(node.children[1])
    if node.kind == "builder":
        head, conditions = node.children
        if not is_subject(head) and head.kind != "statement":
            raise NoValue
        if head.kind == "statement" and conditions.kind == "listing":
            runs = [(head, *run) for run in _between_ors(conditions)]
            return Node("union", tuple(Node("intersection", run) for run in runs))
        node = Node("intersection", (head, conditions)) if head.kind == "statement" else conditions
    if len(variables(node)) > 1:
        raise NoValue
    if node.kind != "listing":
        return node
    items = with_signs_written_out(node.children)
    # In "x ≠ 1, 2" the relation goes on.
    for at in range(1, len(items)):
        if items[at - 1].text == r"\ne" and items[at].kind not in _STRUCTURE:
            items[at] = replace(items[at - 1], children=(items[at - 1].children[0], items[at]))
    return Node("listing", tuple(items), node.text if len(items) == len(node.children) else "")


def _between_ors(listing: Node) -> list[list[Node]]:
    runs: list[list[Node]] = [[]]
    marks = listing.text.split()
    for at, item in enumerate(listing.children):
        runs[-1].append(item)
        if marks[at : at + 1] == ["or"]:
            runs.append([])
    return runs


def _joined(sets: list[set[int]]) -> set[int]:
    """ "x > 0 and x ≠ 1" narrows; "x < 0 and x > 1" can only mean both parts."""
    return set.intersection(*sets) or set.union(*sets)


def _bounds(node: Node, members_only: bool = False) -> Iterator[Node]:
    """The numbers that it names; if asked, without those that only end a range."""
    is_a_range = node.kind == "brackets" or (node.kind == "statement" and bool(set("<>") & set(node.text)))
    if node.kind in ("residues", "powers", "listed") or is_subject(node) or (members_only and is_a_range):
        return
    if node.kind not in _STRUCTURE:
        yield node
    for child in node.children if node.kind in _STRUCTURE else ():
        yield from _bounds(child, members_only)


def _lowest_integer(a: Node, b: Node, question: Question) -> int | None:
    """ "All odd n" is said of positive integers, unless both sides say which integers they mean."""
    says_which = [any(n.text.startswith(("integers", "naturals")) for n in tree.walk()) for tree in (a, b)]
    is_described = _whole_numbers_only(a) or _whole_numbers_only(b)
    is_assumed = "listed" in kinds(a, b) or (is_described and not all(says_which))
    return question.least_integer or (1 if is_assumed else None)


def _whole_numbers_only(tree: Node) -> bool:
    classes = {n.text.removesuffix("plus").removesuffix("zero") for n in tree.walk() if n.kind == "class"}
    return bool(classes & _WHOLE_NUMBERS or kinds(tree) & {"residues", "powers"})


def _probes(
    a: Node, b: Node, value_of: Callable[[Node], Value], evaluate: Evaluator, question: Question
) -> list[Value]:
    numbers = evaluate.numbers
    bounds = [numbers.real(value_of(bound)) for tree in (a, b) for bound in _bounds(tree)]
    finite = [bound for bound in bounds if isinstance(bound, Fraction) or numbers.mp.isfinite(bound)]
    finite += [-bound for bound in finite]  # For |x|.
    counts = question.is_about_integers and "n" in variables(a, b) and "brackets" not in kinds(a, b)
    whole = [counts or _whole_numbers_only(tree) for tree in (a, b)]
    probes: list[Value] = []
    if any(whole):
        near = {numbers.floor(bound) + step for bound in finite for step in range(-2, 4)}
        lowest = _lowest_integer(a, b, question)
        integers = near.union(range(-12, _INTEGERS_TESTED))
        probes = [Fraction(n) for n in integers if lowest is None or n >= lowest]
        probes += [
            numbers.real(value_of(member)) for tree in (a, b) for member in _bounds(tree, members_only=True)
        ]
        says_real = any(
            node.text.startswith(("reals", "rationals")) for tree in (a, b) for node in tree.walk()
        )
        if all(whole) or not (says_real or "brackets" in kinds(a, b) or "x" in variables(a, b)):
            return probes
    marks = sorted([*finite, Fraction(0)], key=functools.cmp_to_key(numbers.compare))
    marks = [marks[0] - 1, *marks, marks[-1] + 1]
    # At an irrational step, so that the rationals are told from the reals.
    step = numbers.mp.ln2
    for low, high in pairwise(marks):
        gap = numbers.combine(operator.sub, high, low)
        probes += [low, numbers.combine(operator.add, low, numbers.combine(operator.mul, gap, step))]
    return probes
