"""The final answer that a reply commits to. Every scan is linear in the length of the reply."""

import re

from manyways_service.notation.braces import closing_brace

MAX_ANSWER_CHARACTERS = 1000

_BOX = re.compile(r"\\(?:boxed|fbox) {0,3}(?:(?=\{)|(?<= )(?P<bare>[^\s$]{1,100}))")
_BETWEEN_LISTED_BOXES = re.compile(r"(?:[\s$,;]|\\[()\[\], ]|\\q?quad|\\text\{|\}|and|or|[a-z] ?=)*")
_ANSWER_TAG = re.compile(r"<(/?)answer>", re.IGNORECASE)
_PHRASE = re.compile(
    r"(?i:\banswer\**(?: is\b\**:?| ?[:：])|^[#* ]{0,8}final answer\**$)"
    r"|^A:|(?<!#)####(?= ?[-$\d][^\n ]{0,60} {0,9}$)",
    re.MULTILINE,
)
_SENTENCE_END = re.compile(r"(?<!\\)[.。](?:\*\*)?(?:\s|$)|\n")
_EXPLANATION = re.compile(r",? \(?(?:because|since|which)\b")
_DISPLAY = re.compile(r"\$\$.*?\$\$|\\\[.*?\\\]", re.DOTALL)
_LOOKS_MATHEMATICAL = re.compile(r"[-−$\\(\d]")
_ASSERTION = re.compile(r"\b(?:is|are|equals) ")
_DOUBT = re.compile(r"\b(?:not|never|cannot|maybe|perhaps|might|could|if|whether|what|or)\b|n't|\?", re.I)
_PROSE = re.compile(r"(?<![\\a-z])[a-z]{2,},? [a-z]{2,}", re.IGNORECASE)


def final_answer(reply: str) -> str | None:
    tagged = _tagged(reply)
    text = reply if tagged is None else tagged
    boxes = list(_BOX.finditer(text))
    if boxes:
        answer, end = _last_boxes(text, boxes)
        correction = _after_phrase(text[end:])
        if correction and _LOOKS_MATHEMATICAL.match(correction) and not _PROSE.search(correction):
            answer = correction
    elif (announced := _after_phrase(text)) is not None:
        answer = announced
    else:
        answer = _unmarked(text) if tagged is None else tagged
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
    contents, start = [answer], boxes[-1].start()
    for box in reversed(boxes[-50:-1]):
        content, box_end = _box(text, box)
        if box_end > start:
            break
        between = text[box_end:start]
        if len(between) > 40 or not _BETWEEN_LISTED_BOXES.fullmatch(between):
            break
        contents.insert(0, content)
        start = box.start()
    return ", ".join(dict.fromkeys(contents)) if answer else "", end


def _box(text: str, box: re.Match[str]) -> tuple[str, int]:
    if box["bare"]:
        return box["bare"], box.end()
    close = closing_brace(text, box.end(), within=MAX_ANSWER_CHARACTERS + 2)
    return ("", len(text)) if close is None else (text[box.end() + 1 : close].strip(), close + 1)


def _after_phrase(text: str) -> str | None:
    phrases = list(_PHRASE.finditer(text))
    if not phrases:
        return None
    rest = text[phrases[-1].end() :].lstrip(" \t\n*:")[: 2 * MAX_ANSWER_CHARACTERS]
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
    if _DISPLAY.fullmatch(tail) or (len(sentences) == 1 and not _PROSE.search(tail)):
        return text
    return _asserted(sentences[-1])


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
