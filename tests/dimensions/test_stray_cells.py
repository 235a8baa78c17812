"""Tables as pandas and spreadsheets write them."""

import pytest

from boundcheck import BoundcheckError
from boundcheck.papers.learnability import hypothesis_class, read_class

CLEAN = ((0, 1, 1, 0), (1, 1, 0, 0))


def read(tmp_path, text, **options):
    (tmp_path / "t.csv").write_text(text)
    return read_class(tmp_path / "t.csv", rows="points", **options)


@pytest.mark.parametrize(
    "text",
    [
        ",id,a,b\n0,17,0,1\n1,4,1,1\n2,9,1,0\n3,30,0,0\n",
        "Unnamed: 0,image_id,a,b\n0,17,0,1\n1,4,1,1\n2,9,1,0\n3,30,0,0\n",
        "id,a,b\n1,0,1\n2,1,1\n3,1,0\n4,0,0\nTotal,2,2\n",
    ],
)
def test_titled_identifiers_and_totals_are_set_apart(tmp_path, text):
    assert read(tmp_path, text).table == CLEAN


@pytest.mark.parametrize(
    ("text", "flag", "options"),
    [
        ("a,b\n0,1\n1,1\n1,0\n0,0\n2,2\n", "--drop line:6", {"drop": "line:6"}),
        ("a,b,key\n0,1,17\n1,1,4\n1,0,9\n0,0,30\n", "--drop column:3", {"drop": "key"}),
    ],
)
def test_a_doubtful_row_or_column_names_the_flag(tmp_path, text, flag, options):
    with pytest.raises(BoundcheckError, match=flag):
        read(tmp_path, text)
    assert read(tmp_path, text, **options).table == CLEAN
    assert read(tmp_path, text, keep_all=True).table != CLEAN


def test_a_header_that_counts_from_zero_is_not_taken_for_labels(tmp_path):
    with pytest.raises(BoundcheckError, match="--header"):
        read(tmp_path, "0,1,2\n2,2,0\n1,0,0\n1,1,1\n")


def test_short_submissions_are_lined_up_by_their_ids(tmp_path):
    (tmp_path / "a.csv").write_text("ImageId,Label\n1,0\n2,1\n3,1\n4,0\n")
    (tmp_path / "b.csv").write_text("ImageId,Label\n4,0\n2,1\n1,1\n3,0\n")
    assert read_class(tmp_path).table == CLEAN


def test_neighbours_are_names_when_the_keys_are():
    H = hypothesis_class([[0, 1, 0]], point_names=[1, 2, 3], perturbation={"1": [1], "2": [1, 2], "3": [2]})
    assert H.perturbation == ((0,), (0, 1), (1,))
