"""The finite laws: E[…] as a sum over the outcomes of positive probability, one random variable after another.

A multinomial is drawn count by count: each is binomial, given those before it.
"""

import contextlib
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from flint import fmpq, fmpz

from boundcheck.algebra.arithmetic import Balls, Value
from boundcheck.algebra.interpreter import Interpreter
from boundcheck.algebra.piecewise import NotPolynomial, Piece, degree, differences
from boundcheck.exact.binomial import binomial_between, binomial_between_ball
from boundcheck.exact.outcomes import TooLarge, Undefined
from boundcheck.language.tree import Expr, drawn, size_of, variables

MAX_OUTCOMES = 10**7
_FEW_OUTCOMES = 6
_LOW_DEGREE = 4
_ZERO, _ONE = fmpq(0), fmpq(1)


@dataclass(frozen=True)
class _Count:
    """The law of one count: its outcomes low..high, all of positive probability."""

    low: int
    high: int
    first_mass: Callable[[], Value]
    next_over: Callable[[int], Value]
    """P[X = i + 1] / P[X = i]."""
    chance: Value | None = None
    """p, when the law is Binomial(high, p)."""


def over_draws(run: Interpreter, body: Expr, draws: tuple[Expr, ...]) -> Value:
    if not draws:
        return run.value(body)
    return run.vocabulary.laws[drawn(draws[0])[0].name].evaluate(run, body, draws)


def hypergeometric_mean(run: Interpreter, body: Expr, draws: tuple[Expr, ...]) -> Value:
    law, names = drawn(draws[0])
    count = _hypergeometric(run, *map(run.value, law.args))
    return _mean(
        run, names[0], count, lambda: over_draws(run, body, draws[1:]), size_of(body), len(draws) == 1
    )


def multinomial_mean(run: Interpreter, body: Expr, draws: tuple[Expr, ...]) -> Value:
    law, names = drawn(draws[0])
    parameters = [run.value(arg) for arg in law.args]

    def rest() -> Value:
        return over_draws(run, body, draws[1:])

    size, last = size_of(body), len(draws) == 1
    trials, chances = _whole(run, parameters[0], f"n in {law.name}"), parameters[1:]
    if any(run.sign(chance) < 0 for chance in chances) or run.sign(1 - sum(chances, _ZERO)) < 0:
        raise Undefined(f"the probabilities of {law.name} are negative or add up to more than 1")
    counts, smooth, order = _plan(body, draws)
    chance_of = dict(zip(names, chances, strict=True))

    def from_count(place: int, trials: Value, mass: Value) -> Value:
        """The mean over this count and the later ones, which share these trials and this mass."""
        name = counts[place]
        chance = chance_of[name] / mass if place == 0 or run.sign(mass) else _ZERO

        def after() -> Value:
            if place + 1 == len(counts):
                return rest()
            return from_count(place + 1, trials - run.values[name], mass - chance_of[name])

        if place >= smooth:
            return _polynomial_mean(run, name, trials, chance, after, order)
        count = _binomial(run, int(trials.p), chance)
        inner_size = size * (order + 1) ** (len(counts) - smooth)
        return _mean(run, name, count, after, inner_size, last and place + 1 == smooth)

    return from_count(0, fmpq(trials), _ONE) if counts else rest()


@lru_cache(maxsize=256)
def _plan(body: Expr, draws: tuple[Expr, ...]) -> tuple[list[str], int, int]:
    """The counts of the first draw in order, the place from which the body is a polynomial in them, and
    its degree. A count that nothing reads joins the implicit remainder."""
    read = variables(body).union(*map(variables, draws[1:]))
    counts = [name for name in drawn(draws[0])[1] if name in read]
    smooth: list[str] = []
    order = 0
    for name in reversed(counts) if len(draws) == 1 else ():
        together = degree(body, frozenset({name, *smooth}))
        if together is not None and together <= _LOW_DEGREE and (together + 1) ** len(smooth) < 100:
            smooth, order = [name, *smooth], together
    rough = [name for name in counts if name not in smooth]
    return rough + smooth, len(rough), order


def _polynomial_mean(
    run: Interpreter, name: str, trials: Value, p: Value, body: Callable[[], Value], order: int
) -> Value:
    """E[binomial(X, j)] = binomial(trials, j) p^j. This is a polynomial in `trials`, which may be a piece."""
    run.afford(8 * (order + 1))
    mean, scale = _ZERO, _ONE
    values = [run.given(name, fmpq(outcome), body) for outcome in range(order + 1)]
    for j, difference in enumerate(differences(values)):
        mean = mean + difference * scale
        scale = scale * (trials - j) * (p / (j + 1))
    return mean


