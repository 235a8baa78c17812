"""Users' attacks: enumeration against the definition, the rules, simulation, and the command."""

import random
from collections import Counter
from fractions import Fraction
from itertools import product
from math import prod

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from boundcheck import BoundcheckError
from boundcheck.papers.overfitting import Support, attack
from boundcheck.papers.overfitting.simulation import confidence_interval


def arbitrary_attack(seed, abstain):
    """An adaptive attack that throws one coin before it starts and one at the end."""

    def player(game):
        history = [seed, game.choose([0, 1, 1])]
        options = [*range(game.m), *[None] * abstain]
        for _ in range(game.k):
            history.append(game.ask(random.Random(str(history)).choices(options, k=game.n)))
        history.append(game.choose("ab"))
        return random.Random(str(history)).choices(range(game.m), k=game.n)

    return player


class PlainGame:
    def __init__(self, k, n, m, truth, corrupt, coins):
        self.k, self.n, self.m, self.truth, self.corrupt, self.coins = k, n, m, truth, corrupt, iter(coins)

    def ask(self, labels):
        return sum(label == true for label, true in zip(self.corrupt(labels), self.truth, strict=True))

    def choose(self, options):
        return options[next(self.coins)]


def by_definition(player, k, n, m, worlds):
    """One game for each world, labeling and fall of the coins."""
    total = 0
    for (chance, corrupt), truth, coins in product(
        worlds, product(range(m), repeat=n), product(range(3), range(2))
    ):
        game = PlainGame(k, n, m, truth, corrupt, coins)
        total += chance * game.ask(player(game))
    return total / (n * m**n * 6)


def masked(robust):
    return lambda labels: [label if kept else None for label, kept in zip(labels, robust, strict=True)]


def on_line(places, radius):
    def corrupt(labels):
        def classify(x):
            return labels[min(range(len(places)), key=lambda j: abs(places[j] - x))]

        balls = [{classify(x + step / 4) for step in range(-2 * radius, 2 * radius + 1)} for x in places]
        return [ball.pop() if len(ball) == 1 else None for ball in balls]

    return corrupt


sizes = (st.integers(0, 99), st.integers(0, 2), st.integers(1, 3), st.integers(2, 3))


@settings(max_examples=30)
@given(*sizes, st.booleans(), st.sampled_from([Fraction(1), Fraction(2, 5)]))
def test_enumeration_is_the_definition(seed, k, n, m, abstain, mask):
    worlds = [
        (prod(mask if kept else 1 - mask for kept in robust), masked(robust))
        for robust in product([True, False], repeat=n)
    ]
    player = arbitrary_attack(seed, abstain)
    assert attack(player, k, n, m, abstain=abstain, mask=mask).value == by_definition(player, k, n, m, worlds)


@settings(max_examples=15)
@given(*sizes, st.integers(0, 5))
def test_geometric_enumeration_is_the_definition(seed, k, n, m, halves):
    mass = {0: Fraction(1, 2), 1: Fraction(1, 3), 3: Fraction(1, 6)}
    worlds = [(prod(map(mass.get, places)), on_line(places, halves)) for places in product(mass, repeat=n)]
    support = Support.on_line(mass, Fraction(halves, 2), mass.values())
    player = arbitrary_attack(seed, False)
    assert attack(player, k, n, m, support=support).value == by_definition(player, k, n, m, worlds)


def test_transcripts_add_up():
    result = attack(arbitrary_attack(1, True), 2, 4, 3, abstain=True, transcripts=True)
    assert sum(one.probability for one in result.transcripts) == 1
    assert sum(one.probability * one.score for one in result.transcripts) == result.value
    assert len({(one.coins, one.answers) for one in result.transcripts}) == len(result.transcripts)


def swallow(game):
    for _ in range(2):
        try:
            game.ask([0] * game.n)
        except ValueError:
            break
    return [0] * game.n


def endless_coins(game):
    while game.choose([1, 0]):
        pass
    return [0] * game.n


