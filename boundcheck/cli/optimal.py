"""`boundcheck optimal`."""

from pathlib import Path
from typing import Annotated

import typer

from boundcheck.cli.options import Against, Json, Plot, Timeout
from boundcheck.cli.outputs import require_outputs, saving
from boundcheck.runtime.errors import BoundcheckError
from boundcheck.runtime.files import require_writable

_INTERVAL = 3


def command(
    k: Annotated[str, typer.Option("-k", metavar="K", help="Queries: 3, 1..8 or 2,3,10.")],
    n: Annotated[str, typer.Option("-n", metavar="N", help="Test points, in the same forms.")],
    m: Annotated[str, typer.Option("-m", metavar="M", help="Classes, in the same forms.")],
    abstain: Annotated[bool, typer.Option("--abstain", help="Queries may abstain at a point.")] = False,
    non_adaptive: Annotated[
        bool, typer.Option("--non-adaptive", help="All queries are fixed before any answer.")
    ] = False,
    strategy: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save an optimal decision tree as JSON.")
    ] = None,
    tree: Annotated[bool, typer.Option("--tree", help="Print an optimal decision tree.")] = False,
    csv: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write each row as it finishes; a rerun resumes.")
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", help="Worker processes. By default, one for each core.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster instead.")
    ] = None,
    memory: Annotated[float, typer.Option(metavar="GIB", help="The limit for each worker process.")] = 2,
    timeout: Timeout = None,
    plot: Plot = None,
    against: Against = None,
    as_json: Json = False,
) -> None:
    """Compute h(k, n, m), the mean accuracy of the best possible attack, exactly.

    After a timeout or Ctrl-C, or where a size is too large, the result is a rigorous interval and the exit
    code is 3.

    Example: boundcheck optimal -k 1..3 -n 4..8 -m 2
    """
    from boundcheck.papers.overfitting.optimum import optimal
    from boundcheck.papers.overfitting.optimum.sizes import problems_of
    from boundcheck.report.optimal import print_optima, progress_bar

    wants_tree = tree or strategy is not None
    if wants_tree and len(problems_of(k, n, m, abstain, not non_adaptive)) > 1:
        raise BoundcheckError("A strategy is for one size: give single values of -k, -n and -m.")
    if strategy is not None:
        require_writable(strategy)
        if csv is not None and csv.resolve() == strategy.resolve():
            raise BoundcheckError("--csv and --strategy need different files.")
    require_outputs(plot=plot, against=against)
    with progress_bar() as progress:
        optima = optimal(
            k,
            n,
            m,
            abstain=abstain,
            adaptive=not non_adaptive,
            strategy=wants_tree,
            csv=csv,
            jobs=jobs,
            scheduler=scheduler,
            memory=memory,
            timeout=timeout,
            progress=progress,
        )
    if strategy is not None and (found := optima.results[0].strategy):
        found.save(strategy)
    with saving(optima, plot=plot, against=against):
        print_optima(optima, as_json=as_json, wants_tree=wants_tree)
    if not optima.complete:
        raise typer.Exit(_INTERVAL)
