"""`boundcheck check`."""

from typing import Annotated

import typer

from boundcheck.cli import claim_flags as flags
from boundcheck.cli.checking import run_check
from boundcheck.cli.options import Certificate, Html, Json, Plot

SETTINGS = flags.SETTINGS


def command(
    context: typer.Context,
    claims: Annotated[
        list[str], typer.Argument(metavar="'CLAIM' | FILE.toml...", help="A claim in quotes, or claim files.")
    ],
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
    expect: Annotated[
        str | None, typer.Option(metavar="VERDICT", help="Exit with 0 on this verdict.")
    ] = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Check only this claim of the files.")
    ] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Print the proof, and what it trusts.")] = False,
    latex: Annotated[
        bool, typer.Option("--latex", help="Print a lemma in LaTeX; with --explain, its proof too.")
    ] = False,
    certificate: Certificate = None,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="The time for each claim.")] = 10,
    plot: Plot = None,
    html: Html = None,
    as_json: Json = False,
) -> None:
    """Prove or refute an inequality.

    The exit code is 0 for proved; 1 for refuted, undefined or vacuous; 3 for checked (true on a named
    part of the domain) or unknown; and 2 for input that cannot be read.

    Example: boundcheck check '(1+1/n)^n <= 2.718' --int n --assume 'n >= 1'
    """
    flags.refuse_flags(context, claims)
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
        expect=expect,
    )
    code = run_check(
        claims,
        keys,
        only=only or (),
        lemmas=lemmas or (),
        timeout=timeout,
        explain=explain,
        latex=latex,
        as_json=as_json,
        certificate=certificate,
        plot=plot,
        html=html,
    )
    raise typer.Exit(code)
