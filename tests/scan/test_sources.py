"""From files to formulas: inputs, archives, macros, and the limits on bad sources."""

import gzip
import io
import tarfile
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from boundcheck import BoundcheckError
from boundcheck.latex import sources
from boundcheck.latex.chains import chains
from boundcheck.latex.document import read_document
from boundcheck.latex.macros import Expander
from boundcheck.latex.passages import Paper
from boundcheck.latex.sources import Source
from boundcheck.latex.tokens import written

PAPER = {
    "paper/main.tex": "\\documentclass{article}\n\\usepackage{mine}\n"
    "\\begin{document}\n\\input{parts/a}\n\\end{document}\n",
    "paper/mine.sty": "\\newcommand{\\sq}[1]{#1^2}\n",
    "paper/parts/a.tex": "Text.\n% a comment with $x$\n\\[\n\\sq{x}\n\\ge 0 \\]\n",
}
STEPS = [("parts/a.tex", 5, "x^2", "\\ge", "0")]


def read(path, **options):
    source = Source(path, **options)
    return read_document(source, Expander(source))


def steps(document):
    paper = Paper(document)
    places = [place for formula in document.formulas for place in paper.places(formula)]
    return [(each.token.file, each.token.line, each.left, each.token.text, each.right) for each in places]


def saved(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return path


def tarred(path, files, links=()):
    with tarfile.open(path, "w:gz") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text.encode())
            archive.addfile(entry, io.BytesIO(text.encode()))
        for name, target in links:
            entry = tarfile.TarInfo(name)
            entry.type, entry.linkname = tarfile.SYMTYPE, str(target)
            archive.addfile(entry)
    return path


@pytest.fixture
def document(tmp_path):
    return lambda text: read(saved(tmp_path, {"a.tex": text}) / "a.tex")


def test_a_file_a_folder_and_archives_give_the_same_steps(tmp_path):
    folder = saved(tmp_path / "folder", PAPER)
    archives = [
        zipped(tmp_path / "a.zip", PAPER),
        tarred(tmp_path / "a.tar.gz", PAPER),
        tarred(tmp_path / "2401.01234", PAPER),
    ]
    for path in (folder / "paper/main.tex", folder, *archives):
        assert steps(read(path)) == STEPS
    (tmp_path / "one.gz").write_bytes(gzip.compress(b"\\[ a = b \\]"))
    assert steps(read(tmp_path / "one.gz")) == [("one.tex", 1, "a", "=", "b")]


@pytest.mark.parametrize(("mark", "ending"), [("\ufeff", "\n"), ("", "\r\n"), ("", "\r"), ("\ufeff", "\r\n")])
def test_marks_and_line_ends_change_nothing(tmp_path, mark, ending):
    files = {name: mark + text.replace("\n", ending) for name, text in PAPER.items()}
    assert (
        steps(read(saved(tmp_path / "folder", files)))
        == steps(read(zipped(tmp_path / "a.zip", files)))
        == STEPS
    )


def test_another_encoding_is_named(tmp_path):
    files = {"a.tex": "Rényi \\[ a = b \\]".encode("latin-1"), "b.tex": "\\input{a} \\[ c = d \\]"}
    with pytest.raises(BoundcheckError, match=r"a\.tex is not UTF-8"):
        read(saved(tmp_path, files) / "a.tex")
    with pytest.raises(BoundcheckError, match=r"a\.tex is not UTF-8"):
        read(zipped(tmp_path / "a.zip", files), main="a.tex")
    around = read(tmp_path / "b.tex")
    assert len(steps(around)) == 1 and "not UTF-8" in str(around.warnings)


def test_one_of_several_main_files_is_chosen_aloud(tmp_path):
    folder = saved(tmp_path, dict.fromkeys(["a.tex", "main.tex"], "\\documentclass{article}"))
    assert read(folder).main == "main.tex" and "a.tex, use --main" in str(read(folder).warnings)
    assert read(folder, main="a.tex").main == "a.tex"


