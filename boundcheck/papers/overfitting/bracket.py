"""`bounds`: every known bound on h(k, n, m) side by side, and the tightest rigorous bracket."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal

from flint import arb, fmpq

from boundcheck.claims.formula import Formula
from boundcheck.exact.enclosure import Enclosure, precision
from boundcheck.papers.overfitting import closed_forms, theorems
from boundcheck.papers.overfitting.algorithms import attacked_points
from boundcheck.papers.overfitting.arguments import (
    Count,
    checked_sizes,
    delta_warnings,
    read_count,
    read_delta,
    read_share,
)
from boundcheck.papers.overfitting.counting import tail_bound, tail_bound_ball
from boundcheck.papers.overfitting.determinant import determinant_bound
from boundcheck.papers.overfitting.information import closed_determinant_bound, information_bound, kl_bound
from boundcheck.papers.overfitting.knockout import MAX_QUERIES, knockout_value
from boundcheck.runtime.display import Displayed
from boundcheck.runtime.errors import BoundcheckError, LimitError

Side = Literal["lower", "upper"]
Status = Literal["proved", "refuted", "simulated"]

_BITS = 96
_SHORT_FRACTION_BITS = 2000
_QUICK_WORK = 200_000
_TUNED_POINTS = range(100, 10**12 + 1)
"""Tuning the determinant bound takes up to a second, and is done in floats."""
_RACE_WORK = 2 * 10**9
"""About three seconds."""
_RACE_RUNS = range(8, 201)
_SEPARATED = "needs separated points, where Φ = 1"


@dataclass(frozen=True)
class Bound:
    """One bound at one size. When it does not apply, `note` says why, and `value` may be `None`.

    `status` is that of its proof. A `simulated` attack has none: its `value` is an interval that holds its
    accuracy with the chance `confidence`.
    It bounds the mean accuracy h, or for Theorem 2 the `quantile` that is passed with chance at most δ.
    """

    id: str
    title: str
    side: Side
    value: Enclosure | None
    applies: bool = True
    status: Status = "proved"
    of: Literal["mean", "quantile"] = "mean"
    note: str = ""
    latex: str | None = None
    runs: int | None = None
    mean: Fraction | None = None
    standard_error: float | None = None
    confidence: Fraction | None = None

    @property
    def usable(self) -> bool:
        """May it enter the bracket on h?"""
        return self.applies and self.status == "proved" and self.of == "mean"


@dataclass(frozen=True)
class Bounds(Displayed):
    """`bracket` holds h(k, n, m). Its ends come from the bounds named `lower` and `upper`."""

    k: int
    n: int
    m: int
    delta: Fraction
    phi: Fraction
    bracket: Enclosure
    lower: str
    upper: str
    bounds: tuple[Bound, ...]

    @property
    def warnings(self) -> tuple[str, ...]:
        return delta_warnings(self.delta)

    def __getitem__(self, id: str) -> Bound:
        return {bound.id: bound for bound in self.bounds}[id]


def bounds(
    k: Count, n: Count, m: Count, *, delta: object = "0.05", phi: object = 1, simulate: Count | None = 0
) -> Bounds:
    """Bounds on the best mean accuracy of k queries on n points with m classes. Every value is enclosed.

    `delta` is Theorem 2's chance of failure. `phi` is Φ; at 1 the test points are taken to be separated,
    and below 1 only the lower bounds that hold in every geometry enter the bracket. `simulate` plays so many
    games of the race attack, which never enters it; None stands for as many as take a few seconds.
    """
    k, n, m = checked_sizes(k, n, m)
    chance, robust = read_delta(delta), read_share(phi, "phi")
    at = {"k": k, "n": n, "m": m, "delta": chance, "phi": robust, "C": 1}
    with precision(_BITS):
        rows = (*_attacks(k, n, m, robust == 1), *_lower_theorems(at), *_upper_bounds(k, n, m, at))
    usable = [(row, row.value) for row in rows if row.usable and row.value]
    lower, low = max(((row.id, value.low) for row, value in usable if row.side == "lower"), key=_second)
    upper, high = min(((row.id, value.high) for row, value in usable if row.side == "upper"), key=_second)
    runs = None if simulate is None else read_count("simulate", simulate, at_least=0)
    if runs != 0 and robust == 1 and (runs or (k >= 2 and n in _TUNED_POINTS)):
        rows = (*rows, _race(k, n, m, runs))
    return Bounds(k, n, m, chance, robust, Enclosure(low, high), lower, upper, rows)


def _race(k: int, n: int, m: int, runs: int | None) -> Bound:
    from boundcheck.papers.overfitting.evaluation import attack

    row = Bound("race", "Race attack", "lower", None, applies=False, status="simulated")
    if (
        runs is None
        and (runs := min(_RACE_WORK // (k * (n * (k + 6 * m) + 10**5)), _RACE_RUNS[-1])) not in _RACE_RUNS
    ):
        return replace(row, note="slow at this size; ask with --simulate RUNS")
    try:
        played = attack("race", k, n, m, simulate=runs)
    except LimitError as error:
        return replace(row, note=str(error))
    sampled = {name: getattr(played, name) for name in ("runs", "mean", "standard_error", "confidence")}
    return replace(row, value=played.accuracy, applies=played.mean is not None, **sampled)


def _second(pair: tuple[str, Fraction]) -> Fraction:
    return pair[1]


def _attacks(k: int, n: int, m: int, separated: bool) -> Iterator[Bound]:
    def row(id: str, title: str, value: Callable[[], fmpq | arb], *needs: tuple[bool, str]) -> Bound:
        unmet = [reason for met, reason in needs if not met]
        try:
            if not unmet:
                return Bound(id, title, "lower", Enclosure.of(value()))
        except LimitError:
            unmet = ["too large to evaluate"]
        return Bound(id, title, "lower", None, applies=False, note=unmet[0])

    def small(queries: int) -> fmpq | arb:
        short = n * m.bit_length() <= _SHORT_FRACTION_BITS * max(queries - 1, 1)
        return (closed_forms.small_value if short else closed_forms.small_value_ball)(queries, n, m)

    def big() -> fmpq | arb:
        t = attacked_points(k, n, m)
        if closed_forms.big_work(k, m, t) > _QUICK_WORK:
            raise LimitError
        value = closed_forms.big_value(k, n, m, t)
        return value if value.q.bit_length() <= _SHORT_FRACTION_BITS else arb(value)

    yield Bound("guess", "Guessing", "lower", Enclosure.of(Fraction(1, m)), latex=r"h \ge \frac{1}{m}")
    if k > 1:
        yield row("one_query", "Algorithm 1", lambda: small(1))
    if k == 1:  # no attack with one query does better
        yield replace(row("one_query_optimum", "One-query optimum", lambda: small(1)), side="upper")
    yield row(
        "a_small",
        "Algorithm 2" if k > 1 else "Algorithm 1",
        lambda: small(k),
        (1 <= k <= n + 1, "needs 1 <= k <= n + 1"),
        (separated or k == 1, _SEPARATED),
    )
    yield row(
        "a_big", "Algorithm 3", big, (k >= m and k % m == 0, "needs m to divide k"), (separated, _SEPARATED)
    )
    yield row(
        "knockout",
        "Knockout attack" + f" with {MAX_QUERIES:,} queries" * (k > MAX_QUERIES),
        lambda: knockout_value(min(k, MAX_QUERIES), n, m),
        (k >= 2, "needs k >= 2"),
        (separated, _SEPARATED),
    )


def _stated(
    id: str, title: str, side: Side, formula: Formula, at: dict[str, object], status: Status, note: str = ""
) -> Bound:
    """The row of a formula. `note` explains its status, and gives way to a condition that is not met."""
    try:
        value = formula.evaluate(**at)
    except BoundcheckError:
        value = None
    if unmet := formula.unmet(**at):
        note = f"needs {' and '.join(unmet)}"
    relation = r"\ge" if side == "lower" else r"\le"
    return Bound(
        id, title, side, value, not unmet, status, note=note, latex=f"h {relation} {formula.latex()}"
    )


def _lower_theorems(at: dict[str, object]) -> Iterator[Bound]:
    def row(id: str, title: str, formula: Formula, c: int, status: Status, note: str = "") -> Bound:
        bound = _stated(id, title, "lower", formula, at | {"c": Fraction(1, c)}, status, note)
        return replace(bound, latex=rf"{bound.latex}, \quad c = \frac{{1}}{{{c}}}")

    yield row("lemma1", "Lemma 1", theorems.LEMMA1_ACCURACY, 4, "proved")
    if at["phi"] == 1:
        yield row("theorem3", "Theorem 3", theorems.THEOREM3, 8, "proved", "for separated points")
    else:
        yield row(
            "theorem3", "Theorem 3", theorems.THEOREM3, 8, "refuted", "fails unless points are separated"
        )
    yield row("theorem4", "Theorem 4", theorems.THEOREM4, 144, "refuted", "as printed, nothing limits k")
    yield row("theorem4_repaired", "Theorem 4, repaired", theorems.THEOREM4_REPAIRED, 144, "proved")
    yield row("theorem4_algorithm", "Theorem 4, its own t", theorems.THEOREM4_ALGORITHM, 36, "proved")


def _upper_bounds(k: int, n: int, m: int, at: dict[str, object]) -> Iterator[Bound]:
    tail = tail_bound(k, n, m) if n * m.bit_length() <= _SHORT_FRACTION_BITS else tail_bound_ball(k, n, m)
    yield Bound(
        "tail", "Tail bound", "upper", Enclosure.of(tail), latex=rf"h \le \min_s {theorems.TAIL_AT.latex()}"
    )
    for id, title, value, formula in (
        ("information", "Information bound", information_bound(k, n, m), theorems.INFORMATION_EXCESS),
        ("kl", "kl bound", kl_bound(k, n, m), theorems.KL_EXCESS),
        (
            "determinant_closed",
            "Determinant, closed form",
            closed_determinant_bound(k, n, m) if k else None,
            theorems.DETERMINANT_EXCESS,
        ),
    ):
        latex = rf"{formula.latex()} \le 0 \quad \text{{at }} x = h"
        yield Bound(id, title, "upper", value, bool(value), note="needs k >= 1" * (not value), latex=latex)
    if n in _TUNED_POINTS and 1 <= k <= n and m <= _TUNED_POINTS[-1]:
        yield Bound("determinant", "Determinant bound", "upper", determinant_bound(k, n, m))
    else:
        note = "tuned only for 1 <= k <= n and 100 <= n <= 10^12"
        yield Bound("determinant", "Determinant bound", "upper", None, applies=False, note=note)

    def by_regime(id: str, title: str, small: Formula, large: Formula, status: Status, flaw: str) -> Bound:
        if large.unmet(**at):
            return _stated(id, f"{title}, small k", "upper", small, at, "proved")
        return _stated(id, f"{title}, large k", "upper", large, at, status, flaw)

    gap = "by the information bound; the paper's proof has a gap"
    yield by_regime(
        "corollary1", "Corollary 1", theorems.COROLLARY1_SMALL, theorems.COROLLARY1_LARGE, "proved", gap
    )
    yield _stated(
        "corollary1_repaired", "Corollary 1, repaired", "upper", theorems.COROLLARY1_REPAIRED, at, "proved"
    )
    flaw = "the threshold on k is too low"
    for row in (
        by_regime("theorem2", "Theorem 2", theorems.THEOREM2_SMALL, theorems.THEOREM2_LARGE, "refuted", flaw),
        _stated(
            "theorem2_repaired", "Theorem 2, repaired", "upper", theorems.THEOREM2_REPAIRED, at, "proved"
        ),
    ):
        level = str(row.latex).removeprefix(r"h \le ")
        yield replace(row, of="quantile", latex=rf"\Pr\left[\mathrm{{Acc}} \ge {level}\right] \le \delta")
