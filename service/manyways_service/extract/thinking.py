"""Separating what a response thinks from what it replies."""

import re
import unicodedata
from dataclasses import dataclass

from manyways.wire.chat import Chat, as_messages, policy_messages

_THINK_TAG = re.compile(r"<(/?)think(?:ing)?>", re.IGNORECASE)
_SPECIAL_TOKEN = re.compile(r"<[|｜][\w▁]{1,30}[|｜]>|</s>|<pad>|<eos>|<end_of_turn>")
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
    text = unicodedata.normalize("NFC", text)
    return _CONTROL.sub(" ", _INVISIBLE.sub("", _SPECIAL_TOKEN.sub("", text.replace("\r\n", "\n"))))


def prompt_text(prompt: Chat) -> str:
    return _clean("\n".join(message.text for message in as_messages(prompt)))


def leaves_thinking_open(prompt: Chat) -> bool:
    """Whether the prompt opens a think tag, as chat templates do, rather than merely mentions one."""
    messages = as_messages(prompt)
    text = messages[-1].text if policy_messages(messages[-1:]) else ""
    tags = list(_THINK_TAG.finditer(text))
    if not tags or tags[-1][1]:
        return False
    before, after = text[: tags[-1].start()], text[tags[-1].end() :]
    return not after.strip() or bool(_TURN_START.search(before[-40:]))


def read_turns(response: Chat, starts_thinking: bool) -> Turns:
    everything: list[str] = []
    reply, thinking = "", starts_thinking
    for message in policy_messages(response):
        text = _clean(message.text)
        everything += [_clean(message.thinking), _THINK_TAG.sub("\n", text)]
        # A server that fills `reasoning_content` has taken the tags out of `content`.
        reply, thinking = _outside_thinking(text, thinking and not message.thinking)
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
