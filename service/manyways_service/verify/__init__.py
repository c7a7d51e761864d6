"""Deciding which responses are correct."""

from manyways_service.registry import Registry
from manyways_service.verify.base import BadReference, Problem, Verification, Verifier
from manyways_service.verify.math.check import warm_up
from manyways_service.verify.math.verifier import Math

VERIFIERS: Registry[Verifier] = Registry("verifier", [Math])

__all__ = ["VERIFIERS", "BadReference", "Problem", "Verification", "Verifier", "warm_up"]
