"""Claim files as tests, one for each claim. Nothing heavy is imported unless one is collected."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from boundcheck.runtime.errors import BoundcheckError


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
    def collect(self) -> Iterator["ClaimTest"]:
        from boundcheck.claims.files import Unreadable, read_claims
        from boundcheck.report.terminal import printable

        try:
            claims = read_claims(self.path).claims
        except BoundcheckError as error:  # as a failing test, it does not stop the other files
            claims = (Unreadable("", str(error)),)
        for name in dict.fromkeys(claim.id for claim in claims):
            yield ClaimTest.from_parent(self, name=printable(name) or "file", claim=name)


class ClaimTest(pytest.Item):
    """It passes when `boundcheck check` would exit with 0."""

    def __init__(self, *, claim: str, **node: Any) -> None:
        super().__init__(**node)
        self._claim = claim

    def runtest(self) -> None:
        from boundcheck.report.terminal import printable

        try:
            failure = "\n".join(self._failure())
        except BoundcheckError as error:
            failure = str(error)
        if failure:
            pytest.fail(printable(failure), pytrace=False)

    def _failure(self) -> Iterator[str]:
        from boundcheck.commands.checking import check_all
        from boundcheck.exact.rationals import read_rational
        from boundcheck.report.check import claim_lines, verdict_lines

        seconds = float(read_rational(self.config.getini("boundcheck_timeout"), "boundcheck_timeout"))
        lemmas = self.config.getini("boundcheck_lemmas")
        run = check_all(self.path, only=[self._claim], lemmas=lemmas, timeout=seconds)
        yield from (error.error for error in run.errors)
        for result in run.results:
            if result.interrupted:
                raise KeyboardInterrupt
            if result.exit_code:
                lines = list(verdict_lines(result))
                yield f"{result.verdict} {lines.pop(0)}" if result.witness or result.scope else result.verdict
                yield from (f"  {line}" for line in lines)
                if result.verdict == "checked" and not result.claim.expect:
                    yield '  It is not proved. To accept that, add expect = "checked".'
                yield from (f"{key:<7}{text}" for key, text in claim_lines(result.claim))

    def reportinfo(self) -> tuple[Path, None, str]:
        return self.path, None, f"claim {self.name}"
