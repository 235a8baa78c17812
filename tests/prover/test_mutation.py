"""True claims, nudged until a witness shows them false, must not be proved.

The search drops goals that look false at floating-point samples. So that the checker is tested too,
each true claim's proof is replayed against its mutants, and some searches run without that pruning.
"""

import contextlib
import math
import sys
from dataclasses import replace
from functools import cache
from itertools import islice
from random import Random

import expressions
import pytest
from flint import fmpq
from hypothesis import given, settings
from hypothesis import strategies as st
from proving import problem_of, searched, true_claims

from boundcheck.algebra.evaluation import FULL
from boundcheck.claims import domain
from boundcheck.claims.elaboration import elaborate
from boundcheck.exact.outcomes import Undecided, Undefined
from boundcheck.kernel.findings import Rejected
from boundcheck.kernel.proofs import Reliance, first_goal, write_steps
from boundcheck.language.printing import to_text
from boundcheck.language.tree import Num, Op, op, substitute, walk
from boundcheck.runtime.budget import SECOND, Budget
from boundcheck.runtime.deadline import OutOfTime
from boundcheck.search.prove import plans
from boundcheck.search.prove.attempts import Prover

CLAIMS = {
    claim.id: claim
    for claim in true_claims("reference/inequalities.toml") + true_claims("prover/textbook.toml")[::8]
}
NUDGES = [fmpq(8), fmpq(1), fmpq(1, 4), fmpq(1, 30), fmpq(1, 10**3), fmpq(1, 10**6), fmpq(1, 10**12)]
REALS = [
    fmpq(text)
    for text in ["0", "1", "1/2", "2", "1/4", "3/4", "1/100", "99/100", "3", "10", "-1/2", "-1", "-3"]
]
INTEGERS = [fmpq(n) for n in (0, 1, 2, 3, 4, 6, 12)]
TOGGLED = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}


