"""One step in a worker, so that no formula can stall the scan or lose another."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from boundcheck.commands.scanning.memory import Memory
from boundcheck.latex.passages import EXACT, Passage
from boundcheck.runtime.budget import SECOND

_PROOF_SHARE = 1 / 25
"""Of the timeout, for one search for a proof."""
_STEP_SHARE = 1 / 8
"""Of the timeout, for all the readings of a step. The rest is for conditions, slips, and slow machines."""


@dataclass(frozen=True)
class Settings:
    memory: Path | None
    fresh: bool
    timeout: float


def without_reading(passage: Passage) -> str:
    """Why the step is unread, if that shows in its relation alone."""
    if passage.meaning == "approximation":
        return "an approximation states nothing exact"
    if passage.meaning not in (*EXACT, "<~", ">~"):
        return "its relation does not compare numbers"
    return "" if passage.left and passage.right else "one side is missing"


def examine(passage: Passage, settings: Settings) -> Iterator[dict[str, Any]]:
    """The fields of its `Step`. An assumption's origin may be a place among the passage's mentions."""
    from boundcheck.commands.scanning.attempts import Attempts
    from boundcheck.commands.scanning.deciding import Decision
    from boundcheck.language.reader import Unreadable

    work = settings.timeout * SECOND
    with closing(Memory(settings.memory, fresh=settings.fresh)) as memory:
        try:
            yield Decision(passage, Attempts(memory, work * _STEP_SHARE), work * _PROOF_SHARE).fields()
        except Unreadable as error:
            if passage.defining:
                yield {"status": "definition", "reason": "it defines its left side"}
            else:
                yield {"status": "unread", "reason": str(error)}
