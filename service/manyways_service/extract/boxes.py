"""The last box, with any that are listed beside it."""

import re
from dataclasses import dataclass
from itertools import pairwise

from manyways_service.notation.braces import closing_brace

BOX = re.compile(r"\\(?:boxed|fbox|framebox) {0,3}(?:(?=\{)|(?<= )(?P<bare>[^\s$]{1,100}))")

_LONGEST_BOX = 1002
_MOST_BOXES = 50
_NAME = r"(?<![\w\\^)}])(?<![-+*/] )(?<![-+*/])(?:[a-zA-Z]|\\[a-z]+)(?:_\{?\w\}?|\([a-z]\))? ?= ?"
_NAME_BEFORE = re.compile(rf"{_NAME}\Z")
_LIST_MARKS = re.compile(
    rf"(?:[\s$,;*•.-]|\d[.)]|\(?[a-e]\)|\\[()\[\], ]|\\q?quad|\\text\{{|\}}|and|or)*(?:{_NAME})?"
)
_JOINING_WORD = re.compile(
    r"\b(?:and|or|while|whereas|otherwise)\b|;|\(?\b(?:[b-e]|i{2,3})\) |\n[ \t]*[-*•] "
)
_MOVES_ON = re.compile(
    r"\b(?:so|but|thus|therefore|hence|which|giv\w+|then|wait|actually|correct\w*|final\w*|answer|instead|sum"
    r"|total|product|rather|mistake|wrong)\b|[.!?]\s+(?![-*•(]|\w\))",
    re.IGNORECASE,
)
_NEXT_PART = re.compile(r"\n[#* ]{0,8}(?:(?:Part )?\([b-f]\)|Part (?:[b-fB-F]|[2-6])\b|Case [2-6]\b)")
_END_OF_CLAUSE = re.compile(r"[.;:!?](?:\s|$)|\n|,? (?:and|or|while|which|because|since)\b|, ")


@dataclass(frozen=True)
class Box:
    content: str
    """Empty if it never closes."""
    start: int
    end: int


def last_boxes(text: str) -> tuple[list[Box], list[Box]]:
    """The boxes that make up the last answer, and those before them. Listed guesses are one answer."""
    boxes: list[Box] = []
    for opening in list(BOX.finditer(text))[-_MOST_BOXES:]:
        if not boxes or opening.start() >= boxes[-1].end or not boxes[-1].content:
            boxes.append(_box(text, opening))
    first = len(boxes) - 1
    while (
        first > 0
        and boxes[first - 1].content
        and _are_listed(text[boxes[first - 1].end : boxes[first].start])
    ):
        first -= 1
    return boxes[first:], boxes[:first]


def joined_contents(text: str, boxes: list[Box]) -> str:
    contents = [_name_before(text, box) + box.content for box in boxes]
    # "x = 5" and a bare "5" are one answer given twice.
    listed = [
        item
        for item in dict.fromkeys(contents)
        if not any(other.endswith((f"={item}", f"= {item}")) for other in contents)
    ]
    if len(listed) == 1 or not boxes[-1].content:
        is_negated = len(boxes) == 1 and re.search(
            r"(?:^|[=$(] ?)-\Z", text[max(boxes[0].start - 4, 0) : boxes[0].start]
        )
        return f"-({boxes[0].content})" if is_negated and boxes[0].content else boxes[-1].content
    is_choice = all(re.search(r"\bor\b", text[a.end : b.start]) for a, b in pairwise(boxes))
    return (" or " if is_choice else ", ").join(listed)


def with_what_follows(text: str, boxes: list[Box]) -> str:
    """Each box with the rest of its clause, where its unit often is."""
    ends = [box.start for box in boxes[1:]] + [len(text)]
    tails = (text[box.end : min(end, box.end + 80)] for box, end in zip(boxes, ends, strict=True))
    parts = (box.content + _END_OF_CLAUSE.split(tail)[0] for box, tail in zip(boxes, tails, strict=True))
    return "; ".join(dict.fromkeys(parts))


def _are_listed(between: str) -> bool:
    if len(between) <= 40 and _LIST_MARKS.fullmatch(between):
        return True
    if part := _NEXT_PART.search(between[-1500:]):
        return not re.search(
            r"\b(?:total|altogether|overall|final\w*|combin\w+|cases)\b", part.string[part.end() :], re.I
        )
    return len(between) <= 100 and bool(_JOINING_WORD.search(between)) and not _MOVES_ON.search(between)


def _name_before(text: str, box: Box) -> str:
    name = _NAME_BEFORE.search(text, max(box.start - 14, 0), box.start)
    return name[0] if name and "=" not in box.content else ""


def _box(text: str, opening: re.Match[str]) -> Box:
    if opening["bare"]:
        return Box(opening["bare"], opening.start(), opening.end())
    close = closing_brace(text, opening.end(), within=_LONGEST_BOX)
    if close is None:
        return Box("", opening.start(), len(text))
    return Box(text[opening.end() + 1 : close].strip(), opening.start(), close + 1)
