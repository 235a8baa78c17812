"""The sample-complexity bounds of Theorems 1, 2, 4 and 6, and the paper's other displayed bounds.

`d` is the dimension that the theorem names. `C` is its absolute constant, which the paper does not give:
it stays a parameter, and a symbol in `.sympy()`.
"""

from types import MappingProxyType

from boundcheck.claims.formula import Formula

_RANGES = ("d >= 0", "0 < epsilon < 1", "0 < delta < 1", "C > 0")
_REALIZABLE_LOWER = "C*(d + log(1/delta))/epsilon"
_REALIZABLE_UPPER = "C*(d*log(1/epsilon) + log(1/delta))/epsilon"
_AGNOSTIC = "C*(d + log(1/delta))/epsilon^2"

_BOUNDS = {
    # Theorem 1 has the VC dimension on both sides, Theorem 2 the Natarajan below and the graph above.
    "vc_realizable_lower": _REALIZABLE_LOWER,
    "vc_realizable_upper": _REALIZABLE_UPPER,
    "vc_agnostic_lower": _AGNOSTIC,
    "vc_agnostic_upper": _AGNOSTIC,
    "natarajan_realizable_lower": _REALIZABLE_LOWER,
    "graph_realizable_upper": _REALIZABLE_UPPER,
    "natarajan_agnostic_lower": _AGNOSTIC,
    "graph_agnostic_upper": _AGNOSTIC,
    # Theorem 4
    "ag_realizable_upper": _REALIZABLE_UPPER,
    "ag_agnostic_upper": _AGNOSTIC,
    # Theorem 6
    "an_realizable_lower": _REALIZABLE_LOWER,
    "an_agnostic_lower": _AGNOSTIC,
}

FORMULAS = MappingProxyType(
    {
        formula.name: formula
        for formula in (
            *(Formula(name, ("d", "epsilon", "delta", "C"), text, _RANGES) for name, text in _BOUNDS.items()),
            Formula("sauer_bound", ("m", "d"), "(e*m/d)^d", ("m > d + 1",)),  # Lemma 3
            Formula("graph_from_natarajan", ("d", "k"), "4.67*log2(k)*d", ("k >= 1",)),  # Eq. (6)
        )
    }
)
