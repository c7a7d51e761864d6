"""Field types that take what trainers really hold: arrays, tensors and broken Unicode."""

import math
import re
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, Field, PlainValidator

Item = TypeVar("Item")

_SURROGATE = re.compile("[\ud800-\udfff]")


def plain(value: Any) -> Any:
    """Turn a NumPy, pandas or torch value into a Python one, without importing those libraries."""
    return value.tolist() if hasattr(value, "tolist") else value


def _repair(value: Any) -> Any:
    if isinstance(value, str) and not value.isascii() and _SURROGATE.search(value):
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return value


def _ordered(value: Any) -> Any:
    if isinstance(value, set | frozenset):
        raise ValueError("Input should be a list: a set has no order")
    value = plain(value)
    return [plain(item) for item in value] if isinstance(value, list | tuple) else value


def _nan_as_null(value: Any) -> Any:
    return None if isinstance(value, float) and math.isnan(value) else value


def _label(value: Any) -> Any:
    value = plain(value)
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise ValueError("Input should be a string or an integer")
    return _repair(value)


def _reference(value: Any) -> Any:
    value = _ordered(value)
    items = value if isinstance(value, list) else [value]
    for item in items:
        is_number = type(item) is int or (isinstance(item, float) and math.isfinite(item))
        if not (is_number or isinstance(item, str)):
            raise ValueError("Input should be a string, a finite number, or a list of them")
    return [_repair(item) for item in items] if isinstance(value, list) else _repair(value)


Scalar = str | int | float

Text = Annotated[str, Field(strict=True), BeforeValidator(_repair)]
Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Reward = Annotated[Number | None, BeforeValidator(_nan_as_null)]
Column = Annotated[list[Item], Field(fail_fast=True), BeforeValidator(_ordered)]
Label = Annotated[str | int, PlainValidator(_label, json_schema_input_type=str | int)]
Reference = Annotated[
    Scalar | list[Scalar], PlainValidator(_reference, json_schema_input_type=Scalar | list[Scalar])
]
