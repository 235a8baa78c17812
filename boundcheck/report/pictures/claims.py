"""Both sides of a claim, and the gap between them, with the witness marked."""

import math
from collections.abc import Callable, Sequence
from itertools import groupby, pairwise
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from boundcheck.commands.results import Result
from boundcheck.commands.tracing import Magnitude, Sample, Trace, traces
from boundcheck.report.check import verdict_lines
from boundcheck.report.pictures.canvas import BLUE, GREY, ORANGE, RED, literal

_MOST_CLAIMS = 6
_MOST_VARIABLES = 3
_FEW_POINTS = 70


def draw(results: Sequence[Result]) -> Figure:
    """A row for each variable of one claim, or for each of several claims, those with a witness first."""
    shown = sorted(results, key=lambda result: not result.witness)[:_MOST_CLAIMS]
    found = traces(shown, most=_MOST_VARIABLES if len(shown) == 1 else 1)
    rows = [(result, trace) for result, each in zip(shown, found, strict=True) for trace in each or [None]]
    heights = [1.0 if trace is None else 3.7 for _, trace in rows]
    figure = Figure(figsize=(10.5, max(1.0, sum(heights))))
    if len(results) > len(shown):
        figure.suptitle(f"{len(shown)} of {len(results)} claims; choose others with --only", color=GREY)
    grid = figure.add_gridspec(max(1, len(rows)), 1, height_ratios=heights or None)
    for place, (result, trace) in enumerate(rows):
        strip = figure.add_subfigure(grid[place])
        if place == 0 or result is not rows[place - 1][0]:
            strip.suptitle(_heading(result), x=0.01, ha="left", fontsize=11, fontweight="bold")
        _draw_row(strip, trace)
    return figure


def _heading(result: Result) -> str:
    name = result.claim.show if result.id == "claim" else result.id
    detail = next(verdict_lines(result), "") if result.witness or result.verdict == "checked" else ""
    return f"{literal(name, 50)}:  {result.verdict} {literal(detail, 50)}"


def _draw_row(strip: SubFigure, trace: Trace | None) -> None:
    if trace is None:
        strip.text(
            0.01, 0.3, "There is nothing to draw: no point with numbers was found in the domain.", color=GREY
        )
        return
    sides, gap = strip.subplots(1, 2)
    gap.sharex(sides)
    across = _scale(sides.xaxis, trace.logarithmic)
    spots = [across(sample.at) for sample in trace.samples]
    values = [value for sample in trace.samples for value in (sample.values or ())[:2]]
    logarithmic = _spans_decades(values)
    height = _scale(sides.yaxis, logarithmic)
    marker = "o" if len(spots) < _FEW_POINTS else None

    def curve(axes: Axes, of: Callable[[Sequence[Magnitude]], float], **style: Any) -> None:
        heights = [of(sample.values) if sample.values else math.nan for sample in trace.samples]
        axes.plot(spots, heights, marker=marker, markersize=3, **style)
        marked = [
            (x, y) for x, y, sample in zip(spots, heights, trace.samples, strict=True) if sample.witness
        ]
        axes.plot(*zip(*marked, strict=True), marker="o", markersize=9, fillstyle="none", color=RED)

    curve(sides, lambda values: height(values[0]), color=BLUE, label=f"left: {literal(trace.left, 50)}")
    curve(
        sides,
        lambda values: height(values[1]),
        color=ORANGE,
        ls="--",
        label=f"right: {literal(trace.right, 50)}",
    )
    if logarithmic:
        curve(gap, _relative_gap, color="black")
    else:
        curve(gap, lambda values: float(values[2]), color="black")
    gap.axhline(0, color=GREY, linewidth=0.8)
    what = "(left − right) / the larger side" if logarithmic else "left − right"
    gap.set_title(f"{what}, claimed to be {trace.relation} 0", fontsize=9)
    sides.set_title("the two sides", fontsize=9)
    for axes in (sides, gap):
        _mark_failures(axes, spots, trace.samples, labelled=axes is gap)
        fixed = ", ".join(f"{name} = {value}" for name, value in trace.fixed.items())
        axes.set_xlabel(literal(trace.variable + f"   (with {fixed})" * bool(fixed)))
        if trace.integer and not trace.logarithmic:
            axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
        if not trace.variable:
            axes.set_xticks([])
            axes.margins(y=0.4)
        if axes.get_legend_handles_labels()[0]:
            axes.legend(frameon=True, edgecolor="none")


def _spans_decades(values: Sequence[Magnitude]) -> bool:
    sizes = [value.log10 for value in values if value.sign]
    if not sizes or any(value.sign < 0 for value in values):
        return False
    return max(sizes) - min(sizes) > (5 if len(sizes) == len(values) else 12) or abs(max(sizes)) > 100


def _relative_gap(values: Sequence[Magnitude]) -> float:
    left, right, gap = values
    return float(Magnitude(gap.sign, gap.log10 - max(left.log10, right.log10))) if gap.sign else 0.0


def _scale(axis: Any, logarithmic: bool) -> Callable[[Magnitude], float]:
    """A logarithmic axis is drawn over the logarithms themselves, which reach further than floats do."""
    if not logarithmic:
        return float
    axis.set_major_locator(MaxNLocator(nbins=6, integer=True, min_n_ticks=2))
    axis.set_major_formatter(FuncFormatter(lambda power, _: f"$10^{{{power:.6g}}}$"))
    return lambda value: value.log10 if value.sign else math.nan


def _mark_failures(axes: Axes, spots: Sequence[float], samples: Sequence[Sample], *, labelled: bool) -> None:
    edges = [spots[0], *((one + other) / 2 for one, other in pairwise(spots)), spots[-1]]
    label = "the claim fails" if labelled else None
    for fails, group in groupby(range(len(samples)), key=lambda place: samples[place].fails):
        places = list(group)
        if fails and len(samples) > 1:
            axes.axvspan(
                edges[places[0]], edges[places[-1] + 1], color=RED, alpha=0.09, linewidth=0, label=label
            )
            label = None
    for spot, sample in zip(spots, samples, strict=True):
        if sample.witness and len(samples) > 1:
            axes.axvline(spot, color=RED, linewidth=1, ls=":", label="witness" if labelled else None)
