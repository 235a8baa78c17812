"""Measure `scan` on labelled passages, on slips planted in them, and for speed.

    python benchmarks/scan.py LABELS.csv [labels] [slips] [speed] [whole]

LABELS.csv has the columns doc, file, line, relation and truth (free, conditional, error or n/a), with a row for each
relation of a passage. Each doc is a folder beside it. `whole` scans those documents from end to end.
"""

import argparse
import csv
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

import boundcheck
from boundcheck.latex.sources import Source
from boundcheck.runtime.workers import allow_forking

RELATION = r"(?:\\(?:[lg]eq?(?:slant)?)(?![a-z])|[=<>])"
SLIPS = {
    "sign": (r"(?<=[\w})\]|\s])[+-](?=[\s\w\\(])", lambda found: "+-"[found[0] == "+"]),
    "constant": (r"(?<![\w.])(?<![_^]\{)(?<!_)\d+(?![\d.])", lambda found: str(int(found[0]) + 1)),
    "index": (
        r"_\{([a-z]) ?[+-] ?1\}|_([a-z12])(?![a-z])",
        lambda found: (
            f"_{found[1]}" if found[1] else {"1": "_2", "2": "_1"}.get(found[2], f"_{{{found[2]}+1}}")
        ),
    ),
}
TURNED = {r"\le": r"\ge", r"\ge": r"\le", "<": ">", ">": "<"}


def passages(labels):
    """For each main file, its rows, each with its `path` from that file's folder."""
    found = defaultdict(list)
    for row in csv.DictReader(labels.open(encoding="utf-8-sig")):
        folder = labels.parent / row["doc"]
        main = file = folder / row["file"]
        if "\\documentclass" not in file.read_text(encoding="utf-8"):
            main = folder / Source(folder).main_path
        found[folder, main].append(
            row | {"path": os.path.relpath(file, main.parent), "line": int(row["line"])}
        )
    return found


def matched(rows, steps):
    """Each row with its step, or with None. Those of one line are paired in order."""
    at = defaultdict(list)
    for step in steps:
        at[step.file, step.line].append(step)
    for row in rows:
        here = at[row["path"], row["line"]]
        step = next((step for step in here if step.relation.rstrip("q") == row["relation"].rstrip("q")), None)
        here[:] = [each for each in here if each is not step]
        yield row, step


def share(name, count, total, target):
    print(f"{name:58} {count:4} of {total:<4} {count / max(total, 1):6.1%}   target {target}")


def measure_labels(documents, options):
    pairs = []
    for (_, main), rows in documents.items():
        only = sorted({f"{row['path']}:{row['line']}" for row in rows})
        pairs += matched(rows, boundcheck.scan(main, only=only, timeout=options.timeout).steps)
    for row, step in pairs if options.verbose else ():
        said = step and f"{step.status:10} {step.condition or step.repair or step.reason}"
        print(f"{row['doc'][:8]:8} {row['line']:4} {row['truth']:11} {said}"[:200])
    statuses = defaultdict(Counter)
    for row, step in pairs:
        statuses[row["truth"]][step and step.status] += 1
    free, conditional, errors = (statuses[truth] for truth in ("free", "conditional", "error"))
    true = free + conditional
    share(
        "Labelled relations found, at the right line", sum(bool(step) for _, step in pairs), len(pairs), "98%"
    )
    share("Free steps that hold", free["holds"], free.total(), "70%")
    share(
        "Conditional steps that hold or get a condition",
        conditional["holds"] + conditional["needs"],
        conditional.total(),
        "30%",
    )
    share("True steps called suspect", true["suspect"], true.total(), "at most 1%")
    share("Erroneous steps that hold", errors["holds"], errors.total(), "none")
    share("Erroneous steps that are flagged", errors["suspect"] + errors["needs"], errors.total(), "-")
    recheck([step for _, step in pairs if step])


def recheck(steps):
    claims = [dict(step.claim) for step in steps if step.status in ("holds", "needs")]
    results = boundcheck.check_all(claims, timeout=30).results
    share(
        "Claims of holds and needs that check proves",
        sum(each.verdict == "proved" for each in results),
        len(claims),
        "all",
    )
    for result in results:
        if result.verdict != "proved":
            print("  not proved:", result.claim.to_table())


def planted(lines, step, rng):
    """For each kind of slip, the line of the step's relation with one slip in it, where there is a place for one."""
    line = lines[step.line - 1]
    symbols = list(re.finditer(re.escape(step.relation) + "(?![a-z])" * step.relation[-1].isalpha(), line))
    for symbol in symbols:
        if turned := TURNED.get(step.relation[:3]):
            yield "direction", line[: symbol.start()] + turned + " " + line[symbol.end() :]
    for kind, (pattern, change) in SLIPS.items():
        places = list(re.compile(pattern).finditer(line, symbols[0].end() if symbols else 0))
        for found in rng.sample(places, min(3, len(places))):
            yield kind, line[: found.start()] + change(found) + line[found.end() :]


