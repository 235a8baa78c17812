"""Moves of algebra: tidying a goal, taking a product apart, and comparing two sides in another way."""

from collections.abc import Iterator
from itertools import combinations, islice

import numpy as np
from flint import fmpq

from boundcheck.algebra import elementary
from boundcheck.algebra.context import Fact
from boundcheck.algebra.enclosures import NEGATIVE, NOT_NEGATIVE, NOT_POSITIVE, NOT_ZERO, POSITIVE, ZERO
from boundcheck.algebra.term_trees import term_tree
from boundcheck.algebra.terms import Atom, Term, product, total, variable
from boundcheck.kernel.goals import Goal
from boundcheck.kernel.rules import logic
from boundcheck.language.tree import Expr, Num, Var, number, op, operators
from boundcheck.search.prove import shapes
from boundcheck.search.prove.plans import (
    DEAD_ENDS,
    Move,
    Plan,
    chain,
    compared,
    samples,
    split,
    split_at,
    stated,
    with_sign,
)
from boundcheck.search.prove.samples import needs_analysis

_INCREASING = ("log", "exp", "atan", "asin")


def equation(goal: Goal) -> Plan | None:
    """Use a fact that fixes a variable. Where several roots are given by equations, they are what is fixed."""
    if _has_several_roots(goal):
        return _root_taken(goal)
    return _solved(goal) or _root_taken(goal)


def _has_several_roots(goal: Goal) -> bool:
    """One that has been taken already counts too."""
    given = [
        power
        for name, power, _ in _roots_by_equation(goal)
        if len(goal.context.signs(variable(name)) - ZERO) == 1
    ]
    taken = {atom.variables for atom in goal.context.defined if atom.kind == "root"}
    return len(given) > 1 or any(power.variables in taken and power.variables for power in given)


def _solved(goal: Goal) -> Plan | None:
    for fact in goal.context.facts:
        if fact.signs == ZERO:
            for name in sorted(fact.term.variables, key=lambda name: (name in goal.context.integers, name)):
                parts = fact.term.linear(variable(name).atoms[0])
                if parts and 0 not in goal.context.signs(parts[0]):
                    value = -parts[1] / parts[0]
                    if name not in goal.context.integers or goal.context.is_integer(value):
                        return Plan("eliminate", (compared(name, "==", value),))
    return None


def _root_taken(goal: Goal) -> Plan | None:
    roots = list(_roots_by_equation(goal))
    if any(_is_about_root(goal, name, root) for name, root, _ in roots):
        return None
    for name, root, order in roots:
        signs = goal.context.signs(variable(name))
        if way := sum(signs) or order % 2 * samples(goal).direction(root):
            return _taking_root(goal, name, root * way**order, order, way)
    return None


def _is_about_root(goal: Goal, name: str, power: Term) -> bool:
    """Whether the target only compares the variable with its root, as on the way to putting one for the other."""
    parts = goal.target.term.linear(variable(name).atoms[0]) if isinstance(goal.target, Fact) else None
    if not parts or parts[0].rational is None:
        return False
    return any(
        (parts[1] / parts[0]) ** order in (power, -power) for order in range(2, 7) if parts[1].size <= 12
    )


def _roots_by_equation(goal: Goal) -> Iterator[tuple[str, Term, int]]:
    """Each variable with a known power, that power and its order. Polynomial steps use the equation as it is."""
    facts = [fact for fact in goal.context.facts if fact.signs == ZERO]
    if not facts or goal.library.scope.sorts:
        return
    if isinstance(goal.target, Fact):
        atoms = (atom for fact in (goal.target, *goal.context.facts) for atom in fact.term.atoms)
        has_root = any(atom.kind == "root" and atom.variables for atom in atoms)
        if not (shapes.transcendental(goal.target.term) or len(facts) > 1 or has_root):
            return
    elif operators(goal.target).isdisjoint(("exp", "log")):
        return
    for fact in sorted(facts, key=lambda fact: fact.term.size):
        for name in sorted(fact.term.variables - goal.context.integers, reverse=True):
            by_degree = fact.term.coefficients(variable(name).atoms[0]) or {}
            plain = all(name not in part.variables for part in by_degree.values())
            pure = plain and len(by_degree) == 2 and 0 in by_degree and 2 <= max(by_degree) <= 6
            if pure and 0 not in goal.context.signs(by_degree[order := max(by_degree)]):
                yield name, -by_degree[0] / by_degree[order], order


