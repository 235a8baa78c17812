"""Points of a region, in floating point. They show which steps are worth trying, and prove nothing."""

import math
import zlib
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from boundcheck.algebra.context import Context, Fact
from boundcheck.algebra.enclosures import ANY, NOT_ZERO, ZERO
from boundcheck.algebra.terms import Atom, Term, variable
from boundcheck.builtins.laws.moments import TAILS
from boundcheck.language.tree import Op
from boundcheck.search import floating
from boundcheck.search.floating import as_float

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

_COUNT = 400
_ROUNDING = 4e-16
_SAFETY = 20
_SLACK = 10_000
_LONGEST_TAIL = 400


class Samples:
    def __init__(self, points: dict[str, Floats], count: int) -> None:
        self.points, self.count = points, count
        self._atoms: dict[Atom, tuple[Floats, Floats]] = {}
        self._moves: dict[tuple[str, Term], Samples] = {}
        self._seen: dict[Term, frozenset[int]] = {}
        self._terms: dict[Term, tuple[Floats, Floats]] = {}

    def value(self, term: Term) -> Floats:
        return self._with_error(term)[0]

    def signs(self, term: Term) -> Floats:
        """1 or -1 where the sign stands clear of rounding, 0 at a plain zero, and nan elsewhere."""
        scale, factors = term.factors()
        signs = np.full(self.count, float((scale > 0) - (scale < 0)))
        for factor, power in factors:
            own = self._signs_of_factor(factor)
            signs = signs * np.where(own == 0, 0.0 if power > 0 else np.nan, own ** abs(power))
        return signs

    def _signs_of_factor(self, factor: Term) -> Floats:
        if factor.atom is not None and factor.atom.kind in ("exp", "factorial"):
            return np.ones(self.count)
        if factor.atom is not None and factor.atom.kind == "root":
            return abs(self.signs(factor.atom.args[0]))
        value, error = self._with_error(factor)
        simple = factor.top.total_degree() <= 2 and all(
            atom.kind in ("var", "floor") for atom in factor.atoms
        )
        with np.errstate(all="ignore"):
            zero = (abs(value) <= _SAFETY * error) & np.isfinite(error) & (simple | (error == 0))
            return np.where(abs(value) > _SAFETY * error, np.sign(value), np.where(zero, 0.0, np.nan))

    def seen(self, term: Term) -> frozenset[int]:
        """The signs that the term plainly takes."""
        if term not in self._seen:
            signs = self.signs(term)
            self._seen[term] = frozenset(sign for sign in (-1, 0, 1) if (signs == sign).any())
        return self._seen[term]

    def may_vanish_at(self, term: Term, name: str, value: Term) -> bool:
        """Whether the term could be 0 throughout, with a value put for a variable."""
        found, error = self._moved(name, value)._with_error(term)
        return not (abs(found) > _SLACK * error + 1e-9).any()

    def is_negative_at(self, term: Term, name: str, value: Term) -> bool:
        """Whether the term is plainly negative somewhere, with a value put for a variable."""
        found, error = self._moved(name, value)._with_error(term)
        return bool((found < -_SLACK * error - 1e-9).any())

    def _moved(self, name: str, value: Term) -> "Samples":
        if (name, value) not in self._moves:
            self._moves[name, value] = Samples(self.points | {name: self.value(value)}, self.count)
        return self._moves[name, value]

    def direction(self, term: Term) -> int:
        """1 or -1 if the term takes that sign and never the other, else 0."""
        return sum(self.seen(term))

    def failing(self, fact: Fact) -> Mask:
        return _among(self.signs(fact.term), ANY - fact.signs)

    def vanishing(self, fact: Fact) -> Mask:
        """Where the fact allows 0, and its term is 0 but for rounding."""
        unclear: Mask = np.isnan(self.signs(fact.term)) & (self._with_error(fact.term)[1] < 1e-9)
        return unclear & (0 in fact.signs)

    def _with_error(self, term: Term) -> tuple[Floats, Floats]:
        if term not in self._terms:
            with np.errstate(all="ignore"):
                (top, above), (bottom, below) = (
                    self._polynomial(term.numerator),
                    self._polynomial(term.denominator),
                )
                value = top / bottom
                error = (above + abs(value) * below) / abs(bottom)
                self._terms[term] = value, np.where(np.isfinite(value) & (abs(bottom) > below), error, np.nan)
        return self._terms[term]

    def _polynomial(self, term: Term) -> tuple[Floats, Floats]:
        """Every monomial at once, through logarithms."""
        coefficients, powers = _matrix(term)
        if not term.atoms:
            value = np.full(self.count, coefficients.sum())
            return value, abs(value) * _ROUNDING
        if term.atom is not None:
            return self._atom(term.atom)
        values, errors = map(np.array, zip(*map(self._atom, term.atoms), strict=True))
        vanished = (values == 0) & (errors == 0)
        magnitudes = np.where(vanished, 1.0, np.maximum(abs(values), errors))
        logs = np.log(magnitudes)
        slack = errors / magnitudes + _ROUNDING * (1 + abs(logs))
        exponents, alive = powers @ logs, powers @ vanished == 0
        sizes = np.exp(exponents) * alive * abs(coefficients)[:, None]
        signs = (1 - 2 * (powers @ (values < 0) % 2)) * np.sign(coefficients)[:, None]
        underflow = ((exponents < -650) & alive).any(axis=0)
        return (sizes * signs).sum(axis=0), np.where(
            underflow, np.nan, (sizes * (powers @ slack + _ROUNDING)).sum(axis=0)
        )

    def _atom(self, atom: Atom) -> tuple[Floats, Floats]:
        if atom not in self._atoms:
            value, error = self._computed(atom)
            self._atoms[atom] = value, error + abs(value) * _ROUNDING
        return self._atoms[atom]

    def _computed(self, atom: Atom) -> tuple[Floats, Floats]:
        exact, unknown = np.zeros(self.count), np.full(self.count, np.nan)
        if atom.kind in ("var", "pi"):
            return self.points.get(str(atom.label), unknown) if atom.kind == "var" else exact + math.pi, exact
        if is_arbitrary(atom):
            return unknown, unknown
        if atom.kind == "opaque" and isinstance(atom.label, Op):
            whole = exact + floating.Floats({f"_{i}": self.value(arg) for i, arg in enumerate(atom.args)})(
                atom.label
            )
            return whole, 1e-11 * (abs(whole) + 1)
        if atom.kind == "tail":
            n, p, threshold = map(self.value, atom.args)
            strict = atom.label == TAILS[">"]
            tails = _tails(n, p, np.floor(threshold + 1e-9) + 1 if strict else np.ceil(threshold - 1e-9))
            return tails, tails * 1e-12 + 1e-300
        inner = atom.args[0].atom
        if atom.kind == "log" and inner is not None and inner.kind == "factorial":
            value = _log_factorial(self.value(inner.args[0]))
            return value, abs(value) * 8 * _ROUNDING
        value, error = self._with_error(atom.args[0])
        match atom.kind:
            case "exp":
                grown = np.where(abs(value) < 600, np.exp(value), np.nan)
                return grown, grown * error
            case "log":
                return np.log(value), error / value
            case "root":
                root = np.maximum(value, 0) ** (1 / atom.order)
                return root, np.fmin(error ** (1 / atom.order), root * error / abs(value))
            case "floor":
                return np.floor(value + 4 * error), exact
        if atom.function:
            image = np.asarray(atom.function.floats(value), dtype=float)
            moved = np.fmax(*(abs(atom.function.floats(value + way * error) - image) for way in (1, -1)))
            underflow = (abs(image) < 1e-280) & (value != 0)
            return image, np.where(
                underflow, np.nan, moved + 8 * _ROUNDING * (abs(image) + (atom.kind == "log_gamma"))
            )
        logarithm = _log_factorial(value)
        return np.exp(logarithm), np.exp(logarithm) * (logarithm + 1) * 8 * _ROUNDING


