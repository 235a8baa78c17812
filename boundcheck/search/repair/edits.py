"""Changes to the claim itself: a relation, a constant, a missing factor or term, a sign or an index."""

import contextlib
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, islice

import numpy as np
from flint import arb, fmpq

from boundcheck.algebra.terms import monomial
from boundcheck.claims.elaboration import elaborate
from boundcheck.claims.problem import Problem
from boundcheck.exact.enclosure import dyadic
from boundcheck.language.printing import to_text
from boundcheck.language.signatures import Kind as Sort
from boundcheck.language.tree import (
    ASYMPTOTIC,
    OVER_INTEGERS,
    Expr,
    Num,
    Op,
    Var,
    infinity,
    number,
    op,
    size_of,
    variables,
)
from boundcheck.search.refute.solving import solutions
from boundcheck.search.repair.drafts import (
    Draft,
    Place,
    exact,
    literal,
    negated,
    operands,
    part_at,
    parts,
    times,
)
from boundcheck.search.repair.families import Family, Value, closed_form
from boundcheck.search.repair.proposals import Idea, Kind, Proposal
from boundcheck.search.repair.quantities import Algebra, is_rearrangement
from boundcheck.search.repair.survey import FAILURES, Survey

Changes = Mapping[Place, Expr]

_ZERO, _ONE = number(0), number(1)
_WEAK = {"<": "<=", ">": ">="}
_STRICT = {"<=": "<", ">=": ">"}
_REVERSED = {"<": (">", ">="), "<=": (">=",), ">": ("<", "<="), ">=": ("<=",), "<~": (">~",), ">~": ("<~",)}
_RATIOS = (fmpq(1001, 1000), fmpq(11, 10), fmpq(2), fmpq(10), fmpq(1000))
_TERMS = (fmpq(1, 1000), fmpq(1, 10), fmpq(1), fmpq(10), fmpq(1000))
_SHIFTS = (1, 2, 4, 10)
_ARITHMETIC = ("+", "*", "/", "neg")
_COUNTS = ("factorial", "binomial", "at", "mod", "Binomial", "Multinomial", "Hypergeometric")
_TIGHT = 0.05
_MOST_PLACES = 12
_MOST_VARIABLES = 4


@dataclass(frozen=True)
class _Opening:
    """A number that an edit leaves open. With `start` for it, the claim is as it was."""

    kind: Kind
    changes: Callable[[Expr], Changes]
    text: Callable[[Expr], str]
    start: fmpq
    distance: float
    whole: bool = False
    is_trivial: Callable[[Expr], bool] = lambda _: False


