from collections.abc import Mapping
from typing import Any

from torch import Tensor
from trl.trainer.grpo_trainer import GRPOTrainer

from manyways.flat import FlatScores
from manyways.integrations.adapter import conflict, divides_by_std
from manyways.integrations.losses import local_entropy
from manyways.integrations.trl.batch import BatchScorer, group_size


def verifier(prompts: list[Any], **others: Any) -> list[float]:
    """TRL needs a reward function. This one holds the place of the verifier's reward."""
    return [0.0] * len(prompts)


class ManywaysGRPOTrainer(GRPOTrainer):
    """Trains on the service's advantages as they are, and adds DSDR's local term."""

    def __init__(
        self,
        model: Any,
        reward_funcs: Any = None,
        *arguments: Any,
        manyways: Mapping[str, Any] | None = None,
        reference_column: str | None = None,
        local_weight: float = 0.001,
        **options: Any,
    ) -> None:
        """`manyways` holds `adapter.Settings`, and `local_weight` is DSDR's lambda_l. The rest is TRL's."""
        self._scorer = BatchScorer(manyways or {}, reference_column)
        self._settings, self._local_weight = self._scorer.adapter.settings, local_weight
        method = self._scorer.adapter.method()
        super().__init__(model, reward_funcs or [verifier], *arguments, **options)
        self._check(method)
        self._scored: list[tuple[FlatScores | None, slice]] = []
        self._logprobs_BT: Tensor | None = None

    def _check(self, method: Mapping[str, Any]) -> None:
        weighted = zip(self.reward_funcs, self.reward_weights, strict=True)
        has_own = any(function is not verifier and weight for function, weight in weighted)
        if self._settings.watch_only:
            if not has_own:
                raise conflict(
                    "reward_funcs", "watch_only leaves training to your own reward functions: give one"
                )
            return
        if has_own and self._settings.base_reward == "verifier":
            raise conflict(
                "base_reward",
                "Your reward functions would be ignored. Set it to 'trainer' to shape their sum, or to "
                "'both' to add the verifier's reward to it; or give them reward_weights of 0",
            )
        if not has_own and self._settings.base_reward == "trainer":
            raise conflict("base_reward", "'trainer' needs reward_funcs")
        if self.multi_objective_aggregation != "sum_then_normalize":
            raise conflict(
                "multi_objective_aggregation", "The service shapes one sum: use 'sum_then_normalize'"
            )
        if self.scale_rewards == "batch" or (self.scale_rewards == "none" and divides_by_std(method)):
            raise conflict("scale_rewards", f"{method['name']} decides this, by its `scale`: leave it unset")

    def _calculate_rewards(
        self, inputs: Any, prompts: Any, completions: Any, completion_ids_list: Any
    ) -> Tensor:
        rewards_BF: Tensor = super()._calculate_rewards(inputs, prompts, completions, completion_ids_list)
        unscored_GN = rewards_BF.isnan().all(1).view(-1, group_size(self))
        is_partly_unscored = (unscored_GN.any(1) & ~unscored_GN.all(1)).any()
        if is_partly_unscored and self._settings.base_reward == "trainer" and not self._settings.watch_only:
            raise conflict(
                "reward_funcs", "Gave None for part of a group, which would count as 0: give a number"
            )
        totals = (rewards_BF * self.reward_weights.to(rewards_BF.device)).nansum(1).tolist()
        scores, mine = self._scorer.score(self, inputs, prompts, completions, completion_ids_list, totals)
        self._scored.append((scores, mine))
        if scores and self.reward_funcs == [verifier]:  # So that TRL's `reward` is the unshaped one.
            rewards_BF[:, 0] = rewards_BF.new_tensor(scores.base_rewards)
        return rewards_BF

    def _generate_and_score_completions(self, inputs: Any) -> dict[str, Any]:
        batch: dict[str, Any] = super()._generate_and_score_completions(inputs)
        scores, mine = self._scored.pop()
        if scores is None or self._settings.watch_only:
            return batch
        batch["advantages"] = batch["advantages"].new_tensor(scores.advantages[mine])
        if scores.reply.method["name"] == "dsdr":
            batch["entropy_weights"] = batch["advantages"].new_tensor(scores.entropy_weights[mine])
        shown: Any = self._logs["advantages"]
        for back in range(1, min(len(shown), len(scores.advantages)) + 1):
            shown[-back] = scores.advantages[-back]
        return batch

    def _get_per_token_logps_and_entropies(self, *arguments: Any, **options: Any) -> Any:
        outputs = super()._get_per_token_logps_and_entropies(*arguments, **options)
        self._logprobs_BT = outputs[0]  # Kept, to spare the local term a second forward pass.
        return outputs

    def _compute_loss(self, model: Any, inputs: Any) -> Tensor:
        self._logprobs_BT = None
        loss: Tensor = super()._compute_loss(model, inputs)  # type: ignore[no-untyped-call]
        logprobs_BT, self._logprobs_BT = self._logprobs_BT, None
        if "entropy_weights" not in inputs:
            return loss
        assert logprobs_BT is not None, "This version of TRL gets its log-probabilities some other way"
        mask_BT = inputs["completion_mask"] * inputs.get("tool_mask", 1)
        old_BT = inputs.get("old_per_token_logps", logprobs_BT)
        total = local_entropy(logprobs_BT, old_BT, mask_BT, inputs["entropy_weights"])
        # Micro-batches are of one size, so the mean of these over an update is the mean over its groups.
        local = total * group_size(self) / len(mask_BT)
        mode = "train" if self.model.training else "eval"
        self._metrics[mode]["manyways/local_entropy"].append(
            self.accelerator.gather(local.detach()).mean().item()
        )
        micro_batches = self.current_gradient_accumulation_steps if mode == "train" else 1
        return loss - self._local_weight * local / micro_batches
