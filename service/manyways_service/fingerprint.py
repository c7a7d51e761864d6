"""A short digest of all in a service that can change a score."""

import hashlib
import inspect
import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import manyways
from manyways_service.calibration import Calibration
from manyways_service.extract import Formats
from manyways_service.methods import METHODS
from manyways_service.partition import PARTITIONERS
from manyways_service.settings import Settings
from manyways_service.verify import VERIFIERS
from manyways_service.verify.sql.databases import database_files

_SETTINGS_THAT_CHANGE_SCORES = {
    "max_text_tokens",
    "static_embeddings",
    "text_seconds",
    "verify_seconds",
    "verify_memory_bytes",
    "sql_base_seconds",
    "sql_seconds",
    "sql_rows",
    "reward_model_tokens",
    "judge_model",
    "judge_max_tokens",
    "judge_characters",
    "classifier_model",
    "classifier_template",
    "classifier_characters",
}
# BIRD's databases hold 33 GB, too much to read at each start.
_LARGEST_READ_WHOLE = 2**24
_SAMPLES = 64
_SAMPLE_BYTES = 2**14


def fingerprint(
    settings: Settings, model_digests: Sequence[str], calibration: Calibration, formats: Formats
) -> str:
    identity = [
        manyways.__version__,
        model_digests,
        settings.model_dump(include=_SETTINGS_THAT_CHANGE_SCORES),
        calibration.model_dump(),
        formats.model_dump(),
        _databases(settings.sql_databases),
        sorted(_plugins()),
    ]
    return hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:16]


def _databases(folder: Path | None) -> dict[str, str]:
    """By name and content, so that copies on other replicas agree."""
    if folder is None:
        return {}
    return {path.relative_to(folder).as_posix(): _file_digest(path) for path in database_files(folder)}


def _plugins() -> Iterable[tuple[str, str, str]]:
    """With their source, since a plugin is often edited and its version left alone."""
    for registry in (METHODS, VERIFIERS, PARTITIONERS):
        for entry in registry.plugins():
            source = Path(inspect.getfile(entry.load()))
            yield (
                f"{entry.group}:{entry.value}",
                entry.dist.version if entry.dist else "",
                _file_digest(source),
            )


def _file_digest(path: Path) -> str:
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
