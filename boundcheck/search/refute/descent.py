"""Local minimisation without derivatives, of functions that may have walls, steps and flat stretches."""

import math
from collections.abc import Callable, Sequence

Vector = list[float]

_GOLDEN = (3 - math.sqrt(5)) / 2
_MOST_STEPS = 60
_SHORTEST = 1e-14


def line_minimum(
    height: Callable[[float], float], start: float, step: float, reach: tuple[float, float], tolerance: float
) -> tuple[float, float]:
    """A local minimum of `height` near 0, where it is `start`, as (place, height).

    It stops once the minimum cannot be much lower, by `tolerance` of its size, than the best so far. So
    only a minimum that comes near 0 is pursued to many digits.
    """
    best = (0.0, start)
    ends = []
    for way, limit in ((1, reach[1]), (-1, reach[0])):
        stride, behind, end = step, best, best
        while way * (limit - end[0]) > 0:
            place = end[0] + way * min(stride, way * (limit - end[0]))
            end = (place, height(place))
            if end[1] > best[1] or (end[1] == best[1] and (best[0] or stride > 30 * step)):
                break
            if end[1] < best[1]:
                behind, best = best, end
            stride *= 2.5
        ends.append(end)
        if best[0]:
            ends = [behind, end]
            break
    left, right = sorted(ends)
    return _narrowed(height, left, best, right, tolerance) if left[0] < best[0] < right[0] else best


def _narrowed(
    height: Callable[[float], float],
    left: tuple[float, float],
    best: tuple[float, float],
    right: tuple[float, float],
    tolerance: float,
) -> tuple[float, float]:
    """Parabolas through the bracket, and golden sections when those are slow."""
    widths = [math.inf, math.inf]
    for _ in range(_MOST_STEPS):
        before, after = best[0] - left[0], right[0] - best[0]
        fall, rise = left[1] - best[1], right[1] - best[1]
        if min(before, after) <= _SHORTEST * (1 + abs(best[0])):
            break
        if max(fall * after / before, rise * before / after) <= tolerance * abs(best[1]):
            break  # a convex function stays above its chords' extensions
        longer = after if after > before else -before
        move = _GOLDEN * longer
        if before + after < widths[-2] / 2 and 0 < (weight := fall * after + rise * before) < math.inf:
            move = (fall * after**2 - rise * before**2) / (2 * weight)
            if abs(move) < abs(longer) / 200:  # step just past the minimum, to bring the far end in
                move = math.copysign(max(2 * abs(move), min(before, after, abs(longer) / 200)), longer)
        widths.append(before + after)
        trial = (best[0] + move, height(best[0] + move))
        if trial[1] < best[1]:
            left, best, right = (best, trial, right) if move > 0 else (left, trial, best)
        elif move > 0:
            right = trial
        else:
            left = trial
    return best


def minimum(
    height: Callable[[Vector], float],
    start: Vector,
    free: Sequence[int],
    *,
    reach: float,
    rounds: int,
    tolerance: float,
) -> tuple[Vector, float]:
    """Powell's method on the `free` places of a vector, which stay within `reach` of 0."""
    here, value = list(start), height(start)
    axes = [[float(place == axis) for place in range(len(start))] for axis in free]
    learnt: list[Vector] = []
    steps = [0.7] * len(axes)

    def slide(direction: Vector, step: float) -> float:
        nonlocal here, value
        origin = here

        def moved(t: float) -> Vector:
            return [x + t * d if d else x for x, d in zip(origin, direction, strict=True)]

        room = [
            sorted(((-reach - x) / d, (reach - x) / d)) for x, d in zip(origin, direction, strict=True) if d
        ]
        limits = (min(0.0, max(low for low, _ in room)), max(0.0, min(high for _, high in room)))
        t, value = line_minimum(lambda t: height(moved(t)), value, step, limits, tolerance)
        here = moved(t)
        return abs(t)

    for _ in range(rounds if len(free) > 1 else 1):
        origin, before = here, value
        for place, axis in enumerate(axes):
            steps[place] = min(2.0, max(slide(axis, steps[place]), steps[place] / 4))
        for direction in learnt:
            slide(direction, 0.5)
        if not before - value > tolerance * abs(value):
            break
        net = [here[place] - origin[place] if place in free else 0.0 for place in range(len(start))]
        if sum(map(bool, net)) > 1:
            slide(net, 0.5)
            learnt = [*learnt, net][1 - len(free) :]
    return here, value


def floor_minimum(
    height: Callable[[Vector], float],
    start: Vector,
    free: Sequence[int],
    *,
    reach: float,
    rounds: int,
    tolerance: float,
) -> tuple[Vector, float]:
    """As `minimum`, with the last free place minimised afresh at every step.

    That is slower, but follows a curved wall or valley, on which Powell's method stalls.
    """
    inner = free[-1]
    best = (list(start), height(start))

    def along_floor(outer: Vector) -> float:
        nonlocal best
        here = [*outer[:inner], best[0][inner], *outer[inner + 1 :]]
        found = minimum(height, here, [inner], reach=reach, rounds=1, tolerance=tolerance / 3)
        best = min(best, found, key=lambda pair: pair[1])
        return found[1]

    minimum(along_floor, start, free[:-1], reach=reach, rounds=min(rounds, 2), tolerance=tolerance)
    return best
