"""`audit`: the papers' claim files, and what their verdicts say about each statement."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from boundcheck.claims.claim import Claim
from boundcheck.claims.files import ClaimFile, Uncomputable, Unreadable, read_claims
from boundcheck.commands.checking import Job, Progress, Texts, require_timeout, run_jobs
from boundcheck.commands.results import Result, Results
from boundcheck.runtime.budget import SECOND
from boundcheck.runtime.errors import BoundcheckError, did_you_mean

WORK = 10 * SECOND
"""For each claim. Work is counted, so a slow machine reaches the same verdicts."""

SAFETY_NET = 600.0

Conclusion = Literal["true", "false", "ill-posed", "checked", "open"]


@dataclass(frozen=True)
class Statement:
    """A theorem, with the claims about it. `conclusion` is about the theorem as it is printed."""

    name: str
    conclusion: Conclusion
    reason: str
    results: tuple[Result, ...]


@dataclass(frozen=True)
class Paper:
    name: str
    title: str
    statements: tuple[Statement, ...]
    """Empty when only some claims were asked for: a part of the evidence warrants no conclusion."""
    uncomputable: tuple[Uncomputable, ...]


@dataclass(frozen=True)
class Audit(Results):
    papers: tuple[Paper, ...] = ()


def audit(
    paper: str | None = None,
    *,
    only: Texts = (),
    timeout: float = SAFETY_NET,
    progress: Progress | None = None,
) -> Audit:
    """Check the claims of one paper (`overfitting`, `learnability`) or of both, or `only` those with given ids.

    Each claim gets a fixed amount of work; `timeout` is only a safety net.
    """
    require_timeout(timeout)
    files = _claim_files()
    if paper is not None and paper not in files:
        raise BoundcheckError(f"There is no paper '{paper}'.{did_you_mean(paper, files)}")
    chosen = {name: file for name, file in files.items() if paper in (None, name)}
    everything = {f"{name}/{claim.id}": claim for name, file in files.items() for claim in file.claims}
    entries: list[Job | Unreadable] = []
    for name, file in chosen.items():
        library = everything | {claim.id: claim for claim in file.claims}
        for claim in file.claims:
            full_id = f"{name}/{claim.id}"
            entries.append(
                Job(full_id, claim, library) if isinstance(claim, Claim) else replace(claim, id=full_id)
            )
    listed = {
        name: [replace(each, id=f"{name}/{each.id}") for each in file.uncomputable]
        for name, file in chosen.items()
    }
    known = [entry.id for entry in entries] + [each.id for group in listed.values() for each in group]
    wanted = {_full_id(text, known) for text in ([only] if isinstance(only, str) else only)}
    run = run_jobs(
        [entry for entry in entries if not wanted or entry.id in wanted],
        work=WORK,
        timeout=timeout,
        progress=progress,
    )
    papers = tuple(
        Paper(
            name,
            file.title,
            () if wanted else statements([each for each in run.results if each.id.startswith(f"{name}/")]),
            tuple(each for each in listed[name] if not wanted or each.id in wanted),
        )
        for name, file in chosen.items()
    )
    return Audit(run.results, run.errors, papers)


def _claim_files() -> dict[str, ClaimFile]:
    """The wheel carries proofs/ inside the package; in a checkout it lies beside it."""
    package = Path(__file__).resolve().parents[1]
    folder = package / "proofs" if (package / "proofs").is_dir() else package.parent / "proofs"
    paths = sorted(folder.glob("*.toml"), key=lambda path: (path.stem != "overfitting", path.stem))
    if not paths:
        raise BoundcheckError(f"There are no claim files in {folder}. Install boundcheck again.")
    return {path.stem: read_claims(path) for path in paths}


def _full_id(text: str, known: Sequence[str]) -> str:
    """The paper's name may be left out where only one paper has the id."""
    matches = [each for each in known if text in (each, each.partition("/")[2])]
    if not matches:
        bare = [each if "/" in text else each.partition("/")[2] for each in known]
        raise BoundcheckError(f"No claim has the id '{text}'.{did_you_mean(text, bare)}")
    if len(matches) > 1:
        raise BoundcheckError(f"Several papers have '{text}'. Write {' or '.join(matches)}.")
    return matches[0]


def statements(results: Sequence[Result]) -> tuple[Statement, ...]:
    """The results grouped by `statement`, in order of first appearance."""
    groups: dict[str, list[Result]] = {}
    for result in results:
        groups.setdefault(result.claim.statement or result.claim.id, []).append(result)
    return tuple(Statement(name, *_conclude(group), tuple(group)) for name, group in groups.items())


def _conclude(results: Sequence[Result]) -> tuple[Conclusion, str]:
    """False only when a statement or instance is refuted; true only when the statement is proved, or a
    sufficient condition is, in every part. A repaired claim says nothing about the printed statement.
    """
    printed = [each for each in results if not each.claim.repairs and not each.claim.negation]
    negations = [each for each in results if each.claim.negation and each.claim.covers != "step"]

    def named(group: Sequence[Result], covers: tuple[str, ...], *verdicts: str) -> str:
        return ", ".join(
            each.claim.id for each in group if each.claim.covers in covers and each.verdict in verdicts
        )

    cases, whole = ("statement", "instance"), ("statement", "sufficient")
    if ids := named(printed, cases, "refuted"):
        return "false", f"refuted by {ids}"
    if ids := named(negations, (*whole, "instance"), "proved"):
        return "false", f"its negation is proved by {ids}"
    if ids := named(printed, cases, "undefined") or named(printed, ("statement",), "vacuous"):
        return "ill-posed", f"it has no value, or no case, in {ids}"
    if ids := named(negations, (*whole, "instance"), "checked"):
        return "open", f"its negation holds as far as checked, in {ids}"
    if ids := named(printed, whole, "refuted", "undefined", "vacuous", "unknown"):
        return "open", f"neither proved nor refuted: see {ids}"
    if (ids := named(printed, whole, "proved")) and not named(printed, whole, "checked"):
        return "true", f"proved by {ids}"
    gaps = named(printed, ("step",), "refuted", "undefined", "vacuous")
    if named(printed, (*whole, "instance"), "proved", "checked"):
        return "checked", "it holds in the cases checked" + f"; a step fails: {gaps}" * bool(gaps)
    return "open", f"a step fails: {gaps}" if gaps else "no claim settles the statement itself"
