"""From a group's judgement and clusters to its rewards, with its masked responses left out."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from manyways.wire.request import Group
from manyways_service.methods import Method, Outcomes, Scores
from manyways_service.partition import Candidates
from manyways_service.pipeline.judgement import Judgement

_OVERTURNED = (
    "`extra_rewards` put a wrong response above a right one whose base and extra rewards add up to more. "
    "Shaping has narrowed the gap between right and wrong: give the extra rewards less weight."
)


def shaped(
    method: Method,
    group: Group,
    judgement: Judgement,
    candidates: Candidates,
    clusters: Sequence[int] | None,
    withheld: Sequence[bool],
) -> Scores:
    """Of the unmasked responses, which `candidates`, `clusters` and `withheld` list before the history."""
    kept = ~np.array(group.mask())
    nothing = np.zeros(kept.sum())
    if not kept.any():
        return Scores(nothing, nothing, warnings=["Every response is masked."])
    extras = [[reward or 0.0 for reward in column] for column in (group.extra_rewards or {}).values()]
    outcomes = Outcomes(
        base_rewards=np.array(judgement.base_rewards, dtype=np.float64)[kept],
        # A group that could not be judged is paid nothing, but its diversity is still of interest.
        correct=np.array(judgement.correct or [True] * len(kept))[kept],
        clusters=None if clusters is None else np.array(clusters, dtype=np.int64),
        embeddings=candidates.embeddings,
        formulas=[r.formulas for r in candidates.rollouts] if "formulas" in method.needs else None,
        withheld=np.array(withheld, dtype=bool),
        extra_rewards=np.sum(extras, axis=0)[kept] if extras else 0.0,
    )
    scores = method.score(outcomes)
    if judgement.correct is None:
        return Scores(nothing, nothing, scores.diversity)
    if extras and _extras_overturn_correctness(outcomes, scores):
        return replace(scores, warnings=[*scores.warnings, _OVERTURNED])
    return scores


def _extras_overturn_correctness(group: Outcomes, scores: Scores) -> bool:
    right, wrong, totals = group.correct, ~group.correct, group.base_rewards + group.extra_rewards
    is_better = np.greater.outer(totals[right], totals[wrong])
    return bool((is_better & np.less.outer(scores.advantages[right], scores.advantages[wrong])).any())
