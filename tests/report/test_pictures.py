import json

import pytest

import boundcheck


def curves(axes):
    """Each labelled curve, with its x rounded."""
    return {line.get_label(): {round(x, 6): y for x, y in line.get_xydata()} for line in axes.lines}


def test_a_refuted_claim_has_both_sides_and_its_witness():
    sides, gap = boundcheck.plot(boundcheck.check("2^n >= n^2", int="n", assume="0 <= n <= 9")).axes
    assert curves(sides)["left: 2^n"] == pytest.approx({n: 2**n for n in range(10)})
    assert curves(sides)["right: n^2"] == pytest.approx({n: n**2 for n in range(10)})
    assert list(curves(gap)["witness"]) == [3]
    (failing,) = gap.patches
    assert (failing.get_x(), failing.get_width()) == pytest.approx((2.5, 1))


def test_numbers_beyond_floats_are_drawn_by_their_logarithms():
    result = boundcheck.check(
        "x^2 >= 1e-1000", assume="1e-600 <= x <= 1e-400", hint={"x": "1e-550"}, timeout=3
    )
    left = curves(boundcheck.plot(result).axes[0])["left: x^2"]
    assert len(left) > 20
    assert all(-600.1 < x < -399.9 and y == pytest.approx(2 * x) for x, y in left.items())


def test_the_optimum_lies_between_the_curves_of_the_bounds():
    drawn = curves(boundcheck.plot(boundcheck.bounds(2, 3, 2)).axes[0])
    assert drawn["optimum h, exactly"][2] == pytest.approx(5 / 6 - 1 / 2)
    for k, optimum in drawn["optimum h, exactly"].items():
        assert drawn["≥ Algorithm 2"].get(k, 0) <= optimum <= drawn["≤ Tail bound"][k]


def test_bounds_that_are_not_proved_are_marked():
    axes = boundcheck.plot(boundcheck.bounds(50, 2, 2), against="n").axes[0]
    assert {line.get_linestyle() for line in axes.lines if "refuted" in line.get_label()} == {":"}


def test_optima_are_drawn_against_the_size_that_varies():
    axes = boundcheck.plot(boundcheck.optimal(1, "1..3", 2)).axes[0]
    assert curves(axes)["h at k = 1, m = 2"] == {1: 1, 2: 0.75, 3: 0.75}


def test_a_shattered_table_keeps_labels_as_text(cli, tmp_path):
    labels = [r"$\oops$", "<b>狗"]
    (tmp_path / "H.json").write_text(json.dumps({"hypotheses": [[a, b] for a in labels for b in labels]}))
    outcome = cli("dims", tmp_path / "H.json", "--only", "graph", "--plot", tmp_path / "H.svg")
    assert (outcome.code, outcome.err) == (0, "")
    assert "<b>" not in (tmp_path / "H.svg").read_text()


@pytest.mark.parametrize(
    ("line", "name", "start"),
    [
        ("bounds -k 1 -n 2 -m 2", "a.png", b"\x89PNG"),
        ("optimal -k 1 -n 2 -m 2 --against n", "a.PDF", b"%PDF"),
        ("check 1<2 1/0<1 x+", "a.svg", b"<?xml"),
    ],
)
def test_each_format_is_written_beside_the_json(cli, tmp_path, line, name, start):
    assert cli(*line.split(), "--json", "--plot", tmp_path / name).json
    assert (tmp_path / name).read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--plot a.jpg", ".png, .svg or .pdf"),
        ("--plot no/a.png", "Cannot write"),
        ("--against n", "Add --plot"),
    ],
)
def test_a_picture_that_cannot_be_made_is_refused_before_the_work(cli, tmp_path, monkeypatch, flags, words):
    monkeypatch.chdir(tmp_path)
    outcome = cli("bounds", "-k", 1, "-n", 2, "-m", 2, *flags.split())
    assert (outcome.code, outcome.out) == (2, "")
    assert words in outcome.err


@pytest.mark.parametrize(
    "show", ["sum(1/i, i, 1, n) <~ log(n)", "n*log(n) <~ n", "sum(a_i, i, 1, n)^2 <= n*sum(a_i^2, i, 1, n)"]
)
def test_unnamed_constants_and_sequences_are_drawn_too(show):
    axes = boundcheck.plot(boundcheck.check(show, int="n", assume="n >= 2", timeout=30)).axes[0]
    assert [len(line.get_xdata()) > 10 for line in axes.lines[:2]] == [True, True]
