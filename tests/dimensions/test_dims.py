"""Both engines against the definitions, and the identities that any dimension obeys."""

import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from boundcheck import BoundcheckError
from boundcheck.papers.learnability import (
    adversarial_risk,
    aerm,
    all_functions,
    bitsets,
    corrupt,
    dims,
    growth,
    hypothesis_class,
    items,
    loss_class,
    restriction_size,
    search,
    walks,
)
from boundcheck.papers.learnability.definition import NOTIONS, by_definition
from boundcheck.papers.learnability.items import PlainSearch, Problem
from boundcheck.papers.learnability.measure import dimension
from boundcheck.papers.learnability.robust import corrupted_table
from boundcheck.papers.learnability.solver import ascend
from boundcheck.runtime.deadline import Deadline

FOUR = ["graph", "natarajan", "ag", "an"]


@st.composite
def classes(draw):
    points, labels = draw(st.integers(1, 4)), draw(st.integers(1, 3))
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    rows = rng.integers(0, labels, size=(draw(st.sampled_from([1, 2, 4, 7, 12, 20, 40])), points))
    reached = st.sets(st.integers(0, points - 1), min_size=1, max_size=2)
    return hypothesis_class(rows, perturbation=[draw(reached) for _ in range(points)])


def random_class(points, hypotheses, labels, seed=0):
    return np.random.default_rng(seed).integers(0, labels, size=(hypotheses, points))


def values(result):
    assert result.exact
    return {found.name: found.low for found in result.dimensions}


@given(classes())
@settings(max_examples=150)
def test_the_search_agrees_with_the_definition(H):
    expected = {name: by_definition(H, name) for name in NOTIONS if name != "vc" or len(H.labels) <= 2}
    assert values(dims(H)) == expected
    assert {name: dimension(H, name) for name in expected} == expected


@given(classes(), st.booleans())
@settings(max_examples=100)
def test_the_compiled_search_agrees_with_the_definition(H, glance):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(search, "_STEPS_ONCE_LOADED", 0)
        patch.setattr(search, "_ENTRIES_WORTH_A_GLANCE", 0 if glance else 10**9)
        assert values(dims(H, only=FOUR)) == {name: by_definition(H, name) for name in FOUR}


@given(classes(), st.sampled_from(FOUR))
@settings(max_examples=60)
def test_z3_agrees_with_the_definition(H, name):
    table = corrupted_table(H) if NOTIONS[name].adversarial else H.table
    *found, last = ascend(table, NOTIONS[name].paired, range(1, 6))
    assert last is None
    assert len(found) == by_definition(H, name)


def test_the_z3_engine_says_what_it_rests_on():
    H = random_class(8, 40, 3)
    result = dims(H, engine="z3")
    assert values(result) == values(dims(H))
    assert result["natarajan"].basis == "z3"


@given(
    st.integers(5, 14),
    st.sampled_from([20, 63, 64, 65, 130, 300]),
    st.integers(2, 4),
    st.booleans(),
    st.integers(0, 99),
    st.integers(1, 3),
)
@settings(max_examples=60)
def test_the_kernel_agrees_with_python_across_word_boundaries(points, rows, labels, paired, seed, threads):
    table = hypothesis_class(random_class(points, rows, labels, seed)).table
    problem = Problem(table, paired=paired, deadline=Deadline(None))
    with ThreadPoolExecutor(threads) as pool, pytest.MonkeyPatch.context() as patch:
        patch.setattr(walks, "_FIRST_ARENA_WORDS", 8)  # so that the arena has to grow
        for size in range(2, 9):
            listed = problem.items(size)
            for width in (None, len(listed) + 1):
                walk = walks.Walk(walks.Root(listed, problem.rows), size, threads=threads, width=width)
                while not walk.run(pool, 1e-4):  # and the walk is paused and resumed
                    pass
                assert (walk.found is None) == (PlainSearch(10**9).find(listed, size) is None)
                if walk.found:
                    assert PlainSearch(10**9).find(walk.found, size) == walk.found


@pytest.mark.parametrize("seed", range(6))
def test_an_exhaustive_walk_finds_the_only_shattered_set(seed):
    rng = np.random.default_rng(seed)
    table = rng.integers(0, 2, size=(80, 300))
    planted = sorted(rng.choice(300, 6, replace=False))
    table[:64, planted] = list(product((0, 1), repeat=6))
    problem = Problem(hypothesis_class(table).table, paired=True, deadline=Deadline(None))
    walk = walks.Walk(walks.Root(problem.items(6), problem.rows), 6, threads=2)
    with ThreadPoolExecutor(2) as pool:
        assert walk.run(pool, 60)
    assert sorted(item.point for item in walk.found) == planted


@given(st.integers(-(2**63), 2**63 - 1), st.integers(-(2**63), 2**63 - 1))
def test_gathering_bits_without_the_instruction(word, mask):
    kept = [word >> place & 1 for place in range(64) if mask >> place & 1]
    assert bitsets.gather_bits(word, mask) % 2**64 == sum(bit << place for place, bit in enumerate(kept))


@given(classes())
def test_the_dimensions_are_ordered(H):
    graph, natarajan, ag, an = (dimension(H, name) for name in FOUR)
    assert an <= ag
    assert an <= natarajan <= graph


@given(classes())
def test_the_identity_perturbation_changes_nothing(H):
    found = values(dims(H, perturbation=[[x] for x in range(H.points)]))
    assert (found["ag"], found["an"]) == (found["graph"], found["natarajan"])


