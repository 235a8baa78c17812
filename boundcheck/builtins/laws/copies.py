"""Expectations over independent copies X[1], X[2], …, as expectations over single random variables."""

from boundcheck.algebra.piecewise import degree
from boundcheck.algebra.records import Law, formula
from boundcheck.builtins.binders.unrolling import Whole, unrolled
from boundcheck.exact.outcomes import Rejected
from boundcheck.language.tree import (
    Expr,
    Num,
    Op,
    Var,
    drawn,
    fresh_name,
    infinity,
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

_MOST_COPIES = 12


def _aggregate(whole: Op, draw: Expr, names: tuple[str, ...]) -> tuple[Op, Expr, Var, Expr] | None:
    """The one binder of this kind through which the copies enter, its body over one copy z, and their number."""
    (x, *others), z = drawn(draw)[1], Var(fresh_name("z", names_in(whole)))
    for part in walk(whole.args[0]) if not others else ():
        if isinstance(part, Op) and part.name in names and x in part.free and not infinity(part.args[3]):
            body, index, low, high = ranged(part)
            single = replaced(body, {op("at", Var(x), Var(index)): z})
            random = {name for each in whole.args[1:] for name in drawn(each)[1]}
            alone = variables(single).isdisjoint({index, *random}) and random.isdisjoint(
                variables(minus(high, low))
            )
            if alone and x not in variables(replaced(whole.args[0], {part: z})):
                return part, single, z, op("+", minus(high, low), number(1))
    return None


def as_sum(whole: Op, draw: Expr, law: Law) -> tuple[Expr, Expr] | None:
    """If only a sum of the copies matters, and its law is known: their number, which must be >= 1, and the mean."""
    found = _aggregate(whole, draw, ("sum",)) if law.summed else None
    if found is None or degree(found[1], variables(found[2])) != 1:
        return None
    part, single, z, count = found
    model = formula(law.summed)
    assert isinstance(model, Op)
    values = dict(zip(law.names, drawn(draw)[0].args, strict=True)) | {"count": count, "z": z}
    base, unit = (substitute(single, {z.name: number(value)}) for value in (0, 1))
    total = op("+", op("*", base, count), op("*", minus(unit, base), substitute(model.args[0], values)))
    summed = op("~", substitute(drawn(model.args[1])[0], values), z)
    draws = (summed if each == draw else each for each in whole.args[1:])
    return count, op("E", replaced(whole.args[0], {part: total}), *draws)


def as_extreme(whole: Op, draw: Expr, law: Law) -> tuple[Expr, Expr] | None:
    """Likewise for the largest or the smallest, whose density is n F^(n - 1) or n (1 - F)^(n - 1) times theirs."""
    found = _aggregate(whole, draw, ("max_over", "min_over")) if law.below and len(whole.args) == 2 else None
    if found is None or found[1] != found[2] or law.as_binder is None:
        return None
    part, _, x, count = found
    integral = law.as_binder(op("~", drawn(draw)[0], x), replaced(whole.args[0], {part: x}))
    assert isinstance(integral, Op)
    if not variables(integral.args[1]).isdisjoint(variables(count)):
        return None
    chance = substitute(formula(law.below), {"z": integral.args[1]})
    others = op("^", chance if part.name == "max_over" else minus(number(1), chance), minus(count, number(1)))
    valid = op("E", number(0), op("~", drawn(draw)[0], x))
    return count, op("+", valid, op("integral", op("*", integral.args[0], count, others), *integral.args[1:]))


def one_by_one(whole: Op, draw: Expr, index_of: Whole) -> Expr:
    """With a draw for each copy that the body reads."""
    law, names = drawn(draw)
    body, taken = unrolled(whole.args[0], names, index_of), names_in(whole)
    terms = (part for part in walk(body) if isinstance(part, Op) and part.name == "at")
    indices = sorted(
        {t.args[1].value for t in terms if variables(t) <= set(names) and isinstance(t.args[1], Num)}
    )
    if len(indices) > _MOST_COPIES:
        raise Rejected("there are too many copies to draw one by one")
    singles = []
    for index in indices or [number(1).value]:
        own = []
        for name in names:
            own.append(Var(fresh_name(name, taken)))
            taken.add(own[-1].name)
            body = replaced(body, {op("at", Var(name), Num(index)): own[-1]})
        singles.append(op("~", law, *own))
    if not variables(body).isdisjoint(names):
        raise Rejected("it is not known which copies are read")
    return op("E", body, *(new for each in whole.args[1:] for new in (singles if each == draw else [each])))
