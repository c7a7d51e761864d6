"""From bytes to text."""

import codecs
from collections.abc import Iterator
from typing import IO

import webencodings

from manyways.rows.base import Fault

CHUNK_BYTES = 2**18
NOT_TEXT = "is not text in its encoding: save the file as UTF-8"


def text_chunks(file: IO[bytes], encoding: str) -> Iterator[str]:
    """A byte-order mark wins over `encoding`, and is dropped. No chunk is empty."""
    unmarked, line = webencodings.Encoding(encoding, codecs.lookup(encoding)), 1
    try:
        chunks, _ = webencodings.iter_decode(iter(lambda: file.read(CHUNK_BYTES), b""), unmarked, "strict")
        for chunk in chunks:
            line += chunk.count("\n")
            yield chunk
    except UnicodeDecodeError as error:
        line += error.object.count(b"\n", 0, error.start)
        raise Fault(f"line {line}", f"the byte {error.object[error.start]:#x} {NOT_TEXT}") from None
