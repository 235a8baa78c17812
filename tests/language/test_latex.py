"""LaTeX mathematics to trees: in claims, which allow no doubt, and in papers, where each doubt gives a reading."""

import json
from fractions import Fraction
from itertools import islice

import pytest
from expressions import conditions, numbers
from hypothesis import given, settings
from hypothesis import strategies as st

import boundcheck
from boundcheck import BoundcheckError
from boundcheck.claims.elaboration import elaborate
from boundcheck.claims.pasted import read_claim
from boundcheck.language.latex import to_latex
from boundcheck.language.parsing import parse
from boundcheck.language.printing import to_text
from boundcheck.language.reader import Scope, Unreadable, read, readings, survey
from boundcheck.language.tree import BINDERS, RELATIONS, Var, number, op

STRICT = Scope(strict=True)
OBJECTS = Scope(
    strict=True,
    sequences=frozenset("av"),
    functions=frozenset("fF"),
    vectors=frozenset("uvF"),
    variables=frozenset("au"),
)
NAMES = ("x", "d", "T", "E", "c", "n", "eta", "eps", "Delta", "Gamma", "gain", "w_1", "x_max", "y'", "z_2''")
NUMBERS = ("0", "1", "2", "10", "-3", "1/2", "-7/3", "1e-50", "-2.5e-12", "0.123456789")
CALLS = "neg exp log log2 sqrt abs floor ceil factorial sin asin tanh erf normal_cdf zeta sign lambertw"


@st.composite
def trees(draw, depth=3):
    """Of the whole language."""

    def part():
        return draw(trees(depth - 1))

    def among(*options):
        return draw(st.sampled_from(options))

    def vector():
        u = Var("u")
        return among(
            u, op("at", Var("v"), Var("k")), op("grad", Var("F"), u), op("+", u, op("*", number(2), u))
        )

    match among("leaf", "call", "many", "many", "two", "two", "binder", "object") if depth else "leaf":
        case "leaf":
            return among(
                *map(Var, NAMES),
                *(number(Fraction(n)) for n in NUMBERS),
                *map(op, ("e", "pi", "euler_gamma")),
            )
        case "call":
            return op(among(*CALLS.split()), part())
        case "many":
            return op(among("+", "*", "+", "*", "min", "max"), *(part() for _ in range(among(2, 2, 3))))
        case "two":
            return op(among("/", "^", "/", "^", "binomial", "kl", "mod"), part(), part())
        case "binder":
            name, index = among(*(name for name in BINDERS if "for" not in name)), Var(among("i", "x", "n"))
            if name == "diff":
                return op(name, part(), index, among(index, number(0)))
            infinite = [op("inf")] * (name in ("sum", "integral", "sup_over"))
            return op(name, part(), index, draw(trees(0)), among(draw(trees(1)), *infinite))
    return among(
        lambda: op("at", Var("a"), among(number(0), Var("k"), op("+", Var("k"), number(1)))),
        lambda: op("apply", Var("f"), part()),
        lambda: op("apply", Var("F"), vector()),
        lambda: op("norm", vector()),
        lambda: op("dot", vector(), vector()),
        lambda: op("ind", draw(statements(depth - 1))),
        lambda: op(
            among("E", "Var"), part(), op(among("~", "~[]"), op("Normal", part(), number(1)), Var("X"))
        ),
        lambda: op("P", draw(statements(depth - 1))),
    )()


@st.composite
def statements(draw, depth=2):
    name = draw(
        st.sampled_from([*RELATIONS, "<~", *["and", "or", "not", "forall", "for_real"] * bool(depth)])
    )
    if name in ("forall", "for_real"):
        return op(
            name, draw(statements(depth - 1)), Var("j"), draw(trees(0)), draw(trees(0) | st.just(op("inf")))
        )
    if name in ("and", "or", "not"):
        return op(
            name,
            *(draw(statements(depth - 1)) for _ in range(1 if name == "not" else draw(st.integers(2, 3)))),
        )
    return op(name, draw(trees(depth)), draw(trees(depth)))


@settings(max_examples=150)
@given(trees() | statements() | numbers() | conditions())
def test_print_then_read_is_the_identity(tree):
    assert read(to_latex(tree), OBJECTS).trees == (tree,)


