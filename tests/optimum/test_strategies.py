"""A saved decision tree earns the optimum when it is replayed on every labeling."""

import json
from fractions import Fraction
from functools import partial
from itertools import product

import pytest

from boundcheck.papers.overfitting.optimum import Strategy, load_strategy, optimal, optimal_value
from boundcheck.papers.overfitting.optimum.definition import answer
from boundcheck.papers.overfitting.optimum.designs.arithmetic import NumberFormat
from boundcheck.papers.overfitting.optimum.designs.method import solve_by_types, solve_in_python
from boundcheck.papers.overfitting.optimum.instance import Instance
from boundcheck.papers.overfitting.optimum.job import Computation
from boundcheck.papers.overfitting.optimum.methods import by_formula
from boundcheck.papers.overfitting.optimum.sets.method import solve_by_sets
from boundcheck.runtime.errors import BoundcheckError
from boundcheck.runtime.executors import InlineExecutor

METHODS = {
    "formula": lambda job: by_formula(job.problem).solve(job),
    "python": solve_in_python,
    "types": partial(solve_by_types, arithmetic=NumberFormat("float64")),
    "survivors": partial(solve_by_types, arithmetic=NumberFormat("float64", margin=0.99, exact_below=0.0)),
    "sets": solve_by_sets,
}


class Referee:
    def __init__(self, labels):
        self.labels, self.asked = labels, []

    def ask(self, query):
        self.asked.append(tuple(query))
        return answer(query, self.labels)


def replay(strategy):
    """The mean accuracy, and every sequence of queries that was asked."""
    right, asked = 0, set()
    for labels in product(range(strategy.m), repeat=strategy.n):
        game = Referee(labels)
        right += answer(strategy(game), labels)
        asked.add(tuple(game.asked))
    return Fraction(right, strategy.n * strategy.m**strategy.n), asked


@pytest.mark.parametrize(
    ("method", "problem"),
    [
        *(
            ("formula", Instance(*sizes, adaptive=False))
            for sizes in [(0, 3, 3), (1, 6, 3), (3, 1, 7), (9, 1, 4), (4, 4, 2), (7, 3, 4)]
        ),
        *(
            (method, Instance(*sizes, abstain, adaptive))
            for method in ("python", "types", "survivors")
            for sizes in [(2, 7, 2), (2, 4, 5), (3, 4, 2), (3, 3, 4)]
            for abstain, adaptive in product((False, True), repeat=2)
        ),
        *(
            ("types", Instance(*sizes))
            for sizes in [(4, 9, 2), (4, 5, 3), (5, 8, 2), (3, 7, 2, True), (4, 3, 5, True)]
        ),
        *(
            ("sets", Instance(*sizes, abstain))
            for sizes in [(2, 6, 2), (3, 7, 2), (3, 5, 3), (4, 4, 4), (5, 3, 9), (7, 2, 12)]
            for abstain in (False, True)
        ),
    ],
    ids=str,
)
def test_a_saved_strategy_earns_its_value(method, problem, tmp_path):
    job = Computation(problem, InlineExecutor(), 2**26, wants_tree=True)
    METHODS[method](job)
    strategy = Strategy(problem.k, problem.n, problem.m, problem.abstain, problem.adaptive, job.low, job.tree)
    strategy.save(tmp_path / "tree.json")
    assert load_strategy(tmp_path / "tree.json") == strategy
    earned, asked = replay(strategy)
    assert earned == job.low
    assert earned == optimal_value(
        problem.k, problem.n, problem.m, abstain=problem.abstain, adaptive=problem.adaptive
    )
    assert problem.adaptive or len(asked) == 1


@pytest.mark.parametrize(
    "flags", [("-k", 3, "-n", 9, "-m", 3), ("-k", 2, "-n", 4, "-m", 2, "--abstain", "--non-adaptive")]
)
def test_the_attack_command_replays_the_file(cli, tmp_path, flags):
    file = tmp_path / "tree.json"
    (found,) = cli("optimal", *flags, "--strategy", file, "--json").json["results"]
    replayed = cli("attack", file, "--json")
    assert (replayed.code, replayed.json["low"], replayed.json["high"]) == (0, found["low"], found["high"])


def test_small_trees_are_printed_and_large_ones_counted(cli):
    assert cli("optimal", "-k", 1, "-n", 2, "-m", 3, "--tree").out.splitlines()[1:] == [
        "ask 0 0",
        "├─ 0 right: predict 1 1",
        "├─ 1 right: predict 0 0",
        "└─ 2 right: predict 0 0",
    ]
    assert "too many to print" in cli("optimal", "-k", 7, "-n", 7, "-m", 2, "--tree").out


def test_no_file_is_left_without_a_strategy(cli, tmp_path):
    outcome = cli(
        "optimal", "-k", 5, "-n", 12, "-m", 3, "--timeout", 0.2, "--strategy", tmp_path / "tree.json"
    )
    assert outcome.code == 3
    assert "No strategy was found" in outcome.out
    assert not list(tmp_path.iterdir())


@pytest.fixture
def saved(tmp_path):
    optimal(1, 2, 2, strategy=True)[1, 2, 2].strategy.save(tmp_path / "tree.json")
    return tmp_path / "tree.json"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": "other"}, "not a strategy"),
        ({"version": 2}, "version is 2"),
        ({"k": 0}, "more than 0 queries"),
        ({"n": 3}, "must list 3 labels"),
        ({"n": 10**8}, "at most 10,000 points"),
        ({"abstain": "no"}, "true or false"),
        ({"value": "high"}, "must be a number"),
        ({"tree": []}, "either 'predict'"),
        ({"tree": {"predict": [0, 2]}}, "has the label 2"),
        ({"tree": {"predict": [0, "1"]}}, "a label must be an integer"),
        ({"tree": {"predict": [0, None]}, "abstain": True}, "may not abstain"),
        ({"tree": {"ask": [0, None], "then": {"0": {"predict": [0, 0]}}}}, "may not abstain"),
        ({"tree": {"ask": [0, 0], "then": {"x": {"predict": [0, 0]}}}}, "map answers"),
        ({"tree": {"ask": [0, 0], "then": {"1": {"predict": [[0, 10**30]]}}}}, r"answers \[1\] must list"),
    ],
)
def test_a_damaged_file_is_refused(saved, change, message):
    saved.write_text(json.dumps(json.loads(saved.read_text()) | change))
    with pytest.raises(BoundcheckError, match=message):
        load_strategy(saved)


@pytest.mark.parametrize("text", ["", '{"format": ', "[" * 100_000, "9" * 5000], ids=len)
def test_broken_json_is_refused(saved, text):
    saved.write_text(text)
    with pytest.raises(BoundcheckError, match="not valid JSON"):
        load_strategy(saved)


def test_a_missing_branch_is_named(saved):
    data = json.loads(saved.read_text())
    del data["tree"]["then"]["1"]
    saved.write_text("\ufeff" + json.dumps(data, indent=2), encoding="utf-8", newline="\r\n")
    with pytest.raises(BoundcheckError, match=r"after the answers \[1\]"):
        replay(load_strategy(saved))
