"""Guesses of the size of a sum or an integral, in a form whose growth is plain. Each has yet to be proved."""

from collections.abc import Iterator
from contextlib import suppress

from boundcheck.algebra.term_trees import term_tree
from boundcheck.algebra.terms import Term
from boundcheck.kernel.goals import Goal
from boundcheck.kernel.rules.inside import inside
from boundcheck.language.tree import Expr, Op, body_at, infinity, minus, number, op, substitute, variables
from boundcheck.runtime.budget import Budget
from boundcheck.search.prove import primitives
from boundcheck.search.prove.plans import DEAD_ENDS, with_assumptions

_ONE = number(1)


def estimates(goal: Goal, binder: Op, relation: str, budget: Budget) -> Iterator[Op]:
    """Statements `binder == E`, or with the relation, the likeliest first."""
    low, high = binder.args[2:]
    if infinity(low):
        return
    after = op("+", high, _ONE) if binder.name == "sum" and not infinity(high) else high
    found: list[tuple[str, Expr]] = []
    with suppress(*DEAD_ENDS):
        within = inside(goal, binder)
        (x,), point = within.values.values(), with_assumptions(within.goal)
        name, read = min(variables(x)), point.reader(assuming=True)
        body = read.term(body_at(binder, x))

        def change(primitive: Term, end: Expr) -> Expr:
            """At infinity, the primitive of what converges is taken to vanish."""
            first, last = (substitute(term_tree(primitive), {name: each}) for each in (low, end))
            return op("neg", first) if infinity(end) else minus(last, first)

        if binder.name == "sum" and (exact := primitives.antidifference(body, name, read.context, budget)):
            found.append(("==", change(exact, after)))
        elif primitive := primitives.antiderivative(body, name, read.context, budget):
            found.append(("==" if binder.name == "integral" else relation, change(primitive, after)))
            if binder.name == "sum":
                slack = number(-1 if relation == ">=" else 1)
                found.append((relation, op("+", change(primitive, high), body_at(binder, low))))
                found.append((relation, op("+", change(primitive, high), slack)))
    if not infinity(high):  # a rectangle
        found += ((relation, op("*", minus(after, low), body_at(binder, end))) for end in (high, low))
    for own, estimate in found:
        statement = op(own, binder, estimate)
        assert isinstance(statement, Op)
        yield statement
