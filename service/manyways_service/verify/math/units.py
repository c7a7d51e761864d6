"""Words after a number: "18 dollars", "5 cm^2", "4 million". Units are compared, never converted."""

import re

_SCALES = {
    "dozen": 12,
    "hundred": 100,
    "thousand": 10**3,
    "million": 10**6,
    "billion": 10**9,
    "trillion": 10**12,
}
_ABBREVIATIONS = {
    **{"mm": "millimeter", "cm": "centimeter", "m": "meter", "km": "kilometer", "mi": "mile", "yd": "yard"},
    **{"in": "inch", "inches": "inch", "ft": "foot", "feet": "foot", "oz": "ounce", "lb": "pound"},
    **{"mg": "milligram", "g": "gram", "kg": "kilogram", "ml": "milliliter", "l": "liter"},
    **{"s": "second", "sec": "second", "min": "minute", "h": "hour", "hr": "hour", "sq": "square"},
}
# These change what the number means, so they cannot be dropped as a unit can.
_NOT_UNITS = re.compile(
    r"\b(?:or|and|not|no|maybe|perhaps|possibly|is|to|if|plus|minus|over|than|least|most|times (?!\Z)|root"
    r"|squared|cubed|factorial|halves|half|thirds?|quarters?|\w+illions?"
    r"|(?:four|fif|six|seven|eigh|nin|ten|eleven|twelf|\w+teen|\w+tie|hundred|thousand|\w+illion)ths?"
    r"|hundreds?|thousands?|dozens?|infinity|wrong|incorrect)\b"
)
_WORD = r"[a-zA-Z]+\.?(?: ?\^\{?-?\d\}?)?"
_QUANTITY = re.compile(
    rf"(?P<value>.*?(?:[\d)}}°%]|\\pi))(?: |(?<=\d)(?=[ck]m\b|kg\b|ml\b))"
    rf"(?P<words>{_WORD}(?:(?: ?/ ?| ){_WORD}){{0,3}})"
)


def split_unit(respelled: str, marked_as_text: bool) -> tuple[str, str | None]:
    """The value, and its unit in a standard spelling."""
    quantity = _QUANTITY.fullmatch(respelled)
    if not quantity:
        return respelled, None
    value, words = quantity["value"], quantity["words"].lower()
    first, _, rest = words.partition(" ")
    if first in _SCALES:
        value, words = f"({value})*{_SCALES[first]}", rest
    elif not _is_unit(re.split(r"[^a-z]", first)[0], marked_as_text):
        return respelled, None
    if _NOT_UNITS.search(words):
        return respelled, None
    return value, _standard(words) or None


def _is_unit(word: str, marked_as_text: bool) -> bool:
    """Short words may be variables: "2 x", "3 ab"."""
    if len(word) == 1:
        return marked_as_text and word not in "abdeixyz"
    is_english = len(word) > 3 or (
        len(word) == 3 and re.search("[aeiou]", word) and list(word) != sorted(word)
    )
    return marked_as_text or bool(is_english) or word in _ABBREVIATIONS or word == "mph"


def _standard(words: str) -> str:
    def full_name(word: re.Match[str]) -> str:
        singular = word[0] if word[0] in _ABBREVIATIONS else word[0].removesuffix("s")
        return _ABBREVIATIONS.get(singular, singular).replace("metre", "meter").replace("litre", "liter")

    words = re.sub(r"[a-z]+", full_name, re.sub(r"[.{}]", "", words).replace(" per ", "/"))
    words = re.sub(r"square (\w+)", r"\1^2", re.sub(r"cubic (\w+)", r"\1^3", words))
    return words.replace(" ", "")