def _taking_root(goal: Goal, name: str, power: Term, order: int, way: int) -> Plan:
    root = op("^", term_tree(power), Num(fmpq(1, order)))
    equation = op("==", Var(name), root if way == 1 else op("neg", root))
    return chain(
        with_sign(goal, power, 1, strict=False),
        with_sign(goal, variable(name), way, strict=False),
        Plan("have", (equation,)),
        Plan("eliminate", (equation,)),
    )


def by_either_root(goal: Goal) -> Iterator[Move]:
    """An equation such as s^2 + c^2 == 1 can be solved once the variable's sign is known."""
    for name, _, _ in islice(_roots_by_equation(goal), 1):
        yield Move(1, split_at(name, Term.of(0)))


def by_like_atoms(goal: Goal) -> Iterator[Move]:
    """Learn the order of two values of one increasing function, or its sign, if that leaves a polynomial step."""
    atoms = [atom for atom in goal.inequality.term.atoms if atom.variables and atom.kind in _INCREASING]
    gaps = [atom.term - int(atom.kind == "exp") for atom in atoms]
    gaps += [a.term - b.term for a, b in combinations(atoms, 2) if (a.kind, a.label) == (b.kind, b.label)]
    facts = [
        Fact(
            gap * way,
            NOT_NEGATIVE if 0 in samples(goal).seen(gap) or goal.inequality.signs != POSITIVE else POSITIVE,
        )
        for gap in (gaps if len(goal.inequality.term.variables) > 1 and len(atoms) <= 4 else ())
        if (way := samples(goal).direction(gap)) and (gap * way).top != goal.inequality.term.top
    ]
    facts = [fact for fact in facts if not goal.context.knows(fact)]

    def suffice(facts: list[Fact]) -> bool:
        return not needs_analysis(goal.knowing(*facts).context, goal.inequality)

    if facts and not suffice([]) and suffice(facts):
        for fact in facts[::-1]:
            facts = rest if suffice(rest := [other for other in facts if other != fact]) else facts
        yield Move(2, chain(*(Plan("have", (stated(fact),)) for fact in facts)))


def tidying(goal: Goal) -> Plan | None:
    """A step that loses nothing, so that no other need be tried."""
    target, context = goal.target, goal.context
    assert isinstance(target, Fact)
    if (
        target.signs == ZERO
        and (goal.library.scope.sorts or any(a.kind == "opaque" for a in target.term.all_atoms))
        and logic.arbitrary_atoms(goal)
    ):
        return None
    if target.signs == ZERO:
        return chain(
            *(Plan("have", (stated(Fact(target.term, signs)),)) for signs in (NOT_NEGATIVE, NOT_POSITIVE))
        )
    if target.signs == NOT_ZERO:
        way = samples(goal).direction(target.term)
        return with_sign(goal, target.term, way, strict=True) if way else None
    if target.signs not in (POSITIVE, NOT_NEGATIVE):
        return None
    if any(atom.kind in ("log", "root", "factorial") for atom in target.term.all_atoms):
        try:
            if elementary.rewrite(target.term, {}, context.signs) != target.term:
                return Plan("simplify")
        except DEAD_ENDS:
            return None
    if (
        not goal.library.scope.sorts
        and not any(atom.kind == "opaque" for atom in target.term.all_atoms)
        and logic.forget(goal) != [goal]
    ):
        return Plan("forget")
    settled = (POSITIVE, NEGATIVE)
    known = [
        factor**power for factor, power in target.term.factors()[1] if context.signs(factor**power) in settled
    ]
    divisor = product(part * min(context.signs(part)) for part in known)
    return Plan("factor", (term_tree(divisor),)) if divisor.atoms else None


def plain_factor(goal: Goal) -> Plan | None:
    """Divide out the factors that are known not to change sign."""
    target, signs = goal.inequality, goal.context.signs
    parts = [factor**power for factor, power in target.term.factors()[1] if power > 0]
    plain = [part * sum(signs(part)) for part in parts if signs(part) in (NOT_NEGATIVE, NOT_POSITIVE)]
    return Plan("factor", (term_tree(product(plain)),)) if plain and target.signs == NOT_NEGATIVE else None


