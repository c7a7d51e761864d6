"""Rows from Parquet."""

import json
from collections.abc import Iterator
from typing import IO, Any

from manyways.extras import needs_extra
from manyways.rows.base import Fault, Row

_BATCH_ROWS = 64
_BUFFER_BYTES = 2**20


def parquet_rows(file: IO[bytes]) -> Iterator[Row]:
    with needs_extra("service"):
        import pyarrow
        import pyarrow.parquet

    number = 0
    try:
        table = pyarrow.parquet.ParquetFile(file, buffer_size=_BUFFER_BYTES, pre_buffer=False)
        with_json = [field for field in table.schema_arrow if "arrow.json" in str(field.type)]
        for batch in table.iter_batches(_BATCH_ROWS, use_threads=False):
            for cells in batch.to_pylist():
                cells |= {field.name: _decoded(cells[field.name], field.type) for field in with_json}
                number += 1
                yield Row(f"row {number}", cells)
    except (pyarrow.ArrowException, ValueError) as error:
        place = f"row {number + 1}" if number else None
        raise Fault(place, f"is not Parquet, or is damaged or cut short ({error})") from None


def _decoded(value: Any, kind: Any) -> Any:
    """`datasets` stores values of mixed types, such as TRL's chat messages, as JSON text."""
    if value is None:
        return None
    if getattr(kind, "extension_name", None) == "arrow.json":
        return json.loads(value)
    if isinstance(value, dict):
        return {field.name: _decoded(value[field.name], field.type) for field in kind}
    if isinstance(value, list) and hasattr(kind, "value_type"):
        return [_decoded(item, kind.value_type) for item in value]
    return value
