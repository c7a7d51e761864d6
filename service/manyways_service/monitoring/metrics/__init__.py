"""Prometheus metrics. They are counts and sums, which add up over replicas; ratios are left to PromQL."""

from manyways_service.monitoring.metrics.service import Metrics, exposition

__all__ = ["Metrics", "exposition"]
