"""Bounds on probabilities: Chernoff's method, the classical inequalities for sums of copies, and the union bound."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, product
from typing import TYPE_CHECKING

from boundcheck.algebra import elementary
from boundcheck.algebra.context import Context, Fact
from boundcheck.algebra.enclosures import NOT_NEGATIVE, POSITIVE, ZERO
from boundcheck.algebra.reading import Unsettled
from boundcheck.algebra.term_trees import term_tree
from boundcheck.algebra.terms import Term, variable
from boundcheck.kernel.goals import Goal
from boundcheck.kernel.library import CLASSICAL
from boundcheck.kernel.rules.citing import PLACE, instance
from boundcheck.language.printing import to_text
from boundcheck.language.tree import (
    Expr,
    Op,
    Var,
    drawn,
    fresh_name,
    minus,
    names_in,
    number,
    op,
    ranged,
    replaced,
    substitute,
    variables,
    walk,
)
from boundcheck.search.prove import extremes, linear, shapes
from boundcheck.search.prove.additive import in_target
from boundcheck.search.prove.algebra import cited
from boundcheck.search.prove.matching import law_value
from boundcheck.search.prove.measures import ONE, Measure, binder_of, limits_of, measures, ways_for
from boundcheck.search.prove.plans import DEAD_ENDS, Plan, chain, stated

if TYPE_CHECKING:
    from boundcheck.search.prove.search import Search

Bound = tuple[str, list[Plan], tuple[Term, Expr]]
"""The method, the steps that it needs, and a coefficient and body that are at least the event's indicator."""
_UNIT = Term.of(1)


def bounds(search: "Search", goal: Goal) -> Iterator[Plan]:
    for measure in (each for each in measures(goal) if each.is_mean):
        for atom in in_target(goal, measure):
            body = measure.bodies[atom]
            if not (isinstance(body, Op) and body.name == "ind"):
                inner = (
                    next(_about_copies(measure, each), None)
                    for each in measure.bodies.values()
                    if each != body
                )
                for plan in _about_copies(measure, body):
                    yield chain(*inner, plan)
                continue
            for way in ways_for(goal, atom):
                with suppress(*DEAD_ENDS):
                    gaps = _gaps(body.args[0], way < 0)
                    own = [(-_UNIT, body)] if way < 0 else [(_UNIT, body), (-_UNIT, ONE)]
                    for chosen in product(*(list(_one_sided(measure, gap)) for gap in gaps)):
                        if len({method for method, _, _ in chosen}) == 1:
                            steps = (step for _, steps, _ in chosen for step in steps)
                            parts = dict.fromkeys(
                                part for _, _, part in chosen
                            )  # one square serves both sides
                            yield chain(*dict.fromkeys(steps), measure.termwise([*own, *parts]))


def _gaps(event: Expr, truth: bool) -> list[Expr]:
    """Expressions of which one is at least 0 whenever the event has this truth value."""
    assert isinstance(event, Op)
    if event.name == "not":
        return _gaps(event.args[0], not truth)
    if event.name == ("or" if truth else "and"):
        return [gap for part in event.args for gap in _gaps(part, truth)]
    if event.name not in ("<", "<=", ">", ">="):
        return []
    large, small = event.args[:: 1 if (">" in event.name) == truth else -1]
    if isinstance(large, Op) and large.name == "abs":
        return [minus(large.args[0], small), minus(op("neg", large.args[0]), small)]
    return [minus(large, small)]


def _one_sided(measure: Measure, gap: Expr) -> Iterator[Bound]:
    with suppress(*DEAD_ENDS):
        yield from _for_sum(measure, gap)
    with suppress(*DEAD_ENDS):
        yield from _by_chernoff(measure, gap)


def _sum_of_copies(measure: Measure, body: Expr) -> tuple[Op, Expr, Op] | None:
    """The one sum from 1 through which copies enter, its term as a function, and their draw."""
    for part in walk(body):
        for draw in (each for each in measure.frame.args[1:] if isinstance(each, Op) and each.name == "~[]"):
            if (
                isinstance(part, Op)
                and part.name in ("sum", "prod")
                and len(draw.args) == 2
                and part.args[2] == ONE
            ):
                shape = replaced(part.args[0], {op("at", draw.args[1], part.args[1]): PLACE})
                if PLACE.name in variables(shape) and variables(shape).isdisjoint(
                    {*measure.bound, ranged(part)[1]}
                ):
                    return part, shape, draw
    return None


