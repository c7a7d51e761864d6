from typing import ClassVar

from manyways_service.notation.parse import Unreadable, parse
from manyways_service.notation.spelling import respell
from manyways_service.notation.tree import written_form
from manyways_service.partition.base import Candidates, Partition, Partitioner
from manyways_service.records import Runtime

_LONGEST_NAME = 60


class Answer(Partitioner):
    """Joins responses whose final answers are written alike, up to the order of terms and factors."""

    name: ClassVar[str] = "answer"

    async def partition(self, group: Candidates, runtime: Runtime) -> Partition:
        return await runtime.compute(_partition, group)


def _partition(group: Candidates) -> Partition:
    answers = [rollout.answer for rollout in group.rollouts]
    forms = {answer: _form(answer) for answer in set(answers) if answer is not None}
    names = {forms[answer]: answer[:_LONGEST_NAME] for answer in sorted(forms, reverse=True)}
    # Responses with no answer share a cluster: failing in a new way is no new strategy.
    labels = [None if answer is None else forms[answer] for answer in answers]
    return Partition(labels, ["(no answer)" if label is None else names[label] for label in labels])


def _form(answer: str) -> str:
    respelled = respell(answer)
    try:
        return written_form(parse(respelled))
    except Unreadable:
        return "text:" + "".join(respelled.casefold().split())
