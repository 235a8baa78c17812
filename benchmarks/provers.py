"""The reference claims through boundcheck, Z3, cvc5 and SymPy, each stopped from outside at the timeout.

An answer is right when it agrees with `expect`; `undefined` counts as false, and `checked` as no answer.
rivals.py has the translations. Run: python benchmarks/provers.py [--timeout SECONDS] [--each] [ID ...]
"""

import argparse
import statistics
from fnmatch import fnmatch
from pathlib import Path

import rivals

import boundcheck
from boundcheck.claims.claim import Claim
from boundcheck.claims.files import read_claims
from boundcheck.commands.running import Task, run_tasks

REFERENCE = Path(__file__).parent.parent / "tests" / "reference"
FILES = (REFERENCE / "inequalities.toml", REFERENCE / "traps.toml")
RIVALS = {"Z3": rivals.by_z3, "cvc5": rivals.by_cvc5, "SymPy": rivals.by_sympy}
TRUTH = {"proved": True, "refuted": False, "undefined": False}

Answer = tuple[bool | None, float, str]
"""Whether the claim is held to be true, the seconds that this took, and why there is no answer."""


def answers(claims: list[Claim], timeout: float) -> dict[str, list[Answer]]:
    results = boundcheck.check_all(
        [claim.to_table(labels=False) for claim in claims], timeout=timeout
    ).results
    table = {"boundcheck": [(TRUTH.get(each.verdict), each.seconds, each.verdict) for each in results]}
    for name, ask in RIVALS.items():
        outcomes = run_tasks([Task(ask, (claim,), timeout) for claim in claims])
        table[name] = [(each.last, each.seconds, repr(each.error or each.ending)[:70]) for each in outcomes]
    return table


def grade(claim: Claim, answer: Answer) -> str:
    return "unanswered" if answer[0] is None else "right" if answer[0] == TRUTH[claim.expect] else "wrong"


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ids", nargs="*", default=["*"], metavar="ID", help="claims to run, such as 'f-*'")
    parser.add_argument("--timeout", type=float, default=10, help="seconds for each claim and tool")
    parser.add_argument("--each", action="store_true", help="also print every answer")
    options = parser.parse_args()
    listed = (claim for path in FILES for claim in read_claims(path).claims if isinstance(claim, Claim))
    claims = [claim for claim in listed if any(fnmatch(claim.id, pattern) for pattern in options.ids)]
    if not claims:
        parser.error("no claim has such an id")
    table = answers(claims, options.timeout)

    true = sum(TRUTH[claim.expect] for claim in claims)
    print(f"{true} true and {len(claims) - true} false claims, {options.timeout:g} s for each.\n")
    print_row("Tool", "Right", "Wrong", "Unanswered", "True ones proved", "Median proof", "Slowest proof")
    print_row(*["---"] * 7)
    for tool, own in table.items():
        grades = list(map(grade, claims, own))
        proofs = [
            answer[1] for answer, mark in zip(own, grades, strict=True) if answer[0] and mark == "right"
        ]
        times = [f"{pick(proofs):.2f} s" if proofs else "" for pick in (statistics.median, max)]
        print_row(tool, *map(grades.count, ("right", "wrong", "unanswered")), len(proofs), *times)
    print()
    for tool, own in table.items():
        for claim, answer in zip(claims, own, strict=True):
            if (mark := grade(claim, answer)) == "wrong" or options.each:
                print(
                    f"{tool}, {claim.id}: {mark} after {answer[1]:.2f} s", *[answer[2]] * (answer[0] is None)
                )


if __name__ == "__main__":
    main()
