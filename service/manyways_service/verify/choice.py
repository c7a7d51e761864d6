import functools
import re
import string
from collections.abc import Sequence
from typing import ClassVar

from manyways_service.notation.spelling import respell
from manyways_service.records import Runtime
from manyways_service.verify.quantity.compare import Quantities
from manyways_service.verify.quantity.verifier import matches as same_quantity
from manyways_service.verify.rules import Attempt, Inspection, RuleVerifier, basic_fault

_LABEL = re.compile(
    r"(?:\\(?:textbf|text|mathrm|mathbf)\{ ?\(?(?P<styled>[A-Z])[).:]* ?\\? ?\}"
    r"|(?<![^\s$*>])(?:\((?P<round>[A-Za-z])\)|\[(?P<square>[A-Z])\]"
    r"|(?:Option )?(?P<plain>[A-Za-z])(?:\)|[.:：、](?![a-z]\.))))"
)
_DRESSED = r"[(\[]([A-Za-z])[)\]]|([A-Z])(?![\w'’])|([a-z])(?:\)|$)"
_FIRST_LETTER = re.compile(
    rf"(?i:(?:the )?(?:correct |best )?(?:options?|choices?|letter|answer):? )?(?:{_DRESSED})"
)
_NEXT_LETTER = re.compile(
    r"[ .]*(?:[,;/&+]|\band\b|(?P<or>\bor\b)| (?=\(?[A-Z]\)?(?: \(?[A-Z]\b|$)))+ ?(?:and "
    rf"|(?P<or_after>or ))?(?:option )?(?:{_DRESSED})"
)
_SECOND_GUESS = re.compile(
    r"\b(?:or|and|maybe|possibly|perhaps)(?: possibly| maybe| perhaps| option)* (?:\([A-J]\)"
    r"|[B-J][.)]?(?:$|\) ))"
)
_DENIED = re.compile(r"\W*(?:or|(?:is|are|seems) (?:not|incorrect|wrong|false))\b")


class Choice(RuleVerifier):
    """The option that the response picks, by its letter or its text. The options are read from the prompt."""

    name: ClassVar[str] = "choice"

    async def inspect(self, reference: str, prompt: str, runtime: Runtime) -> Inspection:
        return await runtime.isolated(_inspect, reference, prompt)

    async def accepts(self, attempt: Attempt, references: Sequence[str], runtime: Runtime) -> bool:
        return await runtime.isolated(_accepts, attempt, references)


def _inspect(reference: str, prompt: str) -> Inspection:
    if fault := basic_fault(reference):
        return Inspection(False, fault)
    options = _options(prompt)
    if not (letters := _chosen(reference, options)):
        return Inspection(False, "is neither a letter nor the text of one of the prompt's options")
    if options and not letters <= options.keys():
        return Inspection(True, f"is not among the options found in the prompt, A to {max(options)}")
    return Inspection(True)


def _accepts(attempt: Attempt, references: Sequence[str]) -> bool:
    options = _options(attempt.prompt)
    return _chosen(attempt.answer, options) in [_chosen(reference, options) for reference in references]


@functools.lru_cache(maxsize=64)
def _options(prompt: str) -> dict[str, str]:
    """The last run of labels A, B, C... in one style, since a prompt may open with worked examples."""
    runs: dict[tuple[str | None, bool], list[re.Match[str]]] = {}
    best: list[re.Match[str]] = []
    for label in _LABEL.finditer(prompt[-20_000:]):
        letter = label[label.lastindex or 0]
        style = label.lastgroup, letter.isupper()
        run = runs[style] = [] if letter in "Aa" else runs.get(style, [])
        if len(run) < 26 and letter.upper() == string.ascii_uppercase[len(run)]:
            run.append(label)
            # "Answer with (A) or (B)" at the end is no list of options.
            if (
                len(run) > 1
                and len(label.string[run[-2].end() : label.start()].strip(" ,/").removesuffix("or")) > 0
            ):
                best = run
    ends = [label.start() for label in best[1:]] + [None]
    texts = (
        label.string[label.end() : end].strip().split("\n")[0] for label, end in zip(best, ends, strict=False)
    )
    return dict(
        zip(
            string.ascii_uppercase, (re.sub(r"\\q?quad|\$$", "", text[:1000]) for text in texts), strict=False
        )
    )


def _plain(text: str) -> str:
    return re.sub(r"^(?:the|an?) |[\s{}*\"']", "", respell(text).casefold().strip(" .:,;-"))


def _chosen(written: str, options: dict[str, str]) -> frozenset[str]:
    """Empty if it picks nothing, or hedges."""
    text = respell(written.replace("*", "")).strip("{}\"' ")
    by_text = frozenset(
        letter for letter, option in options.items() if _plain(option) == _plain(written) != ""
    )
    if re.fullmatch(r"[A-J]{2,6}", text) and list(text) == sorted(set(text)) and not by_text:
        return frozenset(text)
    first = _FIRST_LETTER.match(text)
    # "A weaker acid", "I and II" and "B cells" may be an option's text.
    is_a_word = first and first[2] and re.match(r" (?!and\b|or\b|is\b|because\b)[a-z]", text[first.end() :])
    is_label = (
        first and first.end() == len(text) and (not options or text.strip("()[]").upper()[-1] in options)
    )
    if not first or (not is_label and (by_text or (is_a_word and first[0] in "AI"))):
        return by_text if len(by_text) == 1 else _by_value(written, options)
    letters, end = {first[first.lastindex or 0].upper()}, first.end()
    while more := _NEXT_LETTER.match(text, end):
        if more["or"] or more["or_after"]:
            return frozenset()
        letters.add(more[more.lastindex or 0].upper())
        end = more.end()
    rest = text[end:]
    described = {
        letter
        for letter, option in options.items()
        if _plain(option) == _plain(re.sub(r"^\)? ?\((.*)\)$|^\)", r"\1", rest)) != ""
    }
    if described:
        return frozenset(letters if described & letters else ())
    return frozenset(() if _DENIED.match(rest) or _SECOND_GUESS.search(rest) else letters)


def _by_value(written: str, options: dict[str, str]) -> frozenset[str]:
    """0.5 for the option 1/2, or a claim that names one option and no other."""
    if re.search(r"\d", written):
        exactly = Quantities(tolerance=0, require_unit=False, prompt="")
        found = [
            letter
            for letter, option in options.items()
            if option and same_quantity(Attempt(written, ""), option, exactly)
        ]
    elif re.search(r"\b(?:not|or|except|than)\b|n't", written):
        found = []
    else:
        named = {
            letter: text for letter, text in options.items() if len(text) > 3 and _mentions(written, text)
        }
        found = [
            letter
            for letter, text in named.items()
            if all(_mentions(text, other) for other in named.values())
        ]
    return frozenset(found if len(found) == 1 else ())


def _mentions(text: str, option: str) -> bool:
    return bool(re.search(rf"(?<![\w-]){re.escape(option.strip(' .').casefold())}(?![\w-])", text.casefold()))
