"""Which responses may not earn a diversity bonus, and why."""

from collections.abc import Sequence

from manyways.wire.reply import Withheld
from manyways_service.records import Rollout, Runtime


async def reasons_to_withhold(
    prompt: str, rollouts: Sequence[Rollout], right: Sequence[bool], runtime: Runtime
) -> list[Withheld | None]:
    # A caller who supplies every column may send blanks in place of the texts.
    has_text = any(rollout.reply for rollout in rollouts)
    return [
        "truncated" if rollout.cut_off else "empty" if has_text and not rollout.reply else None
        for rollout in rollouts
    ]
