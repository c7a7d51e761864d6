"""The table of how models mark the parts of a response: ours, and what a user's file adds to it."""

import functools
import tomllib
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, ConfigDict, Field

from manyways.errors import InvalidRequest, Unavailable
from manyways.wire.validation import Checked, validate


def _pair(value: object) -> object:
    if not isinstance(value, list | tuple) or len(value) != 2:
        raise ValueError('Input should be a pair of marks, as in [["<think>", "</think>"]]')
    return value


Mark = Annotated[str, Field(pattern=r"\S", max_length=100)]
Singles = tuple[Mark, ...]
Pairs = tuple[Annotated[tuple[Mark, Mark], BeforeValidator(_pair)], ...]


class Formats(Checked):
    """formats.toml says what each field means."""

    model_config = ConfigDict(frozen=True)

    format_version: Literal[1]
    thinking: Pairs = ()
    bare_thinking: Pairs = ()
    boxes: Pairs = ()
    answer_tags: Pairs = ()
    tool_calls: Pairs = ()
    tool_outputs: Pairs = ()
    user_turns: Pairs = ()
    ends_of_text: Singles = ()
    ignored: Singles = ()
    question_labels: Singles = ()
    answer_labels: Singles = ()
    answer_phrases: Singles = ()


@functools.cache
def _own_formats() -> Formats:
    text = files("manyways_service.extract").joinpath("formats.toml").read_text(encoding="utf-8")
    return validate(Formats, tomllib.loads(text))


def load_formats(path: Path | None = None) -> Formats:
    own = _own_formats()
    if path is None:
        return own
    try:
        added = validate(Formats, tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except (OSError, UnicodeError, tomllib.TOMLDecodeError, InvalidRequest) as error:
        raise Unavailable("startup_failed", f"Could not load the formats {str(path)!r}: {error}") from None
    return own.model_copy(
        update={name: getattr(own, name) + marks for name, marks in added if name != "format_version"}
    )
