"""Telling the user which extra to install."""

from collections.abc import Iterator
from contextlib import contextmanager


class MissingExtra(ImportError):
    pass


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtra(
            f"This needs the extra manyways[{extra}] (no module named {error.name!r}). "
            f"In a checkout of manyways, run: pip install '.[{extra}]'"
        ) from error
