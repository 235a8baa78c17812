"""How much work the refuter needs for each false claim, over several seeds and with no hints.

Run: python benchmarks/refuter.py [SEEDS]
"""

import statistics
import sys
import time
from dataclasses import replace
from pathlib import Path

from boundcheck.claims.claim import Claim
from boundcheck.claims.elaboration import elaborate
from boundcheck.claims.files import read_claims
from boundcheck.runtime.budget import SECOND, Budget
from boundcheck.search.refute import Refuter

TESTS = Path(__file__).parents[1] / "tests"
FILES = ("reference/inequalities.toml", "reference/traps.toml", "refuter/nudged.toml")
WORK = 4 * SECOND
QUICK = 0.3 * SECOND


def attempt(claim: Claim, seed: int) -> tuple[bool, float, float]:
    """Whether a witness was found, the work that it took, and the CPU time."""
    problem, budget = elaborate(replace(claim, hint={})), Budget(WORK)
    started = time.process_time()
    found = next(Refuter(problem, seed=seed).run(budget), None)
    return found is not None, WORK - budget.left, time.process_time() - started


def main(seeds: int) -> None:
    print(f"{'file':28} claims  runs  found  in 0.3 s  median  slowest  CPU/work")
    for name in FILES:
        claims = [
            claim
            for claim in read_claims(TESTS / name).claims
            if isinstance(claim, Claim) and claim.expect in ("refuted", "undefined")
        ]
        runs = [(claim.id, *attempt(claim, seed)) for claim in claims for seed in range(seeds)]
        works = [work for _, found, work, _ in runs if found]
        ratio = sum(run[3] for run in runs) / sum(run[2] for run in runs) * SECOND
        print(
            f"{name:28} {len(claims):6} {len(runs):5} {len(works):6} {sum(work <= QUICK for work in works):9}"
            f" {statistics.median(works) / SECOND:7.3f} {max(works) / SECOND:8.2f} {ratio:9.1f}"
        )
        if missed := [run[0] for run in runs if not run[1]]:
            print("  missed:", ", ".join(missed))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 5)
