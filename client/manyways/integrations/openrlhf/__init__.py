"""OpenRLHF: an executor that scores whole groups, and a launcher that checks the flags."""

from manyways.integrations.openrlhf.executor import GroupExecutor

__all__ = ["GroupExecutor"]