def by_factors(goal: Goal) -> Iterator[Move]:
    """Settle the sign of the simplest factor, or split where it changes, and divide it out."""
    target = goal.inequality
    factors = sorted(target.term.factors()[1], key=lambda pair: shapes.difficulty(pair[0]))
    if len(factors) == 1 and factors[0][1] == 1:
        return
    for factor, power in factors[:2]:
        way = samples(goal).direction(factor**power)
        strict = target.signs == POSITIVE or power < 0
        if way:
            known = with_sign(goal, factor ** (2 - power % 2), way, strict=strict)
            yield Move(0, chain(known, Plan("factor", (term_tree(factor**power * way),))))
        else:
            yield Move(
                0, Plan("cases", (stated(Fact(factor, NOT_POSITIVE)), stated(Fact(factor, NOT_NEGATIVE))))
            )


def inner_signs(goal: Goal) -> Iterator[Move]:
    """Learn the signs of the factors inside a logarithm or a root, so that it comes apart."""
    for atom in goal.inequality.term.all_atoms:
        factors = atom.args[0].factors()[1] if atom.kind in ("log", "root") else ()
        if len(factors) > 1 or any(abs(power) > 1 for _, power in factors):
            for factor, _ in factors:
                way = samples(goal).direction(factor)
                if way and (plan := with_sign(goal, factor, way, strict=atom.kind == "log")):
                    yield Move(0.5, plan)
                    return
                if not way and factor.variables and len(factors) == 1:
                    yield Move(0.5, split(Fact(factor, NOT_NEGATIVE)))


def _two_sides(goal: Goal, atoms: list[Atom]) -> Iterator[Term]:
    """Ways to write the target as a - b with a and b positive, given by a."""
    term = goal.inequality.term
    if not term.bottom.is_one():
        return
    yield total(shapes.by_sign(term, goal)[0])
    for chosen in [atoms, *([atom] for atom in atoms)]:
        groups = shapes.grouped(term, chosen)
        for group in dict.fromkeys([groups[0], groups[-1]] if len(groups) > 1 else []):
            ways = samples(goal).direction(group), samples(goal).direction(term - group)
            if ways[0] == 1 or (ways[0] == 0 and ways[1] == -1):
                yield group
            elif ways[0] == -1 or ways[1] == 1:
                yield term - group


def by_comparison(goal: Goal) -> Iterator[Move]:
    """Take logarithms, powers or exponentials of both sides."""
    term = goal.inequality.term
    varying = [atom for atom in term.atoms if atom.variables]
    growing = [atom for atom in varying if atom.kind in ("exp", "factorial", "root")]
    for larger in dict.fromkeys(_two_sides(goal, growing)) if growing else ():
        smaller = larger - term
        if not smaller or samples(goal).seen(smaller) == {-1}:
            continue
        try:
            assumed = goal.knowing(Fact(smaller, POSITIVE), Fact(larger, POSITIVE)).context
            logs = elementary.log(larger, assumed.signs) - elementary.log(smaller, assumed.signs)
            inside = {atom for each in logs.atoms if each.kind == "log" for atom in each.args[0].atoms}
            buried = any(shapes.transcendental(root.args[0]) for root in _radicals(term))
            squared = not shapes.transcendental(term) and [each.order for each in _radicals(term)] == [2]
            if (
                not buried
                and not (squared and term.top.total_degree() == 1)
                and any(atom not in inside or atom.kind == "factorial" for atom in growing)
            ):
                # Logarithms that stand alone vanish at the first derivative.
                plain = sum(
                    3 for atom in logs.atoms if atom.kind == "log" and not shapes.transcendental(atom.args[0])
                )
                yield Move(shapes.difficulty(logs) - plain - 1, Plan("logarithms", (term_tree(larger),)))
            for order in {atom.order for atom in _radicals(term) if atom.order <= 4}:
                raised = larger**order - smaller**order
                if len(_radicals(raised)) < len(_radicals(term)):
                    yield Move(
                        shapes.difficulty(raised) - 2,
                        Plan("powers", (term_tree(larger), number(order))),
                    )
        except DEAD_ENDS:
            continue
    yield from _by_exponentials(goal, varying)


def _radicals(term: Term) -> list[Atom]:
    """The varying roots, other than those that only halve an exponent."""
    roots = (atom for atom in term.atoms if atom.kind == "root" and atom.variables)
    return [root for root in roots if root.args[0].atom is None or root.args[0].atom.kind != "exp"]


