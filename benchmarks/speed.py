"""Start-up, the median proof and the audit, as ratios from one run.

    python benchmarks/speed.py [--against CHECKOUT] [FILE.toml ...]

Start-up is an easy claim from the shell, against starting Python and importing FLINT and Z3. With a checkout of
another commit, the proofs of the files and the audit are timed in both. The median is over claims that both prove.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

HERE = Path(__file__).parent.parent
EASY = ("check", "log(1 + x) <= x", "--assume", "x > -1")


def python(checkout: Path, *arguments: str) -> tuple[float, str]:
    """The seconds and the output."""
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, *arguments],
        cwd=checkout,
        env=os.environ | {"PYTHONPATH": str(checkout), "PYTHONDONTWRITEBYTECODE": ""},  # as when installed
        capture_output=True,
        encoding="utf-8",
    )
    return time.perf_counter() - start, done.stdout


def start_up() -> None:
    commands = ("-c", "import flint, z3"), ("-m", "boundcheck", *EASY)
    runs = [[python(HERE, *command)[0] for command in commands] for _ in range(21)]
    bare, easy = map(median, zip(*runs, strict=True))
    print(
        f"An easy claim: {easy:.2f} s, {easy / bare:.1f} times the {bare:.2f} s of the imports.", flush=True
    )


def proof_times(checkout: Path, files: list[Path]) -> dict[tuple[Path, str], float]:
    return {
        (path, each["id"]): each["seconds"]
        for path in files
        for each in json.loads(python(checkout, "-m", "boundcheck", "check", str(path), "--json")[1])[
            "results"
        ]
        if each["verdict"] == "proved"
    }


def compare(other: Path, files: list[Path]) -> None:
    if files:
        new, old = proof_times(HERE, files), proof_times(other, files)
        now, then = (median(times[key] for key in new.keys() & old.keys()) for times in (new, old))
        print(
            f"The median of {len(new.keys() & old.keys())} proofs: {now:.3f} s against {then:.3f} s, {now / then:.2f}."
        )
    audits = [python(each, "-m", "boundcheck", "audit", "--json") for each in (HERE, other)]
    (now, count), (then, old_count) = (
        (seconds, len(json.loads(text)["results"])) for seconds, text in audits
    )
    print(f"The audit: {count} claims in {now:.0f} s against {old_count} in {then:.0f} s, {now / then:.2f}.")


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE.toml")
    parser.add_argument("--against", type=Path, metavar="CHECKOUT")
    options = parser.parse_args()
    start_up()
    if options.against:
        compare(options.against.resolve(), [path.resolve() for path in options.files])


if __name__ == "__main__":
    main()
