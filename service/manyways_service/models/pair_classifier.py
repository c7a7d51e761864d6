"""The classifier of whether two responses share a strategy, whether it runs here or behind vLLM."""

from collections.abc import Sequence

from manyways_service.models.local import LocalModels
from manyways_service.models.remote.classifier_client import ClassifierClient
from manyways_service.records import Exchange
from manyways_service.runtime.resource import Resource
from manyways_service.settings import Settings

_DARLING_TEMPLATE = "<|im_start|>{a}<|im_end|>{b}<|im_end|>"


class PairClassifier(Resource):
    def __init__(self, settings: Settings, local: LocalModels) -> None:
        self._room, self._template = settings.classifier_characters, settings.classifier_template
        self._local = local
        self._remote = (
            ClassifierClient(settings.classifier_url, settings) if settings.classifier_url else None
        )

    async def close(self) -> None:
        if self._remote:
            await self._remote.close()

    async def probabilities(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        cut, template = [(a[: self._room], b[: self._room]) for a, b in pairs], self._template
        if self._remote:
            texts = [(template or _DARLING_TEMPLATE).format(a=a, b=b) for a, b in cut]
            return await self._remote.probabilities(texts)
        exchanges = [
            Exchange((), template.format(a=a, b=b)) if template else Exchange((("user", a),), b)
            for a, b in cut
        ]
        return [score.probability for score in await self._local.classifiers["classifier"].score(exchanges)]
