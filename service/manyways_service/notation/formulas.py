"""The formulas in a text. DSDR's paper names no extractor, so this one is ours."""

import re
from collections.abc import Iterator

# Spans are bounded and stop at the next opening mark, so that unclosed marks cost linear time.
_SPAN = re.compile(
    r"\$\$([^$]{1,2000})\$\$"
    r"|\\\[((?:(?!\\[\[\]]).){1,2000})\\\]"
    r"|\\\(((?:(?!\\[()]).){1,1000})\\\)"
    r"|\\begin\{(?:align|equation|gather)\*?\}((?:(?!\\(?:begin|end)\{(?:align|equation|gather)).){1,4000})"
    r"|<<([^<>]{1,200})>>"
    r"|(?<!\\)\$([^$\n]{1,1000})\$(?!\d)",
    re.DOTALL,
)
_PLAIN_RUN = re.compile(r"(?:[\d.+\-−*/^()=×÷· ]|(?<![a-zA-Z'])[a-zA-Z](?![a-zA-Z']))+")
_LAYOUT = re.compile(r"\\(?:left|right|displaystyle|q?quad|boxed)(?![a-zA-Z])|\\[,;:! ]|[\s&{}]")
_OPERATION = re.compile(r"[\w)|!][-+*/=<>^≤≥].|\\(?:frac|sqrt|sum|prod|int|binom|[lg]eq?|equiv|approx)")
_SYNONYMS = {r"\dfrac": r"\frac", r"\tfrac": r"\frac", r"\div": "/", "÷": "/", "−": "-"} | dict.fromkeys(
    (r"\times", r"\cdot", "×", "·"), "*"
)


def formulas(text: str) -> frozenset[str]:
    """Marked-up mathematics with an operation or a relation in it, and equations in plain text."""
    return frozenset(_each_formula(text))


def has_formula(text: str) -> bool:
    return any(_each_formula(text))


def _each_formula(text: str) -> Iterator[str]:
    return filter(_OPERATION.search, map(_normalised, _spans(text)))


def _spans(text: str) -> Iterator[str]:
    if "$" in text or "\\" in text or "<<" in text:
        for span in _SPAN.finditer(text):
            yield from span[span.lastindex or 0].split("\\\\")
        text = _SPAN.sub("\n", text) if "=" in text else ""
    for line in text.split("\n"):
        if "=" in line:
            yield from (run for run in _PLAIN_RUN.findall(line) if "=" in run.strip(" ="))


def _normalised(span: str) -> str:
    for synonym, standard in _SYNONYMS.items():
        span = span.replace(synonym, standard)
    return _LAYOUT.sub("", span.replace("}{", "|")).strip(".,;")
