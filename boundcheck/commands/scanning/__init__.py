"""`scan`: a paper goes in, and a status for each of its steps comes out.

results    what it returns
examining  one step in a worker: read, recalled or decided
deciding   from a step's readings to its status
attempts   one claim, with little work
slips      the small edits that would make a refuted step true
subscripts the same for a wrong subscript
memory     results kept between runs
"""

import os
import posixpath
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import groupby
from typing import Any

from boundcheck.commands.checking import require_timeout
from boundcheck.commands.running import Outcome, Task, run_tasks
from boundcheck.commands.scanning.examining import Settings, examine, without_reading
from boundcheck.commands.scanning.memory import Memory, memory_file
from boundcheck.commands.scanning.results import Assumption, Display, Heading, Scan, Step
from boundcheck.kernel.findings import Sides
from boundcheck.latex.document import Block, Document, Formula, read_document
from boundcheck.latex.macros import Expander
from boundcheck.latex.passages import Mention, Paper, Place, commented
from boundcheck.latex.sources import Source
from boundcheck.latex.tokens import tokenize, written
from boundcheck.runtime.errors import BoundcheckError, did_you_mean
from boundcheck.runtime.files import FilePath

DEFAULT_TIMEOUT = 10.0
INTERRUPTED = "interrupted"
_PATIENCE = 3
"""A step's work is counted, so its status does not depend on the machine. It is stopped at so many timeouts."""

Texts = str | Sequence[str]
Fields = dict[str, Any]
Progress = Callable[[int, int], None]
_RANGE = re.compile(r"(?:(.*):)?(\d{1,9})(?:-(\d{1,9}))?")


def scan(
    source: FilePath,
    *,
    main: str | None = None,
    only: Texts = (),
    assume: Texts = (),
    int: Texts = (),
    let: Texts = (),
    timeout: float = DEFAULT_TIMEOUT,
    fresh: bool = False,
    progress: Progress | None = None,
    found: Callable[[Step], None] | None = None,
) -> Scan:
    """Check the steps of a paper: a .tex file, a folder, or a .zip or .tar.gz archive.

    `only` takes ranges such as "proofs.tex:120-180". `assume`, `int` and `let` add context to every step.
    `timeout` is for each step, and `fresh` recalls no earlier result. `progress` hears how many steps are done out
    of how many, and `found` hears each step in the order of the source. After Ctrl-C the steps that were not
    reached are `open`.
    """
    started = time.monotonic()
    require_timeout(timeout)
    files = Source(source, main)
    document = read_document(files, expander := Expander(files))
    stated = [
        Mention(written(expander.expanded(tokenize(text, "flag"))), keyword, "", "stated", "flag")
        for keyword, texts in (("assume", assume), ("int", int), ("let", let))
        for text in _listed(texts)
        if text.strip()
    ]
    _check_stated(stated, document)
    paper = Paper(document, stated)
    places = list(_chosen(paper, document, _listed(only), files))
    run = _Run(paper, places, Settings(memory_file(), fresh, timeout), found)
    steps = run.steps(progress)
    if not places:
        document.warnings["No step was found" + " in those lines." * bool(only) + "." * (not only)] = None
    displays = (
        _display(formula, tuple(step for _, step in pairs))
        for formula, pairs in groupby(zip(places, steps, strict=True), key=lambda pair: pair[0].formula)
    )
    return Scan(
        main=document.main,
        title=document.title,
        displays=tuple(displays),
        warnings=tuple(document.warnings),
        seconds=time.monotonic() - started,
        remembered=run.remembered,
        interrupted=any(step.reason == INTERRUPTED for step in steps),
    )


def _check_stated(flags: Sequence[Mention], document: Document) -> None:
    """A flag that cannot be read is an error, and a comment a warning."""
    comments = dict.fromkeys(each for formula in document.formulas for each in formula.directives)
    for mention in [*flags, *filter(None, (commented(each, document.warnings) for each in comments))]:
        from boundcheck.latex.context import fault_in

        if fault := fault_in(mention):
            if mention in flags:
                raise BoundcheckError(f"{mention.meaning}: {fault}")
            document.warnings[f"{mention.origin}: This comment was not used. {fault}"] = None


def _listed(texts: Texts) -> Sequence[str]:
    return [texts] if isinstance(texts, str) else texts


def _chosen(paper: Paper, document: Document, only: Sequence[str], files: Source) -> Iterator[Place]:
    ranges = [_range(text, document, files) for text in only]

    def wanted(file: str, first: int, last: int) -> bool:
        return not ranges or any(file == name and low <= last and first <= high for name, low, high in ranges)

    for formula in document.formulas:
        ends = (formula.start, *formula.tokens[-1:])
        if ends[0].file != ends[-1].file or wanted(ends[0].file, ends[0].line, ends[-1].line):
            yield from (
                each
                for each in paper.places(formula)
                if wanted(each.token.file, each.token.line, each.token.line)
            )


