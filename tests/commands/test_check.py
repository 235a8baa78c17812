import os
import time

import pytest

import boundcheck
from boundcheck import BoundcheckError
from boundcheck.commands.results import worst
from boundcheck.commands.running import Task, run_tasks

TRUE = '[[claim]]\nid = "true"\nshow = "x^2 >= 0"\n'
FALSE = '[[claim]]\nid = "false"\nshow = "x^2 >= x"\n'


@pytest.fixture
def claims(tmp_path):
    def write(text, name="claims.toml"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    ("arguments", "verdict", "code"),
    [
        (["log(1+x) <= x", "--assume", "x > -1"], "proved", 0),
        (["-log(x) >= 1 - x", "--assume", "x > 0"], "proved", 0),
        (["--assume", "-1 < x", "-x <= 1"], "proved", 0),
        (["b >= x", "--let", "b=x^2"], "refuted", 1),
        (["1/x > 0", "--assume", "x >= 0"], "undefined", 1),
        (["x > 0", "--assume", "x > 1", "--assume", "x < 0"], "vacuous", 1),
        (
            ["tail_bound(1,n,2) > 1/2", "--int", "n", "--assume", "n >= 1", "--upto", "n=5", "--timeout", 1],
            "checked",
            3,
        ),
        (["P[X >= 1] == 3/4", "--random", "X ~ Binomial(2, 1/2)"], "proved", 0),
        (["phi_min(D, 2, 2) == 1", "--given", "D={support=[0], radius=0.5}"], "proved", 0),
        (["x^2 >= x", "--expect", "refuted"], "refuted", 0),
        (["x^2 >= 0", "--expect", "checked"], "proved", 0),
        (["x^2 >= 0", "--expect", "refuted"], "proved", 1),
    ],
)
def test_verdicts_and_exit_codes(cli, arguments, verdict, code):
    outcome = cli("check", *arguments, "--json")
    (result,) = outcome.json["results"]
    assert (result["verdict"], outcome.code) == (verdict, code)
    assert {"id", "verdict", "witness", "scope", "method", "seconds"} <= set(result)


def test_of_several_exit_codes_2_beats_1_beats_3_beats_0():
    assert [worst(codes) for codes in ([0, 3, 1, 2], [1, 3, 0], [0, 3], [0])] == [2, 1, 3, 0]


def test_a_refutation_shows_the_witness_and_both_sides(cli):
    words = " ".join(cli("check", "x^2 >= x").out.split())
    assert words == (
        "refuted x^2 >= x at x = 1/2 left x^2 = 1/4 right x = 1/2 read as: for all real x "
        "`boundcheck repair` finds the nearest true statements."
    )


def test_close_fractions_are_told_apart_as_decimals(cli):
    out = cli("check", "1/3 >= 1/3 + 1/10^12").out
    assert "1/3 ≈ 0.333333333333\n" in out
    assert "≈ 0.333333333334" in out


def test_the_failing_link_of_a_chain_is_named(cli):
    assert "so left <= right fails" in cli("check", "0 <= x^2 <= 4").out


def test_a_real_where_an_integer_is_needed_suggests_the_flag(cli):
    assert "--int n" in cli("check", "factorial(n) >= 1", "--assume", "n >= 1").out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["x > 0", "--asume", "x > 1"], "Did you mean '--assume'"),
        (["x > 0", "--asume=x>1"], "Did you mean '--assume'"),
        (["x > 0", "-json"], "No such option: -json"),
        (["missing.toml"], "Cannot read missing.toml"),
        (["missing.toml", "--int", "n"], "needs a typed claim"),
        (["x > (0"], "column"),
        (["x > 0", "--timeout", 0], "positive"),
        (["x > 0", "--timeout", "nan"], "positive"),
        (["x > 0", "--using", "lemma"], "--lemmas"),
        (["x > 0", "--given", "D={"], "given"),
        (["x > 0", "--certificate", "no/such/folder/proof.json"], "Cannot write"),
    ],
)
def test_unreadable_input_exits_with_2(cli, arguments, words):
    outcome = cli("check", *arguments, "--json")
    assert outcome.code == 2
    assert list(outcome.json) == ["error"]
    assert words in outcome.json["error"]


