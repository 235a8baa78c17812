"""`boundcheck sharpen`."""

from typing import Annotated

import typer

from boundcheck.cli import claim_flags as flags
from boundcheck.cli.options import Json
from boundcheck.runtime.errors import BoundcheckError

SETTINGS = flags.SETTINGS


def command(
    context: typer.Context,
    claim: Annotated[
        list[str], typer.Argument(metavar="'CLAIM'", help="A claim in quotes, with the constant in it.")
    ],
    constant: Annotated[str, typer.Option(metavar="NAME", help="The constant whose best value is wanted.")],
    integers: flags.Integers = None,
    assume: flags.Assume = None,
    let: flags.Let = None,
    random: flags.Random = None,
    declare: flags.Declare = None,
    upto: flags.Upto = None,
    hint: flags.Hint = None,
    classes: flags.Classes = None,
    given: flags.Given = None,
    using: flags.Using = None,
    lemmas: flags.Lemmas = None,
    direction: Annotated[
        str | None, typer.Option(metavar="largest|smallest", help="By default, it is worked out.")
    ] = None,
    tolerance: Annotated[str, typer.Option(metavar="WIDTH", help="The width of the enclosure.")] = "1e-6",
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="Stop after this long.")] = 60,
    as_json: Json = False,
) -> None:
    """Enclose the best value of a constant: the claim is proved at one end and refuted at the other.

    The exit code is 0 for an enclosure on the whole domain, 3 for one within a scope or for one end
    only, and 1 when the claim is shown to fail for every value.

    Example: boundcheck sharpen '(1-1/x)^(x-1) >= c' --assume 'x > 1' --constant c
    """
    flags.refuse_flags(context, claim)
    if len(claim) > 1:
        raise BoundcheckError(f"Give one claim, in quotes, not {len(claim)} arguments.")
    keys = flags.keys(
        int=integers,
        assume=assume,
        let=let,
        random=random,
        declare=declare,
        upto=upto,
        hint=hint,
        classes=classes,
        given=given,
        using=using,
    )

    from boundcheck.commands.sharpening import sharpen
    from boundcheck.report.progress import claim_progress
    from boundcheck.report.sharpen import print_sharp

    with claim_progress(at_once=True):
        result = sharpen(
            claim[0],
            constant=constant,
            lemmas=lemmas or (),
            direction=direction,
            tolerance=tolerance,
            timeout=timeout,
            **keys,
        )
    print_sharp(result, as_json=as_json)
    raise typer.Exit(result.exit_code)
