"""Bounds, attacks and the optimum, against the number of queries or of test points."""

import math
from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from itertools import cycle
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator

from boundcheck.papers.overfitting import Bound, Bounds, bounds
from boundcheck.papers.overfitting.optimum import Optima, Optimum
from boundcheck.papers.overfitting.vocabulary import FUNCTIONS
from boundcheck.report.pictures.canvas import COOL, GREY, PALETTE, WARM
from boundcheck.runtime.budget import SECOND
from boundcheck.runtime.errors import BoundcheckError

_AXES = {"k": "queries k", "n": "test points n", "m": "classes m"}
_DASHES = {"proved": "-", "refuted": ":"}
_SIZES = 20
_CHEAP_OPTIMUM = SECOND // 4
_FEW_CURVES = 4
_LARGEST_SIZE = 10**100


def draw_bounds(result: Bounds, against: str) -> Figure:
    """The excess over guessing, on logarithmic axes, around the size that was asked for."""
    if max(result.k, result.n, result.m) > _LARGEST_SIZE:
        raise BoundcheckError("Sizes above 10^100 cannot be drawn.")
    asked = {"k": result.k, "n": result.n, "m": result.m}
    centre = max(1, asked[against])
    low, high = (1, max(4 * centre, 12)) if against == "k" else (max(1, centre // 30), max(3 * centre, 12))
    spots = _spots(low, high, centre, result.m if against == "k" else 1)
    rows = [bounds(**asked | {against: spot}, delta=result.delta, phi=result.phi) for spot in spots]

    figure = Figure(figsize=(9.5, 5.4))
    axes = figure.subplots()
    lows = [_excess(row.bracket.low, result.m) for row in rows]
    highs = [_excess(row.bracket.high, result.m) for row in rows]
    axes.fill_between(spots, lows, highs, color=GREY, alpha=0.16, linewidth=0, label="h lies in here")
    for side, palette in (("upper", WARM), ("lower", COOL)):
        _draw_side(axes, spots, rows, side, palette)
    if result.phi == 1 and (optima := _cheap_optima(rows, against)):
        axes.plot(*zip(*optima, strict=True), "k*", markersize=9, label="optimum h, exactly")
    for bound in result.bounds:
        if bound.mean is not None:
            label = f"{bound.title} (simulated)"
            axes.plot([centre], [_excess(bound.mean, result.m)], "ko", fillstyle="none", label=label)
    axes.axvline(centre, color=GREY, linewidth=0.8)
    axes.set(xscale="log", xlabel=_AXES[against], ylabel=f"mean accuracy above 1/{result.m}")
    axes.set_yscale("log")
    for axis, span in ((axes.xaxis, axes.get_xlim()), (axes.yaxis, axes.get_ylim())):
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if span[1] < 2000 * span[0] else (1,)))
        axis.set_major_formatter("{x:,.7g}")
        axis.set_minor_formatter("")
    axes.set_ylim(top=min(axes.get_ylim()[1], 1.3))
    others = ", ".join(f"{name} = {value:,}" for name, value in asked.items() if name != against)
    axes.set_title(
        f"What k queries can gain at {others}" + f", Φ = {float(result.phi):g}" * (result.phi != 1)
    )
    figure.legend(loc="outside right upper")
    return figure


def _spots(low: int, high: int, centre: int, step: int) -> list[int]:
    """Evenly spread on a logarithmic axis. Large ones are multiples of `step`, where Algorithm 3 applies."""
    spread = (round(low * (high / low) ** (i / _SIZES)) for i in range(_SIZES + 1))
    return sorted({centre, *(spot - spot % step if spot >= step else spot for spot in spread)})


def _excess(value: Fraction, m: int) -> float:
    return float(min(value, Fraction(100)) - Fraction(1, m)) if value > Fraction(1, m) else math.nan


def _draw_side(
    axes: Axes, spots: Sequence[int], rows: Sequence[Bounds], side: str, palette: Sequence[str]
) -> None:
    """A curve for each bound on the mean. One whose status changes along the way gets one for each status."""
    curves: dict[tuple[str, str], dict[int, Bound]] = defaultdict(dict)
    for spot, row in zip(spots, rows, strict=True):
        for bound in row.bounds:
            if (bound.side, bound.of) == (side, "mean") and bound.applies and bound.id != "guess":
                curves[bound.id, bound.status][spot] = bound
    colours = dict(zip(dict.fromkeys(name for name, _ in curves), cycle(palette), strict=False))
    for (name, status), curve in curves.items():
        heights = [
            _excess(bound.value.low, rows[0].m) if bound.value else math.nan for bound in curve.values()
        ]
        if not all(map(math.isnan, heights)):
            title = curve[max(curve)].title.partition(" with ")[0] + f" ({status})" * (status != "proved")
            style: dict[str, Any] = {
                "ls": _DASHES[status],
                "marker": "v" if side == "upper" else "^",
                "markersize": 3.5,
            }
            axes.plot(
                list(curve),
                heights,
                color=colours[name],
                label=f"{'≤' if side == 'upper' else '≥'} {title}",
                **style,
            )


def _cheap_optima(rows: Sequence[Bounds], against: str) -> list[tuple[int, float]]:
    h = next(function for function in FUNCTIONS if function.name == "h")
    cheap = [row for row in rows if h.cost(row.k, row.n, row.m) <= _CHEAP_OPTIMUM]
    return [(getattr(row, against), _excess(h.compute(row.k, row.n, row.m), row.m)) for row in cheap]


def draw_optima(optima: Optima, against: str | None) -> Figure:
    """A curve of h for each value of the other sizes. A few curves get the tail bound and an attack too."""
    against = against or max(_AXES, key=lambda name: len({getattr(each, name) for each in optima}))
    curves: dict[str, list[Optimum]] = defaultdict(list)
    for each in optima:
        curves[", ".join(f"{name} = {getattr(each, name):,}" for name in _AXES if name != against)].append(
            each
        )
    figure = Figure(figsize=(9, 5))
    axes = figure.subplots()
    for (label, curve), colour in zip(curves.items(), cycle(PALETTE), strict=False):
        spots = [getattr(each, against) for each in curve]
        exact = [float(each.low) if each.exact else math.nan for each in curve]
        axes.plot(spots, exact, "o-", markersize=4, color=colour, label=f"h at {label}")
        for spot, each in zip(spots, curve, strict=True):
            if not each.exact:
                axes.plot([spot, spot], [float(each.low), float(each.high)], "_-", color=colour, alpha=0.6)
        if len(curves) <= _FEW_CURVES:
            # These two hold with or without abstention and adaptivity.
            known = [bounds(each.k, each.n, each.m) for each in curve]
            for name, style in (("tail", "v--"), ("a_small", "^:")):
                heights = [float(value.low) if (value := row[name].value) else math.nan for row in known]
                axes.plot(spots, heights, style, markersize=3, linewidth=1, color=colour, alpha=0.65)
    if len(curves) <= _FEW_CURVES:
        axes.plot([], [], "v--", markersize=3, linewidth=1, color=GREY, label="tail bound")
        axes.plot([], [], "^:", markersize=3, linewidth=1, color=GREY, label="Algorithms 1 and 2")
    if not all(each.exact for each in optima):
        axes.plot([], [], "|", markersize=12, color=GREY, label="interval that holds h")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.set(xlabel=_AXES[against], ylabel="mean accuracy")
    axes.set_title(f"The best possible attack{optima.results[0].problem.rules}")
    if len(curves) <= 3 * len(PALETTE):
        figure.legend(loc="outside right upper")
    return figure
