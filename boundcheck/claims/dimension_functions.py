"""The dimension paper's entries in the table of functions."""

from collections.abc import Callable, Mapping
from typing import Any

from boundcheck.formulas.formula import Formula
from boundcheck.formulas.signatures import Function, Kind

FUNCTIONS: tuple[Function, ...] = ()
FORMULAS: tuple[Formula, ...] = ()
READERS: Mapping[str, tuple[Kind, Callable[[Mapping[str, Any]], Any]]] = {}
