import re

from manyways.rows.base import Fault

_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")


def refuse_undecoded(text: str, first_line: int) -> None:
    """`text` was decoded with surrogateescape, and starts on `first_line`."""
    if not text.isascii() and (found := _ESCAPED_BYTE.search(text)):
        line, byte = first_line + text.count("\n", 0, found.start()), ord(found[0]) - 0xDC00
        raise Fault(f"line {line}", f"the byte {byte:#x} is not text in its encoding: save the file as UTF-8")
