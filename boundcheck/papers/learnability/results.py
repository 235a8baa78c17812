"""What `dims` returns."""

from dataclasses import dataclass, field
from typing import Literal

from boundcheck.papers.learnability.brackets import Basis
from boundcheck.papers.learnability.classes import Label
from boundcheck.runtime.display import Displayed

Stop = Literal["timeout", "interrupt", "memory"]


@dataclass(frozen=True)
class Realisation:
    """One row of a shattered table.

    `pattern[i]` is True where the hypothesis gives the i-th point its (first) witness label. `labels`
    is what it gives there; for AG and AN that is on the whole neighbourhood, or None (⊥) if it varies.
    For Littlestone a row is a path of the tree, and `points` are those along it.
    """

    pattern: tuple[bool, ...]
    hypothesis: int | str
    labels: tuple[Label | None, ...]
    points: tuple[int | str, ...] = field(default=(), repr=False)


@dataclass(frozen=True)
class Dimension:
    """`low <= dimension <= high`, with `low` shattered points, and what the upper side rests on.

    `labels` holds one label per point, or one pair per point for Natarajan and AN. Points and hypotheses
    are given by name, or by 0-based index where they have none.

    For DS, `labels` holds those that the pseudo-cube uses at each point. For Littlestone, `points` and `labels`
    hold the point and the pair at each node of the tree, level by level.
    """

    name: str
    low: int
    high: int
    basis: Basis
    points: tuple[int | str, ...]
    labels: tuple[Label | tuple[Label, ...], ...]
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
