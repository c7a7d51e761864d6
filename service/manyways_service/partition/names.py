"""Words that tell a cluster from the rest of its group."""

from collections import Counter
from collections.abc import Hashable, Sequence

from manyways_service.notation.terms import frequencies, stem, stems_in, words_in
from manyways_service.partition.base import Candidates

_WORDS_IN_A_NAME = 3


def name_clusters(group: Candidates, labels: Sequence[Hashable]) -> list[str]:
    """For each response: the words that are commonest in its cluster and rarest elsewhere."""
    given = set(stems_in(group.prompt))
    words = [{w for w in words_in(rollout.substance) if stem(w) not in given} for rollout in group.rollouts]
    everywhere = Counter(word for own in words for word in own)
    inside: dict[Hashable, Counter[str]] = {label: Counter() for label in labels}
    for own, label in zip(words, labels, strict=True):
        inside[label].update(own)
    rarity, names = frequencies("math").rarity, {}
    for label, size in Counter(labels).items():
        others = max(len(labels) - size, 1)
        ranked = sorted(
            (
                ((everywhere[word] - count) / others - count / size) * min(rarity(stem(word)), 2),
                -len(word),
                word,
            )
            for word, count in inside[label].items()
        )
        best = {stem(word): word for *_, word in reversed(ranked[: 2 * _WORDS_IN_A_NAME])}
        chosen = [word for *_, word in ranked if best.get(stem(word)) == word][:_WORDS_IN_A_NAME]
        names[label] = ", ".join(chosen) or "(no words)"
    return [names[label] for label in labels]
