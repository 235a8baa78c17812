"""Hypotheses about a whole range or a whole function, used at the points that a goal speaks of."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import permutations, product
from typing import TYPE_CHECKING

from boundcheck.algebra.context import Fact
from boundcheck.algebra.enclosures import NOT_NEGATIVE, NOT_POSITIVE
from boundcheck.algebra.reading import Reader, Unsettled
from boundcheck.algebra.term_trees import atom_tree, term_tree
from boundcheck.algebra.terms import Atom, variable
from boundcheck.builtins.functions.objects import sort_of_object
from boundcheck.kernel.goals import Goal
from boundcheck.kernel.library import CLASSICAL
from boundcheck.kernel.rules.binders import EXTREMES
from boundcheck.kernel.rules.inside import in_range
from boundcheck.kernel.rules.logic import arbitrary_atoms, unfold
from boundcheck.language.signatures import Kind
from boundcheck.language.tree import (
    OVER_INTEGERS,
    PREDICATES,
    Expr,
    Op,
    Var,
    body_at,
    conjuncts,
    fresh_name,
    op,
    ranged,
    scoped,
    substitute,
    variables,
    walk,
)
from boundcheck.runtime.budget import Budget
from boundcheck.search.prove.algebra import cited
from boundcheck.search.prove.matching import matches
from boundcheck.search.prove.measures import binder_of
from boundcheck.search.prove.plans import DEAD_ENDS, Plan, Sketch, samples, sketch, split, stated

if TYPE_CHECKING:
    from boundcheck.search.prove.search import Search

_MOST_POINTS = 5
_PAIRWISE = (
    "interpolation",
    "cocoercive",
    "strongly_convex",
    "convex",
    "concave",
    "descent",
    "descent_below",
)
_SYMMETRIC = ("smooth", "lipschitz", "subgradient_bound")


def forced(search: "Search", goal: Goal) -> Sketch | None:
    if goal.hypotheses and not isinstance(goal.target, Fact):
        with suppress(*DEAD_ENDS):
            if all(
                isinstance(each.target, Fact) and each.context.knows(each.target) for each in unfold(goal)
            ):
                return sketch(goal, Plan("unfold"), search.budget)
    for plan in (*_instances(goal), *_members(goal), *_of_scalar_functions(goal)):
        if found := search.settled(goal, plan):
            return found
    return None


def definedness(goal: Goal, expr: Op, budget: Budget) -> Iterator[Plan]:
    """The gradient of f[t] has a value by what is assumed of f[t]."""
    if expr.name in ("grad", "supergrad"):
        yield from _instances(goal, [expr])


def _free_parts(expr: Expr, bound: frozenset[str] = frozenset()) -> Iterator[Op]:
    """The terms of sequences and values of functions in it that no binder's variable enters."""
    if isinstance(expr, Op):
        if expr.name in ("at", "apply") and bound.isdisjoint(expr.free):
            yield expr
        for part, inner in scoped(expr):
            yield from _free_parts(part, bound | inner)


def spoken_of(goal: Goal) -> list[Op]:
    target = goal.target
    trees = [atom_tree(atom) for atom in target.term.atoms] if isinstance(target, Fact) else [target]
    return list(dict.fromkeys(part for tree in trees for part in _free_parts(tree)))


def _beside_sums(goal: Goal) -> list[Expr]:
    """The terms of sequences in what is known of the target's sums."""
    sums = (
        {atom for atom in goal.target.term.atoms if atom.kind == "opaque"}
        if isinstance(goal.target, Fact)
        else set()
    )
    facts = (fact for fact in goal.context.facts if not sums.isdisjoint(fact.term.atoms))
    return [atom_tree(atom) for fact in facts for atom in fact.term.atoms if atom.kind == "term"]


def is_known(goal: Goal, condition: Expr) -> bool:
    """Whether assuming it would add nothing. A condition that needs cases is not known."""
    try:
        for part in conjuncts(condition):
            if isinstance(part, Op) and part.name in PREDICATES:
                if part not in goal.hypotheses:
                    return False
            elif not all(map(goal.context.knows, goal.reader(assuming=True).facts(part))):
                return False
    except Unsettled:
        return False
    except DEAD_ENDS:
        pass
    return True


