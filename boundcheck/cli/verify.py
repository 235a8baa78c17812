"""`boundcheck verify`."""

from pathlib import Path
from typing import Annotated

import typer

from boundcheck.cli.options import Json


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A certificate, from `check --certificate`.")],
    smtlib: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Write the polynomial leaves, for another solver.")
    ] = None,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="The time for each claim.")] = 60,
    as_json: Json = False,
) -> None:
    """Replay a certificate, with no search, and list what it trusts.

    The exit code is 0 when it is valid, 1 when it is not, and 3 when the time ran out.

    Example: boundcheck verify proof.json
    """
    from boundcheck.commands.verifying import verify
    from boundcheck.report.verify import make_folder, print_verification, write_leaves

    if smtlib is not None:
        make_folder(smtlib)
    result = verify(file, timeout=timeout)
    written = None if smtlib is None else write_leaves(result, smtlib)
    print_verification(result, written, as_json=as_json)
    raise typer.Exit(result.exit_code)
