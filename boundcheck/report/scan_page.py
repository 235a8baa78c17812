"""What the page of a scan says: each step typeset as it is printed, and as it was read."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from markupsafe import Markup

from boundcheck.claims.claim import Claim
from boundcheck.commands.scanning.results import Display, Heading, Scan, Status, Step
from boundcheck.report.formulas import typeset, typeset_words, with_marks
from boundcheck.report.typesetter import Typesetter
from boundcheck.runtime.errors import BoundcheckError

MEANINGS: dict[Status, str] = {
    "suspect": "False as it was read, at the values shown. It may be a slip, or a misreading.",
    "needs": "Proved under one more condition. Look whether the paper has it.",
    "holds": "Proved, under the assumptions that it lists.",
    "open": "Read, but not settled: it rests on something that was not found, or is beyond the provers.",
    "definition": "It defines a name or states a hypothesis, so there is nothing to check.",
    "unread": "Its notation was not understood.",
}
_ORIGINS = {"evident": "by its form", "convention": "by convention", "flag": "from the command line"}


@dataclass(frozen=True)
class Row:
    step: Step
    anchor: str
    goes_on: bool
    """Its left side is the right side of the row above."""
    place: str
    under: Sequence[Heading]

    @cached_property
    def printed(self) -> Markup:
        return typeset(self.step.tex)

    @property
    def in_chain(self) -> Markup:
        return typeset(f"{self.step.relation} {self.step.right}") if self.goes_on else self.printed

    @cached_property
    def typesetter(self) -> Typesetter:
        with suppress(BoundcheckError):
            if self.step.claim:
                return Typesetter(Claim.from_table(dict(self.step.claim)), with_marks)
        return Typesetter(Claim(show="0 == 0"), with_marks)

    @property
    def repair(self) -> Markup:
        swap = r"(?<=with )(.+) in place of (.+)(?= on the (?:left|right)$)"
        return self.typesetter.sentence(re.sub(swap, r"`\1` in place of `\2`", self.step.repair))

    @property
    def unknowns(self) -> Iterator[tuple[Markup, Markup]]:
        return self.unknowns_in(f"{self.step.claim} {self.step.condition} {self.step.assumptions}")

    def unknowns_in(self, said: str) -> Iterator[tuple[Markup, Markup]]:
        for name, latex in self.step.unknowns.items():
            if re.search(rf"(?<![\w']){re.escape(name)}(?!\w)", said):
                yield self.typesetter.formula(name), typeset(latex)

    @property
    def given(self) -> Iterator[tuple[Markup, str]]:
        for each in self.step.assumptions:
            name, integer, _ = each.text.partition(" is an integer")
            shown = typeset(name) if "\\" in name else self.typesetter.formula(name)
            yield shown + integer, _ORIGINS.get(each.origin, each.origin)


@dataclass(frozen=True)
class Block:
    """A display, with the headings that start above it."""

    headings: Sequence[Heading]
    rows: Sequence[Row]


def contents(scan: Scan) -> dict[str, Any]:
    """The values of the template."""
    blocks = list(_blocks(scan))
    rows = [row for block in blocks for row in block.rows]
    return {
        "scan": scan,
        "counts": scan.counts,
        "blocks": blocks,
        "suspects": [row for row in rows if row.step.status == "suspect"],
        "needy": [row for row in rows if row.step.status == "needs"],
        "MEANINGS": MEANINGS,
        "words": typeset_words,
    }


def _blocks(scan: Scan) -> Iterator[Block]:
    above: tuple[Heading, ...] = ()
    count = 0
    several = len({step.file for step in scan.steps}) > 1
    for display in scan.displays:
        shared = next(
            (at for at, pair in enumerate(zip(above, display.headings, strict=False)) if pair[0] != pair[1]),
            len(above),
        )
        headings = display.headings[shared:]
        if not headings and len(display.headings) < len(above):
            headings = (Heading("Text", "", display.file, display.line),)
        yield Block(headings, list(_rows(display, count, several)))
        above, count = display.headings, count + len(display.steps)


def _rows(display: Display, count: int, several: bool) -> Iterator[Row]:
    for at, step in enumerate(display.steps):
        goes_on = at > 0 and display.steps[at - 1].right == step.left
        place = f"{step.file}:{step.line}" if several else f"line {step.line}"
        yield Row(step, f"step-{count + at + 1}", goes_on, place, display.headings[-2:])
