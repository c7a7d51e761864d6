"""CPU time for `math` beside Math-Verify, and the slowest verdict on answers built to be costly.

Reads hard_math.jsonl and gsm8k.jsonl in DATA/verify, in the format of verify_accuracy.py. Each run is in
a new process, so caches are cold; imports and one warm-up answer are not timed. sympy's import is, if a row
needs it. Linux only.
"""

import gc
import multiprocessing
import os
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median
from typing import Any

from data_folder import files_from_command_line, read_lines
from manyways_service import Scorer

Rows = list[dict[str, Any]]

RUNS = 5
WARM_UP = {"prompt": "", "reference": r"\frac{z}{2} \text{ cm}", "response": r"\boxed{5z \text{ mm}}"}
INTEGRAL = {"prompt": "", "reference": r"\int_0^1 x^2 dx", "response": r"\boxed{1/3}"}
COSTLY = [
    *(
        "7^{7^{7^{7}}}",
        "2^{2^{40}}",
        "(10^{9})!",
        "(20!)!",
        "(x+y+z+1)^{400}",
        r"\sum_{k=1}^{10^{12}} \sin k",
    ),
    *("(" * 490 + "1" + ")" * 490, r"\sqrt{" * 50 + "x" + "}" * 50, "14000!/13999!+" * 60 + "1"),
    "+".join(rf"\frac{{1}}{{{base}^{{30000}}}}" for base in range(11, 50)),
]


def cpu_seconds() -> float:
    """Of this process and its workers."""
    children = [
        pid for path in Path("/proc/self/task").glob("*/children") for pid in path.read_text().split()
    ]
    if not children:
        raise RuntimeError("The workers' CPU time cannot be read")
    fields = (Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in children)
    return time.process_time() + sum(int(f[11]) + int(f[12]) for f in fields) / os.sysconf("SC_CLK_TCK")


def score(scorer: Scorer, rows: Rows) -> None:
    groups = [
        {"prompt": r["prompt"], "reference": r["reference"], "responses": [r["response"]]} for r in rows
    ]
    scorer.score(groups, method="grpo", partitioner="none")


def ours(rows: Rows) -> float:
    """All that `Scorer` does for a group of one, not only its verdict."""
    with Scorer(workers=1) as scorer:
        score(scorer, [WARM_UP])
        gc.freeze()  # As a server does. One collection of all that torch imports would double the time.
        start = cpu_seconds()
        score(scorer, rows)
        return cpu_seconds() - start


def peer(rows: Rows) -> float:
    from math_verify import parse, verify

    def check(row: dict[str, Any]) -> None:
        reference = row["reference"]
        verify(parse(reference if "$" in reference else f"${reference}$"), parse(row["response"]))

    check(WARM_UP)
    gc.freeze()
    start = time.process_time()
    for row in rows:
        check(row)
    return time.process_time() - start


def in_a_new_process(measure: Callable[[Rows], float], rows: Rows) -> float:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(measure, rows).result()


def main() -> None:
    for path in files_from_command_line(__doc__, "verify"):
        if path.stem in ("hard_math", "gsm8k"):
            rows = read_lines(path)
            runs = [(in_a_new_process(ours, rows), in_a_new_process(peer, rows)) for _ in range(RUNS)]
            own, other = (1000 * median(seconds) / len(rows) for seconds in zip(*runs, strict=True))
            print(
                f"{path.stem:10} manyways {own:.2f} ms  Math-Verify {other:.2f} ms  ratio {other / own:.1f}"
            )
    print(f"a worker's first integral: {in_a_new_process(ours, [INTEGRAL]):.2f} s")
    with Scorer(workers=1) as scorer:
        waits = []
        for answer in COSTLY:
            start = time.perf_counter()
            score(scorer, [{"prompt": "", "reference": "x + 1", "response": rf"\boxed{{{answer}}}"}])
            waits.append(time.perf_counter() - start)
    print(f"slowest of {len(COSTLY)} costly answers: {max(waits):.2f} s")


if __name__ == "__main__":
    main()
