"""Scoring over HTTP with cold caches, beside what a user would write in its place.

The data folder holds rollouts/math_n8.jsonl and rollouts/gsm8k_n4.jsonl: a group a line, as /score takes it.
The baseline is Math-Verify on each response, `SentenceTransformer.encode` with its defaults on the whole
file at once, and a cosine threshold. It reads only the first 256 tokens of a response.
"""

import argparse
import multiprocessing
import time
from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import fmean, median
from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.stats import spearmanr

from data_folder import read_lines
from manyways import Client
from manyways.wire.reply import ScoreReply
from service_process import new_service

Groups = list[dict[str, Any]]

OPTIONS = {"default": (), "int8": ("--precision=int8",), "static": ("--static-embeddings=true",)}


def baseline_seconds(groups: Groups) -> float:
    from math_verify import parse, verify
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
    model.encode(["Warm up."])
    verify(parse("$1$"), parse(r"\boxed{1}"))
    start = time.perf_counter()
    vectors = iter(model.encode([response for group in groups for response in group["responses"]]))
    for group in groups:
        reference = parse(f"${group['reference']}$")
        correct = np.array([verify(reference, parse(response)) for response in group["responses"]])
        own = np.array([next(vectors) for _ in correct])
        _, labels = connected_components(own @ own.T > 0.8, directed=False)
        rewards = correct * (1 - np.bincount(labels)[labels] / len(labels))
        rewards -= rewards.mean()
    return time.perf_counter() - start


def baseline(groups: Groups) -> float:
    """In a process of its own, whose threads are gone before ours are timed."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(baseline_seconds, groups).result()


def ours(groups: Groups, method: str, *flags: str) -> tuple[float, ScoreReply]:
    with new_service(*flags) as service:
        start = time.perf_counter()
        reply = Client(service.url).score(groups, method=method)
        return time.perf_counter() - start, reply


def agreement(reply: ScoreReply, exact: ScoreReply) -> str:
    """Within groups, since only there does `diversity` decide anything."""
    pairs = [
        (np.round(a.diversity or [], 6), np.round(b.diversity or [], 6))
        for a, b in zip(reply.groups, exact.groups, strict=True)
    ]
    ranked = [(a, b) for a, b in pairs if np.ptp(a) and np.ptp(b)]
    rho = fmean(spearmanr(a, b).statistic for a, b in ranked)
    return (
        f"Spearman {rho:.3f}, same top response in {fmean(a.argmax() == b.argmax() for a, b in ranked):.1%}"
    )


def compare(groups: Groups, method: str, options: Iterable[str], runs: int) -> None:
    """The sides take turns, since a shared machine's speed drifts."""
    seconds: dict[str, list[float]] = defaultdict(list)
    replies: dict[str, ScoreReply] = {}
    for _ in range(runs):
        seconds["baseline"].append(baseline(groups))
        for name in options:
            taken, replies[name] = ours(groups, method, *OPTIONS[name])
            seconds[name].append(taken)
    responses = sum(len(group["responses"]) for group in groups)
    for name, times in seconds.items():
        ratios = [peer / own for peer, own in zip(seconds["baseline"], times, strict=True)]
        remark = agreement(replies[name], replies["default"]) if OPTIONS.get(name) else ""
        print(
            f"  {name:10} {responses / median(times):7.1f} responses/s  "
            f"{median(ratios):5.2f}x ({min(ratios):.2f} to {max(ratios):.2f})  {remark}",
            flush=True,
        )


def main() -> None:
    parts = ["default", "dsdr", "dsdr-long"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    math, gsm8k = (read_lines(arguments.data / f"rollouts/{name}.jsonl") for name in ("math_n8", "gsm8k_n4"))
    if "default" in arguments.only:
        print("The defaults on math_n8")
        compare(math, "darling", ["default"], arguments.runs)
    for part, name, groups in (("dsdr", "gsm8k_n4", gsm8k), ("dsdr-long", "math_n8", math)):
        if part in arguments.only:
            print(f"dsdr on {name}")
            compare(groups, "dsdr", OPTIONS, arguments.runs)


if __name__ == "__main__":
    main()
