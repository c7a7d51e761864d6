from dataclasses import dataclass, field
from typing import Any

from manyways import Group, ScoredGroup
from manyways.scored_lines import Scoring


@dataclass
class Entry:
    """A group from a file."""

    group: Group
    source: str
    place: str
    where: dict[str, Any] = field(default_factory=dict)
    """What its output line echoes: `step`, `split`, `file`, `rows` and `logged_rewards`."""
    scored: ScoredGroup | None = None
    scoring: Scoring | None = None
    has_text: bool = True
    """False for a line that was scored with --no-text, whose `group` has empty responses."""
