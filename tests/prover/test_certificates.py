"""Certificates: written, replayed, altered, kept from an earlier release, and shown to a second solver."""

import json
import os
import subprocess
import sys
from pathlib import Path

import cvc5
import pytest
from proving import problem_of

from boundcheck.claims.claim import Claim
from boundcheck.claims.files import read_claims
from boundcheck.kernel.certificates import read_certificate, replay, write_certificate
from boundcheck.kernel.proofs import RULES, first_goal
from boundcheck.kernel.rules import leaves
from boundcheck.runtime.budget import SECOND, Budget
from boundcheck.runtime.deadline import Deadline
from boundcheck.runtime.errors import BoundcheckError
from boundcheck.search.order import findings

HERE = Path(__file__).parent
STORED = HERE / "format-1.json"
"""Never write this file again: every later release must accept it as it is."""
CLAIMS = {claim.id: claim for claim in read_claims(HERE / "certified.toml").claims}


@pytest.fixture(scope="module")
def certificate():
    return write_certificate(
        (claim, list(findings(claim, Budget(4 * SECOND), CLAIMS))[-1]) for claim in CLAIMS.values()
    )


def entries(text):
    return {entry["claim"]["id"]: entry for entry in read_certificate(text)}


def stored(name):
    return entries(STORED.read_text(encoding="utf-8"))[name]


def finding(entry):
    return replay(entry, Deadline(None)).finding


def test_a_fresh_process_accepts_what_was_written(certificate, tmp_path):
    (tmp_path / "proof.json").write_text(certificate, encoding="utf-8")
    run = subprocess.run(
        [sys.executable, "-m", "boundcheck", "verify", tmp_path / "proof.json", "--json", "--timeout", "600"],
        env=os.environ | {"PYTHONHASHSEED": "7"},
        capture_output=True,
    )
    replayed = {entry["id"]: entry for entry in json.loads(run.stdout)["entries"]}
    assert run.returncode == 0
    assert {name: replayed[name]["verdict"] for name in CLAIMS} == {c.id: c.expect for c in CLAIMS.values()}
    assert replayed["polynomial"]["trusts"] == ["arb"]
    assert "z3" in finding(stored("polynomial")).trusts
    assert "fact:stirling" in replayed["stirling"]["trusts"]
    assert "enumeration" in replayed["finite"]["trusts"]
    assert "function:tail_bound" in replayed["function"]["trusts"]


def test_a_certificate_of_format_1_is_still_accepted():
    kept = read_certificate(STORED.read_text(encoding="utf-8"))
    assert [replay(entry, Deadline(None)).reason for entry in kept] == [""] * len(kept)
    used = {step["rule"] for entry in kept for step in entry["evidence"].get("steps", [])}
    assert len(used) == 25 and used <= set(RULES)  # every rule of the first release


def with_a_record_changed(certificate, change):
    """The proof of "slopes", once for each step at which `change` alters the recorded goal."""
    for place in range(len(entries(certificate)["slopes"]["evidence"]["steps"])):
        entry = entries(certificate)["slopes"]
        step = entry["evidence"]["steps"][place]
        if (changed := change(step["goal"])) != step["goal"]:
            step["goal"] = changed
            yield entry


@pytest.mark.parametrize(
    "change",
    [
        lambda goal: goal | {"facts": [*goal.get("facts", []), "d - 1/2 > 0"]},
        lambda goal: goal | {"facts": goal["facts"][1:]} if "facts" in goal else goal,
        lambda goal: {
            key: f"1 + {text}" if key in ("target", "show") else text for key, text in goal.items()
        },
        lambda goal: goal | {"int": ["d"]},
        lambda goal: {key: text for key, text in goal.items() if key != "assume"},
        lambda goal: None,
    ],
)
def test_a_step_that_records_another_goal_is_refused(certificate, change):
    outcomes = [finding(entry) for entry in with_a_record_changed(certificate, change)]
    assert outcomes and not any(outcomes)


def test_a_recorded_goal_may_be_spelled_differently(certificate):
    def respelled(goal):
        return goal | {"facts": [f"1 + {text} + 1" for text in reversed(goal.get("facts", []))]}

    outcomes = [finding(entry) for entry in with_a_record_changed(certificate, respelled)]
    assert outcomes and all(outcomes)


def test_format_2_needs_a_goal_at_every_step(certificate):
    assert json.loads(certificate)["format"] == 2
    with pytest.raises(BoundcheckError, match="records no goal"):
        read_certificate(json.dumps(json.loads(STORED.read_text(encoding="utf-8")) | {"format": 2}))


def test_a_later_format_asks_for_an_upgrade(cli, tmp_path):
    document = json.loads(STORED.read_text(encoding="utf-8")) | {"format": 3}
    (tmp_path / "proof.json").write_text(json.dumps(document))
    outcome = cli("verify", tmp_path / "proof.json", "--json")
    assert outcome.code == 2 and "Upgrade" in outcome.json["error"]


