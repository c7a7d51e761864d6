"""The `choice` verifier."""

from manyways_service.verify.choice.verifier import Choice

__all__ = ["Choice"]
