"""A sliding window of earlier responses for each prompt."""

from collections import deque

from manyways.errors import InvalidRequest
from manyways.wire.chat import Chat
from manyways.wire.request import Group, ScoreRequest
from manyways.wire.runaway import shorten

DEFAULT_WINDOW = 10


class History:
    """Windows are keyed by split as well as id, so that evaluation never changes a training reward."""

    def __init__(self, window: int = DEFAULT_WINDOW) -> None:
        self._window = window
        self._earlier: dict[tuple[str | None, str | int | None], deque[Chat]] = {}

    def attach(self, request: ScoreRequest) -> ScoreRequest:
        groups: list[Group] = []
        for index, group in enumerate(request.groups):
            if group.id is None:
                message = "History is kept by prompt, so each group needs its prompt's id"
                raise InvalidRequest("invalid_request", message, f"groups[{index}].id")
            if group.clusters or group.embeddings:
                message = "History cannot be compared with supplied `clusters` or `embeddings`"
                raise InvalidRequest("invalid_request", message, f"groups[{index}]")
            earlier = list(self._earlier.get((request.split, group.id), ()))
            groups.append(group.model_copy(update={"history": earlier}) if group.history is None else group)
        return request.model_copy(update={"groups": groups})

    def remember(self, request: ScoreRequest) -> None:
        for group in request.groups:
            window = self._earlier.setdefault((request.split, group.id), deque(maxlen=self._window))
            pairs = zip(group.responses, group.mask(), strict=True)
            window.extend([shorten(response)[0] for response, masked in pairs if not masked])
