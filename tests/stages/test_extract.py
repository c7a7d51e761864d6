import pytest

from manyways import Group
from manyways_service.extract import extract, leaves_thinking_open, load_formats, marks_of
from manyways_service.notation.formulas import formulas


def chat(value):
    return Group(responses=["x"], prompt=value).prompt


@pytest.mark.parametrize(
    "response, answer",
    [
        (r"So $\boxed{\frac{1}{2}}$.", r"\frac{1}{2}"),
        (r"$\boxed{\{1\}}$", r"\{1\}"),
        (r"$\boxed 7$ after 2 steps", "7"),
        (r"First \boxed{11}, which dropped a term. Corrected: \boxed{14}", "14"),
        (r"\boxed{11}. That was wrong; the answer is 14.", "14"),
        (r"\boxed{12}. The answer is divisible by 3.", "12"),
        (r"It is \boxed{4}, \boxed{5} or \boxed{6}.", "4, 5, 6"),
        (r"\boxed{4} \boxed{4}", "4"),
        (r"Maybe \boxed{31}. No: \boxed{", None),
        (r"Maybe \boxed{31}. No: \boxed{}", None),
        ("3 + 4 = 7\n#### 7", "7"),
        ("#### 1. Set up\nWe add them up", None),
        ("3 + 4 = 7\nA: 7", "7"),
        ("Final Answer: **64**", "64"),
        ("### Final Answer\n\n$$\n64\n$$", "64"),
        ("The answer is 2.5, because 5/2 = 2.5.", "2.5"),
        ("The answer is 5.<|im_end|>", "5"),
        ("<answer>3*5+2</answer>", "3*5+2"),
        ("<answer>3", None),
        ("3*5+2", "3*5+2"),
        ("We add up. The profit is $46,500.", "$46,500"),
        ("I will not guess 40.", None),
        ("It might be that the sum is 40.", None),
        ("We tried 38, then 39, then 40", None),
        (r"<think>\boxed{42}</think> The answer is 37.", "37"),
        (r"<think>\boxed{42}</think>", None),
        (r"<think>\boxed{42}", None),
        (r"\boxed{42} <think>or is it", None),
        (r"\boxed{42}</think> I give up now", None),
        ("", None),
        ("\\boxed{5}\nLet's verify the answer: $2(5)+3 = 13$.", "5"),
        ("\\boxed{5}\nExplanation of the answer:\n1. Subtract three.", "5"),
        ("\\boxed{5}\nWait, that's wrong. The answer is 6 red apples.", "6"),
        (r"So $x_1=\boxed{2}$ and $x_2=\boxed{3}$", "x_1=2, x_2=3"),
        (r"$x=\boxed{2}$, $y=\boxed{2}$", "x=2, y=2"),
        (r"$x = \boxed{2}$", "2"),
        ("\\boxed{x=5}\n\\boxed{5}", "5"),
        ("- $\\boxed{1}$\n- $\\boxed{2}$\n- $\\boxed{3}$", "1, 2, 3"),
        ("1. \\boxed{7}\n2. \\boxed{8}", "7, 8"),
        ("Here is my answer:\n1. Add the numbers.\n2. We get 7.\nThe total is 7.", "7"),
        ("I don't think the answer is 5.", None),
        ("The answer is 4. Hmm, or maybe the answer is wrong? Let me", None),
        ("Let me check whether the answer is 5", None),
        ("Since x cannot be negative, the answer is 5.", "5"),
        ("The answer is **18** eggs.", "18 eggs"),
        ("The answer is 2**3**2", "2**3**2"),
        ("Subtract three. So x = 5.", "x = 5"),
        ("2 + 3 = 5\n#### 5 apples", "5 apples"),
        ("<answer>There are 5 apples.</answer>", "5 apples"),
        (r"One possibility is \boxed{4}. Another is \boxed{6}.", None),
        (r"It is \boxed{4} or \boxed{6}.", "4 or 6"),
        (r"The maximum is \boxed{5} and the minimum is \boxed{2}.", "5, 2"),
        ("The answer is 5. Wait, no, it should be 6.", "6"),
        ("The answer is 5. The answer is correct.", "5"),
        ("The answer is not 5.", None),
        ("Since $y = 2$, we have $x = 3$. I hope this helps.", "x = 3"),
        ("Thus the roots are:\n- 2\n- 3", "2; 3"),
        ("The answer is St. John's. It is in Canada.", "St. John's"),
        ('{"working": "1 + 1", "answer": "2"}', "2"),
        ("A careful reading shows that option C is right.", "(C)"),
        ("The side is $\\boxed{6}$. Five sides give 30.\n\nAnswer: 30", "30"),
        ("First work out 9*7.\n63", "63"),
        ("Add the two ages.\n\n**17**", "17"),
        ("It is one of these.\n61\n62\n63", None),
        ("The sum is not\n63", None),
        ('Argon is inert.\n\n**"answer": "B"**', "B"),
        ("So she bakes 4 * 6 = <<4*6=24>>24 buns.", "24 buns"),
        ("Multiply 5 by 6, which leaves us with 30.", "30"),
        ("The answer is Rs. 640", "Rs. 640"),
        ('```json\n{"answer": 58, "steps": [{"answer": 1}]}\n```\nHope this helps.', "58"),
        ('{"answer": [1, 2.50]}', "1, 2.50"),
        ('{"answer": null}', None),
        ('{"answer": 58}\nNo, the answer is 52.', "52"),
        (r"\boxed{3}/\boxed{4}", "3/4"),
        (r"\boxed{3},000", "3,000"),
        (r"\boxed{\boxed{4}}", "4"),
        ("x=12\n所以x的值为12", "12"),
        ("c. nitrogen", "c. nitrogen"),
        ("x=12。\n答：兔有12只。", "12只"),
        ("答案是12。等等，不对，我算错了，应该是13。", "13"),
        ("答：至少有7个。", "至少有7个"),
        ("答案不是\\boxed{12}", None),
        ("\\boxed{5}\n验证：结果是13。", "5"),
        ("정답은 42입니다.", "42"),
        (r"\boxed{3}/4", "3/4"),
        (r"$\boxed{3}$ million", "3 million"),
        (r"\boxed{3}万元", "3万"),
        (r"\boxed{3}千克", "3"),
        (r"\boxed{3} \times 10^{5}", r"3 \times 10^{5}"),
        (r"\boxed{x+1}/2", "(x+1)/2"),
        (r"\boxed{3}.5", "3.5"),
        (r"\boxed{3} and a half", "3+1/2"),
        (r"$\boxed{3}!$", "3!"),
        (r"It is \boxed{3}!", "3"),
        (r"It is 10 - \boxed{3}", "10 - 3"),
        (r"It is minus \boxed{3}", "-3"),
        (r"$2^{\boxed{3}}$", "2^{3}"),
        (r"$\frac{\boxed{3}}{4}$", r"\frac{3}{4}"),
        (r"$5 + \boxed{3} = 8$", "3"),
        (r"Step 2 - \boxed{5}", "5"),
        (r"$26\boxed{26}$", "26"),
        (r"\boxed{5}^\circ", "5"),
        (r"\boxed{5}/hour", "5"),
        (r"\boxed{3} - 2 of them are red", "3"),
    ],
)
def test_final_answer(response, answer):
    assert extract(response).answer == answer