class Edits:
    def __init__(self, draft: Draft, survey: Survey) -> None:
        self._draft, self._survey, self._problem = draft, survey, survey.problem
        self._comparisons = list(draft.comparisons())
        self._parts = list(parts(draft.tree))[1:]
        self._concluded = [(place, part) for place, part in self._parts if not draft.is_assumed(place)]

    def ideas(self) -> Iterator[Idea]:
        yield from self._relations()
        yield from self._signs()
        yield from self._indices()
        openings = [*self._constants(), *self._coefficients()]
        for place, comparison in self._comparisons:
            yield from self._remainders(place, comparison)
            openings += self._missing(place, comparison)
        for opening in openings if not self._problem.constants else ():
            if all(each.name == "==" for _, each in self._comparisons):
                yield self._solved(opening)
            else:
                yield from (self._best(opening, steps) for steps in _steps(opening))

    def _one(self, kind: Kind, text: str, changes: Changes, distance: float) -> Idea:
        yield distance
        yield Proposal(kind, text, self._draft.edited(changes), distance)

    def _relation(self, kind: Kind, place: Place, old: Op, names: Sequence[str], distance: float) -> Idea:
        alone = [(place, old)] == self._comparisons
        for name in names:
            new = op(name, *old.args)
            text = f"{name} in place of {old.name}" if alone else _instead(new, old)
            yield from self._one(kind, text, {place: new}, distance)

    def _relations(self) -> Iterator[Idea]:
        for place, each in self._comparisons:
            if each.name in _WEAK:
                yield self._relation("strictness", place, each, [_WEAK[each.name]], 0.0)
            if each.name == "==":
                yield self._relation("direction", place, each, ["<=", ">="], 1.8)
            distance = 2.6 if self._survey.holds.sum() > len(self._survey.points) / 10 else 1.7
            yield self._relation("direction", place, each, _REVERSED.get(each.name, ()), distance)
        for place, part in self._parts:
            if isinstance(part, Op) and (place, part) not in self._comparisons:
                other = _STRICT if self._draft.is_assumed(place) else _STRICT | _WEAK
                if part.name in other:
                    yield self._relation("strictness", place, part, [other[part.name]], 0.2)
        if len(strict := [(place, each) for place, each in self._comparisons if each.name in _WEAK]) > 1:
            changes = {place: op(_WEAK[each.name], *each.args) for place, each in strict}
            yield self._one("strictness", "weak inequalities in place of the strict ones", changes, 0.1)

    def _signs(self) -> Iterator[Idea]:
        distance = 1.0 if all(each.name == "==" for _, each in self._comparisons) else 2.0
        signed = [
            (place, part)
            for place, part in self._concluded
            if _name(self._parent(place)) == "+" or (_name(part) == "neg" and len(place) > 1)
        ]
        for place, part in signed[: 2 * _MOST_PLACES]:
            yield self._sign(place, part, distance)

    def _sign(self, place: Place, part: Expr, distance: float) -> Idea:
        """The other sign often makes a claim true by a wide margin, and that is no repair."""
        yield distance
        claim = self._draft.edited({place: negated(part)})
        self._survey.budget.spend(1500 + 60 * size_of(self._draft.tree))
        problem = elaborate(claim)
        if not self._survey.refutes(problem) and self._is_tight(problem.show):
            yield Proposal("sign", _instead(negated(part), part), claim, distance)

    def _is_tight(self, show: Expr) -> bool:
        if not isinstance(show, Op) or show.name not in _REVERSED or not self._survey.points:
            return True
        left, right = map(self._survey.values, show.args)
        with np.errstate(all="ignore"):
            return bool((abs(left - right) < _TIGHT * (abs(left) + abs(right))).any())

    def _indices(self) -> Iterator[Idea]:
        for place, part in self._concluded:
            if self._is_end(place) and not infinity(part):
                for shift in (1, -1):
                    new = _plus(part, shift)
                    text = f"{'start' if place[-1] == 2 else 'end'} at {to_text(new)}, not at {to_text(part)}"
                    yield self._one("index", text, {place: new}, 1.4)

    def _parent(self, place: Place) -> Expr:
        return part_at(self._draft.tree, place[:-1])

    def _is_end(self, place: Place) -> bool:
        return _name(self._parent(place)) in OVER_INTEGERS and place[-1] > 1

    def _outside(self, place: Place, names: Sequence[str]) -> Place:
        """The largest part around this one that is built with these operators alone."""
        while _name(self._parent(place)) in names:
            place = place[:-1]
        return place

    def _literals(self) -> Iterator[tuple[Place, fmpq]]:
        """Of the numbers in one product, only the one with most digits: a change in another would say the same."""
        products = defaultdict[Place, list[tuple[Place, fmpq]]](list)
        for place, part in self._parts:
            parent = self._parent(place)
            bare = self._draft.is_assumed(place) and _name(parent) not in (*_ARITHMETIC, "^")
            numerator = part == _ONE and _name(parent) == "/"
            if (value := literal(part)) and not (bare or numerator or self._is_end(place)):
                products[self._outside(place, ("*", "/", "neg"))].append((place, value))
        for found in products.values():
            yield max(reversed(found), key=lambda each: len(str(each[1])))

    def _constants(self) -> Iterator[_Opening]:
        found = sorted(self._literals(), key=lambda each: self._reluctance(*each))[:_MOST_PLACES]
        alike = defaultdict[fmpq, list[Place]](list)
        for place, value in found:
            alike[value].append(place)
            yield self._constant([place], value, self._reluctance(place, value))
        for value, places in alike.items():
            if len(places) > 1 and value not in (1, 2):
                yield self._constant(
                    places, value, -0.1 + min(self._reluctance(each, value) for each in places)
                )

    def _reluctance(self, place: Place, value: fmpq) -> float:
        """The 1 of 1 - p and the 2 of a square are rarely what is wrong. A decimal often is."""
        parent = _name(self._parent(self._outside(place, ("neg",))))
        if value.q > 4:
            return 0.0
        nested = len(self._outside(place, ("+", "neg"))) > 2
        return 1.0 * (parent == "^") + (0.3 + 1.2 * (abs(value) == 1)) * (parent == "+" and nested)

    def _constant(self, places: list[Place], value: fmpq, reluctance: float) -> _Opening:
        tree, first = self._draft.tree, places[0]
        around = self._outside(first, _ARITHMETIC)
        whole = _name(self._parent(around)) in _COUNTS or self._is_end(around)
        whole |= _name(self._parent(first)) == "^" and first[-1] == 1
        old = part_at(tree, first)
        elsewhere = sum(part == old for _, part in self._parts) > len(places)
        where = f", in {to_text(self._parent(self._outside(first, ('neg',))))}" * elsewhere
        return _Opening(
            "constant",
            lambda new: dict.fromkeys(places, new),
            lambda new: _instead(new, old) + where,
            value,
            0.45 + reluctance,
            whole and value.q == 1,
        )

    def _coefficients(self) -> Iterator[_Opening]:
        """A factor on a summand, or inside a function, where there is no number to change."""
        sides = {(*place, side) for place, _ in self._comparisons for side in (0, 1)}
        found = [
            (place, part)
            for place, part in self._concluded
            if (place[:-1] in sides and _name(self._parent(place)) == "+")
            or _name(self._parent(place)) in ("exp", "log")
        ]
        for place, part in found[:_MOST_PLACES]:
            if not _has_coefficient(part):
                inside = _name(self._parent(place)) != "+"
                yield _factor(place, part, _ONE, 1.3 + 0.5 * inside)

    def _missing(self, place: Place, comparison: Op) -> Iterator[_Opening]:
        """A factor on the right side, or a term after it: a number, or a number times a simple quantity."""
        left, right = comparison.args
        at = (*place, 1) if right != _ZERO else (*place, 0)
        side = part_at(self._draft.tree, at)
        if not _has_coefficient(right) and not _has_coefficient(left) and _ZERO not in (left, right):
            yield _factor(at, side, _ONE, 1.2)
        if literal(right) is None or right == _ZERO:
            yield self._term(place, comparison, _ONE, 1.3)
        for scale in self._scales():
            distance = 2.0 + 0.1 * size_of(scale)
            if _ZERO not in (left, right) and not is_rearrangement(left, times(scale, right)):
                yield _factor(at, side, scale, distance)
            yield self._term(place, comparison, scale, distance + 0.2)

    def _scales(self) -> Iterator[Expr]:
        problem = self._problem
        own = [
            Var(name) for name in problem.variables if name not in {*problem.constants, *problem.parameters}
        ]
        for x in own[:_MOST_VARIABLES]:
            powers = [x, op("sqrt", x), op("^", x, number(2))]
            yield from (*powers, op("log", x), *(op("/", _ONE, each) for each in powers))
            yield from (op("^", x, number(power)) for power in (3, 4) if len(own) == 1)
        yield from (op("*", *pair) for pair in combinations(own[:_MOST_VARIABLES], 2))
        vectors = [Var(name) for name, sort in problem.sorts.items() if sort is Sort.VECTOR]
        yield from (op("dot", *pair) for pair in combinations(vectors[:3], 2))

    def _term(self, place: Place, comparison: Op, scale: Expr, distance: float) -> _Opening:
        right = comparison.args[1]
        sign = negated if ">" in comparison.name else lambda expr: expr

        def is_trivial(value: Expr) -> bool:
            return self._does_it_alone(comparison, sign(times(value, scale)))

        return _Opening(
            "term",
            lambda value: {(*place, 1): _with_summand(right, sign(times(value, scale)))},
            lambda value: _adding(sign(times(value, scale))),
            fmpq(0),
            distance,
            is_trivial=is_trivial,
        )

    def _does_it_alone(self, comparison: Op, term: Expr) -> bool:
        """Whether a new term is a bound by itself, or only cancels a summand. Either would say nothing new."""
        left, right = comparison.args
        summands = (each for side in (left, right) for each in operands("+", side))
        if variables(exact(term)) and any(is_rearrangement(each, term) for each in summands):
            return True
        if (
            comparison.name == "=="
            or not isinstance(show := self._problem.show, Op)
            or len(self._comparisons) > 1
        ):
            return False
        if show.name != comparison.name or not self._survey.points:
            return False
        way = -1 if ">" in comparison.name else 1
        small, large = (way * self._survey.values(side) for side in show.args)
        added = way * self._survey.values(exact(self._draft.written_out(term)))
        with np.errstate(all="ignore"):
            return bool(not (small > added).any() and not (large < 0).any()) or bool(
                not (large + added < 0).any() and not (small > 0).any()
            )

    def _remainders(self, place: Place, comparison: Op) -> Iterator[Idea]:
        """What algebra says is missing, such as a cross term; and, where constants are hidden, a simple factor."""
        right, at = comparison.args[1], (*place, 1)
        if comparison.name in ASYMPTOTIC or self._problem.constants:
            for scale in self._scales():
                if not is_rearrangement(comparison.args[0], new := times(scale, right)):
                    distance = 1.5 + 0.1 * size_of(scale) + 0.5 * (_name(scale) != "log")
                    yield self._one("factor", _multiplying(right, scale), {at: new}, distance)
            return
        algebra = Algebra()
        with contextlib.suppress(*FAILURES):
            gap = algebra.gap(comparison)
            pieces = [
                monomial(powers) * scale / gap.denominator for scale, powers in islice(gap.monomials(), 8)
            ]
            if len(gap.top) >= sum(len(algebra.term(side).top) for side in comparison.args):
                return  # nothing cancels, so each piece is just a part of one side
            for term in map(algebra.tree, dict.fromkeys([gap, *pieces])):
                short = 2 * size_of(term) <= size_of(comparison) and variables(term)
                if short and not self._does_it_alone(comparison, term):
                    yield self._one("term", _adding(term), {at: _with_summand(right, term)}, 1.6)

    def _family(self, opening: _Opening) -> tuple[Problem, str]:
        c = self._draft.fresh("c")
        claim = self._draft.edited(opening.changes(c))
        self._survey.budget.spend(1500 + 60 * size_of(self._draft.tree))
        return elaborate(replace(claim, int=(*claim.int, *[c.name] * opening.whole))), c.name

    def _distance(self, opening: _Opening, value: Value) -> float:
        size = abs(float(arb(value.near / (opening.start or 1)))) or 1e-300
        change = abs(math.log(size))
        if opening.start:
            return opening.distance + value.blemish + math.log1p(3 * change)
        return opening.distance + value.blemish + 0.3 * (size > 3) * change + 0.3 * (size < 1e-3)

    def _proposal(self, opening: _Opening, value: Value) -> Idea:
        assert value.tree is not None
        if value.near and not opening.is_trivial(value.tree):
            yield Proposal(
                opening.kind,
                opening.text(value.tree),
                self._draft.edited(opening.changes(value.tree)),
                self._distance(opening, value),
            )

    def _best(self, opening: _Opening, steps: Sequence[fmpq]) -> Idea:
        yield opening.distance
        problem, name = self._family(opening)
        start = opening.start
        if opening.kind == "factor" and not self._survey.refutes(
            problem, {name: start}
        ):  # with a new quantity, the edge may lie either way
            start, steps = start / steps[-1], [start, *steps]
        for value in Family(self._survey, problem, name, start, steps).values():
            if value.tree is None:
                yield self._distance(opening, value) - 0.2 * bool(opening.start)
            else:
                yield from self._proposal(opening, value)

    def _solved(self, opening: _Opening) -> Idea:
        """An equation holds for one value at most, and a single point tells which."""
        yield opening.distance
        problem, name = self._family(opening)
        if not isinstance(problem.show, Op) or problem.show.name != "==":
            return
        for root in solutions(*problem.show.args, name) or ():
            for point in self._survey.failing[:3]:
                with contextlib.suppress(*FAILURES):
                    value = problem.evaluator(self._survey.budget).value(root, point)
                    near = value if isinstance(value, fmpq) else dyadic(value.mid())
                    if (tree := closed_form(near)) is not None and not self._survey.refutes(
                        problem, {name: tree}
                    ):
                        yield from self._proposal(opening, Value(tree, near, plain=True))
                        return