def is_arbitrary(atom: Atom) -> bool:
    """It has no value that can be computed from the variables."""
    if atom.kind == "opaque" and isinstance(atom.label, Op):
        return not _is_computable(atom.label, len(atom.args))
    return not atom.smooth and atom.kind not in ("floor", "factorial", "tail")


@lru_cache(maxsize=2000)
def _is_computable(tree: Op, places: int) -> bool:
    try:
        with np.errstate(all="ignore"):
            floating.Floats({f"_{place}": np.ones(1) for place in range(places)})(tree)
    except (floating.NoFloats, KeyError):
        return False
    return tree.name in ("sum", "prod")


def _among(signs: Floats, wanted: frozenset[int]) -> Mask:
    return np.isin(signs, (*wanted, 2))


@lru_cache(maxsize=20_000)
def _matrix(polynomial: Term) -> tuple[Floats, Floats]:
    """Its coefficients, and a row of exponents for each."""
    coefficients = np.array([as_float(coefficient) for coefficient in polynomial.top.coeffs()])
    return coefficients, np.array([list(map(int, powers)) for powers in polynomial.top.monoms()], dtype=float)


def _log_factorial(values: Floats) -> Floats:
    return np.array([math.lgamma(value + 1) if 0 <= value < 1e300 else math.nan for value in values])


