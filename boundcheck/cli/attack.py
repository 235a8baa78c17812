"""`boundcheck attack`."""

from typing import Annotated

import typer

from boundcheck.cli.options import Json, Timeout
from boundcheck.runtime.errors import BoundcheckError

_FALSE_CLAIM = 1
_INTERVAL = 3


def command(
    player: Annotated[
        str,
        typer.Argument(
            metavar="ATTACK", help="small, big, knockout, race, FILE.py:NAME or a strategy's FILE.json."
        ),
    ],
    k: Annotated[str | None, typer.Option("-k", metavar="K", help="Queries.")] = None,
    n: Annotated[str | None, typer.Option("-n", metavar="N", help="Test points.")] = None,
    m: Annotated[str | None, typer.Option("-m", metavar="M", help="Classes.")] = None,
    t: Annotated[int | None, typer.Option("--t", "-t", metavar="T", help="Points that big attacks.")] = None,
    mask: Annotated[
        str | None, typer.Option(metavar="C", help="Each point is robust with this chance.")
    ] = None,
    abstain: Annotated[bool, typer.Option("--abstain", help="Queries may abstain at a point.")] = False,
    support: Annotated[
        str | None, typer.Option(metavar="X,Y,...", help="Draw the points from these places on the line.")
    ] = None,
    radius: Annotated[str | None, typer.Option(metavar="R", help="The perturbation, for --support.")] = None,
    mass: Annotated[
        str | None, typer.Option(metavar="P,Q,...", help="The places' chances. By default, equal.")
    ] = None,
    exhaustive: Annotated[
        bool, typer.Option("--enumerate", help="Enumerate even where there is a closed form.")
    ] = False,
    transcripts: Annotated[
        bool, typer.Option("--transcripts", help="List every transcript with its probability and score.")
    ] = False,
    simulate: Annotated[
        str | None, typer.Option(metavar="RUNS", help="Estimate from random games. Not exact.")
    ] = None,
    seed: Annotated[int, typer.Option("--seed", metavar="SEED", help="For --simulate.")] = 0,
    timeout: Timeout = None,
    as_json: Json = False,
) -> None:
    """Compute the mean accuracy that an attack reaches with k accuracy queries, exactly.

    small is the paper's Algorithms 1 and 2, and big its Algorithm 3. After a timeout or Ctrl-C the result
    is an interval, and the exit code is 3. It is 1 for a strategy that misses the value in its file.

    Example: boundcheck attack small -k 4 -n 20 -m 3
    """
    from boundcheck.papers.overfitting import Support, attack
    from boundcheck.report.attack import print_attack, progress_line

    places = None
    if support is not None and radius is not None:
        places = Support.on_line(support.split(","), radius, None if mass is None else mass.split(","))
    elif (support, radius, mass) != (None, None, None):
        raise BoundcheckError("The geometric model needs both --support and --radius.")
    with progress_line() as progress:
        result = attack(
            player,
            k,
            n,
            m,
            t=t,
            mask=mask,
            abstain=abstain,
            support=places,
            exhaustive=exhaustive,
            transcripts=transcripts,
            simulate=simulate,
            seed=seed,
            timeout=timeout,
            progress=progress,
        )
    print_attack(result, as_json=as_json)
    if not result.complete:
        raise typer.Exit(_INTERVAL)
    if result.contradicts_claim:
        raise typer.Exit(_FALSE_CLAIM)
