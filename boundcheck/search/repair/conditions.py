"""Side conditions: comparisons between a claim's own quantities, and bounds on one variable."""

import contextlib
import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, islice, permutations, product

import numpy as np
from flint import arb, fmpq

from boundcheck.claims.elaboration import elaborate
from boundcheck.exact.enclosure import dyadic
from boundcheck.language.printing import to_text
from boundcheck.language.signatures import Kind
from boundcheck.language.tree import (
    OVER_INTEGERS,
    Expr,
    Num,
    Op,
    Var,
    conjuncts,
    names_in,
    number,
    op,
    operators,
    size_of,
    variables,
    walk,
)
from boundcheck.search.floating import Array
from boundcheck.search.refute.solving import hazards
from boundcheck.search.repair.drafts import Draft, exact, times
from boundcheck.search.repair.families import Family
from boundcheck.search.repair.proposals import Idea, Proposal
from boundcheck.search.repair.quantities import differences, factor_pairs, is_rearrangement, quantities
from boundcheck.search.repair.survey import FAILURES, Point, Survey

Choice = tuple[Expr, ...]
"""Conditions that differ only in strictness, the weakest first."""

_ZERO, _ONE = number(0), number(1)
_MOST_QUANTITIES = 12
_MOST_SCALED = 5
_MOST_BOUNDS = 6
_FEW_CASES = 12
_MOST_COMBINED = 4
_PLAIN_BOUNDS = ((">=", _ZERO), (">", _ZERO), ("<=", _ONE), ("<", _ONE), (">=", _ONE), (">=", number(-1)))
_LONGEST = 14
_PROPERTIES = ("convex", "concave", "increasing", "decreasing")


