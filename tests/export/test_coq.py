import json
import re
import subprocess

import pytest

import boundcheck
from boundcheck.claims.claim import Claim
from boundcheck.export import syntax
from boundcheck.export.document import Item, document, paragraphs
from boundcheck.export.theorems import export

SAMPLE = [
    {"show": "log(1 + x) >= 2*x/(2 + x)", "assume": "x >= 0"},
    {"show": "a^2 + b^2 + c^2 >= a*b + b*c + c*a"},
    {"show": "abs(x + y) <= abs(x) + abs(y)"},
    {"show": "sqrt(a*b) <= (a + b)/2", "assume": "a >= 0, b >= 0"},
    {"show": "(1 + 1/n)^n <= e", "assume": "n >= 1", "int": "n"},
    {"show": "sin(x) <= x", "assume": "x >= 0"},
    {"show": "exp(x) <= 1 + x + x^2", "assume": "x <= 1"},
    {"show": "ceil(x) < x + 1"},
    {"show": "g <= 1/4", "let": {"g": "p*(1 - p)"}},
    {"show": "pi < 22/7"},
    {"show": "p*(1 - p)^n <= 1/(3*n)", "assume": "n >= 1, 0 <= p <= 1", "int": "n"},
    {"show": "exp(x) > 1 + x"},
    {"show": "2^n < n^3", "assume": "2 <= n <= 9", "int": "n"},
    {"show": "log(n + 1) > log(1 + sqrt(2*n))", "assume": "n >= 35"},
    {"show": "log(Qed + fun) <= Qed", "assume": "Qed > 0, fun > 0"},
]


def exported(tmp_path, *claims):
    (file := tmp_path / "proof.json").write_text(boundcheck.check_all(claims).certificate(), encoding="utf-8")
    return boundcheck.verify(file, coq=True)


@pytest.fixture
def coqc(program, tmp_path):
    def run(text):
        (tmp_path / "proof.v").write_text(text, encoding="utf-8")
        return subprocess.run(
            [program("coqc"), "-q", "proof.v"], cwd=tmp_path, capture_output=True, text=True
        )

    return run


@pytest.mark.external
def test_coq_accepts_a_sample_with_no_axiom_of_ours(coqc, tmp_path):
    result = exported(tmp_path, *SAMPLE)
    assert [entry.no_export for entry in result.entries] == [""] * len(SAMPLE)
    assert {entry.verdict for entry in result.entries} == {"proved", "refuted"}
    done = coqc(result.coq + "Print Assumptions claim_1_holds.\n")
    assert done.returncode == 0, done.stderr
    axioms = re.findall(r"^(\w[\w.]*)\s+:", done.stdout.partition("Axioms:")[2], re.MULTILINE)
    assert axioms and all(re.match("Classical|FunctionalExtensionality", name) for name in axioms)


@pytest.mark.external
def test_coq_accepts_the_whole_prelude(coqc):
    imports = "From Coq Require Import Reals Lia Lra Psatz.\nFrom Coq Require Classical_Prop.\n"
    imports += "From Coquelicot Require Derive.\nFrom Interval Require Import Tactic.\nOpen Scope R_scope.\n"
    done = coqc(imports + "\n".join(paragraphs().values()))
    assert done.returncode == 0, done.stderr


@pytest.mark.external
@pytest.mark.parametrize(
    ("claim", "true", "false"),
    [
        (SAMPLE[0], "ln (1 + x) >= 2 * x / (2 + x).", "ln (1 + x) >= 3 * x / (2 + x)."),
        (SAMPLE[0], "x >= 0 ->", "x >= -1 / 2 ->"),
        (SAMPLE[1], "c ^ 2 >= a * b", "c ^ 2 > a * b"),
    ],
)
def test_coq_refuses_a_false_claim_with_the_proof_of_its_true_twin(coqc, tmp_path, claim, true, false):
    text = exported(tmp_path, claim).coq
    assert text.index(true) < text.index("The rest is for Coq")
    assert coqc(text.replace(true, false, 1)).returncode != 0


def test_no_proof_is_admitted_or_assumed(tmp_path):
    text = exported(tmp_path, *SAMPLE[:4]).coq + "".join(paragraphs().values())
    assert not re.search(r"\b(Admitted|admit|Axiom|Parameter|Hypothesis|Variable|Conjecture)\b", text)


def test_the_theorem_is_the_claim_and_says_that_it_is_defined(tmp_path):
    top = exported(tmp_path, SAMPLE[0]).coq.partition("The rest is for Coq")[0]
    statement = " ".join(re.sub(r"\(\*.*?\*\)", "", top, flags=re.DOTALL).split())
    assert r"forall x : R, x >= 0 -> 1 + x > 0 /\ 2 + x <> 0 /\ ln (1 + x) >= 2 * x / (2 + x)." in statement


def test_a_construct_without_an_export_is_named_and_no_file_is_written(cli, tmp_path):
    cli(
        "check",
        "sum(i, i, 1, n) >= n",
        "--int",
        "n",
        "--assume",
        "n >= 1",
        "--certificate",
        tmp_path / "p.json",
    )
    outcome = cli("verify", tmp_path / "p.json", "--coq", tmp_path / "p.v")
    assert outcome.code == 3
    assert "no export of sum(…)" in outcome.out
    assert not (tmp_path / "p.v").exists()


def test_a_refused_entry_is_left_out_and_loses_no_other(cli, tmp_path):
    certificate = json.loads(boundcheck.check_all([{"show": "x^2 >= 0"}, {"show": "y^4 >= 0"}]).certificate())
    certificate["entries"][0]["claim"]["show"] = "x^2 > 0"
    (tmp_path / "p.json").write_text(json.dumps(certificate))
    outcome = cli("verify", tmp_path / "p.json", "--coq", tmp_path / "p.v", "--json")
    assert (outcome.code, outcome.json["coq"]) == (1, str(tmp_path / "p.v"))
    assert re.findall(r"Theorem (\w+)", (tmp_path / "p.v").read_text()) == ["claim_2_holds"]


def test_a_name_that_coqc_would_refuse_is_refused_first(cli, tmp_path):
    outcome = cli("verify", tmp_path / "p.json", "--coq", tmp_path / "my-proof.v")
    assert outcome.code == 2
    assert "proof.v" in outcome.err


def test_the_text_of_a_claim_cannot_leave_its_comment():
    claim = Claim(show="1 > 0", id='*) Axiom bad : False. (* "')
    result = boundcheck.check("1 > 0")
    text = document([Item("claim", claim, "proved", export(claim, "proved", result.evidence, "claim"))])
    assert "Axiom" in text
    assert "Axiom" not in re.sub(r"\(\*.*?\*\)", "", text, flags=re.DOTALL)


def test_different_variables_get_different_names():
    names = ["x", "x_", "R", "R_", "H1", "fun", "fun_", "x'", "δ", "é", "exp"]
    assert len(set(map(syntax.identifier, names))) == len(names)