@pytest.mark.parametrize(
    ("latex", "plain"),
    [
        (r"\gamma\left(1-\gamma\right)", "gamma*(1 - gamma)"),
        (r"\log_2{8}/(n+2)", "log2(8)/(n + 2)"),
        (r"t^\frac{1}{2}", "t^(1/2)"),
        (r"\frac12", "1/2"),
        (r"\frac1n x", "(1/n)*x"),
        (r"{w}_{1}", "w_1"),
        (r"e^\pi", "e^pi"),
        (r"\ln(t)^2", "log(t)^2"),
        (r"\log^2 x", "log(x)^2"),
        (r"\log x^2", "log(x^2)"),
        (r"2\ln m \cdot k", "2*log(m)*k"),
        (r"\sum_{j=1}^m j + 1", "sum(j, j, 1, m) + 1"),
        (r"\sum_{j=1}^m a_j + j", "sum(a[j] + j, j, 1, m)"),
        (r"||x| - |y||", "abs(abs(x) - abs(y))"),
        (r"|2|x| - 1|", "abs(2*abs(x) - 1)"),
        (r"|a||b|", "abs(a)*abs(b)"),
        (r"\bigl| |x| - 1 \bigr|", "abs(abs(x) - 1)"),
        (r"\|\|x\| y - z\|", "norm(norm(x)*y - z)"),
        (r"||x||^2 + \lVert y \rVert_2", "norm(x)^2 + norm(y)"),
        (r"x^\top (y - z)", "dot(x, y - z)"),
        (r"\log\log n + \sin 2x \cos x", "log(log(n)) + sin(2*x)*cos(x)"),
        (r"\log 1/\delta", "log(1/delta)"),
        (r"\log_b n!", "log(n!)/log(b)"),
        (r"\sin^{-1} x", "asin(x)"),
        (r"x^0 + X^c", "x^0 + X^c"),
        (r"\hat\mu_1' + \bar{x} + x^* + \sigma_{\max}^2", "muhat_1' + xbar + xstar + sigma_max^2"),
        (r"\sqrt[3]{x} + {n \choose 2} + {1 \over n}", "x^(1/3) + binomial(n, 2) + 1/n"),
        (r"\Big\lfloor \tfrac n2 \Big\rfloor \lceil x \rceil", "floor(n/2)*ceil(x)"),
        (r"\max\{a, b\} + (x)_+", "max(a, b) + max(x, 0)"),
        (r"a \wedge b", "min(a, b)"),
        (r"1{,}000 + 10\,000 + 1e-3 + 2e-1", "1000 + 10000 + 1/1000 + 2*e - 1"),
        (r"\int_1^\infty \frac{\mathrm{d}x}{x^2}", "integral(1/x^2, x, 1, inf)"),
        (r"\int_0^1 x + 1 \,dx + 2", "integral(x + 1, x, 0, 1) + 2"),
        (r"\max_{i \in [n]} a_i", "max_over(a[i], i, 1, n)"),
        (r"\inf_{\lambda > 0} \lambda^2", "inf_over(lambda^2, lambda, 0, inf)"),
        (r"\sup_{x \in (0, b]} x", "max(sup_over(x, x, 0, b), b)"),
        (r"1 + \frac12 + \dots + \frac1n", "sum(1/i, i, 1, n)"),
        (r"1 + q + \cdots + q^{n-1}", "sum(q^i, i, 0, n - 1)"),
        (r"\mathbf{1}\{x \le 1\} + 1_{\{x > 0\}}", "ind(x <= 1) + ind(x > 0)"),
        (
            r"\begin{cases} x & \text{if } x \ge 0 \\ 0, & \text{otherwise} \end{cases}",
            "x*ind(x >= 0) + 0*ind(x < 0)",
        ),
        (
            r"\begin{cases} 1 & x > 1 \\ 2 & x < 0 \end{cases}",
            "(1*ind(x > 1) + 2*ind(x <= 1 and x < 0))/ind(x > 1 or x < 0)",
        ),
        (r"\Pr(X \ge t) + \mathbb{E}[X]^2", "P[X >= t] + E[X]^2"),
        (r"a &\le b \label{x} \\ &\stackrel{(i)}{=} c \nonumber.", "a <= b == c"),
        (r"a &\le b \\ c &\le d", "a <= b and c <= d"),
        (r"\left( a \right. \\ \left. + b \right) c", "(a + b)*c"),
        (r"x, y > 0", "x > 0 and y > 0"),
        (r"\delta \in (0, 1], \quad 0 < x < \infty", "(0 < delta <= 1) and 0 < x"),
        (r"a \lesssim b + O(c)", "a <~ b + O(c)"),
        (r"x != \frac12 and n!=3", "x != 1/2 and factorial(n) == 3"),
        (r"a_i \ge 0 \ \forall i \in [n]", "forall(a[i] >= 0, i, 1, n)"),
    ],
)
def test_it_is_the_tree_of_the_typed_text(latex, plain):
    assert read(latex, STRICT).trees == (parse(plain),)


