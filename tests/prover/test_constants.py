"""Unnamed constants: a dropped factor is refuted by a family of points, and its certificate replays."""

import pytest

import boundcheck


@pytest.mark.parametrize(
    ("false", "true", "keys"),
    [
        ("sum(1/i, i, 1, n) <~ 1", "sum(1/i, i, 1, n) <~ log(n)", {"int": "n", "assume": "n >= 2"}),
        ("integral(1/x, x, d, 1) <~ 1", "integral(1/x, x, d, 1) <~ 1/d", {"assume": "0 < d < 1"}),
        (
            "sum(t*g^t, t, 0, inf) <~ 1/(1 - g)",
            "sum(t*g^t, t, 0, inf) <~ 1/(1 - g)^2",
            {"assume": "0 < g < 1"},
        ),
        ("exp(x) == 1 + x + O(abs(x)^3)", "exp(x) == 1 + x + O(x^2)", {"small": "x"}),
    ],
)
def test_a_wrong_order_is_refuted_and_the_right_one_proved(tmp_path, false, true, keys):
    results = boundcheck.check_all([{"show": false, **keys}, {"show": true, **keys}], timeout=30)
    assert [each.verdict for each in results.results] == ["refuted", "proved"]
    assert results.results[1].constants
    (file := tmp_path / "proof.json").write_text(results.certificate(), encoding="utf-8")
    assert boundcheck.verify(file).valid
