"""SQL as tokens, so that nothing is looked for inside a string or a comment."""

import re

# A quote or comment that is never closed runs to the end, or each would be scanned to the end in turn.
COMMENT = r"--[^\n]*+|/\*(?s:.*?)(?:\*/|\Z)"
QUOTED = r"""(?:'[^']*+'?)++|(?:"[^"]*+"?)++|\[[^\]]*+\]?"""

_TOKEN = re.compile(rf"(?:{COMMENT})|({QUOTED}|`[^`]*+`?|\d++\.?\d*+(?!\w)|\w++|\S)")
_SPLIT_COMPARISON = re.compile(rf"({COMMENT}|{QUOTED}|`[^`]*+`?)|(?<=[<>!]) (?==)")
_DISTINCT = re.compile(rf"({COMMENT}|{QUOTED}|`[^`]*+`?)|\bdistinct\b(?!\s+from\b)", re.IGNORECASE)


def tokens(query: str) -> list[str]:
    return [token for token in _TOKEN.findall(query) if token]


def first_word(query: str) -> str:
    return next((found[1].lower() for found in _TOKEN.finditer(query) if found[1]), "")


def orders_its_rows(query: str) -> bool:
    """An ORDER BY in a subquery or a window does not order the result."""
    depth = 0
    for token in tokens(query):
        depth += {"(": 1, ")": -1}.get(token, 0)
        if depth == 0 and token.lower() == "order":
            return True
    return False


def with_comparisons_joined(query: str) -> str:
    """Some of Spider's own queries have `> =`."""
    return _SPLIT_COMPARISON.sub(r"\1", query)


def without_distinct(query: str) -> str:
    return _DISTINCT.sub(r"\1", query)
