"""Runaway responses are cut down, by the same rule at both ends, so that they never cause a refusal."""

from manyways.wire.chat import Chat, policy_messages
from manyways.wire.request import Group

MAX_RESPONSE_BYTES = 2**20
KEPT_CHARACTERS = 16_384


def is_runaway(response: Chat) -> bool:
    size = sum(len(m.thinking.encode()) + len(m.text.encode()) for m in policy_messages(response))
    return size > MAX_RESPONSE_BYTES


def shortened(response: Chat) -> Chat:
    if not is_runaway(response):
        # Other turns are never read, and a tool's output can be huge.
        return policy_messages(response) if isinstance(response, list) else response
    return "\n".join(f"{m.thinking}\n{m.text}" for m in policy_messages(response))[:KEPT_CHARACTERS]


def cut_runaways(group: Group) -> tuple[Group, list[str]]:
    """The group with each runaway shortened and marked as truncated, and a warning for each."""
    runaways = [is_runaway(response) for response in group.responses]
    changes: dict[str, object] = {"responses": [shortened(response) for response in group.responses]}
    if group.history:
        changes["history"] = [shortened(response) for response in group.history]
    if any(runaways):
        changes["truncated"] = [a or b for a, b in zip(runaways, group.truncated or runaways, strict=True)]
    warnings = [
        f"responses[{index}] is over 1 MB: it has no answer, and only its start counts for strategy."
        for index, runaway in enumerate(runaways)
        if runaway
    ]
    return group.model_copy(update=changes), warnings
