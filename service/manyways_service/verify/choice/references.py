"""Which options a reference means. It is never guessed at, since a wrong guess pays a wrong option."""

import re

from manyways_service.verify.choice.options import Options, narrow, with_text, with_value
from manyways_service.verify.choice.picks import named_outright

_WHOLE_NUMBER = re.compile(r"(\d{1,2})(?:\.0+)?")
_LETTERS = re.compile(r"\[?\(?[A-Za-z]\)?(?:(?:[,;&+ ]|\band\b)++\(?[A-Za-z]\b\)?)+\]?")
_LETTER_AND_TEXT = re.compile(r"\(?([A-Z])(?:[):]|\.(?! ?[a-z])) ?(\S.*)", re.DOTALL)


class UnclearReference(Exception):
    """The message completes "The reference ..."."""


def meant(reference: str, options: Options, first_index: int | None) -> frozenset[str]:
    reference = narrow(reference).strip()
    if number := _WHOLE_NUMBER.fullmatch(reference):
        return _by_number(int(number[1]), options, first_index)
    by_text = with_text(reference, options)
    if reference in options and by_text and reference not in by_text:
        raise UnclearReference(
            f"is both a letter and the text of option {min(by_text)}: put the letter in parentheses"
        )
    if letters := named_outright(reference, options):
        return letters
    if _LETTERS.fullmatch(reference):
        return frozenset(letter.upper() for letter in re.findall(r"\b[A-Za-z]\b", reference))
    labelled = _LETTER_AND_TEXT.fullmatch(reference)
    if labelled and with_text(labelled[2], options) <= {labelled[1]}:
        return frozenset(labelled[1])
    if len(by_value := with_value(reference, options)) == 1:
        return by_value
    raise UnclearReference("is neither a letter nor the text of exactly one of the prompt's options")


def _by_number(number: int, options: Options, first_index: int | None) -> frozenset[str]:
    letters = "".join(options) or "ABCDEFGHIJ"
    by_index = {first: letters[number - first] for first in (0, 1) if 0 <= number - first < len(letters)}
    if first_index is not None:
        if first_index not in by_index:
            raise UnclearReference(f"is the index of no option, counting from {first_index}")
        return frozenset(by_index[first_index])
    by_value = with_text(str(number), options) or with_value(str(number), options)
    if len(by_value) == 1 and by_value.issuperset(by_index.values()):
        return by_value
    # Even 0 is not read as A, or a data set of indices would train on that one option alone.
    readings = [f"{letter} counting from {first}" for first, letter in by_index.items()]
    readings += [f"the text of {letter}" for letter in sorted(by_value)]
    if not by_index:
        raise UnclearReference("is neither an index nor the text of exactly one of the prompt's options")
    raise UnclearReference(
        f"may be an option's index ({', or '.join(readings)}): give the letter, or set `first_index`"
    )
