"""Score a file of groups with each method through a running service, and watch /health meanwhile.

Start the service with --cache-bytes 0, so that no method gains from the one before it.
"""

import argparse
import asyncio
import time
from pathlib import Path
from statistics import fmean

import httpx

from data_folder import read_lines
from manyways import AsyncClient

METHODS = ["grpo", "darling", "uniqueness", "rarity", "dsdr", "pass_at_k"]


async def watch_health(url: str, delays: list[float]) -> None:
    async with httpx.AsyncClient(base_url=url) as http:
        while True:
            start = time.perf_counter()
            (await http.get("/health")).raise_for_status()
            delays.append(time.perf_counter() - start)
            await asyncio.sleep(0.02)


async def measure(path: Path, url: str, method: str) -> None:
    groups = read_lines(path)
    delays: list[float] = []
    watcher = asyncio.create_task(watch_health(url, delays))
    start = time.perf_counter()
    scored = (await AsyncClient(url).score(groups, method=method)).groups
    seconds = time.perf_counter() - start
    if watcher.done():
        watcher.result()
    watcher.cancel()
    responses = sum(len(group.rewards) for group in scored)
    split = fmean(len(set(group.clusters or ())) > 1 for group in scored)
    print(
        f"{method:11} {len(scored)} groups  {responses / seconds:6.0f} responses/s  "
        f"{sum(group.correct.count(True) for group in scored)} of {responses} correct  {split:.0%} split  "
        f"{sum(bool(group.warnings) for group in scored)} warned  slowest /health {max(delays):.2f} s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--file", default="rollouts/math_n8.jsonl", help="in the data folder; a group a line")
    parser.add_argument("--url", default="http://127.0.0.1:8000")
    parser.add_argument("--methods", nargs="+", default=METHODS)
    arguments = parser.parse_args()
    for method in arguments.methods:
        asyncio.run(measure(arguments.data / arguments.file, arguments.url, method))


if __name__ == "__main__":
    main()
