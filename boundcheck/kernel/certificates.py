"""Certificates: claims as they were typed, each with its verdict and evidence, as JSON."""

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from boundcheck.claims.claim import Claim
from boundcheck.claims.elaboration import elaborate
from boundcheck.kernel.checker import accept
from boundcheck.kernel.findings import Finding, Rejected
from boundcheck.runtime.budget import Budget
from boundcheck.runtime.deadline import Deadline
from boundcheck.runtime.errors import BoundcheckError, LimitError

FORMAT = 1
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
    tables = [
        {
            "claim": claim.to_table(),
            "verdict": finding.verdict,
            "scope": finding.scope,
            "evidence": finding.evidence,
        }
        for claim, finding in entries
        if finding.evidence is not None
    ]
    return (
        json.dumps({"kind": _MARK, "format": FORMAT, "entries": tables}, indent=1, ensure_ascii=False) + "\n"
    )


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
            if version != FORMAT:
                raise BoundcheckError(
                    f"This release reads format {FORMAT}, not {version}. Upgrade boundcheck."
                )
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
