"""Values as Python, NumPy and SymPy write and print them."""

import re

_LOOKS_PRINTED = re.compile(
    r"\b(?:np|numpy|math|sp|sympy)\.[a-z]|\b(?:array|Fraction|Rational|Matrix)\(|\[ *-?\d[\d.]* +-?\d"
)
_NUMBER = r"-?\d+\.?\d*(?:e[-+]?\d+)?"
_COMPLEX = re.compile(r"\(?-?[\d.]+[-+][\d.]+j\)?")
_SPACED_ROW = re.compile(rf"\[ *({_NUMBER}(?:\s+{_NUMBER})+) *\]")
_RULES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"\b(?:np|numpy|math|sp|sympy)\.(?=[a-zA-Z])", ""),
        (r", ?dtype=\w+", ""),
        (r"\b(?:array|Matrix|float\d*|int\d*)\(", "("),
        (r"\b(?:Fraction|Rational)\((-?\d+), ?(\d+)\)", r"(\1/\2)"),
        (r"\bfactorial\(([^()]*)\)", r"(\1)!"),
        (r"\b(?:comb|binomial)\(([^(),]*),([^(),]*)\)", r"\\binom{\1}{\2}"),
        (r"\]\s+\[", "], ["),
    ]
]


def printed_as_notation(text: str) -> str:
    if _COMPLEX.fullmatch(text):
        return text.replace("j", "i")
    if not _LOOKS_PRINTED.search(text):
        return text
    text = _SPACED_ROW.sub(lambda row: f"[{', '.join(row[1].split())}]", text)
    for pattern, replacement in _RULES:
        text = pattern.sub(replacement, text)
    return text
