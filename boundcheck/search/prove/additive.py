"""Moves for sums, integrals and means, each of which ends in an inequality that holds term by term."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations, product
from typing import TYPE_CHECKING

from boundcheck.algebra.context import Fact
from boundcheck.algebra.enclosures import NOT_NEGATIVE, NOT_ZERO, ZERO
from boundcheck.algebra.term_trees import atom_tree, term_tree
from boundcheck.algebra.terms import Atom, Term, monomial
from boundcheck.kernel.goals import Goal
from boundcheck.kernel.rules import logic
from boundcheck.kernel.rules.citing import PLACE
from boundcheck.language.printing import to_text
from boundcheck.language.tree import (
    Expr,
    Op,
    body_at,
    drawn,
    op,
    operators,
    replaced,
    substitute,
    variables,
)
from boundcheck.search.prove import linear, shapes
from boundcheck.search.prove.algebra import cited
from boundcheck.search.prove.matching import law_value
from boundcheck.search.prove.measures import (
    ONE,
    Measure,
    binder_of,
    leaves_of,
    limits_of,
    measures,
    ways_for,
)
from boundcheck.search.prove.plans import DEAD_ENDS, Plan, chain, relation, stated

if TYPE_CHECKING:
    from boundcheck.search.prove.search import Search

_UNIT = Term.of(1)


def in_target(goal: Goal, measure: Measure) -> list[Atom]:
    assert isinstance(goal.target, Fact)
    return [atom for atom in measure.bodies if atom in goal.target.term.all_atoms]


def signs(search: "Search", goal: Goal) -> Iterator[Plan]:
    """A sum of terms that keep one sign, or stay within bounds, does so too."""
    for measure in measures(goal):
        for atom, body in measure.bodies.items():
            known, mass = goal.context.signs(atom.term), measure.mass
            indicator = isinstance(body, Op) and body.name == "ind"
            if known >= {-1, 1}:
                yield from [measure.termwise([(_UNIT, body)], ">")] * (
                    not indicator and _needs_strict(goal, atom) and _seems_strict(goal, measure, body)
                )
                yield measure.termwise([(_UNIT, body)])
            lows, highs = ([], [ONE]) if indicator else limits_of(goal, measure, body)
            if mass is None:
                continue
            for way, bound in (*product([1], lows), *product([-1], highs)):
                with suppress(*DEAD_ENDS):
                    limit = goal.reader().term(bound)
                    if not goal.context.knows(Fact((atom.term - limit * mass) * way, NOT_NEGATIVE)):
                        yield measure.termwise([(Term.of(way), body), (-limit * way, ONE)])
    for atom in logic.arbitrary_atoms(goal):
        binder = binder_of(atom)
        if binder is not None and binder.name == "prod" and -1 in goal.context.signs(atom.term):
            for name in ("product_positive", "product_not_negative"):
                yield cited(name, a=body_at(binder, PLACE), m=binder.args[2], n=binder.args[3])


def _needs_strict(goal: Goal, atom: Atom) -> bool:
    target = goal.target
    return not isinstance(target, Fact) or 0 not in target.signs or target.term.linear(atom) is None


def _seems_strict(goal: Goal, measure: Measure, body: Expr) -> bool:
    return (measure.mass is not None or measure.frame.name != "sum") and (
        "exp" in operators(body)
        or not goal.library.scope.sorts
        or any(not operators(h).isdisjoint("<>") for h in goal.hypotheses)
    )


def identities(search: "Search", goal: Goal) -> Iterator[Plan]:
    """Linear relations between the bodies hold between the sums."""
    for measure in measures(goal):
        atoms = [atom for atom in measure.bodies if goal.context.signs(atom.term) != ZERO][:8]
        units = [ONE] * (measure.mass is not None)
        bodies = [*units, *(measure.bodies[atom] for atom in atoms)]
        values = [*([measure.mass] if measure.mass else []), *(atom.term for atom in atoms)]
        search.budget.spend(2000 * len(bodies))
        with suppress(*DEAD_ENDS):
            for weights in linear.relations(list(map(measure.at_point, bodies)), measure.varies):
                weights = _cleared(weights)
                if not goal.context.knows(Fact(sum(map(Term.__mul__, weights, values), Term.of(0)), ZERO)):
                    yield measure.termwise(list(zip(weights, bodies, strict=True)), "==")


def _cleared(weights: list[Term]) -> list[Term]:
    for place in range(len(weights)):
        weights = [weight * weights[place].denominator for weight in weights]
    return weights


def by_termwise(search: "Search", goal: Goal) -> Iterator[Plan]:
    """The whole goal at each point, less multiples of what is assumed of the sums."""
    assert isinstance(goal.target, Fact)
    target = goal.target
    for measure in measures(goal):
        own = in_target(goal, measure)
        term = target.term if measure.parts(target.term) else _isolated(goal, own)
        if not own or term is None or target.signs == NOT_ZERO:
            continue
        facts = [fact for fact in goal.context.facts if fact.signs != NOT_ZERO and fact.term.atom is None]
        facts = [fact for fact in facts if (parts := measure.parts(fact.term)) and parts[0]][:3]
        scales = list(dict.fromkeys([_UNIT, *(scale for scale, _ in (measure.parts(term) or ([],))[0])]))[:3]
        choices = [Term.of(0), *(scale * way for scale in scales for way in (1, -1))]
        tried = sorted(product(choices, repeat=len(facts)), key=lambda weights: sum(map(bool, weights)))
        for weights in tried:
            pairs = list(zip(weights, facts, strict=True))
            if any(fact.signs != ZERO and goal.context.signs(weight) == {-1} for weight, fact in pairs):
                continue
            search.budget.spend(300)
            summands, rest = measure.parts(
                term - sum((weight * fact.term for weight, fact in pairs), Term.of(0))
            ) or ([], term)
            how = relation(target.signs) if target.signs == ZERO or measure.mass else ">="
            if rest and measure.mass is not None and (measure.is_mean or not any(weights)):
                yield measure.termwise([*summands, (rest / measure.mass, ONE)], how)
            if summands and (
                not rest
                or not (measure.is_mean or goal.context.signs(rest) == {-1} or (any(weights) and rest.atoms))
            ):
                yield measure.termwise(summands, ">=" if rest else how)


def _isolated(goal: Goal, atoms: list[Atom]) -> Term | None:
    """A term that is linear in the one atom, and should have the target's sign."""
    if len(atoms) == 1 and (bound := needed_of(goal, atoms[0])) is not None:
        return (atoms[0].term - bound) * next(iter(ways_for(goal, atoms[0])))
    return None


