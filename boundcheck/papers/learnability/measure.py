"""`dims`: the dimensions of a finite class, each with a witness that the definition has accepted."""

import os
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import Any

from boundcheck.papers.learnability.brackets import Bracket, Shape, counting_bound, link
from boundcheck.papers.learnability.classes import HypothesisClass, Table, hypothesis_class
from boundcheck.papers.learnability.cubes import narrow_ds
from boundcheck.papers.learnability.definition import ALL_NOTIONS, NOTIONS, Notion
from boundcheck.papers.learnability.files import read_class
from boundcheck.papers.learnability.items import OutOfSteps, PlainSearch, Problem
from boundcheck.papers.learnability.results import Dimensions, Stop
from boundcheck.papers.learnability.robust import corrupted_table
from boundcheck.papers.learnability.trees import narrow_littlestone
from boundcheck.papers.learnability.witnesses import certified
from boundcheck.runtime.deadline import Deadline, OutOfTime
from boundcheck.runtime.errors import BoundcheckError, LimitError, did_you_mean, require_integer

_SMALL_ENTRIES = 512
_SMALL_STEPS = 200_000
_STEPS_OF_A_TURN = 2000
_TURNS_ALONE = 25
_SEARCHES = {"cube": narrow_ds, "tree": narrow_littlestone}


class _Settled(Exception):
    """The dimensions that were asked for are known, though others that bound them may not be."""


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
    """The VC, graph, Natarajan, AG, AN, DS and Littlestone dimensions, exactly; intervals after a timeout or Ctrl-C.

    `hypotheses` and `perturbation` are what `hypothesis_class` takes; `hypotheses` may also be a path.
    VC needs at most two labels. AG and AN are left out when there is no perturbation, unless `only` names
    them: it is then the identity. DS and Littlestone are computed only when it names them.
    `progress` is called now and then with the intervals so far.
    """
    start, deadline = time.monotonic(), Deadline(timeout)
    if engine not in ("search", "z3"):
        raise BoundcheckError(f"engine must be 'search' or 'z3', not '{engine}'.")
    if threads is not None:
        threads = require_integer("threads", threads, at_least=1)
    if isinstance(hypotheses, str | os.PathLike):
        hypotheses = read_class(hypotheses)
    H = hypothesis_class(hypotheses, perturbation=perturbation)
    questions = {name: _question(H, ALL_NOTIONS[name]) for name in _wanted(H, only)}
    high = counting_bound(len(set(H.table)), H.points)
    if engine == "z3" and not questions.keys() <= NOTIONS.keys():
        raise BoundcheckError("The DS and Littlestone dimensions need the default engine, search.")
    bounding = [_question(H, NOTIONS[name]) for name in ("natarajan", "graph") if "ds" in questions]
    brackets = {
        (paired, adversarial, shape): Bracket(paired, adversarial, high, shape)
        for paired, adversarial, shape in sorted({*questions.values(), *bounding})
    }
    wanted = [brackets[question] for question in questions.values()]
    link(list(brackets.values()))

    def on_turn() -> None:
        if progress is not None:
            progress({name: (brackets[q].low, brackets[q].high) for name, q in questions.items()})

    stopped: Stop = "timeout" if engine == "z3" and timeout else "memory"
    try:
        with suppress(_Settled):
            _narrow(H, list(brackets.values()), wanted, engine, deadline, threads, on_turn)
    except OutOfTime:
        stopped = "timeout"
    except KeyboardInterrupt:
        stopped = "interrupt"
    except MemoryError:
        stopped = "memory"
    found = tuple(certified(H, name, brackets[question]) for name, question in questions.items())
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
    if H.hypotheses * H.points <= _SMALL_ENTRIES and name in NOTIONS:
        _wanted(H, [name])
        notion = ALL_NOTIONS[name]
        with suppress(OutOfSteps):
            return _small_dimension(corrupted_table(H) if notion.adversarial else H.table, notion.paired)
    result = dims(H, only=[name])
    if result.stopped == "interrupt":
        raise KeyboardInterrupt
    if not result.exact:
        raise LimitError(f"The {ALL_NOTIONS[name].title} dimension of this class needs too much memory.")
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
        raise BoundcheckError(f"only must name at least one of {', '.join(ALL_NOTIONS)}.")
    for name in names:
        if name not in ALL_NOTIONS:
            raise BoundcheckError(f"There is no dimension '{name}'.{did_you_mean(name, ALL_NOTIONS)}")
    if "vc" in names and not binary:
        raise BoundcheckError(
            f"The VC dimension needs two labels, and this class has {len(H.labels)}. "
            "The graph and Natarajan dimensions generalise it."
        )
    return [name for name in ALL_NOTIONS if name in names]


def _question(H: HypothesisClass, notion: Notion) -> tuple[bool, bool, Shape]:
    """Whether to search with pairs, on the corrupted table, and for what. Equal dimensions share a search."""
    adversarial = notion.adversarial and H.perturbation is not None
    two_valued = len(H.labels) == 2 and not adversarial and min(map(min, H.table)) >= 0
    binary_ds = notion.shape == "cube" and len(H.labels) <= 2  # a pseudo-cube with two labels is a cube
    return notion.paired or two_valued, adversarial, "set" if binary_ds else notion.shape


def _narrow(
    H: HypothesisClass,
    brackets: list[Bracket],
    wanted: list[Bracket],
    engine: str,
    deadline: Deadline,
    threads: int | None,
    on_turn: Callable[[], None],
) -> None:
    corrupted = corrupted_table(H, deadline) if any(bracket.adversarial for bracket in brackets) else H.table
    tables = {bracket: corrupted if bracket.adversarial else H.table for bracket in brackets}
    for bracket, table in tables.items():
        bracket.at_most(counting_bound(len(set(table)), H.points), "counting")
    sets = {bracket: table for bracket, table in tables.items() if bracket.shape == "set"}
    others = {
        bracket: _SEARCHES[bracket.shape](bracket, Problem(H.table, paired=True, deadline=deadline))
        for bracket in brackets
        if bracket not in sets
    }

    def take_turn() -> None:
        """The searches for pseudo-cubes and trees run between the turns of the others."""
        for search in others.values():
            for _ in islice(search, _STEPS_OF_A_TURN):
                deadline.check()
        on_turn()
        if not any(bracket.open for bracket in wanted):
            raise _Settled

    for _ in range(_TURNS_ALONE if others else 0):
        take_turn()
    if engine == "z3":
        from boundcheck.papers.learnability.solver import narrow_by_z3

        narrow_by_z3(sets, deadline)
    else:
        from boundcheck.papers.learnability.search import narrow_by_search

        narrow_by_search(sets, deadline, threads, take_turn)
    while any(bracket.open for bracket in others):
        take_turn()