def _for_sum(measure: Measure, gap: Expr) -> Iterator[Bound]:
    goal = measure.goal
    if (found := _sum_of_copies(measure, gap)) is None or found[0].name != "sum":
        return
    (whole, shape, draw), read = found, goal.reader(assuming=True)
    name = fresh_name("S", goal.variables | names_in(gap))
    slope, rest = read.term(replaced(gap, {whole: Var(name)})).linear(variable(name).atoms[0]) or (
        Term.of(0),
        _UNIT,
    )
    if len(signs := goal.context.signs(slope)) != 1 or not slope:
        return
    single = Measure(goal, _mean_over(op("~", *draw.args)), {})
    own = substitute(shape, {PLACE.name: draw.args[1]})
    lows, highs = limits_of(goal, single, own)
    if isinstance(own, Op) and own.name == "ind":
        lows, highs = [number(0)], [ONE]
    n, mean, threshold = read.term(whole.args[3]), read.term(single.of(own)), -rest / slope
    first: list[Plan] = []
    if own != draw.args[1] and (line := _as_line(single, own, draw.args[1])):
        ends = [
            [substitute(own, {min(single.bound): end}) for end in side]
            for side in limits_of(goal, single, draw.args[1])
        ]
        lows, highs = (
            (lows, highs) if lows and highs else ends[:: -1 if goal.context.signs(line[0]) == {-1} else 1]
        )
        first = [single.termwise([(-_UNIT, own), (line[0], draw.args[1]), (line[1], ONE)], "==")]
        mean = line[0] * read.term(single.of(draw.args[1])) + line[1]
    mean = next(_bounds_on(goal, mean, ZERO), mean)
    common = {"n": whole.args[3], "law_of_X": law_value(drawn(draw)[0])}
    upward = min(signs) > 0
    t = (threshold - n * mean) * min(signs)

    def by(name: str, **values: Expr | Term) -> Bound:
        trees = common | {
            key: term_tree(value) if isinstance(value, Term) else value for key, value in values.items()
        }
        trees, lemma = trees | {"g": shape}, name if upward else f"{name}_below"
        show = instance(replace(goal, context=read.context), CLASSICAL[lemma], trees)[1]
        assert isinstance(show, Op)
        chance = show.args[0]
        assert isinstance(chance, Op)
        event = substitute(chance.args[0], {drawn(chance.args[1])[1][0]: draw.args[1]})
        return name, [*first, cited(lemma, **trees)], (_UNIT, op("ind", event))

    for low, high in zip(lows[:1], highs[:1], strict=False):
        yield by("hoeffding", t=t, a=low, b=high)
    if lows[:1] == [number(0)] and highs[:1] == [ONE]:
        yield by("chernoff", q=threshold / n)
    spreads = [
        spread
        for each in measures(goal)
        for atom, body in each.bodies.items()
        if getattr(body, "name", "") == "^"
        for spread in (*_bounds_on(goal, atom.term, ZERO, NOT_NEGATIVE), atom.term)
    ]
    heights = highs[:1] if upward else [op("neg", low) for low in lows[:1]]
    heights += (minus(high, low) for low, high in zip(lows[:1], highs[:1], strict=False))
    heights += [
        Var(name)
        for name in sorted(
            frozenset().union(*map(variables, goal.hypotheses))
            - goal.library.scope.sorts.keys()
            - goal.context.integers
        )
    ]
    for v, height in product(spreads[:2], list(dict.fromkeys(heights))[:3]):
        yield by("bernstein", t=t, v=v, b=height)
    square = op("^", minus(whole, op("*", whole.args[3], single.of(own))), number(2))
    yield "chebyshev", [cited("variance_of_sum", g=shape, **common)], (1 / t**2, square)


def _as_line(measure: Measure, body: Expr, leaf: Expr) -> tuple[Term, Term] | None:
    """The slope and the intercept of a body that is linear in this part."""
    weights = linear.combination([measure.at_point(leaf), _UNIT], measure.at_point(body), measure.varies)
    return (weights[0], weights[1]) if weights else None


def _bounds_on(goal: Goal, mean: Term, *kinds: frozenset[int]) -> Iterator[Term]:
    """The formulas that are assumed to equal a mean, or to lie above it."""
    for fact in goal.context.facts:
        parts = fact.term.linear(mean.atom) if mean.atom and fact.signs in kinds else None
        if parts and (fact.signs == ZERO or goal.context.signs(parts[0]) == {-1}):
            value = -parts[1] / parts[0]
            yield from [value] * all(atom.kind != "opaque" for atom in value.all_atoms)


def by_hoeffdings_lemma(search: "Search", goal: Goal) -> Iterator[Plan]:
    """For the mean of exp(s X + c), where X is bounded and the claim has the square of s."""
    for measure in (each for each in measures(goal) if each.is_mean and len(each.bound) == 1):
        (draw,), x = measure.frame.args[1:], Var(min(measure.bound))
        for body in (measure.bodies[atom] for atom in in_target(goal, measure)):
            if isinstance(body, Op) and body.name == "exp" and (line := _as_line(measure, body.args[0], x)):
                for low, high in zip(*limits_of(goal, measure, x), strict=False):
                    s = term_tree(line[0])
                    lemma = cited(
                        "hoeffding_lemma", g=PLACE, s=s, a=low, b=high, law_of_X=law_value(drawn(draw)[0])
                    )
                    plain, scale = op("exp", op("*", s, x)), goal.reader(assuming=True).exp(line[1])
                    link = measure.termwise([(-_UNIT, body), (scale, plain)], "==") if plain != body else None
                    yield chain(lemma, link, Plan("generalize"))


def _mean_over(*draws: Expr) -> Op:
    frame = op("E", ONE, *draws)
    assert isinstance(frame, Op)
    return frame


