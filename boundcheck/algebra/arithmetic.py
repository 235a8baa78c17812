"""Two ways to compute with irrational numbers: enclosed in balls, or exactly as normal forms.

Both keep a value rational for as long as they can. A sign is returned only when it is certain.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from flint import acb, arb, ctx, fmpq, fmpz

from boundcheck.algebra import elementary
from boundcheck.algebra.algebraic import algebraic_coefficients, separation_bits
from boundcheck.algebra.analytic import Analytic
from boundcheck.algebra.terms import Atom, Term
from boundcheck.exact.enclosure import dyadic, precision
from boundcheck.exact.outcomes import TooLarge, Undecided, Undefined

Value = Any
"""An `fmpq`, or the arithmetic's own irrational: `arb` or `Term`. All have + - * /."""

_ZERO, _ONE = fmpq(0), fmpq(1)
_BITS_FOR_ANY_TIE = 2**16
_SHORT = 8
_ANY = Atom("var", label="x")


class Arithmetic(ABC):
    def __init__(self, exact_bits: int, *, hulls: bool = False) -> None:
        self.exact_bits = exact_bits
        """Rationals longer than this are not written out."""
        self.hulls = hulls
        """A ball stands for a range of points, so a jump inside it is enclosed, not left undecided."""

    @abstractmethod
    def pi(self) -> Value: ...

    @abstractmethod
    def _sign(self, value: Value) -> int: ...

    @abstractmethod
    def ball(self, value: Value) -> arb:
        """An enclosure at the current precision."""

    @abstractmethod
    def approximate(self, enclose: Callable[[], arb]) -> Value:
        """A value that can only be had as a ball, where this arithmetic has those."""

    @abstractmethod
    def _exp(self, value: Value) -> Value: ...

    @abstractmethod
    def _log(self, value: Value) -> Value: ...

    @abstractmethod
    def _power(self, base: Value, exponent: Value) -> Value:
        """Of a positive base, or to an integer exponent."""

    def of_term(self, term: Term, known: dict[Atom, arb] | None = None) -> Value:
        """A term's value, given balls for its variables."""
        return term_ball(term, known or {}) if term.rational is None else term.rational

    def apply(self, function: Analytic, value: Value) -> Value:
        if isinstance(value, fmpq):
            if (
                value.height_bits() <= _SHORT
                and (exact := self._at_term(function, Term.of(value)).rational) is not None
            ):
                return exact
            self._require_inside(function, Term.of(value))
        return self._apply(function, value)

    def _apply(self, function: Analytic, value: Value) -> Value:
        ball = arb(value)
        if not isinstance(value, fmpq):
            self._require_ball_inside(function, ball)
        return function.ball(ball)

    def _at_term(self, function: Analytic, argument: Term) -> Term:
        self._require_inside(function, argument)
        return function(argument, lambda term: frozenset({self.sign(self.of_term(term))}))

    def _require_inside(self, function: Analytic, argument: Term) -> None:
        if any(self.sign(self.of_term(edge)) not in signs for edge, signs in function.conditions(argument)):
            raise Undefined(f"{function.name} has no value at this argument")

    def _require_ball_inside(self, function: Analytic, ball: arb) -> None:
        for edge in function.edges(_ANY.term):
            if (sign := self.sign(term_ball(edge, {_ANY: ball}))) < 0:
                raise Undefined(f"{function.name} has no value at this argument")
            if sign == 0:
                raise Undecided

    def sign(self, value: Value) -> int:
        return (1 if value > _ZERO else -1 if value else 0) if type(value) is fmpq else self._sign(value)

    def floor(self, value: Value) -> fmpz:
        if isinstance(value, fmpq):
            return value.floor()
        ball = self.ball(value)
        if not (ball.rad() < 0.25 and ball.abs_upper() < arb(2) ** self.exact_bits):
            raise Undecided
        nearest = (dyadic(ball.mid()) + fmpq(1, 2)).floor() if ball.abs_upper() > 0.25 else fmpz(0)
        return nearest - int(self.sign(value - fmpq(nearest)) < 0)

    def integer(self, value: Value, role: str) -> fmpz:
        if type(value) is fmpq and value.q == 1:
            return value.p
        whole = self.floor(value)
        if self.sign(value - fmpq(whole)):
            raise Undefined(f"{role} is not an integer")
        return whole

    def divide(self, top: Value, bottom: Value) -> Value:
        if self.sign(bottom) == 0:
            raise Undefined("division by zero")
        return top / bottom

    def exp(self, value: Value) -> Value:
        return _ONE if isinstance(value, fmpq) and value == 0 else self._exp(value)

    def log(self, value: Value) -> Value:
        if self.sign(value) <= 0:
            raise Undefined("the logarithm of a number that is not positive")
        return _ZERO if isinstance(value, fmpq) and value == 1 else self._log(value)

    def power(self, base: Value, exponent: Value) -> Value:
        whole = isinstance(exponent, fmpq) and exponent.q == 1
        if not (whole and exponent > 0):
            if self.sign(base) == 0:
                if self.sign(exponent) < 0:
                    raise Undefined("division by zero")
                return _ZERO if self.sign(exponent) else _ONE
            if not whole and self.sign(base) < 0:
                exponent = fmpq(self.integer(exponent, "the exponent of a negative base"))
        if isinstance(base, fmpq) and isinstance(exponent, fmpq):
            exact = self._rational_power(base, exponent)
            if exact is not None:
                return exact
        return _ONE if isinstance(base, fmpq) and base == 1 else self._power(base, exponent)

    def _rational_power(self, base: fmpq, exponent: fmpq) -> fmpq | None:
        times, order, bits = int(exponent.p), int(exponent.q), base.height_bits()
        if order == 1 and bits <= 1:  # the base is -1, 0 or 1
            return base ** (times % 2 or 2) if times else _ONE
        if abs(times) * bits > self.exact_bits * order or order > bits:
            return None
        if order == 1:
            return base**times
        root = fmpq(base.p.root(order), base.q.root(order))
        return root**times if root**order == base else None

    def factorial(self, n: fmpz) -> Value:
        if n * n.bit_length() <= self.exact_bits:
            return fmpq(fmpz.fac_ui(n))
        return self.approximate(lambda: arb(n + 1).gamma())

    def binomial(self, n: fmpz, i: fmpz) -> Value:
        if not 0 <= i <= n:
            return _ZERO
        i = min(i, n - i)
        if n <= self.exact_bits:
            return fmpq(fmpz.bin_uiui(int(n), int(i)))
        if i * n.bit_length() <= self.exact_bits:
            return fmpq((n - i + 1).rising(int(i)) // fmpz.fac_ui(i))
        return self.approximate(lambda: _binomial_ball(n, i))

    def shortened(self, value: Value) -> Value:
        """The value, as a ball if it is a rational that has grown too long."""
        if type(value) is fmpq and value.height_bits() > self.exact_bits:
            return self.approximate(lambda: arb(value))
        return value


class Balls(Arithmetic):
    """Arb's balls, at the precision in force. A tie between irrationals stays undecided."""

    def pi(self) -> arb:
        return arb.pi()

    def _sign(self, value: arb) -> int:
        if value > 0:
            return 1
        if value < 0:
            return -1
        if value.is_zero():
            return 0
        raise Undecided

    def ball(self, value: Value) -> arb:
        return arb(value)

    def approximate(self, enclose: Callable[[], arb]) -> arb:
        return enclose()

    def _exp(self, value: Value) -> arb:
        return arb(value).exp()

    def _log(self, value: Value) -> arb:
        near_one = isinstance(value, fmpq) and abs(value - 1) < fmpq(1, 2)
        return arb(value - 1).log1p() if near_one else arb(value).log()

    def _power(self, base: Value, exponent: Value) -> Value:
        if isinstance(exponent, fmpq) and exponent.q == 1:
            ball = arb(base)
            if ball.contains(0) and exponent > 0:  # Arb's own power would be nan
                return arb(0, 1) * ball.abs_upper() ** exponent.p
            if exponent.p.bit_length() < 16:
                return ball**exponent.p
            size = (self._log(abs(base)) * exponent).exp()
            return -size if exponent.p % 2 and self.sign(base) < 0 else size
        if isinstance(exponent, fmpq) and exponent == fmpq(1, 2):
            return arb(base).sqrt()
        return (self._log(base) * exponent).exp()


class Discs(Balls):
    """Complex balls, for Arb's integration, which needs the body to be holomorphic around the real line.

    A sign is that of the real part. Where each is certain, every branch, root and logarithm is holomorphic.
    """

    def _sign(self, value: Value) -> int:
        if isinstance(value, acb) and value.real.contains(0):
            raise Undecided
        return super()._sign(value.real)

    def ball(self, value: Value) -> arb:
        if isinstance(value, acb):
            raise Undecided
        return arb(value)

    def floor(self, value: Value) -> fmpz:
        if not isinstance(value, acb):
            return super().floor(value)
        whole = super().floor(value.real)
        self._sign(value - whole)
        return whole

    def divide(self, top: Value, bottom: Value) -> Value:
        if isinstance(bottom, acb) and not bottom.contains(0):
            return top / bottom
        return super().divide(top, bottom)

    def _exp(self, value: Value) -> Value:
        return value.exp() if isinstance(value, acb) else super()._exp(value)

    def _log(self, value: Value) -> Value:
        return value.log() if isinstance(value, acb) else super()._log(value)

    def _power(self, base: Value, exponent: Value) -> Value:
        if isinstance(base, acb) and isinstance(exponent, fmpq) and exponent.q == 1:
            return base**exponent.p
        return (
            super()._power(base, exponent)
            if isinstance(exponent, fmpq) and not isinstance(base, acb)
            else (self._exp(self._log(base) * exponent))
        )

    def _apply(self, function: Analytic, value: Value) -> Value:
        if not isinstance(value, acb):
            return super()._apply(function, value)
        self._require_ball_inside(function, value.real)
        if not (function.entire or abs(value.imag) < 1):
            raise Undecided
        return function.ball(value)


class Symbols(Arithmetic):
    """Normal forms, in which log(9)/log(3) is 2. A sign is read from balls of growing precision."""

    def __init__(self, exact_bits: int, ladder: tuple[int, ...]) -> None:
        super().__init__(exact_bits)
        self._ladder = ladder

    def pi(self) -> Term:
        return elementary.PI

    def _sign(self, value: Term) -> int:
        if value.rational is not None:
            return self.sign(value.rational)
        for bits in self._ladder:
            if bits > _BITS_FOR_ANY_TIE + 64 * len(value.key):  # only long numbers come so close
                break
            with precision(bits):
                ball = self.ball(value)
                if ball.is_zero() or not ball.contains(0):
                    return Balls(0).sign(ball)
                if bits > self._ladder[0] and all(map(self._vanishes, algebraic_coefficients(value))):
                    return 0
        raise Undecided

    def _vanishes(self, algebraic: Term) -> bool:
        return bool(abs(self.ball(algebraic)) < arb(2) ** -separation_bits(algebraic))

    def ball(self, value: Value) -> arb:
        return term_ball(Term.of(value), {})

    def approximate(self, enclose: Callable[[], arb]) -> Value:
        raise TooLarge

    def of_term(self, term: Term, known: dict[Atom, arb] | None = None) -> Value:
        return _simplest(term)

    def _apply(self, function: Analytic, value: Value) -> Value:
        return _simplest(self._at_term(function, Term.of(value)))

    def _signs(self, term: Term) -> frozenset[int]:
        return frozenset({self._sign(term)})

    def _exp(self, value: Value) -> Value:
        return _simplest(elementary.exp(Term.of(value), self._signs))

    def _log(self, value: Value) -> Value:
        return _simplest(elementary.log(Term.of(value), self._signs))

    def _power(self, base: Value, exponent: Value) -> Value:
        exponent = _simplest(Term.of(exponent))
        if isinstance(exponent, fmpq):
            return _simplest(elementary.power(Term.of(base), exponent, self._signs))
        return self._exp(exponent * self._log(base))


def _binomial_ball(n: fmpz, i: fmpz) -> arb:
    with precision(ctx.prec + min(2 * n.bit_length(), 4096)):  # its logarithm is a difference of n log n's
        return (arb(n + 1).lgamma() - arb(i + 1).lgamma() - arb(n - i + 1).lgamma()).exp()


def _simplest(term: Term) -> Value:
    return term if term.rational is None else term.rational


def term_ball(term: Term, known: dict[Atom, arb]) -> arb:
    """The term at the current precision, given balls for its variables. `known` gains the other atoms."""

    def polynomial(part: Term) -> arb:
        value = arb(0)
        for coefficient, powers in part.monomials():
            summand = arb(coefficient)
            for atom, times in powers.items():
                summand *= known[atom] ** times if times > 1 else known[atom]
            value += summand
        return value

    for atom in term.all_atoms:
        if atom not in known:
            known[atom] = _atom_ball(atom, [term_ball(arg, known) for arg in atom.args])
    return polynomial(term.numerator) / polynomial(term.denominator)


def _atom_ball(atom: Atom, args: list[arb]) -> arb:
    match atom.kind, args:
        case "pi", _:
            return arb.pi()
        case "exp", [inner]:
            return inner.exp()
        case "log", [inner]:
            return inner.log()
        case "root", [inner]:
            return inner if inner.is_zero() else inner.root(atom.order) if inner > 0 else arb.nan()
        case "floor", [inner]:
            return inner.floor()
        case "factorial", [inner]:
            return (inner + 1).gamma()
        case _, [inner] if atom.function:
            ball: arb = atom.function.ball(inner)
            return ball
    return arb.nan()
