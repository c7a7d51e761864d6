import math
import re
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from typing import Annotated, ClassVar

from pydantic import Field

from manyways.wire.values import Column
from manyways_service.notation.parse import parse
from manyways_service.notation.spelling import respell
from manyways_service.notation.tree import Node, Unreadable
from manyways_service.records import Runtime
from manyways_service.verify.rules import Attempt, Inspection, RuleVerifier

_TARGET = re.compile(r"\s*-?[0-9]{1,30}(?:\.[0-9]{1,30}|/[1-9][0-9]{0,30})?\s*")
_ARITHMETIC = re.compile(r"(?:[0-9 +*/()\[\]{}-]|\\frac)+")
# 3 1/2 and 3(1 + 2) hide an operation, and a leading zero a digit.
_HIDDEN_OPERATION = re.compile(r"[\d)\]] *(?:[(\[]|\\[dt]?frac)|[)\]] *\d|\d +\d|(?<![\d,])0\d")


class Countdown(RuleVerifier):
    """An arithmetic expression whose exact value is the reference."""

    name: ClassVar[str] = "countdown"

    numbers: Annotated[Column[Annotated[int, Field(ge=0)]], Field(min_length=1, max_length=100)] | None = None
    """The numbers to use, each once. If not given, any whole numbers will do."""
    use_all: bool = True
    """If false, some of `numbers` may be left out."""
    operators: str = Field(default="+-*/", pattern=r"^[-+*/]+$")
    operands: int | None = Field(default=None, ge=1)
    """How many numbers the expression must have."""
    largest: int | None = Field(default=None, ge=0)
    """The largest number that it may use."""

    async def inspect(self, reference: str, prompt: str, runtime: Runtime) -> Inspection:
        return Inspection(True) if _TARGET.fullmatch(reference) else Inspection(False, "is not a number")

    async def accepts(self, attempt: Attempt, references: Sequence[str], runtime: Runtime) -> bool:
        return await runtime.remembered(
            self._reaches, attempt.answer, [Fraction(target) for target in references]
        )

    def _reaches(self, answer: str, targets: list[Fraction]) -> bool:
        sides = [
            side.strip() for side in re.sub(r"(?<=[\d)]) ?[xX] ?(?=[\d(])", "*", respell(answer)).split("=")
        ]
        if len(sides) > 1 and _TARGET.fullmatch(sides[0]):
            sides.reverse()
        if not _ARITHMETIC.fullmatch(sides[0]) or _HIDDEN_OPERATION.search(answer):
            return False
        try:
            tree = parse(sides[0])
            value = self._value(tree)
        except (Unreadable, ZeroDivisionError):
            return False
        claims_another = len(sides) > 1 and not (
            _TARGET.fullmatch(sides[-1]) and Fraction(sides[-1]) == value
        )
        used = [int(node.text) for node in tree.walk() if node.kind == "number"]
        return value in targets and not claims_another and self._may_use(used)

    def _value(self, node: Node) -> Fraction:
        values = [self._value(child) for child in node.children]
        needed = {"negative": "-", "reciprocal": "/"}.get(node.kind, "")
        if node.kind in ("sum", "product"):
            operator, inverse = ("+", "negative") if node.kind == "sum" else ("*", "reciprocal")
            needed = operator if any(child.kind != inverse for child in node.children[1:]) else ""
        if needed not in self.operators:
            raise Unreadable("it uses an operator that is not allowed")
        match node.kind:
            case "number":
                return Fraction(int(node.text))
            case "sum":
                return sum(values, Fraction(0))
            case "product" if not node.text:
                return math.prod(values, start=Fraction(1))
            case "negative":
                return -values[0]
            case "reciprocal":
                return 1 / values[0]
        raise Unreadable("it is not plain arithmetic")

    def _may_use(self, used: list[int]) -> bool:
        if self.operands not in (None, len(used)) or (self.largest is not None and max(used) > self.largest):
            return False
        if self.numbers is None:
            return len(used) > 1  # The target alone is no way of reaching it.
        return (
            Counter(used) == Counter(self.numbers) if self.use_all else Counter(used) <= Counter(self.numbers)
        )
