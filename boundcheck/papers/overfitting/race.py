"""The race attack. It is not the paper's, and its accuracy is known only by simulation.

It keeps v, the best linear estimate of each label's chance at each point, minus 1/m. Whatever is asked, an answer adds
about 1/m to |v|², and the gain is largest when all rows of v are equally long and each points at one label. So a point
whose best label leads clearly is *frozen*: it asks that label every time, and later answers hardly move it. The
others let their close labels race. The constants were tuned at k = 100, n = 10,000 and m = 10.
"""

from math import sqrt

import numpy as np
from numpy.typing import NDArray

from boundcheck.papers.overfitting.game import Game, Labels
from boundcheck.runtime.compiling import compiled
from boundcheck.runtime.errors import LimitError

Floats = NDArray[np.float64]

_MAX_QUERIES = 2000
_MAX_ENTRIES = 10**8
_NOTHING_NEW = 1e-6


def race(game: Game) -> Labels:
    k, n, m = game.k, game.n, game.m
    if k > _MAX_QUERIES or n * max(k, m) > _MAX_ENTRIES:
        raise LimitError(
            f"The race attack needs k up to {_MAX_QUERIES:,}, and n·k and n·m up to {_MAX_ENTRIES:,}."
        )
    coins = np.random.default_rng(game.choose(range(2**64)))
    estimate = Estimate(k, n, m)
    for asked in range(k):
        early = (1 - asked / k) ** 0.86
        unit = sqrt((estimate.square + (k - asked) / m) / n)  # how long a row of v will be in the end
        tops, seconds, leads = _standings(estimate.v)
        racing = 0.033 + 1.15 * early
        bar = float(np.quantile(leads, racing)) if racing < 1 else max(leads.max(), 1.2 * unit)
        query = _drawn(estimate.v, tops, seconds, leads, bar, unit * (0.007 + 0.123 * early), coins.random(n))
        estimate.learn(query, game.ask(query))
    best: Labels = estimate.v.argmax(axis=1)
    return best


class Estimate:
    """v is the shortest matrix with centred rows that accounts for every answer so far."""

    def __init__(self, k: int, n: int, m: int) -> None:
        self.v, self.square = np.zeros((n, m)), 0.0
        self._asked, self._count = np.zeros((n, k), dtype=np.uint32), 0
        self._basis = np.zeros((k, k))
        """Row i writes the i-th orthonormal direction as a combination of the centred queries."""

    def learn(self, query: Labels, answer: int) -> None:
        """Move v along the part of the query that is orthogonal to the earlier ones."""
        (n, m), count = self.v.shape, self._count
        self._asked[:, count] = query
        basis = self._basis[:count, :count]
        along = basis @ (_agreements(self._asked, count) - n / m)
        if (square := n - n / m - along @ along) > _NOTHING_NEW:
            direction = self._basis[count, : count + 1] = np.append(-along @ basis, 1) / sqrt(square)
            step = (answer - n / m - self.v[np.arange(n), query].sum()) / sqrt(square)
            _add_queries(self.v, self._asked, step * direction)
            self.square, self._count = self.square + step**2, count + 1


@compiled
def _agreements(asked: NDArray[np.uint32], last: int) -> NDArray[np.uint32]:
    counts = np.zeros(last, dtype=np.uint32)
    for point in range(len(asked)):
        row = asked[point]
        label = row[last]
        for earlier in range(last):
            counts[earlier] += row[earlier] == label
    return counts


@compiled
def _add_queries(v: Floats, asked: NDArray[np.uint32], weights: Floats) -> None:
    n, m = v.shape
    mean = 0.0
    for query in range(len(weights)):
        mean += weights[query] / m
    for point in range(n):
        for label in range(m):
            v[point, label] -= mean
        for query in range(len(weights)):
            v[point, asked[point, query]] += weights[query]


@compiled
def _standings(v: Floats) -> tuple[Labels, Floats, Floats]:
    """For each point: its top label, the second's value, and the top's lead."""
    n, m = v.shape
    tops, seconds, leads = np.empty(n, dtype=np.int64), np.empty(n), np.empty(n)
    for point in range(n):
        top, first, second = 0, v[point, 0], -np.inf
        for label in range(1, m):
            value = v[point, label]
            top = label if value > first else top
            first, second = max(first, value), max(second, min(first, value))
        tops[point], seconds[point], leads[point] = top, second, first - 0.69 * second
    return tops, seconds, leads


@compiled
def _drawn(
    v: Floats, tops: Labels, seconds: Floats, leads: Floats, bar: float, reach: float, coins: Floats
) -> Labels:
    """A point that leads by more than the bar asks its top label. Another draws among those near the second."""
    n, m = v.shape
    query, totals = np.empty(n, dtype=np.int64), np.empty(m)
    for point in range(n):
        query[point] = tops[point]
        if leads[point] > bar:
            continue
        total = 0.0
        for label in range(m):
            total += (label != tops[point]) * max(0.0, 1 - (seconds[point] - v[point, label]) / reach) ** 2
            totals[label] = total
        closeness = leads[point] / bar if bar > 0 else 0.0
        throw = coins[point] * (total + 0.5 * (1 + 0.125 * closeness**2 * total))
        if throw < total:
            query[point] = 0
            for label in range(m):
                query[point] += totals[label] <= throw
    return query
