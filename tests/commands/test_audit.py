import pytest

from boundcheck.claims.claim import Claim
from boundcheck.claims.files import read_claims
from boundcheck.commands import auditing
from boundcheck.commands.results import Result

PAPER = """
title = "A paper"

[[uncomputable]]
id = "limit"
statement = "Theorem 3"
reason = "It is asymptotic."

[[claim]]
id = "printed"
statement = "Theorem 2"
note = "It fails below 1."
show = "x^2 >= x"
expect = "refuted"

[[claim]]
id = "square"
statement = "Theorem 1"
show = "x^2 >= 0"
expect = "proved"

[[claim]]
id = "repaired"
statement = "Theorem 2"
repairs = "printed"
assume = ["x >= 1"]
show = "x^2 >= x"
expect = "proved"
"""


@pytest.fixture
def papers(tmp_path, monkeypatch):
    (tmp_path / "paper.toml").write_text(PAPER)
    file = read_claims(tmp_path / "paper.toml")
    monkeypatch.setattr(auditing, "_claim_files", lambda: {"first": file, "second": file})


def test_the_table_groups_claims_under_their_statement(cli, papers):
    outcome = cli("audit", "first", "--claims")
    rows = [" ".join(line.split()) for line in outcome.out.splitlines() if line]
    assert rows[:9] == [
        "first: A paper",
        "false Theorem 2: Refuted by printed, at x = 1/2.",
        "refuted statement printed",
        "at x = 1/2",
        "left x^2 = 1/4",
        "right x = 1/2",
        "proved statement repaired (repairs printed)",
        "true Theorem 1: Proved by square.",
        "proved statement square",
    ]
    assert "It is asymptotic." in rows
    assert outcome.code == 0


def test_json_has_prefixed_ids_and_the_labels(cli, papers):
    data = cli("audit", "--json").json
    assert len(data["results"]) == 6
    first = {key: data["results"][0][key] for key in ("id", "expected", "statement", "covers")}
    assert first == {
        "id": "first/printed",
        "expected": "refuted",
        "statement": "Theorem 2",
        "covers": "statement",
    }
    assert [each["id"] for each in data["uncomputable"]] == ["first/limit", "second/limit"]


def test_only_explains_one_claim_and_draws_no_conclusion(cli, papers):
    assert "It fails below 1." in cli("audit", "first", "--only", "printed").out
    assert "It is asymptotic." in cli("audit", "--only", "second/limit").out
    assert cli("audit", "--only", "first/repaired", "--json").json["statements"] == []


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["frist"], "Did you mean 'first'"),
        (["--only", "first/sqare"], "Did you mean 'first/square'"),
        (["--only", "square"], "first/square or second/square"),
    ],
)
def test_unknown_names_are_errors(cli, papers, arguments, words):
    outcome = cli("audit", *arguments)
    assert outcome.code == 2
    assert words in outcome.err


def test_the_real_claim_files_are_found_and_a_claim_fits_80_columns(cli):
    outcome = cli("audit", "--only", "overfitting/thm3-block-step")
    assert outcome.code == 0
    assert max(map(len, outcome.out.splitlines())) <= 80


@pytest.mark.parametrize(
    ("rows", "conclusion"),
    [
        (["statement proved"], "true"),
        (["sufficient proved", "step refuted"], "true"),
        (["sufficient proved", "instance refuted"], "false"),
        (["sufficient proved", "sufficient refuted"], "open"),
        (["sufficient proved", "sufficient checked"], "checked"),
        (["sufficient proved", "sufficient unknown"], "open"),
        (["instance proved"], "checked"),
        (["step proved"], "open"),
        (["step refuted", "statement proved repairs"], "open"),
        (["statement proved", "statement refuted repairs"], "true"),
        (["statement proved negation"], "false"),
        (["statement checked negation"], "open"),
        (["step proved negation"], "open"),
        (["statement undefined"], "ill-posed"),
    ],
)
def test_what_verdicts_say_about_a_theorem(rows, conclusion):
    def result(covers, verdict, role=""):
        labels = {"repairs": "other" * (role == "repairs"), "negation": role == "negation"}
        claim = Claim(show="", statement="Theorem", covers=covers, **labels)
        return Result(id="claim", claim=claim, verdict=verdict, method="none", seconds=0)

    (statement,) = auditing.statements([result(*row.split()) for row in rows])
    assert statement.conclusion == conclusion


@pytest.mark.parametrize(
    ("needs", "shown"), [('refuted = ["printed"]', True), ('proved = ["printed"]', False)]
)
def test_a_file_s_headline_is_shown_only_if_its_verdicts_bear_it_out(cli, tmp_path, needs, shown):
    headline = (
        f'[[headline]]\nstatement = "Theorem 2"\nstatus = "conditions"\ntext = "It needs x >= 1."\n{needs}'
    )
    (tmp_path / "mine.toml").write_text(PAPER + headline)
    outcome = cli("audit", tmp_path / "mine.toml", "--html", tmp_path / "mine.html")
    assert ("It needs x" in outcome.out, "It needs x" in (tmp_path / "mine.html").read_text()) == (
        shown,
        shown,
    )
    assert outcome.code == (not shown)
