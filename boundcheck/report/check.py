"""Verdicts, for the terminal and as JSON."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from decimal import Context
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console
from rich.text import Text

from boundcheck.claims.claim import VERDICTS, Claim
from boundcheck.claims.files import Unreadable
from boundcheck.commands.results import Result, Results
from boundcheck.kernel.findings import Sides
from boundcheck.report.terminal import console, plain, print_json

if TYPE_CHECKING:
    from boundcheck.commands.sharpening import Sharp

STYLES = {
    "proved": "bold green",
    "checked": "bold cyan",
    "unknown": "bold yellow",
    **dict.fromkeys(("refuted", "undefined", "vacuous"), "bold red"),
}
VERDICT_WIDTH = 2 + max(map(len, VERDICTS))
_LONGEST_TEXT = 400
_SHORT_FRACTION = 4


def result_json(result: Result, *, explain: bool) -> dict[str, object]:
    data: dict[str, object] = {
        "id": result.id,
        "verdict": result.verdict,
        "witness": dict(result.witness) if result.verdict in ("refuted", "undefined") else None,
        "scope": result.scope or None,
        "method": result.method,
        "seconds": round(result.seconds, 3),
        "expected": result.claim.expect or None,
        "detail": result.detail,
        "sides": result.sides and asdict(result.sides),
        "trusts": result.trusts,
        "reading": result.reading,
        "notes": result.notes,
        "constants": dict(result.constants) or None,
        "open_goal": result.open_goal or None,
    }
    return data | {"explanation": result.explanation} if explain else data


def errors_json(errors: Sequence[Unreadable]) -> dict[str, object]:
    return {"error": "\n".join(map(_error_text, errors))} if errors else {}


def _error_text(error: Unreadable) -> str:
    return f"{error.id}: {error.error}" if error.id else error.error


def print_errors(errors: Iterable[Unreadable]) -> None:
    for error in errors:
        console(stderr=True).print(plain(f"error: {_error_text(error)}"), soft_wrap=True)


def print_no_certificate(path: Path) -> None:
    message = f"{path} was not written: an unknown verdict has no evidence."
    console(stderr=True).print(plain(message), soft_wrap=True)


def print_results(run: Results, *, as_json: bool, explain: bool, named: bool) -> None:
    """`named` results are headed by their ids; a lone typed claim by its text."""
    if as_json:
        results = [result_json(result, explain=explain) for result in run.results]
        print_json(errors_json(run.errors) | ({"results": results} if results else {}))
        return
    out = console()
    for result in run.results:
        heading = result.id if named else abridged(as_typed(result.claim))
        print_hanging(out, plain(result.verdict.ljust(VERDICT_WIDTH), STYLES[result.verdict]), heading)
        print_indented(out, verdict_lines(result), VERDICT_WIDTH)
        print_indented(out, reading_lines(result), VERDICT_WIDTH, "dim")
        if explain:
            print_indented(out, proof_lines(result), VERDICT_WIDTH)
    if len(run.results) > 1:
        out.print()
        print_indented(out, [summary(run.results)], 0)
    print_errors(run.errors)


def as_typed(claim: Claim) -> str:
    return (claim.pasted and claim.pasted.show) or claim.show


def print_repair_advice(run: Results) -> None:
    """After a refutation that was not expected."""
    if any(each.verdict in ("refuted", "undefined") and not each.as_expected for each in run.results):
        print_indented(console(), ["`boundcheck repair` finds the nearest true statements."], 0, "dim")


def print_hanging(out: Console, lead: Text, text: str | Text, style: str = "") -> None:
    """The text after its lead, wrapped so that it stays clear of the lead's columns."""
    styled = plain(text, style) if isinstance(text, str) else text
    for place, line in enumerate(styled.wrap(out, max(20, out.width - len(lead)))):
        line.rstrip()
        out.print(Text.assemble(" " * len(lead) if place else lead, line), soft_wrap=True)


def print_indented(out: Console, lines: Iterable[str], indent: int, style: str = "") -> None:
    """A line's own indent, or the name of its side, leads it."""
    for line in lines:
        text = re.sub("^(left   |right  | +)", "", line)
        print_hanging(out, plain(" " * indent + line.removesuffix(text), style), text, style)


def abridged(text: str, longest: int = _LONGEST_TEXT) -> str:
    """JSON has the whole of it."""
    return text if len(text) <= longest else f"{text[: longest // 2]} … {text[-longest // 4 :]}"


def witness_text(witness: Iterable[tuple[str, str]]) -> str:
    return ", ".join(f"{name} = {abridged(value)}" for name, value in witness)