def _tails(n: Floats, p: Floats, least: Floats) -> Floats:
    outcomes = np.arange(_LONGEST_TAIL + 1.0)
    table = _log_factorial(outcomes)
    trials = np.clip(np.nan_to_num(n), 0, _LONGEST_TAIL).astype(int)[:, None]
    misses = np.maximum(trials - outcomes.astype(int), 0)
    logs = (
        table[trials] - table - table[misses] + outcomes * np.log(p)[:, None] + misses * np.log1p(-p)[:, None]
    )
    masses = np.where((outcomes <= trials) & (outcomes >= least[:, None]), np.exp(logs), 0.0)
    return np.where(n <= _LONGEST_TAIL, masses.sum(axis=1), np.nan)


@lru_cache(maxsize=400)
def samples_of(context: Context) -> Samples:
    """Each variable is drawn between the bounds that the facts give it, and misfits are thrown out."""
    facts = [fact for fact in context.facts if not any(map(is_arbitrary, fact.term.all_atoms))]
    drawn = Samples({}, _COUNT)
    with np.errstate(all="ignore"):
        for place, name in enumerate(_drawing_order(context, facts)):
            drawn.points[name] = _draw(context, facts, drawn, name, place)
        kept = np.full(_COUNT, not context.impossible)
        for fact in facts:
            kept &= _among(drawn.signs(fact.term), fact.signs) | drawn.vanishing(fact)
    return Samples({name: column[kept] for name, column in drawn.points.items()}, int(kept.sum()))


def _drawing_order(context: Context, facts: list[Fact]) -> list[str]:
    """Last come the variables for which the facts can be solved."""
    left = sorted({name for atom in context.defined for name in atom.variables})
    order: list[str] = []

    def awkwardness(name: str) -> tuple[int, bool, int]:
        joint = [
            f
            for f in facts
            if name in f.term.variables and len(f.term.variables) > 1 and f.term.variables <= set(left)
        ]
        unsolved = [fact for fact in joint if fact.term.linear(variable(name).atoms[0]) is None]
        return (
            sum(10 if len(fact.signs) == 1 and 0 in fact.signs else 1 for fact in unsolved),
            name in context.integers,
            -len(joint),
        )

    while left:
        order.insert(0, min(left, key=awkwardness))
        left.remove(order[0])
    return order


def _draw(context: Context, facts: list[Fact], drawn: Samples, name: str, place: int) -> Floats:
    atom = variable(name).atoms[0]
    side = context.ranges.of_atom(atom)
    low = np.full(_COUNT, -np.inf if side.low is None else as_float(side.low))
    high = np.full(_COUNT, np.inf if side.high is None else as_float(side.high))
    for fact in facts:
        parts = fact.term.linear(atom) if fact.term.variables <= {name, *drawn.points} else None
        if parts and fact.signs != NOT_ZERO:
            slope, rest = map(drawn.value, parts)
            equal = 1 not in fact.signs
            low = np.where((slope > 0) | equal, np.fmax(low, -rest / slope), low)
            high = np.where((slope < 0) | equal, np.fmin(high, -rest / slope), high)
    whole = name in context.integers
    if whole:
        low, high = np.ceil(low - 1e-9), np.floor(high + 1e-9)
    share, distance, way = _randomness(place)
    reach = distance * (3 if whole else 1)
    value = np.where(
        np.isfinite(low) & np.isfinite(high),
        np.where(way > 0, low + (high - low) * share, high - (high - low) * share),
        np.where(np.isfinite(low), low + reach, np.where(np.isfinite(high), high - reach, reach * way)),
    )
    for fact in facts:
        if fact.signs == ZERO and name in fact.term.variables <= {name, *drawn.points}:
            value = _solved(fact.term, atom, drawn, low, high, value)
    return np.asarray(np.round(value) if whole else value, dtype=np.float64)