@pytest.mark.parametrize(
    ("latex", "words"),
    [
        (r"\log n/\delta \le 1", "two readings"),
        (r"\log n k \le 1", "two readings"),
        (r"1/2n \le 1", "two readings"),
        (r"3\frac12 \le 1", "two readings"),
        (r"{a + b}^2 \le 1", "two readings"),
        (r"x^{(t)} \le 1", "two readings"),
        (r"x^T y \le 1", "two readings"),
        (r"f(x + y) \le 1", "declare 'f: function'"),
        (r"0 < x, y \le 1", "two readings"),
        (r"2^10 \ge x", "first digit"),
        (r"x2 \ge 0", "two readings"),
        (r"x \le 10,000", "without commas"),
        (r"eta \le 1", r"\eta"),
        (r"n!! \le 1", "two readings"),
        (r"1 + 2 + 4 + \dots + n \le 2n", "dots"),
        (r"x \le 1 \quad (3)", "operator is missing"),
        (r"x \le 1 \quad \text{by convexity}", "by convexity"),
        (r"\eps \le 1", "macro"),
        (r"\|x\|_1 \ge 0", "Euclidean"),
        (r"\mathbb{E}[X \mid Y] \ge 0", "Conditioning"),
        (r"x \approx 1", r"\approx"),
        (r"1 \pm x \le 2", "two formulas"),
        (r"\frac{1}{x \le 2", "never closed"),
        (r"$x \le 2", "single quotes"),
        ("\frac{1}{2} > \beta", r"\frac"),
        ("\tau > 0", r"\tau"),
    ],
)
def test_a_claim_with_a_doubt_is_refused(latex, words):
    with pytest.raises(BoundcheckError, match=r"^show") as refusal:
        elaborate(read_claim({"show": latex}))
    assert words in str(refusal.value)


@pytest.mark.parametrize(
    ("pasted", "plain"),
    [
        ({"show": r"$2.718 \le e$"}, {"show": "2.718 <= e"}),
        ({"show": r"\[ xy \le 1. \]"}, {"show": "x*y <= 1"}),
        ({"show": "2ab <= a^{2} + b^{2}"}, {"show": "2*a*b <= a^2 + b^2"}),
        ({"show": "{w}_{1} >= 0"}, {"show": "w_1 >= 0"}),
        ({"show": "ab <= e^{-2x}"}, {"show": "ab <= e^{-2x}"}),
        (
            {"show": r"$\log x \le n$ for all $x > 0$", "assume": r"Let $n \in \mathbb{Z}$ and $n > 2$."},
            {"show": "log(x) <= n", "int": ["n"], "assume": ["n > 2", "x > 0"]},
        ),
        (
            {"show": r"n \in \mathbb{Z}", "assume": r"\forall x: x^2 \ge n"},
            {"show": "n == floor(n)", "assume": ["for_real(x^2 >= n, x, -inf, inf)"]},
        ),
        (
            {"show": r"\varepsilon \delta \le \ell", "assume": "epsilon > δ", "int": r"\ell, \hat n"},
            {"show": "epsilon*δ <= ell", "assume": ["epsilon > δ"], "int": ["ell", "nhat"]},
        ),
        (
            {"show": r"\langle x_t, \nabla f(y) \rangle \le \|x_{t+1}\|"},
            {
                "show": "dot(x[t], grad(f, y)) <= norm(x[t + 1])",
                "int": ["t"],
                "declare": ["f: function of vector", "x: vector sequence", "y: vector"],
            },
        ),
        (
            {"show": r"\|\mathbf{x}\| \ge c(1 - p)", "declare": "x: vector"},
            {"show": "norm(x) >= c*(1 - p)", "declare": ["x: vector"]},
        ),
        (
            {"show": r"\phi(b) \le gain", "let": [r"$\phi(x) := \frac{x}{2}$", r"b = 2\,\eta, gain = 1"]},
            {"show": "phi(b) <= gain", "let": {"phi(x)": "x/2", "b": "2*eta", "gain": "1"}},
        ),
        (
            {
                "show": r"\mathbb{E}[X_1] = np",
                "random": r"X_i \sim \mathrm{Bin}(n, p)",
                "hint": r"p = \frac13",
            },
            {"show": "E[X[1]] == n*p", "random": ["X[i] ~ Binomial(n, p)"], "hint": {"p": "1/3"}},
        ),
        ({"show": "p < 1", "using": r"a(\eta = \frac1m)"}, {"show": "p < 1", "using": ["a(eta = 1/m)"]}),
    ],
)
def test_every_key_takes_latex(pasted, plain):
    assert read_claim(pasted).to_table(labels=False) == plain


