"""How fast and how far `boundcheck optimal` goes. Every size is run as a command, start-up included.

python benchmarks/optimal.py                  speed, the second core and memory: about two minutes
python benchmarks/optimal.py --reach          the largest n within a minute, for each k and m: over an hour
python benchmarks/optimal.py 4,11,10 3,16,2,abstain          these sizes, once each
"""

import argparse
import json
import resource
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from statistics import geometric_mean
from typing import NamedTuple

import psutil

from boundcheck.papers.overfitting.optimum import optimal_value
from boundcheck.papers.overfitting.optimum.definition import by_definition
from boundcheck.papers.overfitting.optimum.instance import Instance

CLASSES = (2, 3, 4, 10)
# (n, CPU seconds) for each of CLASSES, as recorded for a one-core implementation of the same two methods
# without most symmetries, floating point or a compiled search. Its sizes below 5 s are left out.
BASELINE = {
    (2, False): ((600, 14), (400, 6), (350, 6), None),
    (3, False): ((57, 9), (30, 19), (29, 22), (26, 13)),
    (4, False): ((20, 19), (10, 18), (9, 30), (9, 26)),
    (5, False): ((15, 29), (7, 5), (6, 11), (5, 8)),
    (2, True): ((57, 21), (56, 29), (50, 21), (44, 10)),
    (3, True): ((13, 12), (10, 14), (10, 13), (10, 17)),
    (4, True): (None, None, (6, 8), (5, 6)),
    (5, True): ((12, 5), None, (5, 13), None),
    (6, True): (None, None, None, (4, 17)),
}
# Where the search for the reach starts.
GOALS = {
    (2, False): (1000, 900, 800, 650),
    (3, False): (100, 45, 42, 38),
    (4, False): (28, 12, 11, 11),
    (5, False): (18, 9, 7, 6),
    (6, False): (13, 8, 6, 5),
    (2, True): (85, 80, 75, 70),
    (3, True): (16, 13, 12, 12),
    (4, True): (10, 7, 7, 6),
    (5, True): (12, 7, 6, 5),
    (6, True): (15, 8, 5, 4),
}
ONE_FOR_EACH_METHOD = (Instance(2, 100, 3), Instance(4, 10, 3), Instance(5, 6, 3))


class Run(NamedTuple):
    problem: Instance
    value: Fraction | None
    wall: float
    cpu: float
    mebibytes: float  # the peak, summed over all processes

    def __str__(self) -> str:
        value = "not reached" if self.value is None else f"{float(self.value):.9f}"
        figures = f"{self.wall:6.1f} s {self.cpu:6.1f} s CPU {self.mebibytes:5.0f} MiB"
        return f"{self.problem!s:32} {value:12} {figures}"


def cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(problem: Instance, *, jobs: int = 2, timeout: float = 600) -> Run:
    flags = f"-k {problem.k} -n {problem.n} -m {problem.m} --jobs {jobs} --timeout {timeout} --json".split()
    flags += ["--abstain"] * problem.abstain + ["--non-adaptive"] * (not problem.adaptive)
    start, cpu, peak, output = time.monotonic(), cpu_of_children(), 0, None
    with subprocess.Popen(
        [sys.executable, "-m", "boundcheck", "optimal", *flags], stdout=subprocess.PIPE
    ) as command:
        while output is None:
            with suppress(psutil.Error):
                root = psutil.Process(command.pid)
                peak = max(peak, sum(process.memory_info().rss for process in [root, *root.children()]))
            with suppress(subprocess.TimeoutExpired):
                output = command.communicate(timeout=0.1)[0]
    (result,) = json.loads(output)["results"]
    value = Fraction(result["low"]) if result["exact"] else None
    return Run(problem, value, time.monotonic() - start, cpu_of_children() - cpu, peak / 2**20)


def against_baseline() -> None:
    print("Against the baseline, on two cores")
    runs, ratios, cpu_ratios = [], [], []
    for (k, abstain), cells in BASELINE.items():
        for m, cell in zip(CLASSES, cells, strict=True):
            if cell:
                runs.append(run(Instance(k, cell[0], m, abstain)))
                ratios.append(cell[1] / runs[-1].wall)
                cpu_ratios.append(cell[1] / runs[-1].cpu)
                print(f"{runs[-1]} {ratios[-1]:5.1f}×", flush=True)
    print(f"Geometric mean: {geometric_mean(ratios):.1f}× (by CPU time: {geometric_mean(cpu_ratios):.1f}×)")
    print(f"Peak memory: {max(each.mebibytes for each in runs):.0f} MiB")


def against_definition() -> None:
    print("\nAgainst the definition, in one process with the compiled loops loaded")
    for problem in ONE_FOR_EACH_METHOD:
        optimal_value(problem.k, problem.n // 2, problem.m)
    for problem in (Instance(2, 8, 2), Instance(2, 4, 3), Instance(3, 6, 2), Instance(3, 3, 4)):
        start = time.process_time()
        slow = by_definition(problem)
        middle = time.process_time()
        fast = optimal_value(problem.k, problem.n, problem.m, abstain=problem.abstain)
        seconds, quick = middle - start, time.process_time() - middle
        assert slow == fast
        print(f"{problem!s:32} {seconds:6.2f} s and {quick:.4f} s: {seconds / quick:,.0f}×", flush=True)


def second_core() -> None:
    print("\nThe gain from the second core")
    for problem in (Instance(3, 38, 3), Instance(5, 15, 2)):
        one, two = run(problem, jobs=1), run(problem, jobs=2)
        assert one.value == two.value
        print(
            f"{problem!s:32} {one.wall:6.1f} s and {two.wall:.1f} s: {one.wall / two.wall:.2f}×", flush=True
        )


def reach(seconds: float) -> None:
    for (k, abstain), goals in GOALS.items():
        for m, n in zip(CLASSES, goals, strict=True):
            print(farthest(Instance(k, n, m, abstain), seconds), flush=True)


def farthest(goal: Instance, seconds: float) -> Run:
    """Step down from the goal until a run succeeds, or up while it does; by a tenth or more where n is large."""

    def at(n: int) -> Run:
        return run(replace(goal, n=n), timeout=seconds)

    best = at(goal.n)
    while not best.value:
        best = at(best.problem.n - max(best.problem.n // 10, 1))
    while (n := best.problem.n) >= goal.n:
        further = at(n + (n // 4 if n >= 50 and best.wall < seconds / 6 else max(n // 10, 1)))
        if not further.value:
            break
        best = further
    return best


def size(text: str) -> Instance:
    k, n, m, *rules = text.split(",")
    return Instance(int(k), int(n), int(m), "abstain" in rules, "non-adaptive" not in rules)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sizes", nargs="*", type=size, metavar="K,N,M[,abstain][,non-adaptive]")
    parser.add_argument("--reach", action="store_true")
    parser.add_argument("--seconds", type=float, default=60, help="the timeout for --reach and for sizes")
    options = parser.parse_args()
    for problem in ONE_FOR_EACH_METHOD:  # fill the cache of compiled loops
        run(problem)
    if options.reach:
        reach(options.seconds)
    elif options.sizes:
        for problem in options.sizes:
            print(run(problem, timeout=options.seconds), flush=True)
    else:
        against_baseline()
        against_definition()
        second_core()


if __name__ == "__main__":
    main()
