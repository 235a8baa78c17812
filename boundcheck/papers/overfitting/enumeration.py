"""An attack's exact accuracy, over every labeling, layout and coin.

A *case* is a layout with a labeling. A *transcript* is a sequence of coins and answers. The attack cannot
tell apart the cases that share a transcript, so it is played once for each transcript, while the cases
are split by their answers.
"""

import reprlib
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import cycle, islice
from math import lcm
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from boundcheck.papers.overfitting.game import BOTTOM, Attack, Labels, Rules, play
from boundcheck.papers.overfitting.oracles import Corruption, Oracle
from boundcheck.runtime.errors import BoundcheckError, LimitError

MAX_CASES = 2**23
MAX_PLACEMENTS = 2**17
_MAX_OPTIONS = 400_000
_MAX_COINS = 10_000
_MAX_STEPS = 4_000_000  # a step takes about as long as one query on a short list
_COMPARISONS_PER_STEP = 2000
_STEPS_PER_SCORE = 10
_REPLAYS = 48

Cases = NDArray[np.int32]  # layout * labelings + labeling


@dataclass(frozen=True)
class Transcript:
    """One way in which a game can go. `score` is the output's mean accuracy, given that it went so."""

    coins: tuple[str, ...]
    queries: tuple[tuple[int | None, ...], ...]
    answers: tuple[int, ...]
    output: tuple[int, ...]
    probability: Fraction
    score: Fraction


def can_list_labelings(n: int, m: int) -> bool:
    return n < MAX_CASES.bit_length() and bool(m**n <= MAX_CASES)


class CaseTable:
    """Every case, with its probability."""

    def __init__(self, rules: Rules, oracle: Oracle) -> None:
        n, m, kinds = rules.n, rules.m, len(oracle.kinds)
        if not can_list_labelings(n, m):
            raise LimitError(f"There are {m}^{n} labelings, and at most {MAX_CASES:,} can be enumerated.")
        if kinds**n > MAX_PLACEMENTS or len(law := oracle.layouts(n)) * m**n > MAX_CASES:
            raise LimitError(f"{kinds}^{n} draws of the points with {m}^{n} labelings are too many.")
        self._labelings: int = m**n
        self.comparisons = 0
        self._corrupt = Corruption(list(law))
        scale = lcm(*(chance.denominator for chance in law.values()))
        self._weights = np.array([int(chance * scale) for chance in law.values()], dtype=object)
        self.weight = scale * self._labelings
        self.all: Cases = np.arange(len(law) * self._labelings, dtype=np.int32)
        digit = np.arange(m, dtype=np.min_scalar_type(-m))
        self._truth = np.stack([np.tile(digit.repeat(m**j), m ** (n - 1 - j)) for j in range(n)], axis=1)

    def correct(self, labels: Labels, cases: Cases) -> NDArray[np.int8]:
        """How many points the labels get right in each case."""
        predicted = self._corrupt(labels).astype(self._truth.dtype)
        self.comparisons += len(cases) * len(labels) + predicted.size * len(labels)
        if len(predicted) == 1:
            right = self._truth[cases] == predicted
        else:
            layout, labeling = np.divmod(cases, self._labelings)
            right = self._truth[labeling] == predicted[layout]
        counts: NDArray[np.int8] = right.sum(axis=1, dtype=np.int8)
        return counts

    def weigh(self, cases: Cases, values: NDArray[np.int8]) -> tuple[int, int]:
        """The weight of the cases, which are in order, and their weighted sum of the values."""
        layouts = cases // self._labelings
        starts = np.flatnonzero(np.append(True, layouts[1:] != layouts[:-1]))
        weights = self._weights[layouts[starts]]
        counts, sums = (np.add.reduceat(terms, starts, dtype=np.int64) for terms in (cases >= 0, values))
        return int(weights @ counts.astype(object)), int(weights @ sums.astype(object))


class _Outcome(NamedTuple):
    value: int  # the answer, or the index of the option chosen
    cases: Cases
    ways: int  # the coins so far fall like this with chance ways/out_of
    out_of: int


@dataclass
class _Fork:
    """A query or a coin on the current path, with the outcomes still to explore. The last is in force."""

    event: bytes | int  # the query, or the number of options
    outcomes: list[_Outcome]


