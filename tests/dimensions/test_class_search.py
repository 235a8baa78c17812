"""Claims about classes: Z3's search against plain enumeration, and the learnability paper's claims."""

import json
import math
from collections import deque
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from boundcheck import BoundcheckError
from boundcheck.claims.claim import Claim
from boundcheck.claims.elaboration import elaborate
from boundcheck.claims.files import read_claims
from boundcheck.kernel.checker import accept
from boundcheck.kernel.findings import Rejected
from boundcheck.papers.learnability import FORMULAS, hypothesis_class
from boundcheck.papers.learnability.claims.evidence import enumerate_classes
from boundcheck.papers.learnability.claims.ranges import (
    ALL_SYMMETRIES,
    PERTURBATION,
    ClassRange,
    read_class_range,
    size_of,
)
from boundcheck.papers.learnability.claims.search import class_findings
from boundcheck.runtime.budget import SECOND, Budget


def problem_of(show, classes, **keys):
    return elaborate(Claim.from_table({"show": show, "classes": classes, **keys}))


def search(show, classes, work=20 * SECOND, **keys):
    return deque(class_findings(problem_of(show, classes, **keys), Budget(work)), 1)[0]


def class_in(finding, name="H"):
    data = json.loads(finding.witness[name])
    return hypothesis_class(data["hypotheses"], perturbation=data.get("perturbation"))


MEASURES = [
    *(f"{name}(H)" for name in ("vc", "graph", "natarajan", "ag", "an", "points", "labels", "hypotheses")),
    *(f"{name}(corrupt(H))" for name in ("vc", "graph", "natarajan", "ag", "labels")),
    "graph(corrupt_partial(H))",
    "natarajan(corrupt_partial(H))",
    "labels(corrupt_partial(H))",
    "vc(loss_class(H))",
    "natarajan(loss_class(corrupt(H)))",
]
RANGES = [
    "points=2, labels=2",
    "points=2, labels=2, symmetric",
    "points=2, labels=3, hypotheses=4, reflexive",
    "points=3, labels=2, reflexive, symmetric",
    "points=3, labels=2, identity",
]


@given(
    st.lists(st.sampled_from(MEASURES), min_size=3, max_size=3),
    st.sampled_from(["<=", "==", "!=", "<= 1 +", "<= 2 *", ">= log2(1 + 1) *"]),
    st.sampled_from([">= 0", ">= 1", ">= 2", "== 1"]),
    st.sampled_from(RANGES),
)
@settings(max_examples=80)
def test_z3_and_enumeration_find_the_same_smallest_class(measures, relation, assumed, sizes):
    left, right, other = measures
    problem = problem_of(f"{left} {relation} {right}", f"H: {sizes}", assume=f"{other} {assumed}")
    by_z3 = deque(class_findings(problem, Budget(math.inf)), 1)[0]
    enumerated = deque(enumerate_classes(problem, {}, problem.classes[0].points, Budget(math.inf)), 1)
    if not enumerated:
        assert by_z3.verdict == "unknown"
    elif enumerated[0].verdict == "checked":
        assert (by_z3.verdict, by_z3.method, by_z3.scope) == ("checked", "z3", enumerated[0].scope)
    else:
        assert size_of(class_in(by_z3)) == size_of(class_in(enumerated[0]))


def test_enumeration_leaves_out_only_renamings():
    """There are 2^6 reflexive relations on three points, in 16 kinds."""
    members = ClassRange("H", 3, 1, reflexive=True).members(
        3, symmetries=ALL_SYMMETRIES - {PERTURBATION}, budget=Budget(math.inf)
    )
    assert len(list(members)) == 16


def test_the_counterexample_to_proposition_1_is_rediscovered():
    found = search("graph(corrupt(H)) == ag(H)", "H: points=4, labels=3")
    assert json.loads(found.witness["H"]) == {
        "hypotheses": [[0, 0], [0, 1], [1, 0], [1, 1]],
        "perturbation": [[0], [0, 1]],
    }


def test_a_witness_is_a_file_that_dims_reads(cli, tmp_path):
    outcome = cli(
        "check", "ag(H) <= an(H) + 1", "--class", "H: points=4, labels=2", "--timeout", 120, "--json"
    )
    (tmp_path / "witness.json").write_text(outcome.json["results"][0]["witness"]["H"])
    read = cli("dims", tmp_path / "witness.json", "--json").json
    assert (outcome.code, read["points"], read["hypotheses"]) == (1, 3, 4)
    assert (read["dimensions"]["ag"]["low"], read["dimensions"]["an"]["low"]) == (2, 0)


@pytest.mark.parametrize("labels", [2, 3, 4])
def test_the_largest_graph_dimension_at_natarajan_dimension_1(labels):
    sizes, assumed = f"H: points=4, labels={labels}", "natarajan(H) == 1"
    assert search(f"graph(H) <= {labels - 1}", sizes, assume=assumed).verdict == "checked"
    smallest = class_in(search(f"graph(H) < {labels - 1}", sizes, assume=assumed))
    assert size_of(smallest)[:3] == (labels - 1, labels, 2 ** (labels - 1))


