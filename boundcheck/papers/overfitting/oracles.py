"""Oracles: how the features of a test set turn a classifier's labels into robust predictions.

A *layout* is all that matters about the features: for each test point, the points whose labels appear in
its ball. The prediction there is their label if they agree, and ⊥ if they differ or there are none.
Whether a query may abstain is one of the game's rules, and combines with any oracle.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate, product
from math import lcm, prod
from random import Random

import numpy as np
from numpy.typing import NDArray

from boundcheck.papers.overfitting.game import BOTTOM, Labels
from boundcheck.papers.overfitting.geometry import Support

Layout = tuple[frozenset[int], ...]


@dataclass(frozen=True)
class Oracle:
    """Each test point is of a random kind, independently, and the kinds fix the layout.

    Separated points are all robust. A mask makes each robust with chance `mask`. On a `support`, a point's
    kind is its place.
    """

    mask: Fraction = Fraction(1)
    support: Support | None = None

    @property
    def name(self) -> str:
        return "geometric" if self.support else "separated" if self.mask == 1 else "mask"

    @property
    def kinds(self) -> Sequence[Fraction]:
        if self.support:
            return self.support.mass
        return [self.mask] if self.mask == 1 else [self.mask, 1 - self.mask]

    def layout(self, kinds: Sequence[int]) -> Layout:
        if self.support:
            owners = self.support.owners(kinds)
            return tuple(owners[kind] for kind in kinds)
        return tuple(frozenset() if kind else frozenset([point]) for point, kind in enumerate(kinds))

    def layouts(self, n: int) -> dict[Layout, Fraction]:
        """Every possible layout, with its probability."""
        chances = self.kinds
        law: dict[Layout, Fraction] = defaultdict(Fraction)
        for kinds in product([kind for kind, chance in enumerate(chances) if chance], repeat=n):
            law[self.layout(kinds)] += prod(chances[kind] for kind in kinds)
        return law

    def draw(self, n: int, coins: Random) -> Layout:
        scale = lcm(*(chance.denominator for chance in self.kinds))
        ends = [int(end * scale) for end in accumulate(self.kinds)]
        throws = (coins.randrange(scale) for _ in range(n))
        return self.layout([sum(throw >= end for end in ends) for throw in throws])


class Corruption:
    """The paper's κ, for several layouts at once."""

    def __init__(self, layouts: Sequence[Layout]) -> None:
        width = max(1, *(len(owners) for layout in layouts for owners in layout))
        # Rows are padded by repetition. The index -1 reads the ⊥ that is appended to the labels.
        self._owners = np.array(
            [[([*owners] * width or [-1] * width)[:width] for owners in layout] for layout in layouts]
        )

    def __call__(self, labels: Labels) -> NDArray[np.int64]:
        """The robust predictions: a row for each layout."""
        seen: NDArray[np.int64] = np.append(labels, BOTTOM)[self._owners]
        if seen.shape[2] == 1:
            return seen[:, :, 0]
        return np.where((seen == seen[:, :, :1]).all(axis=2), seen[:, :, 0], BOTTOM)
