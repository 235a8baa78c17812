import json
import re
from pathlib import Path

import pytest

import boundcheck

EXAMPLE = Path(__file__).parents[2] / "examples" / "paper.tex"


@pytest.fixture(autouse=True)
def own_memory(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def paper(tmp_path):
    def write(body):
        text = "\\documentclass{article}\n\\begin{document}\n" + body + "\n\\end{document}\n"
        (tmp_path / "paper.tex").write_text(text, encoding="utf-8")
        return tmp_path / "paper.tex"

    return write


def statuses(file, **options):
    return [step.status for step in boundcheck.scan(file, **options).steps]


def test_the_example_has_one_slip_and_one_missing_condition(cli):
    outcome = cli("scan", EXAMPLE, "--json")
    steps = {step["line"]: step for step in outcome.json["steps"]}
    assert outcome.code == 1
    assert {line: step["status"] for line, step in steps.items()} == {
        **dict.fromkeys((17, 28, 32, 42), "holds"),
        18: "suspect",
        43: "needs",
        47: "open",
    }
    assert "2*eta*dot(g, x - u)" in steps[18]["repair"]
    assert steps[43]["condition"] == "ell <= 1/eta"
    claims = [step["claim"] for step in steps.values() if step["status"] in ("holds", "needs", "suspect")]
    verdicts = [result.verdict for result in boundcheck.check_all(claims).results]
    assert verdicts == ["proved", "refuted", "proved", "proved", "proved", "proved"]


@pytest.mark.parametrize(
    ("true", "false"),
    [
        (r"(a + b)^2 = a^2 + 2ab + b^2", r"(a + b)^2 = a^2 - 2ab + b^2"),
        (
            r"\frac{1}{n} - \frac{1}{n+1} = \frac{1}{n(n+1)}",
            r"\frac{1}{n} - \frac{1}{n+1} = \frac{1}{n(n+2)}",
        ),
        (r"\sum_{t=1}^T (a_{t+1} - a_t) = a_{T+1} - a_1", r"\sum_{t=1}^T (a_{t+1} - a_t) = a_{T} - a_1"),
        (r"2 \langle u, v \rangle \le \|u\|^2 + \|v\|^2", r"2 \langle u, v \rangle \ge \|u\|^2 + \|v\|^2"),
        (
            r"\mathbb{E}[(X+1)^2] = \mathbb{E}[X^2 + 2X + 1]",
            r"\mathbb{E}[(X+1)^2] = \mathbb{E}[X^2 + 3X + 1]",
        ),
    ],
)
def test_a_slip_in_a_step_that_holds_is_flagged(paper, true, false):
    assert statuses(paper(rf"We have \[ {true} \]")) == ["holds"]
    assert statuses(paper(rf"We have \[ {false} \]")) in (["suspect"], ["needs"])


@pytest.mark.parametrize(
    "step",
    [
        r"\Pr[L - \mathbb{E} L \ge \sqrt{2 T \log(1/\delta)}] \le \delta",
        r"\mu(A)^\alpha + \nu(B)^{1-\alpha} \ge \exp(-R(\mu, \nu))",
        r"\sum_{j=1}^k \mathrm{Var}(q_j) = \sum_{j=1}^k \mathrm{Var}(Y_j/2)",
        r"m(t) = \frac{\sum_i w_i x_i}{\sum_i w_i}",
    ],
)
def test_a_step_that_rests_on_words_is_not_suspect(paper, step):
    assert statuses(paper(rf"By the lemma, \[ {step} \]")) in (["open"], ["needs"], ["definition"])


def test_properties_of_a_function_are_read_from_the_words(paper):
    step = r"\[ f(y) \le f(x) + \langle \nabla f(x), y - x \rangle + \frac{L}{2} \|y - x\|^2 \]"
    (held,) = boundcheck.scan(paper(f"Suppose that $f$ is $L$-smooth. Then {step}")).steps
    assert (held.status, held.claim["assume"][0]) == ("holds", "smooth(f, L)")
    assert statuses(paper(f"Suppose that $f$ is convex. Then {step}")) != ["holds"]
    assert statuses(paper(f"Suppose that $f$ is $L$-smooth with respect to a norm. Then {step}")) != ["holds"]


def test_a_gradient_needs_no_hypothesis_in_an_identity(paper):
    step = r"\|x - \nabla f(x)\|^2 = \|x\|^2 - 2\langle x, \nabla f(x) \rangle + \|\nabla f(x)\|^2"
    assert statuses(paper(rf"Hence \[ {step} \]")) == ["holds"]


def test_context_comes_from_comments_and_flags(paper):
    step = r"We have \[ \frac{L\eta^2}{2} - \eta \le -\frac{\eta}{2} \]"
    assert statuses(paper(step)) == ["needs"]
    assert statuses(paper(step), assume=r"0 < \eta \le 1/L") == ["holds"]
    assert statuses(paper("% boundcheck: assume 0 < \\eta \\le 1/L\n" + step)) == ["holds"]
    assert statuses(paper("% boundcheck: skip\n" + step)) == []


def test_contradictory_context_proves_nothing(paper):
    assert statuses(paper(r"Let $x > 2$ and $x < 1$. Then \[ x^2 + x \le -x^2 - 5x - 100 \]")) != ["holds"]


def test_the_statement_is_no_context_for_its_proof(paper):
    step = r"\[ a^2 + b \le c^2 + d \]"
    body = rf"\begin{{lemma}} We have {step} \end{{lemma}} \begin{{proof}} Thus {step} \end{{proof}}"
    assert "holds" not in statuses(paper(body))


def test_an_edit_is_decided_anew_and_the_rest_is_remembered(paper):
    first, second = r"We have \[ (a+1)^2 = a^2 + 2a + 1. \]", r"Also \[ (z+2)^2 = z^2 + %dz + 4. \]"
    assert statuses(paper(f"{first}\n\n{second % 4}")) == ["holds", "holds"]
    again = boundcheck.scan(paper(f"\n{first}\n\n{second % 5}"))
    assert [(step.line, step.status) for step in again.steps] == [(4, "holds"), (6, "suspect")]
    assert again.remembered == 1


def test_the_claim_file_passes_until_a_step_is_suspect(cli, paper, tmp_path):
    for middle, code in ((2, 0), (3, 1)):
        cli(
            "scan",
            paper(rf"So \[ (a+1)^2 = a^2 + {middle}a + 1 \le b \]"),
            "--claims",
            tmp_path / f"{middle}.toml",
        )
        assert cli("check", tmp_path / f"{middle}.toml").code == code


def test_the_page_marks_each_step_and_keeps_text_as_text(cli, paper, tmp_path):
    body = r"\section{<script>alert(1)</script>} So \[ (a+1)^2 = a^2 + 3a + 1 \le \text{<img src=x>} \]"
    cli("scan", paper(body), "--html", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;" in page
    assert not re.search("<script>alert|<img", page)
    assert "<math" in page
    assert 'id="step-1"' in page
    assert "Silence is not approval" in page


def test_only_keeps_the_context_of_other_lines(cli):
    outcome = cli("scan", EXAMPLE, "--only", "paper.tex:27-29", "--json")
    assert (outcome.code, [step["status"] for step in json.loads(outcome.out)["steps"]]) == (0, ["holds"])


@pytest.mark.parametrize(
    ("display", "status"),
    [
        (r"0 &\le \|x_k - u\|^2 \\ &= \|x_{k+1}\|^2 - 2\langle x_k, u \rangle + \|u\|^2", "suspect"),
        (r"0 &\le \mathbb{E}[M_{t+1}] \\ &= \mathbb{E}[M_t]", "open"),
        (r"0 &\le \mathrm{Var}(X_1) + \mathrm{Var}(X_2) \\ &= 2 \mathrm{Var}(X_1)", "open"),
    ],
)
def test_a_wrong_subscript_is_told_from_a_step_that_rests_on_a_law(paper, display, status):
    found = statuses(paper(rf"We have \begin{{align}} {display} \end{{align}}"))[-1]
    assert (found == "suspect") == (status == "suspect")


def test_a_value_does_not_outlast_a_later_range(paper):
    body = r"Take $\beta = 1/2$. For some other $\beta \le 1/2$ we would get \[ (1 - \beta)^2 = \beta^2. \]"
    assert statuses(paper(body)) != ["holds"]
    assert statuses(paper(r"Take $\beta = 1/2$. Then we get \[ (1 - \beta)^2 = \beta^2. \]")) == ["holds"]


def test_a_condition_is_found_beside_the_values_of_an_unknown_function(paper):
    body = r"For $0 < b \le 1/2$ we have \[ h(a) - h(c) - (a - c) \log\frac{1 - b}{b} \le h(a) - h(c). \]"
    (step,) = boundcheck.scan(paper(body)).steps
    assert (step.status, step.condition in ("c <= a", "a >= c")) == ("needs", True)
