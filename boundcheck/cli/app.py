"""The `boundcheck` command. Each subcommand imports its machinery only when it runs."""

import gc
import importlib
import io
import os
import sys
from typing import Annotated, NoReturn

from boundcheck import __version__
from boundcheck.cli.checking import shortcut
from boundcheck.runtime.errors import BoundcheckError
from boundcheck.runtime.workers import allow_forking, collect_rarely

_COMMANDS = {
    "check": "Prove or refute an inequality.",
    "repair": "Find the nearest true statements to a false claim.",
    "scan": "Check the steps of a paper from its LaTeX.",
    "audit": "Check every statement of a paper.",
    "sharpen": "Find the best value of a constant.",
    "verify": "Replay a certificate.",
    "bounds": "Bracket how far k queries can overfit a test set.",
    "attack": "Compute the exact accuracy of an attack.",
    "optimal": "Compute the exact accuracy of the best attack.",
    "dims": "Compute the dimensions of a finite class.",
    "budget": "Count the submissions that a test set bears.",
}
_UNREADABLE = 2
_INTERRUPTED = 130
_CLOSED_PIPE = 141


def _by_typer(arguments: list[str]) -> int:
    import typer

    def print_version(asked: bool) -> None:
        if asked:
            print(f"boundcheck {__version__}")
            raise typer.Exit

    def about(
        version: Annotated[
            bool, typer.Option("--version", callback=print_version, is_eager=True, help="Print the version.")
        ] = False,
    ) -> None:
        """Check the bounds in learning-theory papers exactly.

        Example: boundcheck check 'log(1+x) <= x' --assume 'x > -1'
        """

    app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
    app.callback()(about)
    for name in arguments[:1] if arguments[0] in _COMMANDS else _COMMANDS:
        module = importlib.import_module(f"boundcheck.cli.{name}")
        app.command(name, short_help=_COMMANDS[name], context_settings=getattr(module, "SETTINGS", None))(
            module.command
        )
    try:
        return app(arguments, prog_name="boundcheck", standalone_mode=False) or 0
    except typer.Abort:
        return _INTERRUPTED
    except typer.TyperException as error:
        raise BoundcheckError(error.format_message()) from None


def _refuse(message: str, arguments: list[str]) -> int:
    from boundcheck.report.terminal import print_json, printable

    if "--json" in arguments:
        print_json({"error": message})
    else:
        print(f"error: {printable(message)}", file=sys.stderr)
    return _UNREADABLE


def run(arguments: list[str]) -> int:
    """Run one command line and return its exit code."""
    try:
        command = shortcut(arguments)
        return command() if command else _by_typer(arguments or ["--help"])
    except BoundcheckError as error:
        return _refuse(str(error), arguments)
    except KeyboardInterrupt:
        return _INTERRUPTED


def main() -> NoReturn:
    allow_forking()
    collect_rarely()
    if sys.stdout is None:  # it was closed: the exit code and the files still count
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        sys.stdout = open(1, "w", closefd=False)  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        code = run(sys.argv[1:])
        sys.stdout.flush()
    except (BrokenPipeError, SystemExit):  # Typer and Rich exit with 1 at a closed pipe, which means refuted
        code = _CLOSED_PIPE
    except OSError as error:  # such as a full disk under the output
        code = _refuse(str(error), [])
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # what could not be written must not fail again at exit
    gc.freeze()  # or Python would search every module for cycles on its way out
    sys.exit(code)
