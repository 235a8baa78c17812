"""What all pictures share: their look, and users' text as text."""

from boundcheck.report.terminal import printable

BLUE, ORANGE, GREEN, RED, GREY = "#0072b2", "#e69f00", "#009e73", "#cf222e", "#666666"
PALETTE = (BLUE, "#d55e00", GREEN, "#cc79a7", ORANGE, "#56b4e9", "#7a52c7", "#8c6d31")
WARM = ("#d55e00", ORANGE, "#a50f15", "#cc79a7", "#8c6d31", "#f4877c", "#7b1f5e", "#c9b200", "#4d2600")
COOL = (BLUE, GREEN, "#56b4e9", "#7a52c7", "#08306b", "#7fb800", "#5f9ea0")

STYLE = {
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "figure.constrained_layout.use": True,
    "grid.color": "#e8e8e8",
    "legend.fontsize": 9,
    "legend.frameon": False,
    "savefig.dpi": 150,
    "svg.hashsalt": "boundcheck",
}


def literal(text: object, longest: int = 60) -> str:
    """A short label in which matplotlib finds no mathematics."""
    line = printable(" ".join(str(text).split()))
    return (line if len(line) <= longest else f"{line[: longest - 1]}…").replace("$", r"\$")
