"""Reading a response: its thinking, its final answer and its substance. No reference is needed."""

from manyways.wire.chat import Chat
from manyways_service.extract.answer import final_answer
from manyways_service.extract.thinking import leaves_thinking_open, prompt_text, read_turns
from manyways_service.records import Rollout

__all__ = ["extract", "leaves_thinking_open", "prompt_text"]


def extract(response: Chat, *, starts_thinking: bool = False, truncated: bool = False) -> Rollout:
    turns = read_turns(response, starts_thinking)
    answer = None if truncated or turns.unfinished else final_answer(turns.reply)
    return Rollout(reply=turns.reply, answer=answer, substance=turns.everything)
