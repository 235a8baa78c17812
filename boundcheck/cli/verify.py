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
    coq: Annotated[
        Path | None, typer.Option(metavar="FILE.v", help="Write the verdicts as theorems, for coqc to check.")
    ] = None,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="The time for each claim.")] = 60,
    as_json: Json = False,
) -> None:
    """Replay a certificate, with no search, and list what it trusts.

    The exit code is 0 when it is valid, 1 when it is not, and 3 when the time ran out or --coq had to
    leave a claim out.

    Example: boundcheck verify proof.json
    """
    from boundcheck.commands.verifying import verify
    from boundcheck.report.verify import make_folder, print_verification, require_coq_file, write_leaves
    from boundcheck.runtime.files import write_whole

    if smtlib is not None:
        make_folder(smtlib)
    if coq is not None:
        require_coq_file(coq)
    result = verify(file, timeout=timeout, coq=coq is not None)
    if coq is not None and result.coq is not None:
        write_whole(coq, result.coq)
    written = None if smtlib is None else write_leaves(result, smtlib)
    print_verification(result, written, coq, as_json=as_json)
    raise typer.Exit(result.exit_code)
