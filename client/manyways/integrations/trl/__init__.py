"""TRL: a GRPOTrainer that carries exact advantages, and a reward function for the stock one."""

from manyways.extras import needs_extra

with needs_extra("trl"):
    from manyways.integrations.trl.reward import ManywaysReward
    from manyways.integrations.trl.trainer import ManywaysGRPOTrainer

__all__ = ["ManywaysGRPOTrainer", "ManywaysReward"]
