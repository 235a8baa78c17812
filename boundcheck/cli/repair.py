"""`boundcheck repair`."""

from typing import Annotated

import typer

from boundcheck.cli import claim_flags as flags
from boundcheck.cli.options import Json
from boundcheck.runtime.errors import BoundcheckError

SETTINGS = flags.SETTINGS


def command(
    context: typer.Context,
    claim: Annotated[list[str], typer.Argument(metavar="'CLAIM'", help="A claim in quotes.")],
    integers: flags.Integers = None,
    assume: flags.Assume = None,
    let: flags.Let = None,
    random: flags.Random = None,
    declare: flags.Declare = None,
    exists: flags.Exists = None,
    large: flags.Large = None,
    small: flags.Small = None,
    upto: flags.Upto = None,
    hint: flags.Hint = None,
    classes: flags.Classes = None,
    given: flags.Given = None,
    using: flags.Using = None,
    lemmas: flags.Lemmas = None,
    explain: Annotated[bool, typer.Option("--explain", help="Print the proof of each repair.")] = False,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="Stop after this long.")] = 60,
    as_json: Json = False,
) -> None:
    """Find the nearest true statements to a false claim, and prove each.

    The exit code is 0 when a repair is found or none is needed, 3 otherwise, and 2 for input that
    cannot be read.

    Example: boundcheck repair '2^n >= n^2' --int n --assume 'n >= 0'
    """
    flags.refuse_flags(context, claim)
    if len(claim) > 1:
        raise BoundcheckError(f"Give one claim, in quotes, not {len(claim)} arguments.")
    if claim[0].lower().endswith(".toml"):
        raise BoundcheckError("repair takes one typed claim, not a file. Give its keys as flags.")
    keys = flags.keys(
        int=integers,
        assume=assume,
        let=let,
        random=random,
        declare=declare,
        exists=exists,
        large=large,
        small=small,
        upto=upto,
        hint=hint,
        classes=classes,
        given=given,
        using=using,
    )
    from boundcheck.commands.repairing import repair
    from boundcheck.report.progress import claim_progress
    from boundcheck.report.repair import print_repairs

    with claim_progress(at_once=True):
        result = repair(claim[0], lemmas=lemmas or (), timeout=timeout, **keys)
    print_repairs(result, as_json=as_json, explain=explain)
    raise typer.Exit(result.exit_code)
