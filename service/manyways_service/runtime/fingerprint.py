"""A short digest of all in a service that can change a score."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel

import manyways
from manyways_service.runtime.resource import Resource
from manyways_service.settings import CHANGES_SCORES, Settings

# BIRD's databases hold 33 GB, too much to read at each start.
_LARGEST_READ_WHOLE = 2**24
_SAMPLES = 64
_SAMPLE_BYTES = 2**14


def fingerprint(settings: Settings, tables: Iterable[BaseModel], resources: Iterable[Resource]) -> str:
    names = {name for name, field in Settings.model_fields.items() if CHANGES_SCORES in field.metadata}
    identity = [
        manyways.__version__,
        settings.model_dump(include=names),
        [table.model_dump() for table in tables],
        [resource.identity() for resource in resources],
    ]
    return hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:16]


def file_digest(path: Path) -> str:
    """Of a large file, its size and samples. The first has SQLite's count of the writes to it."""
    try:
        size = path.stat().st_size
        with path.open("rb") as file:
            if size <= _LARGEST_READ_WHOLE:
                return hashlib.file_digest(file, "sha256").hexdigest()
            digest = hashlib.sha256(str(size).encode())
            for sample in range(_SAMPLES):
                file.seek(sample * size // _SAMPLES)
                digest.update(file.read(_SAMPLE_BYTES))
            return digest.hexdigest()
    except OSError:  # A request that needs it is told so.
        return "unreadable"
