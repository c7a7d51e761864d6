"""Loading the models. torch is imported late, since it takes seconds and /health should answer meanwhile."""

from typing import TYPE_CHECKING

from manyways_service.records import Exchange
from manyways_service.settings import Settings

if TYPE_CHECKING:
    from manyways_service.features.classifier import SequenceClassifier
    from manyways_service.features.encoder import Encoder

_LONGEST_PAIR_TOKENS = 32_768


def warm_encoder(name: str, settings: Settings) -> "Encoder":
    from manyways_service.features.encoder import Encoder

    encoder = Encoder(name, settings.device, settings.max_text_tokens)
    encoder.encode(["Warm up."])
    return encoder


def warm_reward_model(name: str, settings: Settings) -> "SequenceClassifier":
    from manyways_service.features.classifier import SequenceClassifier

    classifier = SequenceClassifier(name, settings.device, settings.reward_model_tokens, reads_chat=True)
    classifier.logits([classifier.tokenise(Exchange((("user", "Hello."),), "Hello."))])
    return classifier


def load_pair_classifier(name: str, settings: Settings) -> "SequenceClassifier":
    from manyways_service.features.classifier import SequenceClassifier

    classifier = SequenceClassifier(name, settings.device, _LONGEST_PAIR_TOKENS, reads_chat=False)
    if not classifier.separates_pairs and not settings.classifier_template:
        raise ValueError("its tokenizer has no separator for a pair: set classifier_template")
    return classifier
