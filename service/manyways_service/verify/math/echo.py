"""Answers that have the right value only because they leave the work undone."""

import re
from contextlib import suppress

from manyways_service.notation.tree import Node, is_plain_number, kinds, variables, written_form
from manyways_service.records import OverBudget
from manyways_service.verify.math.compare import Comparison
from manyways_service.verify.math.forms import lacks_the_form_asked_for
from manyways_service.verify.math.shapes import named

_ASKS_FOR_A_FORM = ("simplif", "reduce", "lowest terms", "as a decimal", "fraction", "convert", "evaluate")
_ASKS_TO_SOLVE_FOR = re.compile(
    r"in terms of|[sS]olve\b.{0,80}\bfor\b|the subject|function of|slope.intercept"
)
_NAMES_AN_OPERATION = re.compile(
    r"\d (?:times|plus|minus|divided by|multiplied by|squared|cubed|factorial|choose|to the)\b"
    r"|(?:%|percent) of \d"
    r"|\b(?:product|sum|difference|quotient|root|square|cube|divisor|factor|multiple|gcd|lcm) of \$?\d"
    r"|\b(?:multiply|divide|add|subtract) \$?\d"
)


def leaves_the_work_undone(answer: Node, reference: Node, comparison: Comparison) -> bool:
    question = comparison.question
    if _is_not_yet_estimated(answer, reference, comparison) or _is_not_yet_solved_for(
        answer, reference, question.text
    ):
        return True
    reference = _value(comparison.chains.claim(reference))
    # An estimate that is too rough to match leaves only the exact side to be judged.
    estimate = comparison.chains.estimate(answer)
    is_estimated = estimate is not None and comparison.same_items(estimate, reference)
    answer = (
        estimate
        if estimate and is_estimated
        else _value(comparison.chains.claim(answer) if estimate else answer)
    )
    if written_form(answer) == written_form(reference):
        return False
    prompt = comparison.question.text.lower()
    has_a_series = "big" in kinds(answer) and not kinds(reference) & {"big", "dots"}
    if has_a_series or _restates_a_sum_in_words(answer, reference, prompt):
        return True
    if lacks_the_form_asked_for(answer, reference, prompt):
        return True
    for asked in comparison.question.trees_to_work_out:
        with suppress(OverBudget):
            is_the_task = written_form(asked) != written_form(reference) and comparison.same(asked, reference)
            if is_the_task and _is_like_the_task(answer, asked, reference, comparison.question.text):
                return True
    return False


def _is_not_yet_estimated(answer: Node, reference: Node, comparison: Comparison) -> bool:
    """sin 131°, for "approximate sin 131°" with the reference sin 131° ≈ 0.755."""
    if not reference.text.endswith(r"\approx") or is_plain_number(answer):
        return False
    return any(
        written_form(_value(answer)) == written_form(task) for task in comparison.question.trees_to_work_out
    )


def _is_not_yet_solved_for(answer: Node, reference: Node, prompt: str) -> bool:
    """xy = 4, for "express y in terms of x"."""
    solved_for = named(reference) if reference.text == "=" else None
    if not solved_for or answer.text != "=" or not _ASKS_TO_SOLVE_FOR.search(prompt):
        return False
    return (
        solved_for[0].kind == "symbol"
        and len(variables(answer)) > 1
        and solved_for[0] not in answer.children
        and bool(set(variables(solved_for[0])) & set(variables(answer)))
    )


def _is_like_the_task(answer: Node, asked: Node, reference: Node, prompt: str) -> bool:
    if is_plain_number(asked) and not any(word in prompt.lower() for word in _ASKS_FOR_A_FORM):
        return False  # A number that the problem gives may also be its answer.
    if written_form(answer) == written_form(asked):
        return True
    if is_plain_number(answer) or _is_mixed_number(answer) or "big" in kinds(asked):
        return False
    # Or the same in disguise: 17 * 23 + 0, or x² - 1 + 0 for "factor x² - 1".
    shapes = [node.kind.replace("power", "product") for node in (answer, asked, reference)]
    has_its_shape = shapes[0] == shapes[1] != shapes[2] and _size(answer) >= _size(asked)
    is_longer = _size(answer) >= _size(asked) and _size(answer) > 1.5 * _size(reference) + 2
    keeps_its_numbers = _numbers(answer) >= _numbers(asked) and not _numbers(asked) & _numbers(reference)
    return (
        has_its_shape or is_longer or (keeps_its_numbers and bool(_numbers(asked)) and not variables(asked))
    )


def _restates_a_sum_in_words(answer: Node, reference: Node, prompt: str) -> bool:
    """17 * 23 for "What is 17 times 23?"."""
    if not is_plain_number(reference) or is_plain_number(answer) or not _NAMES_AN_OPERATION.search(prompt):
        return False
    given = set(re.findall(r"\d+(?:\.\d+)?", prompt.replace(",", "")))
    return bool(given & _numbers(answer)) and len(given) <= 3 and not _is_mixed_number(answer)


def _is_mixed_number(node: Node) -> bool:
    last = node.children[-1] if node.kind == "sum" and len(node.children) == 2 else node
    return node.kind == "sum" and is_plain_number(last) and "reciprocal" in kinds(last)


def _numbers(node: Node) -> set[str]:
    """Without those that roots and squares bring."""
    return {part.text for part in node.walk() if part.kind == "number"} - {"1", "2"}


def _value(node: Node) -> Node:
    if node.kind == "measure":
        return _value(node.children[0])
    is_chain = node.kind == "statement" and set(node.text.split()) == {"="} and len(node.children) > 2
    if is_chain or (node.text == "=" and (named(node) or is_plain_number(node.children[1]))):
        return _value(node.children[-1])
    return node


def _size(node: Node) -> int:
    return sum(part.kind != "reciprocal" for part in node.walk())
