"""A base model answers, and then invents the next example. That is no part of its response."""

import re
from itertools import islice

from manyways_service.extract.answer import final_answer
from manyways_service.extract.marks import Marks

_AN_EXAMPLE = re.compile(r"\n[^\n\d]*+\d[^\n?]*+\?|(?s:.{0,2000}?)\n\**(?:A|Answer|Solution|Assistant)\**:")
_MOST_QUESTIONS = 3


def unasked_question(reply: str, prompt: str, marks: Marks) -> str:
    """The reply from that question on, or nothing."""
    for label in islice(marks.question.finditer(reply), _MOST_QUESTIONS):
        before, after = reply[: label.start()], reply[label.start() :]
        # Not "Problem: that is negative", nor the steps of a response that asks itself questions.
        is_like_the_prompt = f"{label[1]}:" in prompt
        is_a_step = f"{label[1]}:" in before and "answer is" not in before and "boxed" not in before
        if (is_like_the_prompt or _AN_EXAMPLE.match(after)) and not is_a_step:
            final = final_answer(before, prompt)
            if final.answer and (final.marker or is_like_the_prompt):
                return after
    return ""
