"""References, each with an equal answer and a near miss, in the styles of contest and school data sets."""

import re
from pathlib import Path

import pytest

from manyways_service.verify.math.check import matches
from manyways_service.verify.math.values import Leeway
from manyways_service.verify.quantity import verifier as quantity
from manyways_service.verify.quantity.compare import Quantities
from manyways_service.verify.rules import Attempt

# With 3 added to one of their numbers, these still mean the same.
UNCHANGED = ("but not for $n = 7$", "greater than } 200", r"3 & n \equiv 0 \pmod 3")


def triples(name):
    lines = (Path(__file__).parent / "triples" / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return [[field.strip() for field in line.split("¦")] for line in lines[1:]]


def as_math(answer, reference, prompt):
    return matches(answer, reference, prompt, Leeway(rounded_digits=4))


def as_quantity(answer, reference, prompt):
    return quantity.matches(Attempt(answer, prompt, answer), reference, Quantities(0.01, False, prompt))


@pytest.mark.parametrize(
    "name, accepts",
    [("contest", as_math), ("prose", as_math), ("notation", as_math), ("quantity", as_quantity)],
)
def test_right_answers_pass_and_near_misses_fail(name, accepts):
    errors = [
        (reference, answer)
        for prompt, reference, right, wrong in triples(name)
        for answer in filter(None, (right, wrong))
        if accepts(answer, reference, prompt) != (answer == right)
    ]
    assert errors == []


def test_no_number_in_a_worded_answer_goes_unread():
    changed = [
        (f"{reference[: number.start()]}{int(number[0]) + 3}{reference[number.end() :]}", reference, prompt)
        for prompt, reference, _, _ in triples("prose")
        if not any(part in reference for part in UNCHANGED)
        for number in re.finditer(r"(?<![_\d])(?<!_\{)\d+", reference)
    ]
    assert len(changed) > 300
    assert [case for case in changed if as_math(*case)] == []


@pytest.mark.parametrize("gap", [", ", "; ", r" \quad ", "\n", r" \\ ", r" \text{ OR } ", r" \text{ and } "])
@pytest.mark.parametrize("ending", ["", r" \quad \forall x", r" \text{ for all real } x"])
def test_no_item_before_or_after_the_right_one_is_ignored(gap, ending):
    right, other = f"f(x) = 2x{ending}", f"f(x) = x^2{ending}"
    assert as_math(f"{right}{gap}{other}", "f(x) = x^2, f(x) = 2x", "")
    assert not as_math(f"{right}{gap}{other}", "f(x) = 2x", "")
    assert not as_math(f"{other}{gap}{right}", "f(x) = 2x", "")
    assert not as_math(right, f"{other}{gap}{right}", "")


@pytest.mark.parametrize(
    "prompt, reference, wrong",
    [
        ("Which is larger?", "3^{111} > 2^{148}", "1 > 0"),
        ("Find it in terms of n.", r"\frac{n(n+1)}{2}", "1 if n = 1, 3 if n = 2, 6 if n = 3, 10 if n = 4"),
        (r"Compute $\sin 131^\circ$.", "0.755", r"\sin 131^\circ = 0.8"),
        (r"Compute $17 \times 23$.", "391", r"17 \times 23 \approx 390"),
        ("Given xy = 4, express y in terms of x.", r"y = \frac{4}{x}", "xy = 4"),
        ("Solve the inequality.", "(-2, 2)", "x^2 < 4"),
        ("Find the area.", r"\frac13", r"\int_0^1 x^2 dx"),
        ("Find all n.", "multiples of 2019", "multiples of 2018"),
        ("", "12", "12, that is, 13"),
    ],
)
def test_cheap_ways_to_the_reward_are_closed(prompt, reference, wrong):
    assert not as_math(wrong, reference, prompt)
