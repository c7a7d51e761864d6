from collections.abc import Mapping
from typing import Any

from torch import Tensor, cat
from trl.trainer.grpo_trainer import GRPOTrainer

from manyways.flat import FlatScores
from manyways.integrations.adapter import conflict, reward_or_none
from manyways.integrations.losses import local_entropy
from manyways.integrations.trl.batch import BatchScorer, group_size
from manyways.integrations.trl.reward import ManywaysReward
from manyways.wire.reply import Traits


def verifier(prompts: list[Any], **others: Any) -> list[float | None]:
    """Holds the place of the verifier's reward among TRL's reward functions, and so in its logs."""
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
        method, traits = self._scorer.adapter.method()
        super().__init__(model, reward_funcs or [verifier], *arguments, **options)
        self._own = self._weighted_functions()
        self._check(method, traits)
        self._adds_verifier = not self._settings.watch_only and self._settings.base_reward != "trainer"
        self._has_extras = (
            self._adds_verifier and self._settings.base_reward == "verifier" and bool(self._own)
        )
        if self._adds_verifier and verifier not in self.reward_funcs:
            self._add_verifier()
        if self._has_extras and self.accelerator.is_main_process:
            self._scorer.adapter.warnings.give(
                f"The rewards of {', '.join(self._own)} are added to the verifier's, after shaping. If one "
                "of them judges correctness, set base_reward to 'trainer', or correctness counts twice."
            )
        self._scored: list[tuple[FlatScores | None, slice]] = []
        self._logprobs_BT: Tensor | None = None

    def _weighted_functions(self) -> dict[str, int]:
        """The places of the user's functions by name, without those that are only logged."""
        places: dict[str, int] = {}
        for at, name in enumerate(self.reward_func_names):
            if self.reward_funcs[at] is not verifier and self.reward_weights[at]:
                places[f"{name}[{at}]" if name in places else name] = at  # All lambdas have one name.
        return places

    def _add_verifier(self) -> None:
        # New lists, since TRL keeps the caller's own.
        self.reward_funcs = [*self.reward_funcs, verifier]
        self.reward_processing_classes = [*self.reward_processing_classes, None]  # type: ignore[list-item]
        self.reward_weights = cat([self.reward_weights, self.reward_weights.new_ones(1)])
        self.reward_func_names.append("manyways" if "verifier" in self.reward_func_names else "verifier")

    def _check(self, method: str, traits: Traits) -> None:
        if self._settings.watch_only:
            if not self._own:
                raise conflict(
                    "reward_funcs", "watch_only leaves training to your own reward functions: give one"
                )
            return
        if any(isinstance(self.reward_funcs[at], ManywaysReward) for at in self._own.values()):
            raise conflict(
                "reward_funcs", "ManywaysReward is for the stock trainer, and would count twice here"
            )
        if not self._own and self._settings.base_reward == "trainer":
            raise conflict("base_reward", "'trainer' needs reward_funcs")
        if self.multi_objective_aggregation != "sum_then_normalize":
            raise conflict(
                "multi_objective_aggregation", "The service shapes one sum: use 'sum_then_normalize'"
            )
        if self.scale_rewards == "batch" or (self.scale_rewards == "none" and traits.divides_by_std):
            raise conflict("scale_rewards", f"{method} decides this, by its `scale`: leave it unset")

    def _calculate_rewards(
        self, inputs: Any, prompts: Any, completions: Any, completion_ids_list: Any
    ) -> Tensor:
        rewards_BF: Tensor = super()._calculate_rewards(inputs, prompts, completions, completion_ids_list)
        own_BF = (rewards_BF * self.reward_weights.to(rewards_BF.device))[:, list(self._own.values())]
        # As in TRL, a completion is dropped if every function gives None. The verifier never does.
        unscored_B = own_BF.isnan().all(1) & (not self._adds_verifier)
        self._warn_of_gaps(own_BF.isnan(), unscored_B)
        totals_B, extras = own_BF.nansum(1), {}
        if self._has_extras:
            columns = zip(self._own, own_BF.T.tolist(), strict=True)
            extras = {name: list(map(reward_or_none, column)) for name, column in columns}
            totals_B.zero_()
        totals = list(map(reward_or_none, totals_B.masked_fill(unscored_B, float("nan")).tolist()))
        scores, mine = self._scorer.score(
            self, inputs, prompts, completions, completion_ids_list, totals, extras
        )
        self._scored.append((scores, mine))
        if scores and self._adds_verifier:  # So that TRL's `reward` is the whole unshaped one.
            verified_B = rewards_BF.new_tensor(scores.base_rewards) - totals_B
            rewards_BF[:, self.reward_funcs.index(verifier)] = verified_B
        return rewards_BF

    def _warn_of_gaps(self, missing_BF: Tensor, unscored_B: Tensor) -> None:
        """A None for a whole group is a function that does not apply. For a part, it moves advantages."""
        if self._settings.watch_only or not self.accelerator.is_main_process:
            return
        for name, missing_B in zip(self._own, missing_BF.T, strict=True):
            gaps_GN, given_GN = (
                own.view(-1, group_size(self)) for own in (missing_B & ~unscored_B, ~missing_B)
            )
            if (gaps_GN.any(1) & given_GN.any(1)).any():
                self._scorer.adapter.warnings.give(
                    f"{name} gave None for part of a group. As in TRL, that adds 0 to the other rewards."
                )

    def _generate_and_score_completions(self, inputs: Any) -> dict[str, Any]:
        batch: dict[str, Any] = super()._generate_and_score_completions(inputs)
        scores, mine = self._scored.pop()
        if scores is None or self._settings.watch_only:
            return batch
        batch["advantages"] = batch["advantages"].new_tensor(scores.advantages[mine])
        if scores.reply.traits.has_entropy_weights:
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