def test_several_classes_and_an_integer():
    classes, keys = ["H: points=2, labels=2", "G: points=3, labels=2"], {"int": "n", "upto": "n=6"}
    found = search("vc(H) + vc(G) <= n", classes, assume="n >= 4", **keys)
    assert (found.witness["n"], class_in(found).points, class_in(found, "G").points) == ("4", 2, 3)
    found = search("vc(H) + vc(G) <= n", classes, assume="n >= 5", **keys)
    assert found.verdict == "checked"
    assert found.scope.endswith("points(G) <= 3 and labels(G) <= 2 and n <= 6")


def test_the_scope_names_a_restriction():
    found = search("an(H) <= ag(H)", "H: points=2, labels=2, symmetric")
    assert found.scope == "points(H) <= 2 and labels(H) <= 2 (H's perturbation: symmetric)"


def test_a_function_without_an_encoding_is_enumerated():
    found = search("growth(H, 2) <= 3", "H: points=3, labels=2")
    assert (found.verdict, found.method, class_in(found).hypotheses) == ("refuted", "enumeration", 4)


def test_samples_of_a_real_variable_refute_but_never_check():
    assert search("x*vc(H) <= 1", "H: points=2, labels=2", assume="0 < x < 1").verdict == "refuted"
    assert search("x*vc(H) <= 2", "H: points=2, labels=2", assume="0 < x < 1").verdict == "unknown"


def test_no_class_in_the_domain_is_no_check():
    assert search("vc(H) <= 9", "H: points=2, labels=2", assume="vc(H) > 2").verdict == "unknown"


def test_a_small_budget_gives_a_smaller_scope():
    found = search("an(H) <= ag(H)", "H: points=30, labels=2", work=SECOND / 4)
    assert found.verdict == "checked"
    assert 1 <= found.evidence["points"] < 30
    assert found.scope.startswith(f"points(H) <= {found.evidence['points']} ")


@pytest.mark.parametrize("ag", ["ag", "ag_by_definition"])
def test_evidence_is_replayed_and_damage_is_refused(ag):
    show = f"{ag}(H) <= an(H) + 1"
    found = search(show, "H: points=2, labels=2")
    assert accept(problem_of(show, "H: points=2, labels=2"), found.evidence, Budget(math.inf)) == found
    larger = problem_of(show, "H: points=3, labels=2, reflexive")
    for damage in (
        {"points": 4},
        {"points": 0},
        {"points": "2"},
        {"by": "faith"},
        {"grid": {"n": ["0", "1"]}},
    ):
        with pytest.raises(Rejected):
            accept(larger, {**found.evidence, **damage}, Budget(math.inf))
    with pytest.raises(Rejected):
        accept(larger, {**found.evidence, "points": 3}, Budget(math.inf))


def test_a_witness_must_obey_the_restrictions():
    evidence = search("graph(corrupt(H)) == ag(H)", "H: points=2, labels=2").evidence
    for restricted in (
        "points=2, labels=2, symmetric",
        "points=2, labels=2, hypotheses=3",
        "points=1, labels=2",
    ):
        with pytest.raises(Rejected):
            accept(problem_of("graph(corrupt(H)) == ag(H)", f"H: {restricted}"), evidence, Budget(math.inf))


def test_ranges_as_people_type_them():
    plain = ClassRange("H", 3, 2)
    assert read_class_range(" H : Points <= 3  labels = 2,") == plain
    assert read_class_range("H: points=3, labels=2, perturbation=reflexive") == replace(plain, reflexive=True)
    assert read_class_range("H: points=3, labels=2, symmetric=true") == replace(plain, symmetric=True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("H", "Write 'H: points=3"),
        ("H: points=3", "Write 'H: points=3"),
        ("H: points=0, labels=2", "at least 1"),
        ("H: points=3, labels=2, reflexiv", "Did you mean 'reflexive'"),
        ("H: points=3, points=4, labels=2", "set twice"),
        ("H: points=" + "9" * 5000 + ", labels=2", "at most 64"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_ranges(text, message):
    with pytest.raises(BoundcheckError, match=message):
        read_class_range(text)


def test_a_sample_complexity_bound_keeps_its_constant():
    bound = FORMULAS["ag_agnostic_upper"]
    C, d, delta, epsilon = sorted(bound.sympy().free_symbols, key=str)
    assert (
        bound.sympy().subs({d: 3, delta: sympy.exp(-2), epsilon: sympy.Rational(1, 10)}).simplify() == 500 * C
    )
    value = FORMULAS["ag_realizable_upper"].evaluate(d=3, epsilon="1/4", delta="1/4", C=1)
    assert Fraction("22.1807") < value.low < value.high < Fraction("22.1808")  # 32 ln 2


def test_every_headline_finding_is_a_claim():
    """The audit's own test runs them."""
    claims = read_claims(Path(__file__).parents[2] / "proofs" / "learnability.toml").claims
    expected = {claim.id: claim.expect for claim in claims}
    refuted = ["prop1-bottom-witness", "thm7-ties", "thm8-lifting", "thm9-as-printed"]
    holding = ["lemma1", "lemma2", "thm4-loss-class", "prop1", "thm3", "thm5", "thm6-trivial-class"]
    holding += ["thm7-strict", "thm8-count", "eq6", "thm9-repaired"]
    assert {expected[name] for name in refuted} == {"refuted"}
    assert {expected[name] for name in holding} <= {"checked", "proved"}
