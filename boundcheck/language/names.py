"""The names in a claim: how they are spelled, and which of them have two readings."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NoReturn

from boundcheck.language.printing import GREEK
from boundcheck.language.tree import CONSTANTS
from boundcheck.runtime.errors import BoundcheckError, LimitError, did_you_mean

MAX_NAMES = 1000
MAX_NAME_LENGTH = 100

SPELLINGS = {"ln": "log", "√": "sqrt", "log_2": "log2", "arcsin": "asin", "arccos": "acos", "arctan": "atan"}
"""Other names of functions."""
EXPECTATION_NAMES = {"E": "E", "𝔼": "E", "P": "P", "Pr": "P", "ℙ": "P", "Var": "Var"}
INFINITY = ("inf", "oo", "∞")
_LEFT_OUT = {
    "Matrices are": "tr trace det transpose eig rank diag inv lambda_max lambda_min",
    "Suprema over sets are": "argmin argmax",
    "Martingales and filtrations are": "martingale filtration",
}
_UNBRACKETED_CALL = re.compile(r"(log2(?=.)|log|ln|sqrt|exp)(.+)")
_SYMBOL = re.compile(r"ell|iota|.+(hat|bar|bare|tilde|star|dot|vec|bf|cal|bb|up|seq)")
"""How LaTeX's letters and accents are spelled. Nobody means x*h*a*t."""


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
    name = unicodedata.normalize("NFKC", name).replace("′", "'").replace("’", "'")
    return "pi" if name == "π" else name


def is_name(name: str) -> bool:
    return name.rstrip("'").isidentifier() and name not in ("and", "or", "not")


def refuse_unknown_function(
    name: str, place: Place, functions: Collection[str], advice: str = ""
) -> NoReturn:
    if name in EXPECTATION_NAMES:
        place.refuse(f"Write {name}[…] with square brackets.")
    if SPELLINGS.get(name, name) in functions:
        place.refuse(f"Write {name}(…) with its argument in round brackets.")
    for subject, words in _LEFT_OUT.items():
        if name.lower() in words.split():
            place.refuse(f"{subject} not in the language.")
    hint = did_you_mean(name, [*functions, "ln"]) if len(name) > 1 else f" To declare it: '{name}: function'."
    place.refuse(f"Unknown function '{name}'.{hint}{advice}")


def read_name(typed: str, place: Place) -> str:
    """The normal spelling, unless what the grammar took for a name is something else, as in 2ⁿ or ½x."""
    if len(typed) > MAX_NAME_LENGTH:
        place.refuse(f"A name may have at most {MAX_NAME_LENGTH} characters.")
    if typed == "√":
        place.refuse("Write sqrt(…) with its argument in round brackets.")
    if typed == "∈":
        place.refuse("Write a range as x in [0, 1), and declare integers under int.")
    if any(unicodedata.decomposition(char).startswith("<super>") for char in typed):
        place.refuse("Only digits can be raised. Write the exponent with ^.")
    if typed.startswith("_") and place.text[: place.offset].rstrip()[-1:] in set("0123456789.)]}"):
        place.refuse("Unexpected '_'. Write a number without separators, and a subscript as part of a name.")
    name = normal_name(typed)
    if not is_name(name):
        place.refuse(f"'{typed}' is not a name. Write a fraction as (1/2).")
    return name


@dataclass
class Names:
    """Where each variable first appears in the texts of one claim."""

    alone: dict[str, Place] = field(default_factory=dict)
    """Those that stand by themselves somewhere."""
    applied: dict[str, Place] = field(default_factory=dict)
    """Those that stand where a function could, as in `m(m-1)`."""
    infinite: dict[str, Place] = field(default_factory=dict)
    """The spellings of infinity that stand as the end of a range."""
    slips: dict[str, None] = field(default_factory=dict)
    """Sentences about readings that the writer may not have meant."""

    def note(self, name: str, place: Place, *, alone: bool) -> None:
        places = self.alone if alone else self.applied
        places.setdefault(name, place)
        if len(places) > MAX_NAMES:
            raise LimitError(f"A claim may use at most {MAX_NAMES:,} names.")

    def refuse_second_readings(self, declared: Collection[str], functions: Collection[str]) -> None:
        """`declared` are the names that are certainly variables."""
        known = {*self.alone, *declared}
        for name, place in self.applied.items():
            if name not in known:
                refuse_unknown_function(name, place, functions, f" For a product, write {name}*(…).")
        for name in self.infinite.keys() & self.alone.keys():
            self.alone[name].refuse(
                f"'{name}' has two readings: infinity, or a variable. Leave out a bound at infinity."
            )
        for name, place in self.alone.items():
            plain = name in declared or name in GREEK or _SYMBOL.fullmatch(name)
            other = None if plain else _other_reading(name, known - {name})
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
