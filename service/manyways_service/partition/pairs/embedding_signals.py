"""The features of pairs that need the encoder."""

import numpy as np

from manyways_service.models.vectors import unit_rows
from manyways_service.partition.base import Candidates
from manyways_service.partition.pairs.features import PairFeatures
from manyways_service.partition.pairs.signals import meaning, sentence_likeness
from manyways_service.records import Floats, Runtime

_MOST_SENTENCES = 64
_PROMPT_CHARACTERS = 1000


async def pair_features(group: Candidates, runtime: Runtime) -> PairFeatures:
    features = await runtime.read(PairFeatures, group)
    await add_embedding_signals(features, group, runtime)
    return features


async def add_embedding_signals(features: PairFeatures, group: Candidates, runtime: Runtime) -> None:
    if not features.needs_embeddings:
        return
    texts = [group.rollouts[at].substance for at in features.compared]
    if features.kind == "close_prose":
        features.signals["sentences"] = await _sentence_signal(group.prompt, texts, runtime)
    elif group.embeddings_are_supplied and group.embeddings is not None:
        features.signals |= await runtime.compute(meaning, group.embeddings[features.compared], None)
    else:
        # Not the group's own embeddings, which may be static: the weights were fitted to the transformer.
        embeddings = unit_rows([item.vector for item in await runtime.embed(texts)])
        features.signals |= await runtime.compute(
            meaning, embeddings, await _direction(group.prompt, runtime)
        )


async def _direction(prompt: str, runtime: Runtime) -> Floats | None:
    if not prompt.strip():
        return None
    (embedded,) = await runtime.embed([prompt[-_PROMPT_CHARACTERS:]])
    return embedded.vector.astype(np.float64)


async def _sentence_signal(prompt: str, texts: list[str], runtime: Runtime) -> Floats:
    # The reduction leaves a sentence a line.
    sentences = [list(filter(str.strip, text.split("\n")))[:_MOST_SENTENCES] for text in texts]
    embedded = await runtime.embed([sentence for own in sentences for sentence in own])
    direction = await _direction(prompt, runtime)
    return await runtime.compute(
        lambda: sentence_likeness(
            np.array([item.vector for item in embedded], np.float64), list(map(len, sentences)), direction
        )
    )