def _range(text: str, document: Document, files: Source) -> tuple[str, int, int]:
    parts = _RANGE.fullmatch(text.strip())
    name, first, last = parts.groups() if parts else (text, "1", "9" * 9)
    if int(first) > int(last or first) or (not parts and ":" in text):
        raise BoundcheckError(f"only: Write FILE:FIRST-LAST, such as {document.main}:120-180, not '{text}'.")
    path = posixpath.normpath(name or document.main)
    known = [each for each in document.files if each in (path, f"{path}.tex") or files.is_at(each, path)]
    known = known or [each for each in document.files if os.path.basename(each) == path]
    if len(known) != 1:
        raise BoundcheckError(
            f"only: The paper has no file '{name}'.{did_you_mean(path, known or document.files)}"
        )
    return known[0], int(first), int(last or first)


class _Run:
    """The steps that are done, told in the order of the source."""

    def __init__(
        self, paper: Paper, places: list[Place], settings: Settings, found: Callable[[Step], None] | None
    ) -> None:
        self.remembered = 0
        self._places, self._settings, self._found = places, settings, found
        self._passages = {
            index: paper.passage(place) for index, place in enumerate(places) if not place.fault
        }
        self._done: dict[int, Step] = {}
        self._told = 0

    def steps(self, progress: Progress | None) -> list[Step]:
        waiting = self._recall()
        count = len(self._places)

        def finished(task: int, outcome: Outcome[Fields]) -> None:
            self._finish(waiting[task], outcome)

        def report(done: int, total: int) -> None:
            if progress:
                progress(count - total + done, count)

        if waiting:
            tasks = [
                Task(examine, (self._passages[index], self._settings), _PATIENCE * self._settings.timeout)
                for index in waiting
            ]
            run_tasks(tasks, report, finished=finished)
        for index in range(count):
            if index not in self._done:
                self._tell(index, {"status": "open", "reason": INTERRUPTED})
        return [self._done[index] for index in range(count)]

    def _key(self, index: int) -> list[object]:
        return [repr(self._passages[index]), self._settings.timeout]

    def _recall(self) -> list[int]:
        """The steps that are left for the workers."""
        with closing(Memory(self._settings.memory, fresh=self._settings.fresh)) as memory:
            for index, place in enumerate(self._places):
                if reason := place.fault or without_reading(self._passages[index]):
                    self._tell(index, {"status": "unread", "reason": reason})
                elif fields := memory.recall(self._key(index)):
                    self.remembered += 1
                    self._tell(index, fields)
        return [index for index in range(len(self._places)) if index not in self._done]

    def _finish(self, index: int, outcome: Outcome[Fields]) -> None:
        """A timeout is not remembered, as a busy machine may have caused it. The next run goes on from there."""
        fields = outcome.last or {
            "status": "unread" if outcome.ending == "refused" else "open",
            "reason": outcome.reason,
        }
        if outcome.ending in ("finished", "refused"):
            with closing(Memory(self._settings.memory)) as memory:
                memory.keep(self._key(index), fields)
        self._tell(index, fields)

    def _tell(self, index: int, fields: Fields) -> None:
        place = self._places[index]
        mentions = self._passages[index].mentions if index in self._passages else ()
        given = (
            Assumption(text, origin if isinstance(origin, str) else mentions[origin].origin)
            for text, origin in fields.get("assumptions", ())
        )
        typed: Fields = {
            "assumptions": tuple(given),
            "sides": Sides(**fields["sides"]) if fields.get("sides") else None,
            **{key: tuple(fields.get(key, ())) for key in ("reading", "proof")},
        }
        text, file, line = place.token
        self._done[index] = Step(
            file=file, line=line, relation=text, left=place.left, right=place.right, **fields | typed
        )
        while self._told in self._done:
            self._told += 1
            if self._found:
                self._found(self._done[self._told - 1])


def _display(formula: Formula, steps: tuple[Step, ...]) -> Display:
    blocks: list[Block] = []
    for block in formula.block.outwards():
        blocks[:0] = [block] * (block.kind not in ("document", "other"))
    for place, block in reversed(list(enumerate(blocks))):
        blocks[place:place] = [block.proves] if block.proves and block.proves not in blocks else []
    return Display(
        file=formula.start.file,
        line=formula.start.line,
        tex=written(formula.tokens),
        environment=formula.environment,
        headings=tuple(Heading(each.name, each.title, each.start.file, each.start.line) for each in blocks),
        steps=steps,
    )
