"""The overfitting paper's entries in the table of functions. Costs are in microseconds, roughly."""

import math
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import partial
from typing import Any

from boundcheck.claims.formula import Formula
from boundcheck.exact.rationals import Rational
from boundcheck.language.signatures import Function, Kind
from boundcheck.papers.overfitting import closed_forms, counting, geometry, theorems
from boundcheck.papers.overfitting.algorithms import require_big
from boundcheck.papers.overfitting.arguments import checked_sizes, read_share
from boundcheck.papers.overfitting.geometry import Support
from boundcheck.runtime.errors import BoundcheckError, did_you_mean

_SEPARATED = Fraction(1)
_KINDS = {"D": Kind.SUPPORT, "C": Kind.NUMBER}


def _optimum(k: int, n: int, m: int, *, abstain: bool) -> Fraction:
    from boundcheck.papers.overfitting.optimum import optimal_value

    return optimal_value(k, n, m, abstain=abstain)


def _optimum_cost(k: int, n: int, m: int, *, abstain: bool) -> float:
    from boundcheck.papers.overfitting.optimum.solving import estimated_seconds

    try:
        return 100 + 10**6 * estimated_seconds(k, n, m, abstain=abstain)
    except BoundcheckError:  # computing it fails as quickly
        return 0


def _fraction_cost(terms: int, denominator: int) -> float:
    """A sum of so many terms over that power of the denominator."""
    return 30 + abs(terms) * (1 + denominator.bit_length() / 4)


def _tail(k: int, n: int, m: int) -> Fraction:
    return counting.tail_bound(*checked_sizes(k, n, m))


def _small(k: int, n: int, m: int, C: Fraction = _SEPARATED) -> Rational:
    return closed_forms.small_value(*checked_sizes(k, n, m), read_share(C, "C"))


def _small_cost(k: int, n: int, m: int, C: Fraction = _SEPARATED) -> float:
    return _fraction_cost(2 * n // max(k - 1, 1), m * C.denominator)


def _big(k: int, n: int, m: int, t: int, C: Fraction = _SEPARATED) -> Rational:
    return closed_forms.big_value(*checked_sizes(k, n, m), t, read_share(C, "C"))


def _big_cost(k: int, n: int, m: int, t: int, C: Fraction = _SEPARATED) -> float:
    return 100 + closed_forms.big_work(k, m, t, C)


def _small_on(D: Support, k: int, n: int, m: int) -> Rational:
    if len(D.mass) == 1:
        return closed_forms.small_value_on_one_place(*checked_sizes(k, n, m))
    return _enumerated(D, *checked_sizes(k, n, m), None)


def _small_on_cost(D: Support, k: int, n: int, m: int) -> float:
    return _small_cost(2, n, m) if len(D.mass) == 1 else _enumeration_cost(D, k, n, m)


def _big_on(D: Support, k: int, n: int, m: int, t: int) -> Rational:
    require_big(*checked_sizes(k, n, m), t)
    return closed_forms.majority_value(n, m) if len(D.mass) == 1 else _enumerated(D, k, n, m, t)


def _big_on_cost(D: Support, k: int, n: int, m: int, t: int) -> float:
    if len(D.mass) == 1:
        return closed_forms.majority_work(n, m)
    return _enumeration_cost(D, k, n, m) * _power(m, k * t)


def _enumerated(D: Support, k: int, n: int, m: int, t: int | None) -> Fraction:
    from boundcheck.papers.overfitting.algorithms import big, small
    from boundcheck.papers.overfitting.enumeration import enumerated_value
    from boundcheck.papers.overfitting.game import Rules
    from boundcheck.papers.overfitting.oracles import Oracle

    return enumerated_value(small if t is None else partial(big, t=t), Rules(k, n, m), Oracle(support=D))


def _enumeration_cost(D: Support, k: int, n: int, m: int) -> float:
    placements = _power(len(D.mass), n)
    return 5000 + placements * (40 + _power(m, n) / 50) + 300 * min(_power(n, k), placements * _power(m, n))


def _power(base: int, exponent: int) -> float:
    logarithm = math.log(max(base, 1)) * min(max(exponent, 0), 1000)
    return math.exp(logarithm) if logarithm < 100 else math.inf


def _majority(n: int, m: int) -> Rational:
    return closed_forms.majority_value(*checked_sizes(0, n, m)[1:])


def _entry(name: str, parameters: str, compute: Callable[..., Any], cost: Callable[..., float]) -> Function:
    kinds = {parameter: _KINDS.get(parameter, Kind.INTEGER) for parameter in parameters.split()}
    return Function(name, kinds, Kind.NUMBER, compute, cost)


def _read_support(table: Mapping[str, Any]) -> Support:
    on_line = "support" in table
    known = ("support" if on_line else "distances", "radius", "mass")
    for key in table:
        if key not in known:
            raise BoundcheckError(f"Unknown key '{key}'.{did_you_mean(key, known)}")
    if "radius" not in table:
        raise BoundcheckError("The key 'radius' is missing: how far a point can be moved.")
    build = Support.on_line if on_line else Support.in_metric_space
    return build(table[known[0]], table["radius"], table.get("mass"))


FUNCTIONS: tuple[Function, ...] = (
    _entry("h", "k n m", partial(_optimum, abstain=False), partial(_optimum_cost, abstain=False)),
    _entry("h_abstain", "k n m", partial(_optimum, abstain=True), partial(_optimum_cost, abstain=True)),
    _entry("tail_bound", "k n m", _tail, lambda k, n, m: _fraction_cost(n, m)),
    _entry("a_small", "k n m", _small, _small_cost),
    _entry("a_small_masked", "k n m C", _small, _small_cost),
    _entry("a_small_on", "D k n m", _small_on, _small_on_cost),
    _entry("a_big", "k n m t", _big, _big_cost),
    _entry("a_big_masked", "k n m t C", _big, _big_cost),
    _entry("a_big_on", "D k n m t", _big_on, _big_on_cost),
    _entry("majority_share", "n m", _majority, closed_forms.majority_work),
    _entry("phi_min", "D n m", geometry.phi_min, geometry.phi_min_work),
    _entry("phi_integral", "D n", geometry.phi_integral, geometry.phi_integral_work),
)
FORMULAS: tuple[Formula, ...] = tuple(theorems.FORMULAS.values())
READERS: Mapping[str, tuple[Kind, Callable[[Mapping[str, Any]], Any]]] = {
    "support": (Kind.SUPPORT, _read_support),
    "distances": (Kind.SUPPORT, _read_support),
}
