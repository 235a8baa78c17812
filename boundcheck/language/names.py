"""The names in a claim: how they are spelled, and which of them have two readings."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NoReturn

from boundcheck.language.printing import GREEK
from boundcheck.language.tree import CONSTANTS, FUNCTIONS
from boundcheck.runtime.errors import BoundcheckError, LimitError, did_you_mean

MAX_NAMES = 1000
MAX_NAME_LENGTH = 100

BUILT_IN = frozenset(FUNCTIONS) | {"ln", "√"}
EXPECTATIONS = {"E": "E", "𝔼": "E", "P": "P", "Pr": "P", "ℙ": "P"}

_UNBRACKETED_CALL = re.compile(r"(log2(?=.)|log|ln|sqrt|exp)(.+)")


@dataclass(frozen=True)
class Place:
    """A position in a user's text, for messages."""

    text: str
    offset: int

    def refuse(self, problem: str) -> NoReturn:
        start = max(0, self.offset - 50)
        excerpt = "".join(" " if char.isspace() else char for char in self.text[start : self.offset + 30])
        pointer = " " * (self.offset - start) + "^"
        raise BoundcheckError(f"column {self.offset + 1}: {problem}\n  {excerpt}\n  {pointer}")


def normal_name(name: str) -> str:
    """One spelling for names that look the same, such as ϵ and ε."""
    name = unicodedata.normalize("NFKC", name)
    return "pi" if name == "π" else name


def read_name(typed: str, place: Place) -> str:
    """The normal spelling, unless what the grammar took for a name is something else, as in 2ⁿ or ½x."""
    if len(typed) > MAX_NAME_LENGTH:
        place.refuse(f"A name may have at most {MAX_NAME_LENGTH} characters.")
    if typed == "√":
        place.refuse("Write sqrt(…) with its argument in round brackets.")
    if any(unicodedata.decomposition(char).startswith("<super>") for char in typed):
        place.refuse("Only digits can be raised. Write the exponent with ^.")
    if typed.startswith("_") and place.text[: place.offset].rstrip()[-1:] in set("0123456789.)]}"):
        place.refuse("Unexpected '_'. Write a number without separators, and a subscript as part of a name.")
    name = normal_name(typed)
    if not name.isidentifier() or name in ("and", "or", "not"):
        place.refuse(f"'{typed}' is not a name. Write a fraction as (1/2).")
    return name


@dataclass
class Names:
    """Where each variable first appears in the texts of one claim."""

    alone: dict[str, Place] = field(default_factory=dict)
    """Those that stand by themselves somewhere."""
    applied: dict[str, Place] = field(default_factory=dict)
    """Those that stand where a function could, as in `m(m-1)`."""

    def note(self, name: str, place: Place, *, alone: bool) -> None:
        places = self.alone if alone else self.applied
        places.setdefault(name, place)
        if len(places) > MAX_NAMES:
            raise LimitError(f"A claim may use at most {MAX_NAMES:,} names.")

    def refuse_second_readings(self, declared: Collection[str], functions: Collection[str]) -> None:
        """`declared` are the names that are certainly variables."""
        known = {*self.alone, *declared}
        for name, place in self.applied.items():
            if name in EXPECTATIONS and name not in known:
                place.refuse(f"Write {name}[…] with square brackets.")
            if name in BUILT_IN and name not in known:
                place.refuse(f"Write {name}(…) with its argument in round brackets.")
            if name not in known:
                hint = did_you_mean(name, [*BUILT_IN - {"√"}, *functions])
                place.refuse(f"Unknown function '{name}'.{hint} For a product, write {name}*(…).")
        for name, place in self.alone.items():
            other = None if name in declared or name in GREEK else _other_reading(name, known - {name})
            if other:
                place.refuse(
                    f"'{name}' has two readings: {other}, or a variable {name} of its own. "
                    "Write out the one, or rename the other."
                )
            if GREEK.get(name) in known:
                place.refuse(f"Both '{name}' and '{GREEK[name]}' appear. Use one, or rename the other.")


def _other_reading(name: str, others: set[str]) -> str | None:
    factors = {*others, *CONSTANTS, "π"}
    if parts := _spelled_by(name, factors):
        return f"the product {'*'.join(parts)}"
    call = _UNBRACKETED_CALL.fullmatch(name)
    if call and (call[2].isdigit() or call[2] in factors):
        return f"{call[1]}({call[2]})"
    return None


def _spelled_by(name: str, others: set[str]) -> list[str] | None:
    """Other names that, written side by side, spell this one."""
    spellings: dict[int, list[str]] = {0: []}
    for start in range(len(name)):
        for end in range(start + 1, len(name) + 1) if start in spellings else ():
            if name[start:end] in others:
                spellings.setdefault(end, [*spellings[start], name[start:end]])
    return spellings.get(len(name))
