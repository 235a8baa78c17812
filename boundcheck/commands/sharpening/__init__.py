"""`sharpen`: the best value of a constant, with the claim established on one side and refuted on the other."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any, get_args

from boundcheck.claims.pasted import plain_name, read_claim
from boundcheck.commands.checking import Texts, Values, require_timeout
from boundcheck.commands.running import Task, run_tasks
from boundcheck.commands.sharpening.narrowing import narrowings
from boundcheck.commands.sharpening.result import Direction, End, Sharp
from boundcheck.exact.rationals import read_rational
from boundcheck.language.names import normal_name
from boundcheck.runtime.errors import BoundcheckError, did_you_mean
from boundcheck.runtime.files import FilePath
from boundcheck.search.lemmas import cited, read_library

__all__ = ["End", "Sharp", "sharpen"]

DEFAULT_TIMEOUT = 60.0
_FINEST = Fraction(1, 10**30)


def sharpen(
    show: str,
    *,
    constant: str,
    int: Texts = (),
    assume: Texts = (),
    let: Values = (),
    random: Texts = (),
    declare: Texts = (),
    upto: Values = (),
    hint: Values = (),
    classes: Texts = (),
    given: Mapping[str, Mapping[str, Any]] | None = None,
    using: Texts = (),
    lemmas: FilePath | Iterable[FilePath] = (),
    direction: str | None = None,
    tolerance: str | float | Fraction = "1e-6",
    timeout: float = DEFAULT_TIMEOUT,
) -> Sharp:
    """Enclose the best value of the variable `constant`. The other options are those of `check`.

    `direction` (`largest` or `smallest`) is needed only where the values that work end on both sides.
    After a timeout or Ctrl-C, the result has whichever end was established.
    """
    require_timeout(timeout)
    width = read_rational(tolerance, "tolerance")
    if width < _FINEST:
        raise BoundcheckError("tolerance must be at least 1e-30.")
    if direction not in (None, *get_args(Direction)):
        raise BoundcheckError(
            f"direction cannot be '{direction}'.{did_you_mean(str(direction), get_args(Direction))}"
        )
    table: dict[str, Any] = {"show": show, "int": int, "assume": assume, "let": let, "random": random}
    table |= {
        "upto": upto,
        "hint": hint,
        "classes": classes,
        "given": given or {},
        "using": using,
        "declare": declare,
    }
    claim, name = read_claim(table), normal_name(plain_name(str(constant).strip()))
    # A definition of the constant, as a claim file would have, is what is being replaced.
    claim = replace(claim, let={key: text for key, text in claim.let.items() if normal_name(key) != name})
    arguments = (claim, cited(claim, read_library(lemmas)), name, direction, width, timeout)
    (outcome,) = run_tasks([Task(narrowings, arguments, timeout)])
    if outcome.ending == "refused":
        raise BoundcheckError(outcome.reason)
    result = outcome.last or Sharp(constant=name)
    if claim.pasted:
        result = replace(result, reading=claim.pasted.reading, notes=claim.pasted.notes)
    return result if outcome.ending == "finished" else replace(result, detail=outcome.reason)
