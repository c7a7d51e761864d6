"""What an answer says, whether in notation, in prose or in both."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from manyways_service.notation.clauses import values_in_prose
from manyways_service.notation.descriptions import described_set
from manyways_service.notation.number_words import words_as_notation
from manyways_service.notation.parse import parse
from manyways_service.notation.spelling import respell
from manyways_service.notation.tree import Node, Unreadable
from manyways_service.notation.words import Vocabulary

_CONDITION = re.compile(
    r",? ?\(?\b(?:for|where|with|whenever|provided|given(?! by)|such that)\b"
    r"|(?:, ?\(?| ?\()(?=[a-zA-Z](?:, ?[a-zA-Z])* ?(?:\\in ?\\(?:int|nat|rea|rat)|\\ne|= ?[01], ?[12],.*dots"
    r"|(?:is |are )?(?:an? |any )?(?:arbitrary|integer|real|constant|positive)))"
    r"| ?\((?=[^(),]*[<>][^(),]*\)$)"
)
_REMARK = re.compile(
    r",? ?\(?\b(?:(?:which is |and (?:it|this) is )?(?:attained|achieved|reached|occur(?:s|ring)?|obtained) "
    r"(?:only |exactly )?(?:at|when|by|for|if|with)|with equality|because|since|which|e\.g|i\.e|that is"
    r"|for example"
    r"|as (?:desired|required|claimed|shown)|(?:when|at)(?= \(?[a-z](?:, ?[a-z])*\)? ?=)"
    r"|(?<=[a-z]{2}s )(?:that|who|whose|between|satisfying|such that)|(?<=ways )to|including"
    r"|and (?:all|both|each)(?: of)?(?: th[eo]se| them)? (?:work|satisf)\w*)\b"
    r"| \((?:about|approximately|or about|\\approx|=)"
)
_OPENING = re.compile(r"^(?:yes|so|thus|hence|therefore|finally|answer)\b[,:;.]? ", re.IGNORECASE)
_TAKES_BACK = re.compile(r"\b(?:wrong|incorrect|mistake|or (?:maybe|perhaps|possibly|else))\b")
_MAY_DESCRIBE = re.compile(r"\d ?\\n?mid| \((?:\\approx|=)")
_OPTION = re.compile(r"(?:\(([A-E])\)[:.]?|([A-E])[:.)]) (?![-+*/] |and\b|or\b)([^A-E(,].*)")
_PART_LABEL = re.compile(r"(?:^\(?|(?<=[ ;,])\(|(?<=; ))(?:[a-e1-6]|i{1,3})\):? (?![-+*/=] )")
_CASES = re.compile(r"\\begin\{d?cases\}(.*)\\end\{d?cases\}")
_CASE = re.compile(r"(.+?),? ?(?:& ?(?:(?:if|for|when)\b)?|\b(?:if|for|when)\b|(?=\botherwise))(.+)")
_BETWEEN_CASES = re.compile(r"[,;] ?(?:and |or )?|\band\b(?=.*\b(?:if|for|when|otherwise)\b)")
_NAME = re.compile(r"[a-zA-Z](?:_\S+|\([a-z]\))? ?=")
_COMMA_PAIR = re.compile(r"-?\d+,\d+")


@dataclass(frozen=True)
class Reading:
    tree: Node
    condition: str = ""
    """What follows the value: "for all x", "where c is a constant"."""


def read(written: str, variables: frozenset[str] = frozenset()) -> list[Reading]:
    """Each way in which the text can be read whole, the likeliest first. `variables` are the prompt's."""
    vocabulary = Vocabulary.of(written, variables)
    text = respell(written).rpartition(r"\implies")[2].strip()
    if option := _OPTION.fullmatch(text):
        return [Reading(parse(option[1] or option[2])), *_read(option[3], vocabulary)]
    if re.match(r"\(?[a1i]\)", text) and len(parts := _PART_LABEL.split(text)) > 2 and not parts[0]:
        values = [_read(part.strip(" ,;.").removesuffix(" and"), vocabulary) for part in parts[1:]]
        return [Reading(Node("brackets", tuple(v[0].tree for v in values), "()"))] if all(values) else []
    return _read(text, vocabulary)


def _read(text: str, vocabulary: Vocabulary) -> list[Reading]:
    if spans := vocabulary.word_spans(text):
        text = words_as_notation(_OPENING.sub("", text))
    attempts = (
        _in_prose(text, vocabulary)
        if spans or _CONDITION.search(text) or _MAY_DESCRIBE.search(text)
        else iter(())
    )
    readings = []
    for attempt, condition in (*attempts, (lambda: _notation(text, vocabulary), "")):
        with suppress(Unreadable):
            readings.append(Reading(attempt(), condition))
    return list(dict.fromkeys(readings))