def verdict_lines(result: Result, *, longest: int = _LONGEST_TEXT) -> Iterator[str]:
    """What goes with the verdict: the witness and both sides, the scope, or what was tried."""
    where = witness_text(result.witness.items())
    if result.constants:
        yield f"with {witness_text(result.constants.items())}"
    match result.verdict:
        case "refuted":
            if result.evidence and result.evidence.get("kind") == "family":
                late = f", at {where}, for all large integers {result.evidence['parameter']}"
                yield "whatever the constants are" + late * bool(where)
            elif where:
                yield f"at {where}"
            if sides := result.sides:
                yield from _side_lines(sides, longest)
                if sides.relation not in result.claim.show or _compound(result.claim.show):
                    yield f"so left {sides.relation} right fails"
        case "undefined":
            yield f"at {where}: {result.detail}" if where else result.detail
            reals = [name for name, value in result.witness.items() if not value.lstrip("-").isdigit()]
            if reals and "not an integer" in result.detail:
                yield f"Variables are real unless declared. For integers, add --int {','.join(reals)}"
        case "checked":
            yield f"for {result.scope}" + f" ({result.detail})" * bool(result.detail)
        case "vacuous":
            yield "the assumptions contradict each other"
        case "unknown":
            yield result.detail
    if result.open_goal and result.verdict == "unknown":
        yield f"still open: {abridged(result.open_goal)}"
    if result.as_expected is False:
        yield f"EXPECTED {result.claim.expect}"


def reading_lines(result: "Result | Sharp") -> Iterator[str]:
    """What was decided, and what the writer may have meant instead."""
    if result.reading:
        yield f"read as: {result.reading}"
    yield from (f"note: {note}" for note in result.notes)


def _side_lines(sides: Sides, longest: int) -> Iterator[str]:
    """Fractions are also given as decimals, unless they can be compared at a glance."""
    values = (sides.left_value, sides.right_value)
    decimals = _decimals(values) if max(map(len, values)) > _SHORT_FRACTION else ("", "")
    for side, text, value, decimal in zip(
        ("left ", "right"), (sides.left, sides.right), values, decimals, strict=True
    ):
        stated = "" if text == value else f" {value}" if value.startswith("≈") else f" = {value}"
        yield f"{side}  {abridged(text, longest)}{stated}{decimal}"


def _decimals(values: Sequence[str]) -> list[str]:
    """For each fraction, ` ≈ 0.3333333333` with enough digits to tell it from the other value."""
    digits = max([10, *(sum(map(str.isdigit, value.lstrip("≈ -0."))) for value in values if "≈" in value)])
    exact = [Fraction(value) if "/" in value else None for value in values]
    while True:
        context = Context(prec=digits)
        rounded = [
            None if each is None else context.divide(each.numerator, each.denominator) for each in exact
        ]
        if values[0] == values[1] or rounded[0] != rounded[1] or not rounded[0]:
            return [
                f" {'=' if Fraction(decimal) == Fraction(value) else '≈'} {decimal:g}" if decimal else ""
                for value, decimal in zip(values, rounded, strict=True)
            ]
        digits += 2


def _compound(show: str) -> bool:
    """Whether the reader needs to be told which of several comparisons fails."""
    outside_events = re.sub(r"[EP]\[.*?\]", "", show)
    return len(re.findall("[<>≤≥]|[=!]=", outside_events)) > 1 or "not" in show


def proof_lines(result: Result) -> Iterator[str]:
    if result.open_goal and result.verdict == "checked":
        yield f"Still open: {abridged(result.open_goal)}"
    yield from result.explanation
    if result.verdict != "unknown":
        counted = f" ({result.detail})" * bool(result.detail and result.verdict == "proved")
        yield f"Method: {result.method}{counted}. Trusts: {', '.join(result.trusts) or 'nothing'}."


def claim_lines(claim: Claim) -> Iterator[tuple[str, str]]:
    """The claim as it was typed: a key, and a line of its value."""
    if claim.int:
        yield "int", ", ".join(claim.int)
    yield from (("declare", text) for text in claim.declare)
    yield from (("class", text) for text in claim.classes)
    yield from (("given", f"{name} = {abridged(str(table))}") for name, table in claim.given.items())
    yield from (("random", text) for text in claim.random)
    yield from (("let", f"{name} = {text}") for name, text in claim.let.items())
    yield from (
        (key, ", ".join(names)) for key in ("exists", "large", "small") if (names := getattr(claim, key))
    )
    yield from (("assume", text) for text in claim.assume)
    yield "show", claim.show
    yield from (("using", text) for text in claim.using)


def summary(results: Sequence[Result]) -> str:
    counts = Counter[str](result.verdict for result in results)
    text = f"{len(results)} claims: " + ", ".join(
        f"{counts[name]} {name}" for name in VERDICTS if counts[name]
    )
    if any(result.interrupted for result in results):
        return f"{text}. Interrupted."
    if unexpected := [result.id for result in results if result.as_expected is False]:
        return f"{text}. Not as expected: {', '.join(unexpected)}."
    return f"{text}." + " All as expected." * all(result.as_expected for result in results)
