"""The method of moments: a chord, a tangent or a parabola that bounds a body, and whose mean is known."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations
from typing import TYPE_CHECKING

from boundcheck.algebra.enclosures import ZERO
from boundcheck.algebra.term_trees import term_tree
from boundcheck.algebra.terms import Atom, Term, variable
from boundcheck.builtins.binders.derivatives import slope_tree
from boundcheck.kernel.goals import Goal
from boundcheck.language.tree import (
    RELATIONS,
    Expr,
    Op,
    Var,
    fresh_name,
    minus,
    names_in,
    number,
    op,
    operators,
    replaced,
    substitute,
    variables,
    walk,
)
from boundcheck.search.prove import linear, shapes
from boundcheck.search.prove.additive import in_target
from boundcheck.search.prove.measures import (
    ONE,
    Measure,
    Summands,
    leaves_of,
    limits_of,
    measures,
    ways_for,
)
from boundcheck.search.prove.plans import DEAD_ENDS, Plan

if TYPE_CHECKING:
    from boundcheck.search.prove.search import Search

_UNIT = Term.of(1)
_LARGEST = 60


def by_interpolation(search: "Search", goal: Goal) -> Iterator[Plan]:
    """Bound one body by a combination of others that touches it at a few points: a chord, a tangent, a parabola.

    Where the bound is tight, the law sits on those points. So they are the ends of the support, the
    mean, 0, the thresholds of indicators, and the second point of a law on two.
    """
    for measure in measures(goal):
        for atom in sorted(
            in_target(goal, measure), key=lambda atom: -getattr(measure.bodies[atom], "size", 1)
        ):
            body = measure.bodies[atom]
            for leaf in _inner_variables(measure, body):
                for way in ways_for(goal, atom):
                    with suppress(*DEAD_ENDS):
                        yield from _Interpolation(search, measure, atom, leaf, way).plans()


def _inner_variables(measure: Measure, body: Expr) -> list[Expr]:
    leaves = leaves_of(body, measure.bound)
    found = leaves if len(leaves) == 1 and leaves[0] != body else []
    outer = [body, *(body.args if isinstance(body, Op) and body.name == "*" else ())]
    for part in outer:
        if isinstance(part, Op) and part.name in ("sqrt", "log", "exp", "apply", "abs", "^"):
            found.append(part.args[part.name == "apply"])
    return [each for each in dict.fromkeys(found) if variables(each) & measure.bound]


class _Interpolation:
    def __init__(self, search: "Search", measure: Measure, atom: Atom, leaf: Expr, way: int) -> None:
        self._search, self._measure, self._way, self._goal = search, measure, way, measure.goal
        self._body, self._leaf = measure.bodies[atom], leaf
        self._x = fresh_name("x", self._goal.variables | names_in(self._body))
        self._weight: Expr = ONE
        hard = self._of_x(self._body)
        if isinstance(hard, Op) and hard.name == "*" and variables(hard) & measure.bound:  # p[i]*g(x[i])
            self._weight = op("*", *(each for each in hard.args if variables(each) & measure.bound))
            hard = op("*", *([each for each in hard.args if not variables(each) & measure.bound] or [ONE]))
        self._hard = hard
        others = [self._of_x(body) for other, body in measure.bodies.items() if other != atom]
        self._others = [
            each for each in others if self._weight == ONE and not variables(each) & measure.bound
        ]

    def _of_x(self, body: Expr) -> Expr:
        return replaced(body, {self._leaf: Var(self._x)})

    def _weighted(self, shape: Expr) -> Expr:
        body = substitute(shape, {self._x: self._leaf})
        return body if self._weight == ONE else self._weight if body == ONE else op("*", self._weight, body)

    def plans(self) -> Iterator[Plan]:
        if variables(self._hard) & self._measure.bound or self._x not in variables(self._hard):
            return
        x = Var(self._x)
        unit = [ONE] * (self._measure.mass is not None or self._weight != ONE)
        smooth = [each for each in self._others if each != x and operators(each).isdisjoint(("ind", "apply"))]
        linear_ones = [each for each in smooth if self._is_linear(each)]
        first = x if x in self._others or not linear_ones else linear_ones[0]
        curved = [each for each in smooth if each not in linear_ones][:2]
        bases = (
            [[*unit, first, each] for each in curved] + [[*unit, first]] + [[*unit, each] for each in curved]
        )
        for basis in bases:
            for nodes in self._node_sets(len(basis), basis):
                self._search.budget.spend(4000)
                with suppress(*DEAD_ENDS):
                    weights = self._weights(basis, nodes)
                    if weights is not None and sum(weight.size for weight in weights) <= _LARGEST:
                        lower: Summands = [
                            (-weight * self._way, self._weighted(each))
                            for weight, each in zip(weights, basis, strict=True)
                        ]
                        yield self._measure.termwise([(Term.of(self._way), self._body), *lower])

    def _is_linear(self, shape: Expr) -> bool:
        with suppress(*DEAD_ENDS):
            return self._x not in self._read(self._slope(shape)).variables
        return False

    def _read(self, tree: Expr) -> Term:
        return self._goal.reader(assuming=True).term(tree)

    def _mean(self, shape: Expr) -> Term:
        total, mass = (
            self._value(self._read(self._measure.of(self._weighted(each)))) for each in (shape, ONE)
        )
        return total / mass

    def _value(self, mean: Term) -> Term:
        """Its formula, if an assumption gives one."""
        for fact in self._goal.context.facts if mean.atom else ():
            parts = fact.term.linear(mean.atom) if fact.signs == ZERO and mean.atom else None
            if parts and parts[0].rational and all(atom.kind != "opaque" for atom in parts[1].all_atoms):
                return -parts[1] / parts[0]
        return mean

    def _thresholds(self) -> list[Term]:
        found: list[Term] = []
        for part in walk(self._hard):
            if (
                isinstance(part, Op)
                and (part.name in RELATIONS or part.name in ("max", "min"))
                and len(part.args) == 2
            ):
                inner = [each for each in walk(part) if isinstance(each, Op) and each.name == "abs"]
                for sign in (1, -1)[: 1 + bool(inner)]:
                    plain = replaced(
                        minus(*part.args), {each: op("*", number(sign), each.args[0]) for each in inner}
                    )
                    with suppress(*DEAD_ENDS):
                        found += shapes.zeros(self._read(plain), self._x, self._goal.context)
        return found

    def _node_sets(self, size: int, basis: list[Expr]) -> Iterator[list[tuple[Term, int]]]:
        """Points, each with how many derivatives must agree there, counting the value."""
        lows, highs = limits_of(self._goal, self._measure, self._leaf)
        ends = [self._read(end) for end in (*lows[:1], *highs[:1])]
        edges, x = self._thresholds(), Var(self._x)
        centres = [Term.of(0), _UNIT]
        two_points: list[list[tuple[Term, int]]] = []
        with suppress(*DEAD_ENDS):
            mean = self._mean(x)
            centres.insert(0, mean)
            for edge in (*edges, *ends) if size == 3 else ():
                spread = self._variance(basis[-1], mean)
                two_points += [[(edge, 1), (mean - spread / (edge - mean), 2)]] if spread is not None else []
        yield from two_points if edges else ()
        simple = list(dict.fromkeys([*edges, *ends]))
        for chosen in combinations(simple, size):
            if not edges or set(chosen) & set(edges):
                yield [(each, 1) for each in chosen]
        for centre in dict.fromkeys([*centres, *ends]):
            for chosen in (
                combinations([each for each in simple if each != centre], size - 2) if size >= 2 else ()
            ):
                if not edges or set(chosen) & set(edges):
                    yield [(centre, 2), *((each, 1) for each in chosen)]
            if not edges and size == 3:
                yield [(centre, 3)]
            if edges and size == 2 and centre not in edges:
                yield [(centre, 1), (edges[0], 1)]
        yield from () if edges else two_points

    def _variance(self, square: Expr, mean: Term) -> Term | None:
        """From the mean of a quadratic body."""
        x, term = variable(self._x), self._read(square)
        by_degree = term.coefficients(x.atoms[0]) or {}
        if max(by_degree, default=0) != 2:
            return None
        return (self._mean(square) - term.replace({x.atoms[0]: mean})) / by_degree[2]

    def _slope(self, shape: Expr) -> Expr:
        if isinstance(shape, Op) and shape.name == "apply":
            concave = op("concave", shape.args[0]) in self._goal.hypotheses
            return op("supergrad" if concave else "grad", *shape.args)
        return slope_tree(shape, self._x, self._goal.library.scope.vocabulary)

    def _weights(self, basis: list[Expr], nodes: list[tuple[Term, int]]) -> list[Term] | None:
        def column(shape: Expr) -> list[Term]:
            values = []
            for node, order in nodes:
                tree = shape
                for degree in range(order):
                    tree = self._slope(tree) if degree else tree
                    values.append(self._read(substitute(tree, {self._x: term_tree(node)})))
            return values

        if (
            isinstance(self._hard, Op) and self._hard.name == "ind"
        ):  # the bound clears the jump, and rests on the other level
            edges, high = self._thresholds(), int(self._way < 0)
            wanted = [
                Term.of(0 if d else high if node in edges else 1 - high)
                for node, order in nodes
                for d in range(order)
            ]
        else:
            wanted = column(self._hard)
        return linear.solved(list(map(column, basis)), wanted)
