"""Removing the differences between texts that no reader would see."""

import functools
import re
import unicodedata

from manyways_service.runtime.workers.clock import off_the_clock

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_INVISIBLE = re.compile(r"[\u200b\u2060\ufeff]")
# Normalisation is quadratic in a run of combining marks. Unicode's stream-safe format allows this many.
_MOST_COMBINING_MARKS = 30
_LONG_RUN = re.compile(rf"[^\x00-\u02ff\u3400-\ud7ff]{{{_MOST_COMBINING_MARKS}}}")
_WITH_COMBINING_MARKS = range(0x300, 0x1F000)


def clean(text: str) -> str:
    if not text.isascii():
        text = _INVISIBLE.sub("", text)
        if _LONG_RUN.search(text):
            text = _piled_marks().sub(r"\1", text)
        text = unicodedata.normalize("NFC", text)
    return _CONTROL.sub(" ", text.replace("\r\n", "\n"))


@functools.cache
def _piled_marks() -> re.Pattern[str]:
    characters = map(chr, _WITH_COMBINING_MARKS)
    # A few, such as U+0F73, are marks only once they are decomposed.
    with off_the_clock():
        marks = "".join(c for c in characters if unicodedata.combining(unicodedata.normalize("NFKD", c)[0]))
    return re.compile(f"([{marks}]{{{_MOST_COMBINING_MARKS}}})[{marks}]+")
