"""The goal at an arbitrary point of a binder's range, and the rules of `forall` and `for_real`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import permutations

from boundcheck.algebra.records import Law
from boundcheck.builtins.laws.expectation import integrand
from boundcheck.claims.sorts import is_total
from boundcheck.exact.outcomes import Rejected
from boundcheck.kernel.goals import Goal, declaring
from boundcheck.kernel.rules.logic import is_hypothesis
from boundcheck.language.signatures import Kind
from boundcheck.language.tree import (
    BINDERS,
    OVER_INTEGERS,
    Expr,
    Num,
    Op,
    Var,
    body_at,
    drawn,
    fresh_name,
    infinity,
    names_in,
    op,
    ranged,
    substitute,
    variables,
    walk,
    with_standard_names,
)


@dataclass(frozen=True)
class Inside:
    owed: list[Goal]
    """That the laws are laws."""
    goal: Goal
    values: dict[str, Expr]
    """A new variable for each that the binder binds."""

    def showing(self, condition: Expr, *known: Expr) -> list[Goal]:
        """The conditions are in terms of the binder's own variables."""
        pending = (*self.goal.pending, *(substitute(each, self.values) for each in known))
        return [*self.owed, replace(self.goal, pending=pending).showing(substitute(condition, self.values))]


def inside(goal: Goal, binder: Expr, *more: Expr) -> Inside:
    """`more` are other trees whose names must be kept clear of."""
    if not isinstance(binder, Op) or goal.pending:
        raise Rejected("a binder was expected, once the assumptions are read")
    taken = set(goal.variables).union(*map(variables, (binder, *more)))
    if binder.name in ("E", "P"):
        return _drawing(goal, binder.args[1:], taken)
    if binder.name not in BINDERS or binder.name == "diff":
        raise Rejected("a binder was expected")
    _, index, low, high = ranged(binder)
    x, whole, read = (
        Var(fresh_name(index.lstrip("_") or "i", taken)),
        binder.name in OVER_INTEGERS,
        goal.reader(),
    )
    if infinity(low) == 1 or infinity(high) == -1:
        raise Rejected("the range runs from or to the wrong infinity")
    for end in (end for end in (low, high) if not infinity(end)):
        read.integer(read.term(end)) if whole else read.term(end)
    context = replace(goal.context, integers=goal.context.integers | ({x.name} if whole else set()))
    return Inside([], replace(goal, context=context).supposing(*in_range(binder, x)), {index: x})


def in_range(binder: Op, x: Expr) -> list[Expr]:
    relation = "<=" if binder.name in OVER_INTEGERS else "<"
    pairs = ((binder.args[2], x), (x, binder.args[3]))
    return [op(relation, *pair) for pair in pairs if not any(map(infinity, pair))]


def _drawing(goal: Goal, draws: tuple[Expr, ...], taken: set[str]) -> Inside:
    """Almost surely, each variable is in its law's support, and meets what is assumed of that law."""
    owed: list[Goal] = []
    values: dict[str, Expr] = {}
    renamed: list[Op] = []
    for draw in draws:
        assert isinstance(draw, Op)
        tree, names = substitute(draw.args[0], values), drawn(draw)[1]
        assert isinstance(tree, Op)
        law = goal.library.scope.vocabulary.laws.get(tree.name)
        if (
            law is None
            or not law.takes(len(tree.args))
            or law.counts(len(tree.args)) not in (None, len(names))
        ):
            raise Rejected("a law is unknown, or has the wrong parameters")
        owed += map(goal.showing, law_conditions(law, tree))
        for name in names:
            values[name] = Var(fresh_name(name.lstrip("_") or "X", taken))
            taken |= variables(values[name])
        own = [values[name] for name in names]
        if draw.name == "~[]":
            for each in own:
                kind = (Kind.INTEGER if law.whole else Kind.NUMBER).sequence()
                goal = replace(goal, library=declaring(goal.library, min(variables(each)), kind))
        elif law.whole:
            goal = replace(
                goal,
                context=replace(goal.context, integers=goal.context.integers.union(*map(variables, own))),
            )
        renamed.append(_draw(draw.name, tree, own))
        goal = replace(
            goal, pending=(*goal.pending, *_for_each_copy(renamed[-1], law.support(*tree.args, *own)))
        )
    known = (each for hypothesis in goal.hypotheses for each in _almost_surely(hypothesis, renamed))
    return Inside(owed, replace(goal, pending=(*goal.pending, *known)), values)


