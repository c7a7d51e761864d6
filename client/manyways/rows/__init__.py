"""Rows from JSON Lines, JSON, CSV or Parquet, gzipped or not, read as they are needed."""

from manyways.rows.base import BadFile, Row, column_key
from manyways.rows.reader import is_data_file, read_rows

__all__ = ["BadFile", "Row", "column_key", "is_data_file", "read_rows"]
