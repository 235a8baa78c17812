"""The laws with finitely many outcomes."""

from collections.abc import Callable
from typing import Any

from boundcheck.algebra.records import Law, formula
from boundcheck.builtins.laws.moments import hypergeometric_form, multinomial_form
from boundcheck.builtins.laws.outcomes import hypergeometric_mean, multinomial_mean
from boundcheck.language.tree import Expr, Op, Var, conjuncts, drawn, number, op, substitute


def over(names: str, text: str) -> Callable[..., list[Expr]]:
    """Conditions in the claim language, as a function of trees for these names."""
    keys = names.removeprefix(", ").split(", ") if names else []
    return lambda *args: (
        list(conjuncts(substitute(formula(text), dict(zip(keys, args, strict=True))))) if text else []
    )


def _multinomial_conditions(n: Expr, *chances: Expr) -> list[Expr]:
    whole = over("n", "n >= 0 and floor(n) == n")(n)
    return [*whole, *(op(">=", p, number(0)) for p in chances), op("<=", op("+", *chances), number(1))]


def _multinomial_support(n: Expr, *rest: Expr) -> list[Expr]:
    counts = rest[len(rest) // 2 :]
    return [*(op(">=", count, number(0)) for count in counts), op("<=", op("+", *counts), n)]


def _in_terms_of(name: str, parameters: str, single: str, summed: str, conditions: str, support: str) -> Law:
    """A law whose outcome is a function of a binomial one."""

    def through(mean: Callable[..., Any]) -> Callable[..., Any]:
        def binomial(machine: Any, body: Expr, draws: Any) -> Any:
            law, (x,) = drawn(draws[0])
            model = formula(single)
            assert isinstance(model, Op)
            values = dict(zip([parameters] if parameters else [], law.args, strict=True))
            draw = op("~", substitute(drawn(model.args[1])[0], values), Var(x))
            inner = op("E", body, *draws[1:]) if draws[1:] else body
            return mean(machine, substitute(inner, {x: substitute(model.args[0], {"z": Var(x)})}), (draw,))

        return binomial

    return Law(
        name=name,
        parameters=parameters,
        evaluate=through(multinomial_mean),
        read=through(multinomial_form),
        conditions=over(parameters, conditions),
        support=over(f"{parameters}, x", support),
        whole=True,
        finite=True,
        summed=summed,
    )


RECORDS = (
    Law(
        name="Binomial",
        parameters="n, p",
        evaluate=multinomial_mean,
        read=multinomial_form,
        conditions=_multinomial_conditions,
        support=_multinomial_support,
        whole=True,
        finite=True,
        summed="E[z; z ~ Binomial(count*n + 0*factorial(n), p)]",
    ),
    Law(
        name="Multinomial",
        parameters="n, p, …",
        evaluate=multinomial_mean,
        read=multinomial_form,
        conditions=_multinomial_conditions,
        support=_multinomial_support,
        whole=True,
        finite=True,
        counts=lambda parameters: parameters - 1,
    ),
    Law(
        name="Hypergeometric",
        parameters="population, marked, draws",
        evaluate=hypergeometric_mean,
        read=hypergeometric_form,
        conditions=over(
            "N, K, n", "0 <= K <= N and 0 <= n <= N and floor(N) == N and floor(K) == K and floor(n) == n"
        ),
        support=over("N, K, n, x", "x >= 0 and x <= K and x <= n"),
        whole=True,
        finite=True,
    ),
    _in_terms_of(
        "Bernoulli",
        "p",
        "E[z; z ~ Binomial(1, p)]",
        "E[z; z ~ Binomial(count, p)]",
        "0 <= p <= 1",
        "0 <= x <= 1",
    ),
    _in_terms_of(
        "Rademacher",
        "",
        "E[2*z - 1; z ~ Binomial(1, 1/2)]",
        "E[2*z - count; z ~ Binomial(count, 1/2)]",
        "",
        "x^2 == 1",
    ),
)