def product_against_product(goal: Goal) -> Plan | None:
    """Two products of powers and factorials are best compared by their logarithms."""
    term = goal.inequality.term
    growing = [
        a
        for a in term.atoms
        if a.variables and a.kind in ("exp", "factorial", "root") and a not in _radicals(term)
    ]
    groups = shapes.grouped(term, growing) if term.bottom.is_one() else []
    bounded = any(atom in growing for fact in goal.context.facts for atom in fact.term.atoms)
    bounded |= any(shapes.transcendental(root.args[0]) for root in _radicals(term))
    if (
        len(groups) != 2
        or bounded
        or any(atom.kind in ("tail", "opaque", "log") and atom.variables for atom in term.atoms)
    ):
        return None
    larger = [group for group in groups if samples(goal).direction(group) == 1]
    return Plan("logarithms", (term_tree(larger[0]),)) if len(larger) == 1 else None


def _by_exponentials(goal: Goal, varying: list[Atom]) -> Iterator[Move]:
    """A sum of logarithms with small constant coefficients is the logarithm of a product."""
    term = goal.inequality.term
    nested = any(shapes.transcendental(arg) for atom in varying for arg in atom.args)
    logs = all(atom.kind == "log" for atom in varying) and term.top.total_degree() == 1
    if varying and logs and (not nested or len(varying) <= 2):
        larger = total(shapes.by_sign(term, goal)[0])
        try:
            signs = goal.context.signs
            after = elementary.exp(larger, signs) - elementary.exp(larger - term, signs)
        except DEAD_ENDS:
            return
        yield Move(shapes.difficulty(after), Plan("exponentials", (term_tree(larger),)))


def bounding(goal: Goal, term: Term, fact: Fact, atom: Atom) -> tuple[Fact, Term] | None:
    """The multiple of a fact that removes an atom from the term, and what is left. Both should be non-negative."""
    own, other = term.coefficients(atom), fact.term.coefficients(atom)
    if not own or not other or max(own) != max(other) or max(own) == 0:
        return None
    weight = own[max(own)] / other[max(other)]
    way = samples(goal).direction(weight) or (1 if goal.context.signs(weight) <= NOT_NEGATIVE else 0)
    if way != 1 and fact.signs != ZERO:
        return None
    strict = goal.inequality.signs == fact.signs == POSITIVE and 0 not in samples(goal).seen(weight)
    return Fact(fact.term * weight, POSITIVE if strict else NOT_NEGATIVE), term - fact.term * weight


def bounded_by(goal: Goal, fact: Fact, atom: Atom, first: Plan | None, penalty: float) -> Iterator[Move]:
    if (found := bounding(goal, goal.inequality.term, fact, atom)) is not None:
        part, rest = found
        if -1 not in samples(goal).seen(rest):
            plan = chain(first, Plan("summands", (stated(part),)))
            yield Move(shapes.difficulty(rest) + penalty, plan)


def by_facts(goal: Goal) -> Iterator[Move]:
    """Remove an atom with a fact that bounds it: an assumption, a lemma, or the induction hypothesis."""
    return _by_facts_on(goal, [atom for atom in goal.inequality.term.atoms if atom.variables])


def by_rough_facts(goal: Goal) -> Iterator[Move]:
    """As `by_facts`, for the atoms that have no derivative and so must go first."""
    return _by_facts_on(
        goal, [atom for atom in goal.inequality.term.atoms if atom.kind in ("opaque", "tail", "factorial")]
    )


def _by_facts_on(goal: Goal, atoms: list[Atom]) -> Iterator[Move]:
    for fact in goal.context.facts:
        inner = [atom for atom in fact.term.atoms if atom.args and atom.variables]
        if fact.signs != NOT_ZERO and inner:
            foreign = sum(atom not in goal.inequality.term.all_atoms for atom in inner)
            for atom in (atom for atom in reversed(atoms) if atom in fact.term.atoms):
                yield from bounded_by(goal, fact, atom, None, 0.5 if atom.args else 2 + 3 * foreign)


def cited(name: str, **values: Term | Expr) -> Plan:
    trees = {key: term_tree(value) if isinstance(value, Term) else value for key, value in values.items()}
    return Plan("cite", (Var(name), *(op("==", Var(key), tree) for key, tree in trees.items()))) >> Plan(
        "assume"
    )


