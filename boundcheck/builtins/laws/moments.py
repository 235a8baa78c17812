"""Expectations in closed form.

With few outcomes, the sum over them is written out. Otherwise the body is read as a polynomial in
the counts, in powers z^count and in steps ind(count >= c), and these identities are applied:

    E[∏ (N_j)_a z_j^N_j] = (n)_Σa ∏ (p_j z_j)^a (1 + Σ p_j (z_j - 1))^(n - Σa)    (x)_a is a falling power
    E[(H)_a]             = (marked)_a (draws)_a / (population)_a                 for a hypergeometric H
    E[N_2 | N_1]         = (n - N_1) p_2 / (1 - p_1)
    E[(N - n p) ind(N >= v)] = v binomial(n, v) p^v (1 - p)^(n - v + 1)          de Moivre, for an integer v
"""

import math
from collections.abc import Mapping
from itertools import product as combinations
from typing import Any

from flint import fmpq, fmpz

from boundcheck.algebra.context import Context, Fact
from boundcheck.algebra.enclosures import NOT_NEGATIVE, NOT_POSITIVE, POSITIVE, ZERO
from boundcheck.algebra.reading import MOST_SUMMANDS, Reader, Unsettled
from boundcheck.algebra.terms import Atom, Term, monomial, product, total, variable
from boundcheck.exact.outcomes import Undefined
from boundcheck.kernel.findings import Rejected
from boundcheck.language.parsing import parse
from boundcheck.language.tree import (
    RELATIONS,
    Expr,
    Op,
    Var,
    drawn,
    fresh_name,
    number,
    op,
    substitute,
    variables,
)

TAILS = {relation: parse(f"P[X {relation} _2; X ~ Binomial(_0, _1)]") for relation in (">=", ">")}
"""The labels of the atoms of kind `tail`, whose arguments are n, p and the threshold."""


class _NoClosedForm(Exception):
    pass


def expectation(context: Context, objects: Mapping[str, Any], expr: Op) -> Term | None:
    """E[…] or P[…] as a term. It is shown to be defined on the way, and nothing is assumed."""
    body, *draws = expr.args
    try:
        return _mean(Reader(context, objects), op("ind", body) if expr.name == "P" else body, draws)
    except Unsettled:
        raise
    except (_NoClosedForm, Undefined, Rejected):
        return None


def _mean(read: Reader, body: Expr, draws: list[Expr]) -> Term:
    if not draws:
        return read.term(body)
    law, names = drawn(draws[0])
    inner = op("E", body, *draws[1:]) if draws[1:] else body
    parameters = [read.term(arg) for arg in law.args]
    if law.name == "Hypergeometric":
        population, marked, n = map(read.integer, parameters)
        chances = []
        bounds = [marked, n, population - marked, population - n]
    else:
        n, *chances = parameters
        bounds = [read.integer(n), *chances, 1 - total(chances)]
    for bound in bounds:
        read.need(bound, NOT_NEGATIVE)
    if n.rational is not None and math.comb(int(n.rational.p) + len(names), len(names)) <= MOST_SUMMANDS:
        return _written_out(read, inner, names, int(n.rational.p), parameters, chances)

    taken = {
        *variables(op("E", body, *draws)),
        *(name for atom in read.context.defined for name in atom.variables),
    }
    taken |= {*read.context.integers, *read.objects}
    counts = [fresh_name(f"_{name}_", taken) for name in names]
    polynomial = _Counts(read, counts, n).body(
        substitute(inner, dict(zip(names, map(Var, counts), strict=True)))
    )
    if not polynomial.denominator.variables.isdisjoint(counts) and not all(
        atom.kind in ("exp", "root")
        for atom in polynomial.denominator.atoms
        if not atom.variables.isdisjoint(counts)
    ):
        raise _NoClosedForm
    mean = Term.of(0)
    scale, below = _random_part(polynomial.denominator, counts)
    for coefficient, powers in polynomial.monomials():
        fixed, random = _random_part(monomial(powers), counts)
        random |= {atom: random.get(atom, 0) - power for atom, power in below.items()}
        if law.name == "Hypergeometric":
            mean += fixed * coefficient * _hypergeometric_moment(read, random, *parameters)
        else:
            mean += fixed * coefficient * _moment(read, random, n, dict(zip(counts, chances, strict=True)))
    return mean / scale


