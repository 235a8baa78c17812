"""An attack's accuracy by sampling, for sizes that cannot be enumerated. Nothing here is exact."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from math import sqrt
from random import Random
from typing import Any

import numpy as np
from flint import arb, fmpq

from boundcheck.exact.enclosure import Enclosure, precision
from boundcheck.exact.rationals import to_fmpq
from boundcheck.papers.overfitting.game import Attack, Labels, Rules, play
from boundcheck.papers.overfitting.oracles import Corruption, Oracle

CONFIDENCE = Fraction(99, 100)
_GRID = 10**9


class _Draw:
    """A referee with one random test set."""

    def __init__(self, rules: Rules, oracle: Oracle, coins: Random) -> None:
        self._coins = coins
        self._truth = np.random.default_rng(coins.getrandbits(128)).integers(rules.m, size=rules.n)
        self._corrupt = None if oracle == Oracle() else Corruption([oracle.draw(rules.n, coins)])

    def answer(self, query: Labels) -> int:
        return int(np.count_nonzero((self._corrupt(query) if self._corrupt else query) == self._truth))

    def pick(self, options: Sequence[Any]) -> int:
        if isinstance(options, range):  # `len` refuses a range such as range(2**n)
            return self._coins.randrange(options.index(options[-1]) + 1)
        return self._coins.randrange(len(options))


def sample(attack: Attack, rules: Rules, oracle: Oracle, seed: int) -> Iterator[int]:
    """The number of points that the output gets right, in one independent game after another."""
    coins = Random(seed)
    while True:
        referee = _Draw(rules, oracle, coins)
        yield referee.answer(play(attack, rules, referee))


def standard_error(tally: Mapping[int, int], n: int) -> float | None:
    """The usual estimate of how far the sampled mean accuracy is off. It needs two games."""
    runs, total, squares = (sum(right**power * games for right, games in tally.items()) for power in range(3))
    return sqrt((runs * squares - total**2) / (runs - 1)) / (runs * n) if runs > 1 else None


def confidence_interval(tally: Mapping[int, int], n: int, planned_runs: int) -> Enclosure:
    """An interval that holds the mean accuracy with probability `CONFIDENCE`, whatever its distribution.

    It stays valid when the runs are cut short. `tally` counts the games by their number of right points.
    """
    mirrored = {n - right: games for right, games in tally.items()}
    return Enclosure(_least_mean(tally, n, planned_runs), 1 - _least_mean(mirrored, n, planned_runs))


def _least_mean(tally: Mapping[int, int], n: int, planned_runs: int) -> Fraction:
    """The largest mean that betting rules out.

    Staking a fixed share of one's wealth on each score, at odds that are fair under the true mean, is a
    martingale. By Ville's inequality it ever multiplies the wealth by 1/α with probability at most α.
    """
    stakes = [fmpq(15, 16), *(fmpq(1, 2**j) for j in range(1, planned_runs.bit_length() // 2 + 2))]
    rich = to_fmpq(2 / (1 - CONFIDENCE)) * len(stakes)

    def survives(step: int) -> bool:
        payout = arb(fmpq(_GRID, step * n))
        wealth = arb(0)
        for stake in map(arb, stakes):
            growth = (games * (1 - stake + stake * payout * right).log() for right, games in tally.items())
            wealth += sum(growth, arb(0)).exp()
        return not wealth >= rich

    with precision(64):
        return Fraction(bisect_left(range(_GRID + 1), True, lo=1, key=survives) - 1, _GRID)
