"""Running the checks: on the texts in a reader, and then on the embeddings of any doubtful parts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from manyways.concurrency import gather_or_cancel
from manyways.wire.reply import Withheld
from manyways_service.lots import lots
from manyways_service.records import Rollout, Runtime
from manyways_service.soundness.detectors import detectors
from manyways_service.soundness.inspection import Finding, Inspection

# About 30 ms of a reader's time. A trip for each small group would cost as much as checking it.
_LOT_CHARACTERS = 2**15


@dataclass(frozen=True)
class Submission:
    """A group's unmasked responses, and then its history."""

    prompt: str
    rollouts: Sequence[Rollout]
    right: Sequence[bool]
    """A wrong response earns no bonus in any case, so its text is not checked."""

    def size(self) -> int:
        return len(self.prompt) + sum(len(rollout.sentences) + 200 for rollout in self.rollouts)


async def reasons_to_withhold(groups: Sequence[Submission], runtime: Runtime) -> list[list[Withheld | None]]:
    parts = await gather_or_cancel(
        _reasons(part, runtime) for part in lots(groups, Submission.size, _LOT_CHARACTERS)
    )
    return [reasons for part in parts for reasons in part]


def warm_up() -> None:
    rollouts = [Rollout("1", "1", "", "box", sentences=rf"So {own} - 1 = \boxed{{1}}") for own in "2x"]
    _findings([Submission("Solve x + 1 = 2.", rollouts, [True, True])])


async def _reasons(groups: list[Submission], runtime: Runtime) -> list[list[Withheld | None]]:
    found = await runtime.read(_findings, groups)
    suspects = [part for group in found for own in group if isinstance(own, list) for part in own]
    texts = list(dict.fromkeys(text for part in suspects for text in part.texts))
    embedded = await runtime.embed(texts) if texts else []
    vectors = {text: item.vector.astype(np.float64) for text, item in zip(texts, embedded, strict=True)}

    def reason(finding: Finding) -> Withheld | None:
        if not isinstance(finding, list):
            return finding
        is_foreign = any(detectors()[part.detector].fires(part.signals(vectors)) for part in finding)
        return "off_topic" if is_foreign else None

    def reasons() -> list[list[Withheld | None]]:
        return [list(map(reason, group)) for group in found]

    return await runtime.compute(reasons) if texts else reasons()


def _findings(groups: Sequence[Submission]) -> list[list[Finding]]:
    return list(map(_of_one_group, groups))


def _of_one_group(group: Submission) -> list[Finding]:
    # A caller who supplies every column may send blanks in place of the texts.
    has_text = any(rollout.reply for rollout in group.rollouts)
    found: list[Finding] = [
        "truncated" if rollout.cut_off else "empty" if has_text and not rollout.reply else []
        for rollout in group.rollouts
    ]
    wanted = [at for at, is_right in enumerate(group.right) if is_right and has_text and not found[at]]
    if wanted:
        inspection = Inspection(group.prompt, group.rollouts)
        by_text = {place: inspection.finding(place) for place in {inspection.places[at] for at in wanted}}
        for at in wanted:
            found[at] = by_text[inspection.places[at]]
    return found
