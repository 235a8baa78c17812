"""The classical facts that the checker takes as given. A verdict that uses one names it under `trusts`."""

from boundcheck.kernel.goals import Lemma
from boundcheck.language.parsing import parse

_STIRLING = "(n + 1/2)*log(n) - n + log(2*pi)/2"
_LAW = ["n >= 0", "p >= 0", "p <= 1"]
_MARKOV = "(1 - p + p*t)^n/t^c"

STATEMENTS: dict[str, tuple[str, list[str], str]] = {
    # The exponential lies above its tangent at 0.
    "tangent": ("", [], "exp(u) >= 1 + u"),
    "tangent_strict": ("", ["u != 0"], "exp(u) > 1 + u"),
    # The partial sums of Stirling's series lie alternately below and above log n!.
    "stirling_0": ("n", ["n >= 1"], f"log(n!) > {_STIRLING}"),
    "stirling_1": ("n", ["n >= 1"], f"log(n!) < {_STIRLING} + 1/(12*n)"),
    "stirling_2": ("n", ["n >= 1"], f"log(n!) > {_STIRLING} + 1/(12*n) - 1/(360*n^3)"),
    "stirling_3": ("n", ["n >= 1"], f"log(n!) < {_STIRLING} + 1/(12*n) - 1/(360*n^3) + 1/(1260*n^5)"),
    # Some of the terms of (1 + t)^n add up to no more than all of them.
    "binomial_term": ("n k", ["n >= 0", "t > 0"], "binomial(n, k) <= (1 + t)^n/t^k"),
    "binomial_sum": ("n j k", ["n >= 0", "t > 0", "t <= 1"], "sum(binomial(n, i), i, j, k) <= (1 + t)^n/t^k"),
    # Markov's inequality for t^X, whose mean is (1 - p + p t)^n.
    "markov_reaches": ("n", [*_LAW, "t >= 1"], f"P[X >= c; X ~ Binomial(n, p)] <= {_MARKOV}"),
    "markov_passes": ("n", [*_LAW, "t >= 1"], f"P[X > c; X ~ Binomial(n, p)] <= {_MARKOV}"),
    "markov_below": ("n", [*_LAW, "t > 0", "t <= 1"], f"P[X < c; X ~ Binomial(n, p)] <= {_MARKOV}"),
    "markov_within": ("n", [*_LAW, "t > 0", "t <= 1"], f"P[X <= c; X ~ Binomial(n, p)] <= {_MARKOV}"),
}
"""For each: its integer variables, its assumptions and its conclusion."""

CLASSICAL = {
    name: Lemma(frozenset(integers.split()), tuple(map(parse, assumptions)), parse(show))
    for name, (integers, assumptions, show) in STATEMENTS.items()
}