class Conditions:
    """A `brief` search optimises no bound. It also takes a rearrangement of the claim, if that is far shorter."""

    def __init__(self, draft: Draft, survey: Survey, *, brief: bool) -> None:
        self._draft, self._survey, self._problem, self._brief = draft, survey, survey.problem, brief
        self._show = draft.written_out(draft.show)
        self._comparisons = [each for _, each in draft.comparisons()]
        own = set(self._problem.variables) - {*self._problem.constants, *self._problem.parameters}
        self._variables = [Var(name) for name in self._problem.variables if name in own]
        self._longest = min(_LONGEST, max(3, size_of(self._show) * 3 // 5))

    def ideas(self) -> Iterator[Idea]:
        seen: set[Expr] = set()
        for rank, choice in self._choices():
            if choice[0] not in seen and self._is_simple(choice[0]):
                seen.add(choice[0])
                yield self._idea(choice, rank)
        yield self._combined()
        for _, bound in sorted(self._bounds(), key=lambda pair: pair[0])[:_MOST_BOUNDS]:
            yield bound

    def _is_simple(self, condition: Expr) -> bool:
        assert isinstance(condition, Op)
        core = condition.args[0] if condition.name == "forall" else condition
        if size_of(core) > self._longest + 2 * len(operators(core) & {"at"}) or not variables(exact(core)):
            return False
        if self._brief and 2 * size_of(condition) <= size_of(self._show):
            return True
        return len(condition.args) != 2 or not any(
            is_rearrangement(condition, written)
            for each in self._comparisons
            if isinstance(written := self._draft.written_out(each), Op)
        )

    def _choices(self) -> Iterator[tuple[float, Choice]]:
        """Each with what it adds to the distance: the less it is prompted by the claim, the more."""
        for hazard in hazards(exact(self._show)):
            if hazard.free <= set(self._problem.variables):
                yield 0.0, (op("!=", *hazard.args),) if hazard.name == "!=" else _both(">", *hazard.args)
        for x in self._variables:
            for end in (_ZERO, _ONE, *[number(2), Num(fmpq(1, 2))] * bool(self._problem.constants)):
                yield from ((0.0, choice) for choice in _either_way(x, end))
        for comparison in self._comparisons:
            written = self._draft.written_out(comparison)
            assert isinstance(written, Op)
            for pair, within in (
                each for own in (comparison, written) for each in differences(own.args[0], own.args[1])
            ):
                for choice in _either_way(*pair):
                    yield 0.0, tuple(op("forall", each, *within) for each in choice) if within else choice
            for pair in factor_pairs(written):
                yield from ((0.0, choice) for choice in _either_way(*pair))
        yield from ((0.0, choice) for choice in self._about_objects())
        parts = sorted(dict.fromkeys([*self._variables, *quantities(self._draft.show, 5)]), key=size_of)
        for pair in combinations([_ZERO, _ONE, *parts[:_MOST_QUANTITIES]], 2):
            yield from (
                (0.15, choice) for choice in _either_way(*pair[:: -1 if pair[0] in (_ZERO, _ONE) else 1])
            )

    def _about_objects(self) -> Iterator[Choice]:
        """Signs and order of the terms of sequences, ranges of random variables, and shapes of functions."""
        sorts = self._problem.sorts
        for part in dict.fromkeys(walk(self._problem.show)):
            if isinstance(part, Op) and part.name in OVER_INTEGERS:
                index, low, high = part.args[1:]
                names = [name for name in sorted(part.free) if name in sorts and sorts[name].term]
                terms = [op("at", Var(name), index) for name in names if sorts[name].term.numeric]  # type: ignore[union-attr]
                pairs = [*((term, end) for term in terms for end in (_ZERO, _ONE)), *combinations(terms, 2)]
                for choice in (choice for pair in pairs for choice in _either_way(*pair)):
                    yield tuple(op("forall", each, index, low, high) for each in choice)
                for term in terms:
                    yield (op("forall", _in_unit_interval(term), index, low, high),)
                    for choice in _either_way(term, op("at", term.args[0], op("+", index, _ONE))):  # type: ignore[union-attr]
                        yield (op("forall", choice[0], index, low, op("+", high, number(-1))),)
        for x in (Var(name) for names in self._problem.laws.values() for name in names):
            yield from (choice[:1] for end in (_ZERO, _ONE) for choice in _either_way(x, end))
            yield from ((_in_unit_interval(x),), (op("==", op("E", x), _ZERO),))
        for name, kind in sorts.items():
            if kind in (Kind.FUNCTION, Kind.FUNCTION_OF_VECTOR):
                yield from ((op(shape, Var(name)),) for shape in _PROPERTIES)
            elif kind is Kind.VECTOR:
                yield (op("<=", op("norm", Var(name)), _ONE),)
        vectors = [Var(name) for name, kind in sorts.items() if kind is Kind.VECTOR]
        for pair in islice(combinations(vectors, 2), 6):
            yield from _either_way(op("dot", *pair), _ZERO)

    def _elaborated(self, condition: Expr) -> tuple[Expr, ...] | None:
        """What the condition adds to the assumptions, as the provers see them."""
        tree = exact(self._draft.written_out(condition))
        if names_in(tree) <= set(self._problem.variables) and self._survey.can_evaluate(tree):
            return conjuncts(tree)
        self._survey.budget.spend(1500 + 60 * size_of(self._draft.tree))
        with contextlib.suppress(*FAILURES):
            problem = elaborate(self._draft.assuming(condition))
            if (problem.variables, problem.sorts) == (self._problem.variables, self._problem.sorts):
                return tuple(each for each in problem.assumptions if each not in self._problem.assumptions)
        return None

    def _proposal(self, condition: Expr, rank: float) -> Proposal | None:
        """None if the claim is known to fail under the condition."""
        holds = self._survey.holds
        if not (added := self._elaborated(condition)) or self._survey.admits_failure(op("and", *added)):
            return None
        kept = int((holds & self._survey.truths(op("and", *added))).sum())
        distance = rank + self._distance(size_of(condition), kept)
        match condition:
            case Op(">=", [Var(name), Num(least)]) if (
                name in self._problem.integers and 0 < least < 100 and kept
            ):
                distance = min(distance, 0.5 + int(least.ceil()) / 50)  # it loses only the first few of many
        text, claim = to_text(condition), self._draft.assuming(condition)
        match condition:
            case Op("<=", [Var(name), Num(most)]) if self._problem.integers == {name} and most < _FEW_CASES:
                claim = replace(claim, upto={name: str(most.floor())})
        return Proposal("condition", f"assume {text}", claim, distance, text)

    def _distance(self, size: int, kept: int) -> float:
        """A condition is near if it is short, and keeps most of the points at which the claim holds."""
        holding, known = int(self._survey.holds.sum()), len(self._survey.points)
        lost = 1 - kept / holding if holding else 0.5
        return 0.3 + 0.05 * size + 2.5 * lost + (0 < kept < known / 10) + 2 * (kept == 0 < known)

    def _idea(self, choice: Choice, rank: float) -> Idea:
        yield rank + 0.3 + 0.05 * size_of(choice[0])
        for place, condition in enumerate(choice):
            if proposal := self._proposal(condition, rank + 0.02 * place):
                yield proposal
                if self._proposal(condition, 0):  # no witness turned up, so a stricter one is no likelier
                    return

    def _combined(self) -> Idea:
        """Signs and unit bounds of several variables at once, as few as will do, and any hazard's."""
        yield 0.7
        survey = self._survey
        for _ in range(_MOST_COMBINED):
            offered = [op(name, x, end) for name, end in _PLAIN_BOUNDS for x in self._variables]
            offered += [
                each for each in hazards(exact(self._show)) if each.free <= set(self._problem.variables)
            ]
            left, kept, chosen = ~survey.holds, survey.holds, list[Expr]()
            while left.any() and len(chosen) < _MOST_COMBINED:
                gains = [_gain(survey.truths(each), left, kept) for each in offered]
                if not any(gains):
                    return
                chosen.append(offered[int(np.argmax(gains))])
                left, kept = left & survey.truths(chosen[-1]), kept & survey.truths(chosen[-1])
            for each in list(chosen):
                rest = [other for other in chosen if other != each]
                chosen = rest if rest and not survey.admits_failure(op("and", *rest)) else chosen
            if len(chosen) < 2 or not (proposal := self._proposal(condition := _conjunction(chosen), 0)):
                return
            long = len(variables(condition)) > 1 and size_of(condition) > size_of(self._show)
            if long or any(is_rearrangement(one, other) for one in chosen for other in self._comparisons):
                return
            yield proposal
            if self._proposal(condition, 0):
                return

    def _bounds(self) -> Iterator[tuple[float, Idea]]:
        """`x <= c*scale` and `x >= c*scale`, each with the distance that the known points suggest."""
        survey, holds = self._survey, self._survey.holds
        for x in self._variables if not holds.all() else ():
            signed = (survey.values(x) < 0).any() and (survey.values(x) > 0).any()
            for bounded, scale in product([x, op("abs", x)] if signed else [x], self._scales(x)):
                with np.errstate(all="ignore"):
                    below = survey.values(scale)
                    ratios = survey.values(bounded) / below
                if not (below > 0).all() or np.isnan(ratios).any():
                    continue
                for way in (1, -1):
                    edge = (way * ratios[~holds]).max()
                    kept = np.sort(way * ratios[holds & (way * ratios > edge) & np.isfinite(ratios)])
                    if math.isfinite(edge) and (scale == _ONE or (len(kept) and way * edge > 0)):
                        rank = 0.3 * (scale != _ONE) + 0.1 * (bounded != x)
                        distance = rank + self._distance(2 + size_of(scale), len(kept))
                        yield distance, self._bound(bounded, scale, way, way * edge, distance, rank)

    def _scales(self, x: Var) -> Iterator[Expr]:
        yield _ONE
        others = [y for y in self._variables if y != x][:_MOST_SCALED]
        for y in others:
            for power in (y, op("sqrt", y), op("^", y, number(2))):
                yield from (power, op("/", _ONE, power))
        for y, z in permutations(others, 2):
            yield op("/", y, z)
            if y.name < z.name:
                yield from (op("*", y, z), op("/", _ONE, op("*", y, z)))

    def _bound(self, x: Expr, scale: Expr, way: int, edge: float, distance: float, rank: float) -> Idea:
        """The larger `way*c` is, the less of the domain is left."""
        yield distance + 0.05
        c, problem, relation = self._draft.fresh("c"), self._problem, ">" if way > 0 else "<"
        (name,) = variables(x)
        whole = name in problem.integers

        def moved(point: Point, value: fmpq) -> Point | None:
            with contextlib.suppress(*FAILURES):
                end = value * problem.evaluator().value(scale, point)
                end = (
                    end if isinstance(end, fmpq) else dyadic((end.upper() if way > 0 else end.lower()).mid())
                )
                end = fmpq(end.ceil() if way > 0 else end.floor()) if whole else end
                mirrored = isinstance(x, Op) and problem.evaluator().sign(Var(name), point) < 0
                return {**point, name: -end if mirrored else end}
            return None

        start = dyadic(arb(edge))
        sizes = [
            abs(start) * fmpq(*share) for share in ((1, 1000), (1, 10), (1, 2), (9, 10), (1, 1), (10, 1))
        ]
        steps = sorted(
            {*sizes, *(abs(start) * 10**6, fmpq(1, 10), fmpq(1), fmpq(10), fmpq(1000))} - {fmpq(0)}
        )
        steps = [start + way * step for step in steps]
        if whole and scale == _ONE:
            steps = list(dict.fromkeys(fmpq((way * step).ceil() * way) for step in steps))
        else:
            start -= way * abs(start) / 10**9
        family = replace(
            problem,
            assumptions=(*problem.assumptions, op(relation + "=", x, times(c, scale))),
            variables=(*problem.variables, c.name),
            integers=problem.integers | ({c.name} if whole and scale == _ONE else set()),
        )
        for value in Family(
            self._survey, family, c.name, start, steps, moved=moved, optimise=not self._brief
        ).values():
            if value.tree is None:
                ratios = way * (self._survey.values(x) - float(arb(value.near)) * self._survey.values(scale))
                yield rank + self._distance(
                    2 + size_of(scale), int((self._survey.holds & (ratios > 0)).sum())
                )
            elif scale == _ONE or value.near > 0:
                choice = _both(relation, x, times(value.tree, scale))
                if self._is_simple(op(relation, x, times(Num(value.near), scale))):
                    yield from self._idea(choice if value.plain else choice[:1], rank + value.blemish)


def _both(relation: str, left: Expr, right: Expr) -> Choice:
    return op(relation[0] + "=", left, right), op(relation[0], left, right)


def _either_way(left: Expr, right: Expr) -> Iterator[Choice]:
    """What varies stands on the left, and the shorter of two that vary."""
    left, right = sorted((left, right), key=lambda side: (not variables(exact(side)), size_of(side)))
    yield from (_both(relation, left, right) for relation in "<>")


def _gain(truths: Array, failing: Array, holding: Array) -> float:
    """The failing points that a condition leaves out, against the others that it does."""
    return float((failing & ~truths).sum() / (5 + (holding & ~truths).sum()))


def _conjunction(conditions: list[Expr]) -> Expr:
    """Two bounds on one variable make a chain."""
    conditions = sorted(conditions, key=lambda each: (sorted(variables(each)), "<" in to_text(each)))
    match conditions:
        case [Op(">" | ">=" as relation, [x, low]), Op("<" | "<=", [same, _]) as upper] if x == same:
            return op("and", op(relation.replace(">", "<"), low, x), upper)
    return op("and", *conditions)


def _in_unit_interval(expr: Expr) -> Expr:
    return op("and", op("<=", _ZERO, expr), op("<=", expr, _ONE))