class _Explorer:
    """A referee that replays the current path, and extends it when the attack goes further."""

    def __init__(self, attack: Attack, rules: Rules, table: CaseTable, path: list[_Fork]) -> None:
        self._attack, self._rules, self._table, self.path = attack, rules, table, path

    def play(self) -> Labels:
        self._depth = 0
        self.at = _Outcome(0, self._table.all, 1, 1)
        self.coins: list[Any] = []
        self.asked: list[tuple[Labels, int]] = []
        output = play(self._attack, self._rules, self)
        if self._depth < len(self.path):
            raise _not_repeatable()
        return output

    def advance(self) -> bool:
        """Move on to the next transcript, if there is one."""
        while self.path and len(self.path[-1].outcomes) == 1:
            self.path.pop()
        if self.path:
            self.path[-1].outcomes.pop()
        return bool(self.path)

    def answer(self, query: Labels) -> int:
        if self._depth == len(self.path):
            _, cases, ways, out_of = self.at
            correct = self._table.correct(query, cases)
            sizes = np.bincount(correct).tolist()
            answers = sorted((answer for answer, size in enumerate(sizes) if size), key=sizes.__getitem__)
            outcomes = [_Outcome(answer, cases[correct == answer], ways, out_of) for answer in answers]
            self.path.append(_Fork(query.tobytes(), outcomes))
        self.asked.append((query, self._follow(query.tobytes())))
        return self.at.value

    def pick(self, options: Sequence[Any]) -> int:
        if options[_MAX_OPTIONS:] or self._depth > _MAX_COINS + self._rules.k:
            raise LimitError("The attack's coins have too many outcomes to enumerate.")
        if self._depth == len(self.path):
            _, cases, ways, out_of = self.at
            outcomes = [
                _Outcome(index, cases, ways * copies, out_of * len(options))
                for index, copies in _distinct(options)
            ]
            self.path.append(_Fork(len(options), outcomes[::-1]))
        index = self._follow(len(options))
        if len(options) > 1:
            self.coins.append(options[index])
        return index

    def _follow(self, event: bytes | int) -> int:
        fork = self.path[self._depth]
        if fork.event != event:
            raise _not_repeatable()
        self._depth += 1
        self.at = fork.outcomes[-1]
        return self.at.value


class Tally(NamedTuple):
    """The transcripts so far: their probability, their part of the accuracy, and the latest if recorded."""

    covered: Fraction
    accuracy: Fraction
    transcript: Transcript | None


def enumerated_value(attack: Attack, rules: Rules, oracle: Oracle) -> Fraction:
    return deque(explore(attack, rules, oracle), maxlen=1)[0].accuracy


def explore(
    attack: Attack, rules: Rules, oracle: Oracle, *, record: bool = False, limited: bool = True
) -> Iterator[Tally]:
    """The tally after each transcript of positive probability. If `limited`, hopeless work is refused."""
    table = CaseTable(rules, oracle)
    explorer = _Explorer(attack, rules, table, [])
    samples: list[tuple[list[_Fork], bytes]] = []
    covered = accuracy = Fraction(0)
    steps = 0
    while True:
        output = explorer.play()
        _, cases, ways, out_of = explorer.at
        if len(samples) < _REPLAYS:
            samples.append(([_Fork(f.event, f.outcomes[-1:]) for f in explorer.path], output.tobytes()))
        weight, right = table.weigh(cases, table.correct(output, cases))
        probability = Fraction(ways * weight, out_of * table.weight)
        score = Fraction(right, weight * rules.n)
        covered += probability
        accuracy += probability * score
        yield Tally(covered, accuracy, _transcript(explorer, output, probability, score) if record else None)
        steps += len(explorer.path) + _STEPS_PER_SCORE
        if not explorer.advance():
            break
        if limited and is_hopeless(steps + table.comparisons // _COMPARISONS_PER_STEP, covered):
            raise LimitError("The attack has too many transcripts to enumerate in about a minute.")
    # Hidden randomness in the output alone would not have shown so far.
    for path, expected in islice(cycle(samples), _REPLAYS):
        if _Explorer(attack, rules, table, path).play().tobytes() != expected:
            raise _not_repeatable()


def is_hopeless(steps: int, covered: Fraction) -> bool:
    """Likely answers come first, so the pace only drops: falling behind early means never finishing."""
    return steps > _MAX_STEPS * (covered + 0.04)


def _transcript(explorer: _Explorer, output: Labels, probability: Fraction, score: Fraction) -> Transcript:
    return Transcript(
        tuple(map(reprlib.repr, explorer.coins)),
        tuple(tuple(None if y == BOTTOM else y for y in query.tolist()) for query, _ in explorer.asked),
        tuple(answer for _, answer in explorer.asked),
        tuple(output.tolist()),
        probability,
        score,
    )


def _distinct(options: Sequence[Any]) -> list[tuple[int, int]]:
    """An index of each different option, with its number of copies. Only equal integers count as copies."""
    if any(type(option) is not int for option in options):
        return [(index, 1) for index in range(len(options))]
    index_of = {option: index for index, option in enumerate(options)}
    return [(index_of[option], copies) for option, copies in Counter(options).items()]


def _not_repeatable() -> BoundcheckError:
    return BoundcheckError(
        "The attack acted differently on the same answers and coins. "
        "Take all randomness from game.choose, and keep no state between games."
    )
