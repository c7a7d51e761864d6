from collections.abc import Sequence
from typing import Any

from trl.trainer.grpo_config import GRPOConfig

from manyways.integrations.adapter import conflict
from manyways.integrations.figures import mean, unmasked
from manyways.integrations.trl.batch import BatchScorer

_USE_THE_TRAINER = "use ManywaysGRPOTrainer"


class ManywaysReward:
    """A reward function for the stock GRPOTrainer, for the methods that survive its normalisation."""

    __name__ = "manyways"

    def __init__(self, args: GRPOConfig, *, reference_column: str | None = None, **settings: Any) -> None:
        """`args` is the trainer's, and `settings` are those of `adapter.Settings`."""
        self._scorer = BatchScorer(settings, reference_column)
        self._settings = self._scorer.adapter.settings
        if self._settings.base_reward != "verifier":
            raise conflict("base_reward", f"A reward function cannot see the others: {_USE_THE_TRAINER}")
        self._method, self._traits = self._scorer.adapter.method()
        self._check(args)

    def __call__(
        self, prompts: Sequence[Any], completions: Sequence[Any], completion_ids: Sequence[Any], **others: Any
    ) -> Sequence[float | None]:
        # TRL passes neither the size of a group, which differs in evaluation, nor its end tokens.
        trainer = getattr(others.get("log_metric"), "__self__", None)
        if trainer is None or not hasattr(trainer, "num_generations_eval"):
            raise conflict("reward_funcs", "ManywaysReward must be called by trl.GRPOTrainer itself")
        self._check(trainer.args)
        columns = {name: column for name, column in others.items() if isinstance(column, list)}
        rows = [{name: column[at] for name, column in columns.items()} for at in range(len(prompts))]
        scores, mine = self._scorer.score(trainer, rows, prompts, completions, completion_ids)
        if scores is None or self._settings.watch_only:
            return [None] * len(prompts)  # TRL leaves a None out of the sum.
        if not trainer.model.training:
            return scores.base_rewards[mine]
        # A masked completion must not move TRL's baseline, so it gets its group's mean. Only a None keeps
        # it out of the std too; but TRL warns of each, and counts it as 0 beside another function.
        gives_none = self._traits.divides_by_std and len(trainer.reward_funcs) == 1
        rewards: list[float | None] = []
        for group in scores.reply.groups:
            blank = None if gives_none else mean(unmasked(group, group.rewards)) or 0.0
            rewards += [
                blank if group.masked and group.masked[at] else r for at, r in enumerate(group.rewards)
            ]
        return rewards[mine]

    def _check(self, args: GRPOConfig) -> None:
        if self._settings.watch_only:
            return
        name = self._method
        if not self._traits.rewards_suffice:
            why = f"With these parameters, {name} is more than a reward, and would lose its effect"
            raise conflict("method", f"{why}: {_USE_THE_TRAINER}")
        needed = "group" if self._traits.divides_by_std else "none"
        if args.scale_rewards != needed:
            raise conflict(
                "scale_rewards", f"{name} needs {needed!r}; {args.scale_rewards!r} would change it"
            )
        if args.multi_objective_aggregation != "sum_then_normalize":
            raise conflict("multi_objective_aggregation", f"{name} needs 'sum_then_normalize'")
