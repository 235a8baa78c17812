"""Certificates: claims as they were typed, each with its verdict and evidence, as JSON."""

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from boundcheck.claims.claim import Claim
from boundcheck.claims.elaboration import elaborate
from boundcheck.kernel.checker import accept
from boundcheck.kernel.findings import Evidence, Finding, Rejected
from boundcheck.kernel.recording import Blank, steps_in
from boundcheck.runtime.budget import Budget
from boundcheck.runtime.deadline import Deadline
from boundcheck.runtime.errors import BoundcheckError, LimitError

FORMAT = 2
"""Format 1 is the same, but that its steps do not record their goals."""
MAX_CERTIFICATE_BYTES = 64 * 2**20

_MARK = "boundcheck certificate"


@dataclass(frozen=True)
class Replay:
    """One entry, checked again. `finding` is None when it was refused, and `reason` says why."""

    id: str
    finding: Finding | None
    reason: str = ""


def write_certificate(entries: Iterable[tuple[Claim, Finding]]) -> str:
    """The text of a certificate for those findings that have evidence."""
    kept = [(claim, finding, finding.evidence) for claim, finding in entries if finding.evidence is not None]
    try:
        version, kept = FORMAT, [(claim, finding, with_goals(claim, own)) for claim, finding, own in kept]
    except Rejected:  # a goal is too large to write out, which must not cost the proof
        version = 1
    tables = [
        {"claim": claim.to_table(), "verdict": finding.verdict, "scope": finding.scope, "evidence": evidence}
        for claim, finding, evidence in kept
    ]
    return (
        json.dumps({"kind": _MARK, "format": version, "entries": tables}, indent=1, ensure_ascii=False) + "\n"
    )


def with_goals(claim: Claim, evidence: Evidence) -> Evidence:
    """A copy in which each step records its goal. A proof that lacks any is replayed to find them."""
    copy: Evidence = json.loads(json.dumps(evidence))
    if bare := [step for step in steps_in(copy) if "goal" not in step]:
        for step in bare:
            step["goal"] = Blank()
        accept(elaborate(claim), copy, Budget(math.inf))
    return copy


def read_certificate(text: str) -> list[Any]:
    """The entries of a certificate, not yet checked."""
    try:
        document = json.loads(text)
    except RecursionError:
        raise LimitError("The certificate is nested too deeply.") from None
    except ValueError as error:
        raise BoundcheckError(f"The certificate is not valid JSON: {error}.") from None
    match document:
        case {"kind": mark, "format": version, "entries": [*entries]} if mark == _MARK and entries:
            if version not in (1, FORMAT):
                raise BoundcheckError(
                    f"This release reads formats 1 and {FORMAT}, not {version}. Upgrade boundcheck."
                )
            if version == FORMAT and any("goal" not in step for step in steps_in(entries)):
                raise BoundcheckError(f"The certificate is of format {FORMAT}, but a step records no goal.")
            return entries
    raise BoundcheckError("This is not a certificate. Make one with: boundcheck check … --certificate FILE")


def replay(entry: Any, deadline: Deadline) -> Replay:
    """Check one entry, with no search."""
    name = "claim"
    try:
        match entry:
            case {"claim": table, "verdict": verdict, "scope": scope, "evidence": evidence}:
                claim = Claim.from_table(table)
                name = claim.id
                finding = accept(elaborate(claim), evidence, Budget(math.inf, deadline))
                if (finding.verdict, finding.scope) != (verdict, scope):
                    raise Rejected(
                        f"the evidence shows {f'{finding.verdict} {finding.scope}'.strip()}, and no more"
                    )
                return Replay(name, finding)
        raise Rejected("an entry needs a claim, a verdict, a scope and evidence")
    except (Rejected, BoundcheckError) as error:
        return Replay(name, None, str(error))
