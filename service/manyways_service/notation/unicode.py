"""Mathematical Unicode as LaTeX."""

import re
import unicodedata

_GREEK = {
    chr(code): "\\" + name
    for code in (*range(0x391, 0x3A2), *range(0x3A3, 0x3AA), *range(0x3B1, 0x3CA))
    for letter in [unicodedata.name(chr(code)).split()[-1].replace("LAMDA", "LAMBDA")]
    for name in [letter.capitalize() if chr(code).isupper() else letter.lower()]
}
_COMMANDS = {
    **{"∞": "infty", "√": "sqrt", "∛": "sqrt[3]", "∜": "sqrt[4]", "±": "pm", "∓": "mp", "≠": "ne"},
    **{"∪": "cup", "∩": "cap", "∖": "setminus", "∈": "in", "∉": "notin", "∅": "emptyset", "∀": "forall"},
    **{"≈": "approx", "≃": "approx", "≅": "approx", "∼": "approx", "≡": "equiv", "∣": "mid", "∤": "nmid"},
    **{"…": "dots", "⋯": "dots", "∑": "sum", "∏": "prod", "∫": "int", "∠": "angle", "△": "triangle"},
    **{"⌊": "lfloor", "⌋": "rfloor", "⌈": "lceil", "⌉": "rceil", "→": "to", "⇒": "implies", "∂": "partial"},
    **{"ℏ": "hbar", "ħ": "hbar", "ℓ": "ell", "Å": "AA", "∆": "Delta", "∇": "nabla", "∨": "lor", "∧": "land"},
    **{"ℝ": "mathbb{R}", "ℚ": "mathbb{Q}", "ℤ": "mathbb{Z}", "ℕ": "mathbb{N}"},
}
_SIGNS = str.maketrans(
    {
        **{sign: f"\\{name} " for sign, name in _COMMANDS.items()},
        **dict.fromkeys("−–—‐‑", "-"),
        **dict.fromkeys("×·⋅∙•∗✕", "*"),
        **dict.fromkeys("≤⩽≦", "<="),
        **dict.fromkeys("≥⩾≧", ">="),
        **dict.fromkeys("÷⁄∕", "/"),
        **dict.fromkeys("º˚∘", "°"),
        **dict.fromkeys("′’", "'"),
        **{"″": "''", "⟨": "(", "⟩": ")", "、": ",", "。": ".", "∶": ":", "或": " or ", "和": " and "},
    }
)
_LETTERS = str.maketrans({letter: f"{command} " for letter, command in _GREEK.items()})
_SCRIPT = re.compile("(?P<above>[⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿˣᵏ]+)|[₀₁₂₃₄₅₆₇₈₉₊₋ₙₖ]+")
# In pieces, since normalising a run of combining marks takes time quadratic in its length.
_NOT_ASCII = re.compile(r"[^\x00-\x7f]{1,200}")
_OTHER_DIGIT = re.compile(r"(?![0-9])\d")
_OTHER_MARKS = str.maketrans(
    {
        "٫": ".",
        "٬": ",",
        "٪": "%",
        "،": ",",
        "∃": "\\exists ",
        "⊥": "\\perp ",
        "∥": "\\parallel ",
        "‰": "/1000",
    }
)
_FRACTION = re.compile("[¼-¾⅐-⅞]")


def as_latex(text: str) -> str:
    # Only these runs can change, and the rest of a long text need not be walked six times.
    return text if text.isascii() else _NOT_ASCII.sub(lambda run: _run_as_latex(run[0]), text)


def with_ascii_digits(text: str) -> str:
    if text.isascii():
        return text
    return _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), text).translate(_OTHER_MARKS)


def _run_as_latex(text: str) -> str:
    text = re.sub("(?<=[①-⑳])(?=[①-⑳])", ", ", text)
    text = _SCRIPT.sub(lambda run: f"{'^' if run['above'] else '_'}{{{_plain(run[0])}}}", text)
    text = _FRACTION.sub(lambda sign: r"\frac{" + _plain(sign[0]).replace("⁄", "}{") + "}", text)
    # Twice: normalising destroys double-struck letters, and brings out the minus in a power.
    return _plain(text.translate(_SIGNS)).translate(_SIGNS).translate(_LETTERS)


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text)
