"""Claim files through boundcheck, Z3 and cvc5, each stopped from outside at the timeout.

    python benchmarks/provers.py [FILE.toml ...] [--only 'ID*'] [--tools boundcheck,Z3] [--timeout SECONDS]

An answer is right when it agrees with `expect`; `undefined` counts as false, and `checked` as no answer.
Hints are withheld. rivals.py has the translations. The default files are those of tests/reference.
"""

import argparse
import statistics
from dataclasses import replace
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
LONG = 20
"""The most lines of a proof that counts as short."""

Answer = tuple[bool | None, float, str]
"""Whether the claim is held to be true, the seconds that this took, and why there is no answer."""


def rival_answers(name: str, claims: list[Claim], timeout: float) -> list[Answer]:
    outcomes = run_tasks([Task(RIVALS[name], (claim,), timeout) for claim in claims])
    return [(each.last, each.seconds, repr(each.error or each.ending)[:70]) for each in outcomes]


def grade(claim: Claim, answer: Answer) -> str:
    return "unanswered" if answer[0] is None else "right" if answer[0] == TRUTH[claim.expect] else "wrong"


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def measure(path: Path, options: argparse.Namespace) -> None:
    claims = [
        claim
        for claim in read_claims(path).claims
        if isinstance(claim, Claim) and claim.expect in TRUTH and fnmatch(claim.id, options.only)
    ]
    if not claims:
        return
    tools, results, table = options.tools.split(","), (), {}
    if "boundcheck" in tools:
        tables = [replace(claim, hint={}).to_table(labels=False) for claim in claims]
        results = boundcheck.check_all(tables, timeout=options.timeout).results
        table["boundcheck"] = [(TRUTH.get(each.verdict), each.seconds, each.verdict) for each in results]
    table |= {name: rival_answers(name, claims, options.timeout) for name in tools if name in RIVALS}

    true = sum(TRUTH[claim.expect] for claim in claims)
    print(
        f"\n{path.name}: {true} true and {len(claims) - true} false claims, {options.timeout:g} s for each.\n"
    )
    print_row("Tool", "Right", "Wrong", "Unanswered", "True ones proved", "Median proof", "Slowest proof")
    print_row(*["---"] * 7)
    for tool, own in table.items():
        grades = list(map(grade, claims, own))
        proofs = [
            answer[1] for answer, mark in zip(own, grades, strict=True) if answer[0] and mark == "right"
        ]
        times = [f"{pick(proofs):.2f} s" if proofs else "" for pick in (statistics.median, max)]
        print_row(tool, *map(grades.count, ("right", "wrong", "unanswered")), len(proofs), *times)
    if proved := [each for each in results if each.verdict == "proved"]:
        print(
            f"\nOf boundcheck's {len(proved)} proofs, {sum('z3' in each.trusts for each in proved)} trust Z3 "
            f"and {sum(len(each.explanation) > LONG for each in proved)} pass {LONG} lines."
        )
    for tool, own in table.items():
        for claim, answer in zip(claims, own, strict=True):
            mark = grade(claim, answer)
            if options.each or mark == "wrong" or (tool == "boundcheck" and mark != "right"):
                print(
                    f"{tool}, {claim.id}: {mark} after {answer[1]:.2f} s", *[answer[2]] * (answer[0] is None)
                )


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=FILES, metavar="FILE.toml")
    parser.add_argument("--only", default="*", metavar="ID", help="claims to run, such as 'f-*'")
    parser.add_argument("--tools", default="boundcheck,Z3,cvc5", help="some of these and SymPy")
    parser.add_argument("--timeout", type=float, default=10, help="seconds for each claim and tool")
    parser.add_argument("--each", action="store_true", help="also print every answer")
    options = parser.parse_args()
    for path in options.files:
        measure(path, options)


if __name__ == "__main__":
    main()
