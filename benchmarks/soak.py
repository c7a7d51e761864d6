"""The service's memory under ten times more load than it admits, and over ten minutes of mixed work.

The data folder holds rollouts/long_reasoning_n2.jsonl and rollouts/gsm8k_n4.jsonl. Exits with 1 if memory
grows by more than a twentieth between the second quarter of the soak and the last.
"""

import argparse
import asyncio
import contextlib
import itertools
import logging
import sys
import time
from pathlib import Path
from statistics import fmean
from typing import Any

import httpx

from data_folder import read_lines
from long_rollouts import CHARACTERS, LongRollouts
from manyways import AsyncClient
from service_process import MEGABYTE, new_service, watching

PENDING_BYTES = 8 * MEGABYTE
GROUPS_A_CALLER = 20
MOST_GROWTH = 0.05


def refusals(url: str) -> str:
    lines = httpx.get(f"{url}/metrics").text.splitlines()
    return next((line.split()[-1] for line in lines if 'requests_total{status="429"}' in line), "0")


def overload(rollouts: LongRollouts) -> None:
    """All callers start at once. The limit is lowered so that ten times it can be scored in minutes."""
    at_the_limit = PENDING_BYTES // (GROUPS_A_CALLER * 8 * CHARACTERS)

    async def call(url: str, batches: list[list[dict[str, Any]]]) -> int:
        replies = await asyncio.gather(*(AsyncClient(url).score(batch) for batch in batches))
        return sum(len(reply.groups) for reply in replies)

    with new_service(f"--max-pending-bytes={PENDING_BYTES}") as service:
        for factor in (1, 10):
            batches = [rollouts.groups(GROUPS_A_CALLER) for _ in range(factor * at_the_limit)]
            start = time.perf_counter()
            with watching(service) as readings:
                scored = asyncio.run(call(service.url, batches))
            print(
                f"{factor:2}x the limit: {scored} of {sum(map(len, batches))} groups in "
                f"{time.perf_counter() - start:.0f} s, {refusals(service.url)} 429s so far; {readings}",
                flush=True,
            )


async def mixed_work(url: str, rollouts: LongRollouts, short: list[dict[str, Any]], seconds: float) -> int:
    end, numbers, client = time.monotonic() + seconds, itertools.count(), AsyncClient(url)

    def new_short_groups(number: int) -> list[dict[str, Any]]:
        group = short[number % len(short)]
        return [group | {"responses": [f"{number} * 1 = {number}\n{text}" for text in group["responses"]]}]

    async def caller(kind: str) -> None:
        while time.monotonic() < end:
            number = next(numbers)
            groups = new_short_groups(number) if kind == "dsdr" else rollouts.groups(4)
            method = "dsdr" if kind == "dsdr" else "darling"
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(0.2 if kind == "leaves" else None):
                    await client.score(groups, method=method, run=f"run {number // 10}", step=number)
            await asyncio.sleep(2 if kind == "leaves" else 0)

    await asyncio.gather(*map(caller, ["long", "long", "dsdr", "dsdr", "leaves"]))
    return next(numbers)


def soak(rollouts: LongRollouts, short: list[dict[str, Any]], minutes: float) -> bool:
    # A cache that is still filling would look like a leak.
    with new_service(f"--cache-bytes={MEGABYTE}") as service, watching(service) as readings:
        requests = asyncio.run(mixed_work(service.url, rollouts, short, 60 * minutes))
    size = len(readings.megabytes) // 4
    quarters = [fmean(readings.megabytes[at * size : (at + 1) * size]) for at in range(4)]
    print(f"{requests} requests; MB by quarter: {', '.join(f'{mean:.0f}' for mean in quarters)}; {readings}")
    return quarters[3] <= (1 + MOST_GROWTH) * quarters[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=["overload", "soak"], default=["overload", "soak"])
    parser.add_argument("--minutes", type=float, default=10)
    arguments = parser.parse_args()
    logging.getLogger("manyways").setLevel(logging.ERROR)
    rollouts = LongRollouts(arguments.data)
    if "overload" in arguments.only:
        overload(rollouts)
    short = read_lines(arguments.data / "rollouts/gsm8k_n4.jsonl")
    if "soak" in arguments.only and not soak(rollouts, short, arguments.minutes):
        sys.exit("Memory grew")


if __name__ == "__main__":
    main()
