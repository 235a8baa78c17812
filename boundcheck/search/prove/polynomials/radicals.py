"""Moves that trade a sum of roots for a rational function.

Two terms are compared by their powers. For more, write the claim as y_1 + … + y_n <= 1 or >= 1, where each y_i^k is
rational. For any t_i > 0 that add up to 1, the inequality of the means puts y_i below (y_i^k/t_i^(k-1) + (k-1) t_i)/k,
and above ((k+1) t_i - t_i^(k+1)/y_i^k)/k. Added up, these are the inequalities of Cauchy–Schwarz and Hölder with the
weights t_i. Simple weights are tried at sample points, and those that lose too much are dropped.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice, permutations, product

import numpy as np

from boundcheck.algebra.context import Fact
from boundcheck.algebra.enclosures import NOT_NEGATIVE, ZERO
from boundcheck.algebra.term_trees import term_tree
from boundcheck.algebra.terms import Term, total, variable
from boundcheck.algebra.terms import product as product_of
from boundcheck.kernel.goals import Goal
from boundcheck.kernel.rules.polynomials import renamed
from boundcheck.language.tree import Expr, fresh_name, number, op
from boundcheck.runtime.budget import Budget
from boundcheck.search.prove import shapes
from boundcheck.search.prove.plans import (
    DEAD_ENDS,
    Plan,
    Sketch,
    chain,
    compared,
    samples,
    sketch,
    split,
    stated,
    with_sign,
)
from boundcheck.search.prove.samples import Floats, Samples

Renaming = Mapping[str, str]
_POINTS = 600


def ways(goal: Goal, effort: int, budget: Budget) -> Iterator[Sketch | None]:
    term = goal.inequality.term
    roots = [atom for atom in term.atoms if atom.kind == "root"]
    order = math.lcm(*(atom.order for atom in roots))
    groups = shapes.grouped(term, roots)
    if plan := _naming(goal):
        yield sketch(goal, plan, budget)
        return
    if len(groups) > 2 and order <= 4:
        for plan in islice(_by_weights(goal, order, budget), (2, 3, 5)[effort]):
            yield sketch(goal, plan, budget)
    for root in roots[-1:] if len(groups) == 2 or (order == 2 and len(roots) <= 3) else ():
        one = groups[0] if len(groups) == 2 else shapes.grouped(term, [root])[0]
        yield sketch(goal, _by_powers(goal, one, order), budget)


def _by_powers(goal: Goal, one: Term, order: int) -> Plan:
    """Compare the powers of a part of the target and of minus the rest, once their signs are known."""
    other = goal.inequality.term - one
    for part in (one, other):
        if samples(goal).seen(part) >= {1, -1} and goal.context.signs(part) >= {1, -1}:
            return split(Fact(part, NOT_NEGATIVE))
    larger, smaller = (one, other) if samples(goal).direction(one) == 1 else (other, one)
    if samples(goal).direction(smaller) == 1:
        return Plan("summands", (stated(Fact(larger, goal.inequality.signs)),))
    return Plan("powers", (term_tree(larger), number(order)))


def _naming(goal: Goal) -> Plan | None:
    """Where all roots are of variables, each of those is a power of a new variable."""
    roots = [atom for atom in goal.inequality.term.all_atoms if atom.kind == "root"]
    if not all(atom.args[0].atom and atom.args[0].atom.kind == "var" for atom in roots):
        return None
    plan, taken = None, set(goal.variables)
    for atom in roots:
        (old,), new = atom.variables, fresh_name("r", taken)
        taken.add(new)
        # Twice the root is no atom, so that `define` keeps the equation.
        equation = compared(old, "==", (variable(new) * 2) ** atom.order)
        step = Plan("define", (compared(new, "==", atom.term / 2),))
        plan = chain(plan, step, Plan("have", (equation,)), Plan("eliminate", (equation,)))
    return plan


def _by_weights(goal: Goal, order: int, budget: Budget) -> Iterator[Plan]:
    term, points = goal.inequality.term, _cloud(goal)
    groups = shapes.grouped(term, [atom for atom in term.atoms if atom.kind == "root"])
    signs = [points.direction(group) for group in groups]
    way = next((way for way in (1, -1) if signs.count(way) == 1 and signs.count(-way) == len(signs) - 1), 0)
    if not way or points.count < 20:
        return
    lone = groups[signs.index(way)] * way
    parts = [group * -way / lone for group in groups if group != lone * way]
    if (turn := _turn(parts, order)) is None:
        return
    powers = [parts[0] ** order]
    for _ in parts[1:]:
        powers.append(renamed(powers[-1], turn))
    parts.sort(key=lambda part: powers.index(part**order))
    for weight in _weights(points, parts, powers[0], turn, order, way, budget):
        own = [weight]
        for _ in parts[1:]:
            own.append(renamed(own[-1], turn))
        try:
            yield _means(goal, lone, parts, own, order, way)
        except DEAD_ENDS:
            continue


def _turn(parts: Sequence[Term], order: int) -> Renaming | None:
    """A renaming of the variables that takes each part to another, in one cycle."""
    powers = [part**order for part in parts]
    names = sorted(frozenset[str]().union(*(part.variables for part in parts)))
    for image in islice(permutations(names), 1, 120):
        turn, orbit = dict(zip(names, image, strict=True)), [powers[0]]
        while len(orbit) <= len(parts) and (following := renamed(orbit[-1], turn)) in powers:
            orbit.append(following)
        if len(orbit) > len(parts) == len(set(orbit)):
            return turn
    return None


def _weights(
    points: Samples, parts: Sequence[Term], power: Term, turn: Renaming, order: int, way: int, budget: Budget
) -> Iterator[Term]:
    """The first part's weight: some of its factors times a form of degree 1 or 2. Low degrees come first."""
    names = sorted(turn)
    turned = [points]
    for _ in parts[1:]:
        turned.append(Samples({name: turned[-1].points[turn[name]] for name in names}, points.count))
    sizes = np.array([points.value(part) for part in parts])
    factors = [(f, n) for f, n in power.factors()[1] if renamed(f, turn) != f and points.direction(f) == 1][
        :4
    ]
    choices = product(*((0, 1) if n > 0 else (0, -1) if way == 1 else (0,) for _, n in factors))
    prefixes = [product_of(f**n for (f, _), n in zip(factors, each, strict=True)) for each in choices]
    linear = [variable(name) for name in names]
    square = [one * other for place, one in enumerate(linear) for other in linear[place:]]
    found = []
    for rank, (prefix, basis) in enumerate(product(prefixes, ([Term.of(1)], linear, square))):
        if len(basis) <= 6:
            values = np.array([[each.value(prefix * part) for part in basis] for each in turned])
            budget.spend(3000 * len(basis))
            if (row := _best_row(values, sizes, order, way)) is not None:
                form = total(part * int(times) for part, times in zip(basis, row, strict=True))
                degree = int(
                    form.top.total_degree() + prefix.top.total_degree() + 2 * prefix.bottom.total_degree()
                )
                found.append((degree + (way == 1) * int(form.top.total_degree()), rank, prefix * form))
    return (weight for *_, weight in sorted(found, key=lambda each: each[:2]))


