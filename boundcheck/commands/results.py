"""What `check` and `audit` return: findings with their claims, as plain data."""

from collections.abc import Iterable
from dataclasses import dataclass

from boundcheck.claims.claim import Claim
from boundcheck.claims.files import Unreadable
from boundcheck.kernel.certificates import write_certificate
from boundcheck.kernel.findings import Finding
from boundcheck.runtime.display import Displayed

PASSED, FAILED, UNREADABLE, UNSETTLED = range(4)
"""The exit codes."""

_SEVERITY = (PASSED, UNSETTLED, FAILED, UNREADABLE)


def worst(codes: Iterable[int]) -> int:
    """2 beats 1 beats 3 beats 0."""
    return max(codes, key=_SEVERITY.index, default=PASSED)


@dataclass(frozen=True, kw_only=True, repr=False)
class Result(Finding, Displayed):
    """The verdict on one claim. Witness values are exact, and written in the claim language."""

    id: str
    claim: Claim
    seconds: float
    interrupted: bool = False
    """Ctrl-C came before the work on this claim had ended."""

    @property
    def settled(self) -> bool:
        return self.verdict not in ("checked", "unknown")

    @property
    def as_expected(self) -> bool | None:
        """None when the claim expects nothing. `proved` satisfies `checked`."""
        expected = self.claim.expect
        if not expected:
            return None
        return self.verdict == expected or (self.verdict, expected) == ("proved", "checked")

    @property
    def exit_code(self) -> int:
        if self.interrupted and not self.settled:
            return UNSETTLED
        if self.as_expected is not None:
            return PASSED if self.as_expected else FAILED
        return UNSETTLED if not self.settled else PASSED if self.verdict == "proved" else FAILED

    def certificate(self) -> str | None:
        """The text that `verify` replays, or None when there is no evidence."""
        return Results((self,)).certificate()

    def __repr__(self) -> str:
        shown = {"id": self.id, "verdict": self.verdict, "witness": dict(self.witness), "scope": self.scope}
        return f"Result({', '.join(f'{name}={value!r}' for name, value in shown.items() if value)})"


@dataclass(frozen=True)
class Results(Displayed):
    """The verdicts of one run, in the order given. `errors` holds what could not be read."""

    results: tuple[Result, ...]
    errors: tuple[Unreadable, ...] = ()

    @property
    def exit_code(self) -> int:
        return UNREADABLE if self.errors else worst(result.exit_code for result in self.results)

    def certificate(self) -> str | None:
        """The text that `verify` replays, or None when no result has evidence."""
        entries = [(result.claim, result) for result in self.results if result.evidence is not None]
        return write_certificate(entries) if entries else None