def _steps(opening: _Opening) -> Iterator[list[fmpq]]:
    """The ways in which the number may go. It keeps its sign."""
    start = opening.start
    if not start:
        yield list(_TERMS)
    elif opening.whole:
        for way in (1, -1):
            if steps := [start + way * shift for shift in _SHIFTS if (start + way * shift) * start > 0]:
                yield steps
    else:
        yield from ([start * ratio**way for ratio in _RATIOS] for way in (1, -1))


def _factor(place: Place, part: Expr, scale: Expr, distance: float) -> _Opening:
    return _Opening(
        "factor",
        lambda value: {place: times(times(value, scale), part)},
        lambda value: _multiplying(part, times(value, scale)),
        fmpq(1),
        distance,
    )


def _name(expr: Expr) -> str:
    return expr.name if isinstance(expr, Op) else ""


def _has_coefficient(expr: Expr) -> bool:
    if _name(expr) in ("*", "/", "neg"):
        return any(each != _ONE and _has_coefficient(each) for each in expr.args)  # type: ignore[union-attr]
    return literal(expr) not in (None, 0)


def _plus(expr: Expr, shift: int) -> Expr:
    *rest, last = operands("+", expr)
    if not isinstance(last, Num):
        return op("+", *rest, last, number(shift))
    return op("+", *rest, *[Num(last.value + shift)] * bool(last.value + shift or not rest))


def _with_summand(expr: Expr, summand: Expr) -> Expr:
    return summand if expr == _ZERO else op("+", *operands("+", expr), summand)


def _instead(new: Expr, old: Expr) -> str:
    return f"{to_text(new)} in place of {to_text(old)}"


def _multiplying(part: Expr, factor: Expr) -> str:
    return f"multiply {to_text(part)} by {to_text(factor)}"


def _adding(term: Expr) -> str:
    if to_text(term).startswith("-"):
        return f"subtract {to_text(term)[1:]} from the right side"
    return f"add {to_text(term)} to the right side"