@given(classes(), st.randoms(use_true_random=False))
def test_relabelling_and_reordering_change_nothing(H, random):
    words, order = random.sample(["cat", "dog", "eel"], 3), random.sample(range(H.points), H.points)
    rows = [[words[row[x]] for x in order] for row in random.sample(H.table, H.hypotheses)]
    moved = [[order.index(z) for z in H.neighbours(x)] for x in order]
    assert values(dims(rows, perturbation=moved)) == values(dims(H))


@given(classes())
def test_each_realisation_is_what_its_hypothesis_does(H):
    for found in dims(H).dimensions:
        notion = NOTIONS[found.name]
        assert len({row.pattern for row in found.realisations}) == 2**found.low
        for row in found.realisations:
            for x, witness, inside in zip(found.points, found.labels, row.pattern, strict=True):
                reached = H.neighbours(x) if notion.adversarial else [x]
                seen = {H.labels[H.table[row.hypothesis][z]] for z in reached}
                assert seen == {witness[not inside]} if notion.paired else (seen == {witness}) == inside


@pytest.mark.parametrize(
    ("shape", "graph", "natarajan"), [((20, 100, 3), 5, 4), ((30, 200, 3), 6, 4), ((60, 1000, 3), 7, 6)]
)
def test_random_classes_with_known_dimensions(shape, graph, natarajan):
    assert values(dims(random_class(*shape))) == {"graph": graph, "natarajan": natarajan}


def test_a_class_with_thousands_of_rows():
    assert values(dims(all_functions(12, 2), only="vc")) == {"vc": 12}


def test_a_timeout_leaves_an_interval_with_its_witness():
    result = dims(random_class(100, 2000, 2), only="vc", timeout=1)
    assert (result["vc"].high, result.stopped) == (10, "timeout")
    assert len(result["vc"].realisations) == 2 ** result["vc"].low <= 512


def test_a_timeout_stops_z3():
    result = dims(random_class(60, 1000, 3), engine="z3", only="natarajan", timeout=1)
    assert result.stopped == "timeout"
    assert result["natarajan"].low <= 6 <= result["natarajan"].high


def test_ctrl_c_keeps_what_was_found_and_leaves_no_thread():
    def interrupt(intervals):
        if intervals["vc"][0] == 9:
            threading.Timer(0.02, os.kill, (os.getpid(), signal.SIGINT)).start()
            intervals_seen.append(intervals)
            time.sleep(10)

    intervals_seen = []
    result = dims(random_class(100, 2000, 2), only="vc", progress=interrupt)
    assert (result["vc"].low, result["vc"].high, result.stopped) == (9, 10, "interrupt")
    assert intervals_seen == [{"vc": (9, 10)}]
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("ThreadPool")]


def test_too_many_items_leave_an_interval(monkeypatch):
    monkeypatch.setattr(items, "_MAX_ITEM_BYTES", 1000)
    result = dims(random_class(20, 100, 3), only="graph")
    assert (result["graph"].low, result["graph"].high, result.stopped) == (1, 6, "memory")


def test_a_tiny_class_loads_no_compiler_and_no_solver():
    code = "import sys; from boundcheck.papers.learnability import dims; dims([[0, 1], [1, 1]]); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert {"numba", "numpy", "z3", "sympy"}.isdisjoint(loaded.split())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"only": "vc"}, "needs two labels"),
        ({"only": "natarajn"}, "Did you mean 'natarajan'"),
        ({"engine": "sat"}, "'search' or 'z3'"),
        ({"timeout": 0}, "positive"),
        ({"threads": 0}, "at least 1"),
    ],
)
def test_bad_options(arguments, message):
    with pytest.raises(BoundcheckError, match=message):
        dims([[0, 1, 2]], **arguments)


SQUARE = hypothesis_class([[0, 0], [0, 1], [1, 0], [1, 1]], perturbation=[[0], [0, 1]])


def test_bottom_as_a_witness_label_raises_the_graph_dimension():
    assert corrupt(SQUARE).as_json() == {"hypotheses": [[0, 0], [0, "⊥"], [1, "⊥"], [1, 1]]}
    assert dimension(corrupt(SQUARE), "graph") == 2
    assert dimension(corrupt(SQUARE, bottom_is_label=False), "graph") == dimension(SQUARE, "ag") == 1


@given(classes())
def test_the_loss_class_has_vc_dimension_ag(H):
    assert dimension(loss_class(H), "vc") == by_definition(H, "ag")


def test_risk_and_aerm():
    distribution = {(0, 0): "1/4", (1, 0): 0.25, (1, 1): "1/2"}
    assert [str(adversarial_risk(SQUARE, h, distribution)) for h in range(4)] == ["1/2", "3/4", "1", "1/2"]
    assert aerm(SQUARE, distribution) == (0, 3)
    assert aerm(SQUARE, [(1, 1), (1, 1), (0, 0)]) == (3,)
    with pytest.raises(BoundcheckError, match="add up to 1"):
        adversarial_risk(SQUARE, 0, {(0, 0): 0.5})
    with pytest.raises(BoundcheckError, match="out of the range"):
        aerm(SQUARE, [(2, 0)])


@given(classes())
def test_the_growth_function_follows_its_definition(H):
    def agreements(f):
        return {tuple(all(h[z] == f[x] for z in H.neighbours(x)) for x in range(H.points)) for h in H.table}

    most = max(len(agreements(f)) for f in product(range(len(H.labels)), repeat=H.points))
    assert restriction_size(H, range(H.points)) == growth(H, H.points) == most
    assert max(m for m in range(H.points + 1) if growth(H, m) == 2**m) == by_definition(H, "ag")
