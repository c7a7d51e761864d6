"""Values in prose: "the maximum is 5 and the minimum is 2", "7 goats and 4 hens", "only x = 0"."""

import re
from dataclasses import dataclass

from manyways_service.notation.parse import listing, parse
from manyways_service.notation.tree import Node, Unreadable
from manyways_service.notation.words import Vocabulary, masked

# Beside a value, these change what is claimed, so they cannot be dropped as other words are.
_MODIFIERS = (
    r"or|not|no|nor|never|cannot|maybe|perhaps|possibly|probably|might|could|if|unless|except|but|than"
    r"|at (?:least|most)|(?:up|close) to|plus|minus|over|under|above|below|between|beyond|squared|cubed"
    r"|factorial"
    r"|times (?=\w+ (?:of|as))|halves|half|thirds"
    r"|(?:four|fif|six|seven|eigh|nin|ten|twelf|hundred|thousand)ths|mod"
    r"|\w+illions?|hundreds?|thousands?|dozens?|wrong|incorrect|false|impossible|fails?|so on|etc|root"
)
_MODIFIER_AFTER = re.compile(rf"\b(?:{_MODIFIERS})\b|n't", re.IGNORECASE)
_MODIFIER = re.compile(
    rf"\b(?:{_MODIFIERS}|twice|double|multiples?|divis\w+|factors? of|powers?|negative|opposite|reciprocal"
    r"|among|odd|even)\b|n't",
    re.IGNORECASE,
)
_NEGATION = re.compile(r"\b(?:not|cannot|never|if|whether)\b|n't", re.IGNORECASE)
_COPULA = re.compile(
    r"\b(?:is|are|was|were|be|equals?|becomes?|gives?|yields?|get|obtain|namely|given by|form|equal to"
    r"|measures|lies in)\b:?"
    r"|(?<=[a-z]{3})(?: \w{1,2})? ?:(?! ?\d+ ?=)|(?<=[a-zA-Z]{3})(?<!\\[a-z]{3})\)? ?(?:=|\\approx)",
)
_CLAIM = re.compile(
    r"\b(?:answers?|solutions?|minimum|maximum|smallest|largest|least|greatest|only|correct|right|larger"
    r"|greater|bigger|smaller)\b"
)
_SEPARATOR = re.compile(r"[(\[{]|[)\]}]|(?P<separator>[,;]? ?\b(?:and|or|while|as well as)\b|[,;])")
_PART_LABEL = re.compile(r"^ *(?:\(?(?:[a-e]|i{1,3})\)|\(\d\)|\d\))(?= +[^-+*/^=<> ]| -\S)")
_PERMUTATIONS = re.compile(
    r",? ?\(?(?:and|or|with|together with|along with|including|up to|in) (?:all |any |of |its |their |the "
    r"|some )*"
    r"(?P<cyclic>cyclic )?(?:permutations?|order(?:ing)?|rearrangements|symmetry)(?: thereof"
    r"| of \w+(?: \w+)?)?\)?$"
    r"|(?:all |any |the |a )*(?P<cyclic_before>cyclic )?permutations? of ",
    re.IGNORECASE,
)
_EXTREMES = {"max": r"\b(?:max\w*|largest|greatest)\b", "min": r"\b(?:min|minim\w+|smallest|least)\b"}
_EXPONENT = re.compile(r"(?<=[a-zA-Z.]) ?\^ ?(?:\{ ?-?\d ?\}|-?\d)")
_HAS_VALUE = re.compile(r"[\dv]")


@dataclass(frozen=True)
class _Text:
    text: str
    mask: str

    def __getitem__(self, span: slice) -> "_Text":
        return _Text(self.text[span], self.mask[span])

    @property
    def has_value(self) -> bool:
        return bool(_HAS_VALUE.search(self.mask)) or r"\{\}" in self.text

    @property
    def words(self) -> str:
        return "".join(c if m == "w" or c == "'" else " " for c, m in zip(self.text, self.mask, strict=True))


