"""Separating what a response thinks from what it replies."""

import re
import unicodedata
from dataclasses import dataclass

from manyways.wire.chat import Chat, as_messages, policy_messages
from manyways_service.records import PromptTurns

_THINK_TAG = re.compile(r"<(/?)think(?:ing)?>", re.IGNORECASE)
_SPECIAL_TOKEN = re.compile(
    r"<\|im_start\|>(?:user|assistant)|<[|｜][\w▁]{1,30}[|｜]>|</s>|<pad>|<eos>|<end_of_turn>"
)
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_INVISIBLE = re.compile(r"[\u200b\u2060\ufeff]")
_TURN_START = re.compile(r"(?:\A|[\n>\]]|assistant:?) *\Z", re.IGNORECASE)


@dataclass(frozen=True)
class Turns:
    everything: str
    reply: str
    unfinished: bool
    """It ends inside a think tag."""


def _clean(text: str) -> str:
    if not text.isascii():
        text = _INVISIBLE.sub("", unicodedata.normalize("NFC", text))
    return _CONTROL.sub(" ", _SPECIAL_TOKEN.sub("", text.replace("\r\n", "\n"))) if text else ""


def prompt_turns(prompt: Chat) -> PromptTurns:
    if isinstance(prompt, str):
        return (("user", _clean(prompt)),)
    # A message's role defaults to `assistant`, which suits only responses.
    return tuple(
        (m.role if "role" in m.model_fields_set else "user", _clean(m.text)) for m in as_messages(prompt)
    )


def leaves_thinking_open(prompt: Chat) -> bool:
    """Whether the prompt opens a think tag, as chat templates do, rather than merely mentions one."""
    text = (
        prompt
        if isinstance(prompt, str)
        else "".join(m.text for m in policy_messages(as_messages(prompt)[-1:]))
    )
    tags = list(_THINK_TAG.finditer(text))
    if not tags or tags[-1][1]:
        return False
    before, after = text[: tags[-1].start()], text[tags[-1].end() :]
    return not after.strip() or bool(_TURN_START.search(before[-40:]))


def read_turns(response: Chat, starts_thinking: bool) -> Turns:
    everything: list[str] = []
    reply, thinking = "", starts_thinking
    turns = (
        [("", response)]
        if isinstance(response, str)
        else [(m.thinking, m.text) for m in policy_messages(response)]
    )
    for thought, written in turns:
        text = _clean(written)
        everything += [_clean(thought), _THINK_TAG.sub("\n", text)]
        # A server that fills `reasoning_content` has taken the tags out of `content`.
        reply, thinking = _outside_thinking(text, thinking and not thought)
    return Turns("\n".join(everything).strip(), reply.strip(), thinking)


def _outside_thinking(text: str, thinking: bool) -> tuple[str, bool]:
    outside: list[str] = []
    position = 0
    for tag in _THINK_TAG.finditer(text):
        closes = bool(tag[1])
        if closes and not thinking:
            outside.clear()  # The opening tag was in a prompt that we were not shown.
        elif not thinking:
            outside.append(text[position : tag.start()])
        thinking, position = not closes, tag.end()
    if not thinking:
        outside.append(text[position:])
    return "\n".join(outside), thinking
