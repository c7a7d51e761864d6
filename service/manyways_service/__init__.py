"""The manyways scoring service. `Scorer` runs its pipeline in your own process."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from manyways_service.scorer import Scorer

__all__ = ["Scorer"]


def __getattr__(name: str) -> Any:
    # Lazy, so that verifier workers and a client-only install can import this package.
    if name == "Scorer":
        from manyways.extras import needs_extra

        with needs_extra("service"):
            from manyways_service.scorer import Scorer
        return Scorer
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
