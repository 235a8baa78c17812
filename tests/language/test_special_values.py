"""Special functions, series, integrals and laws against mpmath, at and beside their poles, branch points and ends."""

from fractions import Fraction

import mpmath
import pytest
import sympy
from mpmath import mp, mpf
from proving import problem_of

import boundcheck
from boundcheck.exact.enclosure import Enclosure
from boundcheck.exact.outcomes import Undefined
from boundcheck.runtime.budget import SECOND, Budget

HAIR = "10^(-30)"
ANYWHERE = ["0", HAIR, f"-{HAIR}", "1", "-7/2", "30", "-30"]
FUNCTIONS = {
    "sin": (mp.sin, [*ANYWHERE, "10^25", f"pi + {HAIR}"], []),
    "cos": (mp.cos, [*ANYWHERE, "10^25", f"pi/2 - {HAIR}"], []),
    "tan": (mp.tan, [*ANYWHERE, f"pi/2 - {HAIR}", f"pi/2 + {HAIR}"], ["pi/2", "-3*pi/2", "1001*pi/2"]),
    "asin": (mp.asin, ["0", "1", "-1", f"1 - {HAIR}", "1/2"], [f"1 + {HAIR}", f"-1 - {HAIR}"]),
    "acos": (mp.acos, ["0", "1", "-1", f"1 - {HAIR}", "1/2"], [f"1 + {HAIR}", f"-1 - {HAIR}"]),
    "atan": (mp.atan, [*ANYWHERE, "10^25"], []),
    "asinh": (mp.asinh, [*ANYWHERE, "-10^25"], []),
    "atanh": (mp.atanh, ["0", f"1 - {HAIR}", f"-1 + {HAIR}"], ["1", "-1", "2"]),
    "erf": (mp.erf, ANYWHERE, []),
    "erfc": (mp.erfc, ANYWHERE, []),
    "normal_cdf": (mp.ncdf, ANYWHERE, []),
    "Gamma": (mp.gamma, [HAIR, "1/2", "1", "7/2", "30"], ["0", "-1", "-1/2", f"-{HAIR}"]),
    "zeta": (mp.zeta, [f"1 + {HAIR}", "3/2", "2", "3", "30"], ["1", "1/2", "-1"]),
    "lambertw": (mp.lambertw, ["0", "1", "e", f"-1/e + {HAIR}", "10^25"], [f"-1/e - {HAIR}", "-1"]),
}
OTHERS = {
    "lambertw(-1/e)": lambda: mpf(-1),
    "euler_gamma": lambda: mp.euler,
    "sum(1/i^(1 + 1/1000), i, 1, inf)": lambda: mp.zeta(1 + mpf(1) / 1000),
    "sum(i*(99/100)^i, i, 0, inf)": lambda: mpf(9900),
    "sum(1/i!, i, 0, inf)": lambda: mp.e,
    "integral(1/sqrt(x), x, 0, 1)": lambda: mpf(2),
    "integral(log(x), x, 1, 0)": lambda: mpf(1),
    "integral(exp(-x^2), x, -inf, inf)": lambda: mp.sqrt(mp.pi),
    "integral(x/(1 + x^3), x, 0, inf)": lambda: mp.quad(lambda x: x / (1 + x**3), [0, 1, mp.inf]),
    "sup_over(x*exp(-x), x, 0, inf)": lambda: 1 / mp.e,
    "inf_over(x^x, x, 0, 1)": lambda: mp.exp(-1 / mp.e),
    "P[X >= 20; X ~ Normal(0, 4)]": lambda: mp.ncdf(-10),
    "P[X >= 0; X ~ Exponential(3)]": lambda: mpf(1),
    "P[X > 2; X ~ Laplace(0, 1/2)]": lambda: mp.exp(-4) / 2,
    "P[X >= 5; X ~ ChiSquared(3)]": lambda: mp.gammainc(1.5, 2.5, regularized=True),
    "P[X >= 30; X ~ Poisson(2)]": lambda: mp.gammainc(30, 0, 2, regularized=True),
    "E[X; X ~ Geometric(1)]": lambda: mpf(1),
    "E[log(X); X ~ Uniform(0, 1)]": lambda: mpf(-1),
    "E[exp(999*X/1000); X ~ Exponential(1)]": lambda: mpf(1000),
}
DIVERGENT = [
    "sum(1/i, i, 1, inf)",
    "sum((-1)^i/i, i, 1, inf)",
    "integral(1/x, x, 0, 1)",
    "integral(1/x^2, x, -1, 1)",
    "sup_over(1/x, x, 0, 1)",
    "E[exp(X); X ~ Exponential(1)]",
    "E[X; X ~ Normal(0, 0)]",
    "E[X; X ~ Uniform(1, 1)]",
    "E[X; X ~ Geometric(0)]",
]


def enclosure(text):
    problem = problem_of(f"{text} >= 0")
    return Enclosure.of(problem.evaluator(Budget(10 * SECOND)).value(problem.show.args[0], {}))


def assert_close(found, value, digits):
    low, high = (mpf(end.numerator) / end.denominator for end in map(Fraction, (found.low, found.high)))
    slack = abs(value) / mpf(10) ** 25
    assert low - slack <= value <= high + slack
    assert high - low <= abs(value) / mpf(10) ** digits


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_at_its_hard_places(name):
    function, inside, outside = FUNCTIONS[name]
    with mpmath.workdps(150):
        for text in inside:
            argument = mpf(sympy.sympify(text, {"e": sympy.E}).evalf(150)._to_mpmath(500))
            assert_close(enclosure(f"{name}({text})"), function(argument).real, 12)
    for text in outside:
        with pytest.raises(Undefined):
            enclosure(f"{name}({text})")


@pytest.mark.parametrize("text", OTHERS)
def test_a_limit_or_a_mean_is_enclosed(text):
    with mpmath.workdps(60):
        assert_close(enclosure(text), OTHERS[text](), 2)


@pytest.mark.parametrize("text", DIVERGENT)
def test_what_diverges_has_no_value(text):
    assert boundcheck.check(f"abs({text}) >= 0").verdict == "undefined"


@pytest.mark.parametrize(
    "text", ["sum(sin(i)/i, i, 1, inf)", "integral(sin(1/x), x, 0, 1)", "tan(10^100000)", "Gamma(10^10^20)"]
)
def test_a_hard_value_ends_without_a_wrong_verdict(text):
    """The series converges only conditionally, and the others have values other than 7."""
    wrong = ("proved", "refuted") if text.startswith("sum") else ("proved", "undefined")
    assert boundcheck.check(f"{text} == 7", timeout=2).verdict not in wrong
