"""Answers that have the right value only because they leave the work undone."""

from contextlib import suppress

from manyways_service.notation.tree import Node, is_plain_number, kinds, written_form
from manyways_service.records import OverBudget
from manyways_service.verify.math.compare import Comparison
from manyways_service.verify.math.shapes import named

_ASKS_FOR_A_FORM = ("simplif", "reduce", "lowest terms", "as a decimal", "fraction", "convert", "evaluate")


def leaves_the_work_undone(answer: Node, reference: Node, comparison: Comparison) -> bool:
    if "big" in kinds(answer) - kinds(reference):
        return True
    answer, reference = _value(answer), _value(reference)
    if written_form(answer) == written_form(reference):
        return False
    for asked in comparison.question.trees_to_work_out:
        with suppress(OverBudget):
            is_the_task = written_form(asked) != written_form(reference) and comparison.same(asked, reference)
            if is_the_task and _is_like_the_task(answer, asked, reference, comparison.question.text):
                return True
    return False


def _is_like_the_task(answer: Node, asked: Node, reference: Node, prompt: str) -> bool:
    if is_plain_number(asked) and not any(word in prompt.lower() for word in _ASKS_FOR_A_FORM):
        return False  # A number that the problem gives may also be its answer.
    if written_form(answer) == written_form(asked):
        return True
    is_mixed_number = (
        answer.kind == "sum"
        and len(answer.children) == 2
        and is_plain_number(answer.children[1])
        and "reciprocal" in kinds(answer.children[1])
    )
    if is_plain_number(answer) or is_mixed_number or "big" in kinds(asked):
        return False
    # Or the same in disguise: 17 * 23 + 0, or x² - 1 + 0 for "factor x² - 1".
    shapes = [node.kind.replace("power", "product") for node in (answer, asked, reference)]
    has_its_shape = shapes[0] == shapes[1] != shapes[2] and _size(answer) >= _size(asked)
    is_longer = _size(answer) >= _size(asked) and _size(answer) > 1.5 * _size(reference) + 2
    return has_its_shape or is_longer


def _value(node: Node) -> Node:
    if node.kind == "measure":
        return _value(node.children[0])
    is_chain = node.kind == "statement" and set(node.text.split()) == {"="} and len(node.children) > 2
    if is_chain or (node.text == "=" and (named(node) or is_plain_number(node.children[1]))):
        return _value(node.children[-1])
    return node


def _size(node: Node) -> int:
    return sum(part.kind != "reciprocal" for part in node.walk())
