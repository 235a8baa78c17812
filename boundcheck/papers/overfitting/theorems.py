"""The paper's bounds, their repairs and the counting bounds, each written once, with its side conditions.

`C` is the class constant C_H, `phi` is Φ, and `c` is a constant that the paper fixes: 1/4 in Lemma 1,
1/8 in Theorem 3 and 1/144 in Theorem 4.
"""

from types import MappingProxyType

from boundcheck.claims.formula import Formula

_written: dict[str, Formula] = {}
FORMULAS = MappingProxyType(_written)


def _define(name: str, parameters: str, text: str, *conditions: str) -> Formula:
    _written[name] = Formula(name, tuple(parameters.split()), text, conditions, tuple(_written.values()))
    return _written[name]


_CHANCE = ("k >= 1", "0 < delta < 1")
_THRESHOLD = "n/(m*(log(n + 1) + log(1/delta)))"
_COROLLARY_THRESHOLD = "n/(m*(log(n + 1) + log(n)))"

_define("description_length", "k n delta", "k*log(n + 1) + log(1/delta)", "0 < delta <= 1")
_define("chernoff", "n m epsilon C", "exp(-m*n*epsilon^2/(2*C + m*epsilon))", "epsilon > 0", "0 <= C <= 1")
_define(
    "union_bound", "k n m epsilon C", "(n + 1)^k*chernoff(n, m, epsilon, C)", "epsilon > 0", "0 <= C <= 1"
)

_define("sqrt_margin", "b n m", "2*sqrt(b/(n*m))", "b >= 0")
_define("linear_margin", "b n", "2*b/n", "b >= 0")
_define("repaired_margin", "b n m", "max(sqrt_margin(b, n, m), linear_margin(b, n))", "b >= 0")

THEOREM2_SMALL = _define(
    "theorem2_small",
    "k n m delta C",
    "C/m + sqrt_margin(description_length(k, n, delta), n, m)",
    *_CHANCE,
    f"k < {_THRESHOLD}",
)
THEOREM2_LARGE = _define(
    "theorem2_large",
    "k n m delta C",
    "C/m + linear_margin(description_length(k, n, delta), n)",
    *_CHANCE,
    f"k >= {_THRESHOLD}",
)
THEOREM2_REPAIRED = _define(
    "theorem2_repaired",
    "k n m delta",
    "1/m + repaired_margin(description_length(k, n, delta), n, m)",
    *_CHANCE,
)

COROLLARY1_SMALL = _define(
    "corollary1_small",
    "k n m",
    "1/m + 1/n + sqrt_margin((k + 1)*log(n + 1), n, m)",
    "k >= 1",
    f"k < {_COROLLARY_THRESHOLD}",
)
COROLLARY1_LARGE = _define(
    "corollary1_large",
    "k n m",
    "1/m + (2*(k + 1)*log(n + 1) + 1)/n",
    f"k >= {_COROLLARY_THRESHOLD}",
)
COROLLARY1_REPAIRED = _define(
    "corollary1_repaired", "k n m", "1/m + 1/n + repaired_margin((k + 1)*log(n + 1), n, m)", "k >= 1"
)

_define(
    "lemma1_mean",
    "n m",
    "n/m*(1 + binomial(n - 1, floor(n/m))*(1/m)^floor(n/m)*(1 - 1/m)^(n - 1 - floor(n/m)))",
    "n >= 1",
    "m >= 2",
)
_define("lemma1_bound", "n m c", "n/m + c*sqrt(n/m)", "n >= m >= 2")
LEMMA1_ACCURACY = _define("lemma1_accuracy", "k n m c", "lemma1_bound(n, m, c)/n", "k >= 1", "n >= m >= 2")
THEOREM3 = _define(
    "theorem3", "k n m phi c", "phi/m + c*sqrt(phi*k/(m*n))", "n >= m", "1 <= k <= 1 + n/(2*m)"
)
THEOREM4 = _define("theorem4", "k n m phi c", "phi/m + c*phi*k/(n*log(m))", "k > 18*m*log(m)/phi")
THEOREM4_REPAIRED = _define(
    "theorem4_repaired",
    "k n m phi c",
    "theorem4(k, n, m, phi, c)",
    "phi == 1",
    "k > 18*m*log(m)",
    "floor(1 + k/(36*log(m))) <= n",
    "k == m*floor(k/m)",
)
THEOREM4_ALGORITHM = _define(
    "theorem4_algorithm",
    "k n m phi c",
    "theorem4(k, n, m, phi, c)",
    "phi == 1",
    "k > 18*m*log(m)",
    "floor(1 + k/(9*log(m))) <= n",
    "k == m*floor(k/m)",
)
# Bernstein's bound on the chance that a given wrong label scores as much as the true one in Algorithm 3.
_define("rival_wins", "k m t", "exp(-k/(4*(t - 1) + 2*m/3))", "k >= 1", "m >= 2", "t >= 1")

# Every integer s gives an upper bound on h, and the tail bound is the least of them.
TAIL_AT = _define(
    "tail_at",
    "k n m s",
    "(s + (n + 1)^k*sum((i - s)*binomial(n, i)*(1/m)^i*(1 - 1/m)^(n - i), i, s + 1, n))/n",
    "0 <= s <= n",
)
# The last three are at most 0 at x = h, and grow with x.
KL_EXCESS = _define("kl_excess", "k n m x", "n*kl(x, 1/m) - k*log(n + 1)", "1/m <= x <= 1")
INFORMATION_EXCESS = _define(
    "information_excess",
    "k n m x w",
    "n*kl(x, 1/m) - n^2*(x - 1/m)^2/(2*w) - k*log(1 + sqrt(2*pi*w))",
    "1/m <= x <= 1",
    "w >= n*(m - 1)/(2*m)",
)
DETERMINANT_EXCESS = _define(
    "determinant_excess", "k n m x", "n*kl((x + 1/m)/2, 1/m) - k/4*log(13*m*k)", "1/m <= x <= 1", "k >= 1"
)
