"""Finite truncations of the paper's constructions.

The paper's points are balls that do not meet. Here a ball is a *cluster*: its centre, and the points of it
at which some hypothesis differs. U maps every point of a cluster to the whole cluster; U(z) = {z} would let
a single point be robustly given two labels, which no point inside a real ball can be.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations, product
from math import comb

from boundcheck.papers.learnability.classes import MAX_ENTRIES, HypothesisClass, Neighbours, require_entries
from boundcheck.runtime.errors import LimitError, require_integer

_LARGEST_SIZE = 64  # far beyond the limit on entries; it keeps the counting itself quick


def all_functions(n: int, k: int) -> HypothesisClass:
    """All k^n labellings of n points."""
    n, k = _size("n", n), require_integer("k", k, at_least=1)
    require_entries(min(k, MAX_ENTRIES + 1) ** n, n)
    return HypothesisClass(tuple(product(range(k), repeat=n)), tuple(range(k)))


def lemma1_class(m: int) -> HypothesisClass:
    """H_m alone: 3m clusters, and for each m of them a hypothesis wrong at a private point of each."""
    return _private_mistakes([_size("m", m)])


def theorem3_class(blocks: int) -> HypothesisClass:
    """H_1 ∪ … ∪ H_blocks, in which a hypothesis is also wrong at the centres of every other block."""
    return _private_mistakes(range(1, _size("blocks", blocks) + 1))


def theorem5_class(n: int, k: int) -> HypothesisClass:
    """All labellings of n points, against an adversary that can move any point to any other."""
    return replace(all_functions(n, k), perturbation=_whole_clusters([0] * n))


def theorem9_class(m: int) -> HypothesisClass:
    """As printed, on the 3m clusters that the proof uses: h_b is robust on cluster i exactly when b_i = 1."""
    return _shared_mistakes(all_functions(3 * _size("m", m), 2).table)


def theorem9_touching_class(m: int) -> HypothesisClass:
    """The printed class on 2m clusters, and on the centres x'_i = 2z_i - x_i of the balls that touch them at z_i.

    h_b is robustly 1 at x_i exactly when b_i = 1, and robustly 0 at x'_i exactly when b_i = 0.
    """
    count = 2 * _size("m", m)
    table = tuple((1,) * count + b + (0,) * count for b in all_functions(count, 2).table)
    centres, touching, outside = (range(start * count, (start + 1) * count) for start in range(3))
    balls = (
        *zip(centres, touching, strict=True),
        *zip(centres, touching, outside, strict=True),
        *zip(touching, outside, strict=True),
    )
    return HypothesisClass(table, (0, 1), balls)


def theorem9_repaired_class(blocks: int) -> HypothesisClass:
    """Blocks of 3m clusters for m = 1 … blocks. Each b has m zeros in its own, and only zeros elsewhere."""
    sizes = range(1, _size("blocks", blocks) + 1)
    clusters = _clusters(sizes)
    require_entries(sum(comb(3 * m, m) for m in sizes), 2 * len(clusters))
    return _shared_mistakes(
        [[int(own == m and i not in b) for own, i in clusters] for m, b in _members(sizes)]
    )


def _size(name: str, value: int) -> int:
    size = require_integer(name, value, at_least=1)
    if size > _LARGEST_SIZE:
        raise LimitError(f"A class with {name} above {_LARGEST_SIZE} is too large to write out.")
    return size


def _clusters(sizes: Iterable[int]) -> list[tuple[int, int]]:
    return [(m, i) for m in sizes for i in range(3 * m)]


def _members(sizes: Iterable[int]) -> list[tuple[int, tuple[int, ...]]]:
    """A block, and the m of its clusters on which the hypothesis is not robust."""
    return [(m, b) for m in sizes for b in combinations(range(3 * m), m)]


def _whole_clusters(cluster_of: Sequence[object]) -> Neighbours:
    members = {c: tuple(x for x, other in enumerate(cluster_of) if other == c) for c in set(cluster_of)}
    return tuple(members[cluster] for cluster in cluster_of)


def _private_mistakes(sizes: Sequence[int]) -> HypothesisClass:
    counts = {m: comb(3 * m, m) for m in sizes}
    require_entries(sum(counts.values()), sum((3 + count) * m for m, count in counts.items()))
    members, centres = _members(sizes), _clusters(sizes)
    private = [(m, i, row) for row, (m, b) in enumerate(members) for i in b]
    table = tuple(
        (*(int(own == m) for own, _ in centres), *(int(owner != row) for _, _, owner in private))
        for row, (m, _) in enumerate(members)
    )
    return HypothesisClass(table, (-1, 1), _whole_clusters([*centres, *(point[:2] for point in private)]))


def _shared_mistakes(sequences: Sequence[Sequence[int]]) -> HypothesisClass:
    """The centres x_i, all labelled 1, and then the points z_i, labelled b_i."""
    count = len(sequences[0])
    require_entries(len(sequences), 2 * count)
    table = tuple((1,) * count + tuple(b) for b in sequences)
    return HypothesisClass(table, (0, 1), _whole_clusters([*range(count)] * 2))
