"""Time `boundcheck bounds` at real sizes, and show how wide its bracket is.

A width is the upper end's excess over 1/m, divided by the lower end's. Run: python benchmarks/bounds.py
"""

import os
import subprocess
import sys
from fractions import Fraction

from boundcheck.papers.overfitting import Bounds, bounds

TEST_SETS = ((10_000, 10), (50_000, 1000), (100_000, 10), (500_000, 1000))
QUERIES = (20, 100, 1000, 5000)


def cpu_seconds(*arguments: object) -> float:
    """The time that one command takes, start-up included."""
    before = os.times()
    subprocess.run(
        [sys.executable, "-m", "boundcheck", *map(str, arguments)], check=True, capture_output=True
    )
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def width(result: Bounds, lower: str, upper: str) -> str:
    low, high = result[lower], result[upper]
    if not (low.applies and high.applies):
        return "n/a"
    guess = Fraction(1, result.m)
    return f"{float((min(high.value.high, 1) - guess) / (low.value.low - guess)):.1f}"


def main() -> None:
    print("| k | n | m | seconds | Theorem 3 to Corollary 1 | Algorithm 2 to tail | bracket |")
    print("|---|---|---|---|---|---|---|")
    for n, m in TEST_SETS:
        for k in QUERIES:
            result = bounds(k, n, m)
            pairs = ("theorem3", "corollary1"), ("a_small", "tail"), (result.lower, result.upper)
            seconds = cpu_seconds("bounds", "-k", k, "-n", n, "-m", m, "--simulate", 0)
            cells = (k, f"{n:,}", m, f"{seconds:.1f}", *(width(result, *pair) for pair in pairs))
            print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
