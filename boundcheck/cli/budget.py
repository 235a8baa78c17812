"""`boundcheck budget`."""

from typing import Annotated

import typer

from boundcheck.cli.options import Json


def command(
    accuracy: Annotated[str, typer.Option(metavar="P", help="The models' true accuracy: 0.756 or 75.6%.")],
    n: Annotated[str | None, typer.Option("-n", metavar="N", help="Test points.")] = None,
    tolerance: Annotated[
        str | None, typer.Option(metavar="SHARE", help="How far a test accuracy may be off: 0.01 or 1%.")
    ] = None,
    delta: Annotated[
        str, typer.Option(metavar="CHANCE", help="The chance that any is further off.")
    ] = "0.05",
    answers: Annotated[
        str | None, typer.Option(metavar="A", help="Possible answers: n + 1 by default, 2 for pass or fail.")
    ] = None,
    k: Annotated[
        str | None, typer.Option("-k", metavar="K", help="Adaptive queries: solve for -n or --tolerance.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Count the submissions that a test set bears in the worst case.

    Given -k, it solves for whichever of -n and --tolerance is left out.

    Example: boundcheck budget -n 50000 --accuracy 75.6% --tolerance 1% --delta 0.05
    """
    from boundcheck.papers.overfitting import budget
    from boundcheck.report.budget import print_budget

    result = budget(n=n, accuracy=accuracy, tolerance=tolerance, delta=delta, answers=answers, k=k)
    print_budget(result, as_json=as_json)
