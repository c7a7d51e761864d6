"""The file that holds `builtin`'s weights: ours, or one from `manyways calibrate`."""

from importlib.resources import files
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, ValidationError, model_validator

from manyways.errors import Unavailable
from manyways.wire.validation import Checked

TextKind = Literal["worked", "prose", "close_prose", "short"]

SIGNALS: dict[TextKind, tuple[str, ...]] = {
    "worked": (
        *("words", "phrases", "values", "order_of_values", "symbols", "shared_formulas"),
        *("techniques", "neighbours"),
    ),
    "prose": ("rare_words", "rare_words_both_ways"),
    "close_prose": ("rare_words", "rare_words_both_ways", "sentences"),
    "short": ("meaning", "meaning_beyond_prompt", "rare_words"),
}


class PairModel(Checked):
    """P(two responses differ) = sigmoid(intercept + the weighted sum of their signals)."""

    intercept: float
    weights: dict[str, float]
    threshold: Annotated[float, Field(ge=0, le=1)]
    """Clusters stay apart if that probability between them is above this."""


class Calibration(Checked):
    format_version: Literal[2]
    embedding_model: str
    """The one that `short` and `close_prose` were fitted with."""
    kinds: dict[TextKind, PairModel]

    @model_validator(mode="after")
    def _check_signals(self) -> Self:
        for kind, signals in SIGNALS.items():
            if kind not in self.kinds or set(self.kinds[kind].weights) != set(signals):
                raise ValueError(f"the kind {kind!r} needs weights for {', '.join(signals)}")
        return self


def load_calibration(path: Path | None = None) -> Calibration:
    source = path or files("manyways_service.partition.pairs").joinpath("calibration.json")
    try:
        return Calibration.model_validate_json(source.read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeError) as error:
        cause = str(error)
    except ValidationError as error:
        fault = error.errors()[0]
        cause = f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}".removeprefix(": ")
    raise Unavailable("startup_failed", f"Could not load the calibration {str(source)!r}: {cause}")