def by_tangents(goal: Goal) -> Iterator[Move]:
    """Replace an exponential or a logarithm by a tangent."""
    term, signs = goal.inequality.term, goal.context.signs
    atoms = [atom for atom in term.atoms if atom.variables and atom.kind in ("exp", "log")]
    others = {
        atom.term
        for fact in (goal.inequality, *goal.context.facts)
        for atom in fact.term.atoms
        if atom.kind == "log"
    }
    log_two = elementary.log(Term.of(2), signs)
    for atom in atoms if len(atoms) <= 5 else ():
        inner = atom.term if atom.kind == "log" else atom.args[0]
        partners = sorted(
            (other for other in others if other.variables and other != inner), key=lambda t: t.key
        )
        centres = [Term.of(0), *(other + log_two * shift for other in partners[:3] for shift in (0, 1, -1))]
        for centre in centres:
            for u in (inner - centre, centre - inner):
                try:
                    if atom.kind == "log" and not _tangent_is_close_enough(goal, atom, u):
                        continue
                    strict = goal.inequality.signs == POSITIVE and len(signs(u)) == 1
                    fact = Fact((elementary.exp(u, signs) - 1 - u), POSITIVE if strict else NOT_NEGATIVE)
                    fact = fact if atom.kind == "log" else Fact(fact.term.numerator, fact.signs)
                    first = cited("tangent_strict" if strict else "tangent", u=u)
                    yield from bounded_by(goal, fact, atom, first, 1.5)
                except DEAD_ENDS:
                    continue


def _tangent_is_close_enough(goal: Goal, log: Atom, u: Term) -> bool:
    """A quick look at the samples, which spares most of the algebra."""
    term, points = goal.inequality.term, samples(goal)
    with np.errstate(all="ignore"):
        value, gap = points.value(term), np.expm1(points.value(u)) - points.value(u)
        loss = abs(points.value(term.partial(log))) * gap
        return not ((points.signs(term) == 1) & (gap > 1e-6) & (loss > 1.1 * value)).any()


def _is_plain_bound(goal: Goal) -> bool:
    return all(atom.kind == "var" or not atom.variables for atom in goal.inequality.term.atoms)


def first_steps(goal: Goal) -> Iterator[Move]:
    """What calculus on the target cannot replace: an assumption may hold all the analysis, or hide a range."""
    term = goal.inequality.term
    if _is_plain_bound(goal):
        yield from by_contraposition(goal)
    for fact in goal.context.facts if shapes.transcendental(term) else ():
        for name in fact.term.variables & term.variables if len(fact.term.variables) == 1 else ():
            x, side = variable(name), goal.context.ranges.of(variable(name))
            by_degree = fact.term.coefficients(x.atoms[0]) or {}
            plain = by_degree.keys() == {0, 2} and not by_degree[0].variables | by_degree[2].variables
            if (
                plain
                and None in (side.low, side.high)
                and goal.context.signs(by_degree[2]) == NEGATIVE
                and fact.signs != NOT_ZERO
            ):
                end = elementary.power(-by_degree[0] / by_degree[2], fmpq(1, 2), goal.context.signs)
                signs = POSITIVE if fact.signs == POSITIVE else NOT_NEGATIVE
                yield Move(
                    0, chain(*(Plan("have", (stated(Fact(end - x * way, signs)),)) for way in (1, -1)))
                )


def by_contraposition(goal: Goal) -> Iterator[Move]:
    """An assumption that cannot be solved for a variable may be easier to refute than to use."""
    failure = goal.inequality.negation()
    for fact in goal.context.facts:
        foreign = set(shapes.transcendental(fact.term)) - set(goal.inequality.term.all_atoms)
        if foreign and (len(fact.term.variables) > 1 or _is_plain_bound(goal)) and samples(goal).count:
            plan = split(failure) >> Plan("contradict", (stated(fact),))
            yield Move(shapes.difficulty(fact.term) - 4, plan)


def by_contradiction(goal: Goal) -> Iterator[Move]:
    """Where the region seems empty, show that its hardest fact fails wherever the others hold."""
    facts = [fact for fact in goal.context.facts if fact.term.variables and fact.signs]
    for fact in facts:
        others = logic.contradict(goal, stated(fact))[0] if goal.context.knows(fact) else goal
        if samples(others).count:
            yield Move(shapes.difficulty(fact.term), Plan("contradict", (stated(fact),)))
