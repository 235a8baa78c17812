"""The bracket on h and the bounds behind it: for the terminal, as JSON and as LaTeX."""

from decimal import Decimal
from fractions import Fraction

from rich.table import Table

from boundcheck.exact.rationals import decimal_text, rational_text
from boundcheck.papers.overfitting import Bound, Bounds
from boundcheck.report.check import print_hanging
from boundcheck.report.terminal import console, plain, print_json

_DIGITS = 6
_STYLES = {"proved": "green", "refuted": "red"}


def bounds_json(result: Bounds) -> dict[str, object]:
    low, high = result.bracket.texts()
    return {
        "k": result.k,
        "n": result.n,
        "m": result.m,
        "delta": rational_text(result.delta),
        "phi": rational_text(result.phi),
        "bracket": {"low": low, "high": high, "lower": result.lower, "upper": result.upper},
        "bounds": [_bound_json(bound) for bound in result.bounds],
    }


def _bound_json(bound: Bound) -> dict[str, object]:
    low, high = bound.value.texts() if bound.value else (None, None)
    named = ("id", "title", "side", "of", "applies", "status", "note", "latex")
    data = {name: getattr(bound, name) for name in named} | {"low": low, "high": high}
    if bound.mean is None or bound.confidence is None:
        return data
    exact = {"mean": rational_text(bound.mean), "confidence": rational_text(bound.confidence)}
    return data | exact | {"runs": bound.runs, "standard_error": bound.standard_error}


def print_bounds(result: Bounds, *, as_json: bool, latex: bool) -> None:
    for warning in result.warnings:
        console(stderr=True).print(plain(f"warning: {warning}", "yellow"))
    if as_json:
        print_json(bounds_json(result))
        return
    out = console()
    if latex:
        out.print(_latex(result), soft_wrap=True)
        return
    low, high = _ends(result)
    out.print(plain(f"{low} ≤ h({result.k}, {result.n}, {result.m}) ≤ {high}", "bold"))
    out.print(f"From below: {result[result.lower].title}. From above: {result[result.upper].title}.")
    least, most = (end - Fraction(1, result.m) for end in (result.bracket.low, result.bracket.high))
    if 0 < least < most * Fraction(999, 1000):
        factor = decimal_text(most / least, up=True, digits=3)
        out.print(f"The excess over 1/{result.m} is known to within a factor of {factor}.")
    out.print()
    out.print(_table(result))
    for bound in result.bounds:
        if bound.status == "simulated":
            out.print(plain("Outside the bracket, as it rests on sampling", "bold"))
            print_hanging(out, plain(f"  {bound.title}  "), _simulated(bound))


def _simulated(bound: Bound) -> str:
    if bound.mean is None or bound.confidence is None:
        return f"n/a: {bound.note}"
    error = f" ± {bound.standard_error:.2g} (standard error)" if bound.standard_error else ""
    sure = f"At least {_value(bound)} with {float(bound.confidence):.0%} confidence"
    return f"simulated: {float(bound.mean):.4g}{error} in {bound.runs:,} games. {sure}; --simulate RUNS narrows that."


def _ends(result: Bounds) -> tuple[str, str]:
    return (
        decimal_text(result.bracket.low, up=False, digits=_DIGITS),
        decimal_text(result.bracket.high, up=True, digits=_DIGITS),
    )


def _value(bound: Bound) -> str:
    """Rounded to the side on which it stays a bound."""
    if not (bound.applies and bound.value):
        return ""
    upper = bound.side == "upper"
    return decimal_text(bound.value.high if upper else bound.value.low, up=upper, digits=_DIGITS)


def _table(result: Bounds) -> Table:
    table = Table(box=None, show_header=False, pad_edge=False)
    for fixed in (True, True, True, False):
        table.add_column(no_wrap=fixed)
    delta = f"{Decimal(decimal_text(result.delta, up=True, digits=3)).normalize():g}"
    for heading, side, of in (
        ("Lower bounds on h", "lower", "mean"),
        ("Upper bounds on h", "upper", "mean"),
        (f"Quantiles at δ = {delta}", "upper", "quantile"),
    ):
        table.add_row(plain(heading, "bold"))
        for bound in result.bounds:
            if (bound.side, bound.of) == (side, of) and bound.status != "simulated":
                status = plain(bound.status, _STYLES[bound.status]) if bound.applies else plain("n/a")
                trivial = bound.applies and side == "upper" and bound.value and bound.value.low >= 1
                note = bound.note or ("says nothing here" if trivial else "")
                table.add_row(
                    f"  {bound.title}", _value(bound), status, note, style="" if bound.applies else "dim"
                )
    return table


def _latex(result: Bounds) -> str:
    low, high = _ends(result)
    lines = [rf"\[ {_typeset(low)} \le h({result.k}, {result.n}, {result.m}) \le {_typeset(high)} \]"]
    for bound in result.bounds:
        verdict = f"{_value(bound)}, {bound.status}" if bound.applies else "does not apply"
        verdict = _simulated(bound) if bound.status == "simulated" else verdict
        lines.append(f"% {bound.title}: {verdict}" + f" ({bound.note})" * bool(bound.note))
        if bound.latex:
            lines.append(rf"\[ {bound.latex} \]")
    return "\n".join(lines)


def _typeset(decimal: str) -> str:
    digits, _, exponent = decimal.partition("e")
    return rf"{digits} \cdot 10^{{{exponent}}}" if exponent else digits
