"""Files as people save them, and the `dims` command."""

import json
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from boundcheck import BoundcheckError
from boundcheck.papers.learnability import balls, dims, hypothesis_class, read_class

ROWS = [[0, 0, 1], [0, 1, 1], [1, 0, 2], [1, 1, 0], [2, 1, 0], [0, 2, 2], [1, 1, 1]]
WORDS = [[("cat", "dog", "sea lion")[label] for label in row] for row in ROWS]
MODELS = ["resnet", "vgg", "alexnet", "bert", "forest", "knn", "svm"]


@pytest.fixture
def write(tmp_path):
    def save(name, content):
        (tmp_path / name).write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
        return tmp_path / name

    return save


def rows_of(H):
    return H.as_json()["hypotheses"]


def text_of(rows, delimiter=","):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize("rows", [ROWS, WORDS])
@pytest.mark.parametrize("delimiter", [",", ";", "\t", ", "])
@pytest.mark.parametrize("header", [None, ["x1", "x2", "x3"], ["left", "middle", "right"]])
@pytest.mark.parametrize("names", [None, MODELS, [f"h{i}" for i in range(7)], range(7)])
def test_margins_do_not_change_the_class(write, rows, delimiter, header, names):
    for corner in ("", "model", "Run"):
        table = [[name, *row] for name, row in zip(names, rows, strict=True)] if names else rows
        table = [[corner] * bool(names) + header, *table] if header else table
        H = read_class(write("class.csv", text_of(table, delimiter)))
        assert rows_of(H) == rows
        assert H.point_names == (header and tuple(header))
        assert H.hypothesis_names == (names and tuple(map(str, names)))


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + text_of(ROWS).replace("\n", "\r\n"),
        "\n" + text_of(ROWS).replace("\n", "\n\n,,\n"),
        "Predictions,,\n\n" + text_of(ROWS),
        "# made on Monday, by hand\n" + text_of(ROWS),
        text_of(ROWS).replace("1", "１", 1),
        "sep=;\n" + text_of(ROWS, ";"),
        text_of(ROWS).replace("\n", ",\n"),
        text_of([[f"{label:.18e}" for label in row] for row in ROWS], " "),
        text_of([[f"{label},0" for label in row] for row in ROWS], ";"),
        text_of([[f'"{label}"' for label in row] for row in ROWS]),
        ",0,1,2\n" + text_of([[index, *row] for index, row in enumerate(ROWS)]),
        '"a","b","c"\n' + text_of([[index + 1, *row] for index, row in enumerate(ROWS)]),
    ],
)
def test_untidy_tables(write, text):
    assert rows_of(read_class(write("class.csv", text))) == ROWS


def test_every_format_gives_the_same_class(write, tmp_path):
    np.save(tmp_path / "floats.npy", np.array(ROWS, np.float32))
    np.save(tmp_path / "points.npy", np.array(WORDS).T)
    assert rows_of(read_class(tmp_path / "floats.npy")) == ROWS
    assert dims(tmp_path / "floats.npy").dimensions == dims(ROWS).dimensions
    assert rows_of(read_class(tmp_path / "points.npy", rows="points")) == WORDS
    assert rows_of(read_class(write("t.tsv", text_of(zip(*ROWS, strict=True), "\t")), rows="points")) == ROWS
    for data in (ROWS, {"hypotheses": ROWS}, dict(zip(MODELS, ROWS, strict=True))):
        assert rows_of(read_class(write("class.json", data))) == ROWS


def test_one_file_per_hypothesis(write, tmp_path):
    write("a.json", [0, 1, 1])
    write("b.txt", "1\n1\n0\n")
    write("c.csv", "id,label\nq,0\nr,0\ns,1\n")
    write("d.csv", "id,label\ns,2\nq,1\nr,0\n")
    np.save(tmp_path / "e.npy", np.array([2, 2, 2]))
    H = read_class(tmp_path)
    assert rows_of(H) == [[0, 1, 1], [1, 1, 0], [0, 0, 1], [1, 0, 2], [2, 2, 2]]
    assert (H.hypothesis_names, H.point_names) == (tuple("abcde"), tuple("qrs"))
    write("f.json", [0, 1])
    with pytest.raises(BoundcheckError, match=r"f\.json has 2 points, but .*a\.json has 3"):
        read_class(tmp_path)


