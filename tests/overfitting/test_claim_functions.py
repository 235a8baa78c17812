"""The overfitting paper's functions in the claim language."""

import subprocess
import sys
from fractions import Fraction
from itertools import product

import pytest

from boundcheck import BoundcheckError
from boundcheck.claims.plugins import read_object
from boundcheck.exact.rationals import to_fraction
from boundcheck.language.signatures import Kind
from boundcheck.papers.overfitting import Support
from boundcheck.papers.overfitting.vocabulary import FUNCTIONS

TABLE = {function.name: function for function in FUNCTIONS}
POINT, THREE = Support.on_line([0], 1), Support.on_line([0, 1, 2], 2)


@pytest.mark.parametrize(
    ("name", "arguments", "value"),
    [
        ("h", (2, 3, 2), "5/6"),
        ("h_abstain", (2, 3, 2), "1"),
        ("tail_bound", (1, 4, 2), "53/64"),
        ("a_small", (4, 20, 3), "3341/7290"),
        ("a_small_masked", (2, 4, 2, Fraction(1, 61)), "3587771/221533456"),
        ("a_small_on", (THREE, 3, 8, 2), "269/768"),
        ("a_small_on", (POINT, 21, 80, 2), "329108257086991337791949/604462909807314587353088"),
        ("a_big", (4, 4, 2, 3), "37/48"),
        ("a_big_masked", (2, 1, 2, 1, Fraction(1, 3)), "1/3"),
        ("a_big_on", (POINT, 264, 44, 2, 43), "2462035626017/4398046511104"),
        # Half the time the two points coincide, and one label serves both.
        ("a_big_on", (Support.on_line([0, 9], 1), 2, 2, 2, 2), "3/4"),
        ("majority_share", (3, 3), "17/27"),
        ("phi_min", (THREE, 8, 2), "0"),
        ("phi_integral", (THREE, 8), "1"),
    ],
)
def test_known_values(name, arguments, value):
    assert to_fraction(TABLE[name].compute(*arguments)) == Fraction(value)


@pytest.mark.parametrize("function", FUNCTIONS, ids=TABLE)
def test_absurd_arguments_are_priced_and_cheap_ones_computed_or_refused(function):
    choices = {
        Kind.INTEGER: [-3, 0, 1, 2, 10**30],
        Kind.NUMBER: [Fraction(-1), Fraction(0), Fraction(1, 3)],
        Kind.SUPPORT: [POINT, THREE],
    }
    computed = 0
    for arguments in product(*(choices[kind] for kind in function.parameters.values())):
        if function.cost(*arguments) < 10**5:
            try:
                assert 0 <= function.compute(*arguments) <= 1
                computed += 1
            except BoundcheckError:
                pass
    assert computed


def test_supports_are_read_from_their_tables():
    assert read_object({"support": [0, 1, 2], "radius": 2}) == (Kind.SUPPORT, THREE)
    table = {"distances": [[0, 1], [1, 0]], "radius": "1/2", "mass": ["1/4", "3/4"]}
    assert read_object(table)[1].mass == (Fraction(1, 4), Fraction(3, 4))
    with pytest.raises(BoundcheckError, match="Did you mean 'radius'"):
        read_object({"support": [0], "radios": 1})
    with pytest.raises(BoundcheckError, match="'radius' is missing"):
        read_object({"support": [0]})


def test_the_table_loads_no_heavy_library():
    program = "import sys, boundcheck.papers.overfitting.vocabulary; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", program], check=True, capture_output=True, text=True
    ).stdout
    assert not {"numpy", "sympy", "z3", "numba"} & set(loaded.split())
