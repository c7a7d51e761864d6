"""One spelling for each piece of notation, so that the grammar can stay small."""

import re
from collections.abc import Callable

from manyways_service.notation.braces import closing_brace

_PLAIN_NAMES = "arcsin|arccos|arctan|sinh|cosh|tanh|sin|cos|tan|cot|csc|exp|log|ln|sqrt|pi"
_UNICODE = str.maketrans(
    {
        **dict.fromkeys("−–", "-"),
        **dict.fromkeys("×·⋅", "*"),
        **{"÷": "/", "，": ",", "（": "(", "）": ")", "≤": "<=", "≥": ">=", "≠": r"\ne "},
        **{"π": r"\pi ", "∞": r"\infty ", "√": r"\sqrt ", "±": r"\pm ", "∓": r"\mp ", "θ": r"\theta "},
        **{"∪": r"\cup ", "∈": r"\in ", "∅": r"\{\}", "½": r"\frac12", "¼": r"\frac14", "¾": r"\frac34"},
    }
)
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
_ARGUMENT = r"(\d|[a-zA-Z]|\\[a-zA-Z]+)"
_STYLE = re.compile(r"\\(?:text(?:bf|it|rm|normal)?|math(?:rm|bf|it)|mbox|boldsymbol|boxed) ?\{")

_RULES: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    (r"[⁰¹²³⁴⁵⁶⁷⁸⁹⁻]+", lambda power: "^{" + power[0].translate(_SUPERSCRIPTS) + "}"),
    (r"\\\\", r" \\row "),
    (r"(?<=\d)(?:\{,\}|,\\!|\\,) ?(?=\d{3}(?!\d))", ""),
    (r"\\?\$|\\[()\[\]!]|[€£¥]|\\(?:left|right|[bB]igg?[lr]?|displaystyle)(?![a-zA-Z])", ""),
    (r"\\[,;: ]|\\q?quad|~|\s+", " "),
    (r"\\[dtc](frac|binom)", r"\\\1"),
    (r"\\(?:times|cdot)(?![a-zA-Z])", "*"),
    (r"\\div(?![a-zA-Z])", "/"),
    (r"\*\*", "^"),
    (r"\\le(?:q|qslant)?(?![a-zA-Z])", "<="),
    (r"\\ge(?:q|qslant)?(?![a-zA-Z])", ">="),
    (r"\\lt(?![a-zA-Z])", "<"),
    (r"\\gt(?![a-zA-Z])", ">"),
    (r"\\neq(?![a-zA-Z])", r"\\ne "),
    (r"\\[lr]vert(?![a-zA-Z])", "|"),
    (r"\\(?:emptyset|varnothing)", r"\\{\\}"),
    (r"\\mathbb ?\{R\}", r"(-\\infty,\\infty)"),
    (r"\\operatorname\{([a-z]+)\}", r"\1"),
    (r"\^ ?(?:\\circ|\{ ?\\circ ?\})|\\degree|\bdegrees?\b", "°"),
    (r"\\%|\bpercent\b", "%"),
    (rf"(?<![\\a-zA-Z])({_PLAIN_NAMES})(?![a-zA-Z])", r"\\\1"),
    (r"\\(begin|end)\{[pb]?matrix\}", r"\\\1matrix "),
    (rf"\\(frac|binom) *{_ARGUMENT} *(?:{_ARGUMENT}|(?=\{{))", lambda m: _braced(*m.groups())),
    (rf"\\(frac|binom) *\{{([^{{}}]*)\}} *{_ARGUMENT}", lambda m: _braced(*m.groups())),
    (r"(?<![\d.^_/])(\d+) *\\frac\{(\d+)\}\{(\d+)\}", lambda m: _mixed_number(m)),
    (r"(?<![\d.^_/])(\d+) +(\d+)/(\d+)(?![\d.])", lambda m: _mixed_number(m)),
    (r"\|([^|]+)\|", r"\\abs{\1}"),
    (r" +", " "),
]
_COMPILED_RULES = [(re.compile(pattern), replacement) for pattern, replacement in _RULES]
_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:,\d{3})+(?!,?\d)")


def _braced(command: str, first: str, second: str | None) -> str:
    return f"\\{command}{{{first}}}" + (f"{{{second}}}" if second else "")


def _mixed_number(match: re.Match[str]) -> str:
    whole, numerator, denominator = match.groups()
    is_proper = int(numerator) < int(denominator)
    return f"{{{whole}+{numerator}/{denominator}}}" if is_proper else match[0]


def _unstyled(text: str) -> str:
    while (style := _STYLE.search(text)) and (close := closing_brace(text, style.end() - 1, len(text))):
        before, inside = text[: style.start()], text[style.end() : close]
        inside = f"{{{inside}}}" if before.endswith(("^", "_")) else f" {inside}"
        text = before + inside + text[close + 1 :]
    return text


def respell(text: str) -> str:
    text = _unstyled(text).translate(_UNICODE)
    for pattern, replacement in _COMPILED_RULES:
        text = pattern.sub(replacement, text)
    # Between brackets, "1,200" is more likely to be two entries.
    if not re.search(r"[(\[]|\\\{", text):
        text = _THOUSANDS.sub(lambda number: number[0].replace(",", ""), text)
    return text.strip().removesuffix(".").strip()
