"""The `answer` of a JSON object that closes a reply."""

import json
import re
from contextlib import suppress

_KEY = r"(?i:(?:final[_ ]?)?answer)"
_OBJECT = re.compile(r"^\{\s*\"", re.MULTILINE)
_SIGN_OFF = re.compile(r"[\s`]*+(?:(?:I hope|Hope|Let me know)[^\d\\]*+)?")
# For what a JSON parser refuses: a lone field, single quotes, LaTeX with single backslashes.
_FIELD = re.compile(
    rf"""["']{_KEY}["'] ?: ?(?:"((?:[^"\\]|\\.)++)"|'([^']++)'|(-?[\d.]++))\s*+"""
    r"""(?:,\s*+["'][^{}]*+\}|\})?[\s`*.]*+\Z"""
)


def json_answer(text: str) -> str | None:
    if "nswer" not in text and "NSWER" not in text:
        return None
    if field := _FIELD.search(text):
        return (field[1] or field[2] or field[3]).replace("\\\\", "\\")
    if start := _OBJECT.search(text):
        with suppress(ValueError, RecursionError):
            fields, end = json.JSONDecoder(parse_float=str, parse_int=str).raw_decode(text, start.start())
            values = [value for key, value in fields.items() if re.fullmatch(_KEY, key)]
            if values and _SIGN_OFF.fullmatch(text, end):
                return _written(values[-1])
    return None


def _written(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_written, value))
    return "" if value is None else str(value)
