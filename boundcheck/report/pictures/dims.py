"""Shattered tables: a row for each pattern, coloured where a hypothesis gives the (first) witness label."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from boundcheck.papers.learnability import Dimension, Dimensions
from boundcheck.papers.learnability.definition import ALL_NOTIONS
from boundcheck.papers.learnability.robust import BOTTOM
from boundcheck.report.dims import witness_texts
from boundcheck.report.pictures.canvas import BLUE, GREY, literal

_MOST_NAMED_ROWS = 32
_LONGEST_LABEL = 9


def draw(result: Dimensions) -> Figure:
    widths = [
        2 + (1 if dimension.name == "littlestone" else 0.62) * max(2, dimension.low)
        for dimension in result.dimensions
    ]
    rows = max((len(dimension.realisations) for dimension in result.dimensions), default=1)
    figure = Figure(
        figsize=(max(6.5, sum(widths)), 2.2 + 0.26 * (max(rows, 4) if rows <= _MOST_NAMED_ROWS else 16))
    )
    panels = figure.subplots(1, len(widths), squeeze=False, width_ratios=widths)[0]
    for axes, dimension in zip(panels, result.dimensions, strict=True):
        _draw_table(axes, dimension)
    caption = "Rows are hypotheses and columns points. Blue is the (first) witness label."
    if any(dimension.name != "littlestone" for dimension in result.dimensions):
        figure.supxlabel(caption, fontsize=9, color=GREY)
    return figure


def _draw_table(axes: Axes, dimension: Dimension) -> None:
    title = ALL_NOTIONS[dimension.name].title
    value = str(dimension.low) if dimension.exact else f"{dimension.low} to {dimension.high}"
    axes.set_title(f"{title[0].upper()}{title[1:]} dimension: {value}", fontweight="bold")
    if not dimension.points:
        axes.text(0, 0.9, "No shattered point", color=GREY)
        axes.set_axis_off()
        return
    if dimension.name == "littlestone":
        _draw_tree(axes, dimension)
        return
    rows, named = dimension.realisations, len(dimension.realisations) <= _MOST_NAMED_ROWS
    colours = ListedColormap(["#eeeeee", BLUE])
    table = [row.pattern for row in rows]
    axes.pcolormesh(
        table, cmap=colours, vmin=0, vmax=1, edgecolor="white", linewidth=int(named), rasterized=not named
    )
    axes.invert_yaxis()
    axes.grid(visible=False)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, labelsize=8)
    headings = [
        f"{literal(point, _LONGEST_LABEL)}\n{literal(witness, 2 * _LONGEST_LABEL)}"
        for point, witness in zip(dimension.points, witness_texts(dimension), strict=True)
    ]
    axes.set_xticks([place + 0.5 for place in range(len(headings))], headings)
    axes.set_xlabel("each point, above its witness", fontsize=8, color=GREY)
    if not named:
        axes.set_yticks([])
        axes.set_ylabel(f"{len(rows):,} hypotheses" + ", one for each pattern" * (dimension.name != "ds"))
        return
    axes.set_yticks(
        [place + 0.5 for place in range(len(rows))], [literal(row.hypothesis, 18) for row in rows]
    )
    for y, row in enumerate(rows):
        for x, (label, hit) in enumerate(zip(row.labels, row.pattern, strict=True)):
            text = BOTTOM if label is None else literal(label, _LONGEST_LABEL)
            axes.text(
                x + 0.5,
                y + 0.5,
                text,
                ha="center",
                va="center",
                fontsize=8,
                color="white" if hit else "black",
            )


def _draw_tree(axes: Axes, dimension: Dimension) -> None:
    """From left to right, with a hypothesis at each leaf. A deep tree is cut off."""
    depth = min(dimension.low, _MOST_NAMED_ROWS.bit_length() - 1)

    def place(node: int) -> tuple[int, float]:
        level = (node + 1).bit_length() - 1
        return level, (node + 1.5 - 2**level) * 2 ** (depth - level)

    style: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": 8}
    for node in range(2**depth - 1):
        (x, y), pair = place(node), dimension.labels[node]
        assert isinstance(pair, tuple)
        box = {"boxstyle": "round", "facecolor": "#eeeeee", "edgecolor": GREY}
        axes.text(x, y, literal(dimension.points[node], _LONGEST_LABEL), bbox=box, **style)
        for child, label, colour in zip((2 * node + 1, 2 * node + 2), pair, (BLUE, GREY), strict=True):
            height = place(child)[1]
            axes.plot([x, x, x + 1], [y, height, height], color=colour, linewidth=1)
            blank = {"facecolor": "white", "edgecolor": "none", "pad": 1}
            axes.text(x + 0.5, height, literal(label, _LONGEST_LABEL), bbox=blank, color=colour, **style)
    below = 2 ** (dimension.low - depth)
    leaves = [
        literal(row.hypothesis, 18) if below == 1 else f"{below:,} paths"
        for row in dimension.realisations[::below]
    ]
    axes.set(xticks=[], xlim=(-0.4, depth), ylim=(2**depth, 0))
    axes.set_yticks([leaf + 0.5 for leaf in range(2**depth)], leaves)
    axes.yaxis.tick_right()
    axes.tick_params(length=0, labelsize=8)
    axes.grid(visible=False)
    axes.spines[:].set_visible(False)
    axes.set_xlabel(
        "points at the nodes, labels on the edges, hypotheses at the leaves", fontsize=8, color=GREY
    )
