from dataclasses import replace
from pathlib import Path
from random import Random

import pytest

from boundcheck.kernel import points, proofs
from scripts.fuzz import generation, trials
from scripts.fuzz.claims import Claim, read_witness, status


def disagreements(line):
    outcomes = trials.outcomes(Claim.read("", line), Random(0))
    return {each.route for each in outcomes if each.opinion == "disagrees"}


def test_only_the_trials_import_the_package():
    folder = Path(generation.__file__).parent
    assert [path.name for path in folder.glob("*.py") if "from boundcheck" in path.read_text()] == [
        "trials.py"
    ]


@pytest.mark.parametrize(
    ("line", "witness", "expected"),
    [
        ("sum((-1)^i/i, i, 1, inf) < 0", {}, "undefined"),
        ("sum(1/i^2, i, 1, inf) < 1.6449", {}, "false"),
        ("sum(1/i^2, i, 1, inf) < 1.645", {}, "true"),
        ("integral(1/(t - x)^2, t, 0, 1) > 0", {"x": "1/3"}, "undefined"),
        ("P[X >= 1] < 0.1586; X ~ Normal(0, 1)", {}, "false"),
        ("E[exp(X)] > 0; X ~ Exponential(1)", {}, "undefined"),
        ("sup_over(t*(1 - t), t, 0, 1) > 0.2499", {}, "true"),
        ("E[X[1]*X[2]] == 1/4; X[i] ~ Any", {"X": "1 with chance 1/2, else 0"}, "true"),
        ("f(0) > 1; f: function; smooth(f, 5)", {"f": "x -> max(0, x - 1)"}, "outside"),
        ("E[exp(49*X)] > 0; X ~ Poisson(3/2)", {}, "unsure"),
        ("E[X] < 2400; X ~ Poisson(2401)", {}, "unsure"),
        ("x/x == 1", {"x": "0"}, "undefined"),
    ],
)
def test_the_evaluator_on_known_cases(line, witness, expected):
    claim = Claim.read("", line)
    assert status(claim, read_witness(claim, witness))[0] == expected


def test_a_planted_unsound_rule_is_caught(monkeypatch):
    """The mean value theorem, with the value at the start left unchecked."""
    sound = proofs.RULES["monotone"]

    def monotone(goal, bound):
        *obligations, start, slope = sound(goal, bound)
        return [*obligations, start.knowing(start.target), slope]

    true, false = "log(1 + x) >= 2*x/(2 + x); x >= 0", "log(1 + x) >= 2*x/(2 + x) + 1/1000; x >= 0"
    assert disagreements(true) == disagreements(false) == set()
    monkeypatch.setitem(proofs.RULES, "monotone", monotone)
    monkeypatch.setattr(trials, "_MUTANTS", 60)
    assert disagreements(true) == {"replay"}


def test_a_planted_wrong_witness_is_caught(monkeypatch):
    sound, claim = points.counterexample, "n^2 > n; int n; n >= 1"
    assert not disagreements(claim)
    monkeypatch.setattr(points, "counterexample", lambda *args: replace(sound(*args), witness={"n": "2"}))
    assert disagreements(claim) == {"check"}
