import pytest


@pytest.mark.parametrize(
    "parameters, right, wrong",
    [
        (
            {"numbers": [3, 7, 9]},
            ["3*7+9", r"9 + 7 \times 3", "3 x 7 + 9 = 30", "30 = (3·7) + 9", "9 - (-3*7)"],
            ["30", "3*9+3", "3*7+9+0", "37-9", "3*7+9 = 31", "3*7-9 = 30", "3*7+9 or 3*9+7", "3(7)+9"],
        ),
        ({"numbers": [5, 6, 8]}, [], ["5*6", "5*6*8/8"]),
        ({"numbers": [5, 6, 8], "use_all": False}, ["5*6"], ["5*5+5"]),
        ({"numbers": [10, 1, 3]}, ["10/(1/3)", r"\frac{10}{1} \cdot 3"], ["10^1*3", "10//1*3", "10*3*01"]),
        ({}, ["15+15", "90/3"], ["30", "(30)", "29.5+0.5", "1/0+30", "5!/4", "sqrt(900)", "29 1/2 + 1/2"]),
        ({"operators": "+-*", "operands": 3, "largest": 9}, ["4*8-2"], ["5*6", "10*4-10", "5*6/1"]),
        ({}, ["１５＋１５", "5*6*1"], ["30+0", "30*1", "30/1", "0-(-30)", "30+7-7", "30*30/30"]),
        (
            {"numbers": [30, 2, 2]},
            ["30*2/2", "30+2-2 = 32-2 = 30"],
            ["30*2/2 = 31 = 30", "30*2/2 = 2*2 = 30"],
        ),
        ({"operators": "-/"}, ["62/2-1"], ["5*6", "29+1"]),
    ],
)
def test_expressions_for_30(scorer, parameters, right, wrong):
    group = {"reference": 30, "responses": [f"<answer>{expression}</answer>" for expression in right + wrong]}
    scored = scorer.score([group], verifier={"name": "countdown", **parameters}, partitioner="answer").groups[
        0
    ]
    found = dict(zip(right + wrong, scored.verdicts, strict=True))
    assert found == dict.fromkeys(right, "correct") | dict.fromkeys(wrong, "wrong")


@pytest.mark.parametrize("reply", ["3*7+9", "We try a few. So 3*7+9 = 30.", "The expression is 3*7+9."])
def test_an_expression_needs_no_marker(scorer, reply):
    group = {"reference": 30, "responses": [reply], "verifier": {"name": "countdown", "numbers": [3, 7, 9]}}
    assert scorer.score([group]).groups[0].correct == [True]


@pytest.mark.parametrize(
    "prompt, verdicts",
    [
        ("Using the numbers [3, 7, 9], make 30. For example, (1 + 2) / 3.", ["correct", "wrong"]),
        ("Make 30 from 3, 7 and 9.", ["correct", "wrong"]),
        ("Numbers: 9 3 7\nTarget: 30", ["correct", "wrong"]),
        ("用数字３、７、９算出30。", ["correct", "wrong"]),
        ("Make 30 with 3 operations at most, using 1 to 40.", ["correct", "correct"]),
        ("From [1, 2], 1 + 2 makes 3. From [3, 7, 9], make 30.", ["bad_reference"] * 2),
    ],
)
def test_the_numbers_are_the_prompts_if_none_are_given(scorer, prompt, verdicts):
    group = {"prompt": prompt, "reference": 30, "responses": [r"\boxed{3*7+9}", r"\boxed{29+1}"]}
    assert scorer.score([group], verifier="countdown", partitioner="answer").groups[0].verdicts == verdicts


def test_the_target_must_be_a_number(scorer):
    scored = scorer.score([{"reference": "x", "responses": ["1+1"]}], verifier="countdown").groups[0]
    assert scored.verdicts == ["bad_reference"] and "not a number" in scored.warnings[0]
