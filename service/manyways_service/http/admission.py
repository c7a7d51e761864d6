"""Deciding whether there is room for a request."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

from manyways.errors import TooLarge, Unavailable
from manyways_service.settings import Settings

Resource = Literal["bytes", "responses"]

# A request within this share of a limit may use that much room beyond it, so as not to be shut out.
_SMALL = 1 / 64
_ROOM_FOR_SMALL = 1 / 8


def past_limit(settings: Settings, limit: str, what: str, field: str | None = None) -> TooLarge:
    return TooLarge("too_large", f"{what}, past the limit {limit} = {getattr(settings, limit)}", field)


def count_responses(payload: Any, settings: Settings) -> int:
    """The responses in a request that is not yet validated, since validating millions would take long."""
    groups = payload.get("groups") if isinstance(payload, dict) else None
    total = 0
    for index, group in enumerate(groups if isinstance(groups, list) else []):
        if not isinstance(group, dict) or not group.get("responses"):
            break  # Validation stops here too.
        for name in ("responses", "history"):
            count = len(group[name]) if isinstance(group.get(name), list) else 0
            if count > settings.max_group_responses:
                at = f"groups[{index}].{name}"
                raise past_limit(settings, "max_group_responses", f"The group has {count} responses", at)
            total += count
        if total > settings.max_request_responses:
            raise past_limit(
                settings, "max_request_responses", "The request has too many responses", "groups"
            )
    return total


class Admission:
    def __init__(self, settings: Settings) -> None:
        self.limits: dict[Resource, float] = {
            "bytes": settings.max_pending_bytes,
            "responses": settings.max_pending_responses,
        }
        self.pending: Counter[Resource] = Counter()

    @contextmanager
    def ticket(self) -> Iterator["Ticket"]:
        ticket = Ticket(self)
        try:
            yield ticket
        finally:
            self.pending.subtract(ticket.held)


class Ticket:
    """What one request holds."""

    def __init__(self, admission: Admission) -> None:
        self._admission = admission
        self.held: Counter[Resource] = Counter()

    def take(self, resource: Resource, amount: int) -> None:
        pending, limit = self._admission.pending, self._admission.limits[resource]
        # A request that is alone always fits, or retrying could never help it.
        alone = pending[resource] == self.held[resource]
        if self.held[resource] + amount <= _SMALL * limit:
            limit += _ROOM_FOR_SMALL * limit
        if not alone and pending[resource] + amount > limit:
            raise Unavailable("busy", f"The service is busy: it is at its limit max_pending_{resource}")
        pending[resource] += amount
        self.held[resource] += amount
