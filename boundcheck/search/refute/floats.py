"""A search in floating point, on thousands of points at once, for claims with many variables. It only proposes."""

from collections.abc import Callable, Iterator
from fractions import Fraction

import numpy as np

from boundcheck.claims.problem import Problem
from boundcheck.language.tree import Expr, Num, Op, drawn, walk
from boundcheck.runtime.budget import Budget
from boundcheck.search.floating import Array, Floats, NoFloats
from boundcheck.search.refute.margins import without_not

_POINTS = 600
_KEPT = 40
_CLEAR = 1e-7
_SIMPLE = np.array([0, 1, -1, 0, 1, 2, -2, 0.5, 0.25, 3, 0.1, 0.9, 10, 0.01])


def float_candidates(problem: Problem, budget: Budget, round_: int) -> Iterator[tuple[dict[str, str], bool]]:
    """Points that seem to be in the domain, each with whether the claim seems to fail there. Simple ones come first."""
    names, random = problem.variables, np.random.default_rng(round_)
    if not names:
        return
    show, assumptions = without_not(problem.show), list(map(without_not, problem.assumptions))
    whole = np.array([name in problem.integers for name in names])[:, None]
    work = 500 + 9 * sum(map(_cost, (show, *assumptions)))

    def heights(points: Array) -> Array:
        """Negative where the claim fails, and above 2 outside the domain."""
        budget.spend(work)
        floats, none = Floats(dict(zip(names, points, strict=True))), np.zeros(points.shape[1])
        with np.errstate(all="ignore"):
            missed = sum(
                (np.maximum(np.nan_to_num(floats.shortfall(each), nan=2), 0) for each in assumptions), none
            )
            return np.where(missed > 0, 2 + missed, np.nan_to_num(-floats.shortfall(show) + none, nan=1.5))

    try:
        points = _drawn(random, len(names))
        best, known = np.empty((len(names), 0)), np.empty(0)
        for generation in range(min(6 * 3**round_, 90)):
            points = np.where(whole, np.round(points), points)
            points, own = np.hstack([best, points]), np.concatenate([known, heights(points)])
            if generation == 0 and (own < 2).any():
                yield _texts(names, _simplest(points[:, own < 2])), False
            if (own < -_CLEAR).any():
                yield from (
                    (_texts(names, each), True)
                    for each in _rounded(_simplest(points[:, own < -_CLEAR]), heights)
                )
                return
            order = np.argsort(np.where(abs(own) < 1e-9, 0.5, own))[:_KEPT]  # a tie leads nowhere
            best, known = points[:, order], own[order]
            with np.errstate(all="ignore"):
                points = _offspring(random, best)
        if known[0] < 2:
            yield _texts(names, best[:, 0]), False
    except NoFloats:
        return


def _cost(expr: Expr) -> int:
    """Equal parts are worked out once."""
    parts = [part for part in set(walk(expr)) if isinstance(part, Op)]
    laws = (drawn(part.args[1])[0] for part in parts if part.name == "E" and len(part.args) == 2)
    if any(part.name in ("sum", "prod") for part in parts):
        return 30 * len(parts)
    repeats = max(
        (int(law.args[0].value.p) for law in laws if law.args and isinstance(law.args[0], Num)), default=0
    )
    return sum(len(part.args) for part in parts) * (1 + min(repeats, 64) // 2)


def _drawn(random: np.random.Generator, count: int) -> Array:
    shape = (count, _POINTS)
    simple = _SIMPLE[np.minimum(random.geometric(0.25, shape) - 1, len(_SIMPLE) - 1)]
    signs = np.where(random.random(_POINTS) < 0.5, 1, random.choice([-1, 1], shape))
    wide = signs * np.exp(random.normal(0, 1, shape) * random.choice([0.5, 2, 4], _POINTS))
    kinds = random.integers(0, 4, _POINTS)
    mixed = np.where(
        random.random(shape) < 0.5, abs(simple), random.random(shape) / random.choice([1, count], _POINTS)
    )
    return np.choose(kinds, [simple, wide, signs * random.random(shape), mixed])


def _offspring(random: np.random.Generator, best: Array) -> Array:
    """Differential evolution, with some coordinates scaled or made simple instead."""
    shape = (best.shape[0], _POINTS)
    base, one, other = (best[:, random.integers(0, best.shape[1], _POINTS)] for _ in range(3))
    moved = base + random.random(_POINTS) * (one - other)
    scaled = base * np.exp(random.normal(0, 1, shape) * random.choice([0.02, 0.2, 1.5], _POINTS))
    chosen = random.random(shape) < random.choice([1.5 / shape[0], 0.5, 1], _POINTS)
    changed = np.choose(
        random.integers(0, 4, _POINTS),
        [moved, scaled, _drawn(random, shape[0]), base + (scaled - base) * one],
    )
    return np.where(random.random(_POINTS) < 0.3, moved, np.where(chosen, changed, base))


def _simplest(points: Array) -> Array:
    cost = np.where(
        points == 0, 0, 1 + abs(np.log(abs(points) + 1e-300)) + 3 * (points * 4 % 1 != 0) + 0.5 * (points < 0)
    )
    return points[:, np.argmin(cost.sum(axis=0))]


def _rounded(point: Array, heights: Callable[[Array], Array]) -> Iterator[Array]:
    """One coordinate after another takes the simplest value at which the claim still fails."""
    start = point.copy()
    for place in [*range(len(point))] * 2:
        near = [float(Fraction(point[place]).limit_denominator(most)) for most in (1, 2, 4, 10, 100, 10**4)]
        options = np.array([0, 1, -1, 2, 0.5, *near])
        trials = np.repeat(point[:, None], len(options), axis=1)
        trials[place] = options
        if (failing := heights(trials) < -_CLEAR).any():
            point = trials[:, np.argmax(failing)]
    yield point
    yield start


def _texts(names: tuple[str, ...], point: Array) -> dict[str, str]:
    def exact(value: float) -> Fraction:
        simple = Fraction(value).limit_denominator(10**4)
        return simple if abs(float(simple) - value) <= 1e-14 * abs(value) else Fraction(f"{value:.10g}")

    return {name: str(exact(float(value))) for name, value in zip(names, point, strict=True)}
