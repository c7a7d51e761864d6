"""The only code that knows the stages' order: extract, verify, features, partition, soundness, method."""

from manyways_service.pipeline.run import score

__all__ = ["score"]
