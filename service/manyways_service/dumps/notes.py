"""Telling the user, on standard error, what was recognised and assumed."""

import sys
from collections import Counter

_MOST_NOTES = 40


def printable(text: str) -> str:
    """A file's text must not steer the terminal, or forge a line."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def say(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


class Notes:
    """Each is said once, since every row or file of a dump would bring the same ones."""

    def __init__(self) -> None:
        self.said: list[str] = []
        self._tallies: Counter[tuple[str, str]] = Counter()

    def once(self, note: str) -> None:
        if note not in self.said and len(self.said) <= _MOST_NOTES:
            self.said.append(note)
            say(note if len(self.said) <= _MOST_NOTES else "Further notes on the files are left out.")

    def tally(self, noun: str, note: str, count: int = 1) -> None:
        self._tallies[noun, note] += count

    def say_tallies(self) -> None:
        for (noun, note), count in (+self._tallies).items():
            self.said.append(f"{counted(count, noun)}: {note}")
            say(self.said[-1])
        self._tallies.clear()
