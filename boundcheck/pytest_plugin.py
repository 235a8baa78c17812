"""Claim files as tests, one for each claim. Nothing heavy is imported unless one is collected."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from boundcheck.runtime.errors import BoundcheckError

if TYPE_CHECKING:
    from boundcheck.commands.checking import Job
    from boundcheck.commands.results import Results

_BATCH = 100


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("boundcheck_files", "Patterns of claim files.", type="args", default=["*.claims.toml"])
    parser.addini("boundcheck_lemmas", "Claim files whose claims `using` may cite.", type="paths", default=[])
    parser.addini("boundcheck_timeout", "Seconds for each claim.", default="10")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> "ClaimFile | None":
    if file_path.suffix != ".toml":
        return None
    matches = any(map(file_path.match, parent.config.getini("boundcheck_files")))
    if matches or (parent.session.isinitpath(file_path) and b"[[claim]]" in file_path.read_bytes()):
        return ClaimFile.from_parent(parent, path=file_path)
    return None


class ClaimFile(pytest.File):
    """It is read once. Its claims are checked a batch at a time, so that every core has work."""

    def collect(self) -> Iterator["ClaimTest"]:
        from boundcheck.claims.files import Unreadable
        from boundcheck.commands.checking import read_jobs
        from boundcheck.report.terminal import printable

        try:
            entries = read_jobs(self.path, self.config.getini("boundcheck_lemmas"))
        except BoundcheckError as error:  # as a failing test, it does not stop the other files
            entries = [Unreadable("", str(error))]
        self._entries: dict[str, list[Job | Unreadable]] = {}
        self._runs: dict[str, Results] = {}
        for entry in entries:
            self._entries.setdefault(entry.id, []).append(entry)
        for name in self._entries:
            yield ClaimTest.from_parent(self, name=printable(name) or "file", claim=name)

    def run_for(self, test: "ClaimTest") -> "Results":
        from boundcheck.commands.checking import require_timeout, run_jobs
        from boundcheck.commands.results import Results
        from boundcheck.exact.rationals import read_rational
        from boundcheck.runtime.budget import SECOND

        if test.claim not in self._runs:
            seconds = float(read_rational(self.config.getini("boundcheck_timeout"), "boundcheck_timeout"))
            require_timeout(seconds)
            # Under xdist the tests that follow may be another process's.
            size = 1 if hasattr(self.config, "workerinput") else _BATCH
            following = self.session.items[self.session.items.index(test) :][:size]
            names = [each.claim for each in following if isinstance(each, ClaimTest) and each.parent is self]
            entries = [entry for name in names for entry in self._entries[name]]
            run = run_jobs(entries, work=seconds * SECOND, timeout=seconds, progress=None)
            for name in names:
                self._runs[name] = Results(
                    tuple(each for each in run.results if each.id == name),
                    tuple(each for each in run.errors if each.id == name),
                )
        return self._runs.pop(test.claim)


class ClaimTest(pytest.Item):
    """It passes when `boundcheck check` would exit with 0."""

    def __init__(self, *, claim: str, **node: Any) -> None:
        super().__init__(**node)
        self.claim = claim

    def runtest(self) -> None:
        from boundcheck.report.terminal import printable

        try:
            failure = "\n".join(self._failure())
        except BoundcheckError as error:
            failure = str(error)
        if failure:
            pytest.fail(printable(failure), pytrace=False)

    def _failure(self) -> Iterator[str]:
        from boundcheck.report.check import claim_lines, reading_lines, verdict_lines

        assert isinstance(self.parent, ClaimFile)
        run = self.parent.run_for(self)
        yield from (error.error for error in run.errors)
        for result in run.results:
            if result.interrupted:
                raise KeyboardInterrupt
            if result.exit_code:
                lines = list(verdict_lines(result))
                yield f"{result.verdict} {lines.pop(0)}" if result.witness or result.scope else result.verdict
                yield from (f"  {line}" for line in (*lines, *reading_lines(result)))
                if result.verdict == "checked" and not result.claim.expect:
                    yield '  It is not proved. To accept that, add expect = "checked".'
                yield from (f"{key:<6} {text}" for key, text in claim_lines(result.claim))

    def reportinfo(self) -> tuple[Path, None, str]:
        return self.path, None, f"claim {self.name}"