def needed_of(goal: Goal, atom: Atom) -> Term | None:
    """The value of the atom at which the target is 0."""
    names, (plain,) = logic.names_for(goal), logic.generalize(goal)
    assert isinstance(plain.target, Fact)
    zeros = shapes.zeros(plain.target.term, names[atom], plain.context)
    trees = {name: atom_tree(each) for each, name in names.items()}
    return goal.reader(assuming=True).term(substitute(term_tree(zeros[0]), trees)) if zeros else None


def by_substitution(search: "Search", goal: Goal) -> Iterator[Plan]:
    """A mean that is known to equal a sum, or an integral that equals one over a fixed range, gives way to it."""
    assert isinstance(goal.target, Fact)

    def awkwardness(term: Term) -> int:
        binders = filter(None, map(binder_of, term.atoms))
        return max(
            (2 if each.name == "E" else any(map(variables, each.args[2:])) for each in binders), default=-1
        )

    for atom, fact in product(goal.target.term.atoms, goal.context.facts):
        parts = fact.term.linear(atom) if fact.signs == ZERO else None
        if parts and 0 <= awkwardness(parts[1]) < awkwardness(atom.term):
            solved = Fact(goal.target.term.replace({atom: -parts[1] / parts[0]}), goal.target.signs)
            yield Plan("have", (stated(solved),)) >> Plan("generalize")


def by_tangents(search: "Search", goal: Goal) -> Iterator[Plan]:
    """A logarithm or an exponential of a sum gives way to its tangent, which is linear."""
    target = goal.inequality
    for atom in target.term.atoms:
        if atom.kind in ("log", "exp") and any(each.kind == "opaque" for each in atom.args[0].all_atoms):
            tangent = atom.args[0] - 1 if atom.kind == "log" else atom.args[0] + 1
            if (parts := target.term.linear(atom)) and (
                1 if atom.kind == "log" else -1
            ) not in goal.context.signs(parts[0]):
                yield Plan(
                    "have", (stated(Fact(target.term.replace({atom: tangent}), target.signs)),)
                ) >> Plan("generalize")


