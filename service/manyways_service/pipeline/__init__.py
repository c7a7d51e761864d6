"""The only code that knows the order of the stages: extract, verify, features, partition, method."""

from manyways_service.pipeline.run import score

__all__ = ["score"]
