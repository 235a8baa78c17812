"""The DS and Littlestone dimensions, against their definitions."""

import json
from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import boundcheck
from boundcheck.dimensions import all_functions, corrupt, dims, hypothesis_class
from boundcheck.papers.learnability.brackets import Bracket
from boundcheck.papers.learnability.claims.encoding import Questions
from boundcheck.papers.learnability.claims.profiles import Derived, Measure
from boundcheck.papers.learnability.claims.ranges import ALL_SYMMETRIES, ClassRange
from boundcheck.papers.learnability.cubes import largest_cube
from boundcheck.papers.learnability.definition import by_definition, is_pseudo_cube
from boundcheck.papers.learnability.witnesses import certified
from boundcheck.runtime.budget import Budget

HEXAGON = [[0, 0], [0, 1], [1, 1], [1, 2], [2, 2], [2, 0]]
THRESHOLDS = [[int(x >= t) for x in range(7)] for t in range(8)]
BOTH = ["ds", "littlestone"]


@st.composite
def classes(draw):
    points, labels, seed = draw(st.integers(1, 4)), draw(st.integers(2, 4)), draw(st.integers(0, 10**6))
    rows = np.random.default_rng(seed).integers(labels, size=(draw(st.integers(1, 40)), points))
    H = hypothesis_class(rows, perturbation=[{x, draw(st.sampled_from([x, x, 0]))} for x in range(points)])
    return corrupt(H, bottom_is_label=False) if draw(st.booleans()) else H


@settings(max_examples=120)
@given(classes())
def test_the_searches_agree_with_the_definitions(H):
    result = dims(H, only=["natarajan", "graph", *BOTH])
    alone = {name: dims(H, only=name)[name].low for name in BOTH}
    assert result.exact
    assert (
        alone == {name: result[name].low for name in BOTH} == {name: by_definition(H, name) for name in BOTH}
    )
    assert result["natarajan"].low <= alone["ds"] <= min(result["graph"].low, alone["littlestone"])


@settings(max_examples=40)
@given(st.sets(st.tuples(st.integers(0, 3), st.integers(0, 2)), max_size=8))
def test_peeling_leaves_the_union_of_all_pseudo_cubes(labellings):
    subsets = (subset for size in range(9) for subset in combinations(labellings, size))
    assert largest_cube(labellings) == set().union(*filter(is_pseudo_cube, subsets))


@pytest.mark.parametrize(
    ("rows", "values"),
    [
        (HEXAGON, (1, 2, 2)),
        ([g + h for g, h in product(HEXAGON, repeat=2)], (2, 4, 4)),
        (THRESHOLDS, (1, 1, 3)),
        (all_functions(3, 3), (3, 3, 3)),
        ([[0, 1]], (0, 0, 0)),
    ],
)
def test_known_classes(rows, values):
    assert tuple(each.low for each in dims(rows, only=["natarajan", *BOTH]).dimensions) == values


def test_they_are_computed_only_on_request():
    assert [each.name for each in dims(HEXAGON).dimensions] == ["graph", "natarajan"]


def test_a_false_witness_is_refused():
    H = hypothesis_class(HEXAGON)
    cube = Bracket(True, False, 2, "cube", found=[(0, (0, 1, 2)), (1, (0, 1, 2))])
    tree = Bracket(True, False, 2, "tree", found=[(0, (0, 1)), (1, (0, 1)), (1, (1, 2))])
    assert certified(H, "ds", cube).low == certified(H, "littlestone", tree).low == 2
    for name, bracket in (("ds", cube), ("littlestone", tree)):
        with pytest.raises(AssertionError, match="fails its definition"):
            certified(H, name, replace(bracket, found=[*bracket.found[:-1], (1, (0, 1))]))


def test_a_timeout_leaves_intervals():
    result = dims(np.random.default_rng(0).integers(3, size=(1000, 60)), only=BOTH, timeout=0.3)
    assert result.stopped == "timeout"
    assert result["ds"].low < result["ds"].high == 9


def test_the_command_shows_the_cube_and_the_tree(cli, tmp_path):
    (file := tmp_path / "class.json").write_text(json.dumps(HEXAGON))
    found = cli("dims", file, "--only", "ds,littlestone", "--json").json["dimensions"]
    assert sorted(row["labels"] for row in found["ds"]["realisations"]) == sorted(HEXAGON)
    assert len(found["littlestone"]["points"]) == 3
    for path in found["littlestone"]["realisations"]:
        assert [HEXAGON[path["hypothesis"]][x] for x in path["points"]] == path["labels"]
    assert "0 → 1" in cli("dims", file, "--only", "ds,littlestone", "--plot", tmp_path / "both.svg").out
    assert "default engine" in cli("dims", file, "--only", "ds", "--engine", "z3").err


@pytest.mark.parametrize("name", BOTH)
def test_z3_finds_just_the_values_that_classes_have(name):
    allowed, budget = ClassRange("H", 2, 3), Budget(10**9)
    members = allowed.members(2, symmetries=ALL_SYMMETRIES, budget=budget)
    there = {(by_definition(H, name), by_definition(H, "natarajan"), H.hypotheses) for H in members}
    questions = Questions(budget)
    for values in product(range(3), range(1, 3), range(3, 8)):
        limits = tuple(
            (Measure(each, Derived("H")), value, value)
            for each, value in zip((name, "natarajan", "hypotheses"), values, strict=True)
        )
        assert bool(questions.example(allowed, 2, 3, limits)) == (values in there)


def test_the_class_search_separates_ds_from_natarajan():
    result = boundcheck.check("ds(H) <= natarajan(H)", classes="H: points=3, labels=3", timeout=60)
    rows = json.loads(result.witness["H"])["hypotheses"]
    assert (result.verdict, len(rows)) == ("refuted", 6)
    assert is_pseudo_cube(rows)
