"""The dimension paper's entries in the table of functions.

Each function of a class declares its symmetries. The search over classes skips only what every function
in the claim is blind to.
"""

import math
from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from typing import Any

from boundcheck.claims.formula import Formula
from boundcheck.language.signatures import Function, Kind
from boundcheck.papers import learnability
from boundcheck.papers.learnability import HypothesisClass, sample_complexity
from boundcheck.papers.learnability.claims.ranges import ALL_SYMMETRIES, LABEL_NAMES, POINT_NAMES, ROW_ORDER
from boundcheck.papers.learnability.constructions import theorem9_touching_class
from boundcheck.papers.learnability.definition import ALL_NOTIONS, by_definition
from boundcheck.papers.learnability.geometry import Points, read_points
from boundcheck.papers.learnability.measure import dimension
from boundcheck.papers.learnability.robust import risk_gap
from boundcheck.runtime.errors import BoundcheckError, did_you_mean

_H = {"H": Kind.CLASS}
_S_K = {"S": Kind.POINTS, "k": Kind.INTEGER}
_ABSURD = 200

_NAMES = frozenset({POINT_NAMES, LABEL_NAMES, ROW_ORDER})


def _labels(H: HypothesisClass) -> int:
    return len({code for row in H.table for code in row if code >= 0})


def _vc(H: HypothesisClass) -> int:
    if _labels(H) > 2:
        raise BoundcheckError("the class has more than two labels")
    return dimension(H, "graph")


@lru_cache(maxsize=32)
def _linear(S: Points, k: int, radius: object = 0, *, ties: str, norm: object = "inf") -> HypothesisClass:
    return learnability.linear_class(S, k, ties=ties, radius=radius, norm=norm)


def _entries(H: HypothesisClass) -> int:
    return H.hypotheses * H.points


def _reading(H: HypothesisClass) -> float:
    return 10 + H.hypotheses * sum(map(len, H.perturbation or ())) / 8 + _entries(H) / 4


def _searching(H: HypothesisClass) -> float:
    return _reading(H) + 2 * _entries(H)


def _defining(H: HypothesisClass) -> float:
    size = min(H.points, H.hypotheses.bit_length())
    return 3.0 * H.hypotheses * sum(math.comb(H.points, d) * len(H.labels) ** d for d in range(size + 1))


def _power(base: int, exponent: int) -> float:
    return float(max(base, 1)) ** max(exponent, 0)


def _blocks(m: int) -> float:
    """About the number of hypotheses in block m."""
    return _power(7, m) / 4


def _labellings(S: Points, k: int) -> float:
    """Z3's work: a query for each labelling, of which there are polynomially many."""
    outcomes = min(_power(k + 1, len(S)), _power(2 * len(S), len(S[0]) * (min(k, _ABSURD) - 1)) / 64)
    return 20_000 + 1500 * outcomes


def _family(name: str, parameters: str, build: Callable[..., Any], entries: Callable[..., float]) -> Function:
    kinds = dict.fromkeys(parameters.split(), Kind.INTEGER)
    return Function(name, kinds, Kind.CLASS, build, lambda *sizes: 20 + entries(*sizes) / 4)


def _on_balls(name: str, *, ties: str, norm: object) -> Function:
    build = partial(_linear, ties=ties, norm=norm)
    return Function(
        name, {**_S_K, "r": Kind.NUMBER}, Kind.CLASS, build, lambda S, k, r: 2 * _labellings(S, k)
    )


