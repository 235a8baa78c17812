"""`boundcheck audit`."""

from typing import Annotated

import typer

from boundcheck.cli.options import Html, Json
from boundcheck.cli.outputs import require_outputs, write_page


def command(
    paper: Annotated[
        str | None, typer.Argument(metavar="[overfitting|learnability]", help="By default, both papers.")
    ] = None,
    only: Annotated[list[str] | None, typer.Option(metavar="ID", help="Explain one claim in full.")] = None,
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", help="A safety net for each claim; its work is fixed.")
    ] = 600,
    html: Html = None,
    as_json: Json = False,
) -> None:
    """Check every statement of the two papers, as printed and as repaired.

    The exit code is 0 when each claim gets the verdict that its file expects.

    Example: boundcheck audit --only overfitting/thm2-large-k
    """
    from boundcheck.commands.auditing import audit
    from boundcheck.report.audit import print_audit
    from boundcheck.report.check import claim_progress

    require_outputs(html=html)
    with claim_progress() as progress:
        result = audit(paper, only=only or (), timeout=timeout, progress=progress)
    write_page(html, result)
    print_audit(result, as_json=as_json, in_full=bool(only))
    raise typer.Exit(result.exit_code)