def _written_out(
    read: Reader, body: Expr, names: tuple[str, ...], n: int, parameters: list[Term], chances: list[Term]
) -> Term:
    mean = Term.of(0)
    for outcome in combinations(range(n + 1), repeat=len(names)):
        left = n - sum(outcome)
        if left < 0:
            continue
        if chances:
            ways = math.factorial(n) // math.prod(map(math.factorial, (*outcome, left)))
            mass = (
                product(p**i for p, i in zip([*chances, 1 - total(chances)], (*outcome, left), strict=True))
                * ways
            )
        else:
            population, marked, _ = parameters
            ways_in = read.binomial(marked, Term.of(outcome[0])) * read.binomial(
                population - marked, Term.of(left)
            )
            mass = read.divide(ways_in, read.binomial(population, Term.of(n)))
        if mass:
            mean += mass * read.term(substitute(body, dict(zip(names, map(number, outcome), strict=True))))
    return mean


class _Counts(Reader):
    """Reads a body for every outcome at once. A comparison that is linear in one count becomes steps."""

    def __init__(self, outer: Reader, counts: list[str], n: Term) -> None:
        context = Context(outer.context.integers.union(counts), outer.context.facts, outer.context.defined)
        ends = (end for name in counts for end in (variable(name), n - variable(name)))
        super().__init__(context.with_facts(Fact(end, NOT_NEGATIVE) for end in ends), outer.objects)
        self._counts = frozenset(counts)

    def body(self, expr: Expr) -> Term:
        try:
            return self.term(expr)
        except Unsettled as unsettled:
            if unsettled.fact.term.variables & self._counts:
                raise _NoClosedForm from None
            raise

    def indicator(self, condition: Expr) -> Term:
        assert isinstance(condition, Op)
        if condition.name in RELATIONS:
            fact = self.comparison(condition)
            return total(self._has_sign(fact.term, sign) for sign in sorted(fact.signs))
        parts = [self.indicator(arg) for arg in condition.args]
        if condition.name == "not":
            return 1 - parts[0]
        return product(parts) if condition.name == "and" else 1 - product(1 - part for part in parts)

    def larger(self, one: Term, other: Term) -> Term:
        if (one - other).variables.isdisjoint(self._counts):
            return super().larger(one, other)
        return one + (other - one) * self._has_sign(one - other, -1)

    def _has_sign(self, term: Term, sign: int) -> Term:
        for step in (atom for atom in term.atoms if atom.kind == "step"):  # as in abs(X - c) > t
            on, off = (self._has_sign(term.replace({step: Term.of(value)}), sign) for value in (1, 0))
            return step.term * on + (1 - step.term) * off
        names = sorted(term.variables & self._counts)
        if not names:
            return Term.of(int(self.decide(term, frozenset({sign}))))
        count = variable(names[0])
        parts = term.linear(count.atoms[0])
        if len(names) > 1 or parts is None:
            raise _NoClosedForm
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
                raise _NoClosedForm
            random[factor.atom] = power
    return term / monomial(random), random


def _falling(term: Term, count: int) -> Term:
    return product(term - step for step in range(count))


def _as_falling(degree: int) -> list[tuple[int, fmpq]]:
    """x^degree as a combination of falling powers."""
    return [(a, fmpq(ways)) for a in range(degree + 1) if (ways := fmpz.stirling_s2(degree, a))]


def _hypergeometric_moment(
    read: Reader, powers: dict[Atom, int], population: Term, marked: Term, n: Term
) -> Term:
    if any(atom.kind != "var" for atom in powers):
        raise _NoClosedForm
    return total(
        read.divide(_falling(marked, a) * _falling(n, a), _falling(population, a)) * ways
        for a, ways in _as_falling(sum(powers.values()))
    )


