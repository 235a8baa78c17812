"""Plug-ins: installed packages that add functions, formulas and kinds of object. A claim file never loads code.

A package names a `Plugin` under the entry point `boundcheck.plugins`. It is loaded only when a claim uses
something that is not built in.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Protocol

from boundcheck.builtins.vocabulary import BUILTINS
from boundcheck.claims.formula import Formula, callable_names
from boundcheck.language.signatures import Function, Kind
from boundcheck.runtime.errors import BoundcheckError, did_you_mean


class Range(Protocol):
    """A variable that ranges over finitely many objects, such as the classes up to some size."""

    @property
    def name(self) -> str: ...

    def admits(self, value: Any) -> bool: ...


@dataclass(frozen=True, kw_only=True, eq=False)
class Plugin:
    functions: Collection[Function] = ()
    formulas: Collection[Formula] = ()
    readers: Mapping[str, tuple[Kind, Callable[[Mapping[str, Any]], Any]]] = field(default_factory=dict)
    """For the key that marks each kind of `given` table: the kind, and how to build it."""
    facts: str = ""
    """Claims about its functions, as a claim file's text. They are trusted, and named where they are used."""
    read_range: Callable[[str], Range] | None = None
    """Reads an entry of `classes`."""
    search: Callable[..., Iterator[Any]] | None = None
    """From a problem with such a range and a budget: findings."""
    checkers: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    """For each kind of evidence of its own: from a problem, the evidence and a budget, a finding."""

    @property
    def names(self) -> set[str]:
        formulas = {formula.name: formula for formula in self.formulas}
        return {function.name for function in self.functions} | callable_names(formulas)


@dataclass(frozen=True)
class Loaded:
    name: str
    plugin: Plugin
    ours: bool
    """It comes with this package."""


@cache
def installed() -> tuple[Loaded, ...]:
    from importlib.metadata import entry_points

    found: dict[str, Loaded] = {}
    for point in sorted(entry_points(group="boundcheck.plugins"), key=lambda point: point.name):
        try:
            plugin = point.load()
        except Exception as error:  # another package's fault, whatever it is
            raise BoundcheckError(f"The plug-in '{point.name}' could not be loaded: {error!r}") from None
        if not isinstance(plugin, Plugin):
            raise BoundcheckError(f"The plug-in '{point.name}' is no boundcheck.plugins.Plugin.")
        taken = set(BUILTINS.operators).union(*(each.plugin.names for each in found.values()))
        if twice := plugin.names & taken:
            raise BoundcheckError(
                f"The plug-in '{point.name}' defines '{min(twice)}', which is defined already."
            )
        found[point.name] = Loaded(point.name, plugin, point.module.startswith("boundcheck."))
    return tuple(found.values())


def functions() -> dict[str, Function]:
    return {function.name: function for each in installed() for function in each.plugin.functions}


def formulas() -> dict[str, Formula]:
    return {formula.name: formula for each in installed() for formula in each.plugin.formulas}


def with_ranges() -> Loaded:
    for each in installed():
        if each.plugin.read_range:
            return each
    raise BoundcheckError("No plug-in for classes is installed.")


def read_object(table: Mapping[str, Any]) -> tuple[Kind, Any]:
    """A class, a support or a set of points, from its table."""
    readers = {key: reader for each in installed() for key, reader in each.plugin.readers.items()}
    for key, (kind, read) in readers.items():
        if key in table:
            return kind, read(table)
    hint = did_you_mean(next(iter(table), ""), readers)
    raise BoundcheckError(f"It needs one of the keys {', '.join(readers)}.{hint}")
