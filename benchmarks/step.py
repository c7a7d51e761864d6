"""A whole training step through the client with its defaults: time, the service's memory, and its latency.

The data folder holds rollouts/long_reasoning_n2.jsonl: a prompt and its responses a line.
"""

import argparse
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from typing import Any

from long_rollouts import LongRollouts
from manyways import Client
from service_process import new_service, watching

SHAPES = {"step": (256, 8), "ten-steps": (2560, 8), "group": (1, 1024)}


def time_small_requests(url: str, stop: threading.Event) -> list[float]:
    seconds: list[float] = []
    while not stop.wait(1):
        number = len(seconds)
        responses = [
            rf"Halve it: {number} / 2 = \boxed{{\frac{{{number}}}{{2}}}}",
            r"By 3 * 4 = 12, \boxed{x}",
        ]
        start = time.perf_counter()
        Client(url).score([{"prompt": f"Halve {number}.", "reference": number / 2, "responses": responses}])
        seconds.append(time.perf_counter() - start)
    return seconds


def measure(name: str, groups: list[dict[str, Any]], method: str, flags: list[str]) -> None:
    stop = threading.Event()
    with new_service(*flags) as service, watching(service) as readings, ThreadPoolExecutor(1) as thread:
        small = thread.submit(time_small_requests, service.url, stop)
        start = time.perf_counter()
        try:
            reply = Client(service.url).score(groups, method=method)
        finally:
            stop.set()
        seconds, waits = time.perf_counter() - start, small.result() or [0]
    correct = [is_correct for group in reply.groups for is_correct in group.correct]
    print(
        f"{name:10} {len(correct)} responses, {correct.count(True)} correct, in {seconds:.1f} s; {readings}; "
        f"a small request meanwhile {median(waits):.2f} s, at worst {max(waits):.2f} s",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to the service.")
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=SHAPES, default=SHAPES)
    parser.add_argument("--method", default="darling")
    arguments, flags = parser.parse_known_args()
    rollouts = LongRollouts(arguments.data)
    for name in arguments.only:
        measure(name, rollouts.groups(*SHAPES[name]), arguments.method, flags)


if __name__ == "__main__":
    main()