def test_an_archive_reads_and_writes_nothing_outside_itself(tmp_path):
    outside = saved(tmp_path, {"outside.tex": "\\[ o = o \\]"}) / "outside.tex"
    inputs = " ".join(f"\\input{{{name}}}" for name in ("../outside", outside, "link", "../up"))
    main = f"\\documentclass{{a}} {inputs} \\[ a = b \\]"
    (tmp_path / "in").mkdir()
    files = {"main.tex": main, "../up.tex": "\\[ u = u \\]"}
    for archive in (
        tarred(tmp_path / "in/a.tgz", files, [("link.tex", outside)]),
        zipped(tmp_path / "in/a.zip", files),
    ):
        found = read(archive)
        assert [step[2] for step in steps(found)] == ["a"]
        assert sum("was not found" in warning for warning in found.warnings) == 4
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a.tgz", "a.zip", "in", "outside.tex"]


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_huge_and_damaged_archives_are_refused(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(sources, "MAX_ARCHIVE_BYTES", 2**20)
    monkeypatch.setattr(sources, "MAX_MEMBERS", 5)
    with pytest.raises(BoundcheckError, match="limit of 1 MiB"):
        read(pack(tmp_path / "a.zip", {"main.tex": " " * 2**21}))
    with pytest.raises(BoundcheckError, match="limit of 5 files"):
        read(pack(tmp_path / "a.zip", {f"{name}.tex": "" for name in range(6)}))
    whole = pack(tmp_path / "a.zip", PAPER).read_bytes()
    (tmp_path / "a.zip").write_bytes(whole[: len(whole) // 2])
    with pytest.raises(BoundcheckError, match="Cannot read the archive"):
        read(tmp_path / "a.zip")


def test_a_circle_of_inputs_is_read_once(tmp_path):
    found = read(
        saved(tmp_path, {"a.tex": "\\input b \\[ a = a \\]", "b.tex": "\\input{a}\\[ b = b \\]"}) / "a.tex"
    )
    assert [step[2] for step in steps(found)] == ["b", "a"]
    assert "a.tex → b.tex → a.tex" in str(found.warnings)


def test_nothing_is_run(tmp_path, document):
    found = document(
        f'\\input|"touch {tmp_path}/ran" \\immediate\\write18{{touch {tmp_path}/ran}} \\[ a = b \\]'
    )
    assert len(steps(found)) == 1 and "nothing is run" in str(found.warnings)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (r"\def\a{\a} \[ \a = 1 \]", "expands past the limit"),
        (r"\def\a{\b\b}\def\b{x\a} \[ \a = 1 \]", "expands past the limit"),
        (r"\def\a#1{\a{#1#1}} \[ \a x = 1 \]", "limit|braces"),
        (r"\[ \frac{1}{2 = 1 \]", "braces do not balance"),
        (r"\[ x} = 1 \]", "braces do not balance"),
        (r"\newcommand\n[1]{#1} \[ \n{x = 1 \]", "braces do not balance"),
        (r"\begin{align} x &= 1", "not closed"),
        ("a stray $ sign", "not closed"),
    ],
)
def test_one_bad_display_loses_no_other(document, bad, message):
    found = document(f"\\def\\sq#1{{#1^2}} \\[ p = q \\]\n{bad}\n\n\\[ \\sq x = y \\]")
    assert steps(found)[0][2:] == ("p", "=", "q") and steps(found)[-1][1:] == (4, "x^2", "=", "y")
    assert any(word in str(found.warnings) for word in message.split("|"))


@pytest.mark.parametrize(
    ("preamble", "typed", "expanded"),
    [
        (r"\newcommand{\f}[2][n]{#1+#2}", r"\f{a} \f[m]b", "n+a m+b"),
        (r"\def\f(#1,#2){#2-#1}", r"\f(a,{b})", "{b}-a"),
        (
            r"\let\old\epsilon \let\epsilon\varepsilon \let\varepsilon\old",
            r"\epsilon\varepsilon",
            r"\varepsilon\epsilon",
        ),
        (r"\DeclareMathOperator*{\tr}{tr}", r"\tr A", r"\operatorname*{tr}A"),
        (
            r"\DeclarePairedDelimiter\abs{\lvert}{\rvert}",
            r"\abs*{x}\abs[\big]y",
            r"\left\lvert x\right\rvert\left\lvert y\right\rvert",
        ),
        (
            r"\DeclarePairedDelimiterX\ip[2]{\langle}{\rangle}{#1,#2}",
            r"\ip{a}{b}",
            r"\left\langle a,b\right\rangle",
        ),
        (
            r"\NewDocumentCommand\E{s o m}{E\IfValueT{#2}{_#2}\IfBooleanTF{#1}{(#3)}{[#3]}}",
            r"\E{X}\E*[Y]{Z}",
            "E[X]E_Y(Z)",
        ),
        (r"\makeatletter\def\a{\@ifstar\a@b\a@c}\def\a@b{b}\def\a@c{c}\makeatother", r"\a*\a", "bc"),
        (r"\newif\iflong \longtrue", r"\iflong a\else b\fi\iffalse c\else d\fi", "ad"),
        (r"\def\mk#1{\expandafter\def\csname c#1\endcsname{\mathcal{#1}}}\mk A", r"\cA", r"\mathcal{A}"),
        (
            r"\foreach\x in {A,...,Z}{\expandafter\xdef\csname b\x\endcsname{\noexpand\mathbf{\x}}}",
            r"\bQ",
            r"\mathbf{Q}",
        ),
        (r"\newcommand\n[1][]{\ifthenelse{\equal{#1}{}}{n}{n_#1}}", r"\n+\n[2]", "n+n_2"),
        (r"\def\a{x}\begin{proof}\def\a{y}\end{proof}\providecommand\a{z}", r"\a", "x"),
        (r"\newcommand\R{\ensuremath{\mathbb R}}", r"\R", r"{\mathbb R}"),
    ],
)
def test_macros(document, preamble, typed, expanded):
    assert written(document(f"{preamble}\\[{typed}\\]").formulas[-1].tokens) == expanded


def test_macros_may_open_and_close_displays(document):
    text = (
        "\\def\\be{\\begin{equation}}\\def\\ee{\\end{equation}}\\newenvironment{eq}{\\[}{\\]}\\def\\l{\\le}\n"
    )
    text += "\\be a\n\\l b \\ee\n\\begin{eq} c = d \\end{eq} \\begin{verbatim}\\[ e = f \\]\\end{verbatim} $$g=h$$"
    assert [step[1:] for step in steps(document(text))] == [
        (3, "a", "\\le", "b"),
        (4, "c", "=", "d"),
        (4, "g", "=", "h"),
    ]


@pytest.mark.parametrize(
    ("display", "expected"),
    [
        (r"a &= b \\ &\quad + c \nonumber\\ &\stackrel{(a)}{\le} d \tag{3}.", ["a | = | b + c | \\le | d"]),
        (r"& a \\ &\le b && \text{(Jensen)} \\ &< c \quad \text{by (2)}", ["a | \\le | b | < | c"]),
        (r"a = b, \qquad c = d", ["a | = | b", "c | = | d"]),
        (r"a &= b \\ -c &= d", ["a | = | b", "-c | = | d"]),
        (r"a &= b \\ \intertext{and so} &= c", ["a | = | b | = | c"]),
        (
            r"\begin{split} a ={}& \left( b \right. \\ & \left. + c \right) \end{split}",
            [r"a | = | \left( b \\ & + c \right)"],
        ),
        (
            r"P(X \le 1) \le \sum_{i=1}^n \underbrace{p_i}_{\le 1}",
            [r"P(X \le 1) | \le | \sum_{i=1}^n \underbrace{p_i}_{\le 1}"],
        ),
        (r"f(x) \le 1 \quad \forall x \in [0, 1)", ["f(x) | \\le | 1", "for all: x | \\in | [0, 1)"]),
        (r"a &\le b \qquad (\text{since } x > 0) \\ &= c", ["a | \\le | b | = | c", "since: x | > | 0"]),
        (r"a \le b \text{ if $x \ge 2$}", ["a | \\le | b", "if: x | \\ge | 2"]),
        (r"\text{Var}(X) := \text{total cost}", [r"\text{Var}(X) | := | \text{total cost}"]),
        (r"a = <x, y> \le b", [r"a | = | \langle x, y\rangle | \le | b"]),
        (r"a &= (b \\ &= c", ["a | = | (b | = | c"]),
    ],
)
def test_cutting(document, display, expected):
    def shown(chain):
        parts = [written(chain.sides[0])]
        for link, side in zip(chain.links, chain.sides[1:], strict=True):
            parts += [link.token.text, written(side)]
        return f"{chain.words}: " * chain.aside + " | ".join(parts)

    found = map(shown, chains(document(f"\\[{display}\\]").formulas[0].tokens, "align"))
    assert [text.replace(" ", "") for text in found] == [text.replace(" ", "") for text in expected]


PIECES = r"""{ } $ $$ \[ \] & \\ # #1 % ^ _ ( ) [ ] | , . = < > + - x y 12 \le \in \def \let \a \b \newcommand \input a
\begin \end {align} {proof} {lemma} {array} {cases} {document} \begin{align} \end{align} \begin{proof} \left \right
\text \text{ \quad \stackrel \frac \csname \endcsname \expandafter \ifx \iffalse \ifnum \else \fi \newif \item \section
\label \ref \tag \intertext \NewDocumentCommand \DeclarePairedDelimiterX \newenvironment \ifthenelse \foreach \verb
\not \mathop \forall Let If then \ é ² %boundcheck:""".split()  # noqa: SIM905


@settings(max_examples=400)
@given(st.lists(st.sampled_from([*PIECES, " ", "\n", "\n\n"]), max_size=40))
def test_any_source_is_read_or_refused(tmp_path_factory, pieces):
    text = " ".join(pieces)
    folder = saved(
        tmp_path_factory.getbasetemp(),
        {"a.tex": f"\\[ p = q \\]\n{text}\n\\begin{{align}} {text} \\end{{align}}"},
    )
    paper = Paper(found := read(folder / "a.tex"))
    places = [place for formula in found.formulas for place in paper.places(formula)]
    assert all(1 <= place.token.line <= found.files["a.tex"] for place in places)
    assert all(paper.passage(place) for place in places if place.chain)
    assert places[0].left == "p" or "\\begin {document}" in text
