"""Diversity-aware rewards for GRPO: the client of the manyways service."""

from importlib.metadata import version

from manyways.client import AsyncClient, Client
from manyways.errors import (
    BadReply,
    Degraded,
    InvalidRequest,
    ManywaysError,
    TooLarge,
    Unauthorized,
    Unavailable,
)
from manyways.flat import FlatScores
from manyways.wire.chat import Message
from manyways.wire.reply import ScoredGroup, ScoreReply, Stats
from manyways.wire.request import Group, ScoreRequest

__version__ = version("manyways")

__all__ = [
    "AsyncClient",
    "BadReply",
    "Client",
    "Degraded",
    "FlatScores",
    "Group",
    "InvalidRequest",
    "ManywaysError",
    "Message",
    "ScoreReply",
    "ScoreRequest",
    "ScoredGroup",
    "Stats",
    "TooLarge",
    "Unauthorized",
    "Unavailable",
]