def test_one_bad_claim_or_file_loses_no_other(cli, claims):
    bad = '[[claim]]\nid = "key"\nshwo = "1 > 0"\n[[claim]]\nid = "syntax"\nshow = "1 >"\n'
    outcome = cli("check", claims(TRUE + bad + FALSE), "missing.toml", "--json")
    assert outcome.code == 2
    assert [(each["id"], each["verdict"]) for each in outcome.json["results"]] == [
        ("true", "proved"),
        ("false", "refuted"),
    ]
    assert [line.split()[0] for line in outcome.json["error"].splitlines()][:2] == ["key:", "syntax:"]
    assert "missing.toml" in outcome.json["error"]


def test_only_picks_claims_by_id(cli, claims):
    file = claims(TRUE + FALSE)
    assert cli("check", file, "--only", "true").code == 0
    assert "Did you mean 'false'" in cli("check", file, "--only", "fals").err


def test_lemmas_come_from_the_run_or_from_a_file(cli, claims):
    lemmas = claims(TRUE, "lemmas.toml")
    citing = claims('[[claim]]\nid = "citing"\nshow = "y^2 + 1 > 0"\nusing = ["true(x = y)"]\n')
    assert cli("check", citing, lemmas).code == 0
    assert cli("check", "y^2 + 1 > 0", "--using", "true(x = y)", "--lemmas", lemmas).code == 0
    assert "Did you mean 'true'" in cli("check", "y^2 >= 0", "--using", "tru", "--lemmas", lemmas).err


@pytest.mark.parametrize("edges", [{"a": "a"}, {"a": "b", "b": "a"}, {"a": "bc", "b": "c", "c": "b"}])
def test_lemmas_may_not_cite_each_other_in_a_circle(cli, claims, edges):
    text = "".join(
        f'[[claim]]\nid = "{name}"\nshow = "x > x"\nusing = {list(cited)}\n' for name, cited in edges.items()
    )
    outcome = cli("check", claims(text), "--json")
    assert "results" not in outcome.json
    assert outcome.json["error"].count("in a circle") == len(edges)


def test_a_claims_text_stays_text(cli, claims):
    assert "[red]\\x1b[2J" in cli("check", claims('[[claim]]\nid = "[red]\\u001b[2J"\nshow = "1 > 0"\n')).out


def test_the_python_function_mirrors_the_keys():
    result = boundcheck.check("b <= 2.7", int="n", assume=["n >= 1"], let={"b": "(1 + 1/n)^n"}, upto={"n": 9})
    assert repr(result) == "Result(id='claim', verdict='refuted', witness={'n': '74'})"
    with pytest.raises(BoundcheckError, match="column"):
        boundcheck.check("x >")


def test_every_public_name_exists():
    assert all(hasattr(boundcheck, name) for name in boundcheck.__all__)
    assert not hasattr(boundcheck, "chek")


def test_a_claim_ends_within_its_timeout_and_says_why():
    result = boundcheck.check(
        "exp(exp(exp(x))) + sum(exp(x/i), i, 1, 10^6) != x^x", assume="x > 0", timeout=0.05
    )
    assert result.verdict == "unknown"
    assert result.detail
    assert result.seconds < 1


def test_what_was_found_survives_a_hang_and_a_crash():
    tasks = [Task(time.sleep, (60,), 0.2), Task(os._exit, (1,), 30), Task(abs, (-3,), 30)]
    hung, crashed, fine = run_tasks(tasks)
    assert (hung.reason, crashed.ending, fine.last) == ("stopped at the timeout", "failed", 3)
