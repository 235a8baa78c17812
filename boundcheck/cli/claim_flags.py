"""The flags that mirror the keys of a claim file, for `check`, `repair` and `sharpen`."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from boundcheck.runtime.errors import BoundcheckError, did_you_mean

SETTINGS = {"ignore_unknown_options": True}
"""A claim may start with a minus sign, so what is not a known flag is let through to `refuse_flags`."""

_FLAG = re.compile(r"--[A-Za-z][\w-]*(?==|$)|-[A-Za-z][A-Za-z-]*$")

_Many = list[str] | None
Integers = Annotated[
    _Many, typer.Option("--int", metavar="n,m", help="These variables are integers; others are real.")
]
Assume = Annotated[
    _Many, typer.Option("--assume", metavar="'x > 0'", help="An assumption. Repeat it for more.")
]
Let = Annotated[_Many, typer.Option("--let", metavar="'b=…'", help="A definition.")]
Random = Annotated[_Many, typer.Option("--random", metavar="'X ~ LAW'", help="Such as 'X ~ Binomial(n, p)'.")]
Declare = Annotated[
    _Many, typer.Option("--declare", metavar="'x: vector'", help="A sequence, a vector or a function.")
]
Exists = Annotated[_Many, typer.Option("--exists", metavar="C", help="Constants that need only some value.")]
Large = Annotated[_Many, typer.Option("--large", metavar="n", help="For all large enough values of these.")]
Small = Annotated[_Many, typer.Option("--small", metavar="x", help="For all small enough values of these.")]
Upto = Annotated[_Many, typer.Option("--upto", metavar="n=60", help="How far to enumerate without a proof.")]
Hint = Annotated[_Many, typer.Option("--hint", metavar="n=3000", help="A point to try first.")]
Classes = Annotated[
    _Many, typer.Option("--class", metavar="'H: …'", help="All small classes, as in 'H: points=3, labels=2'.")
]
Given = Annotated[
    _Many, typer.Option("--given", metavar="'D={…}'", help="An object, as in 'D={support=[0,1], radius=1}'.")
]
Using = Annotated[_Many, typer.Option("--using", metavar="ID", help="Cite a claim from --lemmas.")]
Lemmas = Annotated[
    list[Path] | None, typer.Option("--lemmas", metavar="FILE", help="Claims that may be cited.")
]


def refuse_flags(context: typer.Context, arguments: Iterable[str]) -> None:
    """A mistyped flag is an error, though `-log(x) >= 1 - x` is a claim."""
    known = [flag for parameter in context.command.params for flag in parameter.opts if flag.startswith("--")]
    for argument in arguments:
        if flag := _FLAG.match(argument):
            raise BoundcheckError(f"No such option: {flag[0]}.{did_you_mean(flag[0], [*known, '--help'])}")


def keys(*, given: _Many, **flags: _Many | str) -> dict[str, Any]:
    """The keys of a claim, from the flags that were set."""
    import tomllib
    from decimal import Decimal

    try:
        objects = tomllib.loads("\n".join(given or ()), parse_float=Decimal)
    except (ValueError, RecursionError) as error:
        raise BoundcheckError(f"given: Write 'D={{support=[0,1], radius=1}}'. {error}.") from None
    return {key: value for key, value in {**flags, "given": objects}.items() if value}
