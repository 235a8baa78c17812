"""Definitions 3 to 7 of *On Robust Multiclass Learnability*, transcribed. Slow, and meant to be read.

A *choice* gives each point of a set the label f(x), or the pair f1(x), f2(x). A *pattern* says which
points lie in the subset T. The set is shattered when, for some choice, every pattern is *realised*.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product

from boundcheck.papers.learnability.classes import HypothesisClass

Choice = Sequence[tuple[int, ...]]


@dataclass(frozen=True)
class Notion:
    title: str
    paired: bool  # two labels at each point, rather than one label against the rest
    adversarial: bool


NOTIONS = {
    "vc": Notion("VC", paired=False, adversarial=False),
    "graph": Notion("graph", paired=False, adversarial=False),
    "natarajan": Notion("Natarajan", paired=True, adversarial=False),
    "ag": Notion("AG", paired=False, adversarial=True),
    "an": Notion("AN", paired=True, adversarial=True),
}


def side(H: HypothesisClass, notion: Notion, g: Sequence[int], x: int, f: tuple[int, ...]) -> bool | None:
    """True if g does at x what a point of T asks, False if what a point outside T asks, else None."""
    reached = H.neighbours(x) if notion.adversarial else (x,)
    if all(g[z] == f[0] for z in reached):
        return True
    if notion.paired:
        return False if all(g[z] == f[1] for z in reached) else None
    return False


def patterns(size: int) -> Iterator[tuple[bool, ...]]:
    return product((True, False), repeat=size)


def pattern_of(
    H: HypothesisClass, notion: Notion, g: Sequence[int], points: Sequence[int], choice: Choice
) -> tuple[bool | None, ...]:
    return tuple(side(H, notion, g, x, f) for x, f in zip(points, choice, strict=True))


def choices(labels: int, notion: Notion, size: int) -> Iterator[Choice]:
    """Swapping f1 and f2 at a point only renames the patterns, so each pair is taken in one order."""
    return product(combinations(range(labels), 2 if notion.paired else 1), repeat=size)


def shatters(H: HypothesisClass, notion: Notion, points: Sequence[int]) -> bool:
    return any(
        {pattern_of(H, notion, g, points, choice) for g in H.table} >= set(patterns(len(points)))
        for choice in choices(len(H.labels), notion, len(points))
    )


def by_definition(H: HypothesisClass, name: str) -> int:
    """The size of the largest shattered set. Subsets of a shattered set are shattered."""
    size = 0
    while any(shatters(H, NOTIONS[name], points) for points in combinations(range(H.points), size + 1)):
        size += 1
    return size
