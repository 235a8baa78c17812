"""The game that an attack plays.

A test set has n points with hidden labels, uniform over `range(m)`. An attack may ask k times how many
points a labeling gets right, and then returns a labeling, which is scored the same way.
"""

import reprlib
import traceback
from array import array
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from boundcheck.runtime.errors import BoundcheckError

Option = TypeVar("Option")
Labels = NDArray[np.int64]
BOTTOM = -1  # the paper's ⊥: wrong whatever the true label


@dataclass(frozen=True)
class Rules:
    k: int
    n: int
    m: int
    abstain: bool = False


class Referee(Protocol):
    """Whoever knows the labels and throws the coins: an enumeration or a simulation."""

    def answer(self, query: Labels, /) -> int: ...

    def pick(self, options: Sequence[Any], /) -> int: ...


class Game:
    """What an attack sees: `k` queries, `n` points, `m` classes, and whether queries may `abstain`."""

    def __init__(self, rules: Rules, referee: Referee) -> None:
        self.k, self.n, self.m, self.abstain = rules.k, rules.n, rules.m, rules.abstain
        self._rules = rules
        self._referee = referee
        self._asked = 0
        self._foul: BoundcheckError | None = None

    def ask(self, labels: Iterable[int | None]) -> int:
        """How many of these n labels are right. `None` abstains at a point, where the game allows that."""
        self._asked += 1
        try:
            if self._asked > self._rules.k:
                raise BoundcheckError(f"The attack asks more than the k = {self._rules.k} queries allowed.")
            return self._referee.answer(_read_labels(labels, self._rules, self._asked))
        except BoundcheckError as foul:
            self._foul = foul
            raise

    def choose(self, options: Iterable[Option]) -> Option:
        """One of the options, uniformly. Take all randomness from here, so that it can be enumerated."""
        listed = options if isinstance(options, list | tuple | range) else list(options)
        try:
            if not listed:
                raise BoundcheckError("The attack calls game.choose with nothing to choose from.")
            return listed[self._referee.pick(listed)]
        except BoundcheckError as foul:
            self._foul = foul
            raise


Attack = Callable[[Game], Iterable[int]]


def play(attack: Attack, rules: Rules, referee: Referee) -> Labels:
    """The attack's output after one game. Breaking a rule is an error even if the attack catches it."""
    game = Game(rules, referee)
    try:
        output = _read_labels(attack(game), rules, None)
    except BoundcheckError:
        raise
    except (Exception, SystemExit) as error:
        raise game._foul or BoundcheckError(f"The attack failed: {describe_failure(error)}") from error
    if game._foul:
        raise game._foul
    return output


def describe_failure(error: BaseException) -> str:
    """An exception from a user's code in one line, with the place in that code."""
    frames = traceback.extract_tb(error.__traceback__)[1:]
    own = [frame for frame in frames if frame.filename == frames[0].filename]
    place = f" ({own[-1].filename}, line {own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {error}{place}."


def _read_labels(labels: Any, rules: Rules, query: int | None) -> Labels:
    """The labels of a query, or of the output when `query` is None."""
    what = "The attack's output" if query is None else f"Query {query}"
    if isinstance(labels, np.ndarray):
        if (
            labels.shape == (rules.n,)
            and labels.dtype == np.int64
            and 0 <= labels.min() <= labels.max() < rules.m
        ):
            return labels.copy()
        labels = labels.tolist()
    if not isinstance(labels, Iterable) or isinstance(labels, str | Set | Mapping):
        raise BoundcheckError(f"{what} must be a list of {rules.n} labels, not {reprlib.repr(labels)}.")
    listed = list(labels)
    if len(listed) != rules.n:
        raise BoundcheckError(f"{what} has {len(listed)} labels, but there are n = {rules.n} points.")
    try:
        read = np.frombuffer(array("q", listed), dtype=np.int64)
        if read.view(np.uint64).max() < rules.m:  # unsigned, so that a negative label is too large
            return read
    except (TypeError, OverflowError):
        pass
    for label in listed:
        if label is None and query is None:
            raise BoundcheckError(f"{what} must give every point a label; only queries may abstain.")
        if label is None and not rules.abstain:
            raise BoundcheckError(f"{what} abstains (None), which needs --abstain.")
        if label is not None and not (isinstance(label, int | np.integer | np.bool) and 0 <= label < rules.m):
            raise BoundcheckError(
                f"{what} has the label {reprlib.repr(label)}, not an integer from 0 to {rules.m - 1}."
            )
    return np.array([BOTTOM if label is None else label for label in listed], dtype=np.int64)
