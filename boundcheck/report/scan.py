"""A scan, for the terminal, as JSON and as a claim file."""

import json
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from rich.text import Text

from boundcheck.commands.scanning.results import STATUSES, Scan, Step
from boundcheck.report.terminal import console, plain, print_json, printable
from boundcheck.runtime.errors import BoundcheckError, choose_from

STYLES = {"suspect": "bold red", "needs": "bold yellow", "holds": "bold green"}
_INDENT = 4
_LONGEST_FORMULA = 600


@contextmanager
def listing(
    source: Path, statuses: Sequence[str]
) -> Iterator[tuple[Callable[[int, int], None], Callable[[Step], None]]]:
    """What hears the progress and the steps of a scan. Steps of these statuses are printed as they come."""
    wanted = {word for text in statuses for word in re.findall(r"[^,\s]+", text)}
    for word in sorted(wanted - {*STATUSES, "all"}):
        raise BoundcheckError(f"show: No status is called '{word}'.{choose_from(word, [*STATUSES, 'all'])}")
    out, errors = console(), console(stderr=True)
    width = 0

    def clear() -> None:
        nonlocal width
        if width:
            errors.file.write("\r" + " " * width + "\r")
            errors.file.flush()
        width = 0

    def progress(done: int, total: int) -> None:
        nonlocal width
        if errors.is_terminal:
            errors.file.write("\r" + (text := f"{done} of {total} steps done. Ctrl-C keeps those."))
            errors.file.flush()
            width = len(text)

    def found(step: Step) -> None:
        if wanted & {step.status, "all"}:
            clear()
            head = Text.assemble(
                plain(f"{_place(source, step)}: ", "bold"), plain(step.status, STYLES.get(step.status, ""))
            )
            out.print(head + plain(f" {step.condition}" * bool(step.condition)), soft_wrap=True)
            for line in step_lines(step):
                out.print(plain(" " * _INDENT + line), soft_wrap=True)
            out.print()

    try:
        yield progress, found
    finally:
        clear()


def _place(source: Path, step: Step) -> str:
    """With the path from the working folder where that is known, so that an editor can open it."""
    path = os.path.normpath((source if source.is_dir() else source.parent) / step.file)
    return (
        f"{path if os.path.isfile(path) and source.suffix.lower() in ('.tex', '') else step.file}:{step.line}"
    )


def step_lines(step: Step) -> Iterator[str]:
    tex = step.tex
    yield tex if len(tex) <= _LONGEST_FORMULA else tex[: _LONGEST_FORMULA - 1] + "…"
    if step.claim:
        yield f"read as  {step.claim['show']}"
    said = " ".join([str(step.claim or ""), step.condition])
    for name, meaning in step.unknowns.items():
        if re.search(rf"(?<![\w']){re.escape(name)}(?![\w])", said):
            yield f"with     {name} for {meaning}"
    yield from (f"taking   {choice}" for choice in step.reading)
    for assumption in step.assumptions:
        if assumption.origin != "evident":
            yield f"given    {assumption.text}  ({assumption.origin})"
    if step.status == "suspect":
        if step.witness:
            yield "at       " + ", ".join(f"{name} = {value}" for name, value in step.witness.items())
        if step.sides:
            yield f"left     {step.sides.left_value}"
            yield f"right    {step.sides.right_value}"
        if step.repair:
            yield f"repair   {step.repair}"
    if step.status not in ("needs", "holds") and not (step.status == "suspect" and step.sides):
        yield step.reason


def summary(scan: Scan) -> str:
    counts, total = scan.counts, len(scan.steps)
    listed = ", ".join(
        f"{count} {status}" for status, count in counts.items() if count or status == "suspect"
    )
    return f"{total} step{'s' * (total != 1)}: {listed}."


def step_json(step: Step) -> dict[str, object]:
    return {
        "file": step.file,
        "line": step.line,
        "relation": step.relation,
        "tex": step.tex,
        "status": step.status,
        "claim": step.claim,
        "witness": dict(step.witness) if step.witness or step.sides else None,
        "condition": step.condition or None,
        "reason": step.reason,
        "sides": step.sides and asdict(step.sides),
        "repair": step.repair or None,
        "reading": step.reading,
        "unknowns": dict(step.unknowns),
        "assumptions": list(map(asdict, step.assumptions)),
    }


def print_scan(scan: Scan, source: Path, *, as_json: bool) -> None:
    """The steps themselves have been printed as they came."""
    for warning in scan.warnings:
        console(stderr=True).print(plain(f"warning: {warning}"), soft_wrap=True)
    if as_json:
        steps = list(map(step_json, scan.steps))
        print_json(
            {
                "steps": steps,
                "counts": scan.counts,
                "warnings": scan.warnings,
                "interrupted": scan.interrupted,
            }
        )
        return
    lines, counts = [summary(scan)], scan.counts
    if counts["suspect"] and counts["needs"]:
        lines.append(
            "Suspect: " + ", ".join(_place(source, each) for each in scan.steps if each.status == "suspect")
        )
    if scan.interrupted:
        lines.append("Interrupted: the steps that were not reached count as open.")
    if unsettled := counts["open"] + counts["unread"]:
        lines.append(f"Nothing is known about {unsettled} of them. Silence is not approval.")
    for line in lines:
        console().print(plain(line), soft_wrap=True)


def claim_file(scan: Scan) -> str:
    """Open steps are there as comments, so that the file passes until a step is suspect."""
    parts = [f"title = {_toml(scan.title or scan.main)}\n"]
    seen = Counter[str]()
    for step in scan.steps:
        if not step.claim or step.status == "definition":
            continue
        seen[name := f"{step.file.removesuffix('.tex')}:{step.line}"] += 1
        notes = [f"{step.status}: {step.tex}", *(f"{key} is {tex}" for key, tex in step.unknowns.items())]
        notes += [*step.reading, *[f"needs {step.condition}"] * bool(step.condition)]
        keys = {"id": name + f".{seen[name]}" * (seen[name] > 1), "note": "; ".join(notes), **step.claim}
        lines = ["[[claim]]", *(f"{key} = {_toml(value)}" for key, value in keys.items())]
        lines += ['expect = "proved"'] * (step.status != "open")
        parts.append("".join("# " * (step.status == "open") + line + "\n" for line in lines))
    return "\n".join(parts)


def _toml(value: object) -> str:
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{_toml(key)} = {_toml(item)}" for key, item in value.items()) + " }"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_toml, value)) + "]"
    text = printable(str(value))
    return (
        f"'{text}'" if "\\" in text and not set("'\n") & set(text) else json.dumps(text, ensure_ascii=False)
    )
