"""A search's witness becomes a result only once the definition has accepted it, on the class as it was given."""

from boundcheck.papers.learnability.brackets import Bracket, Found
from boundcheck.papers.learnability.classes import HypothesisClass, Label
from boundcheck.papers.learnability.cubes import cube_on
from boundcheck.papers.learnability.definition import (
    ALL_NOTIONS,
    Notion,
    is_pseudo_cube,
    path_in,
    pattern_of,
    patterns,
)
from boundcheck.papers.learnability.results import Dimension, Realisation

Witness = tuple[Found, list[Realisation]]


def certified(H: HypothesisClass, name: str, bracket: Bracket) -> Dimension:
    notion = ALL_NOTIONS[name]
    witness = {"set": _of_set, "cube": _of_cube, "tree": _of_tree}[notion.shape](H, notion, bracket)
    if witness is None or bracket.low > bracket.high:
        raise AssertionError(f"The {notion.title} witness fails its definition. This is a bug in boundcheck.")
    found, realisations = witness
    return Dimension(
        name=name,
        low=bracket.low,
        high=bracket.high,
        basis=bracket.basis,
        points=tuple(H.point_name(point) for point, _ in found),
        labels=tuple(tuple(H.labels[y] for y in f) if notion.paired else H.labels[f[0]] for _, f in found),
        realisations=tuple(realisations),
    )


def _of_set(H: HypothesisClass, notion: Notion, bracket: Bracket) -> Witness | None:
    """A hypothesis for every pattern."""
    found = [(point, codes if notion.paired else codes[:1]) for point, codes in sorted(bracket.found)]
    points, choice = [point for point, _ in found], [codes for _, codes in found]
    first: dict[tuple[bool | None, ...], int] = {}
    for row, g in enumerate(H.table):
        first.setdefault(pattern_of(H, notion, g, points, choice), row)
    if not first.keys() >= set(patterns(len(points))):
        return None

    def seen(row: int, point: int) -> Label | None:
        codes = {H.table[row][z] for z in (H.neighbours(point) if notion.adversarial else (point,))}
        return H.label(codes.pop()) if len(codes) == 1 else None

    return found, [
        Realisation(
            pattern, H.hypothesis_name(first[pattern]), tuple(seen(first[pattern], x) for x in points)
        )
        for pattern in patterns(len(points))
    ]


def _of_cube(H: HypothesisClass, _: Notion, bracket: Bracket) -> Witness | None:
    """A hypothesis for every labelling of a pseudo-cube."""
    found = sorted(bracket.found)
    cube = cube_on(H.table, found)
    first = {tuple(g[x] for x, _ in found): row for row, g in reversed(list(enumerate(H.table)))}
    if not is_pseudo_cube(cube) or not first.keys() >= set(cube):
        return None
    found = [(x, tuple(sorted({h[i] for h in cube}))) for i, (x, _) in enumerate(found)]
    return found, [
        Realisation(
            tuple(y == codes[0] for y, (_, codes) in zip(h, found, strict=True)),
            H.hypothesis_name(first[h]),
            tuple(map(H.label, h)),
        )
        for h in cube
    ]


def _of_tree(H: HypothesisClass, _: Notion, bracket: Bracket) -> Witness | None:
    """A hypothesis for every path."""
    tree, realisations = bracket.found, []
    if len(tree) != 2**bracket.low - 1 or not all(0 <= first < second for _, (first, second) in tree):
        return None
    for pattern in patterns(bracket.low):
        path = list(path_in(tree, pattern))
        row = next((row for row, g in enumerate(H.table) if all(g[x] == y for x, y in path)), None)
        if row is None:
            return None
        labels, points = tuple(H.label(y) for _, y in path), tuple(H.point_name(x) for x, _ in path)
        realisations.append(Realisation(pattern, H.hypothesis_name(row), labels, points))
    return tree, realisations
