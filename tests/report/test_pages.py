import json
import os
import re
import subprocess
from html import unescape
from xml.etree import ElementTree

import pytest
from expressions import conditions, numbers
from hypothesis import given

import boundcheck
from boundcheck.language.latex import to_latex
from boundcheck.language.parsing import Parser
from boundcheck.report.mathml import to_mathml

MARKUP = "<img src=x onerror=alert(1)></pre>{{ 7*7 }}\x1b[31m"
CLAIMS = f"""
[[claim]]
id = "printed"
statement = {json.dumps(MARKUP)}
note = {json.dumps(MARKUP)}
int = ["n"]
assume = ["1 <= n <= 9"]
show = "sqrt(n)/2 <= 1.25"

[[claim]]
id = {json.dumps(MARKUP)}
repairs = "printed"
int = ["n"]
assume = ["1 <= n <= 9"]
show = "sqrt(n)/2 <= 3/2"

[[claim]]
id = "unreadable"
show = {json.dumps(MARKUP)}
"""


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    claims = tmp_path_factory.mktemp("page") / "claims.toml"
    claims.write_text(CLAIMS)
    return boundcheck.page(boundcheck.check_all(claims))


def test_the_page_loads_nothing_and_keeps_text_as_text(page):
    assert not re.search(r"<(img|script|link)|url\(|https?:|\x1b", page)
    assert page.count("&lt;img src=x onerror=alert(1)&gt;&lt;/pre&gt;{{ 7*7 }}\\x1b[31m") >= 4


def test_the_page_has_the_witness_and_the_repair(page):
    assert "<mi>n</mi><mo>=</mo><mn>7</mn>" in page
    assert "<mn>1.25</mn>" in page
    assert re.search(r'Repaired by</dt><dd><span><a href="#claim-2"', page)
    assert 'id="claim-2"' in page


MEASURE = """<iframe srcdoc="%s" width="900" height="2000" onload="
  const page = this.contentDocument, box = part => part.getBoundingClientRect();
  const [above, below] = [...page.querySelector('mfrac').children].map(box);
  document.title = JSON.stringify({
    stacked: above.bottom <= below.top,
    badge: getComputedStyle(page.querySelector('.badge.refuted')).backgroundColor,
    images: page.images.length,
    overflows: page.documentElement.scrollWidth > 900,
    text: page.body.innerText,
  })"></iframe>"""


@pytest.mark.external
def test_a_browser_typesets_the_page(page, program, tmp_path):
    browser = program("chromium", "chromium-browser", "google-chrome")
    frame = tmp_path / "frame.html"
    frame.write_text('<meta charset="utf-8">' + MEASURE % page.replace("&", "&amp;").replace('"', "&quot;"))
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += [
        "--disable-background-networking",
        "--disable-component-update",
        f"--user-data-dir={tmp_path}/profile",
    ]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    done = subprocess.run(
        [browser, *flags, "--dump-dom", frame.as_uri()], capture_output=True, text=True, timeout=180
    )
    seen = json.loads(unescape(re.search(r"<title>(.*?)</title>", done.stdout)[1]))
    assert "<img src=x onerror=alert(1)></pre>" in seen.pop("text")
    assert seen == {"stacked": True, "badge": "rgb(207, 34, 46)", "images": 0, "overflows": False}


ARITY = {"mfrac": 2, "msup": 2, "msub": 2, "munderover": 3}


@given(numbers() | conditions())
def test_mathml_is_well_formed(expr):
    for element in ElementTree.fromstring(to_mathml(expr)).iter():
        assert len(element) == ARITY.get(element.tag, len(element))


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("a - (b + c)", r"a - \left(b + c\right)"),
        ("a - (-b)", r"a - \left(-b\right)"),
        ("(-2)^n*3", r"\left(-2\right)^{n} \cdot 3"),
        ("(a/b)^2", r"\left(\frac{a}{b}\right)^{2}"),
        ("2*(1/2)", r"2 \cdot \frac{1}{2}"),
        ("sum(i, i, 1, n)*n", r"\left(\sum_{i=1}^{n} i\right) \, n"),
        ("0 < δ <= 2.5e-3", r"0 < \delta \leq 2.5 \cdot 10^{-3}"),
        ("x_max + N1", r"x_{\mathit{max}} + N_{1}"),
    ],
)
def test_typesetting_keeps_the_meaning(text, latex):
    assert to_latex(Parser(for_display=True).expression(text)) == latex


def test_the_audit_writes_a_page_with_the_formulas_that_a_claim_calls(cli, tmp_path):
    assert cli("audit", "--only", "overfitting/thm4-as-printed", "--html", tmp_path / "audit.html").code == 0
    page = (tmp_path / "audit.html").read_text()
    assert all(part in page for part in ("Theorem 4", "<dt>Witness</dt>", "<dt>Where</dt>", "<mfrac>"))


def test_an_unwritable_page_is_refused_before_the_work(cli, tmp_path):
    outcome = cli("audit", "--html", tmp_path / "missing" / "audit.html")
    assert (outcome.code, outcome.out) == (2, "")


@pytest.mark.parametrize(
    ("make", "shown"),
    [
        (lambda: boundcheck.check("pi >= 22/7"), "<mi>π</mi>"),
        (lambda: boundcheck.sharpen("c*n <= 7", constant="c", int="n", assume="1 <= n <= 3"), "n = 3"),
        (lambda: boundcheck.bounds(2, 8, 2), "Tail bound"),
        (lambda: boundcheck.attack("small", 1, 3, 2), "3/4"),
        (lambda: boundcheck.optimal(2, 3, 2), "5/6"),
        (lambda: boundcheck.dims([["<b>", "x"], ["y", "x"]]), "&lt;b&gt;"),
        (lambda: boundcheck.budget(n=50_000, accuracy="0.756", tolerance="0.01", delta="0.05"), "251,165"),
    ],
)
def test_results_show_themselves_in_a_notebook(make, shown, capsys):
    assert shown in make()._repr_html_()
    assert capsys.readouterr().out == ""
