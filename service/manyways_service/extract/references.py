"""References as data sets hold them: a whole solution, or a list saved as text."""

import ast
import json
import re
from contextlib import suppress

from manyways_service.extract.answer import final_answer

_IS_A_SOLUTION = re.compile(
    r"\\boxed ?\{|^#### |(?i:\b(?:the|final) answer(?: is|:)|</answer>)|\n(?:A|Answer): [^\n]*+\s*+\Z",
    re.MULTILINE,
)
_LIST_OF_STRINGS = re.compile(r"""\s*\[\s*["']""")
_LONGEST_LIST = 20_000
_STRAY_BACKSLASH = re.compile(r"\\\\|\\(?![\"'])(?!u[0-9a-fA-F]{4})")


def reference_answers(reference: str, prompt: str = "") -> list[str]:
    """Any one of them is right."""
    return [
        (_IS_A_SOLUTION.search(item) and final_answer(item, prompt).answer) or item
        for item in _items(reference)
    ]


def _items(reference: str) -> list[str]:
    if _LIST_OF_STRINGS.match(reference) and len(reference) <= _LONGEST_LIST:
        # Whoever types ["\frac12"] means no form feed.
        escaped = _STRAY_BACKSLASH.sub(r"\\\\", reference.strip())
        with suppress(ValueError, SyntaxError, RecursionError, MemoryError):
            items = json.loads(escaped) if escaped[1:].lstrip()[0] == '"' else ast.literal_eval(escaped)
            if isinstance(items, list) and all(isinstance(item, str) for item in items):
                return items
    return [reference]
