"""The two questions that the verifier asks its workers."""

import functools
import re
from collections.abc import Iterator
from dataclasses import replace

from manyways_service.notation.braces import braces_balance
from manyways_service.notation.reading import Reading, other_comma_readings, read
from manyways_service.notation.spelling import respell
from manyways_service.notation.tree import Node, is_plain_number, kinds, variables
from manyways_service.records import OverBudget
from manyways_service.verify.math.arithmetic import Arithmetic, Budget, Undefined
from manyways_service.verify.math.compare import Comparison
from manyways_service.verify.math.echo import leaves_the_work_undone
from manyways_service.verify.math.evaluate import Evaluator
from manyways_service.verify.math.families import same_readings
from manyways_service.verify.math.membership import NoValue
from manyways_service.verify.math.question import Question
from manyways_service.verify.math.values import Leeway, Values
from manyways_service.verify.math.wording import contradicts, same_wording
from manyways_service.verify.rules import Inspection, basic_fault

# "7^100 ≡ 9 mod 13" and "7^100 mod 13 = 9".
_REMAINDER = re.compile(r"[^,=]*\d[^,=]*(?:\\equiv ?(\d+) ?mod \d+|mod \d+ ?= ?(\d+))")
_read = functools.lru_cache(maxsize=4096)(read)


@functools.lru_cache(maxsize=4096)
def _as_text(written: str) -> str:
    # Spaces go, except between digits, where they tell "1 2" from "12".
    return re.sub(r"(?<!\d) | (?!\d)", "", re.sub(r"(?<=[_^])\{(\w)\}", r"\1", respell(written)))


def inspect_reference(reference: str, prompt: str) -> Inspection:
    if fault := basic_fault(reference):
        return Inspection(False, fault)
    if not braces_balance(reference):
        return Inspection(False, "has unbalanced braces")
    text, readings = _as_text(reference), _read(reference, Question.of(prompt).variables)
    if not readings:
        if not any(character.isalnum() for character in text):
            return Inspection(False, "is empty, or has no letter or digit")
        if re.search(r"[-+*/^=_]$|\\(?:frac(?:\{[^{}]*\})?|sqrt)$", text):
            return Inspection(False, "is an unfinished expression")
        if text.casefold() == "none":
            return Inspection(True, "may be a missing value, but is taken as the word")
        if re.fullmatch(r"[^\W\d_]+(?:[-,.'][^\W\d_]+)*", text):
            return Inspection(True)
        return Inspection(
            True, "cannot be read as mathematics, so only answers written the same way match it"
        )
    tree = readings[0].tree
    if not variables(tree) and "ratio" not in kinds(tree):
        try:
            Evaluator(Arithmetic(Budget()))(tree, {})
        except NoValue:
            pass  # A list, an interval or the like.
        except Undefined:
            return Inspection(False, "has no defined value")
        except OverBudget:
            return Inspection(True, "is too large to evaluate, so only answers of the same form match it")
    return Inspection(True)


def matches(answer: str, reference: str, prompt: str, leeway: Leeway) -> bool:
    if _as_text(answer) == _as_text(reference):
        return True
    question = Question.of(prompt)
    given, expected = _read(answer, question.variables), _read(reference, question.variables)
    given = given + other_comma_readings(answer)
    if remainder := _REMAINDER.fullmatch(respell(answer)):
        given = given + read(remainder[1] or remainder[2])
    if re.fullmatch(r"\$?0,\d\d+\$?|\$?\d+,\d{3}\$?", reference):
        expected = expected + other_comma_readings(reference)
    if re.search(r"\b(?:[rR]ound|nearest)\b", question.text) and len(reference) < 20 and "." in reference:
        leeway = replace(leeway, rounded_digits=None)  # The rounding is part of the task.
    numbers = Arithmetic(Budget())
    for a, b in ((a, b) for a in given for b in expected):
        for evaluate in _evaluators(a.tree, b.tree, question, numbers):
            comparison = Comparison(Values(evaluate, leeway), question)
            if same_readings(a, b, comparison) or _is_the_remainder(a, b, comparison):
                undone = leaves_the_work_undone(a.tree, b.tree, comparison)
                return not undone and not contradicts(answer, reference)
    has_value = any(
        r.tree.kind not in ("symbol", "set") and kinds(r.tree) & {"number", "symbol"} for r in expected
    )
    return same_wording(answer, reference, question, has_value)


def _evaluators(a: Node, b: Node, question: Question, numbers: Arithmetic) -> Iterator[Evaluator]:
    """35% is both 0.35 and 35, and 30° both π/6 and 30; but the two sides must be read the same way."""
    yield Evaluator(numbers)
    own, other = kinds(a), kinds(b)
    # A reference below 1 is a share, so 0.5% is not 1/2, unless the prompt asks for a percentage.
    is_share = "reciprocal" in other or (b.kind == "number" and b.text.startswith(("0.", ".")))
    asks_for_percent = not is_share or bool(re.search(r"percent|%", question.text) and is_plain_number(b))
    may_be_degrees = "degrees" in other or ("degrees" in own and "radian" not in question.text)
    if may_be_degrees or "percent" in other or ("percent" in own and asks_for_percent):
        yield Evaluator(numbers, scale_marks=False)
    if any(node.text == "log" and len(node.children) == 1 for tree in (a, b) for node in tree.walk()):
        yield Evaluator(numbers, common_log=True)


def _is_the_remainder(a: Reading, b: Reading, comparison: Comparison) -> bool:
    """ "x ≡ 3 mod 7" answers a question about a remainder mod 7 whose reference is 3."""
    for congruence, number in ((a.tree, b.tree), (b.tree, a.tree)):
        match congruence:
            case Node("intersection", (Node("residues", (modulus, remainder)),)) if number.kind == "number":
                return remainder == number and modulus.text in re.findall(r"\d+", comparison.question.text)
    return False


def warm_up() -> None:
    """Build the parser, and fill mpmath's tables."""
    matches(r"\sqrt{2} x + \sin 1", r"\log_2 3 + \arctan x \text{ for all } x", "", Leeway())
