"""A variable that ranges over finite classes: `H: points=3, labels=2`."""

from dataclasses import dataclass

from boundcheck.claims.claim import definitions
from boundcheck.runtime.errors import BoundcheckError


@dataclass(frozen=True)
class ClassRange:
    name: str
    points: int
    labels: int

    def admits(self, candidate: object) -> bool:
        """Whether a class is one that the variable ranges over."""
        raise NotImplementedError


def read_class_range(text: str) -> ClassRange:
    name, _, sizes = text.partition(":")
    table = definitions("classes", [sizes])
    if set(table) != {"points", "labels"} or not all(value.isdigit() for value in table.values()):
        raise BoundcheckError(f"Write 'H: points=3, labels=2', not '{text}'.")
    return ClassRange(name.strip(), int(table["points"]), int(table["labels"]))
