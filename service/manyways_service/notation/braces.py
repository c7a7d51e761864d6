import re

_BRACE = re.compile(r"\\.|[{}]", re.DOTALL)
_DEPTH_CHANGE = {"{": 1, "}": -1}


def closing_brace(text: str, opening: int, within: int) -> int | None:
    """The index of the brace that closes `text[opening]`, if it comes within so many characters."""
    depth = 0
    for token in _BRACE.finditer(text, opening, opening + within):
        depth += _DEPTH_CHANGE.get(token[0], 0)
        if depth == 0:
            return token.start()
    return None


def braces_balance(text: str) -> bool:
    return closing_brace(f"{{{text} }}", 0, len(text) + 3) == len(text) + 2
