"""Time the dimension engines side by side: `python benchmarks/dimensions.py [--close]`.

Classes are `default_rng(0).integers(0, labels, (hypotheses, points))`. Each row gives wall-clock seconds
with the kernel already loaded, except the rows that start a whole command. `--close` also runs
100 × 2000 × 2 to the end, which takes minutes.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from boundcheck.papers.learnability import Dimension, dims
from boundcheck.runtime.workers import available_cores


def random_class(points: int, hypotheses: int, labels: int) -> Any:
    return np.random.default_rng(0).integers(0, labels, size=(hypotheses, points))


def timed(
    shape: tuple[int, int, int], name: str, *, repeats: int = 1, **options: Any
) -> tuple[Dimension, float]:
    """The dimension, and the least time of the repeats, from the array to the re-checked witness."""
    table = random_class(*shape)
    best = min((dims(table, only=name, **options) for _ in range(repeats)), key=lambda result: result.seconds)
    return best[name], best.seconds


def row(shape: tuple[int, ...], what: str, value: str, figures: str) -> None:
    print(f"| {' × '.join(map(str, shape))} | {what} | {value} | {figures} |", flush=True)


def interval(low: int, high: int) -> str:
    return str(low) if low == high else f"{low} to {high}"


def whole_command(shape: tuple[int, int, int], folder: Path, cache: Path, what: str) -> None:
    np.save(folder / "class.npy", random_class(*shape))
    command = [
        sys.executable,
        "-m",
        "boundcheck",
        "dims",
        str(folder / "class.npy"),
        "--json",
        "--timeout",
        "60",
    ]
    start = time.perf_counter()
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
        assert process.stdout is not None
        found = json.load(process.stdout)["dimensions"]
        peak = os.wait4(process.pid, 0)[2].ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    value = ", ".join(interval(found[name]["low"], found[name]["high"]) for name in ("graph", "natarajan"))
    row(shape, what, value, f"{time.perf_counter() - start:.2f} s, {peak:.0f} MiB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--close", action="store_true", help="run 100 × 2000 × 2 to the end")
    close, cores = parser.parse_args().close, available_cores()
    print("| points × hypotheses × labels | What | Value | Measured |\n|---|---|---|---|")

    # Commands come first: a child's peak memory includes this process's, which is still small.
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        whole_command((5, 20, 3), folder, folder / "cache", "command, nothing compiled")
        whole_command((60, 1000, 3), folder, folder / "cache", "command, compiling the kernel")
        whole_command((60, 1000, 3), folder, folder / "cache", "command, kernel cached")
        for labels in (2, 10, 1000):
            whole_command((10_000, 100, labels), folder, folder / "cache", "command, kernel cached")

    timed((60, 1000, 3), "graph")  # loads the kernel
    for name in ("graph", "natarajan"):
        found, search = timed((20, 100, 3), name, repeats=20)
        by_z3, z3 = timed((20, 100, 3), name, engine="z3")
        assert (by_z3.low, by_z3.high) == (found.low, found.high)
        row(
            (20, 100, 3),
            name,
            str(found.low),
            f"search {1000 * search:.1f} ms, Z3 {z3:.1f} s: {z3 / search:.0f}×",
        )
    for name in ("graph", "natarajan"):
        found, one = timed((60, 1000, 3), name, repeats=3, threads=1)
        _, every = timed((60, 1000, 3), name, repeats=3)
        row(
            (60, 1000, 3),
            name,
            str(found.low),
            f"{one:.2f} s on 1 core, {every:.2f} s on {cores}: {one / every:.2f}×",
        )
    for timeout in (1, None) if close else (1,):
        cpu = time.process_time()
        found, seconds = timed((100, 2000, 2), "vc", timeout=timeout)
        figures = f"{seconds:.1f} s, {time.process_time() - cpu:.1f} CPU s"
        row(
            (100, 2000, 2),
            f"VC, {'1 s timeout' if timeout else 'to the end'}",
            interval(found.low, found.high),
            figures,
        )


if __name__ == "__main__":
    main()