def _solved(equation: Term, atom: Atom, drawn: Samples, low: Floats, high: Floats, guess: Floats) -> Floats:
    """The root of a polynomial in the variable that lies between the bounds and nearest to the guess."""
    by_degree = equation.coefficients(atom) or {0: equation}
    if not 2 <= (degree := max(by_degree)) <= 8 or any(
        atom.variables & c.variables for c in by_degree.values()
    ):
        return guess
    table = np.array([drawn.value(by_degree.get(n, Term.of(0))) for n in range(degree, -1, -1)])
    companions = np.tile(np.eye(degree, k=-1), (_COUNT, 1, 1))
    companions[:, 0] = np.nan_to_num(-table[1:] / table[0], posinf=0, neginf=0).T
    roots = np.linalg.eigvals(companions).T
    fit = (roots.imag == 0) & (low <= roots.real) & (roots.real <= high)
    root = roots.real[np.where(fit, abs(roots.real - guess), np.inf).argmin(axis=0), np.arange(_COUNT)]
    slopes = table[:-1] * np.arange(degree, 0, -1)[:, None]
    return np.asarray(root - np.nan_to_num(np.polyval(table, root) / np.polyval(slopes, root)))


@lru_cache
def _randomness(place: int) -> tuple[Floats, Floats, Floats]:
    """Shares of a bounded range and distances into an unbounded one: ordinary, extreme, and at the end."""
    random = np.random.default_rng(place)
    kind, even = random.random(_COUNT), random.random(_COUNT)
    share = np.where(kind < 0.6, even, np.where(kind < 0.92, 10 ** (-5 * even), 0.0))
    distance = np.where(
        kind < 0.55, 10 ** (2.3 * even - 1.2), np.where(kind < 0.92, 10 ** (10 * even - 4), 0.0)
    )
    return share, distance, random.choice([-1.0, 1.0], _COUNT)


class _Loosened(Samples):
    """Each function is given a wrong value, of the right sign, as a polynomial step must allow for."""

    def _computed(self, atom: Atom) -> tuple[Floats, Floats]:
        value, error = super()._computed(atom)
        if atom.kind in ("var", "root") or not atom.variables:
            return value, error
        share, _, way = _randomness(100 + zlib.crc32(atom.args[0].key.encode()) % 1000 if atom.args else 99)
        factor = np.resize(np.exp(way * share), self.count)
        if atom.kind == "exp":
            return value**factor, 8 * error * value ** (factor - 1)
        if atom.function and atom.kind in ("sin", "cos"):
            return atom.function.floats(self.value(atom.args[0]) * factor), 8 * (error + _ROUNDING)
        return (value, error) if atom.kind == "floor" else (value * factor, error * factor)


def needs_analysis(context: Context, target: Fact) -> bool:
    """Whether the target seems to fail once its functions are unknowns, of which only the facts are known."""
    atoms = {atom for fact in (target, *context.facts) for atom in fact.term.all_atoms if atom.args}
    if any(map(is_arbitrary, atoms)) or all(atom.kind == "root" or not atom.variables for atom in atoms):
        return False
    true = samples_of(context)
    loose = _Loosened(true.points, true.count)
    with np.errstate(all="ignore"):
        failing = loose.failing(target)
        for fact in context.facts:
            if failing.any() and any(atom.args for atom in fact.term.atoms):
                failing &= _among(loose.signs(fact.term), fact.signs) | loose.vanishing(fact)
        for atom in atoms if failing.any() else ():
            side, value = context.ranges.of_atom(atom), loose.value(atom.term)
            if atom.variables:
                failing &= _among(np.sign(value), context.signs(atom.term))
                failing &= (side.low is None or value >= as_float(side.low)) & (
                    side.high is None or value <= as_float(side.high)
                )
    return bool(failing.any())