def _instances(goal: Goal, parts: list[Expr] | None = None) -> Iterator[Plan]:
    terms = [each for part in parts or _beside_sums(goal) for each in _free_parts(part)]
    terms += [] if parts else spoken_of(goal)
    for hypothesis in goal.hypotheses:
        if isinstance(hypothesis, Op) and hypothesis.name in ("forall", "for_real"):
            for point in dict.fromkeys(_points(goal, hypothesis, terms)):
                if (
                    not is_known(goal, body_at(hypothesis, point))
                    and (first := _within(goal, hypothesis, point)) is not None
                ):
                    yield first[0] if first else Plan("instance", (hypothesis, point)) >> Plan("assume")


def _points(goal: Goal, hypothesis: Op, terms: list[Op]) -> Iterator[Expr]:
    """Those at which a term of the hypothesis becomes one of these. A recurrence is used only to go backward."""
    body, index, *_ = ranged(hypothesis)
    own = [
        part for part in dict.fromkeys(walk(body)) if isinstance(part, Op) and part.name in ("at", "apply")
    ]
    x = fresh_name(index, goal.variables)
    read = goal.reader(assuming=True)
    defining = [each for each in own if _is_vector_equation(body) and _is_later(read, each, own)]
    if defining and _sums_over(goal, hypothesis):  # its steps are for the terms of that sum
        return
    for pattern, term in product(defining or own, terms):
        if (pattern.name, pattern.args[0]) != (term.name, term.args[0]) or index not in variables(
            pattern.args[1]
        ):
            continue
        with suppress(*DEAD_ENDS):
            place = read.term(substitute(pattern.args[1], {index: Var(x)}))
            if (parts := (place - read.term(term.args[1])).linear(variable(x).atoms[0])) is None:
                continue
            point = -parts[1] / parts[0]
            kin = [other for other in own if other.args[0] == pattern.args[0]]
            there = [read.term(substitute(other.args[1], {index: term_tree(point)})) for other in kin]
            present = {read.term(other.args[1]) for other in terms if other.args[0] == pattern.args[0]}
            latest = all(((read.term(term.args[1]) - each).rational or 0) >= 0 for each in there)
            if present.issuperset(there) or (
                latest
                and (point.variables or (point.rational or 0) < 4)
                and (point.rational is not None or point.constant >= 0)
            ):
                yield term_tree(point)
    if hypothesis.name == "for_real" and not own and isinstance(goal.target, Fact):
        yield from _matching_means(goal, hypothesis)


def _is_vector_equation(condition: Expr) -> bool:
    return (
        isinstance(condition, Op)
        and condition.name == "=="
        and getattr(condition.args[0], "name", "") == "norm"
    )


def _sums_over(goal: Goal, binder: Op) -> bool:
    target = goal.target
    trees = map(atom_tree, target.term.atoms) if isinstance(target, Fact) else walk(target)
    return any(
        isinstance(each, Op) and each.name == "sum" and each.args[2:] == binder.args[2:] for each in trees
    )


def _is_later(read: Reader, term: Op, others: list[Op]) -> bool:
    """As x[t + 1] is beside x[t]. Once its equation has removed it, that equation has nothing more to say."""
    kin = (other for other in others if other.name == term.name == "at" and other.args[0] == term.args[0])
    with suppress(*DEAD_ENDS):
        return any(((read.term(term.args[1]) - read.term(each.args[1])).rational or 0) > 0 for each in kin)
    return False


def _matching_means(goal: Goal, hypothesis: Op) -> Iterator[Expr]:
    assert isinstance(goal.target, Fact)
    index = ranged(hypothesis)[1]
    for pattern in (
        part for part in walk(hypothesis.args[0]) if isinstance(part, Op) and part.name in ("E", "P")
    ):
        for atom in goal.target.term.all_atoms:
            if (
                (tree := binder_of(atom))
                and (found := matches(pattern, tree, {index: Kind.NUMBER}, {}))
                and index in found
            ):
                yield found[index]


def _within(goal: Goal, binder: Op, point: Expr) -> list[Plan] | None:
    """None if the point seems outside the range; a split if it is so in part; else nothing."""
    for condition in in_range(binder, point):
        with suppress(*DEAD_ENDS):
            fact = goal.reader().comparison(condition)
            failing = samples(goal.aiming(fact)).failing(fact)
            if goal.context.knows(fact.negation()) or (len(failing) and failing.all()):
                return None
            if failing.any():
                return [split(fact)] if binder.name in OVER_INTEGERS else None
    return []