def _about_copies(measure: Measure, body: Expr) -> Iterator[Plan]:
    """The moments of a sum of copies, for whichever other move needs them."""
    if (found := _sum_of_copies(measure, body)) is None:
        return
    whole, shape, draw = found
    values = {"g": shape, "n": whole.args[3], "law_of_X": law_value(drawn(draw)[0])}
    if whole.name == "prod":
        yield cited("mean_of_product", **values)
        return
    single = op("E", substitute(shape, {PLACE.name: draw.args[1]}), op("~", *draw.args))
    square = op("^", minus(whole, op("*", whole.args[3], single)), number(2))
    known = (
        [("mean_of_sum", whole)],
        [("variance_of_sum", square)],
        [("mean_of_sum", whole), ("variance_of_sum", square)],
    )
    for used in known:
        with suppress(*DEAD_ENDS):
            bodies = [ONE, *(each for _, each in used)]
            weights = linear.combination(
                list(map(measure.at_point, bodies)), measure.at_point(body), measure.varies
            )
            if weights is not None:
                link = measure.termwise([(-_UNIT, body), *zip(weights, bodies, strict=True)], "==")
                yield chain(*(cited(name, **values) for name, _ in used), link)
                return


def _by_chernoff(measure: Measure, gap: Expr) -> Iterator[Bound]:
    """ind(gap >= 0) <= exp(s gap), at the s that is best for a closed form or for a hypothesis about every s."""
    goal = measure.goal
    name = fresh_name("s", goal.variables | names_in(gap))
    s, context = Var(name), goal.context.with_facts([Fact(variable(name), POSITIVE)])
    if measure.of(gap) == gap:
        return
    for _ in range(4):  # the generating function may need s to be small
        try:
            bound = goal.reader().within(context).term(measure.of(op("exp", op("*", s, gap))))
        except Unsettled as unsettled:
            context = context.with_facts([unsettled.fact])
            continue
        except DEAD_ENDS:
            break
        for rank, best in enumerate(_minimisers(bound, name, context)):
            yield f"chernoff {rank}", [], (_UNIT, op("exp", op("*", term_tree(best), gap)))
        break
    for hypothesis in goal.hypotheses:
        match hypothesis:
            case Op("for_real", [Op("<=", [Op("E", [inner, draw]), limit]), index, *_]) if (
                len(measure.bound) == 1
            ):
                own = substitute(
                    inner, {drawn(draw)[1][0]: Var(min(measure.bound)), min(variables(index)): s}
                )
                read = goal.reader(assuming=True)
                exponent = read.log(read.term(own))
                for way in (1, -1):
                    # exp(way s gap) is a constant times the hypothesis's body at s.
                    scale = read.term(op("*", number(way), s, gap)) - exponent
                    if scale.variables.isdisjoint(measure.bound):
                        whole = read.exp(scale) * read.term(substitute(limit, {min(variables(index)): s}))
                        for best in _minimisers(whole, name, read.context):
                            at, factor = term_tree(best), shapes.at(read.exp(scale), name, best, read.context)
                            steps = [Plan("instance", (hypothesis, at)) >> Plan("assume")]
                            yield "hypothesis", steps, (factor or _UNIT, substitute(own, {name: at}))
                            break


def _minimisers(bound: Term, name: str, context: Context) -> list[Term]:
    exponent = elementary.log(bound, context.with_facts([Fact(bound, POSITIVE)]).signs)
    found = extremes.stationary(exponent, name, context)
    with suppress(*DEAD_ENDS):
        slope = elementary.derivative(exponent, name)
        newton = shapes.at(-slope / elementary.derivative(slope, name), name, Term.of(0), context)
        found += [newton, newton / 2] if newton else []
    return list(dict.fromkeys(found))[:3]


def by_independence(search: "Search", goal: Goal) -> Iterator[Plan]:
    """A product of two means is the mean of a product of independent variables."""
    target = goal.inequality
    means = [
        (atom, tree)
        for atom in target.term.atoms
        if (tree := binder_of(atom)) and tree.name == "E" and len(tree.args) == 2
    ]
    for (one, first), (other, second) in combinations(
        sorted(means, key=lambda mean: to_text(drawn(mean[1].args[1])[0])), 2
    ):
        scale = (target.term.linear(one) or (Term.of(0),))[0].linear(other)
        if scale is None or any(len(drawn(tree.args[1])[1]) > 1 for tree in (first, second)):
            continue
        g, h = (substitute(tree.args[0], {drawn(tree.args[1])[1][0]: PLACE}) for tree in (first, second))
        values = {
            "g": g,
            "h": h,
            "law_of_X": law_value(drawn(first.args[1])[0]),
            "law_of_Y": law_value(drawn(second.args[1])[0]),
        }
        joint = instance(goal, CLASSICAL["independence"], values)[1]
        assert isinstance(joint, Op)
        term = target.term + scale[0] * (
            goal.reader(assuming=True).term(joint.args[0]) - one.term * other.term
        )
        yield chain(
            cited("independence", **values),
            Plan("have", (stated(Fact(term, target.signs)),)),
            Plan("generalize"),
        )
