import json

import pytest
import z3

import boundcheck


@pytest.fixture
def certify(cli, tmp_path):
    def write(*arguments):
        cli("check", *arguments, "--certificate", tmp_path / "proof.json")
        return tmp_path / "proof.json"

    return write


@pytest.mark.parametrize(("claim", "verdict"), [("exp(x) >= 1 + x", "proved"), ("exp(x) > 1 + x", "refuted")])
def test_a_certificate_replays(cli, certify, claim, verdict):
    outcome = cli("verify", certify(claim), "--json")
    assert (outcome.code, outcome.json["valid"], outcome.json["verdict"]) == (0, True, verdict)
    assert "arb" in outcome.json["trusts"]


def test_a_changed_claim_is_refused(cli, certify):
    file = certify("exp(x) >= 1 + x")
    document = json.loads(file.read_text())
    document["entries"][0]["claim"]["show"] = "exp(x) >= 1 + 2*x"
    file.write_text(json.dumps(document))
    outcome = cli("verify", file, "--json")
    assert (outcome.code, outcome.json["valid"], outcome.json["verdict"]) == (1, False, None)
    assert cli("verify", file).out.startswith("invalid")


def test_several_claims_share_a_certificate(certify):
    result = boundcheck.verify(certify("x^2 >= 0", "x^2 > 0"))
    assert result.verdict == "mixed"
    assert [entry.verdict for entry in result.entries] == ["proved", "refuted"]


def test_running_out_of_time_is_no_refusal(cli, certify):
    file = certify("tail_bound(1, n, 2) > 1/2", "--int", "n", "--assume", "1 <= n <= 400")
    outcome = cli("verify", file, "--timeout", "0.001", "--json")
    assert (outcome.code, outcome.json["valid"]) == (3, False)


def test_polynomial_leaves_are_written_as_smtlib(cli, certify, tmp_path):
    file = certify("x^4 + y^4 + 2 >= 4*x*y")
    document = json.loads(file.read_text())
    document["format"] = 1
    document["entries"][0]["evidence"]["steps"] = [
        {"rule": "unfold", "with": [], "goals": 1},
        {"rule": "polynomial", "with": [], "goals": 0},
    ]
    file.write_text(json.dumps(document))
    written = cli("verify", file, "--smtlib", tmp_path / "leaves", "--json").json["smtlib"]
    assert written
    for path in written:
        solver = z3.Solver()
        solver.from_file(path)
        assert solver.check() == z3.unsat


def test_the_assumptions_of_a_certified_claim_are_shown(cli, certify):
    out = cli("verify", certify("n^2 >= a", "--int", "n", "--assume", "n >= 3", "--let", "a=9")).out
    lines = [" ".join(line.split()) for line in out.splitlines()]
    assert lines[1:5] == ["int n", "let a = 9", "assume n >= 3", "show n^2 >= a"]
