"""Generated tasks with many right answers, which a tiny policy can learn."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations_with_replacement, permutations, product

from manyways_trainer.config import Config
from manyways_trainer.randomness import stream
from manyways_trainer.tasks.base import Problem, Task

_DIGITS = range(1, 10)
_OPERATORS = "+-*"
_TARGETS = range(10, 60)
_COUNTDOWN_TARGETS = range(10, 100)
_HANDS = 400
_HELD_OUT_SHARE = 0.2
_TRAINING_PROMPTS = 1024
_ANSWER_FORMAT = "Put the expression in \\boxed{}."


def expressions(config: Config) -> Task:
    """Reach a target with any three digits. With only 50 prompts, it is evaluated on them."""
    solutions = _solutions(product(_DIGITS, repeat=3), _TARGETS)
    verifier = {"name": "countdown", "operators": _OPERATORS, "operands": 3, "largest": _DIGITS[-1]}

    def prompt(target: int) -> str:
        worded = f"Make {target} from three digits, 1 to 9, with +, - and *. {_ANSWER_FORMAT}"
        return worded if config.model else f"{target}:"

    problems = [Problem(prompt(target), target, verifier) for target in _TARGETS]
    return Task("expressions", problems, problems, {prompt(t): solutions[t] for t in _TARGETS})


def countdown(config: Config) -> Task:
    """Reach a target with five given digits. Evaluation has sets of digits that training never shows."""
    draw = stream(config.seed, "countdown")
    hands = draw.permutation(list(combinations_with_replacement(_DIGITS, 5)))[:_HANDS].tolist()
    train: list[Problem] = []
    evaluation: list[Problem] = []
    demonstrations = {}
    for place, hand in enumerate(hands):
        is_held_out = place < _HELD_OUT_SHARE * len(hands)
        for target, solutions in _solutions(sorted(set(permutations(hand))), _COUNTDOWN_TARGETS).items():
            worded = f"Make {target} from {hand}, each once, with +, - and *. {_ANSWER_FORMAT}"
            prompt = worded if config.model else f"{''.join(map(str, hand))}={target}:"
            problem = Problem(prompt, target, {"name": "countdown", "numbers": hand, "operators": _OPERATORS})
            if is_held_out:
                evaluation.append(problem)
            else:
                train.append(problem)
                demonstrations[prompt] = solutions

    def some(problems: list[Problem], count: int) -> list[Problem]:
        return [problems[at] for at in draw.permutation(len(problems))[:count]]

    return Task(
        "countdown", some(train, _TRAINING_PROMPTS), some(evaluation, config.eval_prompts), demonstrations
    )


def _solutions(orders: Iterable[Sequence[int]], targets: range) -> dict[int, list[str]]:
    found = defaultdict(list)
    for digits in orders:
        for text, value in _ways_to_join(digits):
            if value in targets:
                found[value].append(text)
    return found


def _ways_to_join(digits: Sequence[int]) -> list[tuple[str, int]]:
    ways = [(str(digits[0]), 0, digits[0])]  # The text, the sum of its finished terms, and its last term.
    for digit in digits[1:]:
        ways = [
            way
            for text, done, last in ways
            for way in (
                (f"{text}+{digit}", done + last, digit),
                (f"{text}-{digit}", done + last, -digit),
                (f"{text}*{digit}", done, last * digit),
            )
        ]
    return [(text, done + last) for text, done, last in ways]