@pytest.mark.parametrize("options", [{}, {"simulate": 3}])
@pytest.mark.parametrize(
    ("player", "message"),
    [
        (lambda game: [game.ask([0, 0]), game.ask([0, 0])], "more than the k = 1"),
        (swallow, "more than the k = 1"),
        (lambda game: [0], "has 1 labels"),
        (lambda game: [0, 2], "label 2"),
        (lambda game: [0, -1], "label -1"),
        (lambda game: [0, 0.5], "label 0.5"),
        (lambda game: [0, 2**70], "not an integer from 0 to 1"),
        (lambda game: [0, None], "only queries may abstain"),
        (lambda game: None, "must be a list"),
        (lambda game: {0, 1}, "must be a list"),
        (lambda game: [game.ask([0, None]), 0], "--abstain"),
        (lambda game: [game.choose([]), 0], "nothing to choose"),
        (lambda game: 1 / 0, "ZeroDivisionError.*test_game.py"),
    ],
)
def test_breaking_a_rule_is_refused(player, message, options):
    with pytest.raises(BoundcheckError, match=message):
        attack(player, 1, 2, 2, **options)


@pytest.mark.parametrize("asks", [False, True])
def test_hidden_randomness_is_refused(asks):
    coins = random.Random(0)

    def player(game):
        labels = [coins.randrange(2) for _ in range(game.n)]
        return [game.ask(labels) % 2] * game.n if asks else labels

    with pytest.raises(BoundcheckError, match=r"game\.choose"):
        attack(player, 1, 2, 2)


def test_labels_may_be_arrays_tuples_or_generators():
    def player(game):
        ones = game.ask(np.ones(game.n, dtype=bool))
        assert game.ask(np.int8(0) for _ in range(game.n)) == game.n - ones
        return (ones >= 2,) * game.n

    assert attack(player, 2, 4, 2).value == Fraction(11, 16)


@pytest.mark.parametrize(
    ("player", "k", "n", "m"),
    [
        (lambda game: [0] * game.n, 1, 10**9, 2),
        (lambda game: [game.choose(range(2**80)) % 2] * game.n, 1, 2, 2),
        (lambda game: [sum(game.choose([0, 1]) for _ in range(60)) % 2] * game.n, 1, 2, 2),
        ("big", 100, 10_000, 10),
    ],
)
def test_hopeless_sizes_name_simulation(player, k, n, m):
    with pytest.raises(BoundcheckError, match="--simulate"):
        attack(player, k, n, m)


def test_coins_without_end_name_simulation(monkeypatch):
    monkeypatch.setattr("boundcheck.papers.overfitting.enumeration._MAX_COINS", 50)
    with pytest.raises(BoundcheckError, match="--simulate"):
        attack(endless_coins, 1, 2, 2)
    assert attack(endless_coins, 1, 2, 2, simulate=5).runs == 5


@pytest.mark.parametrize("options", [{}, {"mask": "1/2"}, {"support": Support.on_line([0, 1, 3], 1)}])
def test_simulation_is_seeded_and_near_the_truth(options):
    first = attack("small", 3, 6, 2, simulate=1500, seed=7, **options)
    assert first == attack("small", 3, 6, 2, simulate=1500, seed=7, **options)
    assert first.mean != attack("small", 3, 6, 2, simulate=1500, seed=8, **options).mean
    assert first.value is None
    low, high = first.accuracy.low, first.accuracy.high
    assert low < attack("small", 3, 6, 2, **options).value < high < low + 0.07


def test_the_interval_allows_for_scores_that_were_never_seen():
    # With a mean of 0.04, a hundred zeros in a row have a chance above 1%.
    assert 0.04 < confidence_interval(Counter({0: 100}), 1, 100).high < 0.1


def test_ctrl_c_keeps_a_rigorous_interval(monkeypatch):
    monkeypatch.setattr("boundcheck.papers.overfitting.evaluation._SECONDS_BETWEEN_REPORTS", 0)

    def interrupt(done):
        if done > 0.5:
            raise KeyboardInterrupt

    result = attack("small", 3, 8, 2, exhaustive=True, progress=interrupt)
    assert not result.complete
    assert 0 < result.accuracy.low < Fraction(11, 16) < result.accuracy.high < 1