def is_false(problem, point):
    with contextlib.suppress(Undecided, OutOfTime):
        evaluator = problem.evaluator(Budget(SECOND // 50), FULL[:3])
        return domain.status(problem, evaluator, point) in ("false", "undefined")
    return False


def simple_points(problem):
    """Points made of simple numbers, and of those in the assumptions."""
    random = Random(0)
    own = [part.value for each in problem.assumptions for part in walk(each) if isinstance(part, Num)]
    choices = [INTEGERS if name in problem.integers else REALS + own for name in problem.variables]
    drawn = dict.fromkeys(tuple(map(random.choice, choices)) for _ in range(80))
    return [dict(zip(problem.variables, values, strict=True)) for values in drawn]


def with_a_constant_moved(expr):
    """For each number in the expression, a function from a nudge to the expression with that number moved."""
    if isinstance(expr, Num):
        yield lambda nudge: Num(expr.value + nudge * (abs(expr.value) or 1))
    for place, arg in enumerate(expr.args if isinstance(expr, Op) and expr.name != "sum" else ()):
        for moved in with_a_constant_moved(arg) if (expr.name, place) != ("^", 1) else ():
            yield lambda nudge, place=place, moved=moved: op(
                expr.name, *expr.args[:place], moved(nudge), *expr.args[place + 1 :]
            )


def tightened(comparison, nudge):
    left, right = comparison.args
    return op(comparison.name, left, op("+", right, Num(nudge if ">" in comparison.name else -nudge)))


def toggled(comparison):
    return op(TOGGLED[comparison.name], *comparison.args)


def families(problem):
    """Each kind of mutation, with a function from the size of a nudge to the mutant."""

    def showing(show):
        return replace(problem, show=show)

    def assuming(place, new):
        assumptions = problem.assumptions
        return replace(problem, assumptions=(*assumptions[:place], new, *assumptions[place + 1 :]))

    for moved in list(with_a_constant_moved(problem.show))[-3:]:
        for way in (fmpq(1, 9), fmpq(-1, 9)):
            yield "constant", lambda nudge, moved=moved, way=way: showing(moved(way * nudge))
    if problem.show.name in TOGGLED:
        yield "constant", lambda nudge: showing(tightened(problem.show, nudge))
        yield "strictness", lambda _: showing(toggled(problem.show))
    for place, each in enumerate(problem.assumptions):
        if each.name in TOGGLED:
            yield "range", lambda nudge, place=place, each=each: assuming(place, tightened(each, -nudge))
            yield "strictness", lambda _, place=place, each=each: assuming(place, toggled(each))


@cache
def mutants(name):
    """Of each family, the mutant with the smallest nudge at which a witness still shows it false."""
    problem, found = elaborate(CLAIMS[name]), []
    candidates = simple_points(problem)
    for kind, family in families(problem):
        witnesses, last = candidates, None
        for mutant in map(family, NUDGES[:1] if kind == "strictness" else NUDGES):
            witnesses = list(islice((point for point in witnesses if is_false(mutant, point)), 12))
            last = mutant if witnesses else last
        found += [(kind, last)] if last else []
    return found


def described(problem):
    return f"{to_text(problem.show)} where {', '.join(map(to_text, problem.assumptions))}"


def replays(problem, proof):
    try:
        Reliance().check(first_goal(problem, {}, problem.show), write_steps(proof), Budget(math.inf))
    except (Rejected, Undefined, Undecided, IndexError):
        return False
    return True


@cache
def proof_of(name):
    return searched(elaborate(CLAIMS[name]), 0.2)


@pytest.fixture
def blind(monkeypatch):
    """No goal looks false, so only the rules stand between the search and a false claim."""
    pruning = plans.looks_false
    for module in list(sys.modules.values()):
        if vars(module).get("looks_false") is pruning:
            monkeypatch.setattr(module, "looks_false", lambda goal: False)


def test_no_mutant_is_proved_by_its_original_s_proof():
    replayed = set()
    for name in filter(proof_of, CLAIMS):
        assert replays(elaborate(CLAIMS[name]), proof_of(name))
        for kind, mutant in mutants(name):
            assert not replays(mutant, proof_of(name)), described(mutant)
            replayed.add((name, kind))
    assert len(replayed) > 50


@pytest.mark.parametrize("name", CLAIMS)
def test_no_mutant_is_proved_by_a_search(name):
    assert mutants(name)
    for mutant in dict(mutants(name)).values():
        assert searched(mutant, 0.04) is None, described(mutant)


@pytest.mark.parametrize("name", list(CLAIMS)[::6])
def test_no_mutant_is_proved_by_a_blind_search(blind, name):
    for mutant in dict(mutants(name)).values():
        assert searched(mutant, 0.1) is None, described(mutant)


@pytest.mark.parametrize(
    ("show", "scope"), [("(1 + x)^n <= 1 + 100*x", "n <= 6"), ("x^n/(n - 3)^2 <= 1", "n <= 2")]
)
def test_integer_cases_stop_before_the_first_false_one(show, scope):
    finding = Prover(problem_of(show, int="n", assume=["n >= 1", "0 <= x <= 1"])).integer_cases(
        Budget(SECOND), Budget(math.inf)
    )
    assert (finding.verdict, finding.scope) == ("checked", scope)


SMOOTH = {"unary": ("neg", "exp", "log", "sqrt", "abs", "floor"), "binary": ("+", "*", "/", "^", "max")}


@settings(max_examples=100)
@given(
    expressions.numbers(depth=2, binders=False, **SMOOTH) | expressions.numbers(depth=2),
    expressions.points,
    st.sampled_from(["<", ">", "!="]),
    st.tuples(*[st.sampled_from(["{0} >= {1}", "{0} <= {1}", "{0} == {1}", "{1} <= {0} < {1} + 1/10"])] * 2),
)
def test_no_random_claim_is_proved_that_fails_at_a_corner(blind, expr, point, relation, ranges):
    """The claim says that an expression differs from its own value at a corner of the domain."""
    corner = {name: Num(value) for name, value in expressions.exact(point).items()}
    assumed = [text.format(name, f"({point[name]})") for text, name in zip(ranges, corner, strict=True)]
    problem = problem_of(to_text(op(relation, expr, substitute(expr, corner))), assume=assumed)
    assert searched(problem, 0.03) is None, described(problem)
