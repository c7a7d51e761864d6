"""A row's extra rewards, by name: from plain columns, and from the keys of objects."""

from typing import Any

from manyways.rows import Row
from manyways_service.offline import cells
from manyways_service.offline.layout import Layout, is_flattened_extra, reach

Named = dict[str, list[float | None]]


def read_extra_rewards(row: Row, layout: Layout) -> Named:
    found: Named = {}
    for path in layout.columns["extra_rewards"]:
        column = ".".join(path)
        if is_flattened_extra(column):
            column = column.partition(".")[2]
        for name, value in _by_name(column, reach(row.cells, path), layout).items():
            if name in found:
                raise ValueError(f"has two rewards called {cells.shown(name)}")
            values = [value] if layout.shape == "response" else cells.listed(value)
            if values:
                found[name] = list(map(cells.number, values))
    return found


def _by_name(column: str, value: Any, layout: Layout) -> dict[str, Any]:
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        value = cells.structure(value)
    if isinstance(value, list) and all(isinstance(item, tuple) for item in value):  # Parquet's map.
        value = dict(value)
    if isinstance(value, dict):
        return value
    # A group's row may have an object for each response.
    if layout.shape != "response" and isinstance(value, list):
        objects = [item for item in value if not cells.is_empty(item)]
        if objects and all(isinstance(item, dict) for item in objects):
            return {name: [reach(item, (name,)) for item in value] for own in objects for name in own}
    return {column: value}
