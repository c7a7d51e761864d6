"""A logistic model of whether two responses differ in strategy."""

import numpy as np
from scipy.special import expit

from manyways_service.partition.pairs.calibration import PairModel
from manyways_service.partition.pairs.features import PairFeatures
from manyways_service.records import Floats


def difference_probabilities(features: PairFeatures, model: PairModel) -> Floats:
    """For each pair of the responses that are compared."""
    total = np.full((len(features.compared),) * 2, model.intercept)
    for name, weight in model.weights.items():
        total += weight * features.signals[name]
    return np.asarray(expit(total))


def explanations(features: PairFeatures, model: PairModel, labels: list[int]) -> list[str | None]:
    """For each response that is split off: how it compares with the nearest other cluster."""
    if len(set(labels)) == 1:
        return [None] * len(labels)
    own_labels = np.array([labels[at] for at in features.compared])
    differences = difference_probabilities(features, model)
    clusters = list(dict.fromkeys(own_labels))
    members = np.equal.outer(clusters, own_labels)
    shares = members / members.sum(axis=1, keepdims=True)
    between = shares @ differences @ shares.T
    np.fill_diagonal(between, np.inf)
    texts = {}
    for label, own, other in zip(clusters, members, members[between.argmin(axis=1)], strict=True):
        nearest = np.ix_(own, other)
        likeness = ", ".join(
            f"{name} {features.signals[name][nearest].mean():.2f}"
            for name, used in model.weights.items()
            if used
        )
        texts[label] = (
            f"Differs from the nearest cluster with probability {differences[nearest].mean():.2f}, "
            f"above {model.threshold:.2f}. Likeness as {features.kind} text: {likeness}."
        )
    return [texts[label] for label in labels]
