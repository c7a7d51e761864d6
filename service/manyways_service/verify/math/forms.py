"""Forms that a prompt can ask for: factored, expanded, in lowest terms, as a decimal."""

import math
import re
from collections.abc import Callable

from manyways_service.notation.tree import Node, is_plain_number, kinds, operands, variables


def lacks_the_form_asked_for(answer: Node, reference: Node, prompt: str) -> bool:
    """Only a form that the reference has is required, which guards against misreading the prompt."""
    if re.search(r"(?:^|[.:] )(?:completely |fully )?factor(?:i[sz]e)?\b", prompt):
        is_unfactored = _unsigned(answer).kind == "sum" and _unsigned(reference).kind != "sum"
        return is_unfactored or _factors(answer) < _factors(reference)
    return any(re.search(cue, prompt) and has(reference) and not has(answer) for cue, has in _FORMS)


def _unsigned(node: Node) -> Node:
    return _unsigned(node.children[0]) if node.kind == "negative" else node


def _factors(node: Node) -> int:
    """How many different factors have a variable in them."""
    parts = {_unsigned(part) for part in operands(_unsigned(node), "product") if variables(part)}
    bases = {part.children[0] if part.kind == "power" else part for part in parts}
    return len(bases)


def _is_expanded(node: Node) -> bool:
    return not any(variables(part) and part.kind == "sum" for child in node.children for part in child.walk())


def _is_in_lowest_terms(node: Node) -> bool:
    numbers = [part.text for part in node.walk() if part.kind == "number"]
    is_a_fraction = is_plain_number(node) and len(numbers) == 2 and all(map(str.isdecimal, numbers))
    return not is_a_fraction or math.gcd(*map(int, numbers)) == 1


def _is_scientific(node: Node) -> bool:
    return any(
        part.kind == "power" or (part.kind == "number" and "e" in part.text.lower()) for part in node.walk()
    )


_FORMS: list[tuple[str, Callable[[Node], bool]]] = [
    (r"(?:^|[.:] )expand\b", _is_expanded),
    (r"\b(?:simplify|reduce|lowest terms|simplest form)\b", _is_in_lowest_terms),
    (r"\b(?:in|to|using) scientific notation", _is_scientific),
    (
        r"\b(?:write|convert|express)\b[^.]*\d[^.]* (?:as|to|into) a decimal",
        lambda n: "reciprocal" not in kinds(n),
    ),
    (r"\b(?:write|convert|express)\b[^.]*\d.* (?:as|to|into) a fraction", lambda n: "reciprocal" in kinds(n)),
]
