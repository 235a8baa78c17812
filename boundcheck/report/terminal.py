"""The terminal. Users' text reaches it as text: no markup, no control characters."""

import io
import json
import sys
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

from rich.console import Console
from rich.text import Text

_record: ContextVar[Console | None] = ContextVar("record", default=None)


def printable(text: str) -> str:
    """The text with control and direction-changing characters written out, as `\\x1b`."""
    return "".join(
        ascii(char)[1:-1] if char != "\n" and unicodedata.category(char) in ("Cc", "Cf", "Cs") else char
        for char in text
    )


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style=style)


def console(*, stderr: bool = False) -> Console:
    """Results go to standard output; progress and errors go to standard error."""
    return _record.get() or Console(stderr=stderr, markup=False, emoji=False, highlight=False)


@contextmanager
def recording() -> Iterator[Console]:
    """Inside the block, what would be printed is kept by this console instead."""
    record = Console(
        file=io.StringIO(),
        record=True,
        width=100,
        force_jupyter=False,
        markup=False,
        emoji=False,
        highlight=False,
    )
    token = _record.set(record)
    try:
        yield record
    finally:
        _record.reset(token)


def print_json(data: Mapping[str, object]) -> None:
    sys.stdout.write(json.dumps(data, indent=2) + "\n")
