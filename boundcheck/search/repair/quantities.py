"""The quantities that a claim compares: where its sides differ, and the factors of their difference."""

import contextlib
from collections import Counter
from collections.abc import Iterator
from itertools import combinations, islice, product

from boundcheck.algebra.term_trees import term_tree
from boundcheck.algebra.terms import Term, monomial, total, variable
from boundcheck.algebra.terms import product as product_of
from boundcheck.language.tree import (
    ASYMPTOTIC,
    BINDERS,
    EXPECTATIONS,
    OVER_INTEGERS,
    RELATIONS,
    Expr,
    Num,
    Op,
    is_condition,
    minus,
    number,
    op,
    size_of,
    substitute,
    variables,
)
from boundcheck.search.repair.drafts import exact, literal, negated, operands
from boundcheck.search.repair.survey import FAILURES

Pair = tuple[Expr, Expr]
Range = tuple[Expr, ...]
"""An index and its two ends, or nothing."""

_HIGHEST_POWER = 8
_LONGEST_FACTOR = 6


class Algebra:
    """Rational functions whose unknowns are the variables, and every part that is not arithmetic."""

    def __init__(self) -> None:
        self._names: dict[Expr, str] = {}

    def term(self, expr: Expr) -> Term:
        match expr:
            case _ if (value := literal(expr)) is not None:
                return Term.of(value)
            case Op("+", args):
                return total(map(self.term, args))
            case Op("*", args):
                return product_of(map(self.term, args))
            case Op("neg", [inner]):
                return -self.term(inner)
            case Op("/", [top, bottom]):
                return self.term(top) / self.term(bottom)
            case Op("^", [base, Num(power)]) if power.q == 1 and abs(power) <= _HIGHEST_POWER:
                return self.term(base) ** int(power.p)
        return variable(self._names.setdefault(exact(expr), f" {len(self._names):03}"))

    def tree(self, term: Term) -> Expr:
        return substitute(term_tree(term), {name: expr for expr, name in self._names.items()})

    def gap(self, expr: Expr) -> Term:
        """Left minus right, for a comparison. Anything else is compared with 0."""
        compares = isinstance(expr, Op) and expr.name in (*RELATIONS, *ASYMPTOTIC)
        return self.term(minus(*expr.args) if isinstance(expr, Op) and compares else expr)


def is_rearrangement(one: Expr, other: Expr) -> bool:
    """Whether two comparisons differ only in the side on which their terms stand, and by a constant factor."""
    with contextlib.suppress(*FAILURES):
        algebra = Algebra()
        return bool((algebra.gap(one) / algebra.gap(other)).rational)
    return False


def factor_pairs(comparison: Op) -> Iterator[Pair]:
    """For each factor of the difference of the sides: two quantities that are equal where it is 0."""
    algebra = Algebra()
    with contextlib.suppress(*FAILURES):
        for factor, _ in algebra.gap(comparison).factors()[1]:
            summands = [monomial(powers) * scale for scale, powers in islice(factor.monomials(), 40)]
            above = [each for each in summands if each.top.leading_coefficient() > 0]
            below = [-each for each in summands if each not in above]
            if len(summands) <= _LONGEST_FACTOR:
                for atom in reversed(factor.atoms):
                    if linear := factor.linear(atom):
                        yield algebra.tree(atom.term), algebra.tree(-linear[1] / linear[0])
                yield algebra.tree(total(above)), algebra.tree(total(below))
            for few, several in ((above, below), (below, above)):
                for one, two in islice(product(few, combinations(several, 2)), 12):
                    scale = one.top.leading_coefficient()
                    yield algebra.tree(one / scale), algebra.tree(total(two) / scale)


def differences(left: Expr, right: Expr, within: Range = ()) -> Iterator[tuple[Pair, Range]]:
    """The parts in which two sides differ, from the outside in. Under a sum, they come with its range."""
    if exact(left) == exact(right):
        return
    if not is_condition(left) and not is_condition(right):
        yield (left, right), within
    for name, empty in (("+", number(0)), ("*", number(1))):
        ours, theirs = Counter(operands(name, left)), Counter(operands(name, right))
        if ours & theirs and ours != theirs:
            rest = [list(each.elements()) or [empty] for each in (ours - theirs, theirs - ours)]
            yield from differences(op(name, *rest[0]), op(name, *rest[1]), within)
            return
    if not (isinstance(left, Op) and isinstance(right, Op)):
        return
    if left.name != right.name or len(left.args) != len(right.args) or left.name in ("norm", "dot", "at"):
        return
    if left.name in OVER_INTEGERS and left.args[1:] == right.args[1:] and not within:
        yield from differences(left.args[0], right.args[0], left.args[1:])
    elif left.name in BINDERS:
        for ends in zip(left.args[2:], right.args[2:], strict=True):
            yield from differences(*ends, within)
    else:
        for args in islice(zip(left.args, right.args, strict=True), 1 if left.name in EXPECTATIONS else None):
            yield from differences(*args, within)


def quantities(expr: Expr, longest: int) -> Iterator[Expr]:
    """Its short parts that vary, outside sums and expectations."""
    if not is_condition(expr) and variables(exact(expr)) and size_of(expr) <= longest:
        yield negated(expr) if isinstance(expr, Op) and expr.name == "neg" else expr
    if isinstance(expr, Op) and expr.name not in (*EXPECTATIONS, "norm", "dot", "at"):
        for arg in expr.args[2 if expr.name in BINDERS else 1 if expr.name == "apply" else 0 :]:
            yield from quantities(arg, longest)
