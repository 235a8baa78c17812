"""Certificates from products of hypotheses and simple squares, weighted by linear programming."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import combinations, combinations_with_replacement, islice
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mpoly

from boundcheck.exact.rationals import to_fmpq
from boundcheck.runtime.budget import Budget
from boundcheck.search.floating import as_float
from boundcheck.search.prove.polynomials.systems import DENIAL, Monomial, Summand, System
from boundcheck.search.prove.polynomials.weights import weights

_MOST_COLUMNS = (150, 400, 1200, 4000)
LEVELS = len(_MOST_COLUMNS)


def by_products(system: System, level: int, budget: Budget) -> list[Summand] | None:
    """Level 0 is linear. Then come pairs and squares, multiples of the target, and longer products."""
    seeds = [Summand(places, system.one) for places in _products(system, level)]
    if level:
        signs = [(), *((place,) for place in system.others[: 8 * (level > 1)])]
        seeds += [Summand(places, root) for places in signs for root in _simple_roots(system)]
    values = [system.reduced(system.value(seed)) for seed in seeds]
    stated = [system.reduced(each.value) for each in system.hypotheses]
    wanted = dict.fromkeys(monomial for value in stated for monomial in value.monoms())
    if level > 1:  # room for a multiplier
        steps = [step for step in _multipliers(system, level) if any(step)]
        wanted |= dict.fromkeys(_shifted(stated[DENIAL].monoms(), steps))
    wanted |= dict.fromkeys([(0,) * len(system.unknowns)])
    found = list(zip(seeds, values, strict=True))
    found += islice(
        _multiples(system, found[:], list(wanted), level, budget), _MOST_COLUMNS[level] + len(wanted)
    )
    if level:
        binomials = islice(_binomial_squares(system, list(wanted), level), _MOST_COLUMNS[level])
        found += ((each, system.reduced(system.value(each))) for each in binomials)
    return weighted(system, found, budget)


def weighted(
    system: System, found: Sequence[tuple[Summand, fmpq_mpoly]], budget: Budget
) -> list[Summand] | None:
    """Multiples of some of the summands, which come with their reduced values, that make a contradiction."""
    budget.spend(sum(20 + 3 * len(value) for _, value in found))
    columns: list[dict[Any, fmpq]] = [
        {**value.to_dict(), "strict": fmpq(1)}
        if summand.root.is_constant() and system.is_strict(summand.places)
        else value.to_dict()
        for summand, value in found
    ]
    chosen = weights(columns, {"strict": fmpq(1)}, budget)
    return chosen and [replace(found[place][0], weight=weight) for place, weight in sorted(chosen.items())]  # type: ignore[return-value]


def _products(system: System, level: int) -> Iterator[tuple[int, ...]]:
    others = system.others
    degrees = [int(each.value.total_degree()) for each in system.hypotheses]
    highest = max(2, *degrees) + max(0, level - 1)
    yield from ((), (DENIAL,), *((place,) for place in others))
    for length in range(2, (1, 3, 4, 6)[level] + 1):
        longer = combinations_with_replacement([DENIAL] * (level > 1) + others, length)
        modest = (each for each in islice(longer, 3000) if sum(degrees[place] for place in each) <= highest)
        yield from islice(modest, _MOST_COLUMNS[level] // 8)


def _multipliers(system: System, level: int) -> list[Monomial]:
    size = len(system.unknowns)
    picks = (each for length in range(level) for each in combinations_with_replacement(range(size), length))
    return [tuple(each.count(place) for place in range(size)) for each in islice(picks, 30)]


def _shifted(monomials: Sequence[Monomial], steps: Sequence[Monomial]) -> Iterator[Monomial]:
    return (tuple(a + b for a, b in zip(each, step, strict=True)) for step in steps for each in monomials)


def _multiples(
    system: System,
    seeds: Iterable[tuple[Summand, fmpq_mpoly]],
    wanted: list[Monomial],
    level: int,
    budget: Budget,
) -> Iterator[tuple[Summand, fmpq_mpoly]]:
    """Each seed times the monomials of known sign that bring its summands among the wanted ones."""
    table = np.array(wanted, dtype=int).reshape(len(wanted), -1)
    unsigned = [place for place in range(len(system.unknowns)) if place not in system.signed]
    signs: dict[Monomial, tuple[Summand, fmpq_mpoly]] = {}
    for seed, value in seeds:
        if not value or (DENIAL in seed.places and level < 2) or len(value) * len(wanted) > 40_000:
            continue
        budget.spend(60 + len(value) * len(wanted) // 2)
        steps = (table[:, None] - np.array(value.monoms(), dtype=int)).reshape(len(wanted) * len(value), -1)
        steps = steps[(steps >= 0).all(axis=1) & steps.any(axis=1) & ~(steps[:, unsigned] % 2).any(axis=1)]
        counts: dict[Monomial, int] = {}
        for step in map(tuple, steps.tolist()):
            counts[step] = counts.get(step, 0) + 1
        for step, count in counts.items():
            if 2 * count >= len(value) or (level > 1 and len(value) <= 4):
                if step not in signs:
                    own = system.as_summand(step)
                    assert own
                    signs[step] = own, system.value(own)
                own, factor = signs[step]
                yield Summand(seed.places + own.places, seed.root * own.root), system.reduced(value * factor)


def _simple_roots(system: System) -> list[fmpq_mpoly]:
    """What a reader would think of squaring: differences of unknowns, and what completes a square."""
    used = [
        gen for gen, degree in zip(system.ring.gens(), system.target.degrees(), strict=True) if degree > 1
    ]
    roots = [one - other for one, other in combinations(used[:5], 2)]
    for value in (system.target, *(-each.value for each in system.hypotheses[1:] if len(each.value) > 1)):
        roots += [factor for factor, times in value.factor()[1] if times > 1 and len(factor) > 1]
        for place in range(len(system.unknowns)):
            if value.degrees()[place] == 2 and len(value) <= 30:
                slope = value.derivative(place)
                roots += [
                    factor for factor, _ in slope.factor()[1] if len(factor) > 1 and factor.degrees()[place]
                ]
                if (bend := slope.derivative(place)).is_constant():
                    value -= slope**2 / (2 * bend.leading_coefficient())
    return list({str(root / root.leading_coefficient()): root for root in roots}.values())


def _binomial_squares(system: System, wanted: list[Monomial], level: int) -> Iterator[Summand]:
    """The inequality of the means for two monomials whose geometric mean is wanted too."""
    known, coefficients = set(wanted), system.reduced(system.target).to_dict()
    alike: dict[Monomial, list[Monomial]] = {}
    for each in wanted:
        alike.setdefault(tuple(power % 2 for power in each), []).append(each)
    for one, other in islice((pair for group in alike.values() for pair in combinations(group, 2)), 20_000):
        middle = tuple((a + b) // 2 for a, b in zip(one, other, strict=True))
        shared = tuple(map(min, one, other))
        if (middle in known or len(wanted) <= 12) and (common := system.as_summand(shared)):
            left, right = (
                system.monomial([(a - b) // 2 for a, b in zip(each, shared, strict=True)])
                for each in (one, other)
            )
            ratios = {fmpq(1)}
            if (cross := coefficients.get(middle)) and level + (len(wanted) <= 12) > 1:
                ratios |= {abs(cross / 2 / coefficients[one])} if one in coefficients else set()
                ratios |= {abs(2 * coefficients[other] / cross)} if other in coefficients else set()
            signed = system.as_summand(middle)
            ways = (
                (1, -1)
                if signed is None
                else (
                    int(
                        (system.product(common.places) * left * right).leading_coefficient()
                        * system.product(signed.places).leading_coefficient()
                    ),
                )
            )
            for ratio in sorted(ratios):
                for way in ways:
                    yield Summand(common.places, common.root * (left - right * ratio * way))


def by_means(system: System, budget: Budget) -> list[Summand] | None:
    """Pay for each negative term of the target with pairs of terms whose geometric mean it is."""
    terms = {tuple(map(int, powers)): value for powers, value in system.target.terms()}
    signed = {powers: own for powers in terms if (own := system.as_summand(powers))}
    debts = [powers for powers, value in terms.items() if value < 0 or powers not in signed]
    if len(debts) * len(terms) > 40_000:
        return None
    budget.spend(2 * len(debts) * len(terms))
    found = [Summand((DENIAL,), system.one), *signed.values()]
    for middle in debts:
        pairs = ((one, tuple(2 * m - a for m, a in zip(middle, one, strict=True))) for one in signed)
        near = sorted(
            ((one, other) for one, other in pairs if one < other and other in signed),
            key=lambda pair: math.dist(*pair),
        )
        if not near:
            return None
        for one, other in near[: max(4, 300 // len(debts))]:
            shared = tuple(map(min, one, other))
            common = system.as_summand(shared)
            assert common
            left, right = (
                system.monomial([(a - b) // 2 for a, b in zip(each, shared, strict=True)])
                for each in (one, other)
            )
            balance = Fraction(math.sqrt(abs(as_float(terms[other] / terms[one]))))
            ratio = to_fmpq(
                balance.limit_denominator(3) if balance >= 1 else 1 / (1 / balance).limit_denominator(3)
            )
            way = 1 if terms[middle] < 0 else -1
            for times in (ratio, ratio * fmpq(3, 2), ratio * fmpq(2, 3)):
                found.append(Summand(common.places, common.root * (left * times.q - right * times.p * way)))
    return weighted(system, [(each, system.value(each)) for each in found], budget)
