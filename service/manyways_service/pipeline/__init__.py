"""The only code that knows the stages' order: extract, verify, features, partition, soundness, method."""

from manyways_service.pipeline.run import candidates_of, score

__all__ = ["candidates_of", "score"]