def test_a_number_that_the_prompt_gives_is_not_taken_for_the_answer():
    prompt = "Ann saves $3 a day. How much does she have after 6 days?"
    assert extract("After 6 days she has $18.", prompt).answer == "$18"
    assert extract("Ann saves $3 a day.", prompt).answer is None


@pytest.mark.parametrize(
    "prompt, response",
    [
        ("How much did it cost, in millions of dollars?", r"\boxed{3} million"),
        (r"The area is $k\pi$. Find $k$.", r"The area is $\boxed{3}\pi$."),
        ("Give it in units of $10^{5}$.", r"$\boxed{3} \times 10^{5}$"),
        ("Find the last digit of 43.", r"$4\boxed{3}$"),
        ("What is the largest prime factor of 6?", r"$6 = 2 \cdot \boxed{3}$"),
    ],
)
def test_a_box_stands_alone_where_the_prompt_asks_for_that_part(prompt, response):
    assert extract(response, prompt).answer == "3" != extract(response).answer


def test_a_truncated_response_has_no_answer():
    assert extract(r"\boxed{1}", truncated=True).answer is None


@pytest.mark.parametrize("key", ["reasoning_content", "reasoning", "thinking"])
def test_thinking_counts_for_strategy_and_never_as_the_answer(key):
    rollout = extract(chat({"content": "I give up now", key: r"By induction, \boxed{1}"}))
    assert rollout.answer is None
    assert "induction" in rollout.substance


@pytest.mark.parametrize("kind, key", [("thinking", "thinking"), ("thinking", "text"), ("reasoning", "text")])
def test_a_thinking_part_is_never_the_answer(kind, key):
    rollout = extract(chat({"content": [{"type": kind, key: r"By induction, \boxed{1}"}]}))
    assert rollout.answer is None
    assert "induction" in rollout.substance


def test_only_the_policys_last_turn_answers():
    turns = [
        {"role": "assistant", "content": r"Perhaps \boxed{1}"},
        {"role": "assistant", "content": [{"type": "text", "text": r"\boxed{2}"}]},
        {"role": "tool", "content": r"output \boxed{3}"},
    ]
    rollout = extract(chat(turns))
    assert rollout.answer == "2"
    assert "Perhaps" in rollout.substance and "output" not in rollout.substance


@pytest.mark.parametrize(
    "prompt, is_open",
    [
        ("Add 1 and 2.<|im_start|>assistant\n<think>\n", True),
        ("User: add them. Assistant: <think>Okay, so", True),
        ([{"role": "user", "content": "Add."}, {"role": "assistant", "content": "<think>"}], True),
        ("Add 1 and 2.\n<think>\n\n</think>\n", False),
        ([{"role": "user", "content": "Add. Begin with <think>"}], False),
        ("Reason inside <think> tags, then add 1 and 2.", False),
    ],
)
def test_a_prompt_may_leave_thinking_open(prompt, is_open):
    assert leaves_thinking_open(chat(prompt), marks_of(load_formats())) is is_open


def test_thinking_left_open_lasts_until_it_is_closed():
    assert extract(r"\boxed{1}", starts_thinking=True).answer is None
    assert extract(r"\boxed{1}</think>\boxed{2}", starts_thinking=True).answer == "2"
    parsed = chat({"reasoning_content": "Hmm", "content": r"\boxed{2}"})
    assert extract(parsed, starts_thinking=True).answer == "2"


def test_formulas_ignore_layout_and_lone_symbols():
    assert (
        formulas(r"So $x \times 2 = \dfrac{1}{3}$") == formulas(r"\[ x\cdot 2=\frac{1}{3}. \]") != frozenset()
    )
    assert formulas(r"Let $x$ be $5$; it costs $3 and $4. \boxed{7}") == frozenset()
    assert formulas("She has 3 + 4 = 7 eggs and <<2*7=14>>14 hens") == {"3+4=7", "2*7=14"}
