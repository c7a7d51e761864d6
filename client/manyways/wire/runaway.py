"""Runaway responses are cut down, by the same rule at both ends, so that they never cause a refusal."""

from manyways.wire.chat import Chat, policy_messages
from manyways.wire.request import Group

MAX_RESPONSE_BYTES = 2**20
KEPT_CHARACTERS = 16_384


def shorten(response: Chat) -> tuple[Chat, bool]:
    """What is worth sending or reading of a response, and whether it ran away."""
    if isinstance(response, str) and 4 * len(response) <= MAX_RESPONSE_BYTES:
        return response, False
    messages = policy_messages(response)
    if sum(len(m.thinking.encode()) + len(m.text.encode()) for m in messages) > MAX_RESPONSE_BYTES:
        return "\n".join(f"{m.thinking}\n{m.text}" for m in messages)[:KEPT_CHARACTERS], True
    # Other turns are never read, and a tool's output can be huge.
    return (messages if isinstance(response, list) else response), False


def cut_runaways(group: Group) -> tuple[Group, list[str]]:
    """The group with each runaway shortened and marked as truncated, and a warning for each."""
    responses, runaways = zip(*map(shorten, group.responses), strict=True)
    if not group.history and list(responses) == group.responses:
        return group, []
    changes: dict[str, object] = {"responses": list(responses)}
    if group.history:
        changes["history"] = [shorten(response)[0] for response in group.history]
    if any(runaways):
        changes["truncated"] = [a or b for a, b in zip(runaways, group.truncated or runaways, strict=True)]
    warnings = [
        f"responses[{index}] is over 1 MB: it has no answer, and only its start counts for strategy."
        for index, runaway in enumerate(runaways)
        if runaway
    ]
    return group.model_copy(update=changes), warnings