def _whole(run: Interpreter, value: Value, role: str) -> int:
    whole = run.arithmetic.integer(value, role)
    if whole < 0:
        raise Undefined(f"{role} is negative")
    return int(whole)


def _binomial(run: Interpreter, n: int, p: Value) -> _Count:
    if run.sign(p) == 0 or run.sign(1 - p) == 0:
        certain = n if run.sign(p) else 0
        return _Count(certain, certain, lambda: _ONE, lambda _: _ZERO)
    odds = p / (1 - p)
    return _Count(0, n, lambda: run.arithmetic.power(1 - p, fmpq(n)), lambda i: odds * fmpq(n - i, i + 1), p)


def _hypergeometric(run: Interpreter, *parameters: Value) -> _Count:
    population, marked, draws = (_whole(run, value, "a parameter of Hypergeometric") for value in parameters)
    if max(marked, draws) > population:
        raise Undefined("Hypergeometric has more marked items or draws than its population")
    plain, low = population - marked, max(0, draws - population + marked)

    def ways(n: int, i: int) -> Value:
        return run.arithmetic.binomial(fmpz(n), fmpz(i))

    return _Count(
        low,
        min(marked, draws),
        lambda: ways(marked, low) * ways(plain, draws - low) / ways(population, draws),
        lambda i: fmpq((marked - i) * (draws - i), (i + 1) * (plain - draws + i + 1)),
    )


def _mean(
    run: Interpreter, name: str, count: _Count, body: Callable[[], Value], size: int, last: bool
) -> Value:
    """`last` says that no further variable is drawn inside the body."""
    summable = isinstance(count.chance, fmpq) or isinstance(run.arithmetic, Balls)
    if last and count.chance is not None and summable and count.high > _FEW_OUTCOMES:
        with contextlib.suppress(NotPolynomial):
            pieces = run.pieces(name, count.low, count.high, body, size)
            return run.tidy(sum((_moments(run, piece, count.high, count.chance) for piece in pieces), _ZERO))
    if count.high - count.low >= MAX_OUTCOMES:
        raise TooLarge(f"an expectation over more than {MAX_OUTCOMES:,} outcomes")
    run.afford((count.high - count.low + 1) * (size * last + 6) + 20)
    mean, mass = _ZERO, count.first_mass()
    for outcome in range(count.low, count.high + 1):
        mean = run.tidy(mean + mass * run.given(name, fmpq(outcome), body))
        mass = run.tidy(mass * count.next_over(outcome))
        if outcome % 1024 == 0:
            run.budget.spend(0)  # looks at the clock
    return mean


def _moments(run: Interpreter, piece: Piece, n: int, p: Value) -> Value:
    """E[piece(X); low <= X <= high]. The polynomial is written in the basis binomial(X, j), and

    E[binomial(X, j); low <= X <= high] = binomial(n, j) p^j P[low - j <= Binomial(n - j, p) <= high - j].
    """
    values = [piece.at(outcome) for outcome in range(min(len(piece.coefficients), n + 1))]
    mean: Value = _ZERO
    scale: Value = _ONE
    for j, difference in enumerate(differences(values)):
        if not (isinstance(difference, fmpq) and difference == 0):
            mean = mean + difference * scale * _between(run, n - j, p, piece.low - j, piece.high - j)
        scale = scale * p * fmpq(n - j, j + 1)
    return mean


def _between(run: Interpreter, n: int, p: Value, low: int, high: int) -> Value:
    if low <= 0 and high >= n:
        return _ONE
    if isinstance(p, fmpq) and n * p.height_bits() <= run.arithmetic.exact_bits:
        run.afford(15 + 2 * max(0, min(high - low, n - high + low)))
        return run.tidy(binomial_between(n, p, low, high))
    if n > 10**15:
        raise TooLarge("a binomial tail with more than 10^15 trials")
    # Terms fall off within some standard deviations of the nearer end, and faster out in the tail.
    spread = math.sqrt(n * float(run.arithmetic.ball(p * (1 - p)).mid())) + 1
    distance = min(abs(end - n * float(run.arithmetic.ball(p).mid())) for end in (low, high)) / spread
    run.afford(40 + 12 * spread / max(1.0, distance / 6))
    return run.arithmetic.approximate(lambda: binomial_between_ball(n, p, low, high))
