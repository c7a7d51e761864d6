"""The words, numbers and commands that a response adds to its prompt."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from manyways_service.partition.base import Candidates
from manyways_service.records import Floats

# Scripts written without spaces are taken a character at a time.
_TERM = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|\\?[^\W\d_\u3040-\u30ff\u3400-\u9fff]+|\d+(?:\.\d+)?")
_FILLER_WORDS = """
    a about after again all also am an and any are as at be because been before being between both but by
    can could did do does each either every first for from get gets give given gives had has have he hence
    her here his how however i if in into is it its just let may me more most must my need next no not now
    of on once only or other our out over same see she should since so some such than that the their them
    then there therefore these they this those through thus to up us very was we were what when where which
    while who why will with would you your answer final finally step \\boxed \\left \\right \\text
"""
_FILLER = frozenset(_FILLER_WORDS.split())
_WORDS_IN_A_NAME = 3


def terms_in(text: str) -> frozenset[str]:
    return frozenset(_TERM.findall(text.lower()))


def own_terms(group: Candidates) -> list[frozenset[str]]:
    ignored = _FILLER | terms_in(group.prompt)
    return [terms_in(rollout.substance) - ignored for rollout in group.rollouts]


def containment(terms: Sequence[frozenset[str]]) -> Floats:
    """For each pair, the share of the smaller set that is in the larger: saying more is not differing."""
    columns: dict[str, int] = {}
    indices = [columns.setdefault(term, len(columns)) for own in terms for term in own]
    sizes = np.array([len(own) for own in terms])
    row_starts = np.concatenate([[0], np.cumsum(sizes)])
    incidence = csr_array((np.ones(len(indices)), indices, row_starts), shape=(len(terms), len(columns) + 1))
    shares: Floats = (incidence @ incidence.T).toarray() / np.maximum(np.minimum.outer(sizes, sizes), 1)
    return shares


def name_clusters(terms: Sequence[frozenset[str]], labels: Sequence[int]) -> list[str]:
    """Each response's cluster, named by the words that are commonest in it and rarest outside it."""
    inside: dict[int, Counter[str]] = defaultdict(Counter)
    for own, label in zip(terms, labels, strict=True):
        inside[label].update(term for term in own if term.isalpha() and 2 < len(term) <= 24)
    everywhere = Counter(term for own in terms for term in own)
    names = {}
    for label, size in Counter(labels).items():
        ranked = sorted(
            ((everywhere[word] - count) / max(len(labels) - size, 1) - count / size, -len(word), word)
            for word, count in inside[label].items()
        )
        names[label] = ", ".join(word for *_, word in ranked[:_WORDS_IN_A_NAME]) or "(no words)"
    return [names[label] for label in labels]
