"""Fuzzing the certificate reader: whatever is damaged, it refuses or it finds what is true."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import boundcheck
from boundcheck.kernel.certificates import read_certificate, replay
from boundcheck.kernel.recording import steps_in
from boundcheck.runtime.deadline import Deadline, OutOfTime

CLAIMS = [
    ({"show": "x^2 >= x", "assume": "x > 0"}, "x^2 + 1 >= x"),
    ({"show": "2^n >= n^2", "int": "n", "assume": "4 <= n <= 9"}, "2^n > n^2"),
    ({"show": "log(x) <= x - 1", "assume": "x > 0"}, "log(x) < x - 1"),
    ({"show": "abs(x + y) <= abs(x) + abs(y)"}, "abs(x + y) >= abs(x) + abs(y)"),
    ({"show": "exp(x) >= 1 + x + x^2/2", "assume": "x >= 0"}, "exp(x) >= 1 + x + x^2"),
    ({"show": "2^n >= n + 1", "int": "n", "assume": "n >= 0"}, "2^n >= n + 2"),
    ({"show": "vc(H) <= 1", "classes": "H: points=2, labels=2"}, "vc(H) <= 2"),
]
"""A claim, and a `show` that gets the opposite verdict."""

JUNK = [
    None,
    True,
    0,
    -1,
    10**30,
    1.5,
    "",
    "x",
    "n",
    "0",
    "1/0",
    "9^9^9^9",
    "x >",
    "\ud800",
    [],
    [[]],
    {},
    {"x": "0"},
]


@pytest.fixture(scope="module")
def certificates():
    results = boundcheck.check_all([table for table, _ in CLAIMS], timeout=60).results
    return [json.loads(result.certificate()) for result in results]


def places(node):
    """Every container in a JSON document, with each of its keys."""
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


def damage(data, node):
    spots = list(places(node))
    if spots:
        holder, key = data.draw(st.sampled_from(spots))
        if data.draw(st.integers(0, 4)) == 0:
            del holder[key]
        else:
            parts = [other[name] for other, name in spots]
            holder[key] = json.loads(json.dumps(data.draw(st.sampled_from(JUNK) | st.sampled_from(parts))))


def findings(document):
    try:
        entries = read_certificate(json.dumps(document))
        return [found for entry in entries if (found := replay(entry, Deadline(1)).finding)]
    except (boundcheck.BoundcheckError, OutOfTime):
        return []


@settings(max_examples=400)
@given(st.data())
def test_a_damaged_certificate_is_read_or_refused(certificates, data):
    original = data.draw(st.sampled_from(certificates))
    document = json.loads(json.dumps(original))
    damage(data, document)
    assert all(found.verdict == original["entries"][0]["verdict"] for found in findings(document))


@settings(max_examples=400)
@given(st.data(), st.integers(0, len(CLAIMS) - 1), st.integers(0, 2))
def test_no_damage_makes_the_evidence_fit_the_opposite_claim(certificates, data, place, times):
    document = json.loads(json.dumps(certificates[place]))
    document["entries"][0]["claim"]["show"] = CLAIMS[place][1]
    document["format"] = 1  # the recorded goals would give it away before any rule is applied
    for step in steps_in(document):
        del step["goal"]
    for _ in range(times):
        damage(data, document["entries"][0]["evidence"])
    assert findings(document) == []


@pytest.mark.parametrize(
    "text", ["", "[]", "{", "[" * 100_000, "9" * 5000, '{"kind": "boundcheck certificate"}'], ids=len
)
def test_what_is_no_certificate_is_refused(cli, tmp_path, text):
    (tmp_path / "proof.json").write_text(text)
    assert cli("verify", tmp_path / "proof.json", "--json").code == 2
