"""`boundcheck dims`."""

from pathlib import Path
from typing import Annotated

import typer

from boundcheck.cli.options import Json, Plot, Timeout
from boundcheck.cli.outputs import require_outputs, saving

_INTERVAL = 3


def command(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...", help="A class as JSON, CSV, TSV or NPY, or one file per hypothesis."
        ),
    ],
    only: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAMES", help="Some of vc, graph, natarajan, ag, an, ds, littlestone, with commas."
        ),
    ] = None,
    rows: Annotated[
        str | None, typer.Option(metavar="hypotheses|points", help="What a row is. By default, a hypothesis.")
    ] = None,
    header: Annotated[
        bool | None, typer.Option("--header/--no-header", help="Whether a table's first row holds names.")
    ] = None,
    names: Annotated[
        bool | None, typer.Option("--names/--no-names", help="Whether a table's first column holds names.")
    ] = None,
    drop: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Leave out a row or column: its name, or line:7 or column:2."),
    ] = None,
    keep_all: Annotated[
        bool, typer.Option("--keep-all", help="Read as labels what looks like identifiers or totals.")
    ] = False,
    perturbation: Annotated[
        Path | None, typer.Option(metavar="FILE.json", help="For each point, the points it can be moved to.")
    ] = None,
    coordinates: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A row of coordinates for each point, for --radius.")
    ] = None,
    radius: Annotated[
        str | None, typer.Option(metavar="R", help="A point can be moved to the points within this distance.")
    ] = None,
    norm: Annotated[str | None, typer.Option(metavar="1|2|inf", help="The distance. By default, 2.")] = None,
    engine: Annotated[
        str, typer.Option(metavar="search|z3", help="What finds and refutes witnesses.")
    ] = "search",
    threads: Annotated[
        int | None, typer.Option(metavar="N", help="Cores to search on. By default, all.")
    ] = None,
    timeout: Timeout = None,
    plot: Plot = None,
    as_json: Json = False,
) -> None:
    """Compute the VC, graph, Natarajan, AG, AN, DS and Littlestone dimensions of a finite class.

    Each comes with a shattered set or tree. After a timeout or Ctrl-C the result is an interval, and the exit
    code is 3.

    Example: boundcheck dims predictions.csv --rows points --only graph,natarajan
    """
    from boundcheck.papers.learnability import dims, read_class
    from boundcheck.report.dims import print_dimensions, progress_line

    require_outputs(plot=plot)
    H = read_class(
        files,
        rows=rows,
        header=header,
        names=names,
        drop=drop or (),
        keep_all=keep_all,
        perturbation=perturbation,
        coordinates=coordinates,
        radius=radius,
        norm=norm,
    )
    with progress_line() as progress:
        wanted = None if only is None else ",".join(only)
        result = dims(H, only=wanted, engine=engine, timeout=timeout, threads=threads, progress=progress)
    rows_assumed = (
        rows is None and len(files) == 1 and files[0].is_file() and files[0].suffix.lower() != ".json"
    )
    with saving(result, plot=plot):
        print_dimensions(result, H, as_json=as_json, rows_assumed=rows_assumed)
    if not result.exact:
        raise typer.Exit(_INTERVAL)
