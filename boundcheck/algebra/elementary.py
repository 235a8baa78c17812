"""Exponentials, logarithms, powers, derivatives and substitution, on normal forms.

The caller answers for definedness: the argument of `log` is positive, and so on. `signs` gives the
signs that a term can have in the region of interest; a product is taken apart only as far as
the signs of its factors are known.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache

from flint import fmpq, fmpz

from boundcheck.algebra.terms import Atom, Term, monomial, product, total
from boundcheck.exact.outcomes import Rejected, TooLarge, Undefined
from boundcheck.language.tree import Var, op

Signs = Callable[[Term], frozenset[int]]

_DOT = op("dot", Var("_0"), Var("_1"))
PI = Atom("pi").term

_LARGEST_ORDER = 12
_LARGEST_POWER = 48


def exp(term: Term, signs: Signs) -> Term:
    """One factor for each summand, so that exp(a + b) and exp(a) exp(b) are the same term."""
    return product(_exp_of_multiple(scale, unit, signs) for scale, unit in _summands(term))


def _summands(term: Term) -> Iterator[tuple[fmpq, Term]]:
    whole, remainder = (term, Term.of(0)) if len(term.bottom) == 1 else term.divide_out()
    for coefficient, powers in whole.monomials():
        yield coefficient, monomial(powers) / whole.denominator
    if remainder:
        scale = remainder.top.leading_coefficient()
        yield scale, remainder / scale


def _exp_of_multiple(scale: fmpq, unit: Term, signs: Signs) -> Term:
    if not _modest(scale):
        return Atom("exp", unit * abs(scale)).term ** (1 if scale > 0 else -1)
    if unit.atom is not None and unit.atom.kind == "log":
        return power(unit.atom.args[0], scale, signs)
    return _power_of_factor(Atom("exp", unit).term, scale, signs)


def _modest(exponent: fmpq) -> bool:
    """Whether powers with this exponent keep polynomials small."""
    return bool(exponent.q <= _LARGEST_ORDER and abs(exponent.p) <= _LARGEST_POWER)


def log(term: Term, signs: Signs) -> Term:
    """One summand for each factor that is known to be positive."""
    return total(_log_of_factor(factor, signs) * times for factor, times in _split(term, signs, {1}))


def _log_of_factor(factor: Term, signs: Signs) -> Term:
    atom = factor.atom
    if atom is not None and atom.kind == "exp":
        return atom.args[0]
    if atom is not None and atom.kind == "root":
        return log(atom.args[0], signs) / atom.order
    return Atom("log", factor).term


def power(term: Term, exponent: fmpq, signs: Signs) -> Term:
    """Of a term that is not negative unless the exponent is an integer, nor zero if it is negative."""
    if exponent.q == 1 or not term:
        return term ** int(exponent.p)
    parts = _split(term, signs, {0, 1})
    if any(
        len(part.top) > 1 and any(atom.kind == "exp" and atom.variables for atom in part.atoms)
        for part, _ in parts
    ):
        parts = [(term, 1)]  # taking sqrt(1 - exp(-x)) apart would only scatter its exponentials
    return product(_power_of_factor(factor, exponent * times, signs) for factor, times in parts)


def _power_of_factor(factor: Term, exponent: fmpq, signs: Signs) -> Term:
    atom = factor.atom
    if exponent.q == 1:
        return factor ** int(exponent.p)
    if atom is not None and atom.kind == "root":
        return power(atom.args[0], exponent / atom.order, signs)
    if not _modest(exponent) and signs(factor) == {1}:
        return exp(log(factor, signs) * exponent, signs)
    if exponent.q > 100:
        raise TooLarge
    return Atom("root", factor, label=int(exponent.q)).term ** int(exponent.p)


def _split(term: Term, signs: Signs, allowed: set[int]) -> list[tuple[Term, int]]:
    """A term with an allowed sign, as a product of powers of terms with allowed signs.

    The factors of unknown sign stay together. Their product has an allowed sign only if the
    others cannot vanish, so in that case those that can vanish stay with them.
    """
    scale, factors = term.factors()
    oriented = [
        (next((way for way in (1, -1) if signs(f * way) <= allowed), 0), f, times) for f, times in factors
    ]
    if any(way == 0 for way, _, _ in oriented):
        oriented = [(way if times < 0 or 0 not in signs(f) else 0, f, times) for way, f, times in oriented]
    known = [(f * way, times) for way, f, times in oriented if way]
    flips = sum(times for way, _, times in oriented if way < 0) + (scale < 0)
    rest = product(f**times for way, f, times in oriented if not way) * (-1) ** (flips % 2)
    if scale == 0 or (rest.rational == -1 and all(0 not in signs(f) for f, _ in known)):
        raise Undefined("the logarithm or root of a number that is not positive")
    if rest.rational == -1:  # defined only where it vanishes
        return [(term, 1)]
    return [*_primes(abs(scale)), *known, *([(rest, 1)] if rest.atoms else [])]


@lru_cache(maxsize=4096)
def _primes(value: fmpq) -> list[tuple[Term, int]]:
    """Small primes, and what is left as a power. Full factoring could take for ever."""
    return [
        (Term.of(base), way * times)
        for part, way in ((value.p, 1), (value.q, -1))
        for base, times in _powers(part)
    ]


def _powers(whole: fmpz) -> Iterator[tuple[fmpz, int]]:
    for base, times in whole.factor() if whole.bit_length() <= 80 else whole.factor_smooth(15):
        while base.is_perfect_power():
            order = next(
                order for order in range(2, base.bit_length() + 1) if base.root(order) ** order == base
            )
            base, times = base.root(order), times * order
        yield base, int(times)


def factorial(term: Term, signs: Signs) -> Term:
    """Of a natural number. (n + 1)! is written as n! (n + 1), where n! is known to exist."""
    shift = term.constant if term.bottom.is_one() else fmpq(0)
    if not term.atoms and shift.q == 1 and 0 <= shift <= 1000:
        return Term.of(fmpz.fac_ui(shift.p))
    core = term - shift
    if shift.q != 1 or abs(shift) > _LARGEST_ORDER or -1 in signs(core):
        return Atom("factorial", term).term
    above = product(core + step for step in range(1, int(shift.p) + 1))
    return Atom("factorial", core).term * above / product(core - step for step in range(-int(shift.p)))


@lru_cache(maxsize=20_000)
def derivative(term: Term, name: str) -> Term:
    """Valid where the term is defined and no root that depends on the variable is of zero."""
    return total(term.partial(atom) * _slope(atom, name) for atom in term.atoms if name in atom.variables)


def _slope(atom: Atom, name: str) -> Term:
    match atom.kind, atom.args:
        case "var", _:
            return Term.of(1)
        case "exp", [inner]:
            return atom.term * derivative(inner, name)
        case "log", [inner]:
            return derivative(inner, name) / inner
        case "root", [inner]:
            return atom.term * derivative(inner, name) / inner / atom.order
        case _, [inner] if atom.function and atom.function.slope:
            return atom.function.slope(inner) * derivative(inner, name)
    raise Rejected(f"no derivative of {atom.kind} is known")


def rewrite(term: Term, values: Mapping[Atom, Term], signs: Signs) -> Term:
    """Replace atoms at every depth, and normalise again with what `signs` knows."""
    done = dict(values)
    for atom in term.all_atoms:
        if atom not in done and atom.args:
            done[atom] = rebuilt(atom, [arg.replace(done) for arg in atom.args], signs)
    return term.replace({atom: done[atom] for atom in term.atoms if done.get(atom, atom.term) != atom.term})


def rebuilt(atom: Atom, args: list[Term], signs: Signs) -> Term:
    value = args[0].rational
    match atom.kind:
        case "exp":
            return exp(args[0], signs)
        case "log":
            return log(args[0], signs)
        case "root":
            return power(args[0], fmpq(1, atom.order), signs)
        case "floor" if value is not None:
            return Term.of(value.floor())
        case "factorial":
            return factorial(args[0], signs)
        case "dot":
            return dot(*args)
    if atom.function:
        return atom.function(args[0], signs)
    return Atom(atom.kind, *args, label=atom.label, whole=atom.whole).term


def dot(one: Term, other: Term) -> Term:
    """A vector is a term that is linear in atoms of the kind `vector`. Their inner products are atoms too."""
    return total(
        one.partial(u)
        * other.partial(v)
        * Atom("dot", *(w.term for w in sorted((u, v), key=_key)), label=_DOT).term
        for u in one.atoms
        for v in other.atoms
        if u.kind == v.kind == "vector"
    )


def _key(atom: Atom) -> tuple[int, str]:
    return atom.key
