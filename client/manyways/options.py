"""The arguments of `score()`."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypedDict

from manyways.errors import InvalidRequest
from manyways.wire.request import Group, Include, ScoreRequest, Spec
from manyways.wire.validation import validate

Groups = Iterable[Group | Mapping[str, Any]]


class Options(TypedDict, total=False):
    """The fields of `ScoreRequest` besides `groups`."""

    method: Spec
    verifier: Spec
    partitioner: Spec
    correct_above: float
    reduce: bool
    include: Sequence[Include]
    run: str | None
    step: int | None
    split: str | None


def build_request(groups: Groups, options: Options) -> ScoreRequest:
    if isinstance(groups, Group | Mapping | str):
        raise InvalidRequest("invalid_request", "Input should be a list of groups", "groups")
    listed = [dict(group) if isinstance(group, Mapping) else group for group in groups]
    return validate(ScoreRequest, {**options, "groups": listed})
