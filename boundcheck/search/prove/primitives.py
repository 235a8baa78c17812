"""Antiderivatives and antidifferences, by undetermined coefficients. The kernel differentiates them back."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

from flint import fmpq

from boundcheck.algebra import elementary
from boundcheck.algebra.context import Context
from boundcheck.algebra.terms import Atom, Term, monomial, product, total, variable
from boundcheck.builtins.functions.special import ERFC
from boundcheck.builtins.functions.trigonometric import ASIN, ATAN, SIN
from boundcheck.runtime.budget import Budget
from boundcheck.search.prove import linear
from boundcheck.search.prove.plans import DEAD_ENDS

_MOST_GUESSES = 26
_HALF = fmpq(1, 2)


def antiderivative(term: Term, name: str, context: Context, budget: Budget) -> Term | None:
    def slope(each: Term) -> Term:
        return elementary.derivative(each, name)

    return _undone(term, name, slope, list(_new_functions(term, name, context)), budget)


def antidifference(term: Term, name: str, context: Context, budget: Budget) -> Term | None:
    x = variable(name)

    def step(each: Term) -> Term:
        return elementary.rewrite(each, {x.atoms[0]: x + 1}, context.signs) - each

    return _undone(term, name, step, [], budget)


def _undone(
    term: Term, name: str, operator: Callable[[Term], Term], more: list[Term], budget: Budget
) -> Term | None:
    """Guess the term's own parts, times what a derivative could have lost, and then their derivatives' parts."""
    if not term:
        return term
    x = variable(name)
    inner = [arg.numerator for atom in term.atoms if atom.kind == "root" for arg in atom.args]
    below = [factor for factor, power in term.factors()[1] if power < 0 and name in factor.variables]
    logs = [atom.term for atom in term.atoms if atom.kind == "log" and name in atom.variables]
    lifts = list(
        dict.fromkeys([x, Term.of(1), *below, *inner, product(below), *(x * log for log in logs), 1 / x])
    )
    images: dict[Term, Term] = {}
    guesses = [*(part * lift for lift in lifts for part in _parts(term, name)), *more]
    for most in (8, 16, _MOST_GUESSES):
        fresh = (guess for guess in dict.fromkeys(guesses) if guess not in images and name in guess.variables)
        for guess in list(islice(fresh, most - len(images))):
            budget.spend(1500)
            with suppress(*DEAD_ENDS):
                images[guess] = _without_squared_cosines(operator(guess))
        budget.spend(150 * len(images) ** 2)
        with suppress(*DEAD_ENDS):
            wanted = _without_squared_cosines(term)
            if weights := linear.combination(
                list(images.values()), wanted, lambda atom: name in atom.variables
            ):
                return total(weight * guess for weight, guess in zip(weights, images, strict=True))
        earlier = [
            part * lift for image in images.values() for part in _parts(image, name) for lift in lifts[1::-1]
        ]
        guesses = [*more, *(sorted(dict.fromkeys([*guesses, *earlier]), key=lambda guess: len(guess.key)))]
    return None


def _parts(term: Term, name: str) -> list[Term]:
    below = product(
        factor**power for factor, power in term.denominator.factors()[1] if name in factor.variables
    )
    own = (
        {atom: power for atom, power in powers.items() if name in atom.variables}
        for _, powers in term.monomials()
    )
    return list(dict.fromkeys(monomial(powers) / below for powers in own))


def _without_squared_cosines(term: Term) -> Term:
    for atom in (atom for atom in term.atoms if atom.kind == "cos"):
        square = 1 - SIN.atom(atom.args[0]) ** 2
        if by_degree := term.coefficients(atom):
            term = total(
                own * square ** (degree // 2) * atom.term ** (degree % 2) for degree, own in by_degree.items()
            )
    return term


def _new_functions(term: Term, name: str, context: Context) -> Iterator[Term]:
    """Logarithms and inverse tangents of what is below the line, and the error function for a Gaussian."""
    x, signs = variable(name).atoms[0], context.signs
    for factor, power in term.factors()[1]:
        with suppress(*DEAD_ENDS):
            root = factor.atom is not None and factor.atom.kind == "root"
            own = factor.atom.args[0] if root and factor.atom else factor
            if name in factor.variables and power < 0 and not root:
                yield elementary.log(factor * (-1 if signs(factor) == {-1} else 1), signs)
            if (parabola := _parabola(own, x)) is not None and (power < 0 or root):
                a, shifted, height = parabola
                if root and signs(a) == {-1}:
                    yield ASIN(shifted * elementary.power(-a / height, _HALF, signs), signs)
                elif root:
                    yield elementary.log(shifted * elementary.power(a, _HALF, signs) + factor, signs)
                else:
                    yield ATAN(shifted * elementary.power(a / height, _HALF, signs), signs)
    for part in _parts(term, name):
        with suppress(*DEAD_ENDS):
            growing = [factor**power for factor, power in part.factors()[1] if _is_exponential(factor.atom)]
            if growing and (parabola := _parabola(elementary.log(product(growing), signs), x)) is not None:
                yield ERFC(parabola[1] * elementary.power(-parabola[0], _HALF, signs), signs)


def _is_exponential(atom: Atom | None) -> bool:
    return atom is not None and (
        atom.kind == "exp" or (atom.kind == "root" and _is_exponential(atom.args[0].atom))
    )


def _parabola(term: Term, x: Atom) -> tuple[Term, Term, Term] | None:
    """a, x - centre and the height, where the term is a (x - centre)^2 + height."""
    by_degree = term.coefficients(x) or {}
    if max(by_degree, default=0) != 2 or any(x in own.all_atoms for own in by_degree.values()):
        return None
    shifted = x.term + by_degree.get(1, Term.of(0)) / (2 * by_degree[2])
    return by_degree[2], shifted, term - by_degree[2] * shifted**2
