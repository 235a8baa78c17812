"""The rules of sums, integrals, means and extremes. Each comes down to a goal about one arbitrary point."""

from dataclasses import replace

from flint import fmpq

from boundcheck.algebra.context import Fact
from boundcheck.algebra.enclosures import NOT_NEGATIVE, POSITIVE
from boundcheck.algebra.evaluation import Evaluator
from boundcheck.algebra.eventually import EventualReader, toward
from boundcheck.algebra.terms import Term, total
from boundcheck.builtins.binders.derivatives import written_out
from boundcheck.builtins.functions.objects import is_vector, read_vector
from boundcheck.builtins.laws.expectation import integrand, mean_of
from boundcheck.exact.outcomes import Rejected
from boundcheck.kernel.goals import Goal
from boundcheck.kernel.rules.inside import converges, in_range, inside
from boundcheck.language.tree import (
    OVER_INTEGERS,
    RELATIONS,
    Expr,
    Num,
    Op,
    Var,
    body_at,
    drawn,
    fresh_name,
    infinity,
    is_condition,
    minus,
    names_in,
    number,
    op,
    ranged,
    substitute,
    variables,
)
from boundcheck.runtime.budget import SECOND, Budget

ADDITIVE = ("sum", "integral", "E", "P")
EXTREMES = {"max_over": 1, "sup_over": 1, "min_over": -1, "inf_over": -1}
_ZERO, _ONE = number(0), number(1)


def bound_by(binder: Op) -> frozenset[str]:
    if binder.name in ("E", "P"):
        return frozenset(name for draw in binder.args[1:] for name in drawn(draw)[1])
    return variables(binder.args[1])


def with_body(binder: Op, body: Expr) -> Expr:
    """Over the same range; a mean leaves out the draws that the body does not need."""
    if binder.name not in ("E", "P"):
        return op(binder.name, body, *binder.args[1:])
    needed, draws = set(variables(body)), list[Expr]()
    for draw in reversed(binder.args[1:]):
        if needed.intersection(drawn(draw)[1]):
            draws.insert(0, draw)
            needed |= drawn(draw)[0].free
    return mean_of(body, tuple(draws))


def _combination(goal: Goal, binder: Op, body: Expr) -> tuple[Term, list[Expr]]:
    """For c1*b1 + c2*b2 + …: c1 B(b1) + c2 B(b2) + …, and that each b has a value, as B(b) has."""
    if binder.name not in ADDITIVE:
        raise Rejected("a sum, an integral or a mean was expected")
    read, terms, defined = goal.reader(), [], []
    for part in body.args if isinstance(body, Op) and body.name == "+" else [body]:
        if not (isinstance(part, Op) and part.name == "*" and len(part.args) == 2):
            raise Rejected("each summand is written as coefficient*(body)")
        if not bound_by(binder).isdisjoint(variables(part.args[0])):
            raise Rejected("a coefficient is not constant")
        terms.append(read.term(part.args[0]) * read.term(with_body(binder, part.args[1])))
        defined.append(op("==", part.args[1], part.args[1]))
    return total(terms), defined


def _require_order(goal: Goal, binder: Op, signs: frozenset[int], slack: int = 0) -> None:
    if binder.name not in ("E", "P") and not any(map(infinity, binder.args[2:])):
        goal.require(goal.reader().term(minus(binder.args[3], binder.args[2])) + slack, signs)


def termwise(goal: Goal, statement: Op) -> list[Goal]:
    """B(c1*b1 + c2*b2 + …) >= 0, or > or ==, as the body is at each point: linearity and monotonicity at once."""
    match statement:
        case Op(
            ">=" | ">" | "==" as relation, [Op("sum" | "integral" | "E", [body, *_]) as binder, Num(zero)]
        ) if not zero:
            value, defined = _combination(goal, binder, body)
            if binder.name == "integral" or relation == ">":
                _require_order(
                    goal, binder, POSITIVE if (binder.name, relation) == ("integral", ">") else NOT_NEGATIVE
                )
            pointwise = inside(goal, binder).showing(op(relation, body, _ZERO), *defined)
            return [*pointwise, goal.knowing(Fact(value, RELATIONS[relation]))]
    raise Rejected("B(…) >= 0, > 0 or == 0 was expected")


