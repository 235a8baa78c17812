"""`boundcheck bounds`."""

from typing import Annotated

import typer

from boundcheck.cli.options import Against, Json, Plot
from boundcheck.cli.outputs import require_outputs, saving


def command(
    k: Annotated[str, typer.Option("-k", metavar="K", help="Queries.")],
    n: Annotated[str, typer.Option("-n", metavar="N", help="Test points.")],
    m: Annotated[str, typer.Option("-m", metavar="M", help="Classes.")],
    delta: Annotated[str, typer.Option(metavar="CHANCE", help="Theorem 2's chance of failure.")] = "0.05",
    phi: Annotated[str, typer.Option(metavar="SHARE", help="Φ. At 1 the test points are separated.")] = "1",
    simulate: Annotated[
        str | None,
        typer.Option(
            metavar="RUNS", help="Games of the race attack. By default a few seconds' worth; 0 for none."
        ),
    ] = None,
    latex: Annotated[bool, typer.Option("--latex", help="Print the formulas and values as LaTeX.")] = False,
    plot: Plot = None,
    against: Against = None,
    as_json: Json = False,
) -> None:
    """Bracket the best accuracy that k queries reach on random labels, and show every known bound.

    Refuted bounds and simulated attacks are marked, and never enter the bracket.

    Example: boundcheck bounds -k 100 -n 10000 -m 10
    """
    from boundcheck.papers.overfitting import bounds
    from boundcheck.report.bounds import print_bounds

    require_outputs(plot=plot, against=against)
    result = bounds(k, n, m, delta=delta, phi=phi, simulate=simulate)
    with saving(result, plot=plot, against=against):
        print_bounds(result, as_json=as_json, latex=latex)
