"""References that are not plain letters. answers/choice.toml has the responses."""

import pytest

NUMBERS = "How many legs has an insect?\nA. 2\nB. 4\nC. 6\nD. 8"
GASES = "Which gas?\nA. Oxygen\nB. Nitrogen\nC. Argon\nD. Neon"
VITAMINS = "Which vitamin prevents scurvy?\n(A) C\n(B) D\n(C) K\n(D) A"


def score(scorer, prompt, reference, **parameters):
    group = {"prompt": prompt, "reference": reference, "responses": [rf"\boxed{{{own}}}" for own in "ABCD"]}
    verifier = {"name": "choice", **parameters}
    return scorer.score([group], verifier=verifier, method="grpo", partitioner="none").groups[0]


@pytest.mark.parametrize(
    "prompt, reference, parameters, letter",
    [
        (NUMBERS, 6, {}, "C"),
        (NUMBERS, 6.0, {}, "C"),
        (NUMBERS, "(A) 2", {}, "A"),
        (NUMBERS, 2, {"first_index": 0}, "C"),
        (GASES, "2", {"first_index": 1}, "B"),
        (GASES, "argon", {}, "C"),
        (GASES, "d", {}, "D"),
        (VITAMINS, "(A)", {}, "A"),
        (VITAMINS, "K", {}, "C"),
    ],
)
def test_a_reference_that_means_one_option(scorer, prompt, reference, parameters, letter):
    assert score(scorer, prompt, reference, **parameters).correct == [own == letter for own in "ABCD"]


@pytest.mark.parametrize(
    "prompt, reference, parameters, cause",
    [
        (NUMBERS, 2, {}, "C counting from 0, or B counting from 1, or the text of A"),
        (NUMBERS, 4.0, {}, "may be an option's index"),
        (GASES, 0, {}, "first_index"),
        ("", "3", {}, "may be an option's index"),
        (GASES, 4, {"first_index": 0}, "the index of no option"),
        (GASES, "Nitrogen dioxide", {}, "neither a letter nor the text"),
        (GASES, "B. Argon", {}, "neither a letter nor the text"),
        (GASES, "A or B", {}, "neither a letter nor the text"),
        ("", "B cells", {}, "neither a letter nor the text"),
        ("", "C. elegans", {}, "neither a letter nor the text"),
        (VITAMINS, "C", {}, "both a letter and the text of option A"),
    ],
)
def test_a_reference_that_is_unclear_pays_no_option(scorer, prompt, reference, parameters, cause):
    scored = score(scorer, prompt, reference, **parameters)
    assert scored.verdicts == ["bad_reference"] * 4 and cause in scored.warnings[0]
