"""Claims about a sum that are too weak for induction: guess a closed form or an integral bound, and prove that."""

from collections.abc import Iterator
from contextlib import suppress

from boundcheck.algebra import elementary
from boundcheck.algebra.context import Context, Fact
from boundcheck.algebra.elementary import derivative
from boundcheck.algebra.enclosures import NOT_NEGATIVE
from boundcheck.algebra.reading import Reader
from boundcheck.algebra.term_trees import term_tree
from boundcheck.algebra.terms import Term, variable
from boundcheck.kernel.goals import Goal
from boundcheck.language.tree import Expr, Op, Var, fresh_name, number, op, substitute, variables, walk
from boundcheck.search.prove import shapes
from boundcheck.search.prove.plans import DEAD_ENDS
from boundcheck.search.prove.samples import samples_of


def stronger_claims(goal: Goal) -> Iterator[Expr]:
    """Statements about the sums in the target, each of which induction should prove."""
    assert not isinstance(goal.target, Fact)
    for part in dict.fromkeys(walk(goal.target)):
        if isinstance(part, Op) and part.name == "sum" and variables(part) <= variables(goal.target):
            with suppress(*DEAD_ENDS):
                yield from _about(goal, part)


def _about(goal: Goal, whole: Op) -> Iterator[Expr]:
    body, index, low, high = whole.args
    name = fresh_name("i", goal.variables)
    i, known = variable(name), goal.context
    context = Context(known.integers | {name}, known.facts, known.defined)
    read = Reader(
        context.with_facts([Fact(i - goal.reader().term(low), NOT_NEGATIVE)]),
        goal.library.scope,
        assuming=True,
    )
    summand = read.term(substitute(body, dict.fromkeys(variables(index), Var(name))))

    def at(term: Term, point: Expr) -> Expr:
        return substitute(term_tree(term), {name: point})

    def change(term: Term, end: Expr) -> Expr:
        return op("+", at(term, end), op("neg", at(term, low)))

    after = op("+", high, number(1))
    if (telescope := _antidifference(summand, name, read.context)) is not None:
        yield op("==", whole, change(telescope, after))
    elif (integral := _antiderivative(summand, name, read.context)) is not None:
        falling = samples_of(read.context.with_defined(summand)).direction(derivative(summand, name)) == -1
        yield op("<=" if falling else ">=", whole, op("+", at(summand, low), change(integral, high)))
        yield op(">=" if falling else "<=", whole, change(integral, after))


def _antidifference(summand: Term, name: str, context: Context) -> Term | None:
    """F with F(i + 1) - F(i) = f(i), of the form (a i + b) f(i). It exists for geometric and telescoping sums."""
    i = variable(name)
    following = shapes.at(summand, name, i + 1, context)
    if following is None:
        return None
    # a u + b v = 1 must hold at every i, and two values of i fix a and b.
    u, v = (i + 1) * following / summand - i, following / summand - 1
    points = [shapes.at(term, name, Term.of(point), context) for point in (11, 13) for term in (u, v)]
    u1, v1, u2, v2 = (point or Term.of(0) for point in points)
    determinant = u1 * v2 - u2 * v1
    a, b = ((v2 - v1) / determinant, (u1 - u2) / determinant) if determinant else (1 / u1, Term.of(0))
    return None if a * u + b * v - 1 else (a * i + b) * summand


def _antiderivative(summand: Term, name: str, context: Context) -> Term | None:
    """Of c (i + a)^s, which is told by f/f' = (i + a)/s."""
    ratio = summand / derivative(summand, name)
    inverse_power = derivative(ratio, name)
    if name in inverse_power.variables or not inverse_power:
        return None
    base = ratio / inverse_power
    if not inverse_power + 1:
        return summand * base * elementary.log(base, context.signs)
    return summand * base / (1 / inverse_power + 1)
