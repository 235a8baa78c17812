"""The paper's three algorithms, as attacks. Its labels 1 and 2 are 0 and 1 here."""

from __future__ import annotations

from fractions import Fraction
from itertools import pairwise
from typing import TYPE_CHECKING

from flint import arb

from boundcheck.exact.enclosure import precision
from boundcheck.exact.rationals import to_fmpq
from boundcheck.runtime.errors import BoundcheckError, LimitError

if TYPE_CHECKING:
    from boundcheck.papers.overfitting.game import Game

_MAX_ASKED_LABELS = 10**7


def small(game: Game) -> list[int]:
    """A^small: Algorithm 1 for one query, and Algorithm 2 for more."""
    require_small(game.k, game.n)
    if game.k == 1:
        return [0 if game.ask([0] * game.n) * game.m >= game.n else 1] * game.n
    edges = block_edges(game.n, game.k - 1)
    answers = [game.ask([0] * edge + [1] * (game.n - edge)) for edge in edges]
    output: list[int] = []
    for (start, stop), (before, after) in zip(pairwise(edges), pairwise(answers), strict=True):
        output += [0 if after >= before else 1] * (stop - start)
    return output


def big(game: Game, t: int | None = None) -> list[int]:
    """A^big, Algorithm 3: ask random labels on the first t points, and keep those that scored best."""
    k, n, m = game.k, game.n, game.m
    t = attacked_points(k, n, m) if t is None else t
    require_big(k, n, m, t)
    if k * t > _MAX_ASKED_LABELS:
        raise LimitError(f"The big attack can be played with k·t up to {_MAX_ASKED_LABELS:,}.")
    asked = [_balanced_sequence(game) for _ in range(t)]
    rest = [None if game.abstain else 0] * (n - t)
    answers = [game.ask([*labels, *rest]) for labels in zip(*asked, strict=True)]
    output = []
    for sequence in asked:
        scores = [0] * m
        for label, answer in zip(sequence, answers, strict=True):
            scores[label] += answer
        best = max(scores)
        output.append(game.choose([label for label in range(m) if scores[label] == best]))
    return output + [0] * (n - t)


def _balanced_sequence(game: Game) -> list[int]:
    """k labels in which each appears k/m times, in a uniformly random order."""
    left = list(range(game.m)) * (game.k // game.m)
    sequence = []
    while left:
        sequence.append(game.choose(left))
        left.remove(sequence[-1])
    return sequence


def block_sizes(n: int, blocks: int) -> list[tuple[int, int]]:
    """Blocks as equal as possible, larger ones first: each size with the number of blocks that have it."""
    size, larger = divmod(n, blocks)
    return [(size + 1, larger)] * (larger > 0) + [(size, blocks - larger)]


def block_edges(n: int, blocks: int) -> list[int]:
    edges = [0]
    for size, count in block_sizes(n, blocks):
        edges += range(edges[-1] + size, edges[-1] + size * count + 1, size)
    return edges


def attacked_points(k: int, n: int, m: int, phi: Fraction = Fraction(1)) -> int:
    """Algorithm 3's t: min(n, floor(1 + Φ k/(9 ln m)))."""
    for bits in (64, 4096):
        with precision(bits):
            t = (1 + to_fmpq(phi) * k / (9 * arb(m).log())).min(arb(n)).floor().unique_fmpz()
        if t is not None:
            return int(t)
    raise LimitError("The default t is too close to an integer to round. Give t yourself.")


def require_small(k: int, n: int) -> None:
    if not 1 <= k <= n + 1:
        raise BoundcheckError(f"The small attack needs 1 <= k <= n + 1 = {n + 1}, not k = {k}.")


def require_big(k: int, n: int, m: int, t: int) -> None:
    if k < m or k % m:
        raise BoundcheckError(
            f"The big attack asks each label equally often, so m = {m} must divide k = {k}. "
            f"Try k = {max(m, k - k % m)}."
        )
    if not 1 <= t <= n:
        raise BoundcheckError(f"t counts the points attacked, so it must be from 1 to n = {n}, not {t}.")
