"""A claim as it was typed: plain data, checked for shape but not yet parsed."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from decimal import Decimal
from fractions import Fraction
from typing import Any

from boundcheck.exact.rationals import rational_text, read_rational
from boundcheck.language.printing import to_text
from boundcheck.runtime.errors import BoundcheckError, did_you_mean

VERDICTS = ("proved", "refuted", "undefined", "vacuous", "checked", "unknown")
COVERS = ("statement", "instance", "step", "sufficient")

_LABELS = ("id", "statement", "note", "expect", "covers", "repairs", "negation")
"""Keys that say something about a claim. No prover sees them."""


@dataclass(frozen=True)
class Pasted:
    """How the LaTeX in a claim was read. The claim itself holds the plain form."""

    show: str
    """As it was pasted, if that was LaTeX."""
    reading: str
    notes: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Claim:
    """One field for each key of a claim file. Build claims with `Claim.from_table`."""

    show: str
    id: str = "claim"
    statement: str = ""
    note: str = ""
    expect: str = ""
    covers: str = "statement"
    repairs: str = ""
    negation: bool = False
    """The claim says that its `statement` is false."""
    int: tuple[str, ...] = ()
    assume: tuple[str, ...] = ()
    random: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()
    using: tuple[str, ...] = ()
    declare: tuple[str, ...] = ()
    exists: tuple[str, ...] = ()
    large: tuple[str, ...] = ()
    small: tuple[str, ...] = ()
    let: Mapping[str, str] = field(default_factory=dict)
    hint: Mapping[str, str] = field(default_factory=dict)
    upto: Mapping[str, str] = field(default_factory=dict)
    given: Mapping[str, Any] = field(default_factory=dict)
    pasted: Pasted | None = field(default=None, compare=False, repr=False)
    """This one is no key."""

    @staticmethod
    def from_table(table: object) -> "Claim":
        """A claim from a TOML table, a JSON object or keyword arguments."""
        if not isinstance(table, Mapping):
            raise BoundcheckError('A claim must be a table of keys, such as show = "x <= 1".')
        known = [item.name for item in fields(Claim) if item.compare]
        for key in table:
            if key not in known:
                raise BoundcheckError(f"Unknown key '{key}'.{did_you_mean(str(key), known)}")
        if "show" not in table:
            raise BoundcheckError("The key 'show' is missing: it holds the inequality to check.")
        values = {key: _read(key, value) for key, value in table.items()}
        if whole := sorted(_integer_symbols(list(table.values()))):
            values["int"] = tuple(dict.fromkeys([*values.get("int", ()), *whole]))
        if implied := sorted(_signs_of_symbols(list(table.values()))):
            values["assume"] = (*implied, *values.get("assume", ()))
        claim = Claim(**values)
        for key, allowed in (("expect", VERDICTS), ("covers", COVERS)):
            if key in table and (value := getattr(claim, key)) not in allowed:
                raise BoundcheckError(f"{key} cannot be '{value}'.{did_you_mean(value, allowed)}")
        return claim

    def to_table(self, *, labels: bool = True) -> dict[str, Any]:
        """The keys that are set, as JSON can hold them."""
        values = {item.name: getattr(self, item.name) for item in fields(self) if item.compare}
        return {
            key: list(value) if isinstance(value, tuple) else value
            for key, value in values.items()
            if value and (labels or key not in _LABELS)
        }


def _symbols(value: object) -> set[Any]:
    """Those of any SymPy expressions among the values. What they are declared to be is part of the claim."""
    if isinstance(value, list | tuple | Mapping):
        return set().union(*map(_symbols, value.values() if isinstance(value, Mapping) else value))
    return set(getattr(value, "free_symbols", ()))


def _integer_symbols(values: object) -> set[str]:
    return {symbol.name for symbol in _symbols(values) if symbol.is_integer}


def _signs_of_symbols(values: object) -> set[str]:
    signs = {"positive": ">", "negative": "<", "nonnegative": ">=", "nonpositive": "<=", "nonzero": "!="}
    known = (
        (symbol, [sign for word, sign in signs.items() if getattr(symbol, f"is_{word}")])
        for symbol in _symbols(values)
    )
    return {f"{symbol.name} {own[0]} 0" for symbol, own in known if own}


def _read(key: str, value: object) -> Any:
    if key == "negation":
        if not isinstance(value, bool):
            raise BoundcheckError("negation must be true or false, without quotes.")
        return value
    if key in ("int", "exists", "large", "small"):
        lists = (
            split_at_commas(text) if "\\" in text else re.split(r"[,\s]+", text)
            for text in _texts(key, value)
        )
        return tuple(name for names in lists for name in names if name)
    if key in ("assume", "random", "classes", "using", "declare"):
        return tuple(text for text in _texts(key, value) if text.strip())
    if key in ("let", "hint", "upto"):
        pairs = value.items() if isinstance(value, Mapping) else definitions(key, _texts(key, value)).items()
        return {str(name): _text(f"{key}.{name}", text) for name, text in pairs}
    if key == "given":
        if not isinstance(value, Mapping) or not all(isinstance(table, Mapping) for table in value.values()):
            raise BoundcheckError("given must hold tables, as in given.D = { support = [0, 1], radius = 1 }.")
        return _plain(value)
    if key in _LABELS:  # a label such as 2.1 is no fraction
        return str(value) if isinstance(value, Decimal | float) else _text(key, value).strip()
    return _text(key, value)


def _text(key: str, value: object) -> str:
    if type(value).__module__.startswith("sympy."):
        from boundcheck.builtins.to_sympy import from_sympy

        return to_text(from_sympy(value))
    if isinstance(value, bool) or not isinstance(value, str | int | float | Decimal | Fraction):
        raise BoundcheckError(f"{key} must be text in quotes, or a number.")
    return value if isinstance(value, str) else rational_text(read_rational(value, key))


def _texts(key: str, value: object) -> list[str]:
    return [_text(key, item) for item in (value if isinstance(value, list | tuple) else [value])]


def _plain(value: object) -> Any:
    """Lists, tables, integers and text; any other number becomes its exact text."""
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    return value if isinstance(value, int) else _text("given", value)


def definitions(key: str, texts: Iterable[str]) -> dict[str, str]:
    """`a = 1, b = min(x, y)` as a table."""
    table: dict[str, str] = {}
    for part in (part for text in texts for part in split_at_commas(text)):
        name, equals, value = (side.strip() for side in part.partition("="))
        if not (equals and name and value):
            raise BoundcheckError(f"{key}: write name=value, not '{part.strip()}'.")
        if name in table:
            raise BoundcheckError(f"{key}: '{name}' is set twice.")
        table[name] = value
    return table


def split_at_commas(text: str) -> Iterable[str]:
    depth = start = 0
    for found in re.finditer(r"\\[lr]angle|\\[,\\]|[][(){},]", text):
        depth += (found[0] in ("(", "[", "{", r"\langle")) - (found[0] in (")", "]", "}", r"\rangle"))
        if found[0] == "," and depth == 0:
            yield text[start : found.start()]
            start = found.end()
    yield text[start:]
