import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from boundcheck import BoundcheckError
from boundcheck.claims.claim import Claim
from boundcheck.claims.elaboration import elaborate
from boundcheck.claims.files import Unreadable, read_claims
from boundcheck.language.printing import to_text

BINOMIAL = "X ~ Binomial(n, p)"
FILE = """\
title = "Étude"

[[claim]]
id = "one"
int = ["n"]
assume = ["n ≥ 1"]
show = "log(n) <= c*n"
let = { c = 0.1 }
upto = { n = 60 }
"""


def problem_of(**table):
    return elaborate(Claim.from_table(table))


@pytest.mark.parametrize(
    ("table", "written_out"),
    [
        ({"show": "a <= b", "let": {"b": "2a", "a": "x + 1"}}, "x + 1 <= 2*(x + 1)"),
        ({"show": "a <= b", "let": "a = min(x, y), b = 1"}, "min(x, y) <= 1"),
        ({"show": "x <= c", "let": {"c": 0.1}}, "x <= 1/10"),
        ({"show": "sum(t, i, 1, n) > 0", "let": {"t": "1/i"}}, "sum(1/i, i, 1, n) > 0"),
        ({"show": "sum(i, i, 1, i) > 0", "let": {"i": "3"}}, "sum(i, i, 1, 3) > 0"),
        ({"show": "E[X] > 0", "random": BINOMIAL}, f"E[X; {BINOMIAL}] > 0"),
        (
            {"show": "P[Y > 0] > 0", "random": [BINOMIAL, "Z ~ Binomial(2, p)", "Y ~ Binomial(X, p)"]},
            f"P[Y > 0; {BINOMIAL}; Y ~ Binomial(X, p)] > 0",
        ),
    ],
)
def test_definitions_and_laws_are_written_out(table, written_out):
    assert to_text(problem_of(**table).show) == written_out


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ({"shw": "x > 0"}, "Did you mean 'show'"),
        ({"assume": "x > 0"}, "'show' is missing"),
        ({"show": "x > 0", "expect": "prooved"}, "Did you mean 'proved'"),
        ({"show": ["x > 0"]}, "show must be text"),
        ({"show": "x + 1"}, "show, column 1: A comparison"),
        ({"show": "x > 0", "assume": "x >"}, "assume, column 4"),
        ({"show": "mn > 0", "assume": "m > n"}, "two readings"),
        ({"show": "a > 0", "let": {"a": "b", "b": "a"}}, "circle"),
        ({"show": "e > 0", "let": {"e": "1"}}, "is a constant"),
        ({"show": "ε > 0", "let": {"ε": "1", "ϵ": "2"}}, "defined twice"),
        ({"show": "n > 0", "let": {"n": "1"}, "int": "n"}, "both int and let"),
        ({"show": "sum(t, i, 1, 3) > i", "let": {"t": "1/i"}}, "two readings"),
        ({"show": "sum(E[X], n, 1, 3) > n", "random": BINOMIAL}, "two readings"),
        ({"show": "X > 0", "random": BINOMIAL}, "belongs inside E"),
        ({"show": "E[X] > 0"}, "needs a random variable"),
        ({"show": "E[Y] > 0", "random": ["Y ~ Binomial(X, p)", BINOMIAL]}, "listed before"),
        ({"show": "x > 0", "upto": {"x": 3}}, "Only integers"),
        ({"show": "num > 0", "hint": {"nun": 3}}, "Did you mean 'num'"),
        ({"show": "x > 0", "hint": {"x": "y"}}, "not a number"),
        ({"show": "n > 0", "int": "n", "upto": {"n": "9^9^9^9"}}, "ordinary size"),
        ({"show": "h(1, 2) > 0"}, "h(k, n, m)"),
        ({"show": "vc(x) > 0"}, "needs a class"),
        ({"show": "x > 0", "given": {"D": {"suport": [1]}}}, "Did you mean 'support'"),
        ({"show": "+".join(f"x{i}_" for i in range(51)) + " > 0"}, "at most 50 variables"),
        ({"show": "a_0 > 0", "let": {f"a_{i}": f"a_{i + 1}*a_{i + 1}" for i in range(40)}}, "parts"),
    ],
)
def test_a_fault_is_named(table, words):
    with pytest.raises(BoundcheckError) as refusal:
        problem_of(**table)
    assert words in str(refusal.value)


TEXTS = [
    "x > 0",
    "E[X] < n",
    "n",
    "x",
    "",
    "x=1",
    "1/0",
    "a(x=1",
    BINOMIAL,
    "H: points=2, labels=2",
    "vc(H) > x",
]
values = st.recursive(
    st.sampled_from(TEXTS) | st.none() | st.booleans() | st.integers(-2, 3) | st.floats(),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["x", "n", "H", "", "support", "hypotheses", "points"]), inner, max_size=2
        )
    ),
    max_leaves=6,
)
KEYS = ["int", "assume", "random", "classes", "using", "let", "hint", "upto", "given", "id", "expect", "show"]


@settings(max_examples=600)
@given(st.sampled_from(TEXTS[:2]), st.dictionaries(st.sampled_from(KEYS), values, max_size=2))
def test_any_table_is_read_or_refused(show, table):
    try:
        claim = Claim.from_table({"show": show, **table})
        elaborate(claim)
    except BoundcheckError:
        return
    assert Claim.from_table({"id": claim.id, **claim.to_table()}) == claim


@pytest.fixture
def read(tmp_path):
    def save_and_read(content):
        (tmp_path / "paper.toml").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_claims(tmp_path / "paper.toml")

    return save_and_read


@pytest.mark.parametrize(
    "saved", ["\ufeff" + FILE, FILE.replace("\n", "\r\n"), FILE.replace("\n", " \n").strip()]
)
def test_a_file_as_editors_save_it(read, saved):
    assert read(saved) == read(FILE)
    assert read(saved).claims[0].let == {"c": "1/10"}


@pytest.mark.parametrize(
    ("saved", "words"),
    [
        (FILE.encode("utf-16"), "Save it as UTF-8"),
        (FILE.replace('"one"', "“one”"), "straight quotes"),
        (FILE.replace("[[claim]]", "[[claims]]"), "Did you mean 'claim'"),
        ("format = 2\n" + FILE, "Upgrade"),
        (FILE.replace("id = ", "id =\xa0"), "no-break space"),
        (f"```toml\n{FILE}```", "Markdown fence"),
        (FILE.replace("<=", r"\leq"), "backslash"),
        (FILE.replace('"one"', "one"), "needs quotes.\n  id = one"),
        ("", "no [[claim]]"),
        (FILE + "x = " + "[" * 5000 + "]" * 5000, "nested too deeply"),
        (FILE.replace("60", "9" * 5000), "in quotes"),
        (FILE.replace("0.1", "1e99999999999999999999"), "too large"),
        (b" " * (17 * 2**20), "limit of 16 MiB"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_an_unusable_file_is_refused_with_the_cause(read, saved, words):
    with pytest.raises(BoundcheckError) as refusal:
        read(saved)
    assert words in str(refusal.value)


def test_one_bad_claim_does_not_lose_the_others(read):
    good, bad, last = read(FILE + '[[claim]]\nshwo = "1 < 2"\n[[claim]]\nid = 2.10\nshow = "1 < 2"').claims
    assert (good.id, bad.id, last.id) == ("one", "paper-2", "2.10")
    assert isinstance(bad, Unreadable)
