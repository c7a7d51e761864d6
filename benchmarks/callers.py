"""64 callers with one group each, beside one request for all of them, with the service's caches off.

The data folder holds rollouts/math_n8.jsonl and rollouts/gsm8k_n4.jsonl. The callers share the service's
cores, so they are timed twice: as bare sockets, and as httpx clients, whose own work then counts against it.
"""

import argparse
import asyncio
import json
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from statistics import median
from typing import Any

import httpx

from data_folder import read_lines
from service_process import new_service

CALLERS = 64
TLS = httpx.create_ssl_context()

Post = Callable[[str, bytes], Awaitable[None]]


async def by_socket(url: str, body: bytes) -> None:
    address = httpx.URL(url)
    reader, writer = await asyncio.open_connection(address.host, address.port)
    head = f"POST /score HTTP/1.1\r\nHost: a\r\nConnection: close\r\nContent-Length: {len(body)}\r\n\r\n"
    writer.write(head.encode() + body)
    reply = await reader.read()
    writer.close()
    if not reply.startswith(b"HTTP/1.1 200"):
        raise RuntimeError(reply[:500])


async def by_httpx(url: str, body: bytes) -> None:
    async with httpx.AsyncClient(timeout=120, verify=TLS, trust_env=False) as http:
        (await http.post(f"{url}/score", content=body)).raise_for_status()


async def seconds_for(post: Post, url: str, bodies: list[bytes]) -> float:
    start = time.perf_counter()
    await asyncio.gather(*(post(url, body) for body in bodies))
    return time.perf_counter() - start


def compare(url: str, groups: list[dict[str, Any]], method: str, runs: int) -> None:
    whole, *apart = (
        json.dumps({"groups": own, "method": method}).encode() for own in [groups, *([g] for g in groups)]
    )
    responses = sum(len(group["responses"]) for group in groups)
    for post in (by_socket, by_httpx):
        times = [[asyncio.run(seconds_for(post, url, own)) for own in ([whole], apart)] for _ in range(runs)]
        one, many = (responses / median(seconds) for seconds in zip(*times, strict=True))
        print(
            f"{method:8} {post.__name__:10} one request {one:.0f}/s, callers {many:.0f}/s: {many / one:.0%}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    folder = parser.parse_args().data / "rollouts"
    with new_service("--cache-bytes=0") as service:
        compare(service.url, read_lines(folder / "math_n8.jsonl")[:CALLERS], "darling", runs=15)
        compare(service.url, read_lines(folder / "gsm8k_n4.jsonl")[:CALLERS], "dsdr", runs=3)


if __name__ == "__main__":
    main()
