from collections import deque
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import by_definition
import pytest
from expressions import conditions
from hypothesis import given, settings

from boundcheck.claims import domain
from boundcheck.claims.claim import Claim
from boundcheck.claims.elaboration import elaborate
from boundcheck.claims.files import read_claims
from boundcheck.claims.problem import read_constant
from boundcheck.exact.outcomes import Undefined
from boundcheck.kernel.points import read_point
from boundcheck.language.printing import to_text
from boundcheck.runtime.budget import SECOND, Budget
from boundcheck.search.refute import Refuter

TESTS = Path(__file__).parents[1]
REFERENCE = {
    claim.id: claim
    for name in ("inequalities", "traps")
    for claim in read_claims(TESTS / "reference" / f"{name}.toml").claims
}
FALSE = [claim for claim in REFERENCE.values() if claim.expect in ("refuted", "undefined")]
NUDGED = {claim.id: claim for claim in read_claims(TESTS / "refuter" / "nudged.toml").claims}


def problem_of(show, **keys):
    return elaborate(Claim.from_table({"show": show, **keys}))


def refute(problem, seconds=1, **options):
    found = deque(Refuter(problem, **options).run(Budget(seconds * SECOND)), 1)
    return found[0] if found else None


def confirm_with_mpmath(problem, finding):
    """Sums over thousands of outcomes, ties and huge numbers are out of the definition's reach."""
    try:
        point = {name: by_definition.value(read_constant(text), {}) for name, text in finding.witness.items()}
        if any(abs(point[name]) > 300 for name in problem.integers):
            return
        assert all(by_definition.value(assumption, point) for assumption in problem.assumptions)
        if finding.verdict == "refuted":
            assert by_definition.value(problem.show, point) is False
        else:
            with pytest.raises(Undefined):
                by_definition.value(problem.show, point)
    except by_definition.OutOfReach:
        return


@pytest.mark.parametrize("claim", FALSE, ids=lambda claim: claim.id)
def test_false_reference_claims_fall_without_hints(claim):
    problem = elaborate(claim)
    finding = refute(problem, 0.5, shrink=False)
    assert finding.verdict == claim.expect
    confirm_with_mpmath(problem, finding)


@pytest.mark.parametrize("claim", NUDGED.values(), ids=NUDGED)
def test_claims_that_are_false_by_a_hair_fall(claim):
    problem = elaborate(claim)
    finding = refute(problem, 2.5, shrink=False)
    assert finding.verdict == claim.expect
    confirm_with_mpmath(problem, finding)


@pytest.mark.parametrize(
    ("name", "witness"),
    [
        ("f-e-truncated", {"n": "1640565"}),
        ("f-sauer-small-m", {"m": "1", "d": "2"}),
        ("f-binomial-quarter-tie", {"n": "2", "p": "1/2"}),
        ("f-mad-all-p", {"n": "2", "p": "1/20"}),
        ("f-exp-quadratic-17933", {"x": "17933/10000"}),
        ("f-central-binomial-reversed", {"n": "1000000"}),
        ("z3-division", {"x": "0"}),
        ("basel", {"n": "14959260"}),
        ("lemma1-constant", {"n": "46", "m": "46"}),
        ("pythagoras", {"a": "20", "b": "21", "c": "29"}),
        ("strict-at-e", {"x": "e"}),
        ("strict-at-one-over-e", {"x": "1/e"}),
        ("circle", {"x": "sqrt(1/2)", "y": "sqrt(1/2)"}),
        ("golden-ratio", {"x": "(sqrt(5) + 1)/2"}),
        ("pole-at-fraction", {"x": "5/17"}),
        ("log-log", {"x": "2e476"}),
    ],
)
def test_the_witness_is_the_simplest_known(name, witness):
    assert refute(elaborate((REFERENCE | NUDGED)[name])).witness == witness


def test_a_witness_comes_at_once_and_again_when_shrunk():
    first, last = Refuter(problem_of("(1 + 1/n)^n <= 2.718", int="n", assume="n >= 1")).run(Budget(SECOND))
    assert int(first.witness["n"]) > int(last.witness["n"]) == 4822


def test_the_search_depends_on_work_alone_and_goes_on_where_it_stopped():
    problem = elaborate(NUDGED["pinsker-fourth-order"])

    def in_slices():
        refuter = Refuter(problem, shrink=False)
        return next((i, found.witness) for i in range(300) for found in refuter.run(Budget(20_000)))

    slices, witness = in_slices()
    assert slices > 0
    assert in_slices() == (slices, witness)


def test_a_true_claim_takes_the_work_that_it_is_given_and_little_more():
    budget = Budget(0.2 * SECOND)
    assert not list(Refuter(elaborate(REFERENCE["hoeffding-lemma"])).run(budget))
    assert -0.02 * SECOND < budget.left <= 0


def test_a_small_domain_is_not_searched_for_ever():
    budget = Budget(10 * SECOND)
    assert not list(Refuter(problem_of("2^n > n", int="n", assume="1 <= n <= 5")).run(budget))
    assert budget.left > 9 * SECOND


def test_a_hint_is_tried_and_never_believed():
    needle = problem_of("exp(-10^30*(x*exp(x) - exp(1/7)/7)^2) < 1/2", assume="x > -5")
    assert refute(replace(needle, hint={"x": read_constant("1/7")}), 0.005).witness == {"x": "1/7"}
    assert refute(problem_of("x >= 0", assume="x > 1", hint="x = -1"), 0.05) is None


@pytest.mark.parametrize(
    "keys",
    [
        {"assume": ["x + y + z == 1", "x > 0", "y > 0", "z > 0"]},
        {"assume": ["x^2 + y^2 == 3", "z == x*y"]},
        {"assume": ["x^3 + x*y + y^3 == 11", "x > y > 0", "z == 0"]},
        {"assume": ["1e-30 < x - y < 2e-30", "z > 10^40"]},
        {"assume": ["exp(x) == 5", "log(y) == x + 1", "z == e"]},
        {"assume": ["7*x + 11*y == 1000", "x > 20", "y > 20", "z == x - y"], "int": "x, y, z"},
        {"assume": ["x*exp(x) + y*exp(y) < -0.7357", "z^2 <= 0"]},
    ],
)
def test_a_point_is_found_in_a_thin_domain(keys):
    problem = problem_of("exp(x + y + z - x - y - z) > 0", **keys)
    refuter = Refuter(problem)
    for _ in range(20):
        if refuter.example is None:
            assert not list(refuter.run(Budget(0.05 * SECOND)))
    assert domain.in_domain(problem, problem.evaluator(), read_point(problem, refuter.example))


def test_an_empty_domain_has_no_example():
    refuter = Refuter(problem_of("x < 0", assume=["x > 1", "exp(x) < 1 + x"]))
    assert not list(refuter.run(Budget(0.1 * SECOND)))
    assert refuter.example is None


def test_theorem_2_fails_where_the_reference_says_that_it_can():
    witness = refute(elaborate(NUDGED["theorem2-real-delta"])).witness
    assert Fraction(witness["delta"]) < Fraction(1, 10**10)
    assert int(witness["n"]) < 20_000


@settings(max_examples=60)
@given(conditions(), conditions())
def test_every_witness_falsifies_its_claim(show, assumption):
    problem = problem_of(to_text(show), assume=to_text(assumption))
    if finding := refute(problem, 0.02, shrink=False):
        point = [
            Fraction(text) for text in finding.witness.values() if text.lstrip("-").replace("/", "").isdigit()
        ]
        if all(abs(value) < 100 for value in point):
            confirm_with_mpmath(problem, finding)
