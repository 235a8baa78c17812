"""`repair`: a false claim goes in, and the nearest claims that can be proved come out."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from boundcheck.claims.claim import Claim
from boundcheck.claims.pasted import read_claim
from boundcheck.commands.checking import DEFAULT_TIMEOUT as CHECK_TIMEOUT
from boundcheck.commands.checking import Job, Texts, Values, require_timeout, run_jobs
from boundcheck.commands.results import PASSED, UNSETTLED, Result
from boundcheck.commands.running import Task, early_deadline, run_tasks
from boundcheck.runtime.budget import SECOND, Budget
from boundcheck.runtime.display import Displayed
from boundcheck.runtime.errors import BoundcheckError
from boundcheck.runtime.files import FilePath
from boundcheck.search.lemmas import cited, read_library
from boundcheck.search.repair import Repair, repairs

DEFAULT_TIMEOUT = 60.0


@dataclass(frozen=True)
class Repairs(Displayed):
    """The verdict on a claim as it stands and, if it is false, its repairs, the smallest change first."""

    original: Result
    repairs: tuple[Repair, ...] = ()
    detail: str = ""
    """Why the search ended early, if it did."""

    @property
    def exit_code(self) -> int:
        return PASSED if self.repairs or self.original.verdict == "proved" else UNSETTLED


def repair(
    show: str,
    *,
    int: Texts = (),
    assume: Texts = (),
    let: Values = (),
    random: Texts = (),
    declare: Texts = (),
    exists: Texts = (),
    large: Texts = (),
    small: Texts = (),
    upto: Values = (),
    hint: Values = (),
    classes: Texts = (),
    given: Mapping[str, Mapping[str, Any]] | None = None,
    using: Texts = (),
    lemmas: FilePath | Iterable[FilePath] = (),
    timeout: float = DEFAULT_TIMEOUT,
) -> Repairs:
    """The nearest proved statements to a false claim. The options are those of `check`.

    After a timeout or Ctrl-C, the result has the repairs that were proved until then.

    >>> repair("2^n >= n^2", int="n", assume="n >= 0").repairs[0].text
    'assume n >= 4'
    """
    require_timeout(timeout)
    table: dict[str, Any] = {"show": show, "int": int, "assume": assume, "let": let, "random": random}
    table |= {"declare": declare, "exists": exists, "large": large, "small": small, "upto": upto}
    table |= {"hint": hint, "classes": classes, "given": given or {}, "using": using}
    claim, library = read_claim(table), read_library(lemmas)
    checking = min(CHECK_TIMEOUT, timeout / 2)
    run = run_jobs([Job(claim.id, claim, library)], work=checking * SECOND, timeout=checking, progress=None)
    if run.errors:
        raise BoundcheckError(run.errors[0].error)
    result = Repairs(original := run.results[0])
    if original.verdict not in ("refuted", "undefined") or original.interrupted:
        return result
    left = max(timeout / 2, timeout - original.seconds)
    (outcome,) = run_tasks([Task(_search, (claim, original.witness, cited(claim, library), left), left)])
    return replace(result, repairs=tuple(outcome.last or ()), detail=outcome.reason)


def _search(
    claim: Claim, witness: Mapping[str, str], lemmas: Mapping[str, Claim], seconds: float
) -> Iterator[list[Repair]]:
    yield from repairs(claim, Budget(seconds * SECOND, early_deadline(seconds)), witness, lemmas)
