"""The one table through which the papers' quantities enter the claim language."""

from collections.abc import Callable, Mapping
from typing import Any

from boundcheck.claims.formula import Formula
from boundcheck.language.signatures import Function, Kind
from boundcheck.papers.learnability.claims import vocabulary as dimension_functions
from boundcheck.papers.overfitting import vocabulary as overfitting_functions
from boundcheck.runtime.errors import BoundcheckError, did_you_mean

FUNCTIONS: Mapping[str, Function] = {
    function.name: function for function in (*overfitting_functions.FUNCTIONS, *dimension_functions.FUNCTIONS)
}
FORMULAS: Mapping[str, Formula] = {
    formula.name: formula for formula in (*overfitting_functions.FORMULAS, *dimension_functions.FORMULAS)
}
_READERS: Mapping[str, tuple[Kind, Callable[[Mapping[str, Any]], Any]]] = {
    **overfitting_functions.READERS,
    **dimension_functions.READERS,
}
"""For the key that marks each kind of `given` table: the kind, and how to build it."""


def read_object(table: Mapping[str, Any]) -> tuple[Kind, Any]:
    """A class, a support or a set of points, from its table."""
    for key, (kind, read) in _READERS.items():
        if key in table:
            return kind, read(table)
    hint = did_you_mean(next(iter(table), ""), _READERS)
    raise BoundcheckError(f"It needs one of the keys {', '.join(_READERS)}.{hint}")
