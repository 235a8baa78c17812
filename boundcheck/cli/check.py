"""`boundcheck check`."""

import os
from typing import Annotated

import typer

from boundcheck.cli import claim_flags as flags
from boundcheck.cli.options import Html, Json, Plot
from boundcheck.cli.outputs import Certificate, require_outputs, saving
from boundcheck.runtime.errors import BoundcheckError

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
    typed = [text for text in claims if not _names_file(text)]
    if keys and not typed:
        raise BoundcheckError(
            f"The flag for '{next(iter(keys))}' needs a typed claim. In a file, set the key."
        )
    require_outputs(plot=plot, html=html, certificate=certificate)

    from boundcheck.commands.checking import check_all
    from boundcheck.report.check import claim_progress, print_repair_advice, print_results

    ids = {text: f"claim-{place}" if len(typed) > 1 else "claim" for place, text in enumerate(typed, start=1)}
    sources = [{"id": ids[text], "show": text, **keys} if text in ids else text for text in claims]
    with claim_progress() as progress:
        run = check_all(sources, only=only or (), lemmas=lemmas or (), timeout=timeout, progress=progress)
    if len(claims) == len(run.errors) == len(typed) == 1:
        raise BoundcheckError(run.errors[0].error)
    with saving(run, plot=plot, html=html, certificate=certificate):
        print_results(run, as_json=as_json, explain=explain, named=len(claims) > 1 or not typed)
        if not as_json:
            print_repair_advice(run)
    raise typer.Exit(run.exit_code)


def _names_file(text: str) -> bool:
    return text.lower().endswith(".toml") or os.path.exists(text)
