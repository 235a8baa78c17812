"""`boundcheck audit`."""

from typing import Annotated

import typer

from boundcheck.cli.claim_flags import Lemmas
from boundcheck.cli.options import Certificate, Html, Json
from boundcheck.cli.outputs import require_outputs, saving


def command(
    papers: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[FILE.toml|overfitting|learnability]...", help="By default, the two papers by name."
        ),
    ] = None,
    claims: Annotated[bool, typer.Option("--claims", help="List the claims under each statement.")] = False,
    only: Annotated[list[str] | None, typer.Option(metavar="ID", help="Explain one claim in full.")] = None,
    lemmas: Lemmas = None,
    certificate: Certificate = None,
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", help="A safety net for each claim; its work is fixed.")
    ] = 600,
    html: Html = None,
    as_json: Json = False,
) -> None:
    """Say which statements of a paper hold, from the claims in its file.

    The exit code is 0 when each claim is proved or gets the verdict that it expects, and each headline
    is borne out.

    Example: boundcheck audit --only overfitting/thm2-large-k
    """
    from boundcheck.commands.auditing import audit
    from boundcheck.report.audit import print_audit
    from boundcheck.report.progress import claim_progress

    require_outputs(html=html, certificate=certificate)
    with claim_progress() as progress:
        result = audit(
            papers or None, only=only or (), lemmas=lemmas or (), timeout=timeout, progress=progress
        )
    with saving(result, html=html, certificate=certificate):
        print_audit(result, as_json=as_json, in_full=bool(only), with_claims=claims)
    raise typer.Exit(result.exit_code)