def law_conditions(law: Law, tree: Op) -> list[Expr]:
    """Its own, and that a parameter which they leave out, as the mean of a normal law, has a value."""
    own = law.conditions(*tree.args)
    mentioned = {part for condition in own for part in walk(condition)}
    return [*(op("==", arg, arg) for arg in tree.args if not (is_total(arg) or arg in mentioned)), *own]


def _draw(how: str, law: Expr, names: list[Expr]) -> Op:
    draw = op(how, law, *names)
    assert isinstance(draw, Op)
    return draw


def _for_each_copy(draw: Op, conditions: list[Expr]) -> list[Expr]:
    if draw.name == "~" or not conditions:
        return conditions
    index = Var(fresh_name("i", names_in(draw, *conditions)))
    terms = {name: op("at", Var(name), index) for name in drawn(draw)[1]}
    return [op("forall", substitute(op("and", *conditions), terms), index, op("neg", op("inf")), op("inf"))]


def _almost_surely(hypothesis: Expr, draws: list[Op]) -> Iterator[Expr]:
    """What holds of independent variables of some laws holds of any others with those laws."""
    if not (isinstance(hypothesis, Op) and hypothesis.name == "==" and isinstance(hypothesis.args[0], Op)):
        return
    event, *own = hypothesis.args[0].args
    bound = {name for draw in own for name in drawn(draw)[1]}
    if any(not bound.isdisjoint(drawn(draw)[0].free) for draw in own) or len(own) > 3:
        return
    for chosen in permutations(draws, len(own)):
        pairs = [(one, other) for one, other in zip(own, chosen, strict=True) if isinstance(one, Op)]
        if all(one.args[0] == other.args[0] and len(one.args) == len(other.args) for one, other in pairs):
            values = {
                k: v for one, other in pairs for k, v in zip(drawn(one)[1], other.args[1:], strict=True)
            }
            if all(one.name == other.name for one, other in pairs):
                yield substitute(event, values)
            elif len(own) == 1 and chosen[0].name == "~[]":
                yield from _for_each_copy(chosen[0], [substitute(event, values)])


def arbitrary(goal: Goal) -> list[Goal]:
    """To show something of every point of a range, or almost surely, show it of an arbitrary one."""
    match goal.target:
        case Op("forall" | "for_real", [condition, *_]) as binder:
            return inside(goal, binder).showing(condition)
        case Op("==", [Op("P", [event, *_]) as binder, Num(value)]) if value == 1:
            return inside(goal, binder).showing(event)
    raise Rejected("the target is about no range")


def instance(goal: Goal, hypothesis: Op, point: Expr) -> list[Goal]:
    """A hypothesis about every point of a range holds at this one."""
    if hypothesis not in goal.hypotheses or hypothesis.name not in ("forall", "for_real"):
        raise Rejected("there is no such hypothesis")
    read = goal.reader()
    read.integer(read.term(point)) if hypothesis.name == "forall" else read.term(point)
    if infinity(hypothesis.args[2]) == 1 or infinity(hypothesis.args[3]) == -1:
        raise Rejected("the range is empty")
    return [*map(goal.showing, in_range(hypothesis, point)), goal.supposing(body_at(hypothesis, point))]


def assumed(goal: Goal) -> list[Goal]:
    """The target is a hypothesis; or it says that a mean converges, which has a value."""
    match goal.target:
        case Op("converges", [Op("E" | "P") as mean]):
            if not converges(goal, mean):
                goal.reader().term(mean)
            return []
        case Op() as target if is_hypothesis(target) and _is_assumed(goal, target):
            return []
    raise Rejected("the target is no hypothesis")


def converges(goal: Goal, mean: Op) -> bool:
    """Whether the mean has a value, provided that its body has one almost surely."""
    laws, body = goal.library.scope.vocabulary.laws, integrand(mean)
    if isinstance(body, Op) and body.name == "ind":
        return True
    if all(getattr(laws.get(drawn(draw)[0].name), "finite", False) for draw in mean.args[1:]):
        return all(isinstance(draw, Op) and draw.name == "~" for draw in mean.args[1:])
    return _is_assumed(goal, op("converges", mean))


def _is_assumed(goal: Goal, condition: Expr) -> bool:
    return with_standard_names(condition) in map(with_standard_names, goal.hypotheses)


RULES = (arbitrary, instance, assumed)
