"""Loading the models. It imports torch, which takes seconds, so /health should be up before this is."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from manyways.errors import Unavailable
from manyways_service.models.devices import enforce_cap, memory_cap, token_budgets
from manyways_service.models.encoder import Encoder
from manyways_service.models.sequence_classifier import SequenceClassifier
from manyways_service.records import Exchange
from manyways_service.settings import Settings

_LONGEST_PAIR_TOKENS = 32_768


@dataclass(frozen=True)
class Models:
    encoder: Encoder
    classifiers: dict[str, SequenceClassifier]
    """`reward` and `classifier`, where the settings name them."""
    batch_tokens: dict[str, int]
    """For each of those, and for `embedding`."""


def load_models(settings: Settings, owns_process: bool) -> Models:
    with _blaming(f"Could not load the embedding model {settings.embedding_model!r}"):
        encoder = Encoder(
            settings.embedding_model,
            settings.device,
            settings.max_text_tokens,
            settings.precision,
            with_table=settings.static_embeddings,
        )
    classifiers = {}
    if name := settings.reward_model:
        with _blaming(f"Could not load the reward model {name!r}"):
            classifiers["reward"] = _reward_model(name, settings)
    if (name := settings.classifier_model) and not settings.classifier_url:
        with _blaming(f"Could not load the classifier model {name!r}"):
            classifiers["classifier"] = _pair_classifier(name, settings)
    models: dict[str, Encoder | SequenceClassifier] = {"embedding": encoder, **classifiers}
    budgets = [model.cpu_batch_tokens for model in models.values()]
    if encoder.device.type != "cpu":
        footprints = [model.footprint for model in models.values()]
        with _blaming("device_memory_bytes is too small"):
            cap = memory_cap(settings.device_memory_bytes, footprints)
        budgets = token_budgets(cap, footprints)
        if owns_process and encoder.device.type == "cuda":
            enforce_cap(cap, encoder.device)
    batch_tokens = {kind: settings.batch_tokens or own for kind, own in zip(models, budgets, strict=True)}
    return Models(encoder, classifiers, batch_tokens)


@contextmanager
def _blaming(what: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError:
        raise
    except Exception as error:
        raise Unavailable("startup_failed", f"{what}: {error}") from error


def _reward_model(name: str, settings: Settings) -> SequenceClassifier:
    classifier = SequenceClassifier(name, settings.device, settings.reward_model_tokens, reads_chat=True)
    classifier.logits([classifier.tokenise(Exchange((("user", "Hello."),), "Hello."))])
    return classifier


def _pair_classifier(name: str, settings: Settings) -> SequenceClassifier:
    classifier = SequenceClassifier(name, settings.device, _LONGEST_PAIR_TOKENS, reads_chat=False)
    if not classifier.separates_pairs and not settings.classifier_template:
        raise ValueError("its tokenizer has no separator for a pair: set classifier_template")
    return classifier
