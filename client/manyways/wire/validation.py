"""Validation whose errors name the field and suggest the nearest name."""

import difflib
from collections.abc import Iterable
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from manyways.errors import InvalidRequest

Model = TypeVar("Model", bound=BaseModel)


def unknown_name(kind: str, name: object, known: Iterable[str]) -> str:
    shown, names = str(name)[:60], sorted(known)
    nearest = difflib.get_close_matches(shown.lower(), names, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return f"Unknown {kind} {shown!r}.{hint} Known: {', '.join(names) or 'none'}."


class FieldProblem(ValueError):
    """Lets a check on a whole model blame one of its fields."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


class Checked(BaseModel):
    """A model that refuses unknown fields, NaN and infinity."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_fields(cls, data: Any) -> Any:
        if isinstance(data, dict):
            known = cls.model_fields
            for name in data:
                if name not in known:
                    raise FieldProblem(ascii(str(name)[:60])[1:-1], unknown_name("field", name, known))
        return data


def validate(model: type[Model], data: object, at: str = "") -> Model:
    """Build `model`, or raise `InvalidRequest` for the first fault. `at` is the path of `data`."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        fault = error.errors(include_input=False, include_url=False)[0]
    cause = fault.get("ctx", {}).get("error")
    steps = [*fault["loc"], cause.field] if isinstance(cause, FieldProblem) else fault["loc"]
    # The tags of union members are in angle brackets, and are no part of the path.
    path = at + "".join(f"[{s}]" if isinstance(s, int) else f".{s}" for s in steps if str(s)[:1] != "<")
    message = "Input should be an object" if fault["type"] == "model_type" else str(cause or fault["msg"])
    raise InvalidRequest("invalid_request", message, path.lstrip(".") or None)
