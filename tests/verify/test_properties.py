"""An answer rewritten into an equal form stays right, and a perturbed one is wrong."""

from fractions import Fraction

from hypothesis import given
from hypothesis import strategies as st

from support.groups import verdicts

STYLES = {
    "latex": {
        "+": "({} + {})",
        "-": r"\left({} - {}\right)",
        "*": r"({} \cdot {})",
        "/": r"\frac{{{}}}{{{}}}",
    },
    "plain": {"+": "({1}+{0})", "-": "(-{1}+{0})", "*": "({1}*{0})", "/": "({}/{})"},
    "unicode": {"+": "({1} + {0})", "-": "({} − {})", "*": "({} × {})", "/": "({} ÷ {})"},
}
LEAVES = [
    {"latex": "x", "plain": "x", "unicode": "x"},
    {"latex": "y^{2}", "plain": "(y**2)", "unicode": "y²"},
    {"latex": r"\pi", "plain": "pi", "unicode": "π"},
    {"latex": r"\sqrt{8}", "plain": "(2*sqrt(2))", "unicode": "(2√2)"},
    {"latex": r"\tfrac{3}{4}", "plain": "0.75", "unicode": "¾"},
    {"latex": "7", "plain": "(14/2)", "unicode": "7.0"},
]
leaves = st.sampled_from(LEAVES)
trees = st.recursive(
    leaves,
    lambda parts: st.tuples(st.sampled_from("+-*"), parts, parts) | st.tuples(st.just("/"), parts, leaves),
    max_leaves=8,
)
distinct_integers = st.lists(st.integers(-99, 99), min_size=2, max_size=6, unique=True)


def written(tree, style):
    if isinstance(tree, dict):
        return tree[style]
    return STYLES[style][tree[0]].format(written(tree[1], style), written(tree[2], style))


@given(trees, st.sampled_from(["plain", "unicode"]), st.integers(0, 30))
def test_expressions(scorer, tree, style, smallness):
    equal = written(tree, style)
    found = verdicts(scorer, written(tree, "latex"), equal, f"{equal} + 10^{{-{smallness}}}")
    assert found == ["correct", "wrong"]


@given(st.fractions(max_denominator=10**6), st.integers(2, 99))
def test_fractions(scorer, value, factor):
    unreduced = rf"\frac{{{value.numerator * factor}}}{{{value.denominator * factor}}}"
    assert verdicts(scorer, str(value), unreduced, value + Fraction(1, 10**40)) == ["correct", "wrong"]


@given(distinct_integers)
def test_lists_have_no_order_and_tuples_do(scorer, items):
    def joined(values):
        return ", ".join(map(str, values))

    changed = [[*items, 100], items[1:], [100, *items[1:]]]
    assert verdicts(scorer, joined(items), *map(joined, [items[::-1], *changed])) == [
        "correct",
        *["wrong"] * 3,
    ]
    assert verdicts(scorer, f"({joined(items)})", f"({joined(items[::-1])})") == ["wrong"]


@given(distinct_integers, st.booleans(), st.booleans())
def test_intervals(scorer, ends, closed_below, closed_above):
    low, high = min(ends), max(ends)

    def inequality(below, above, top):
        return f"{low} {'≤' if below else '<'} x {'≤' if above else '<'} {top}"

    interval = f"{'(['[closed_below]}{low}, {high}{')]'[closed_above]}"
    equal = inequality(closed_below, closed_above, high)
    changed = (
        inequality(not closed_below, closed_above, high),
        inequality(closed_below, closed_above, high + 0.001),
    )
    found = verdicts(scorer, interval, equal, rf"\{{x \mid {equal}\}}", *changed)
    assert found == ["correct", "correct", "wrong", "wrong"]


@given(st.lists(st.integers(1, 30), min_size=3, max_size=3), st.integers(-9, 9).filter(bool))
def test_equations(scorer, coefficients, factor):
    a, b, c = coefficients
    scaled = f"{factor * a}x = {factor}({c} - {b}y)"
    assert verdicts(scorer, f"{a}x + {b}y = {c}", scaled, f"{scaled} + 1") == ["correct", "wrong"]


@given(
    st.floats(1e-20, 1e20),
    st.sampled_from(["m", "J", "mol/L", "m/s^2", "Pa", "Hz"]),
    st.sampled_from([("k", 1e3), ("m", 1e-3), ("μ", 1e-6), ("", 1)]),
)
def test_quantities(scorer, value, unit, prefix):
    answers = [f"{value * error / prefix[1]:.6e} {prefix[0]}{unit}" for error in (1.009, 0.991, 1.011, -1)]
    found = verdicts(scorer, f"{value:.6e} {unit}", *answers, verifier="quantity")
    assert found == ["correct", "correct", "wrong", "wrong"]
