"""Items that only a line break or a wide space sets apart."""

import re

_WIDE = r"\\q?quad(?![a-zA-Z])|\\newline\b|\n|(?<=\$) +(?=\$)"
_GAP = re.compile(_WIDE + r"|\\\\(?:\[\d+\w\w\])?")
_GAP_AMONG_ROWS = re.compile(r"\\q?quad(?![a-zA-Z])(?![^$]*\\end)")
_HAS_ROWS = re.compile(r"\\begin\{(?:array|\w*matrix|d?cases)\}")
_LAYOUT = re.compile(
    r"\\[,;:! ()\[\]]|\\(?:left|right|displaystyle)(?![a-zA-Z])|\\(?:begin|end)\{[^{}]*\}|[$&~]"
)
_ENDS_AN_ITEM = re.compile(r"[\w)\]}!%°|'.]\Z")
_LEADS_ON = re.compile(
    r"(?:\b(?:and|or|for|all|any|some|if|when|where|with|is|are|of|to|mod)|^\(?[A-Ea-e]\)?"
    r"|\\(?:forall|exists|in|[lgn]eq?|times|cdot|cup|cap|pm|approx|equiv|implies|[rR]ightarrow))\Z"
)
_OPENS_AN_ITEM = re.compile(
    r"(?!(?:for|where|with|if|when|and|or|which|since|is|are)\b)[a-zA-Z]{2}[a-zA-Z ]{0,40}"
    r"(?:\b(?:is|are)\b|[:=])|"
    r"-?\d|-?\\(?:[dt]?frac|sqrt|pi|binom)|\\pm|\\\{|[(\[][^()=<>]*,(?![^()]*\\in\b)[^()]*[)\]]"
    r"|(?:[a-zA-Z]|[A-Z]{2}|\\(?!text|forall|in\b|[lgn]eq?|approx|equiv|implies|\w*arrow)[a-zA-Z]+)"
    r"(?![a-zA-Z])"
    r"[^,;=<>]{0,30}(?:[=<>]|\\(?:[lgn]eq?|in|approx|equiv)(?![a-z]))"
)


# A narrow space parts only two assignments, and not a number from its unit.
_NARROW = re.compile(
    r"(?<=[\w)}])(?: ?(?:\\[; ]|\\text\{ +\}|~)){1,6} ?"
    r"(?=(?:[a-fn-rt-z]|[gh](?=\())(?:_\{?\w\}?|\([a-z]\))? ?=)"
)


def with_narrow_gaps_widened(text: str) -> str:
    first, equals, rest = text.partition("=")
    return first + equals + _NARROW.sub(r" \\quad ", rest) if "=" in rest else text


def with_gaps_as_commas(text: str) -> str:
    """Read as one, `x = 6 \\quad y = 1` would be the chain x = 6y = 1."""
    first, *pieces = (_GAP_AMONG_ROWS if _HAS_ROWS.search(text) else _GAP).split(text)
    joined, before = [first], _bare(first)[-20:] if pieces else ""
    for piece in pieces:
        after = _bare(piece)
        parts = _ENDS_AN_ITEM.search(before) and not _LEADS_ON.search(before) and _OPENS_AN_ITEM.match(after)
        joined += [", " if parts else " ", piece]
        before = after[-20:] or before
    return "".join(joined)


def _bare(piece: str) -> str:
    return _LAYOUT.sub(" ", piece).strip()
