"""`verify`: replay a certificate, with no search."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from boundcheck.claims.claim import Claim
from boundcheck.commands.checking import require_timeout
from boundcheck.commands.results import FAILED, PASSED, UNSETTLED, worst
from boundcheck.commands.running import Task, early_deadline, run_tasks
from boundcheck.kernel.certificates import MAX_CERTIFICATE_BYTES, Replay, read_certificate, replay
from boundcheck.runtime.display import Displayed
from boundcheck.runtime.files import FilePath, read_text

DEFAULT_TIMEOUT = 60.0


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One claim of a certificate. When it is not `valid`, `reason` says why."""

    id: str
    valid: bool
    claim: Claim | None = None
    verdict: str | None = None
    scope: str = ""
    trusts: tuple[str, ...] = ()
    leaves: tuple[str, ...] = ()
    """The polynomial facts on which the proof rests, as SMT-LIB scripts that must be unsatisfiable."""
    reason: str = ""
    finished: bool = True
    """False when the replay was stopped, so that the entry is neither accepted nor refused."""
    no_export: str = ""
    """Why a valid entry is missing from the file for Coq, if one was asked for."""


@dataclass(frozen=True)
class Verification(Displayed):
    entries: tuple[Entry, ...]
    coq: str | None = None
    """A file for Coq with a theorem for each entry that has an export, if it was asked for and there is one."""

    @property
    def valid(self) -> bool:
        return all(entry.valid for entry in self.entries)

    @property
    def verdict(self) -> str | None:
        """The verdict that every entry has, `mixed` if they differ, and None unless all are valid."""
        verdicts = {entry.verdict for entry in self.entries}
        return None if not self.valid else verdicts.pop() if len(verdicts) == 1 else "mixed"

    @property
    def trusts(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for entry in self.entries for name in entry.trusts))

    @property
    def exit_code(self) -> int:
        codes = [PASSED if each.valid else FAILED if each.finished else UNSETTLED for each in self.entries]
        return worst([*codes, *(UNSETTLED for each in self.entries if each.no_export)])


def verify(certificate: FilePath, *, timeout: float = DEFAULT_TIMEOUT, coq: bool = False) -> Verification:
    """Check the evidence in a certificate file again, and with `coq` export it. Each entry has `timeout` seconds."""
    require_timeout(timeout)
    tables = read_certificate(read_text(certificate, max_bytes=MAX_CERTIFICATE_BYTES))
    outcomes = run_tasks([Task(_replayed, (table, timeout), timeout) for table in tables])
    entries = []
    for place, (table, outcome) in enumerate(zip(tables, outcomes, strict=True), start=1):
        if outcome.last is None:
            malformed = isinstance(outcome.error, RecursionError)
            reason = "it is nested too deeply" if malformed else outcome.reason
            entries.append(Entry(id=f"entry {place}", valid=False, reason=reason, finished=malformed))
        elif (finding := outcome.last.finding) is None:
            entries.append(Entry(id=outcome.last.id, valid=False, reason=outcome.last.reason))
        else:
            entries.append(
                Entry(
                    id=outcome.last.id,
                    valid=True,
                    claim=Claim.from_table(table["claim"]),
                    verdict=finding.verdict,
                    scope=finding.scope,
                    trusts=finding.trusts,
                    leaves=finding.leaves,
                )
            )
    return _with_coq(entries, tables, timeout) if coq else Verification(tuple(entries))


def _with_coq(entries: list[Entry], tables: list[Any], timeout: float) -> Verification:
    from boundcheck.export.document import Item, document

    valid = [place for place, entry in enumerate(entries) if entry.valid]
    names = {place: f"claim_{place + 1}" if len(entries) > 1 else "claim" for place in valid}
    outcomes = run_tasks([Task(_exported, (tables[place], names[place]), timeout) for place in valid])
    items = []
    for place, outcome in zip(valid, outcomes, strict=True):
        if isinstance(outcome.last, Item):
            items.append(outcome.last)
        else:
            entries[place] = replace(entries[place], no_export=str(outcome.last or outcome.reason))
    return Verification(tuple(entries), document(items) if items else None)


def _exported(table: Any, name: str) -> Iterator[object]:
    """An item of the file, or the reason why there is none."""
    from boundcheck.export.document import Item
    from boundcheck.export.syntax import NoExport
    from boundcheck.export.theorems import export

    claim = Claim.from_table(table["claim"])
    try:
        yield Item(name, claim, table["verdict"], export(claim, table["verdict"], table["evidence"], name))
    except NoExport as reason:
        yield str(reason)


def _replayed(table: Any, timeout: float) -> Iterator[Replay]:
    yield replay(table, early_deadline(timeout))
