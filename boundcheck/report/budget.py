"""What a test set bears, in plain words and as JSON."""

from collections.abc import Iterator
from fractions import Fraction
from math import floor

from boundcheck.exact.rationals import decimal_text, rational_text
from boundcheck.papers.overfitting import Budget
from boundcheck.report.terminal import console, plain, print_json

_WORST_CASE = (
    "This is the worst case: it holds even if submissions are built to exploit every earlier answer. "
    "Ordinary use often overfits far less, so passing the budget loses the guarantee but shows no harm."
)


def budget_json(result: Budget) -> dict[str, object]:
    return {
        "fixed_models": result.fixed_models,
        "adaptive_queries": result.adaptive_queries,
        "capped": result.capped,
        "n": result.n,
        "accuracy": rational_text(result.accuracy),
        "tolerance": rational_text(result.tolerance),
        "delta": rational_text(result.delta),
        "answers": result.answers,
        "k": result.k,
        "solved_for": result.solved_for,
    }


def print_budget(result: Budget, *, as_json: bool) -> None:
    for warning in result.warnings:
        console(stderr=True).print(plain(f"warning: {warning}", "yellow"))
    if as_json:
        print_json(budget_json(result))
        return
    out = console()
    if result.k is not None:
        out.print(plain(_solution(result, result.k) + "\n", "bold"))
    for line in _explanation(result):
        out.print(line)


def _solution(result: Budget, k: int) -> str:
    queries = f"{k:,} adaptive {'query' if k == 1 else 'queries'}"
    if result.solved_for == "n":
        return f"For {queries}, the test set needs n = {result.n:,} points."
    if result.solved_for == "tolerance":
        return f"For {queries}, the least tolerance is {_percent(result.tolerance)}."
    fits = result.adaptive_queries is None or k <= result.adaptive_queries
    return f"The budget {'covers' if fits else 'does not cover'} {queries}."


def _explanation(result: Budget) -> Iterator[str]:
    setting = f"With a test set of {result.n:,} and a true accuracy of {_percent(result.accuracy)}"
    tolerance = _percent(result.tolerance)
    if result.fixed_models is None or result.stray_log10 is None:
        yield f"{setting}, no test accuracy can be off by {tolerance} or more, so there is no limit."
        return
    size = result.stray_log10.high
    chance = f"{10 ** float(size):.3g}" if size > -4 else f"{10 ** float(size % 1):.3g}e{floor(size)}"
    yield (
        f"{setting}, one model's test accuracy is off by {tolerance} or more with chance about {chance}. "
        f"To keep the chance that any model is so far off within {_percent(result.delta)}, score at most\n"
    )
    models = f"{result.fixed_models:,}"
    if result.fixed_models >= 10**15:
        models = decimal_text(result.fixed_models, up=False, digits=4) + " or more" * result.capped
    yield f"  models fixed in advance: {models}"
    answers = f"{result.answers:,} possible answers"
    yield f"  adaptive queries:        {result.adaptive_queries:,}, with {answers} each\n"
    if result.fixed_models == 0:
        yield "Even one model is too many: widen the tolerance or enlarge the test set."
    if result.solved_for == "n":
        yield "Counts are whole numbers, so a slightly larger n may just miss. Check the one you choose."
    yield _WORST_CASE


def _percent(share: Fraction) -> str:
    text = decimal_text(100 * share, up=True, digits=14)
    digits, e, exponent = text.partition("e")
    return f"{digits.rstrip('0').rstrip('.') if '.' in digits else digits}{e}{exponent}%"
