"""The final answer that a reply commits to. Every scan is linear in the length of the reply."""

import re

from manyways_service.notation.braces import closing_brace

MAX_ANSWER_CHARACTERS = 1000

_BOX = re.compile(r"\\(?:boxed|fbox) {0,3}(?:(?=\{)|(?<= )(?P<bare>[^\s$]{1,100}))")
_NAME = r"(?<![a-zA-Z\\])[a-zA-Z](?:_\{?\w\}?)? ?= ?"
_NAME_BEFORE_BOX = re.compile(rf"{_NAME}\Z")
_BETWEEN_LISTED_BOXES = re.compile(
    rf"(?:[\s$,;*•.-]|\d[.)]|\\[()\[\], ]|\\q?quad|\\text\{{|\}}|and|or)*(?:{_NAME})?"
)
_ANSWER_TAG = re.compile(r"<(/?)answer>", re.IGNORECASE)
_PHRASE = re.compile(
    r"(?P<sure>(?i:\b(?:answer is\b:?|final answer ?[:：])|^[# ]{0,8}final answer$))"
    r"|(?i:\banswer ?[:：])|^A:|(?<!#)####(?= ?[-$\d][^\n]{0,60}\Z| ?[-$\d][^\n ]{0,60} {0,9}$)",
    re.MULTILINE,
)
_NOT_COMMITTED = re.compile(
    r"(?:(?:n't|not) (?:think|believe|sure|say)|\b(?:doubt|whether|if|suppose|assume|maybe|perhaps))"
    r"(?: that)? (?:the|my|our) (?:\w+ )?\Z",
    re.IGNORECASE,
)
_NUMBERED_STEPS = re.compile(r" *\n\s*1[.)] +\S")
_BOLD = re.compile(r"(?<![\w)}])\*\*([^*\n]{1,200})\*\*")
_LEADING_VALUE = re.compile(r"\$[^$]+\$|\\\(.+?\\\)|\S+")
_SENTENCE_END = re.compile(r"(?<!\\)[.。](?:\*\*)?(?:\s|$)|\n")
_EXPLANATION = re.compile(r",? \(?(?:because|since|which)\b")
_DISPLAY = re.compile(r"\$\$.*?\$\$|\\\[.*?\\\]", re.DOTALL)
_LOOKS_MATHEMATICAL = re.compile(r"[-−$\\(\d]")
_ASSERTION = re.compile(r"\b(?:is|are|equals) |^(?:So|Thus|Therefore|Hence),? (?:[a-z] ?= ?)?")
_DOUBT = re.compile(
    r"\b(?:not|never|cannot|maybe|perhaps|might|could|if|whether|doubt|suppose|assume|what|or)\b|n't|\?", re.I
)
_PROSE = re.compile(r"(?<![\\a-z])[a-z]{2,},? [a-z]{2,}", re.IGNORECASE)


def final_answer(reply: str) -> str | None:
    tagged = _tagged(reply)
    text = _BOLD.sub(r"\1", reply if tagged is None else tagged)
    boxes = list(_BOX.finditer(text))
    if boxes:
        answer, end = _last_boxes(text, boxes)
        answer = _correction(text[end:]) or answer
    elif (announced := _after_phrase(text)) is not None:
        answer = announced
    else:
        answer = _unmarked(text) if tagged is None else _asserted(text) or text
    answer = _unwrapped(answer) if len(answer) <= MAX_ANSWER_CHARACTERS else ""
    return answer or None


def _tagged(reply: str) -> str | None:
    """The content of the last answer tag; empty if it never closes."""
    tags = list(_ANSWER_TAG.finditer(reply))
    if not tags or (len(tags) == 1 and tags[0][1]):
        return None
    return reply[tags[-2].end() : tags[-1].start()].strip() if tags[-1][1] else ""


