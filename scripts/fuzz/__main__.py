"""python -m scripts.fuzz --seed 1 --seconds 60

Prints each disagreement as it is found, and the counts at the end. Exits with 1 after a disagreement or a crash.
A trial depends only on the seed and its number, so `--first N --trials 1 --verbose` repeats one.
"""

import argparse
import multiprocessing
import os
import signal
import sys
import time
import traceback
from collections import Counter
from collections.abc import Iterator
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from contextlib import suppress
from random import Random

from .claims import Claim
from .trials import Outcome, outcomes, trial

_CPU_SECONDS = 15
"""For one trial. Z3 and Arb do not always stop when their work is spent."""
_VERDICTS = ("proved", "refuted", "undefined", "vacuous", "checked", "unknown", "refused")


def _limited(seed: int, number: int) -> list[Outcome]:
    signal.setitimer(signal.ITIMER_PROF, _CPU_SECONDS)
    try:
        return trial(seed, number)
    except Exception:
        return [Outcome("", "check", "crashed", report=traceback.format_exc(limit=-6))]
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def run(seed: int, numbers: range, seconds: float) -> Iterator[tuple[int, Outcome]]:
    """In one worker at a time, which is replaced when it is stopped, and now and then to free its caches."""
    list(outcomes(Claim.read("", "x*y <= x^4 + y^4 + 1"), Random(0)))  # so that each worker starts warm
    end, pending = time.monotonic() + seconds, iter(numbers)
    while True:
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as worker:
            for _ in range(300):
                if (number := next(pending, None)) is None or time.monotonic() > end:
                    return
                try:
                    yield from ((number, each) for each in worker.submit(_limited, seed, number).result())
                except BrokenProcessPool:
                    yield number, Outcome("", "check", "stopped")
                    break


def summary(seen: list[Outcome]) -> Iterator[str]:
    checked = [each for each in seen if each.route == "check"]
    yield f"{'':18}" + "".join(f"{word:>10}" for word in (*_VERDICTS, "agrees", "unsure", "disagrees"))
    for subject in (*sorted({each.subject for each in checked} - {""}), "all"):
        own = [each for each in checked if subject in (each.subject, "all")]
        counts = Counter(word for each in own for word in (each.verdict, each.opinion))
        yield f"{subject:18}" + "".join(
            f"{counts[word]:>10}" for word in (*_VERDICTS, "agrees", "unsure", "disagrees")
        )
    for route, what in (
        ("search", "refuted claims given to the search alone"),
        ("replay", "proofs offered for a mutant"),
        ("using", "mutants that cite their original"),
    ):
        counts = Counter(each.opinion for each in seen if each.route == route)
        yield (
            f"{counts.total():,} {what}: {counts.total() - counts['']:,} accepted, of which the evaluator agrees "
            f"with {counts['agrees']:,}, is unsure of {counts['unsure']:,} and disagrees with {counts['disagrees']:,}"
        )
    counts = Counter(each.verdict for each in checked)
    yield f"{len(checked):,} claims; {counts['stopped']} stopped after {_CPU_SECONDS} s, {counts['crashed']} crashed"


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=60, help="by the wall clock")
    parser.add_argument("--first", type=int, default=0, help="the number of the first trial")
    parser.add_argument("--trials", type=int, default=10**9, help="at most so many")
    parser.add_argument("--verbose", action="store_true", help="print every claim")
    options, seen, failed, start = parser.parse_args(arguments), [], False, time.monotonic()
    with suppress(KeyboardInterrupt):
        for number, each in run(
            options.seed, range(options.first, options.first + options.trials), options.seconds
        ):
            seen.append(each._replace(report=""))
            failed |= (bad := each.opinion == "disagrees" or each.verdict == "crashed")
            if bad or each.verdict == "stopped" or (options.verbose and each.route == "check"):
                print(
                    f"trial {number}, {each.route}, {each.opinion or each.verdict}: {each.report}", flush=True
                )
    print(*summary(seen), sep="\n")
    print(f"seed {options.seed}: {time.monotonic() - start:,.0f} s, with {sum(os.times()[:4]):,.0f} s of CPU")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
