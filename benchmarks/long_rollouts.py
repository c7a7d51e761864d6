"""Any number of distinct long rollouts, made from a few real ones, so that no cache can help."""

import random
from pathlib import Path
from typing import Any

from data_folder import read_lines

# About 3,000 tokens of a policy's tokenizer, or more.
CHARACTERS = 12_000


class LongRollouts:
    def __init__(self, data: Path) -> None:
        self._random = random.Random(0)
        self._sources = [
            (group["prompt"], lines)
            for group in read_lines(data / "rollouts/long_reasoning_n2.jsonl")
            for lines in [list(dict.fromkeys("\n".join(group["responses"]).split("\n")))]
            if sum(map(len, lines)) > 1.1 * CHARACTERS
        ]

    def groups(self, count: int, size: int = 8) -> list[dict[str, Any]]:
        return [self._group(size) for _ in range(count)]

    def _group(self, size: int) -> dict[str, Any]:
        """One problem with its digits swapped. Each response is its own choice of the solutions' lines."""
        prompt, lines = self._random.choice(self._sources)
        digits = str.maketrans("3456789", "".join(self._random.sample("3456789", 7)))
        top, bottom = self._random.randrange(1, 1000), self._random.randrange(2, 1000)
        responses = []
        for _ in range(size):
            working = "\n".join(line for line in lines if self._random.random() < 0.9)
            working = working.replace("<think>", "").replace("</think>", "")[:CHARACTERS].translate(digits)
            answer = rf"\frac{{{top + self._random.choice([0, 0, 0, 1, 2])}}}{{{bottom}}}"
            responses.append(f"<think>\n{working}\n</think>\nThe answer is $\\boxed{{{answer}}}$.")
        return {"prompt": prompt.translate(digits), "reference": f"{top}/{bottom}", "responses": responses}
