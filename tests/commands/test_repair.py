import pytest

import boundcheck


@pytest.mark.parametrize(
    ("show", "keys", "wanted"),
    [
        ("2^n >= n^2", {"int": "n", "assume": "n >= 0"}, "n >= 4"),
        ("p*(1-p)^n <= 1/(3n)", {"int": "n", "assume": "n >= 1, 0 <= p <= 1"}, "e in place of 3"),
        ("sum(1/(t*log(t)), t, 2, T) <= log(log(T))", {"int": "T", "assume": "T >= 2"}, "1.08"),
        ("L*eta^2/2 - eta <= -eta/2", {"assume": "L > 0, eta > 0"}, "eta <= 1/L"),
        ("exp(x) > 1 + x", {}, ">="),
    ],
)
def test_the_expected_repair_is_found_and_each_is_proved(show, keys, wanted):
    repairs = boundcheck.repair(show, **keys).repairs
    assert any(wanted in each.text for each in repairs), [each.text for each in repairs]
    results = boundcheck.check_all([dict(each.claim) for each in repairs], timeout=30).results
    assert [result.verdict for result in results] == ["proved"] * len(repairs)


def test_a_true_claim_needs_none(cli):
    outcome = cli("repair", "x^2 >= 0", "--json")
    assert (outcome.code, outcome.json["repairs"]) == (0, [])


def test_the_json_names_the_kind_and_the_claim(cli):
    outcome = cli("repair", "x^2 > 0", "--json")
    first = outcome.json["repairs"][0]
    assert (outcome.code, first["kind"], first["claim"]["show"]) == (0, "strictness", "x^2 >= 0")
