"""What degenerate responses cost a real service: three known stalls, and ten times the text of each kind.

python benchmarks/stalls.py
"""

import argparse
import time
from typing import Any

import httpx

from long_runs import RUNS, long_runs
from service_process import new_service, watching

SQL = {"name": "sql", "database": "shop"}
VERIFIERS: list[tuple[Any, str]] = [
    ("math", "5"),
    ("quantity", "5 kg"),
    ("choice", "B"),
    ("text", "Paris"),
    ({"name": "countdown", "numbers": [2, 3]}, "5"),
    (SQL, "SELECT name FROM products"),
]
PROMPT = "Add 2 and 3.\nA. 4\nB. 5"
_RUNAWAY = "WITH RECURSIVE c(x) AS (SELECT {} UNION ALL SELECT x + 1 FROM c) SELECT max(x) FROM c, products"
STALLS = {
    "3,000 blank lines between two queries": (
        SQL,
        ["SELECT name FROM products;" + "\n" * 3000 + "SELECT 1;"],
    ),
    "200,000 combining marks": ("math", ["\u0f73" * 200_000, r"2 + 3 = \boxed{5}"]),
    "Eight runaway queries": (SQL, [_RUNAWAY.format(start) for start in range(8)]),
}


def timed(http: httpx.Client, groups: list[dict[str, Any]]) -> tuple[float, int]:
    """The seconds that a request takes, and how many of its responses ran past a budget."""
    start = time.perf_counter()
    scored = http.post("/score", json={"groups": groups}).raise_for_status().json()["groups"]
    seconds = time.perf_counter() - start
    pairs = (pair for group in scored for pair in zip(group["verdicts"], group["withheld"], strict=True))
    return seconds, sum("timeout" in pair for pair in pairs)


def groups_of(kind: str, characters: int) -> list[dict[str, Any]]:
    return [
        {"prompt": PROMPT, "verifier": verifier, "reference": reference, "responses": responses}
        for seed, (verifier, reference) in enumerate(VERIFIERS)
        for responses in [long_runs(kind, characters, seed)]
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--characters", type=int, default=20_000, help="of the shorter responses")
    characters = parser.parse_args().characters
    with new_service("--cache-bytes=0") as service, httpx.Client(base_url=service.url, timeout=120) as http:
        with watching(service) as readings:
            print("| Group | Seconds | Timed out |\n|---|---|---|")
            for name, (verifier, responses) in STALLS.items():
                reference = next(own for used, own in VERIFIERS if used == verifier)
                group = {"prompt": PROMPT, "verifier": verifier, "reference": reference}
                print("| {} | {:.2f} | {} |".format(name, *timed(http, [group | {"responses": responses}])))
            print(f"\n| Run of | ms at {characters:,} | ms at {10 * characters:,} | Ratio | Timed out |")
            print("|---|---|---|---|---|")
            for kind in RUNS:
                count = len(RUNS[kind]) * len(VERIFIERS)
                timed(http, groups_of(kind, 100))  # Each verifier's first use loads what it needs.
                short, _ = timed(http, groups_of(kind, characters))
                long, overruns = timed(http, groups_of(kind, 10 * characters))
                figures = f"{1000 * short / count:.0f} | {1000 * long / count:.0f} | {long / short:.1f}"
                print(f"| {kind} | {figures} | {overruns} of {count} |", flush=True)
        print(f"\nMilliseconds are for one response; {readings}")


if __name__ == "__main__":
    main()
