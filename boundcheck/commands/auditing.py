"""`audit`: claim files, and what their verdicts say about each statement of a paper."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from boundcheck.claims.claim import Claim
from boundcheck.claims.files import ClaimFile, Uncomputable, Unreadable, read_claims
from boundcheck.commands.checking import Job, Progress, Texts, require_timeout, run_jobs
from boundcheck.commands.results import FAILED, UNSETTLED, Results, worst
from boundcheck.commands.statements import Statement, statements
from boundcheck.runtime.budget import SECOND
from boundcheck.runtime.errors import BoundcheckError, choose_from, did_you_mean
from boundcheck.runtime.files import FilePath
from boundcheck.search.lemmas import read_library

WORK = 10 * SECOND
"""For each claim. Work is counted, so a slow machine reaches the same verdicts."""

SAFETY_NET = 600.0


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

    @property
    def exit_code(self) -> int:
        """A headline that the verdicts do not bear out counts as a claim that is not as expected."""
        if not any(each.withheld for paper in self.papers for each in paper.statements):
            return super().exit_code
        return worst(
            [super().exit_code, UNSETTLED if any(each.interrupted for each in self.results) else FAILED]
        )


def audit(
    paper: FilePath | Iterable[FilePath] | None = None,
    *,
    only: Texts = (),
    lemmas: FilePath | Iterable[FilePath] = (),
    timeout: float = SAFETY_NET,
    progress: Progress | None = None,
) -> Audit:
    """Check the claims of some papers, or `only` those with given ids, and conclude on each statement.

    A paper is a claim file, or `overfitting` or `learnability`; by default, those two. Each claim gets a
    fixed amount of work; `timeout` is only a safety net.
    """
    require_timeout(timeout)
    included = _claim_files()
    sources = [paper] if isinstance(paper, str | os.PathLike) else list(included if paper is None else paper)
    chosen, unread = _read_papers(sources, included)
    everything = dict(read_library(lemmas))
    for name, file in (included | chosen).items():
        everything |= {f"{name}/{claim.id}": claim for claim in file.claims}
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
            () if wanted else _statements_of(name, file, run),
            tuple(each for each in listed[name] if not wanted or each.id in wanted),
        )
        for name, file in chosen.items()
    )
    return Audit(run.results, (*unread, *run.errors), papers)


def _statements_of(name: str, file: ClaimFile, run: Results) -> tuple[Statement, ...]:
    failed = {error.id for error in run.errors}
    return statements(
        [each for each in run.results if each.id.startswith(f"{name}/")],
        file.headlines,
        {claim.statement for claim in file.claims if f"{name}/{claim.id}" in failed},
    )


def _claim_files() -> dict[str, ClaimFile]:
    """The wheel carries proofs/ inside the package; in a checkout it lies beside it."""
    package = Path(__file__).resolve().parents[1]
    folder = package / "proofs" if (package / "proofs").is_dir() else package.parent / "proofs"
    paths = sorted(folder.glob("*.toml"), key=lambda path: (path.stem != "overfitting", path.stem))
    if not paths:
        raise BoundcheckError(f"There are no claim files in {folder}. Install boundcheck again.")
    return {path.stem: read_claims(path) for path in paths}


def _read_papers(
    sources: Sequence[FilePath], included: Mapping[str, ClaimFile]
) -> tuple[dict[str, ClaimFile], list[Unreadable]]:
    """The papers by name, which for a file is its stem. A file that cannot be read loses no other."""
    papers: dict[str, ClaimFile] = {}
    unread = []
    for source in dict.fromkeys(sources):
        path = Path(source)
        if source not in included and not path.suffix and not path.exists():
            advice = choose_from(str(source), included)
            raise BoundcheckError(f"There is no paper '{source}'.{advice} Or name a claim file.")
        try:
            file = included[str(source)] if source in included else read_claims(path)
        except BoundcheckError as error:
            unread.append(Unreadable("", str(error)))
            continue
        stem = path.stem.removesuffix(".claims")
        names = (stem if place == 1 else f"{stem}-{place}" for place in count(1))
        papers[next(name for name in names if name not in papers)] = file
    if not papers:
        raise BoundcheckError("\n".join(each.error for each in unread) or "Name at least one paper.")
    return papers, unread


def _full_id(text: str, known: Sequence[str]) -> str:
    """The paper's name may be left out where only one paper has the id."""
    matches = [each for each in dict.fromkeys(known) if text in (each, each.partition("/")[2])]
    if not matches:
        bare = [each if "/" in text else each.partition("/")[2] for each in known]
        raise BoundcheckError(f"No claim has the id '{text}'.{did_you_mean(text, bare)}")
    if len(matches) > 1:
        raise BoundcheckError(f"Several papers have '{text}'. Write {' or '.join(matches)}.")
    return matches[0]
