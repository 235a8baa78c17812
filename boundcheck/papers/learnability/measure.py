"""`dims`: the dimensions of a finite class, each with a witness that the definition has accepted."""

import os
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal

from boundcheck.papers.learnability.brackets import Basis, Bracket, counting_bound, link
from boundcheck.papers.learnability.classes import HypothesisClass, Label, Table, hypothesis_class
from boundcheck.papers.learnability.definition import NOTIONS, Notion, pattern_of, patterns
from boundcheck.papers.learnability.files import read_class
from boundcheck.papers.learnability.items import OutOfSteps, PlainSearch, Problem
from boundcheck.papers.learnability.robust import corrupted_table
from boundcheck.runtime.deadline import Deadline, OutOfTime
from boundcheck.runtime.display import Displayed
from boundcheck.runtime.errors import BoundcheckError, LimitError, did_you_mean, require_integer

Stop = Literal["timeout", "interrupt", "memory"]

_SMALL_ENTRIES = 512
_SMALL_STEPS = 200_000


@dataclass(frozen=True)
class Realisation:
    """One row of a shattered table.

    `pattern[i]` is True where the hypothesis gives the i-th point its (first) witness label. `labels`
    is what it gives there; for AG and AN that is on the whole neighbourhood, or None (⊥) if it varies.
    """

    pattern: tuple[bool, ...]
    hypothesis: int | str
    labels: tuple[Label | None, ...]


@dataclass(frozen=True)
class Dimension:
    """`low <= dimension <= high`, with `low` shattered points, and what the upper side rests on.

    `labels` holds one label per point, or one pair per point for Natarajan and AN. Points and hypotheses
    are given by name, or by 0-based index where they have none.
    """

    name: str
    low: int
    high: int
    basis: Basis
    points: tuple[int | str, ...]
    labels: tuple[Label | tuple[Label, Label], ...]
    realisations: tuple[Realisation, ...] = field(repr=False)

    @property
    def exact(self) -> bool:
        return self.low == self.high


@dataclass(frozen=True)
class Dimensions(Displayed):
    """The shape of a class and its dimensions; `result["graph"]` picks one. `stopped` explains a gap."""

    hypotheses: int
    points: int
    labels: tuple[Label, ...]
    perturbed: bool
    dimensions: tuple[Dimension, ...]
    stopped: Stop | None
    seconds: float

    @property
    def exact(self) -> bool:
        return all(dimension.exact for dimension in self.dimensions)

    def __getitem__(self, name: str) -> Dimension:
        return {dimension.name: dimension for dimension in self.dimensions}[name]


def dims(
    hypotheses: Any,
    *,
    perturbation: Any = None,
    only: str | Iterable[str] | None = None,
    engine: str = "search",
    timeout: float | None = None,
    threads: int | None = None,
    progress: Callable[[Mapping[str, tuple[int, int]]], None] | None = None,
) -> Dimensions:
    """The VC, graph, Natarajan, AG and AN dimensions, exactly; intervals after a timeout or Ctrl-C.

    `hypotheses` and `perturbation` are what `hypothesis_class` takes; `hypotheses` may also be a path.
    VC needs at most two labels. AG and AN are left out when there is no perturbation, unless `only` names
    them: it is then the identity. `progress` is called now and then with the intervals so far.
    """
    start, deadline = time.monotonic(), Deadline(timeout)
    if engine not in ("search", "z3"):
        raise BoundcheckError(f"engine must be 'search' or 'z3', not '{engine}'.")
    if threads is not None:
        threads = require_integer("threads", threads, at_least=1)
    if isinstance(hypotheses, str | os.PathLike):
        hypotheses = read_class(hypotheses)
    H = hypothesis_class(hypotheses, perturbation=perturbation)
    questions = {name: _question(H, NOTIONS[name]) for name in _wanted(H, only)}
    high = counting_bound(len(set(H.table)), H.points)
    brackets = {question: Bracket(*question, high) for question in sorted(set(questions.values()))}
    link(list(brackets.values()))

    def on_turn() -> None:
        if progress is not None:
            progress({name: (brackets[q].low, brackets[q].high) for name, q in questions.items()})

    stopped: Stop = "timeout" if engine == "z3" and timeout else "memory"
    try:
        _narrow(H, list(brackets.values()), engine, deadline, threads, on_turn)
    except OutOfTime:
        stopped = "timeout"
    except KeyboardInterrupt:
        stopped = "interrupt"
    except MemoryError:
        stopped = "memory"
    found = tuple(_certify(H, name, brackets[question]) for name, question in questions.items())
    return Dimensions(
        hypotheses=H.hypotheses,
        points=H.points,
        labels=H.labels,
        perturbed=H.perturbation is not None,
        dimensions=found,
        stopped=None if all(dimension.exact for dimension in found) else stopped,
        seconds=time.monotonic() - start,
    )


