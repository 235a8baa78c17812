"""`boundcheck scan`."""

from pathlib import Path
from typing import Annotated

import typer

from boundcheck.cli import claim_flags as flags
from boundcheck.cli.options import Html, Json
from boundcheck.cli.outputs import saving
from boundcheck.runtime.errors import BoundcheckError
from boundcheck.runtime.files import require_writable, write_whole

_SOURCES = (".tex", ".sty", ".cls", ".bib", ".zip", ".gz", ".tgz", ".tar")


def command(
    source: Annotated[
        Path, typer.Argument(metavar="SOURCE", help="The main .tex file, its folder, or a .zip or .tar.gz.")
    ],
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE:FIRST-LAST", help="Check only these lines. Repeat it for more."),
    ] = None,
    assume: flags.Assume = None,
    integers: flags.Integers = None,
    let: flags.Let = None,
    main: Annotated[
        str | None, typer.Option(metavar="FILE", help="The main file in the folder or the archive.")
    ] = None,
    show: Annotated[
        list[str] | None,
        typer.Option(
            metavar="STATUS", help="List these steps in place of suspect,needs. 'all' lists every one."
        ),
    ] = None,
    claims: Annotated[
        Path | None, typer.Option(metavar="FILE.toml", help="Write the steps as a claim file.")
    ] = None,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="The most time for one step.")] = 10,
    fresh: Annotated[bool, typer.Option("--fresh", help="Recall no result of an earlier run.")] = False,
    html: Html = None,
    as_json: Json = False,
) -> None:
    """Check the steps of a paper from its LaTeX source.

    The exit code is 1 if a step is suspect, 2 if the source cannot be read, and otherwise 0. Most steps
    rest on words that are not read, so silence is not approval.

    Example: boundcheck scan paper.tex --html report.html
    """
    for output in filter(None, (html, claims)):
        if output.exists() and (output.suffix.lower() in _SOURCES or output.resolve() == source.resolve()):
            raise BoundcheckError(f"Cannot write {output}: it would replace a source. Name another file.")
        require_writable(output)

    from boundcheck.commands.scanning import scan
    from boundcheck.report.scan import claim_file, listing, print_scan

    with listing(source, [] if as_json else show or ["suspect", "needs"]) as (progress, found):
        result = scan(
            source,
            main=main,
            only=only or (),
            assume=assume or (),
            int=integers or (),
            let=let or (),
            timeout=timeout,
            fresh=fresh,
            progress=progress,
            found=found,
        )
    with saving(result, html=html):
        if claims:
            write_whole(claims, claim_file(result))
        print_scan(result, source, as_json=as_json)
    raise typer.Exit(result.exit_code)