def _members(goal: Goal) -> Iterator[Plan]:
    """A maximum is at least each of its terms that the goal speaks of."""
    if not isinstance(goal.target, Fact):
        return
    terms = spoken_of(goal)
    for atom in goal.target.term.all_atoms:
        binder = binder_of(atom)
        if binder is not None and binder.name in EXTREMES:
            indices = (term.args[1] for term in terms if term.name == "at" and binder.name in OVER_INTEGERS)
            for point in dict.fromkeys([*_points(goal, binder, terms), *indices]):
                reached = (binder, body_at(binder, point))[:: EXTREMES[binder.name]]
                if _within(goal, binder, point) == [] and not is_known(goal, op(">=", *reached)):
                    yield Plan("member", (binder, point)) >> Plan("assume")


def terms_below_sums(goal: Goal) -> Iterator[Plan]:
    assert isinstance(goal.target, Fact)
    terms = spoken_of(goal)
    for atom in arbitrary_atoms(goal):
        binder = binder_of(atom)
        if binder is not None and binder.name == "sum" and -1 not in goal.context.signs(atom.term):
            for point in dict.fromkeys(_points(goal, binder, terms)):
                if _within(goal, binder, point) == [] and not is_known(
                    goal, op("<=", body_at(binder, point), binder)
                ):
                    yield cited(
                        "term_below_sum",
                        a=body_at(binder, Var("_0")),
                        m=binder.args[2],
                        n=binder.args[3],
                        k=point,
                    )


def arguments(goal: Goal, kind: Kind) -> dict[Expr, list[Expr]]:
    """For each unknown function of this kind: the points at which the goal has its value or gradient."""
    assert isinstance(goal.target, Fact)
    found: dict[Expr, dict[Expr, None]] = {}
    atoms: list[Atom] = [*goal.target.term.all_atoms]
    atoms += (a for fact in goal.context.facts for a in fact.term.all_atoms)
    for tree in map(atom_tree, (atom for atom in atoms if atom.kind in ("value", "vector"))):
        if (
            isinstance(tree, Op)
            and tree.name in ("apply", "grad")
            and sort_of_object(tree.args[0], goal.library.scope) is kind
        ):
            found.setdefault(tree.args[0], {})[tree.args[1]] = None
    return {function: list(points)[:_MOST_POINTS] for function, points in found.items()}


def function_facts(goal: Goal, kind: Kind) -> Iterator[tuple[str, dict[str, Expr]]]:
    """The library's inequalities that the hypotheses allow, at each pair of points."""
    for function, points in arguments(goal, kind).items():
        known = {
            each.name: each for each in goal.hypotheses if isinstance(each, Op) and each.args[0] == function
        }
        for name in (*_PAIRWISE, *_SYMMETRIC):
            lemma = CLASSICAL[own := name + "_1" * (kind is Kind.FUNCTION)]
            needed = [each for each in lemma.assumptions if isinstance(each, Op) and each.name in PREDICATES]
            if not all(each.name in known for each in needed):
                continue
            values = {"f": function} | {
                min(variables(each.args[1])): known[each.name].args[1] for each in needed if each.args[1:]
            }
            names = sorted(lemma.variables & {"x", "y"})
            for chosen in permutations(points, len(names)):
                if name not in _SYMMETRIC or points.index(chosen[0]) <= points.index(chosen[-1]):
                    yield own, values | dict(zip(names, chosen, strict=True))


def _of_scalar_functions(goal: Goal) -> Iterator[Plan]:
    if not isinstance(goal.target, Fact) or not goal.hypotheses:
        return
    for name, values in function_facts(goal, Kind.FUNCTION):
        if not is_known(goal, substitute(CLASSICAL[name].show, values)):
            yield cited(name, **values)
    for function, points in arguments(goal, Kind.FUNCTION).items():
        for name in ("increasing", "decreasing"):
            for x, y in permutations(points, 2) if op(name, function) in goal.hypotheses else ():
                gap, values = goal.reader().term(y) - goal.reader().term(x), {"f": function, "x": x, "y": y}
                if is_known(goal, substitute(CLASSICAL[name].show, values)):
                    continue
                seen = goal.context.signs(gap) & (
                    samples(goal.aiming(Fact(gap, NOT_NEGATIVE))).seen(gap) or {-1, 0, 1}
                )
                if seen <= NOT_NEGATIVE:
                    yield cited(name, **values)
                elif not seen <= NOT_POSITIVE:
                    yield Plan("cases", (stated(Fact(gap, NOT_POSITIVE)), stated(Fact(gap, NOT_NEGATIVE))))
