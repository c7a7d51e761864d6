"""Responses of the sort that a degenerate policy writes: one character or token, over and over."""

import random

RUNS = {
    "white space": [" ", "\n", "\t", "\r\n", " \n", "\u00a0"],
    "digits": ["9", "0", "1,", "1.", "1 ", "٣", "½", "²"],
    "letters": ["a", "A", "a ", "Aa", "é", "я", "中", "가"],
    "combining marks": ["\u0f73", "\u0301\u0323", "\u0301\u200b\u0323", "\uff9e\u0301"],
    "punctuation": [".", ",", ";", ":", "!", "?", "'", '"', "。", ". A", ",\n", "🙂"],
    "brackets": ["(", ")", "[", "{", "}", "<", "|", "()", "{}"],
    "operators": ["-", "+", "*", "/", "=", "^", "_", "1+", "x^", "x=", "1+1=", "9!", "(1)="],
    "LaTeX": ["\\", "$", "$$", r"\(", r"\[", r"\frac{", r"\sqrt{", r"\text{", r"\quad ", r"\begin{align}"],
    "answers": [r"\boxed{", r"\boxed{1} or ", "The answer is ", "\nA: ", "#### ", "<answer>", "答案", "(A) "],
    "Markdown": ["#", "**", "`", "```\n", "\n- ", "\n1. ", "> "],
    "words": ["is ", "not ", "or ", "So, ", "Wait, ", "maybe ", "one hundred ", "Paris, ", "kg "],
    "chat tokens": [
        *("<think>", "</think>", "<|channel|>final", "<|", "<|endoftext|>", "<tool_call>", "<tool_response>"),
        *("<|im_start|>user", "<|begin_of_box|>", "\nQuestion: ", '{"answer": "'),
    ],
    "SQL": ["SELECT ", "--", "-- \n", "/*", "/**/", "(SELECT ", "WITH ", "1 UNION SELECT "],
}
# What stands before and after the run.
FRAMES = [
    ("", ""),
    ("We have $2 + 3 = 5$ and 4 * 5 = 20. ", r"z. So \boxed{5}"),
    ("The answer is 5", "x 1"),
    (r"2 + 3 = 5, so \boxed{5}", " no"),
    ("<answer>", "x</answer>"),
    ("The river was calm, and she walked home. ", " It was Paris."),
    ("SELECT name FROM products;", "SELECT 1;"),
    ("```sql\nSELECT name FROM products ", "\n```"),
]


def long_runs(kind: str, characters: int, seed: int | str) -> list[str]:
    """One response for each unit of this kind. The seed chooses the frames, whatever the length."""
    frames = random.Random(f"{kind} {seed}").choices(FRAMES, k=len(RUNS[kind]))
    return [
        before + unit * (characters // len(unit)) + after
        for unit, (before, after) in zip(RUNS[kind], frames, strict=True)
    ]