FUNCTIONS: tuple[Function, ...] = (
    Function("vc", _H, Kind.INTEGER, _vc, _searching, ALL_SYMMETRIES),
    *(
        Function(
            name,
            _H,
            Kind.INTEGER,
            partial(dimension, name=name),
            _searching,
            _NAMES if notion.adversarial else ALL_SYMMETRIES,
        )
        for name, notion in ALL_NOTIONS.items()
        if name != "vc"
    ),
    Function("ag_by_definition", _H, Kind.INTEGER, partial(by_definition, name="ag"), _defining, _NAMES),
    Function("points", _H, Kind.INTEGER, lambda H: H.points, _reading, ALL_SYMMETRIES),
    Function("labels", _H, Kind.INTEGER, _labels, _reading, ALL_SYMMETRIES),
    Function("hypotheses", _H, Kind.INTEGER, lambda H: len(set(H.table)), _reading, ALL_SYMMETRIES),
    Function(
        "growth",
        {**_H, "m": Kind.INTEGER},
        Kind.INTEGER,
        learnability.growth,
        lambda H, m: (
            _reading(H)
            + math.comb(H.points, size := max(0, min(m, H.points)))
            * _power(len(H.labels), size)
            * H.hypotheses
        ),
        _NAMES,
    ),
    Function(
        "best_proper_failure",
        {**_H, "m": Kind.INTEGER},
        Kind.NUMBER,
        learnability.best_proper_failure,
        lambda H, m: _searching(H) + H.hypotheses**2 * _power(2, min(m, H.points)) / 4,
        _NAMES,
    ),
    Function(  # it pairs the rows, points and labels of two classes, so it has no symmetry in either alone
        "risk_gap",
        {**_H, "G": Kind.CLASS},
        Kind.NUMBER,
        risk_gap,
        lambda H, G: 20 * _entries(H) * len(G.labels),
    ),
    Function("corrupt", _H, Kind.CLASS, learnability.corrupt, _reading, _NAMES),
    Function(
        "corrupt_partial",
        _H,
        Kind.CLASS,
        partial(learnability.corrupt, bottom_is_label=False),
        _reading,
        _NAMES,
    ),
    Function(
        "loss_class",
        _H,
        Kind.CLASS,
        learnability.loss_class,
        lambda H: 4 * _reading(H) * len(H.labels),
        _NAMES,
    ),
    _family("all_functions", "n k", learnability.all_functions, lambda n, k: _power(k, n) * abs(n)),
    _family("lemma1_class", "m", learnability.lemma1_class, lambda m: _blocks(m) ** 2 * abs(m)),
    _family("theorem3_class", "blocks", learnability.theorem3_class, lambda m: 2 * _blocks(m) ** 2 * abs(m)),
    _family("theorem5_class", "n k", learnability.theorem5_class, lambda n, k: _power(k, n) * abs(n)),
    _family("theorem9_class", "m", learnability.theorem9_class, lambda m: _power(8, m) * 6 * abs(m)),
    _family("theorem9_touching_class", "m", theorem9_touching_class, lambda m: _power(4, m) * 6 * abs(m)),
    _family(
        "theorem9_repaired_class",
        "blocks",
        learnability.theorem9_repaired_class,
        lambda m: _blocks(m) * 4 * m * m,
    ),
    Function("linear", _S_K, Kind.CLASS, partial(_linear, ties="lowest"), lambda S, k: _labellings(S, k) / 4),
    Function("linear_strict", _S_K, Kind.CLASS, partial(_linear, ties="strict"), _labellings),
    Function(
        "linear_interior", _S_K, Kind.CLASS, partial(_linear, ties="lowest", radius="small"), _labellings
    ),
    _on_balls("linear_l1", ties="lowest", norm=1),
    _on_balls("linear_linf", ties="lowest", norm="inf"),
    _on_balls("linear_strict_l1", ties="strict", norm=1),
    _on_balls("linear_strict_linf", ties="strict", norm="inf"),
)
FORMULAS: tuple[Formula, ...] = tuple(sample_complexity.FORMULAS.values())


def _refuse_other_keys(table: Mapping[str, Any], *known: str) -> None:
    for key in table:
        if key not in known:
            raise BoundcheckError(f"Unknown key '{key}'.{did_you_mean(key, known)}")


def _read_class(table: Mapping[str, Any]) -> HypothesisClass:
    _refuse_other_keys(table, "hypotheses", "perturbation", "coordinates", "radius", "norm")
    perturbation = table.get("perturbation")
    if not table.keys().isdisjoint(("coordinates", "radius", "norm")):
        if perturbation is not None or not table.keys() >= {"coordinates", "radius"}:
            raise BoundcheckError("Give either a perturbation, or both coordinates and a radius.")
        perturbation = learnability.balls(
            table["coordinates"], radius=table["radius"], norm=table.get("norm", 2)
        )
    return learnability.hypothesis_class(table["hypotheses"], perturbation=perturbation)


def _read_points(table: Mapping[str, Any]) -> Points:
    _refuse_other_keys(table, "points")
    return read_points(table["points"])


READERS: Mapping[str, tuple[Kind, Callable[[Mapping[str, Any]], Any]]] = {
    "hypotheses": (Kind.CLASS, _read_class),
    "points": (Kind.POINTS, _read_points),
}