def values_in_prose(text: str, vocabulary: Vocabulary) -> Node:
    """Raises `Unreadable` unless each clause states one value, and its words leave that value as it is."""
    if permuted := _PERMUTATIONS.search(text):
        rest = values_in_prose(text[: permuted.start()] + " " + text[permuted.end() :], vocabulary)
        return Node(
            "permutations", (rest,), "cyclic" if permuted["cyclic"] or permuted["cyclic_before"] else ""
        )
    clauses, separators = _split(_Text(text, masked(text, vocabulary.word_spans(text))))
    first = next((at for at, clause in enumerate(clauses) if _after_copula(clause)), 0)
    opens_with_words = clauses[0].mask.lstrip().startswith("w")
    if not opens_with_words or any(_NEGATION.search(clause.words) for clause in clauses[:first]):
        first = 0
    while (
        first < len(clauses) - 1
        and not clauses[first].has_value
        and not _MODIFIER.search(clauses[first].text)
    ):
        first += 1
    while len(clauses) > first + 1 and clauses[-1].text.strip() in ("respectively", "only", "exactly"):
        del clauses[-1], separators[-1]
    several = len(clauses) - first > 1
    return listing([_item(clause, several) for clause in clauses[first:]], separators[first:])


def _split(whole: _Text) -> tuple[list[_Text], list[str]]:
    clauses, separators = [], []
    start = depth = 0
    for mark in _SEPARATOR.finditer(whole.text):
        if not mark["separator"]:
            depth += 1 if mark[0] in "([{" else -1
        elif depth == 0:
            clauses.append(whole[start : mark.start()])
            separators.append("or" if "or" in mark[0] else ";" if ";" in mark[0] else ",")
            start = mark.end()
    return [*clauses, whole[start:]], separators


def _after_copula(clause: _Text) -> int:
    """Where the value starts in "the sum is 5", or 0."""
    copulas = [
        m for m in _COPULA.finditer(clause.text) if "w" in clause.mask[max(m.start() - 2, 0) : m.end()]
    ]
    return next((copula.end() for copula in reversed(copulas) if clause[copula.end() :].has_value), 0)


def _item(clause: _Text, labelled: bool) -> Node:
    if label := _PART_LABEL.match(clause.text):
        clause = clause[label.end() :]
    cut = _after_copula(clause)
    subject, clause = clause[:cut], clause[cut:]
    if _NEGATION.search(subject.words[-25:]):
        raise Unreadable("it is negated")
    opening = re.match(r"(?:[ :\"']|w+(?:[-.']w+)*\.?)*", clause.mask)
    assert opening
    lead, clause = clause[: opening.end()], clause[opening.end() :]
    end = _end_of_value(clause.mask)
    value, tail = clause[:end], clause[end:]
    if _MODIFIER.search(lead.text) or not value.has_value:
        raise Unreadable("it has words in it")
    node = parse(value.text.strip(' :"').removeprefix("=").removeprefix(r"\approx"))
    if unit := _unit(tail):
        measured = node.children[-1] if node.kind == "statement" else node
        measure = Node("measure", (measured,), unit)
        node = (
            Node("statement", (*node.children[:-1], measure), node.text) if measured is not node else measure
        )
    name = _label(f"{subject.words} {lead.words}") if labelled else ""
    return Node("labelled", (node,), name) if name else node


def _end_of_value(mask: str) -> int:
    depth = 0
    for mark in re.finditer(r"\( ?w|[(\[{]|[)\]}]|w", mask):
        if depth == 0 and mark[0].endswith("w"):
            return mark.start()
        depth += (mark[0][0] in "([{") - (mark[0] in ")]}")
    return len(mask)


def _unit(tail: _Text) -> str:
    """The words after a value, up to where the sentence goes on."""
    if _MODIFIER_AFTER.search(tail.words):
        raise Unreadable("its words change its value")
    if _COPULA.match(tail.text.strip()) and not _CLAIM.search(tail.text):
        raise Unreadable("its value is only the subject")
    plain = _EXPONENT.sub(lambda power: " " * len(power[0]), tail.text)
    further = re.search(r"[\d=<>+\\]", plain)
    # "12 ways to pick 3" is 12, but "5 to 7" and "2 hours 30 minutes" are not 5 and 2.
    if further and len(re.findall("w+", tail.mask[: further.start()])) < 2:
        raise Unreadable("it has more than one value")
    return re.split(r"(?<=.) (?:of|to|in|that|for|at|on|from|is|are)\b|[(=<>+\\]", tail.text.strip(" ()"))[
        0
    ].strip()


def _label(words: str) -> str:
    for name, pattern in _EXTREMES.items():
        if re.search(pattern, words, re.IGNORECASE):
            return name
    nouns = re.findall(r"\b(?!(?:the|are|was|were|equals?|value|given)\b)[a-z]{3,}", words.lower())
    return nouns[-1] if nouns else ""