def measure_slips(documents, options):
    """A slip after which `check` still proves the step has done no harm, and is not counted."""
    rng, outcomes = random.Random(options.seed), defaultdict(Counter)
    for (folder, main), rows in documents.items():
        only = [] if options.everywhere else sorted({f"{row['path']}:{row['line']}" for row in rows})
        steps = boundcheck.scan(main, only=only, timeout=options.timeout).steps
        with tempfile.TemporaryDirectory() as scratch:
            shutil.copytree(folder, scratch, dirs_exist_ok=True, copy_function=shutil.copyfile)
            for parent, _, _ in os.walk(scratch):
                os.chmod(parent, 0o700)
            copy = Path(scratch) / main.relative_to(folder)
            for step in (step for step in steps if step.status == "holds" and rng.random() < options.share):
                rank = [each for each in steps if (each.file, each.line) == (step.file, step.line)].index(
                    step
                )
                for kind, slipped in slipped_steps(copy, step, rank, rng, options):
                    outcomes[kind][slipped.status] += 1
                    if options.verbose and slipped.status not in ("suspect", "needs"):
                        print(
                            f"{kind} {step.file}:{step.line} {slipped.status} ({slipped.reason}): {slipped.tex}"
                        )
    for kind, counted in outcomes.items():
        print(f"  {kind:10} {dict(counted)}")
    counted = sum(outcomes.values(), Counter())
    flagged = counted["suspect"] + counted["needs"]
    share("Planted slips that are flagged", flagged, counted.total() - counted["holds"], "90%")
    print(f"After {counted['holds']} more the step still holds.")


def slipped_steps(main, step, rank, rng, options):
    file = main.parent / step.file
    text, done = file.read_text(encoding="utf-8"), set()
    lines = text.split("\n")
    for kind, line in planted(lines, step, rng):
        if kind not in done:
            file.write_text("\n".join([*lines[: step.line - 1], line, *lines[step.line :]]), encoding="utf-8")
            steps = boundcheck.scan(main, only=f"{step.file}:{step.line}", timeout=options.timeout).steps
            if rank < len(steps) and steps[rank].tex != step.tex:
                done.add(kind)
                yield kind, steps[rank]
    file.write_text(text, encoding="utf-8")


def timed(main, cache, *flags):
    command = [sys.executable, "-m", "boundcheck", "scan", str(main), "--json", *flags]
    started, before = time.monotonic(), sum(os.times()[2:4])
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"XDG_CACHE_HOME": cache})
    return json.loads(done.stdout)["steps"], time.monotonic() - started, sum(os.times()[2:4]) - before


def measure_speed(documents, options):
    """The first 200 steps of each long document, from the command line. Then again, with one step edited."""
    for folder, main in documents:
        with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as cache:
            shutil.copytree(folder, scratch, dirs_exist_ok=True, copy_function=shutil.copyfile)
            for parent, _, _ in os.walk(scratch):
                os.chmod(parent, 0o700)
            copy = Path(scratch) / main.relative_to(folder)
            places = step_places(copy)[:200]
            if len(places) < 200:
                continue
            last = dict(places)
            only = [f"--only={file}:1-{line}" for file, line in last.items()]
            steps, first, first_cpu = timed(copy, cache, *only)
            read = [step for step in steps if step["claim"] and step["status"] != "definition"]
            step = read[len(read) // 2]
            lines = (file := copy.parent / step["file"]).read_text(encoding="utf-8").split("\n")
            lines[step["line"] - 1] = re.sub(RELATION, r"\g<0> 1 + ", lines[step["line"] - 1], count=1)
            file.write_text("\n".join(lines), encoding="utf-8")
            _, again, again_cpu = timed(copy, cache, *only)
            print(
                f"{folder.name:24} {len(steps)} steps: {first:5.1f} s (target 60; {first_cpu:.1f} s of CPU), "
                f"after one edit {again:4.1f} s (target 3; {again_cpu:.1f} s of CPU)"
            )


def step_places(main):
    from boundcheck.latex.document import read_document
    from boundcheck.latex.macros import Expander
    from boundcheck.latex.passages import Paper

    document = read_document(source := Source(main), Expander(source))
    paper = Paper(document)
    return [place.token[1:] for formula in document.formulas for place in paper.places(formula)]


def measure_whole(documents, options):
    steps = []
    for folder, main in documents:
        scan = boundcheck.scan(main, timeout=options.timeout)
        steps += scan.steps
        print(f"{folder.name}: {scan!r}, {scan.seconds:.0f} s")
        for step in scan.steps:
            if step.status == "suspect":
                print(f"  {step.file}:{step.line}: {step.tex}\n    {step.repair}")
    for status, count in Counter(step.status for step in steps).most_common():
        share(status, count, len(steps), "-")
    recheck(steps)


PARTS = {"labels": measure_labels, "slips": measure_slips, "speed": measure_speed, "whole": measure_whole}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("labels", type=Path)
    parser.add_argument("parts", nargs="*", default=["labels", "slips", "speed"], metavar="PART")
    parser.add_argument(
        "-v", "--verbose", action="store_true", help="print each row, and each slip that is missed"
    )
    parser.add_argument("--doc", default="", help="only the documents whose paths hold this")
    parser.add_argument(
        "--everywhere", action="store_true", help="plant slips outside the labelled passages too"
    )
    parser.add_argument(
        "--share", type=float, default=1, help="plant slips in this share of the steps that hold"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--timeout", type=float, default=10)
    options = parser.parse_args()
    allow_forking()
    documents = {key: rows for key, rows in passages(options.labels).items() if options.doc in str(key[1])}
    for part in options.parts:
        PARTS[part](documents, options)