def test_check_shows_its_reading_and_certifies_the_plain_form(cli, tmp_path):
    path, show = tmp_path / "proof.json", r"\sum_{j=1}^m j + 1 = \frac{m(m+1)}{2} + 1"
    run = cli("check", show, "--assume", r"$m \in \mathbb{N}$", "--certificate", path)
    printed = " ".join(run.out.split())
    assert run.code == 0 and printed.startswith(f"proved {show}")
    assert "read as: sum(j, j, 1, m) + 1 == m*(m + 1)/2 + 1, assuming 1 <= m; for all integer m" in printed
    assert r"note: \sum_{j=1}^{m}j is read as ending with j." in printed
    assert "\\" not in str(json.loads(path.read_text())["entries"][0]["claim"])
    assert cli("verify", path).code == 0


def test_files_and_sharpen_take_latex(tmp_path):
    (tmp_path / "claims.toml").write_text(
        "[let]\n'\\Delta' = '\\frac14'\n[[claim]]\nshow = '\\gamma(1-\\gamma) < \\Delta'\n[[claim]]\nshow = '\\frac{'"
    )
    run = boundcheck.check_all(tmp_path / "claims.toml")
    assert [dict(each.witness) for each in run.results] == [{"gamma": "1/2"}] and len(run.errors) == 1
    best = boundcheck.sharpen(r"x(1-x) \le \kappa", constant=r"\kappa", tolerance="1e-2")
    assert best.low <= Fraction(1, 4) <= best.high and best.reading == "x*(1 - x) <= kappa"


def texts(*sides, scope=None):
    return [" ; ".join(map(to_text, reading.trees)) for reading in readings(sides, scope)]


def test_a_paper_gets_each_natural_reading_with_the_usual_one_first():
    assert texts(r"\log n/\delta") == ["log(n/delta)", "log(n)/delta", "log2(n/delta)", "log2(n)/delta"]
    assert texts("f(1-p)", "f(1-p)") == ["f(1 - p) ; f(1 - p)", "f*(1 - p) ; f*(1 - p)"]
    assert texts("(1-f)p(x) + f(1-p(x))")[0] == "(1 - f)*p(x) + f*(1 - p(x))"
    assert texts(r"\sum_{i=1}^k x_i - c") == ["sum(x[i], i, 1, k) - c", "sum(x[i] - c, i, 1, k)"]
    (choice,) = list(readings(r"a/2b"))[1].choices
    assert not choice.usual and str(choice) == "a/2 b is read with the divisor 2"


def test_nearby_formulas_tell_what_a_name_is():
    assert texts("x_k + R(a + b)")[0] == "x_k + R*(a + b)"
    assert texts("x_k + R(a + b)", scope=survey(["x_{k+1}", "R(a)", "{"])) == ["x[k] + R(a + b)"]
    assert texts(r"\|x^{k+1} - x^*\|")[0] == "norm(xup[k + 1] - xstar)"