def other_comma_readings(written: str) -> list[Reading]:
    """ "30,150" may also be a list, and "2,5" a decimal."""
    text = written.strip("$ ")
    if not _COMMA_PAIR.fullmatch(text):
        return []
    is_thousands = "," not in respell(text)
    return read(text.replace(",", ", " if is_thousands else "."))


def _notation(text: str, vocabulary: Vocabulary) -> Node:
    if cases := _CASES.search(text):
        rows = [row for row in cases[1].split(r"\row") if row.strip()]
        is_system = not any(_CASE.fullmatch(row) for row in rows)
        inside = parse(", ".join(rows)) if is_system else _cases(rows, vocabulary)
        return _named(text[: cases.start()], inside)
    # Read as products of variables, "listen" and "silent" would be equal. But "3 mg" may be 3·m·g.
    for start, end in vocabulary.word_spans(text):
        word = text[start:end]
        may_be_variables = len(word) < 3 and start > 0 and word not in vocabulary.marked
        if word not in ("and", "or") and not may_be_variables:
            raise Unreadable("it has words in it")
    return parse(text.removeprefix(r"\approx").removeprefix("="))


def _in_prose(text: str, vocabulary: Vocabulary) -> Iterator[tuple[Callable[[], Node], str]]:
    if _TAKES_BACK.search(text):
        return
    yield lambda: _cases_in_prose(text, vocabulary), ""
    yield lambda: described_set(text), ""
    remark = _REMARK.search(text)
    claim = text[: remark.start()] if remark and _has_value(text[: remark.start()], vocabulary) else text
    body, condition = _without_conditions(claim, vocabulary)
    yield lambda: _value(body, vocabulary), condition


def _has_value(text: str, vocabulary: Vocabulary) -> bool:
    try:
        _value(text, vocabulary)
    except Unreadable:
        return False
    return True


def _without_conditions(text: str, vocabulary: Vocabulary) -> tuple[str, str]:
    """In "f(x) = 0 for all x or f(x) = x for all x", the values and the conditions alternate."""
    for condition in list(_CONDITION.finditer(text))[:6]:
        body, rest = text[: condition.start()], text[condition.start() :]
        further = re.search(
            r"(?:[,;]|\b(?:and|or)\b) ?(?:and |or )?(?=[a-zA-Z] ?\([a-z]\) ?=|\([^()]*,)", rest
        )
        is_subject = re.search(
            r"\b(?:is|are) (?:exactly |given by )?(?:[-\d\\(]|[a-zA-Z](?:\(.\))? ?[-+=^/])", rest
        )
        if is_subject and vocabulary.word_spans(body[:4]) and not re.search(r"\b(?:is|are)\b", body):
            continue  # "The least n for which it works is 5".
        if not _has_value(body, vocabulary):
            continue
        if not further:
            return body, rest
        more, later = _without_conditions(rest[further.end() :], vocabulary)
        return f"{body} or {more}", rest[: further.start()] + later
    return text, ""


def _value(text: str, vocabulary: Vocabulary) -> Node:
    if all(text[start:end] in ("and", "or") for start, end in vocabulary.word_spans(text)):
        return _notation(text, vocabulary)
    return values_in_prose(text, vocabulary)


def _cases_in_prose(text: str, vocabulary: Vocabulary) -> Node:
    rows = [row for row in _BETWEEN_CASES.split(text) if row.strip()]
    if len(rows) < 2 or "for all" in text:
        raise Unreadable("it has no cases")
    name = _NAME.match(text)
    if name and name[0][1] == "(" and all(_NAME.match(row.strip()) for row in rows):
        return _named(name[0], _cases([_NAME.sub("", row, count=1) for row in rows], vocabulary))
    return _cases(
        [_NAME.sub("", row, count=1) if _NAME.match(row.strip()) else row for row in rows], vocabulary
    )


def _cases(rows: list[str], vocabulary: Vocabulary) -> Node:
    """Its children are the variable, and then each value with the set on which it holds."""
    children: list[Node] = []
    letters: set[str] = set()
    for row in rows:
        if not (case := _CASE.fullmatch(row.strip(" ,."))):
            raise Unreadable("a case has no condition")
        where = "real" if case[2].strip() in ("otherwise", "else") else case[2]
        children += [_value(case[1].strip(), vocabulary), described_set(where)]
        letters.update(re.findall(r"(?<![\\\w])(?!a [a-z]{3})[a-zA-Z]\b", where))
    if len(letters) != 1:
        raise Unreadable("its cases are not on one variable")
    return Node("cases", (parse(letters.pop()), *children))


def _named(before: str, value: Node) -> Node:
    name = before.strip().removesuffix("=")
    return Node("statement", (parse(name), value), "=") if name else value
