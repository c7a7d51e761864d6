"""Reading a response: its thinking, its final answer and its substance. No reference is needed."""

import re

from manyways.wire.chat import Chat
from manyways_service.extract.answer import final_answer
from manyways_service.extract.substance import reduced, with_sentences
from manyways_service.extract.thinking import leaves_thinking_open, prompt_turns, read_turns
from manyways_service.records import Rollout

__all__ = ["extract", "leaves_thinking_open", "prompt_turns", "reduced", "reference_answer", "with_sentences"]

_IS_A_SOLUTION = re.compile(r"\\boxed ?\{|^#### |(?i:\b(?:the|final) answer(?: is|:))", re.MULTILINE)


def extract(
    response: Chat, prompt: str = "", *, starts_thinking: bool = False, truncated: bool = False
) -> Rollout:
    turns = read_turns(response, starts_thinking)
    if truncated or turns.unfinished:
        return Rollout(turns.reply, None, turns.everything, cut_off=True)
    final = final_answer(turns.reply, prompt)
    return Rollout(turns.reply, final.answer, turns.everything, final.marker, final.passage)


def reference_answer(reference: str) -> str:
    """The final answer of a reference that is a whole solution, and any other reference as it is."""
    return (_IS_A_SOLUTION.search(reference) and final_answer(reference).answer) or reference
