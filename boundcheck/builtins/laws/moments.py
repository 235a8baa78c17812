"""The finite laws: expectations in closed form.

With few outcomes, the sum over them is written out. Otherwise the body is read as a polynomial in
the counts, in powers z^count and in steps ind(count >= c), and these identities are applied:

    E[∏ (N_j)_a z_j^N_j] = (n)_Σa ∏ (p_j z_j)^a (1 + Σ p_j (z_j - 1))^(n - Σa)    (x)_a is a falling power
    E[(H)_a]             = (marked)_a (draws)_a / (population)_a                 for a hypergeometric H
    E[N_2 | N_1]         = (n - N_1) p_2 / (1 - p_1)
    E[(N - n p) ind(N >= v)] = v binomial(n, v) p^v (1 - p)^(n - v + 1)          de Moivre, for an integer v
"""

import math
from collections.abc import Callable
from itertools import product as combinations

from flint import fmpq, fmpz

from boundcheck.algebra.context import Fact
from boundcheck.algebra.enclosures import NOT_NEGATIVE, NOT_POSITIVE, POSITIVE, ZERO
from boundcheck.algebra.reading import MOST_SUMMANDS, Reader
from boundcheck.algebra.terms import Atom, Term, product, total
from boundcheck.builtins.laws.monomials import Moment, NoClosedForm, by_monomials, exponent_of, lower_step
from boundcheck.language.parsing import parse
from boundcheck.language.tree import (
    Expr,
    drawn,
    number,
    op,
    substitute,
)

TAILS = {relation: parse(f"P[X {relation} _2; X ~ Binomial(_0, _1)]") for relation in (">=", ">")}
"""The labels of the atoms of kind `tail`, whose arguments are n, p and the threshold."""


def multinomial_form(read: Reader, body: Expr, draws: list[Expr]) -> Term:
    n, *chances = map(read.term, drawn(draws[0])[0].args)
    for bound in (read.integer(n), *chances, 1 - total(chances)):
        read.need(bound, NOT_NEGATIVE)

    def mass(*counts: int) -> Term:
        ways = math.factorial(sum(counts)) // math.prod(map(math.factorial, counts))
        return product(p**i for p, i in zip([*chances, 1 - total(chances)], counts, strict=True)) * ways

    def moment(counts: list[str], powers: dict[Atom, int]) -> Term:
        return _moment(read, powers, n, dict(zip(counts, chances, strict=True)))

    return _over_counts(read, body, draws, n, mass, moment)


def hypergeometric_form(read: Reader, body: Expr, draws: list[Expr]) -> Term:
    population, marked, n = (read.integer(read.term(arg)) for arg in drawn(draws[0])[0].args)
    for bound in (marked, n, population - marked, population - n):
        read.need(bound, NOT_NEGATIVE)

    def mass(hits: int, misses: int) -> Term:
        ways = read.binomial(marked, Term.of(hits)) * read.binomial(population - marked, Term.of(misses))
        return read.divide(ways, read.binomial(population, n))

    return _over_counts(
        read,
        body,
        draws,
        n,
        mass,
        lambda _, powers: _hypergeometric_moment(read, powers, population, marked, n),
    )


def _over_counts(
    read: Reader, body: Expr, draws: list[Expr], n: Term, mass: Callable[..., Term], moment: Moment
) -> Term:
    names = drawn(draws[0])[1]
    if n.rational is None or math.comb(int(n.rational.p) + len(names), len(names)) > MOST_SUMMANDS:
        return by_monomials(
            read, body, draws, moment, lambda x: [Fact(end, NOT_NEGATIVE) for end in (x, n - x)]
        )
    mean, trials = Term.of(0), int(n.rational.p)
    inner = op("E", body, *draws[1:]) if draws[1:] else body
    for outcome in combinations(range(trials + 1), repeat=len(names)):
        if sum(outcome) <= trials and (chance := mass(*outcome, trials - sum(outcome))):
            mean += chance * read.term(substitute(inner, dict(zip(names, map(number, outcome), strict=True))))
    return mean


def _falling(term: Term, count: int) -> Term:
    return product(term - step for step in range(count))


def _as_falling(degree: int) -> list[tuple[int, fmpq]]:
    """x^degree as a combination of falling powers."""
    return [(a, fmpq(ways)) for a in range(degree + 1) if (ways := fmpz.stirling_s2(degree, a))]


def _hypergeometric_moment(
    read: Reader, powers: dict[Atom, int], population: Term, marked: Term, n: Term
) -> Term:
    if any(atom.kind != "var" for atom in powers):
        raise NoClosedForm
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
            name, rate = exponent_of(atom, set(chances))
            if name in rate.variables:
                raise NoClosedForm
            bases[name] *= read.exp(rate * power)
    return _with_steps(read, steps, degrees, bases, n, chances)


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
        lower = lower_step(read, steps[0], other)
        return _with_steps(read, [step for step in steps if step != lower], degrees, bases, n, chances)
    if others or sum(degrees.values()) > 1 or any(base - 1 for base in bases.values()):
        raise NoClosedForm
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