@pytest.mark.parametrize(
    ("name", "key", "value"),
    [
        ("slopes", "show", "(1+d)*log(1+d) - d >= d^2/2"),
        ("slopes", "assume", ["0 < d <= 2"]),
        ("slopes", "assume", []),
        ("polynomial", "show", "x^4 + y^4 + 2 > 4*x*y"),
        ("induction", "int", []),
        ("stirling", "assume", ["n >= 0"]),
        ("finite", "assume", ["3 <= n <= 9"]),
        ("witness", "show", "x^2 + 1 >= x"),
        ("witness", "assume", ["x > 1"]),
        ("empty", "assume", ["x > 1", "log(x) < 1"]),
    ],
)
def test_a_changed_claim_is_refused(name, key, value):
    entry = stored(name)
    entry["claim"][key] = value
    assert finding(entry) is None


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("cases", {"verdict": "proved", "scope": ""}),
        ("cases", {"scope": "n <= 100"}),
        ("witness", {"verdict": "undefined"}),
        ("empty", {"verdict": "proved"}),
    ],
)
def test_a_changed_verdict_or_scope_is_refused(name, change):
    assert finding(stored(name) | change) is None


def altered(rules, alter):
    """The stored proofs, each time with the arguments of one such rule altered."""
    for entry in entries(STORED.read_text(encoding="utf-8")).values():
        steps = [step for step in entry["evidence"].get("steps", []) if step["rule"] in rules]
        for step in steps[:2]:
            original = step["with"]
            step["with"] = list(map(alter, original))
            if step["with"] != original:
                yield entry
            step["with"] = original


def test_a_moved_split_point_is_refused():
    outcomes = [finding(entry) for entry in altered(["cases", "intervals"], lambda text: f"{text} - 1/7")]
    assert len(outcomes) >= 3 and not any(outcomes)


def test_a_turned_sign_is_refused():
    turned = altered(["have", "monotone", "summands"], lambda text: text.translate(str.maketrans("<>", "><")))
    outcomes = [finding(entry) for entry in turned]
    assert len(outcomes) > 3 and not any(outcomes)


def test_the_command_exits_1_on_a_refused_certificate(cli, tmp_path):
    document = json.loads(STORED.read_text(encoding="utf-8")) | {"entries": [stored("slopes")]}
    document["entries"][0]["claim"]["assume"] = ["0 < d <= 2"]
    (tmp_path / "proof.json").write_text(json.dumps(document))
    outcome = cli("verify", tmp_path / "proof.json", "--json")
    assert (outcome.code, outcome.json["valid"]) == (1, False)


def cvc5_answer(script):
    solver = cvc5.Solver(cvc5.TermManager())
    solver.setOption("rlimit", "2000000")
    parser = cvc5.InputParser(solver)
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, script, "leaf")
    answers = ""
    while not (command := parser.nextCommand()).isNull():
        answers += command.invoke(solver, parser.getSymbolManager())
    return answers.strip()


def test_cvc5_confirms_the_exported_leaves(cli, tmp_path):
    written = cli("verify", STORED, "--smtlib", tmp_path, "--json", "--timeout", 600).json["smtlib"]
    scripts = [Path(path).read_text() for path in written]
    assert len(scripts) >= 5
    assert {cvc5_answer(script) for script in scripts} == {"unsat"}


def test_cvc5_would_not_confirm_a_false_leaf():
    goal = first_goal(problem := problem_of("x^2 + y^2 > 2*x*y"), {}, problem.show)
    assert cvc5_answer(leaves.script(*RULES["unfold"](goal), integers=False)) == "sat"


LEMMAS = {
    "false": {"show": "x^2 >= x", "assume": ["x > 0"]},
    "only checked": {
        "show": "tail_bound(1, n, 2) <= 1",
        "int": ["n"],
        "assume": ["n >= 1"],
        "upto": {"n": "2"},
    },
    "vacuous": {"show": "x < 0", "assume": ["x > 1", "x < 1"]},
}


@pytest.mark.parametrize("name", LEMMAS)
def test_a_lemma_that_is_not_proved_is_not_used(name):
    lemma = Claim.from_table(LEMMAS[name] | {"id": "lemma"})
    citing = Claim.from_table(
        {
            "show": "tail_bound(1, n, 2) + x^2 >= x",
            "int": "n",
            "assume": ["n >= 1", "x > 1"],
            "using": "lemma",
        }
    )
    *_, last = findings(citing, Budget(SECOND // 2), {"lemma": lemma})
    assert last.verdict != "proved" and "'lemma' was not used" in last.detail

    # Nor does the checker let it stand in a certificate, with its own sound evidence.
    *_, own = findings(lemma, Budget(SECOND // 2))
    entry = stored("citing")
    entry["evidence"]["lemmas"].append({"claim": lemma.to_table(), "evidence": own.evidence})
    assert "a lemma must be proved" in replay(entry, Deadline(None)).reason


def test_a_lemma_cannot_be_strengthened_or_left_out():
    assert finding(stored("citing"))
    stronger, missing = stored("citing"), stored("citing")
    stronger["evidence"]["lemmas"][0]["claim"]["assume"] = ["d > 0"]
    missing["evidence"]["lemmas"] = []
    assert finding(stronger) is None and finding(missing) is None
