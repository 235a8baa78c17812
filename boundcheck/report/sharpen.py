"""The best value of a constant, for the terminal and as JSON."""

from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction

from boundcheck.commands.sharpening import End, Sharp
from boundcheck.exact.rationals import decimal_text
from boundcheck.report.check import (
    STYLES,
    VERDICT_WIDTH,
    print_hanging,
    print_indented,
    reading_lines,
    witness_text,
)
from boundcheck.report.terminal import console, plain, print_json

_MOST_DIGITS = 45


def _decimal(value: Fraction, *, up: bool, least: int = 1) -> str:
    """With as many digits as make it exact, and at least so many; failing that, rounded outward."""
    texts = (decimal_text(value, up=up, digits=digits) for digits in range(least, _MOST_DIGITS))
    text = next((text for text in texts if Fraction(text) == value), None) or decimal_text(value, up=up)
    return format(Decimal(text), "f")


def _json_end(value: Fraction | None, *, up: bool) -> str | None:
    return None if value is None else _decimal(value, up=up, least=15)


def _end_json(end: End | None) -> dict[str, object] | None:
    if end is None:
        return None
    finding = end.finding
    return {
        "value": end.value,
        "verdict": finding.verdict,
        "witness": dict(finding.witness),
        "trusts": finding.trusts,
    }


def sharp_json(result: Sharp) -> dict[str, object]:
    return {
        "constant": result.constant,
        "direction": result.direction,
        "low": _json_end(result.low, up=False),
        "high": _json_end(result.high, up=True),
        "witness": result.witness,
        "scope": result.scope or None,
        "holds": _end_json(result.holds),
        "fails": _end_json(result.fails),
        "beyond_scope": _end_json(result.beyond_scope),
        "among": result.among or None,
        "elsewhere": _end_json(result.elsewhere),
        "monotone": result.monotone,
        "detail": result.detail,
        "reading": result.reading,
        "notes": result.notes,
    }


def print_sharp(result: Sharp, *, as_json: bool) -> None:
    if as_json:
        print_json(sharp_json(result))
        return
    out = console()
    print_indented(out, [_headline(result)], 0, "bold")
    for verdict, text in _rows(result):
        print_hanging(out, plain(verdict.ljust(VERDICT_WIDTH), STYLES[verdict]), text)
    print_indented(out, _remarks(result), 0)
    print_indented(out, reading_lines(result), 0, "dim")


def _headline(result: Sharp) -> str:
    name, scope = result.constant, f", for {result.scope}" * bool(result.scope)
    if result.low is None or result.high is None:
        return f"The best {name} was not enclosed{scope}."
    ends = f"{_decimal(result.low, up=False)} and {_decimal(result.high, up=True)}"
    return f"The {result.direction} {result.among or name} is between {ends}{scope}."


def _rows(result: Sharp) -> Iterator[tuple[str, str]]:
    if result.holds is not None:
        yield "checked" if result.scope else "proved", f"with {_setting(result, result.holds)}"
    if result.fails is not None:
        where = witness_text(result.fails.finding.witness.items())
        tight = f", at {where}" + ", where it is tight" * (result.holds is not None)
        yield result.fails.finding.verdict, f"with {_setting(result, result.fails)}" + tight * bool(where)
    if result.detail:
        yield "refuted" if result.hopeless else "unknown", result.detail


def _setting(result: Sharp, end: End) -> str:
    return f"{result.constant} = {end.value}"


def _remarks(result: Sharp) -> Iterator[str]:
    if (beyond := result.beyond_scope) is not None:
        where = witness_text(beyond.finding.witness.items())
        yield f"Outside that scope it fails with {_setting(result, beyond)}, at {where}."
    if result.elsewhere is not None:
        yield f"The claim also holds with {_setting(result, result.elsewhere)}, so this is not the best of all values."
    elif result.holds is not None and not result.monotone:
        yield f"The claim was not shown to be monotone in {result.constant}: other values may hold or fail."