def _last_boxes(text: str, boxes: list[re.Match[str]]) -> tuple[str, int]:
    """The last box and where it ends. Boxes listed with it belong to it, so that guesses earn nothing."""
    answer, end = _box(text, boxes[-1])
    contents, start = [_name_before(text, boxes[-1]) + answer], boxes[-1].start()
    for box in reversed(boxes[-50:-1]):
        content, box_end = _box(text, box)
        if box_end > start:
            break
        between = text[box_end:start]
        if len(between) > 40 or not _BETWEEN_LISTED_BOXES.fullmatch(between):
            break
        contents.insert(0, _name_before(text, box) + content)
        start = box.start()
    # "x = 5" and a bare "5" are one answer given twice.
    listed = [
        item
        for item in dict.fromkeys(contents)
        if not any(c.endswith((f"={item}", f"= {item}")) for c in contents)
    ]
    return ", ".join(listed) if answer and len(listed) > 1 else answer, end


def _name_before(text: str, box: re.Match[str]) -> str:
    name = _NAME_BEFORE_BOX.search(text, max(box.start() - 10, 0), box.start())
    return name[0] if name else ""


def _box(text: str, box: re.Match[str]) -> tuple[str, int]:
    if box["bare"]:
        return box["bare"], box.end()
    close = closing_brace(text, box.end(), within=MAX_ANSWER_CHARACTERS + 2)
    return ("", len(text)) if close is None else (text[box.end() + 1 : close].strip(), close + 1)


def _correction(text: str) -> str | None:
    """A value that the text after a box announces in its place. Checking or explaining it does not count."""
    value = _after_phrase(text, only_sure=True)
    if not value or not _LOOKS_MATHEMATICAL.match(value):
        return None
    leading = _LEADING_VALUE.match(value)
    return leading[0] if leading and _PROSE.search(value) and not _DOUBT.search(value) else value


def _after_phrase(text: str, only_sure: bool = False) -> str | None:
    phrases = [
        phrase
        for phrase in _PHRASE.finditer(text)
        if (phrase["sure"] or not only_sure) and not _NUMBERED_STEPS.match(text, phrase.end())
    ]
    if not phrases:
        return None
    phrase = phrases[-1]
    if _NOT_COMMITTED.search(text, max(phrase.start() - 40, 0), phrase.start()):
        return None
    rest = text[phrase.end() :].lstrip(" \t\n*:")[: 2 * MAX_ANSWER_CHARACTERS]
    if display := _DISPLAY.match(rest):
        return display[0]
    sentence = _EXPLANATION.split(_SENTENCE_END.split(rest, maxsplit=1)[0], maxsplit=1)[0]
    return _asserted(sentence) or sentence


def _unmarked(text: str) -> str:
    """A bare answer, or what the closing sentence asserts; never just the last number seen."""
    tail = text[-2 * MAX_ANSWER_CHARACTERS :]
    sentences = [sentence for sentence in _SENTENCE_END.split(tail) if sentence.strip()]
    if not sentences:
        return ""
    is_bare = _DISPLAY.fullmatch(tail) or (len(sentences) == 1 and not _PROSE.search(tail))
    return _asserted(sentences[-1].strip()) or (text if is_bare else "")


def _asserted(sentence: str) -> str:
    *subject, value = _ASSERTION.split(sentence)
    if not subject or _DOUBT.search(sentence) or _LOOKS_MATHEMATICAL.match(sentence):
        return ""
    return value if _LOOKS_MATHEMATICAL.match(value.lstrip("* ")) else ""


def _unwrapped(answer: str) -> str:
    answer = answer.strip(" \t\n`").removesuffix(".").removeprefix("**").removesuffix("**").removesuffix(".")
    for opening, closing in (("$$", "$$"), ("$", "$"), (r"\(", r"\)"), (r"\[", r"\]")):
        inside = answer[len(opening) : -len(closing)]
        if answer.startswith(opening) and answer.endswith(closing) and closing not in inside:
            return inside.strip()
    return answer.strip()