def test_two_readings_name_the_flag(write):
    path = write("class.csv", "red,blue\ncat,dog\ndog,dog\n")
    with pytest.raises(BoundcheckError, match="--header or --no-header"):
        read_class(path)
    assert [read_class(path, header=header).hypotheses for header in (True, False)] == [2, 3]
    path = write("class.csv", "0,0,1\n1,1,1\n2,0,0\n")
    with pytest.raises(BoundcheckError, match="--names or --no-names"):
        read_class(path)
    assert [read_class(path, names=names).points for names in (True, False)] == [2, 3]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "0,1,1\n\n1,0\n0,0,0\n", "line 3 has 2 cells, but line 1 has 3"),
        ("a.csv", "0,1,1\n1,,0\n", "line 2, column 2 is empty"),
        ("a.csv", ",1,1\n1,1,0\n1,0,0\n", "line 1, column 1 is empty"),
        ("a.csv", "0,1,1\n1,0,NaN\n", "line 2, column 3 holds 'NaN'"),
        ("a.csv", "0,1\n0.73,0.27\n", "line 2 holds 0.73; a label is"),
        ("a.csv", "0,1\n1,#DIV/0!\n0,0\n", "line 2, column 2 holds '#DIV/0!' among numbers"),
        ("a.csv", "cat,cat\ncat,Cat\ncat,cat\n", "line 2, column 2 holds 'Cat' beside 'cat'"),
        ("a.csv", "0,1,knn\n1,1,svm\n0,0,vgg\n1,0,bert\n", "--drop column:3"),
        ("a.csv", " \n", "is empty"),
        ("a.json", [[0, 1], [0]], "Hypothesis 1 has 1 labels, but hypothesis 0 has 2"),
        ("a.json", [[0, 1], [0, None]], "Hypothesis 1, point 1 has no label"),
        ("a.json", [[0, [1]]], "Hypothesis 0, point 1 holds"),
        ("a.json", [[0, "0"]], "Write them alike"),
        ("a.json", "[[1e999999999]]", "Hypothesis 0, point 0 holds"),
        ("a.json", {"hypotheses": []}, "no hypotheses"),
        ("a.json", {"hypotheses": [[0, 1]], "perturbation": [[0], []]}, "list of point 1 is empty"),
        ("a.json", {"hypotheses": [[0, 1]], "perturbation": [[0], [2]]}, "point 1 holds 2, out of the range"),
        ("a.json", {"hypotheses": [[0, 1]], "perturbation": [[-1], [1]]}, "point 0 holds -1"),
        ("a.json", {"hypotheses": [[0, 1]], "perturbation": [[0]]}, "1 neighbour lists, but there are 2"),
        ("a.json", {"hypotheses": [[0, 1]], "pertubation": []}, 'Did you mean "perturbation"'),
        ("a.json", {"hypotheses": [[0, 1]], "version": 2}, "version 1"),
        ("a.json", '{"a": [0], "a": [1]}', "occurs twice"),
        ("a.json", "[[0, 1],\n[1 1]]", "line 2 column 4"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.json", '"text"', "must hold a list"),
        ("a.npy", "0,1", "not an NPY array"),
        ("a.xlsx", "PK", "Save it as CSV"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_files_are_refused_with_the_place(write, cli, name, content, message):
    outcome = cli("dims", write(name, content), "--json")
    assert outcome.code == 2
    assert message in outcome.json["error"]


def test_a_pickle_is_never_loaded(tmp_path):
    np.save(tmp_path / "objects.npy", np.array([[0, None]], object))
    with pytest.raises(BoundcheckError, match="not an NPY array"):
        read_class(tmp_path / "objects.npy")


def test_neighbours_by_name():
    H = hypothesis_class([[0, 1]], point_names="pq", perturbation={"q": ["q", "p"], "p": [0]})
    assert H.perturbation == ((0,), (0, 1))


@given(
    st.lists(st.tuples(st.integers(-5, 5), st.integers(-5, 5), st.integers(-1, 1)), min_size=1, max_size=8),
    st.integers(0, 6),
    st.sampled_from([1, 2, 3, 32, "inf"]),
    st.sampled_from([Fraction(0), Fraction(1, 10**30)]),
)
def test_balls_follow_the_definition_even_at_their_edge(triples, radius, norm, nudge):
    points = [(a + c * nudge, Fraction(b)) for a, b, c in triples]

    def within(p, q):
        gaps = [abs(a - b) for a, b in zip(p, q, strict=True)]
        return max(gaps) <= radius if norm == "inf" else sum(gap**norm for gap in gaps) <= radius**norm

    expected = tuple(tuple(z for z, q in enumerate(points) if within(p, q)) for p in points)
    assert balls(points, radius=radius, norm=norm) == expected


def test_radius_is_compared_exactly(write, tmp_path):
    """In floats 0.4 − 0.1 exceeds 0.3."""
    path = write(
        "class.json", '{"hypotheses": [[0, 1, 1]], "coordinates": [0.1, 0.4, 0.70000000000000000001]}'
    )
    assert read_class(path, radius="0.3").perturbation == ((0, 1), (0, 1), (2,))
    np.save(tmp_path / "xy.npy", np.array([[0, 0], [0.3, 0.4], [0.6, 0.9]], np.float32))
    for coordinates in (write("xy.csv", "name;x;y\na;0;0\nb;0,3;2/5\nc;0,6;0,9\n"), tmp_path / "xy.npy"):
        assert read_class(path, coordinates=coordinates, radius=0.5).perturbation == ((0, 1), (0, 1), (2,))
        assert read_class(path, coordinates=coordinates, radius=0.5, norm=1).perturbation == (
            (0,),
            (1,),
            (2,),
        )


def test_the_json_report(write, cli):
    square = write("square.csv", "0,0\n0,1\n1,0\n1,1\n")
    assert list(cli("dims", square, "--json").json["dimensions"]) == ["vc", "graph", "natarajan"]
    outcome = cli(
        "dims", square, "--perturbation", write("u.json", [[0], [0, 1]]), "--only", "graph,an", "--json"
    )
    assert (outcome.code, outcome.json["hypotheses"], outcome.json["points"]) == (0, 4, 2)
    fields = ("low", "high", "points", "labels", "basis")
    found = {name: [entry[field] for field in fields] for name, entry in outcome.json["dimensions"].items()}
    assert found == {"graph": [2, 2, [0, 1], [0, 0], "counting"], "an": [1, 1, [0], [[0, 1]], "search"]}


def test_an_interval_exits_3(tmp_path, cli):
    np.save(tmp_path / "hard.npy", np.random.default_rng(0).integers(0, 2, size=(2000, 100)))
    outcome = cli("dims", tmp_path / "hard.npy", "--timeout", 0.3)
    assert outcome.code == 3
    assert "Stopped at the timeout" in outcome.out


def test_labels_reach_the_terminal_as_text(write, cli):
    outcome = cli("dims", write("class.json", [["[bold]\x1b[2J"], ["b"]]))
    assert "Read 2 hypotheses on 1 point" in outcome.out
    assert "[bold]\\x1b[2J" in outcome.out
    assert "\x1b" not in outcome.out