def by_expansion(search: "Search", goal: Goal) -> Iterator[Plan]:
    """Each body as a combination of its monomials. Independent factors have the product of their means."""
    for measure in measures(goal):
        steps: list[Plan] = []
        for body in measure.bodies.values() if in_target(goal, measure) else ():
            term = measure.at_point(body)
            if any(map(measure.varies, term.denominator.atoms)) or term.size > 30:
                continue
            parts = [
                (scale, monomial(dict(key)))
                for key, scale in linear.by_monomial(term, measure.varies).items()
            ]
            summands = [(-scale, measure.as_body(part)) for scale, part in parts]
            steps += (plan for _, part in parts for plan in _independent(measure, part))
            if [each for _, each in summands] != [body]:
                steps.append(measure.termwise([(_UNIT, body), *summands], "=="))
        if steps:
            yield chain(*dict.fromkeys(steps))


def _independent(measure: Measure, part: Term) -> Iterator[Plan]:
    body = measure.as_body(part)
    draws = [
        draw for draw in measure.frame.args[1:] if measure.is_mean and variables(body) & set(drawn(draw)[1])
    ]
    if len(draws) == 1 and isinstance(draws[0], Op) and draws[0].name == "~[]":
        yield from _of_copies(measure, part, draws[0])
    if len(draws) == 2 and all(
        isinstance(draw, Op) and draw.name == "~" and len(draw.args) == 2 for draw in draws
    ):
        factors = [measure.as_body(factor**power) for factor, power in part.factors()[1]]
        own = [
            [each for each in factors if variables(each) & measure.bound == set(drawn(draw)[1])]
            for draw in draws
        ]
        if len(own[0]) + len(own[1]) == len(factors):
            g, h = (
                substitute(op("*", *each), {drawn(draw)[1][0]: PLACE})
                for each, draw in zip(own, draws, strict=True)
            )
            laws = {
                f"law_of_{name}": law_value(drawn(draw)[0]) for name, draw in zip("XY", draws, strict=True)
            }
            yield cited("independence", g=g, h=h, **laws)
            if (whole := op("*", *(op("*", *each) for each in own))) != body:
                yield Plan("dominated", (op("E", body, *draws), op("*", ONE, whole)))
                yield measure.termwise([(_UNIT, body), (-_UNIT, whole)], "==")


def _of_copies(measure: Measure, part: Term, draw: Op) -> Iterator[Plan]:
    """A monomial in one or two of the copies."""
    groups: dict[Expr, list[Expr]] = {}
    for factor, power in part.factors()[1]:
        body = measure.as_body(factor**power)
        leaves = leaves_of(body, measure.bound)
        if len(leaves) != 1 or getattr(leaves[0], "name", "") != "at":
            return
        groups.setdefault(leaves[0], []).append(body)
    values: dict[str, Expr] = {"law_of_X": law_value(drawn(draw)[0])}
    for (leaf, own), shape, place in zip(
        sorted(groups.items(), key=lambda pair: to_text(pair[0])), "gh", "jk", strict=False
    ):
        assert isinstance(leaf, Op)
        values |= {shape: replaced(op("*", *own), {leaf: PLACE}), place: leaf.args[1]}
    if 1 <= len(groups) <= 2:
        yield cited("one_copy" if len(groups) == 1 else "two_copies", **values)


def by_cauchy_schwarz(search: "Search", goal: Goal) -> Iterator[Plan]:
    """If w^2 <= u v at each point, then a^2 u - 2 a b w + b^2 v >= 0, and two choices of a and b give W^2 <= U V."""
    for measure in measures(goal):
        bodies = dict(list(measure.bodies.items())[:5])
        terms = {atom.term: (body, measure.at_point(body)) for atom, body in bodies.items()}
        terms |= {measure.mass: (ONE, _UNIT)} if measure.mass else {}
        generic = len(terms) <= 4 and all(
            isinstance(body, Op) and body.name == "at" for body in bodies.values()
        )
        for w in (atom.term for atom in in_target(goal, measure) if atom in bodies):
            for u, v in combinations([each for each in terms if each != w], 2):
                gap = terms[u][1] * terms[v][1] - terms[w][1] ** 2
                if not gap or generic or any(atom.kind == "piece" for atom in gap.atoms):
                    steps = (
                        measure.termwise(
                            [(a**2, terms[u][0]), (-2 * a * b, terms[w][0]), (b**2, terms[v][0])]
                        )
                        for a, b in ((w, u), (v + 1, 2 * w))
                    )
                    yield chain(*steps, Plan("have", (stated(Fact(u * v - w**2, NOT_NEGATIVE)),)))
