"""`check`: a claim goes in, a verdict comes out."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from fractions import Fraction
from pathlib import Path
from typing import Any

from boundcheck.claims.claim import Claim
from boundcheck.claims.files import Unreadable, read_claims
from boundcheck.claims.pasted import read_claim
from boundcheck.commands.results import Result, Results
from boundcheck.commands.running import Outcome, Task, early_deadline, run_tasks
from boundcheck.kernel.findings import Finding
from boundcheck.runtime.budget import SECOND, Budget
from boundcheck.runtime.deadline import Deadline
from boundcheck.runtime.errors import BoundcheckError, LimitError, did_you_mean
from boundcheck.runtime.files import FilePath
from boundcheck.search.lemmas import Library, cited, read_library
from boundcheck.search.order import findings, remember_lemma

DEFAULT_TIMEOUT = 10.0

Texts = str | Sequence[str]
Values = Texts | Mapping[str, str | int | float | Fraction]
Progress = Callable[[int, int], None]
"""Hears how many claims are done, out of how many."""


@dataclass(frozen=True)
class Job:
    id: str
    claim: Claim
    library: Library


def check(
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
) -> Result:
    """The verdict on one claim. The options are the keys of a claim file; `using` cites claims in `lemmas`.

    >>> check("x^2 >= x", assume="x > 0").verdict
    'refuted'
    """
    table: dict[str, Any] = {
        "show": show,
        "int": int,
        "assume": assume,
        "let": let,
        "random": random,
        "upto": upto,
    }
    table |= {"hint": hint, "classes": classes, "given": given or {}, "using": using}
    table |= {"declare": declare, "exists": exists, "large": large, "small": small}
    run = check_all([table], lemmas=lemmas, timeout=timeout)
    if run.errors:
        raise BoundcheckError(run.errors[0].error)
    if run.results[0].interrupted:
        raise KeyboardInterrupt
    return run.results[0]


def check_all(
    sources: FilePath | Iterable[FilePath | Mapping[str, Any]],
    *,
    only: Texts = (),
    lemmas: FilePath | Iterable[FilePath] = (),
    timeout: float = DEFAULT_TIMEOUT,
    progress: Progress | None = None,
) -> Results:
    """The verdicts on claim files, and on claims given as tables of keys, using all cores.

    Each claim has `timeout` seconds. What cannot be read is listed under `errors`, and loses no other
    claim. After Ctrl-C the results so far are returned.
    """
    require_timeout(timeout)
    entries = read_jobs(sources, lemmas)
    wanted = [only] if isinstance(only, str) else only
    for name in wanted:
        if name not in (known := [entry.id for entry in entries]):
            unread = [entry.error for entry in entries if isinstance(entry, Unreadable) and not entry.id]
            raise BoundcheckError(
                unread[0] if unread else f"No claim has the id '{name}'.{did_you_mean(name, known)}"
            )
    chosen = [entry for entry in entries if not wanted or entry.id in (*wanted, "")]
    return run_jobs(chosen, work=timeout * SECOND, timeout=timeout, progress=progress)


def read_jobs(
    sources: FilePath | Iterable[FilePath | Mapping[str, Any]], lemmas: FilePath | Iterable[FilePath]
) -> list[Job | Unreadable]:
    listed = [sources] if isinstance(sources, str | os.PathLike | Mapping) else list(sources)
    groups = [_read(source) for source in listed]
    shared = {**read_library(lemmas), **{claim.id: claim for group in groups for claim in group}}
    entries: list[Job | Unreadable] = []
    for group in groups:
        library = shared | {claim.id: claim for claim in group}  # a file's own claims come first
        entries += [Job(claim.id, claim, library) if isinstance(claim, Claim) else claim for claim in group]
    return entries


def require_timeout(timeout: float) -> None:
    if isinstance(timeout, bool) or not isinstance(timeout, int | float) or not math.isfinite(timeout):
        raise BoundcheckError(f"timeout must be a positive number of seconds, not {timeout!r}.")
    Deadline(timeout)


def _read(source: FilePath | Mapping[str, Any]) -> tuple[Claim | Unreadable, ...]:
    """A whole file that cannot be read has no id: its message names it."""
    try:
        return (read_claim(source),) if isinstance(source, Mapping) else read_claims(Path(source)).claims
    except BoundcheckError as error:
        return (
            Unreadable(str(source.get("id", "claim")) if isinstance(source, Mapping) else "", str(error)),
        )


def run_jobs(
    entries: Sequence[Job | Unreadable], *, work: float, timeout: float, progress: Progress | None
) -> Results:
    """Give each claim so much work, and stop it after `timeout` seconds whatever it has done."""
    done: dict[int, Result | Unreadable] = {}
    jobs: dict[int, tuple[Job, Mapping[str, Claim]]] = {}
    for place, entry in enumerate(entries):
        if isinstance(entry, Unreadable):
            done[place] = entry
            continue
        try:
            jobs[place] = entry, cited(entry.claim, entry.library)
        except BoundcheckError as error:
            done[place] = Unreadable(entry.id, str(error))
    # A lemma has fewer lemmas under it than what cites it, so it goes first, and its proof is handed on.
    places = sorted(jobs, key=lambda place: len(jobs[place][1]))
    proofs = [dict[str, Finding | None].fromkeys(jobs[place][1]) for place in places]

    def finished(index: int, outcome: Outcome[Finding]) -> None:
        claim = jobs[places[index]][0].claim
        for place, known in zip(places, proofs, strict=True):
            if jobs[place][1].get(claim.id) is claim and outcome.last and outcome.last.verdict == "proved":
                known[claim.id] = outcome.last

    tasks = [
        Task(_findings, (jobs[place][0].claim, jobs[place][1], known, work, timeout), timeout)
        for place, known in zip(places, proofs, strict=True)
    ]
    for place, outcome in zip(places, run_tasks(tasks, progress, finished=finished), strict=True):
        done[place] = _result(jobs[place][0], outcome)
    ordered = [done[place] for place in sorted(done)]
    return Results(
        tuple(each for each in ordered if isinstance(each, Result)),
        tuple(each for each in ordered if isinstance(each, Unreadable)),
    )


def _findings(
    claim: Claim,
    lemmas: Mapping[str, Claim],
    proofs: Mapping[str, Finding | None],
    work: float,
    timeout: float,
) -> Iterator[Finding]:
    for name, proof in proofs.items():
        if proof is not None:
            remember_lemma(lemmas[name], proof)
    yield from findings(claim, Budget(work, early_deadline(timeout)), lemmas)


def _result(job: Job, outcome: Outcome[Finding]) -> Result | Unreadable:
    read = outcome.last is not None
    if outcome.ending == "refused" and not (read and isinstance(outcome.error, LimitError)):
        return Unreadable(job.id, outcome.reason)
    finding = outcome.last or Finding(verdict="unknown", method="none")
    if finding.verdict == "unknown" or (finding.verdict == "checked" and outcome.ending != "timeout"):
        detail = "; ".join(filter(None, (finding.detail, outcome.reason)))
        finding = replace(finding, detail=detail or "no method applies" * (finding.verdict == "unknown"))
    if pasted := job.claim.pasted:
        reading = "; ".join(filter(None, (pasted.reading, finding.reading)))
        finding = replace(finding, reading=reading, notes=(*pasted.notes, *finding.notes))
    return Result(
        **{item.name: getattr(finding, item.name) for item in fields(Finding)},
        id=job.id,
        claim=job.claim,
        seconds=outcome.seconds,
        interrupted=outcome.ending == "interrupt",
    )
