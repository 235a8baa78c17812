"""A side goal's shadow: each vector is a number, and each term of a sequence, sum or mean a variable.

Most guesses at what holds term by term are false. Samples of the shadow show that at once, and prove nothing.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

import numpy as np

from boundcheck.algebra.context import Context, Fact
from boundcheck.algebra.term_trees import atom_tree, term_tree
from boundcheck.algebra.terms import total, variable
from boundcheck.kernel.goals import FALSE, Goal, Library
from boundcheck.kernel.rules.binders import EXTREMES
from boundcheck.kernel.rules.inside import in_range, inside
from boundcheck.kernel.rules.logic import arbitrary_atoms, is_hypothesis
from boundcheck.language.signatures import Kind
from boundcheck.language.tree import (
    BINDERS,
    EXPECTATIONS,
    Expr,
    Op,
    Var,
    conjuncts,
    minus,
    number,
    op,
    operators,
    substitute,
    variables,
    walk,
    with_standard_names,
)
from boundcheck.search.floating import Floats, NoFloats
from boundcheck.search.prove.plans import DEAD_ENDS, Sketch, stated, with_assumptions
from boundcheck.search.prove.samples import samples_of

_PLAINLY = 1e-6


def is_plausible(goal: Goal, way: Sketch) -> bool:
    """Whether none of the side goals fails in its shadow."""
    sides = (hole for hole in way.holes() if hole.target != goal.target)
    return not goal.library.scope.sorts or not any(map(fails_in_shadow, sides))


def fails_in_shadow(goal: Goal) -> bool:
    with suppress(*DEAD_ENDS, NoFloats, KeyError), np.errstate(all="ignore"):
        if isinstance(goal.target, Op) and goal.target.name == "forall":
            (goal,) = inside(goal, goal.target).showing(goal.target.args[0])
        target = stated(goal.target) if isinstance(goal.target, Fact) else goal.target
        if not operators(target).isdisjoint(("apply", "grad", "supergrad", "forall", "for_real")):
            return False
        if variables(target) <= goal.context.integers:
            return False
        pending = tuple(each for each in goal.pending if not _says_only_defined(each))
        in_binder = pending != goal.pending
        places = frozenset(part.args[1] for part in _terms(target) if part.args[1:])
        return _shadow(replace(goal, pending=pending, target=FALSE), places).fails(target, in_binder)
    return False


def _says_only_defined(condition: Expr) -> bool:
    return isinstance(condition, Op) and condition.name == "==" and condition.args[0] == condition.args[1]


def _terms(expr: Expr) -> Iterator[Op]:
    """The terms of sequences that are in no binder."""
    if isinstance(expr, Op) and expr.name not in (*BINDERS, *EXPECTATIONS):
        yield from [expr] * (expr.name == "at")
        yield from (term for arg in expr.args for term in _terms(arg))


class _Shadow:
    def __init__(self, goal: Goal, places: frozenset[Expr]) -> None:
        self._goal = with_assumptions(goal)
        self._names: dict[Expr, Var] = {}
        self._whole = set(self._goal.context.integers)
        known = [*map(stated, self._goal.context.facts), *goal.pending]
        known += self._at_places(places)
        self._solved: dict[str, Expr] = {}
        others = [each for each in self._cast_all(known) if not self._solve(substitute(each, self._solved))]
        conditions = tuple(substitute(each, self._solved) for each in others)

        names = frozenset().union(*map(variables, conditions))
        context = Context(frozenset(self._whole)).with_defined(total(map(variable, sorted(names))))
        plain = Library(replace(goal.library.scope, sorts={}))
        drawn = samples_of(with_assumptions(Goal(plain, context, FALSE, conditions)).context)
        self._points, self._kept = dict(drawn.points), np.ones(drawn.count, dtype=bool)
        floats = Floats(self._points)
        for condition in conditions:
            self._kept &= floats.shortfall(condition) <= 1e-9

    def fails(self, target: Expr, in_binder: bool) -> bool:
        """A sum that the assumptions do not mention may have a bound that is not known here, but no fixed value."""
        is_identity = getattr(target, "name", "") == "==" and in_binder
        cast = substitute(self._cast(target), self._solved)
        for name in sorted(variables(cast) - self._points.keys()):
            if name in self._whole or (name.startswith(" binder") and not is_identity):
                raise NoFloats
            self._points[name] = np.random.default_rng(len(self._points)).normal(size=len(self._kept))
        return bool((self._kept & (Floats(self._points).shortfall(cast) > _PLAINLY)).any())

    def _solve(self, condition: Expr) -> bool:
        """Take an equation for the definition of a term. Random points would never meet a chain of them."""
        match condition:
            case Op("==", [Op("+", [Var(name), *rest]), value]):
                value = minus(value, op("+", *rest))
            case Op("==", [Var(name), value]):
                pass
            case _:
                return False
        if name in variables(value) or name in self._whole or not name.startswith(" term"):
            return False
        self._solved = {key: substitute(old, {name: value}) for key, old in self._solved.items()} | {
            name: value
        }
        return True

    def _may_hold(self, condition: Expr) -> bool:
        return not self._goal.context.knows(self._goal.reader(assuming=True).comparison(condition).negation())

    def _at_places(self, places: frozenset[Expr]) -> Iterator[Expr]:
        """What the hypotheses, the maxima and the sums say of the terms there."""
        binders: list[tuple[Op, Expr]] = [
            (each, each.args[0])
            for each in self._goal.hypotheses
            if isinstance(each, Op) and each.name == "forall"
        ]
        for atom in arbitrary_atoms(self._goal):
            tree = atom_tree(atom)
            if isinstance(tree, Op) and tree.name in ("max_over", "min_over"):
                binders.append((tree, op("<=" if EXTREMES[tree.name] > 0 else ">=", tree.args[0], tree)))
            elif (
                isinstance(tree, Op) and tree.name == "sum" and -1 not in self._goal.context.signs(atom.term)
            ):
                binders.append((tree, op("<=", tree.args[0], tree)))
        for binder, statement in binders:
            (index,) = variables(binder.args[1])
            shifts = {substitute(term.args[1], {index: number(0)}) for term in _terms(statement)}
            for point in dict.fromkeys(
                self._place(minus(place, shift)) for place in places for shift in shifts
            ):
                whole = variables(point) <= self._goal.context.integers
                if whole and all(map(self._may_hold, in_range(binder, point))):
                    yield substitute(statement, {index: point})

    def _place(self, index: Expr) -> Expr:
        return term_tree(self._goal.reader(assuming=True).term(index))

    def _cast_all(self, conditions: list[Expr]) -> Iterator[Expr]:
        for condition in (part for each in conditions for part in conjuncts(each)):
            if not any(isinstance(part, Op) and is_hypothesis(part) for part in walk(condition)):
                yield self._cast(condition)

    def _cast(self, expr: Expr) -> Expr:
        match expr:
            case Op("==", [Op("norm", [vector]), zero]) if zero == number(0):
                return op("==", self._cast(vector), zero)
            case Op("norm" | "dot" as name, args):
                return op("abs" if name == "norm" else "*", *map(self._cast, args))
            case Op("at", [sequence, index]):
                term = self._named(op("at", sequence, self._place(index)), "term")
                kinds = (self._goal.library.scope.sorts.get(each) for each in variables(sequence))
                self._whole.update(term.name for kind in kinds if kind and kind.term is Kind.INTEGER)
                return term
            case Op(name, _) if name in (*BINDERS, *EXPECTATIONS, "apply", "grad", "supergrad"):
                return self._named(with_standard_names(expr), "binder")
            case Op(name, args):
                return op(name, *map(self._cast, args))
        return expr

    def _named(self, part: Expr, kind: str) -> Var:
        return self._names.setdefault(part, Var(f" {kind} {len(self._names)}"))


_shadow = lru_cache(maxsize=200)(_Shadow)