MINE = """
from helper_of_mine import ZERO

def majority(game):
    print("thinking")
    return [ZERO if 2 * game.ask([0] * game.n) >= game.n else 1] * game.n

def stuck(game):
    while True:
        pass
"""


@pytest.fixture
def mine(tmp_path):
    (tmp_path / "helper_of_mine.py").write_text("ZERO = 0")
    (tmp_path / "mine.py").write_text(MINE, encoding="utf-8-sig", newline="\r\n")
    return tmp_path / "mine.py"


@pytest.mark.parametrize("flags", [(), ("--timeout", 60)])
def test_the_command_runs_a_users_file(cli, mine, flags):
    outcome = cli("attack", f"{mine}:majority", "-k", 1, "-n", 4, "-m", 2, "--json", *flags)
    assert outcome.code == 0
    assert [outcome.json[key] for key in ("low", "high", "exact")] == ["11/16", "11/16", True]


def test_an_attack_that_never_returns_ends_at_the_timeout(cli, mine):
    outcome = cli("attack", f"{mine}:stuck", "-k", 1, "-n", 4, "-m", 2, "--json", "--timeout", 0.5)
    assert (outcome.code, outcome.json["exact"]) == (3, False)
    assert (Fraction(outcome.json["low"]), Fraction(outcome.json["high"])) == (0, 1)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("{mine}:majorty -k 1 -n 4 -m 2", "Did you mean 'majority'"),
        ("{mine}.missing.py:f -k 1 -n 4 -m 2", "Cannot read"),
        ("smal -k 1 -n 4 -m 2", "Did you mean 'small'"),
        ("small -k 1 -m 2", "Give -n"),
        ("small -k 6 -n 4 -m 2", "k <= n + 1"),
        ("small -k 1 -n 4 -m 1", "m must be"),
        ("small -k 1 -n 4 -m 2 --mask 3/2", "mask must be"),
        ("small -k 1 -n 4 -m 2 --t 2", "big attack only"),
        ("small -k 1 -n 4 -m 2 --support 0,1", "--radius"),
        ("small -k 1 -n 4 -m 2 --simulate 0", "simulate must be"),
        ("big -k 5 -n 4 -m 2", "must divide"),
        ("big -k 4 -n 4 -m 2 --t 5", "from 1 to n"),
    ],
)
def test_the_command_refuses_bad_input(cli, mine, line, message):
    outcome = cli("attack", *(word.format(mine=mine) for word in line.split()), "--json")
    assert outcome.code == 2
    assert message in outcome.json["error"]


def test_the_command_lists_transcripts_and_marks_estimates(cli):
    sizes = ("attack", "small", "-k", 1, "-n", 2, "-m", 2)
    assert cli(*sizes, "--transcripts").out.splitlines()[-2].split() == ["00", "→", "1", "00", "1/2", "1/2"]
    assert cli(*sizes, "--transcripts", "--json").json["transcripts"][0]["probability"] == "1/4"
    assert "not exact" in cli(*sizes, "--simulate", 20).out
    assert cli(*sizes, "--simulate", 20, "--json").json["exact"] is False


STRATEGY = """{"format": "boundcheck-strategy", "version": 1, "k": 1, "n": 2, "m": 2, "abstain": true,
"adaptive": true, "value": "VALUE",
"tree": {"ask": [0, null], "then": {"0": {"predict": [1, 0]}, "1": {"predict": [0, 0]}}}}"""


@pytest.mark.parametrize(("claimed", "code"), [("3/4", 0), ("4/5", 1)])
def test_a_strategy_is_replayed_and_not_believed(cli, tmp_path, claimed, code):
    file = tmp_path / "strategy.json"
    file.write_text(STRATEGY.replace("VALUE", claimed))
    outcome = cli("attack", file, "--json")
    assert (outcome.code, outcome.json["low"]) == (code, "3/4")
    assert "is for n = 2" in cli("attack", file, "-n", 3).err
