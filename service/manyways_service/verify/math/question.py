"""What the prompt says about how its answer is to be read."""

import functools
import re
from dataclasses import dataclass

from manyways_service.notation.reading import read
from manyways_service.notation.tree import Node

_LONGEST = 3000
_SPAN = re.compile(r"\$\$([^$]+)\$\$|\\\[(.+?)\\\]|\\\((.+?)\\\)|(?<!\\)\$([^$]+)\$(?!\d)", re.DOTALL)
_LETTER = re.compile(r"(?<![\\a-zA-Z'])(?<!\d )(?<!/)[a-zA-Z](?![a-zA-Z'])")
_LOWER_BOUND = re.compile(r"\bn ?(>=|≥|\\geq?(?:slant)?|>) ?(\d)\b")
_ASKS_TO_WORK_OUT = re.compile(
    r"\b(?:compute|calculate|evaluate|simplify|expand|factor(?:i[sz]e)?|solve|rationali[sz]e|reduce|express"
    r"|convert"
    r"|write|multiply|divide|add|what is|what's|value of|work out|find)\b[^.?!\d]{0,50}$",
    re.IGNORECASE,
)
_ASKS_FOR_AN_ORDER = re.compile(
    r"\b(?:(?:in|de)creasing|ascending|descending|that|this) order\b"
    r"|\bfrom (?:the )?(?:least|smallest|lowest|greatest|largest|highest) to\b"
)
_PLAIN_EXPRESSION = re.compile(
    r"(?:[-−+*/^()=<>×÷·√!²³ {}]|\d+(?:\.\d+)?|\\[a-z]+|\b(?:sqrt|sin|cos|tan|log|ln)"
    r"|(?<![a-zA-Z'])[a-z](?![a-zA-Z']))+"
)


@dataclass(frozen=True)
class Question:
    text: str

    @staticmethod
    @functools.lru_cache(maxsize=256)
    def of(prompt: str) -> "Question":
        return Question(prompt[-_LONGEST:])

    @functools.cached_property
    def variables(self) -> frozenset[str]:
        spans = " ".join("".join(groups) for groups in _SPAN.findall(self.text))
        in_spans = re.sub(r"\\(?:text|mathrm|mbox) ?\{[^{}]*\}|\\[a-zA-Z]+", " ", spans)
        in_prose = _LETTER.findall(re.sub(r"\b[aAI] (?=[a-z]{2})", "", _SPAN.sub(" ", self.text)))
        return frozenset(re.findall("[a-zA-Z]", in_spans) + in_prose)

    @functools.cached_property
    def fixes_an_order(self) -> bool:
        return bool(_ASKS_FOR_AN_ORDER.search(self.text[-300:]))

    @property
    def asks_for_a_range(self) -> bool:
        return bool(re.search(r"\b(?:inequality|interval|domain|range)\b", self.text))

    @property
    def is_about_integers(self) -> bool:
        return "integer" in self.text or "natural number" in self.text

    @functools.cached_property
    def least_integer(self) -> int | None:
        """Where the integers that it asks about start, if it says."""
        if bound := _LOWER_BOUND.search(self.text):
            return max(int(bound[2]) + (bound[1] == ">"), 1)
        return 1 if re.search(r"positive integer|natural number", self.text) else None

    @functools.cached_property
    def trees_to_work_out(self) -> list[Node]:
        """The expressions that follow "compute", "simplify" and the like, or that open the prompt."""
        spans = list(_SPAN.finditer(self.text)) or list(_PLAIN_EXPRESSION.finditer(self.text))
        found = []
        for span in spans:
            expression, before = span[span.lastindex or 0].strip(), self.text[: span.start()]
            is_asked = (
                _ASKS_TO_WORK_OUT.search(before[-70:]) or not before.strip() or expression.endswith("=")
            )
            if is_asked and 1 < len(expression) < 300:
                found.append(expression.rstrip("=?.,; "))
        return [reading.tree for expression in found[-4:] for reading in read(expression)[:1]]
