import pytest

from manyways_service.records import OverBudget
from manyways_service.verify.math.check import matches
from manyways_service.verify.math.values import Leeway
from support.groups import verdicts


@pytest.mark.parametrize(
    "reference, right, wrong",
    [
        (
            "17",
            ["17.0", "x = 17", r"\text{17}", r"\frac{34}{2}", "17 apples"],
            ["-17", "17x", "1 7", "not 17"],
        ),
        ("8", [r"\log_2 256", "2^3", r"\sqrt[3]{512}"], [r"7 \text{ or } 8", r"8 \text{ or more}", "7, 8"]),
        (r"\frac{3}{8}", ["0.375", "3/8", r"\dfrac38", "37.5%", "3:8"], ["0.38", "8/3", "0.3750001"]),
        (r"\frac13", [r"0.\overline{3}", "0.333333"], ["0.33", "0.333334"]),
        ("46500", ["46,500", "46{,}500", r"\$46,\!500", "4.65e4"], ["46.500", "500"]),
        (r"\frac{17}{5}", [r"3\frac{2}{5}", "3 2/5"], ["3"]),
        (r"-1\frac14", ["-1.25"], ["-0.75"]),
        (r"1.6 \times 10^{-19}", ["1.6e-19"], [r"3.2 \times 10^{-19}", "0"]),
        (r"\frac{1}{90!}", [r"\frac{91}{91!}"], [r"\frac{1}{91!}", "0"]),
        ("0", [r"\sin^2 1 + \cos^2 1 - 1", "x - x"], [r"e^{-500}", r"\frac{0}{0}", r"\infty - \infty"]),
        (r"\sqrt{2}", [r"\frac{2}{\sqrt2}", "√2", "sqrt(2)"], [r"\sqrt{2} + 10^{-100}", r"-\sqrt{2}"]),
        (r"1+\sqrt{2}", [r"\sqrt{3+2\sqrt{2}}"], [r"\sqrt{3-2\sqrt{2}}"]),
        ("-2", [r"\sqrt[3]{-8}", "−2"], ["2"]),
        ("2i", ["(1+i)^2"], ["-2i", "2"]),
        ("x^2+2x+1", ["(x+1)^2", "x²+2x+1", "y = (1+x)^2"], ["(x-1)^2", "(y+1)^2"]),
        ("|x|", [r"\sqrt{x^2}"], ["x"]),
        (r"2\ln x", [r"\ln(x^2)"], [r"\ln(x)^2"]),
        (r"\sin 2x", [r"2\sin x\cos x"], [r"2\sin x"]),
        ("2^{2^n}", ["4^{2^{n-1}}"], ["4^n"]),
        (r"\frac{x}{2}", ["x/2", "0.5x"], ["1/(2x)"]),
        (r"35\%", ["0.35", "35", "35 percent"], [r"0.35\%"]),
        (r"30^\circ", ["30", r"\pi/6", "30 degrees"], [r"\pi/3"]),
        (r"3 \text{ km}", ["3", "3 kilometres"], [r"3 \text{ m}"]),
        (r"5 \text{ cm}^2", [r"5 \text{ square centimeters}"], [r"5 \text{ cm}"]),
        ("4", [r"4 \text{ dollars}"], [r"4 \text{ million}", r"4 \text{ thirds}", "4 pi"]),
        ("2x-5y+1=0", ["4x-10y+2=0", r"y = \frac{2x+1}{5}"], ["2x-5y=0", "0=0"]),
        ("x = 3", ["3"], ["2x = 6", "y = 3"]),
        ("x=2, y=7", ["y=7, x=2", "(2, 7)"], ["7", "7, 2", "x=7, y=2"]),
        ("(3, 7)", [r"\left(3,\, 7\right)", "(x, y) = (3, 7)"], ["(7, 3)", "[3, 7]", r"\{3, 7\}"]),
        (r"[5, \infty)", [r"x \ge 5", r"x \in [5, +\infty)"], ["x > 5", r"x \le 5"]),
        (r"(0,4) \cup (4,9)", [r"(4,9)\cup(0,4)"], ["(0,9)"]),
        (r"\pm 13", ["13, -13", r"-13 \text{ and } 13"], ["13", "13, 13"]),
        (
            r"\begin{pmatrix}1/2 & 0 \\ 3 & 5\end{pmatrix}",
            [r"\begin{bmatrix}.5&0\\3&5\end{bmatrix}"],
            [r"\begin{pmatrix}1/2 & 3 \\ 0 & 5\end{pmatrix}"],
        ),
        ("1011_2", ["1011_{2}"], ["1011_3"]),
        (r"\frac{GM}{R^2}", [r"\frac{MG}{R^2}"], [r"\frac{GM}{r^2}"]),
        ("(2, 3)", ["y=3, x=2"], ["y=2, x=3"]),
        (r"\frac12", [r"50\%"], [r"0.5\%"]),
        ("35", [r"35\%"], [r"0.35\%"]),
        (
            "3",
            ["3cm", "3 men", "3 months", "3 more apples"],
            ["3 eighths", r"3\mathrm{x}", "3 root two", "3 abc"],
        ),
        ("30,150", ["30150", "30, 150"], ["150"]),
        ("4:30", ["4:30"], ["2:15"]),
        (r"\text{silent}", ["Silent"], ["listen"]),
        (["1", 2.5], ["1", "5/2"], ["1, 2.5"]),
        (1e-7, ["10^{-7}"], ["0"]),
    ],
)
def test_answers(scorer, reference, right, wrong):
    found = dict(zip(right + wrong, verdicts(scorer, reference, *right, *wrong), strict=True))
    assert found == dict.fromkeys(right, "correct") | dict.fromkeys(wrong, "wrong")


