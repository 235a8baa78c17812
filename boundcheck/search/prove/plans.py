"""Plans: a few rules in a row, with the goals that they leave still open."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from boundcheck.algebra.context import Fact
from boundcheck.algebra.enclosures import ANY, NOT_NEGATIVE, POSITIVE
from boundcheck.algebra.reading import Unexplained, Unsettled
from boundcheck.algebra.term_trees import term_tree
from boundcheck.algebra.terms import Term
from boundcheck.exact.outcomes import Undecided, Undefined
from boundcheck.kernel.findings import Rejected
from boundcheck.kernel.goals import Goal, Step
from boundcheck.kernel.proofs import apply
from boundcheck.kernel.rules import logic
from boundcheck.language.tree import RELATIONS, Expr, Var, number, op
from boundcheck.runtime.budget import Budget
from boundcheck.runtime.discovery import modules_of
from boundcheck.runtime.errors import LimitError
from boundcheck.search.prove import theories
from boundcheck.search.prove.samples import Samples, is_arbitrary, samples_of

DEAD_ENDS = (Rejected, Undefined, Undecided, LimitError)
"""How a step says that it does not apply."""

_MOST_DETOURS = 16


@dataclass(frozen=True)
class Plan:
    """Apply `rule`, and go on with `then` in the last goal that it leaves."""

    rule: str
    args: tuple[Expr, ...] = ()
    then: "Plan | None" = None

    def __rshift__(self, following: "Plan | None") -> "Plan":
        return replace(self, then=self.then >> following if self.then else following)


@dataclass(frozen=True)
class Move:
    """A plan, and a guess at how hard the goals that it leaves are."""

    difficulty: float
    plan: Plan


@dataclass(frozen=True)
class Sketch:
    """A plan carried out: a proof with holes."""

    rule: str
    args: tuple[Expr, ...]
    premises: "tuple[Sketch | Step | Goal, ...]"

    def holes(self) -> Iterator[Goal]:
        for premise in self.premises:
            if not isinstance(premise, Step):
                yield from premise.holes() if isinstance(premise, Sketch) else [premise]

    def partly_filled(self, proofs: "Mapping[Goal, Step | Sketch]") -> "Sketch":
        premises = (
            each.partly_filled(proofs)
            if isinstance(each, Sketch)
            else proofs.get(each, each)
            if isinstance(each, Goal)
            else each
            for each in self.premises
        )
        return Sketch(self.rule, self.args, tuple(premises))

    def filled(self, proofs: dict[Goal, Step]) -> Step:
        premises = (
            each.filled(proofs)
            if isinstance(each, Sketch)
            else proofs[each]
            if isinstance(each, Goal)
            else each
            for each in self.premises
        )
        return Step(self.rule, self.args, tuple(premises))


@cache
def theory_parts(name: str) -> list[Any]:
    """What the theories define under this name."""
    return [getattr(module, name) for module in modules_of(theories) if hasattr(module, name)]


def samples(goal: Goal) -> Samples:
    return samples_of(goal.context)


def relation(signs: frozenset[int]) -> str:
    return next(name for name, own in RELATIONS.items() if own == signs)


def stated(fact: Fact) -> Expr:
    return op(relation(fact.signs), term_tree(fact.term), number(0))


def compared(name: str, how: str, term: Term) -> Expr:
    return op(how, Var(name), term_tree(term))


def split(fact: Fact) -> Plan:
    """Cases: where the fact fails, and then where it holds."""
    return Plan("cases", (stated(fact.negation()), stated(fact)))


def split_at(name: str, point: Term) -> Plan:
    return Plan("cases", (compared(name, "<=", point), compared(name, ">=", point)))


def with_assumptions(goal: Goal) -> Goal:
    while goal.pending:
        try:
            (goal,) = logic.assume(goal)
        except DEAD_ENDS:
            (goal,) = logic.ignore(goal)
    return goal


def looks_false(goal: Goal) -> bool:
    if not isinstance(goal.target, Fact) or goal.pending or not samples(goal).failing(goal.target).any():
        return False
    # The samples ignore what is known of sums, means and the like. Two such facts may bound a number between them.
    own = goal.target.term.variables - goal.context.integers
    unseen = (fact.term for fact in goal.context.facts if any(map(is_arbitrary, fact.term.atoms)))
    bounded = (atom.variables for term in unseen for atom in term.atoms if not is_arbitrary(atom))
    return not own or not own <= frozenset[str]().union(*bounded)


def sketch(goal: Goal, plan: Plan, budget: Budget, detours: int = 0) -> Sketch | None:
    """Carry out a plan, with a detour for each sign that it needs. None if it leaves a goal that looks false."""
    budget.spend(
        400
        + 60 * len(goal.context.facts)
        + (30 * goal.target.term.size if isinstance(goal.target, Fact) else 0)
    )
    try:
        try:
            goals = apply(goal, plan.rule, plan.args)
        except Unsettled as unsettled:
            detour = _detour(goal, plan, unsettled) if detours < _MOST_DETOURS else None
            return None if detour is None else sketch(goal, detour, budget, detours + 1)
        except Unexplained as unexplained:
            ways = theory_parts("definedness") if detours < _MOST_DETOURS and not goal.pending else ()
            for first in (each for way in ways for each in way(goal, unexplained.expr, budget)):
                if found := sketch(goal, first >> plan, budget, detours + 1):
                    return found
            return None
        budget.spend(500 * len(goals))
        if any(map(looks_false, goals)):
            return None
    except DEAD_ENDS:
        return None
    if plan.then is None or not goals:
        return Sketch(plan.rule, plan.args, tuple(goals))
    last = sketch(goals[-1], plan.then, budget, detours)
    return last and Sketch(plan.rule, plan.args, (*goals[:-1], last))


def _detour(goal: Goal, plan: Plan, unsettled: Unsettled) -> Plan | None:
    """Prove the missing sign if it seems to hold throughout, and otherwise split on it."""
    fact = unsettled.fact
    known = goal.aiming(fact)
    seen = samples(known).seen(fact.term)
    reading = plan.rule in ("assume", "unfold")
    if not seen and not unsettled.required and any(map(is_arbitrary, fact.term.all_atoms)):
        return split(fact) if reading else split(fact) >> plan
    if reading and not unsettled.required:
        # A branch that no sample reaches is shown to be empty later. A split never fails.
        thin = 0 not in seen and len(seen) == 1 and _is_plain(fact.term)
        return Plan("have", (stated(Fact(fact.term, frozenset(seen))),)) >> plan if thin else split(fact)
    if seen <= fact.signs:
        sharper = frozenset(seen) if len(seen) == 1 and fact.signs == ANY - {0} else fact.signs
        return Plan("have", (stated(Fact(fact.term, sharper)),)) >> plan
    if reading or not seen & fact.signs:
        return None if unsettled.required else split(fact)
    return split(fact) >> plan


def _is_plain(term: Term) -> bool:
    """Linear, so that its zeros lie on the region's edge, where there are samples."""
    return bool(term.top.total_degree() == 1) and all(atom.kind == "var" for atom in term.atoms)


def with_sign(goal: Goal, term: Term, way: int, *, strict: bool) -> Plan | None:
    """A step that establishes the term's sign, unless it is known."""
    fact = Fact(term * way, POSITIVE if strict else NOT_NEGATIVE)
    return None if goal.context.knows(fact) else Plan("have", (stated(fact),))


def chain(*plans: Plan | None) -> Plan:
    first, *rest = (plan for plan in plans if plan is not None)
    for plan in rest:
        first >>= plan
    return first


Option = tuple[int, Sketch | Step | None]
"""A price, and a way on from a goal: one with holes, or a finished proof.

None announces the price of what follows, so that it is not worked out before it can be afforded.
"""


def priced(ways: Iterable[Sketch | Step], first: int) -> Iterator[Option]:
    """The best guess is usually right, so following it far is cheaper than doubting it once."""
    ways = iter(ways)
    for price in itertools.chain([first], itertools.count(first + 3, 2)):
        yield price - 1, None
        if (way := next(ways, None)) is None:
            return
        yield price, way
