"""Rows from a file or a Hugging Face dataset, each with its place for error messages."""

import csv
import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from manyways_trainer.errors import TrainingError

Rows = Iterator[tuple[str, dict[str, Any]]]

_SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".parquet")


def is_file_name(source: str) -> bool:
    return Path(source).suffix.lower() in _SUFFIXES or Path(source).is_file()


def read_rows(source: str, data_config: str | None, split: str) -> Rows:
    suffix = Path(source).suffix.lower()
    if not is_file_name(source) or suffix == ".parquet":
        return _dataset(source, data_config, split)
    try:
        data = Path(source).read_bytes()
        text = data.decode(json.detect_encoding(data))
    except OSError as error:
        raise TrainingError(f"Could not read {source}: {error.strerror}.") from None
    except UnicodeError as error:
        raise TrainingError(f"{source} should be UTF-8 or UTF-16 text: {error}.") from None
    return _table(source, text) if suffix in (".csv", ".tsv") else _json(source, text)


def _json(source: str, text: str) -> Rows:
    is_array = text.lstrip().startswith("[")
    for number, line in enumerate([text] if is_array else text.split("\n"), 1):
        try:
            rows = json.loads(line) if is_array else [json.loads(line)] if line.strip() else []
        except json.JSONDecodeError as error:
            raise TrainingError(
                f"{source}, line {number + error.lineno - 1}: not JSON ({error.msg})."
            ) from None
        for item, row in enumerate(rows, 1):
            place = f"item {item}" if is_array else f"line {number}"
            if not isinstance(row, dict):
                raise TrainingError(f"{source}, {place}: should be an object with a prompt and a reference.")
            yield place, row


def _table(source: str, text: str) -> Rows:
    """Cells stay text, so that a reference such as 007 or 1.50 is not rewritten."""
    delimiter = max(",;\t", key=text.lstrip().partition("\n")[0].count)
    reader = csv.DictReader(io.StringIO(text.lstrip("\r\n"), newline=""), delimiter=delimiter, strict=True)
    try:
        for row in reader:
            if any(row.pop(None, [])):
                raise csv.Error("more cells than the header has; is a comma unquoted?")
            if any(cell and cell.strip() for cell in row.values()):
                yield f"line {reader.line_num}", row
    except csv.Error as error:
        raise TrainingError(f"{source}, line {reader.line_num}: {error}") from None


def _dataset(source: str, data_config: str | None, split: str) -> Rows:
    import datasets

    try:
        if is_file_name(source):
            rows = datasets.Dataset.from_parquet(source)
        elif any(Path(source, marker).is_file() for marker in ("state.json", "dataset_dict.json")):
            saved = datasets.load_from_disk(source)
            rows = saved[split] if isinstance(saved, datasets.DatasetDict) else saved
        else:
            rows = datasets.load_dataset(source, data_config, split=split)
    except Exception as error:
        raise TrainingError(f"Could not load the dataset {source!r} (split {split!r}): {error}") from error
    return ((f"row {number}", row) for number, row in enumerate(rows, 1))
