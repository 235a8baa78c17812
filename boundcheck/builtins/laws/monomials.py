"""The body of an expectation as a polynomial in the random variables, their exponentials, and steps ind(X >= c).

A law then needs to give only the mean of each monomial.
"""

from collections.abc import Callable

from boundcheck.algebra.context import Context, Fact
from boundcheck.algebra.enclosures import NOT_NEGATIVE, POSITIVE
from boundcheck.algebra.reading import Reader, Unsettled
from boundcheck.algebra.terms import Atom, Term, monomial, product, total, variable
from boundcheck.exact.outcomes import Rejected
from boundcheck.language.tree import (
    CONNECTIVES,
    RELATIONS,
    Expr,
    Num,
    Op,
    Var,
    drawn,
    fresh_name,
    number,
    op,
    substitute,
    variables,
)

Moment = Callable[[list[str], dict[Atom, int]], Term]
"""From the names of the random variables, and the powers of atoms in a monomial."""
Support = Callable[[Term], list[Fact]]


class NoClosedForm(Rejected):
    pass


def by_monomials(
    read: Reader, body: Expr, draws: list[Expr], moment: Moment, support: Support, *, whole: bool = True
) -> Term:
    """The mean over the first draw."""
    names = drawn(draws[0])[1]
    inner = op("E", body, *draws[1:]) if draws[1:] else body
    taken = {
        *variables(op("E", body, *draws)),
        *read.context.integers,
        *read.scope.objects,
        *read.scope.sorts,
    }
    taken |= {name for atom in read.context.defined for name in atom.variables}
    random = [fresh_name(f"_{name}_", taken) for name in names]
    renamed = substitute(inner, dict(zip(names, map(Var, random), strict=True)))
    polynomial = _Outcomes(read, random, support, whole).body(renamed)
    below = (atom for atom in polynomial.denominator.atoms if not atom.variables.isdisjoint(random))
    if any(atom.kind not in ("exp", "root") for atom in below):
        raise NoClosedForm
    mean = Term.of(0)
    scale, divisors = _random_part(polynomial.denominator, random)
    for coefficient, powers in polynomial.monomials():
        fixed, own = _random_part(monomial(powers), random)
        own |= {atom: own.get(atom, 0) - power for atom, power in divisors.items()}
        mean += fixed * coefficient * moment(random, own)
    return mean / scale


def majorant(body: Expr, random: frozenset[str]) -> Expr:
    """Not negative, and at least a constant times |body|. It is the body itself if that is plainly not negative."""
    if random.isdisjoint(variables(body)):
        return body if isinstance(body, Num) and body.value >= 0 else number(1)
    match body:
        case Op("exp" | "ind" | "abs" | "sqrt") | Op("^", [Op("abs"), _]):
            return body
        case Op("^", [base, Num(times)]) if times.q == 1 and times > 0:
            return op("^", majorant(base, random), Num(times)) if times.p % 2 else body
        case Op("^", [base, exponent]) if random.isdisjoint(variables(base)):
            return op("^", op("abs", base), exponent)
        case Op("+" | "*" | "neg" | "min" | "max" as name, parts):
            return op("*" if name == "*" else "+", *(majorant(part, random) for part in parts))
        case Op("/", [top, bottom]) if random.isdisjoint(variables(bottom)):
            return majorant(top, random)
    return op("+", number(1), op("^", body, number(2)))


def exponent_of(atom: Atom, random: set[str]) -> tuple[str, Term]:
    """The random variable X and the rate, when the atom is exp(rate X). The rate may mention X, but no other."""
    if atom.kind == "root" and atom.args[0].atom is not None:
        name, rate = exponent_of(atom.args[0].atom, random)
        return name, rate / atom.order
    name, *others = sorted(atom.variables & random)
    if atom.kind != "exp" or others:
        raise NoClosedForm
    return name, atom.args[0] / variable(name)


def lower_step(read: Reader, one: Atom, other: Atom) -> Atom:
    """Of two steps in one variable, the one that the other implies."""
    gap = one.args[1] - other.args[1]
    return other if read.decide(gap, NOT_NEGATIVE if one.label == ">" else POSITIVE) else one


class _Outcomes(Reader):
    """Reads a body for every outcome at once. A comparison that is linear in one random variable becomes steps."""

    def __init__(self, outer: Reader, names: list[str], support: Support, whole: bool) -> None:
        old = outer.context
        context = Context(old.integers.union(names if whole else ()), old.facts, old.defined)
        super().__init__(
            context.with_facts(fact for name in names for fact in support(variable(name))), outer.scope
        )
        self._random = frozenset(names)

    def body(self, expr: Expr) -> Term:
        try:
            return self.term(expr)
        except Unsettled as unsettled:
            if unsettled.fact.term.variables & self._random:
                raise NoClosedForm from None
            raise

    def indicator(self, condition: Expr) -> Term:
        assert isinstance(condition, Op)
        if condition.name in RELATIONS:
            fact = self.comparison(condition)
            return total(self._has_sign(fact.term, sign) for sign in sorted(fact.signs))
        if condition.name not in CONNECTIVES:
            raise NoClosedForm
        parts = [self.indicator(arg) for arg in condition.args]
        if condition.name == "not":
            return 1 - parts[0]
        return product(parts) if condition.name == "and" else 1 - product(1 - part for part in parts)

    def larger(self, one: Term, other: Term) -> Term:
        if (one - other).variables.isdisjoint(self._random):
            return super().larger(one, other)
        return one + (other - one) * self._has_sign(one - other, -1)

    def _has_sign(self, term: Term, sign: int) -> Term:
        for step in (atom for atom in term.atoms if atom.kind == "step"):  # as in abs(X - c) > t
            on, off = (self._has_sign(term.replace({step: Term.of(value)}), sign) for value in (1, 0))
            return step.term * on + (1 - step.term) * off
        names = sorted(term.variables & self._random)
        if not names:
            return Term.of(int(self.decide(term, frozenset({sign}))))
        count = variable(names[0])
        parts = term.linear(count.atoms[0])
        if len(names) > 1 or parts is None:
            raise NoClosedForm
        self.need(parts[0], POSITIVE if self.decide(parts[0], POSITIVE) else frozenset({-1}))
        way, threshold = (1 if self.decide(parts[0], POSITIVE) else -1), -parts[1] / parts[0]
        reaches, passes = (Atom("step", count, threshold, label=relation).term for relation in (">=", ">"))
        return reaches - passes if sign == 0 else passes if sign == way else 1 - reaches


def _random_part(term: Term, counts: list[str]) -> tuple[Term, dict[Atom, int]]:
    """The term as a factor free of the counts, and powers of atoms."""
    random = {}
    for factor, power in term.factors()[1]:
        if not factor.variables.isdisjoint(counts):
            if factor.atom is None:
                raise NoClosedForm
            random[factor.atom] = power
    return term / monomial(random), random
