"""Answers in words: yes and no, "no solutions", "infinitely many", "Alice wins"."""

import re

from manyways_service.notation.spelling import respell
from manyways_service.verify.math.question import Question

_NEGATION = re.compile(
    r"\b(?:not|no|never|cannot|none|neither|impossible|false|incorrect|fails?|non-?existent)\b|n't",
    re.IGNORECASE,
)
_HEDGE = re.compile(
    r"\b(?:maybe|perhaps|might|either|unknown|unclear|depends|yes,? (?:or|and) no|true or false"
    r"|determined?|to (?:tell|say|know)|no idea|not sure|for me|possible that)\b"
)
_OPENS_WITH_VERDICT = re.compile(r"(?:(yes|true|correct)|no|false|incorrect)(?:$| ?[-,.;:!(])")
_SAYS_IF_POSSIBLE = re.compile(r"\b(?:exists?|(?:im)?possible|can|cannot|can't|no such|true|false|holds?)\b")
_NOTHING = re.compile(
    r"\\\{ ?\\\}|none|(?:the )?(?:empty|null) set|dne|undefined|(?:\w+ ){0,6}(?:does|do) not exist"
    r"|(?:(?:there|it|the \w+) (?:is|are|has|have|exists?) )?no (?:such .{1,60}"
    r"|(?:(?:real|integer|integral|positive|natural|rational|possible|valid|number) ){0,3}"
    r"(?:solutions?|roots?|values?|pairs?|triples?|functions?|integers?|numbers?)(?: exists?"
    r"| (?:in|for|to|sat).*)?)"
)
_ENDLESS = re.compile(
    r"\+? ?\\infty|(?:there (?:are|exist) )?(?:infinitely many|an infinite number)(?: [a-z]+)*|infinite"
)
_FILLER = frozenset(
    (
        "the a an is are was will be has have it its of to that this so thus therefore hence answer always"
        " can must win wins winner winning strategy player game force guarantee who s with"
    ).split()
)
_KINDS = frozenset(
    {"triangle", "function", "number", "angle", "shape", "sequence", "serie", "graph", "curve"}
)
_LOSES = re.compile(r"\b(?:los[est]\w*|beaten|defeated)\b")


def same_wording(answer: str, reference: str, question: Question, reference_has_value: bool) -> bool:
    given, expected = _plain(answer), _plain(reference)
    if _HEDGE.search(given):
        return False
    if len(verdicts := _several_verdicts(expected)) > 1 or len(_several_verdicts(given)) > 1:
        return verdicts == _several_verdicts(given)
    if _NOTHING.fullmatch(expected) and (_NOTHING.fullmatch(given) or given in ("no", "impossible")):
        return True
    if _ENDLESS.fullmatch(expected):
        return bool(_ENDLESS.fullmatch(given))
    if reference_has_value and not _OPENS_WITH_VERDICT.match(expected):
        return False
    if (verdict := _yes_or_no(expected, question)) is not None and _is_a_verdict(expected, question):
        # "Yes, 12" is not answered by "yes" alone, but an example after "yes" need not be repeated.
        has_a_second_part = reference_has_value and not re.search(
            r"example|e\.g|such as|instance|take", expected
        )
        return not has_a_second_part and verdict == _yes_or_no(given, question)
    return _same_words(answer, reference)


def contradicts(answer: str, reference: str) -> bool:
    """ "Yes, 12" against "No, 12"."""
    verdicts = [_OPENS_WITH_VERDICT.match(_plain(text)) for text in (answer, reference)]
    return (
        bool(verdicts[0] and verdicts[1]) and len({bool(verdict and verdict[1]) for verdict in verdicts}) > 1
    )


def _several_verdicts(text: str) -> list[bool]:
    """For "(a) yes, (b) no"."""
    words = re.findall(r"\w{2,}", text.replace("and", "").replace("part", ""))
    return [word in ("yes", "true") for word in words] if set(words) <= {"yes", "no", "true", "false"} else []


def _plain(text: str) -> str:
    return respell(text).casefold().strip(" .!\"'")


def _is_a_verdict(reference: str, question: Question) -> bool:
    return (
        bool(_OPENS_WITH_VERDICT.match(reference) or _SAYS_IF_POSSIBLE.search(reference))
        and "win" not in reference
    )


def _yes_or_no(text: str, question: Question) -> bool | None:
    if opening := _OPENS_WITH_VERDICT.match(text):
        then = re.match(r"\W*(?:it is|it's) (im|not )?possible", text[opening.end() :])
        return None if then and bool(then[1]) == bool(opening[1]) else bool(opening[1])
    claim = re.split(r",? (?:such that|that|for which|with|which|because|since|so)\b", text)[0]
    asked = _words(re.split(r"[.!] ", question.text.strip())[-1])
    own = _words(claim)
    restates_the_question = question.text.rstrip().endswith("?") and own and 2 * len(own & asked) > len(own)
    if not (_SAYS_IF_POSSIBLE.search(claim) or restates_the_question or _NOTHING.fullmatch(text)):
        return None
    return len(_NEGATION.findall(claim)) % 2 == 0 and not _NOTHING.fullmatch(text)


def _words(text: str) -> set[str]:
    text = _NEGATION.sub(" ", text.casefold())
    return {word.removesuffix("s") or word for word in re.findall(r"\w+", text) if word not in _FILLER}


def _same_words(answer: str, reference: str) -> bool:
    given, expected = (re.sub(r" ?\(the [a-z ]+\)", "", respell(text)) for text in (answer, reference))
    if re.search(r"[-+*/^=<>\\]", re.sub(r"(?<=[a-z]{2})-(?=[a-z]{2})", " ", given + " " + expected)):
        return False  # Notation that could not be read is compared only as it is written.
    if any(bool(cue.search(given)) != bool(cue.search(expected)) for cue in (_NEGATION, _LOSES)):
        return False
    own, other = _words(given), _words(expected)
    names = [
        [w for w in re.findall(r"\b[A-Z]\w*|\d+", text) if w.casefold() in own & other]
        for text in (given, expected)
    ]
    if (
        not own
        or not re.search(r"[^\W\d]{2}", expected)
        or not other
        or (min(map(len, names)) > 1 and names[0] != names[1])
    ):
        return False  # "Alice beats Bob" is not "Bob beats Alice".
    # A reference may be a sentence about the one it names: "Petya gets the last one".
    subject = re.match(r"([A-Z][a-z]+) (?:will |can |has |\w+s\b)", expected)
    if own == other or (subject and own == _words(subject[1])):
        return True
    # Any other extra word could be a second guess.
    predicate = _words(re.split(r"\b(?:is|are|be) ", given)[-1]) if " or " not in given else own
    return other in (predicate, own - _KINDS, predicate - _KINDS) and not re.search(r",|\band\b", given)
