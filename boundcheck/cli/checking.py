"""What `boundcheck check` does once its flags are read, and a shortcut that reads the usual ones."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from boundcheck.cli.outputs import require_outputs, saving
from boundcheck.runtime.errors import BoundcheckError

_KEYS = ("int", "assume", "let", "random", "declare", "exists", "large", "small", "upto", "hint")
_SWITCHES = {"--explain": "explain", "--json": "as_json"}


def shortcut(arguments: Sequence[str]) -> Callable[[], int] | None:
    """The command, if it is `check` with plain flags. Loading Typer takes longer than most proofs do.

    Anything unusual gives None, and is left to Typer: it alone prints help and words errors.
    """
    if not arguments or arguments[0] != "check":
        return None
    claims, values, switches = list[str](), {key: list[str]() for key in _KEYS}, dict[str, Any]()
    words = iter(arguments[1:])
    for word in words:
        if not word.startswith("-"):
            claims.append(word)
        elif word in _SWITCHES:
            switches[_SWITCHES[word]] = True
        elif word.startswith("--") and word[2:] in values and (value := next(words, None)) is not None:
            values[word[2:]].append(value)
        else:
            return None
    keys = {key: texts for key, texts in values.items() if texts}
    return partial(run_check, claims, keys, **switches) if claims else None


def run_check(
    claims: Sequence[str],
    keys: Mapping[str, Any],
    *,
    only: Sequence[str] = (),
    lemmas: Sequence[Path] = (),
    timeout: float = 10,
    explain: bool = False,
    latex: bool = False,
    as_json: bool = False,
    certificate: Path | None = None,
    plot: Path | None = None,
    html: Path | None = None,
) -> int:
    """Check typed claims, with these keys, and claim files. Print the verdicts and return the exit code."""
    typed = [text for text in claims if not _names_file(text)]
    if keys and not typed:
        raise BoundcheckError(
            f"The flag for '{next(iter(keys))}' needs a typed claim. In a file, set the key."
        )
    if latex and as_json:
        raise BoundcheckError("--latex and --json each take all of the output. Choose one.")
    require_outputs(plot=plot, html=html, certificate=certificate)

    from boundcheck.commands.checking import check_all
    from boundcheck.report.progress import claim_progress

    ids = {text: f"claim-{place}" if len(typed) > 1 else "claim" for place, text in enumerate(typed, start=1)}
    sources = [{"id": ids[text], "show": text, **keys} if text in ids else text for text in claims]
    with claim_progress() as progress:
        run = check_all(sources, only=only, lemmas=lemmas, timeout=timeout, progress=progress)
    if len(claims) == len(run.errors) == len(typed) == 1:
        raise BoundcheckError(run.errors[0].error)

    from boundcheck.report.check import print_errors, print_repair_advice, print_results

    with saving(run, plot=plot, html=html, certificate=certificate):
        if latex:
            from boundcheck.report.lemmas import lemmas as as_lemmas

            print(as_lemmas(run, explain=explain))
            print_errors(run.errors)
        else:
            print_results(run, as_json=as_json, explain=explain, named=len(claims) > 1 or not typed)
        if not as_json and not latex:
            print_repair_advice(run)
    return run.exit_code


def _names_file(text: str) -> bool:
    return text.lower().endswith(".toml") or os.path.exists(text)