def test_rounding_can_be_loosened_or_turned_off(scorer):
    for digits, expected in {None: ["wrong"] * 2, 2: ["correct"] * 2}.items():
        assert (
            verdicts(scorer, "2/3", "0.67", "0.6666667", verifier={"name": "math", "rounded_digits": digits})
            == expected
        )


COSTLY = [
    *("7^{7^{7^{7}}}", "2^{2^{40}}", "(10^{9})!", "(20!)!", "1e999999999", r"\sin(10^{9999})"),
    *(r"e^{e^{e^{e^{e}}}}", r"\binom{10^9}{10^8}", r"\sum_{k=1}^{10^{12}} k", r"\binom{1/2}{10^9}"),
    "+".join(rf"\frac{{1}}{{{base}^{{30000}}}}" for base in range(11, 50)),
]


@pytest.mark.parametrize("costly", COSTLY, ids=range(len(COSTLY)))
def test_an_answer_too_large_to_check_affects_no_other(scorer, costly):
    assert verdicts(scorer, "12", costly, "24/2", "26/2") == ["timeout", "correct", "wrong"]


@pytest.mark.parametrize("costly", COSTLY, ids=range(len(COSTLY)))
def test_counted_work_refuses_it_with_no_timer(costly):
    with pytest.raises(OverBudget):
        matches(costly, "12", "", Leeway())


@pytest.mark.parametrize("opening, closing", [("(", ")"), ("{", "}"), ("-", ""), (r"\sin", ""), ("2^", "")])
def test_deep_nesting_gets_a_verdict(scorer, opening, closing):
    nested = opening * 240 + " 3" + closing * 240
    scored = scorer.score([{"reference": 12, "responses": [f"\\boxed{{{nested}}}"]}], partitioner="answer")
    assert scored.groups[0].correct == [False] and not scored.groups[0].warnings


def test_a_long_list_does_not_make_a_pattern_backtrack(scorer):
    assert verdicts(scorer, "12", " and ".join(["1"] * 150) + " apples") == ["wrong"]


def test_strict_mode_takes_only_a_box(scorer):
    responses = [r"\boxed{5}", "The answer is 5.", "<answer>5</answer>", r"<answer>\boxed{5}</answer>", "5"]
    group = {"reference": 5, "responses": responses, "verifier": {"name": "math", "strict": True}}
    expected = ["correct", "no_answer", "no_answer", "correct", "no_answer"]
    assert scorer.score([group]).groups[0].verdicts == expected


@pytest.mark.parametrize("solution", ["3 + 4 = 7\n#### 7", r"Adding 3 and 4 gives $\boxed{7}$."])
def test_a_whole_solution_can_be_the_reference(scorer, solution):
    assert verdicts(scorer, solution, "7", "4") == ["correct", "wrong"]


@pytest.mark.parametrize(
    "reference, cause",
    [
        ("", "empty"),
        (r"\frac{1}{", "unbalanced"),
        ("1 +", "unfinished"),
        ("1/0", "no defined value"),
        ("N/A", "missing value"),
        ("nan", "missing value"),
        ("\flat + 1", "backslash"),
        ("SELECT name FROM products", "`sql` verifier"),
        ("with t as (select 1) select * from t", "`sql` verifier"),
        ("def f(n):\n    return n + 1", "a program"),
        ("assert f(1) == 2", "a program"),
        ('{"inputs": ["1"], "outputs": ["2"]}', "JSON object"),
        ("![](figure.png)", "a picture"),
        (r"\blacksquare", "a proof"),
    ],
)
def test_an_unreadable_reference_names_its_cause(scorer, reference, cause):
    scored = scorer.score([{"reference": reference, "responses": [r"\boxed{1}"]}]).groups[0]
    assert scored.verdicts == ["bad_reference"]
    assert cause in scored.warnings[0]


def test_a_backslash_that_python_took_for_an_escape_is_put_back(scorer):
    scored = scorer.score([{"reference": "\frac{1}{2}", "responses": [r"\boxed{0.5}", r"\boxed{2}"]}]).groups[
        0
    ]
    assert scored.correct == [True, False]
    assert "backslash" in scored.warnings[0]


@pytest.mark.parametrize("reference", ["Select 3 from the 10", "<", "import duty of 5%", r"\{x : x > 0\}"])
def test_a_reference_that_only_looks_like_code_is_usable(scorer, reference):
    assert verdicts(scorer, reference, reference) == ["correct"]


def test_a_reference_that_is_compared_as_text_says_so(scorer):
    scored = scorer.score([{"reference": r"A \oplus B", "responses": [r"\boxed{A\oplus B}"]}]).groups[0]
    assert scored.correct == [True]
    assert "written the same way" in scored.warnings[0]


@pytest.mark.parametrize("reference", ["0", "7", "x"])
def test_a_disguised_zero_cannot_match_everything(scorer, reference):
    zero = r"(\sin^2 1 + \cos^2 1 - 1)"
    answers = [rf"{zero} \infty", rf"\ln{zero}", f"1/{zero}", f"10^{{300}} {zero} + 5", r"\sin\infty"]
    assert "correct" not in verdicts(scorer, reference, *answers)


def test_text_is_never_run_as_code(scorer, tmp_path):
    assert verdicts(scorer, "1", f"open('{tmp_path}/ran', 'w') and 1") == ["wrong"]
    assert not list(tmp_path.iterdir())