def _best_row(values: Floats, sizes: Floats, order: int, way: int) -> Floats | None:
    """Small coefficients with which the bound holds at every point. `values` is by part, monomial and point."""
    rows = _rows(values.shape[1])
    for count in (12, 60, 240, None):
        with np.errstate(all="ignore"):
            weights = np.einsum("rm,pmx->rpx", rows, values[..., :count])
            shares = weights / weights.sum(axis=1, keepdims=True)
            ratios = (sizes[:, :count] / shares) ** (order * way)
            excess = (shares * ratios).sum(axis=1) - 1
        rows = rows[~(excess > 1e-11).any(axis=1)][: 8000 // (count or 200)]
        if not len(rows):
            return None
    best: Floats = rows[0]
    return best


@lru_cache
def _rows(length: int) -> Floats:
    steps = {1: (1,), 2: range(13), 3: (*range(11), 12, 15, 20), 4: range(7)}.get(length, (0, 1, 2, 4))
    return np.array(
        sorted((row for row in product(steps, repeat=length) if math.gcd(*row) == 1), key=sum), dtype=float
    )


def _means(
    goal: Goal, lone: Term, parts: Sequence[Term], weights: Sequence[Term], order: int, way: int
) -> Plan:
    """The bound is shown first. It differs from the target by one square for each part."""
    whole, target = total(weights), goal.inequality
    bound, summands = Term.of(1), list[Expr]()
    for part, weight in zip(parts, weights, strict=True):
        share = weight / whole
        bound -= share * (part**order / share**order) ** way
        y, t = term_tree(part), op("/", term_tree(weight), term_tree(whole))
        high, low = (y, t) if way == 1 else (t, y)
        top = order - 2 if way == 1 else order - 1
        rest = (_product(number(n + 1), *[high] * (top - n), *[low] * n) for n in range(top + 1))
        gap = op("^", op("+", y, op("neg", t)), number(2))
        summands.append(op("/", op("*", gap, op("+", *rest)), op("^", low, number(top + 1))))
    known = Fact(bound, target.signs)
    multiplier = op("/", number(order), term_tree(lone))
    edges = [*weights, lone] if way == 1 else [*parts, whole, lone]
    signs = (with_sign(goal, edge, 1, strict=True) for edge in edges)
    return chain(
        *signs, Plan("have", (stated(known),)), Plan("combination", (multiplier, term_tree(bound), *summands))
    )


def _product(*factors: Expr) -> Expr:
    return op("*", *([factor for factor in factors if factor != number(1)] or factors[:1]))


@lru_cache(maxsize=16)
def _cloud(goal: Goal) -> Samples:
    """The region's samples, and more near where variables are equal or small, as bounds are tight there."""
    known, random = samples(goal), np.random.default_rng(0)
    names = sorted(known.points)
    spread = 10 ** random.uniform(-2, 0.8, _POINTS)
    logs = random.normal(size=(len(names), _POINTS)) * spread
    logs[0] -= random.exponential(5, _POINTS) * (random.random(_POINTS) < 0.3)
    logs = random.permuted(logs, axis=0)
    equations = [fact.term for fact in goal.context.facts if fact.signs == ZERO]
    low, high = np.full(_POINTS, -20.0), np.full(_POINTS, 20.0)

    def at(shift: Floats) -> Samples:
        return Samples(dict(zip(names, np.exp(logs + shift), strict=True)), _POINTS)

    for equation in equations[:1]:  # each point moves along its ray
        start = np.sign(at(low).value(equation))
        for _ in range(56):
            before = np.sign(at(middle := (low + high) / 2).value(equation)) == start
            low, high = np.where(before, middle, low), np.where(before, high, middle)
    near = at(low if equations else random.normal(size=_POINTS))
    kept = np.ones(_POINTS, dtype=bool)
    for fact in goal.context.facts:
        kept &= abs(near.value(fact.term)) < 1e-12 if fact.signs == ZERO else ~near.failing(fact)
    points = {name: np.concatenate([near.points[name][kept], known.points[name]]) for name in names}
    return Samples(points, int(kept.sum()) + known.count)