def _moment(read: Reader, powers: dict[Atom, int], n: Term, chances: dict[str, Term]) -> Term:
    """The mean of one product of counts, exponentials of counts, and steps."""
    degrees, bases = dict.fromkeys(chances, 0), dict.fromkeys(chances, Term.of(1))
    steps = []
    for atom, power in powers.items():
        if atom.kind == "var":
            degrees[str(atom.label)] = power
        elif atom.kind == "step":
            steps.append(atom)
        else:
            name, rate = _exponential(atom, set(chances))
            bases[name] *= read.exp(rate * power)
    return _with_steps(read, steps, degrees, bases, n, chances)


def _exponential(atom: Atom, counts: set[str]) -> tuple[str, Term]:
    """The count and the rate, when the atom is exp(rate count)."""
    if atom.kind == "root" and atom.args[0].atom is not None:
        name, rate = _exponential(atom.args[0].atom, counts)
        return name, rate / atom.order
    name = min(atom.variables & counts)
    if atom.kind != "exp" or not (rate := atom.args[0] / variable(name)).variables.isdisjoint(counts):
        raise _NoClosedForm
    return name, rate


def _with_steps(
    read: Reader,
    steps: list[Atom],
    degrees: dict[str, int],
    bases: dict[str, Term],
    n: Term,
    chances: dict[str, Term],
) -> Term:
    if not steps:
        mean = Term.of(0)
        base = 1 + total(chances[name] * (bases[name] - 1) for name in chances)
        for choice in combinations(*(_as_falling(degrees[name]) for name in chances)):
            order = sum(a for a, _ in choice)
            weight = product(
                (chances[name] * bases[name]) ** a * w for name, (a, w) in zip(chances, choice, strict=True)
            )
            mean += weight * _falling(n, order) * read.power(base, n - order) if weight else 0
        return mean
    (count, threshold), strict, others = steps[0].args, steps[0].label == ">", steps[1:]
    name = min(count.variables)
    if strict and read.context.is_integer(threshold):
        threshold, strict = threshold + 1, False
    if threshold.rational is not None and threshold.rational + int(strict) <= 1:
        whole = _with_steps(read, others, degrees, bases, n, chances)
        if threshold.rational <= 0:
            return whole
        return whole - _with_steps(
            read, others, degrees, bases | {name: Term.of(0)}, n, chances
        )  # 0^N is ind(N = 0)
    for other in (other for other in others if other.args[0] == count):  # the higher step implies the lower
        gap = steps[0].args[1] - other.args[1]
        lower = other if read.decide(gap, NOT_NEGATIVE if steps[0].label == ">" else POSITIVE) else steps[0]
        return _with_steps(read, [step for step in steps if step != lower], degrees, bases, n, chances)
    if others or sum(degrees.values()) > 1 or any(base - 1 for base in bases.values()):
        raise _NoClosedForm
    p = chances[name]
    tail = _tail(read, n, p, threshold, strict)
    if not any(degrees.values()):
        return tail
    least = read.floor(threshold) + 1 if strict else -read.floor(-threshold)
    own = n * p * tail + least * read.binomial(n, least) * read.power(p, least) * read.power(
        1 - p, n - least + 1
    )
    counted = next(each for each in degrees if degrees[each])
    return own if counted == name else (n * tail - own) * read.divide(chances[counted], 1 - p)


def _tail(read: Reader, n: Term, p: Term, threshold: Term, strict: bool) -> Term:
    for chance, certain in ((p, Term.of(0)), (1 - p, n)):
        if read.context.signs(chance) == ZERO:
            return Term.of(int(read.decide(certain - threshold, POSITIVE if strict else NOT_NEGATIVE)))
    room = read.context.signs(n - threshold)
    if room == ZERO and not strict:
        return read.power(p, n)
    if room <= (NOT_POSITIVE if strict else frozenset({-1})):
        return Term.of(0)
    if read.context.signs(threshold) <= (frozenset({-1}) if strict else NOT_POSITIVE):
        return Term.of(1)
    return Atom("tail", n, p, threshold, label=TAILS[">" if strict else ">="]).term
