"""One group on its way through the stages."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from itertools import zip_longest

import numpy as np

from manyways.wire.reply import ScoredGroup
from manyways.wire.runaway import cut_runaways
from manyways_service.extract import leaves_thinking_open, prompt_turns
from manyways_service.methods import Outcomes, Scores
from manyways_service.notation.formulas import formulas
from manyways_service.partition import Builtin, Candidates, NoPartition, Partition
from manyways_service.pipeline.judgement import Judgement, judge, references_of
from manyways_service.pipeline.plan import Plan
from manyways_service.reading import Unread
from manyways_service.records import ComponentFailed, Embedded, Floats, Rollout, Runtime
from manyways_service.stats import group_stats
from manyways_service.vectors import unit_rows
from manyways_service.verify import Problem


class GroupWork:
    """Its plain methods block, and belong on a thread."""

    def __init__(self, plan: Plan, index: int) -> None:
        self._plan = plan
        self._verifier = plan.group_verifiers[index]
        self._group, self._warnings = cut_runaways(plan.request.groups[index])
        group = self._group
        self._size = len(group.responses)
        messages, thinking = prompt_turns(group.prompt), leaves_thinking_open(group.prompt)
        prompt = "\n".join(text for _, text in messages)
        reduce = plan.request.reduce and plan.reads_substance
        self.unread = [
            Unread(response, prompt, thinking, bool(truncated), reduce)
            for response, truncated in zip_longest(
                [*group.responses, *(group.history or ())], group.truncated or ()
            )
        ]
        """Its responses and then its history, which `take_rollouts` wants back."""
        self._problem = Problem(prompt, references_of(group), (), messages)
        supplied = None if group.embeddings is None else unit_rows(group.embeddings)
        self._candidates = Candidates(prompt, (), supplied, embeddings_are_supplied=supplied is not None)
        self._judgement: Judgement | None = None
        self._partition = None if group.clusters is None else Partition(group.clusters)
        self._degraded = False

    def take_rollouts(self, rollouts: list[Rollout]) -> None:
        own = tuple(rollouts[: self._size])
        self._problem = replace(self._problem, rollouts=own)
        self._candidates = replace(self._candidates, rollouts=rollouts)
        if self.unread[0].starts_thinking and not any(rollout.reply for rollout in own):
            self._warnings.append("The prompt leaves a think tag open, and no response gets past it.")
        if any(rollout.reply.count("oxed{") > rollout.reply.count("boxed{") for rollout in own):
            self._warnings.append(
                "A response has 'oxed{' with no b before it: was a backslash left unescaped?"
            )

    @property
    def candidates(self) -> Candidates:
        return self._candidates

    async def verify(self, runtime: Runtime) -> None:
        correct_above = self._plan.request.correct_above
        self._judgement = await judge(self._group, self._problem, self._verifier, correct_above, runtime)

    def texts_to_embed(self) -> list[str]:
        wanted = (
            "embeddings" in self._plan.method.needs
            or self._plan.matrices_to_include
            or (self._partition is None and self._plan.partitioner.needs_embeddings(self._candidates))
        )
        if not wanted or self._candidates.embeddings is not None:
            return []
        return [rollout.substance for rollout in self._candidates.rollouts]

    def take_embeddings(self, embedded: list[Embedded]) -> None:
        if not embedded:
            return
        self._candidates = replace(self._candidates, embeddings=unit_rows([item.vector for item in embedded]))
        for index, item in enumerate(embedded):
            if item.cut:
                at = f"responses[{index}]" if index < self._size else f"history[{index - self._size}]"
                self._warnings.append(f"{at} runs past max_text_tokens: its end was cut from its embedding.")

    @property
    def needs_partition(self) -> bool:
        return self._partition is None and not isinstance(self._plan.partitioner, NoPartition)

    async def partition(self, runtime: Runtime) -> None:
        try:
            self._partition = await self._plan.partitioner.partition(self._candidates, runtime)
        except ComponentFailed as cause:
            self._degraded = True
            name = self._plan.partitioner.name
            self._warnings.append(f"The partitioner {name!r} failed: {cause}. These clusters are builtin's.")
            self._partition = await Builtin().partition(self._candidates, runtime)

    def score(self) -> ScoredGroup:
        size, judgement, partition = self._size, self._judgement, self._partition
        assert judgement is not None
        clusters = by_first_appearance(partition.labels) if partition else None
        scores = self._apply_method(judgement, clusters)
        own_clusters = clusters and clusters[:size]
        collapsed = self._plan.method.is_collapsed(np.array(own_clusters)) if own_clusters else None
        return ScoredGroup(
            id=self._group.id,
            correct=[None] * size if judgement.correct is None else list(judgement.correct),
            verdicts=list(judgement.verdicts) if judgement.verdicts else None,
            answers=list(judgement.answers or (rollout.answer for rollout in self._problem.rollouts)),
            base_rewards=judgement.base_rewards,
            clusters=own_clusters,
            strategies=list(partition.strategies[:size]) if partition and partition.strategies else None,
            diversity=None if scores.diversity is None else scores.diversity.tolist(),
            rewards=_column(scores.rewards, size, 0),
            weights=_column(scores.weights, size, 1),
            advantages=_column(scores.advantages, size, 0),
            entropy_weights=_column(scores.entropy_weights, size, 0),
            warnings=[*self._warnings, *judgement.warnings, *scores.warnings],
            degraded=self._degraded or judgement.degraded,
            stats=group_stats(judgement.correct, own_clusters, collapsed),
            evidence=list(partition.evidence[:size])
            if partition and partition.evidence and "evidence" in self._plan.request.include
            else None,
            **self._included(),
        )

    def _apply_method(self, judgement: Judgement, clusters: list[int] | None) -> Scores:
        method, rollouts = self._plan.method, self._candidates.rollouts
        scores = method(
            Outcomes(
                base_rewards=np.array(judgement.base_rewards, dtype=np.float64),
                correct=np.array(judgement.correct or [False] * self._size),
                clusters=None if clusters is None else np.array(clusters, dtype=np.int64),
                embeddings=self._candidates.embeddings,
                formulas=[formulas(r.substance) for r in rollouts] if "formulas" in method.needs else None,
            )
        )
        if judgement.correct is None:
            return Scores(np.zeros(self._size), np.zeros(self._size), scores.diversity)
        return scores

    def _included(self) -> dict[str, list[list[float]]]:
        columns: dict[str, list[list[float]]] = {}
        for name in self._plan.matrices_to_include:
            assert self._candidates.embeddings is not None
            own = self._candidates.embeddings[: self._size]
            columns[name] = (own if name == "embeddings" else np.clip(own @ own.T, -1, 1)).tolist()
        return columns


def by_first_appearance(labels: Iterable[Hashable]) -> list[int]:
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(label, len(numbers)) for label in labels]


def _column(values: Floats | None, size: int, default: float) -> list[float]:
    # The reshape refuses a column of the wrong length. Adding 0 turns -0.0 into 0.0.
    return [float(default)] * size if values is None else (values.reshape(size) + 0.0).tolist()