def _with_value(goal: Goal, binder: Op) -> Goal:
    read = goal.reader(assuming=True)
    read_vector(read, binder) if is_vector(binder, read.scope) else read.term(binder)
    return replace(goal, context=read.context)


def _far(goal: Goal, binder: Op, body: Expr, way: int) -> tuple[EventualReader, Term, Term]:
    """The body near the upper (`way` = 1) or lower end, and |dx/du|, in a variable u that tends to infinity."""
    u, whole = Var(fresh_name("u", goal.variables | names_in(binder, body))), binder.name in OVER_INTEGERS
    read = EventualReader(goal.reader(), u.name, fmpq(3), whole=whole)
    near, slope = toward(body, ranged(binder)[1], binder.args[3 if way == 1 else 2], way, u)
    return read, read.term(near), read.term(slope)


def _limit(goal: Goal, binder: Op, body: Expr, way: int) -> Term:
    read, term, _ = _far(goal, binder, body, way)
    if (limit := read.tail.limit(term)) is None:
        raise Rejected("no finite limit is found at an end of the range")
    return limit


def defined(goal: Goal, binder: Op) -> list[Goal]:
    """The body has a value at each point, and the range is finite or the body falls off fast enough."""
    within = inside(goal, binder)
    body = integrand(binder)
    if binder.name in ("E", "P"):
        convergent = converges(goal, binder)
    elif binder.name == "integral":
        _require_order(goal, binder, POSITIVE)
        ends = (_far(goal, binder, body, way) for way in (1, -1))
        convergent = all(read.converges(term * slope, series=False) for read, term, slope in ends)
    elif binder.name == "sum" and infinity(binder.args[3]):
        read, term, _ = _far(goal, binder, body, 1)
        convergent = read.converges(term, series=True)
    else:
        convergent = (
            binder.name in OVER_INTEGERS and not is_condition(binder) and not infinity(binder.args[3])
        )
        if binder.name in EXTREMES:
            _require_order(goal, binder, NOT_NEGATIVE)
    if not convergent or (binder.name in OVER_INTEGERS and infinity(binder.args[2])):
        raise Rejected("it is not shown to converge")
    own = op("norm", body) if is_vector(body, goal.library.scope) else body
    conditions = [
        op("==", own, own),
        *(_continuous(goal, body, ranged(binder)[1]) if binder.name == "integral" else ()),
    ]
    return [*within.showing(op("and", *conditions)), _with_value(goal, binder)]


def _continuous(goal: Goal, body: Expr, name: str) -> list[Expr]:
    """Conditions under which the body is continuous wherever it has a value."""
    if not isinstance(body, Op) or name not in body.free:
        return []
    inner = [each for arg in body.args for each in _continuous(goal, arg, name)]
    if body.name == "^":
        return inner + [op(">", body.args[0], _ZERO)] * (name in variables(body.args[1]))
    if not getattr(goal.library.scope.vocabulary.operators.get(body.name), "continuous", False):
        raise Rejected("the body is not plainly continuous")
    return inner


def dominated(goal: Goal, binder: Op, majorant: Expr) -> list[Goal]:
    """|body| <= c1*|b1| + c2*|b2| + … at each point, where each B(b) has a value. So this one has too."""
    _, known = _combination(goal, binder, majorant)
    parts = majorant.args if isinstance(majorant, Op) and majorant.name == "+" else [majorant]
    majorant = op(
        "+", *(op("*", part.args[0], op("abs", part.args[1])) for part in parts if isinstance(part, Op))
    )
    if binder.name == "integral":
        _require_order(goal, binder, NOT_NEGATIVE)
    bounded = op("<=", op("abs", integrand(binder)), majorant)
    return [*inside(goal, binder, majorant).showing(bounded, *known), _with_value(goal, binder)]


