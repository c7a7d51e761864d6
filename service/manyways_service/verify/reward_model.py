from typing import ClassVar, Literal

from manyways.wire.validation import FieldProblem
from manyways_service.records import Exchange, Runtime
from manyways_service.settings import Settings
from manyways_service.verify.base import Problem, Verification, Verifier


class RewardModel(Verifier):
    """The server's Hugging Face sequence classifier, as the base reward for open-ended tasks."""

    name: ClassVar[str] = "reward-model"
    needs_reference: ClassVar[bool] = False

    output: Literal["logit", "probability"] = "logit"
    """A probability saturates: logits of 5 and 14 come out alike, and diversity would decide between them."""

    def check(self, settings: Settings) -> None:
        if settings.reward_model is None:
            raise FieldProblem("name", "The server has no reward model: start it with --reward-model")

    async def verify(self, problem: Problem, runtime: Runtime) -> Verification:
        finished = [
            at for at, rollout in enumerate(problem.rollouts) if rollout.last_words and not rollout.cut_off
        ]
        scores = await runtime.reward(
            [Exchange(problem.messages, problem.rollouts[at].last_words) for at in finished]
        )
        values = [score.logit if self.output == "logit" else score.probability for score in scores]
        # A response with no finished reply earns the least, whatever the model would make of it.
        rewards = [min([0.0, *values])] * len(problem.rollouts)
        for at, value in zip(finished, values, strict=True):
            rewards[at] = value
        warnings = [
            f"responses[{at}] and its prompt run past the reward model's window, and were cut."
            for at, score in zip(finished, scores, strict=True)
            if score.cut
        ]
        return Verification(base_rewards=rewards, warnings=warnings)
