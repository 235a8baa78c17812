"""Close a goal in one step that treats its atoms as unknowns: by a certificate or, as a last resort, by Z3."""

from collections import deque
from contextlib import suppress

from boundcheck.algebra.context import Fact
from boundcheck.algebra.enclosures import ANY, NOT_NEGATIVE, POSITIVE
from boundcheck.algebra.term_trees import term_tree
from boundcheck.kernel.goals import Goal, Step
from boundcheck.kernel.proofs import apply, replay
from boundcheck.kernel.rules import leaves, logic
from boundcheck.kernel.rules.polynomials import have_common_point
from boundcheck.language.tree import Op
from boundcheck.runtime.budget import Budget
from boundcheck.search.prove import shapes
from boundcheck.search.prove.plans import DEAD_ENDS, stated
from boundcheck.search.prove.polynomials.cones import by_cones
from boundcheck.search.prove.polynomials.products import LEVELS, by_products
from boundcheck.search.prove.polynomials.squares import by_squares
from boundcheck.search.prove.polynomials.systems import Summand, System, bounds_of, system_of, unknowns

_SHORT = 4
"""A combination of up to so many summands says more than a count of roots."""


def by_certificate(goal: Goal, levels: range, budget: Budget) -> Step | None:
    """A count of roots, or a combination from these levels of `by_products`."""
    assert isinstance(goal.target, Fact)
    counted = by_roots(goal, budget) if 0 in levels else None
    if goal.target.signs not in (POSITIVE, NOT_NEGATIVE) or (counted and goal.target.term.size > 6):
        return counted
    system = system_of(goal)
    for level in levels:
        if step := checked(goal, system, by_products(system, level, budget), budget):
            return counted if counted and len(step.args) > _SHORT + 1 else step
    return counted


def by_harder_certificate(goal: Goal, budget: Budget) -> Step | None:
    """For a step that is known to follow by polynomial arithmetic."""
    assert isinstance(goal.target, Fact)
    if goal.target.signs not in (POSITIVE, NOT_NEGATIVE):
        return None
    system = system_of(goal)
    found = valid(goal, by_cones(system, 0, budget), budget) or by_certificate(goal, range(2, LEVELS), budget)
    return found or checked(goal, system, by_squares(system, 0, budget), budget)


def checked(goal: Goal, system: System, summands: list[Summand] | None, budget: Budget) -> Step | None:
    if summands:
        with suppress(*DEAD_ENDS):
            step = system.step(summands)
            budget.spend(1000 + sum(200 + 150 * len(each.root) for each in summands))
            multiplier, *others = step.args
            if isinstance(multiplier, Op) and multiplier.name == "+":  # it may read better expanded
                with suppress(*DEAD_ENDS):
                    plain = (term_tree(goal.reader().term(multiplier)), *others)
                    apply(goal, step.rule, plain)
                    return Step(step.rule, plain)
            apply(goal, step.rule, step.args)
            return step
    return None


def valid(goal: Goal, proof: Step | None, budget: Budget) -> Step | None:
    """Cones show that a target is not negative, which need not be enough for a strict one."""
    if proof is not None and goal.inequality.signs == POSITIVE:
        try:
            deque(replay(goal, proof, budget), 0)
        except DEAD_ENDS:
            return None
    return proof


def by_roots(goal: Goal, budget: Budget) -> Step | None:
    """With as few conditions as will do."""
    assert isinstance(goal.target, Fact)
    term, context, denial = goal.target.term, goal.context, goal.target.negation()
    if len(term.atoms) != 1 or term.top.total_degree() > 200:
        return None
    (atom,) = term.atoms
    own = {atom, *(arg.atom for arg in atom.args if atom.kind == "root")}
    facts = [fact for fact in context.facts if fact.term.atoms and set(fact.term.atoms) <= own]
    facts += [Fact(atom.term, context.signs(atom.term)), *bounds_of(goal, atom)]
    side = context.ranges.of_atom(atom)
    if len(unknowns(context.facts)) > 1:  # bounds that come by way of other unknowns
        facts += [
            Fact(atom.term * way - end, NOT_NEGATIVE)
            for way, end in ((1, side.low), (-1, (-side).low))
            if end is not None
        ]
    facts = [fact for fact in dict.fromkeys(facts) if fact.signs != ANY and context.knows(fact)]
    budget.spend(500 + 30 * int(term.top.total_degree()) ** 2)
    with suppress(*DEAD_ENDS):
        if have_common_point([denial, *facts]):
            return None
        for fact in reversed(facts[:]) if term.top.total_degree() <= 30 else ():
            if not have_common_point([denial, *(rest := [other for other in facts if other != fact])]):
                facts = rest
        step = Step("roots", tuple(map(stated, facts)))
        apply(goal, step.rule, step.args)
        return step
    return None


def by_z3(goal: Goal, effort: int, budget: Budget) -> Step | None:
    assert isinstance(goal.target, Fact)
    term = goal.target.term
    if term.size > 400 or (len(term.atoms) > 1 and term.top.total_degree() > 24):
        return None
    focused = logic.focus(goal)[0] if goal.target.signs in (POSITIVE, NOT_NEGATIVE) else goal
    for each in dict.fromkeys([focused, goal]):
        whole = not shapes.transcendental(term) and not each.context.integers.isdisjoint(each.variables)
        for rule in ("polynomial", "integer_polynomial")[: 1 + whole]:
            script = leaves.script(each, integers=rule != "polynomial")
            answer, steps = leaves.ask_z3(script, effort, budget.deadline.remaining())
            budget.spend(8000 + steps)
            if answer == "unsat":
                return Step(rule) if each == goal else Step("focus", (), (Step(rule),))
    return None
