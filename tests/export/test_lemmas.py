import subprocess

import pytest

import boundcheck
from boundcheck.report.arguments import paragraphs
from boundcheck.report.lemmas import lemmas

CLAIMS = [
    {
        "show": "log(1 + x) >= 2*x/(2 + x)",
        "assume": "x >= 0",
        "statement": r"Lemma [1] & 50% \input{x} _#$ é 你",
    },
    {"show": "abs(a*b) <= (a^2 + b^2)/2", "id": "two\nlines"},
    {"show": "g <= 1/4", "let": {"g": "δ*(1 - δ)"}},
    {"show": "sum(1/i^2, i, 1, n) <= 2 - 1/n", "int": "n", "assume": "n >= 1"},
    {"show": "sum(a_i, i, 1, n)^2 <= n*sum(a_i^2, i, 1, n)", "int": "n", "assume": "n >= 1"},
    {"show": "P[X >= t] <= E[X]/t", "random": "X ~ Any", "assume": "X >= 0, t > 0"},
    {"show": "norm(u + v)^2 <= 2*norm(u)^2 + 2*norm(v)^2", "declare": "u, v: vector"},
    {"show": "log(n) <~ sqrt(n)", "assume": "n >= 1"},
    {"show": "exp(x) > 1 + x + 10^-30*x^3 + x^2/2", "assume": "x != 0"},
    {"show": "1/x > 0", "assume": "x >= 0"},
    {"show": "x > 1", "assume": "x > 2, x < 1"},
]


@pytest.mark.external
@pytest.mark.parametrize("preamble", ["", r"\newtheorem{lemma}{Lemma}[section]"])
def test_lemmas_compile_with_amsmath_and_amsthm_alone(program, tmp_path, preamble):
    text = lemmas(boundcheck.check_all(CLAIMS), explain=True)
    assert text.count(r"\begin{proof}") == 8
    start = r"\documentclass{article}\usepackage{amsmath,amsthm}" + preamble + r"\begin{document}"
    (tmp_path / "lemmas.tex").write_text(f"{start}\n{text}\n\\end{{document}}\n", encoding="ascii")
    command = [
        program("pdflatex"),
        "-halt-on-error",
        "-interaction=nonstopmode",
        "-no-shell-escape",
        "lemmas.tex",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]


def test_a_lemma_has_its_assumptions_and_its_proof(cli):
    outcome = cli("check", "log(1+x) >= 2x/(2+x)", "--assume", "x >= 0", "--explain", "--latex")
    statement, proof = outcome.out.split(r"\end{lemma}")
    assert outcome.code == 0
    assert r"$x \geq 0$" in statement
    assert r"\ln\left(1 + x\right) \geq \frac{2 \, x}{2 + x}" in statement
    assert "derivative" in proof


def test_only_what_is_proved_is_called_a_lemma(cli):
    outcome = cli("check", "x^2 >= x", "--assume", "x > 0", "--explain", "--latex")
    assert outcome.code == 1
    assert "lemma" not in outcome.out
    assert r"false at $x = \frac{1}{2}$" in outcome.out


def test_sentences_run_on_until_the_depth_or_the_case_changes():
    lines = ["A.", "B:", "  C.", "  D.", "Case x: E.", "Case y: F.", "G."]
    assert paragraphs(lines) == [(0, "A. B:"), (1, "C. D."), (0, "Case x: E."), (0, "Case y: F."), (0, "G.")]