def dimension(H: HypothesisClass, name: str) -> int:
    """One dimension as a number, however long it takes. Small classes take microseconds."""
    if H.hypotheses * H.points <= _SMALL_ENTRIES:
        _wanted(H, [name])
        notion = NOTIONS[name]
        with suppress(OutOfSteps):
            return _small_dimension(corrupted_table(H) if notion.adversarial else H.table, notion.paired)
    result = dims(H, only=[name])
    if result.stopped == "interrupt":
        raise KeyboardInterrupt
    if not result.exact:
        raise LimitError(f"The {NOTIONS[name].title} dimension of this class needs too much memory.")
    return result[name].low


@lru_cache(maxsize=4096)
def _small_dimension(table: Table, paired: bool) -> int:
    problem, search = Problem(table, paired=paired, deadline=Deadline(None)), PlainSearch(_SMALL_STEPS)
    size = 0
    while search.find(problem.items(size + 1), size + 1):
        size += 1
    return size


def _wanted(H: HypothesisClass, only: str | Iterable[str] | None) -> list[str]:
    binary = len(H.labels) <= 2
    if only is None:
        names = [name for name in NOTIONS if H.perturbation is not None or not NOTIONS[name].adversarial]
        return [name for name in names if binary or name != "vc"]
    words = only.split(",") if isinstance(only, str) else only
    names = [name for word in words if (name := str(word).strip().lower())]
    if not names:
        raise BoundcheckError(f"only must name at least one of {', '.join(NOTIONS)}.")
    for name in names:
        if name not in NOTIONS:
            raise BoundcheckError(f"There is no dimension '{name}'.{did_you_mean(name, NOTIONS)}")
    if "vc" in names and not binary:
        raise BoundcheckError(
            f"The VC dimension needs two labels, and this class has {len(H.labels)}. "
            "The graph and Natarajan dimensions generalise it."
        )
    return [name for name in NOTIONS if name in names]


def _question(H: HypothesisClass, notion: Notion) -> tuple[bool, bool]:
    """Whether to search with pairs, and on the corrupted table. Dimensions that coincide share a search."""
    adversarial = notion.adversarial and H.perturbation is not None
    two_valued = len(H.labels) == 2 and not adversarial and min(map(min, H.table)) >= 0
    return notion.paired or two_valued, adversarial


def _narrow(
    H: HypothesisClass,
    brackets: list[Bracket],
    engine: str,
    deadline: Deadline,
    threads: int | None,
    on_turn: Callable[[], None],
) -> None:
    corrupted = corrupted_table(H, deadline) if any(bracket.adversarial for bracket in brackets) else H.table
    tables = {bracket: corrupted if bracket.adversarial else H.table for bracket in brackets}
    for bracket, table in tables.items():
        bracket.at_most(counting_bound(len(set(table)), H.points), "counting")
    if engine == "z3":
        from boundcheck.papers.learnability.solver import narrow_by_z3

        narrow_by_z3(tables, deadline)
    else:
        from boundcheck.papers.learnability.search import narrow_by_search

        narrow_by_search(tables, deadline, threads, on_turn)


def _certify(H: HypothesisClass, name: str, bracket: Bracket) -> Dimension:
    """Find a hypothesis for every pattern, by the definition and on the class as it was given."""
    notion = NOTIONS[name]
    found = sorted(bracket.found)
    points = [point for point, _ in found]
    choice = [codes if notion.paired else codes[:1] for _, codes in found]
    first: dict[tuple[bool | None, ...], int] = {}
    for row, g in enumerate(H.table):
        first.setdefault(pattern_of(H, notion, g, points, choice), row)
    if not first.keys() >= set(patterns(len(points))) or bracket.low > bracket.high:
        raise AssertionError(f"The {notion.title} witness fails its definition. This is a bug in boundcheck.")

    def seen(row: int, point: int) -> Label | None:
        codes = {H.table[row][z] for z in (H.neighbours(point) if notion.adversarial else (point,))}
        return H.label(codes.pop()) if len(codes) == 1 else None

    return Dimension(
        name=name,
        low=bracket.low,
        high=bracket.high,
        basis=bracket.basis,
        points=tuple(map(H.point_name, points)),
        labels=tuple((H.labels[f[0]], H.labels[f[1]]) if notion.paired else H.labels[f[0]] for f in choice),
        realisations=tuple(
            Realisation(
                pattern, H.hypothesis_name(first[pattern]), tuple(seen(first[pattern], x) for x in points)
            )
            for pattern in patterns(len(points))
        ),
    )