def telescope(goal: Goal, statement: Op) -> list[Goal]:
    """`B(body) <= F`, or >= or ==, stands for: the body is at most F's step or slope, so B is at most F's change."""
    match statement:
        case Op("<=" | ">=" | "==" as relation, [Op("sum" | "integral") as binder, primitive]):
            within, read = inside(goal, binder, primitive), goal.reader()
        case _:
            raise Rejected("a sum or an integral, compared with a primitive, was expected")
    body, index, low, high = ranged(binder)

    def at(point: Expr) -> Expr:
        return substitute(primitive, {index: point})

    if binder.name == "integral":
        _require_order(goal, binder, POSITIVE)
        slope = op("diff", primitive, Var(index), Var(index))
        assert isinstance(slope, Op)
        step = written_out(slope, read.scope.vocabulary)
        change = _limit(goal, binder, primitive, 1) - _limit(goal, binder, primitive, -1)
    else:
        _require_order(goal, binder, NOT_NEGATIVE, 1)
        step = minus(at(op("+", Var(index), _ONE)), primitive)
        last = _limit(goal, binder, primitive, 1) if infinity(high) else read.term(at(op("+", high, _ONE)))
        change = last - read.term(at(low))
    after = goal if binder.name == "integral" or infinity(high) else _with_value(goal, binder)
    fact = Fact(after.reader().term(binder) - change, RELATIONS[relation])
    return [*within.showing(op(relation, body, step)), after.knowing(fact)]


def _way(binder: Expr) -> int:
    if not (isinstance(binder, Op) and binder.name in EXTREMES):
        raise Rejected("a maximum, minimum, supremum or infimum was expected")
    if binder.name in OVER_INTEGERS and any(map(infinity, binder.args[2:])):
        raise Rejected("the range is not finite")
    return EXTREMES[binder.name]


def bounded(goal: Goal, binder: Op, bound: Expr) -> list[Goal]:
    """Every value is at most the bound. So the largest, or the supremum, exists and is too; or the other way round."""
    way, within, limit = _way(binder), inside(goal, binder, bound), goal.reader().term(bound)
    _require_order(goal, binder, NOT_NEGATIVE if binder.name in OVER_INTEGERS else POSITIVE)
    (x,) = within.values.values()
    after = _with_value(goal, binder)
    pointwise = within.goal.showing(op("<=" if way == 1 else ">=", body_at(binder, x), bound))
    return [pointwise, after.knowing(Fact((limit - after.reader().term(binder)) * way, NOT_NEGATIVE))]


def member(goal: Goal, binder: Op, point: Expr) -> list[Goal]:
    """The largest value is at least that at a point. A supremum is also at least the limit at an end."""
    way, read = _way(binder), goal.reader()
    value = read.term(binder)
    if binder.name not in OVER_INTEGERS and point in binder.args[2:]:
        limit = _limit(goal, binder, binder.args[0], 1 if point == binder.args[3] else -1)
        return [goal.knowing(Fact((value - limit) * way, NOT_NEGATIVE))]
    read.integer(read.term(point)) if binder.name in OVER_INTEGERS else read.term(point)
    reached = op(">=" if way == 1 else "<=", binder, body_at(binder, point))
    return [*map(goal.showing, in_range(binder, point)), goal.supposing(reached)]


def computed(goal: Goal, condition: Op) -> list[Goal]:
    """A condition without variables holds, by rigorous evaluation."""
    if variables(condition) or not is_condition(condition):
        raise Rejected("a condition without variables was expected")
    if not Evaluator(goal.library.scope.vocabulary, budget=Budget(20 * SECOND)).holds(condition, {}):
        raise Rejected("the condition is false")
    return [goal.supposing(condition)]


RULES = (termwise, defined, dominated, telescope, bounded, member, computed)
METHOD = "comparison of terms"