def test_equal_text_is_one_unknown_with_what_is_evident():
    reading = read([r"\mathbb{E}\left[\|Z\|_1\right] + \Pr[A]", r"\mathbb E [ \|Z\|_{1} ] - \mathbb{E}[Z]"])
    (mean, chance), (again, signed) = (tree.args for tree in reading.trees)
    assert mean == again != signed.args[0]
    assert set(reading.facts) == {
        op(">=", mean, number(0)),
        op(">=", chance, number(0)),
        op("<=", chance, number(1)),
    }
    unknown = reading.unknowns[mean.name]
    assert unknown.frame == r"\mathbb{E}" and read(unknown.inside).trees == read(r"\|Z\|_1").trees


def test_an_unknown_depends_on_the_indices_in_it():
    reading = read([r"\sum_{i=1}^n D(p_i, q)", r"\sum_{j=1}^n D(p_j, q)", r"\sum_{i=1}^n D(p, q)"])
    first, second, constant = (tree.args[0] for tree in reading.trees)
    assert first.name == "at" and first.args[0] == second.args[0] and isinstance(constant, Var)
    one, other = read([r"\sum_{x \in S} p(x)", r"\sum_{x \in T} p(x)"]).trees
    assert one.args[0] != other.args[0] and one.args[3] != other.args[3]


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (r"\|Ax\|", r"|A| \|x\|"),
        (r"x^\top A y", r"y^\top A x"),
        (r"\operatorname{tr} AB", r"B \operatorname{tr} A"),
        (r"\foo (a + b)", r"\foo a + \foo b"),
        (r"\frac{d}{dx} y", "0"),
        (r"\mathbb{E}(X - Y)^2", r"\mathbb{E}[X - Y]^2"),
        (r"\overline{x^2}", r"\bar{x}^2"),
        (r"(f \circ g)(x)", r"x (f \circ g)"),
    ],
)
def test_what_is_no_number_is_not_taken_for_one(left, right):
    for reading in readings([left, right]):
        assert reading.unknowns and reading.trees[0] != reading.trees[1]
        show = " == ".join(map(to_text, reading.trees))
        assert boundcheck.check(show, declare=reading.declarations, timeout=5).verdict != "proved"


@pytest.mark.parametrize(
    ("latex", "construct"),
    [
        (r"x + \text{small terms}", r"\text{small terms}"),
        (r"\mathbb{E}[o(1)]", "o(…)"),
        ("(a + b", "("),
        (r"1 \pm x", r"\pm"),
    ],
)
def test_an_error_names_the_construct(latex, construct):
    with pytest.raises(Unreadable) as error:
        read(latex)
    assert error.value.construct == construct


@pytest.mark.parametrize(
    "latex",
    [
        "{" * 5000,
        r"\sqrt" * 3000 + "x",
        r"\log " * 3000 + "x",
        "-" * 9000 + "x",
        "|x" * 301,
        "x" * 30_000,
        r"\sum " * 900,
    ],
    ids=lambda text: text[:8],
)
def test_limits(latex):
    with pytest.raises(Unreadable):
        read(latex)


PIECES = r"""
x x y n i t T d e E f A 0 1 2 0.5 + - / ^ _ ^ _ ' ! , ; : . = < | | \| ( ) ( ) [ ] { } { } \{ \} & \\ $ \,
\quad \le \in \sim \dots \cdot \frac \sqrt \log \sin \max \sup \sum \prod \int \infty \nabla \top \hat
\mathbf \mathbb{E} \Pr \left \right \langle \rangle \lfloor \rfloor \text{if} \forall \wedge \neg \mid \pi
\Delta \foo \begin{cases} \end{cases} \mathbb{R} \sum_{i=1}^n \sum_{x\in{S}} \sup_{x>0} \int_0^1 dx x_i f(x)
\|x\| (x+y) \frac{d}{dx} \mathbf{1} O \underset \mathrm \over
"""


@settings(max_examples=200)
@given(
    st.lists(st.sampled_from(PIECES.split()), max_size=9).map(" ".join) | st.text(max_size=8), st.booleans()
)
def test_any_text_is_refused_or_read_into_what_a_claim_can_say(latex, strict):
    try:
        found = list(islice(readings(latex, Scope(strict=strict)), 3))
    except Unreadable:
        return
    for reading in found if not strict else ():
        functions = [name for name, kind in reading.kinds.items() if "function" in kind]
        assert parse(to_text(reading.trees[0]), unknown_functions=functions) == reading.trees[0]
