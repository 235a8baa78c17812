"""Definitions 3 to 7 of *On Robust Multiclass Learnability*, and the DS and Littlestone dimensions, transcribed.
Slow, and meant to be read.

A *choice* gives each point of a set the label f(x), or the pair f1(x), f2(x). A *pattern* says which
points lie in the subset T. The set is shattered when, for some choice, every pattern is *realised*.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, count, product

from boundcheck.papers.learnability.brackets import Found, Shape
from boundcheck.papers.learnability.classes import NO_LABEL, HypothesisClass

Choice = Sequence[tuple[int, ...]]


@dataclass(frozen=True)
class Notion:
    title: str
    paired: bool  # two labels at each point, rather than one label against the rest
    adversarial: bool
    shape: Shape = "set"


NOTIONS = {
    "vc": Notion("VC", paired=False, adversarial=False),
    "graph": Notion("graph", paired=False, adversarial=False),
    "natarajan": Notion("Natarajan", paired=True, adversarial=False),
    "ag": Notion("AG", paired=False, adversarial=True),
    "an": Notion("AN", paired=True, adversarial=True),
}
ALL_NOTIONS = NOTIONS | {
    "ds": Notion("DS", paired=True, adversarial=False, shape="cube"),
    "littlestone": Notion("Littlestone", paired=True, adversarial=False, shape="tree"),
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


def has_neighbours(h: Sequence[int], others: Collection[Sequence[int]]) -> bool:
    """At each place, does one of the others differ from h there and nowhere else?"""
    differences = {tuple(i for i in range(len(h)) if g[i] != h[i]) for g in others}
    return all((i,) in differences for i in range(len(h)))


def is_pseudo_cube(labellings: Collection[Sequence[int]]) -> bool:
    return bool(labellings) and all(NO_LABEL not in h and has_neighbours(h, labellings) for h in labellings)


def path_in(tree: Found, pattern: Sequence[bool]) -> Iterator[tuple[int, int]]:
    """The points and labels along a path. Node i has the children 2i + 1 and 2i + 2, and True leads to the first."""
    node = 0
    for first in pattern:
        point, labels = tree[node]
        yield point, labels[not first]
        node = 2 * node + 2 - first


def shatters_a_tree(rows: Sequence[Sequence[int]], labels: int, depth: int) -> bool:
    if depth == 0 or not rows:
        return bool(rows)
    return any(
        all(shatters_a_tree([g for g in rows if g[x] == y], labels, depth - 1) for y in pair)
        for x in range(len(rows[0]))
        for pair in combinations(range(labels), 2)
    )


def shatters(H: HypothesisClass, notion: Notion, points: Sequence[int]) -> bool:
    if notion.shape == "cube":  # a labelling without all its neighbours is in no pseudo-cube
        left = {h for g in H.table if NO_LABEL not in (h := tuple(g[x] for x in points))}
        while left and not is_pseudo_cube(left):
            left = {h for h in left if has_neighbours(h, left)}
        return bool(left)
    return any(
        {pattern_of(H, notion, g, points, choice) for g in H.table} >= set(patterns(len(points)))
        for choice in choices(len(H.labels), notion, len(points))
    )


def by_definition(H: HypothesisClass, name: str) -> int:
    """The size of the largest shattered set or tree. Subsets of a shattered set are shattered."""
    size, notion = 0, ALL_NOTIONS[name]
    if notion.shape == "tree":
        return next(depth for depth in count() if not shatters_a_tree(H.table, len(H.labels), depth + 1))
    while any(shatters(H, notion, points) for points in combinations(range(H.points), size + 1)):
        size += 1
    return size
