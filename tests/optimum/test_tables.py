"""The command and its function: ranges, CSV files, limits, and being stopped."""

import csv
import json
import signal
import subprocess
import sys
import time
from fractions import Fraction

import psutil
import pytest

import boundcheck
from boundcheck.papers.overfitting.optimum import optimal, optimal_value
from boundcheck.papers.overfitting.optimum.brackets import bracketed
from boundcheck.papers.overfitting.optimum.instance import Instance
from boundcheck.runtime.errors import BoundcheckError, LimitError

HEADER = "k,n,m,abstain,adaptive,low,high,decimal\n"
ROW = "2,3,2,0,1,5/6,5/6,0.833333333333\n"


def start(*arguments):
    command = [sys.executable, "-m", "boundcheck", "optimal", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def wait_until(condition):
    end = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.02)


def rows_of(file):
    with file.open() as text:
        return list(csv.DictReader(text))


def test_one_value(cli):
    outcome = cli("optimal", "-k", 2, "-n", 3, "-m", 2, "--json")
    assert outcome.code == 0
    assert outcome.json["results"][0].items() >= {"k": 2, "n": 3, "m": 2, "low": "5/6", "high": "5/6"}.items()
    assert cli("optimal", "-k", 2, "-n", 3, "-m", 2).out == "h(2, 3, 2) = 5/6 ≈ 0.833333333\n"
    assert boundcheck.optimal(2, 3, 2, abstain=True).value == 1


def test_ranges_give_a_sorted_table_without_repeats():
    table = optimal("2, 1..2", range(3, 5), [3, 2])
    assert [(row.k, row.n, row.m) for row in table] == [
        (k, n, m) for k in (1, 2) for n in (3, 4) for m in (2, 3)
    ]
    assert table.complete
    assert table[2, 4, 3].value == Fraction(103, 162)
    with pytest.raises(BoundcheckError, match="8 results"):
        _ = table.value


def test_workers_give_the_values_of_this_process():
    seen = []
    table = optimal("3..5", "9..10", 2, jobs=2, progress=lambda done, total: seen.append((done, total)))
    assert [row.value for row in table] == [optimal_value(row.k, row.n, row.m) for row in table]
    assert seen == sorted(seen) and seen[-1] == (6, 6)


def test_fractions_of_any_length(cli, tmp_path):
    flags = "optimal", "-k", 1, "-n", 250_000, "-m", 3, "--csv", tmp_path / "h.csv"
    assert "digits" in cli(*flags).out
    (resumed,) = cli(*flags, "--json").json["results"]
    assert resumed["method"] == "file" and len(resumed["low"]) > 200_000
    assert len(repr(optimal(1, 20_000, 3))) > 4300


def test_tiny_cases_load_no_compiler():
    code = (
        "import sys, boundcheck, psutil\n"
        "assert boundcheck.optimal('0..2', '1..3', '2,3', strategy=True, progress=lambda *_: "
        "psutil.Process().children() and sys.exit('a worker was started')).complete\n"
        "assert 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("-k", "two"), "must look like"),
        (("-k", "-1"), "at least 0"),
        (("-n", "8..1"), "Did you mean 1..8"),
        (("-n", "5,10,000"), "thousands"),
        (("-n", "1..999999999"), "at most 100,000"),
        (("-n", "9" * 20), "at most 1,000,000,000"),
        (("-m", "1"), "at least 2"),
        (("--jobs", 0), "jobs must be"),
        (("--memory", "nan"), "memory is in GiB"),
        (("--timeout", 0), "timeout must be"),
        (("-n", "1..2", "--tree"), "one size"),
        (("-k", 9, "-n", 60, "--tree"), "could be too large"),
        (("--csv", "no/such/folder/h.csv"), "Cannot write"),
        (("--strategy", "no/such/folder/h.json"), "Cannot write"),
    ],
)
def test_bad_input(cli, flags, message):
    outcome = cli("optimal", "-k", 2, "-n", 3, "-m", 2, *flags, "--json")
    assert outcome.code == 2
    assert message in outcome.json["error"]


@pytest.mark.parametrize(
    ("sizes", "options", "reason"),
    [
        ((9, 60, 10), {}, "too large"),
        ((1000, 10**9, 10**9), {"adaptive": False}, "too large"),
        ((3, 60, 10), {"timeout": 0.3}, "timeout"),
        ((3, 260, 2), {"memory": 0.75}, "memory"),
        # No compiled method takes these two.
        ((2, 2100, 2), {"timeout": 1}, "timeout"),
        ((9, 2, 1000), {"adaptive": False, "timeout": 0.3}, "timeout"),
    ],
)
def test_an_unfinished_size_is_an_interval(sizes, options, reason):
    (result,) = optimal(*sizes, **options)
    assert result.stopped == reason
    assert Fraction(1, result.m) <= result.low < result.high < 1
    with pytest.raises(LimitError, match=reason):
        _ = result.value


def test_intervals_hold_the_true_value():
    problems = [
        Instance(k, n, m, *rules)
        for k, n, m in [(2, 9, 2), (3, 4, 5), (4, 4, 2)]
        for rules in [(False, False), (False, True), (True, True)]
    ]
    for result in bracketed(problems, []):
        h = optimal_value(result.k, result.n, result.m, abstain=result.abstain, adaptive=result.adaptive)
        assert result.low <= h <= result.high


def test_a_perfect_attack_with_fewer_queries_settles_a_size_that_is_too_large():
    (result,) = optimal(7, 8, 2, abstain=True, adaptive=False)
    assert (result.value, result.stopped, result.method) == (1, None, "bounds")


def test_related_results_narrow_an_interval():
    known = optimal("2..3", 4, 4, abstain=True)
    wider, narrower = bracketed([Instance(4, 4, 4, True), Instance(3, 4, 4)], known)
    assert wider.low == narrower.high == known[3, 4, 4].value


def test_one_worker_searches_by_sets_under_changing_rules():
    assert optimal(5, 4, "4..6", jobs=1, memory=1).complete


def test_ctrl_c_gives_an_interval_and_leaves_no_worker():
    with start("-k", "1,3", "-n", 70, "-m", 3, "--json") as command:
        wait_until(psutil.Process(command.pid).children)
        time.sleep(0.5)
        workers = psutil.Process(command.pid).children()
        command.send_signal(signal.SIGINT)
        out, err = command.communicate(timeout=60)
    assert (command.returncode, err) == (3, "")
    assert [result["stopped"] for result in json.loads(out)["results"]] == [None, "interrupted"]
    assert not any(worker.is_running() for worker in workers)


def test_a_rerun_after_a_kill_loses_and_repeats_nothing(cli, tmp_path):
    file = tmp_path / "h.csv"
    flags = "-k", 2, "-n", "1..70", "-m", "2,3", "--csv", file
    with start(*flags) as command:
        wait_until(lambda: file.exists() and file.read_text().count("\n") > 5)
        command.kill()
    before = file.read_text()
    assert before.count("\n") < 141
    results = cli("optimal", *flags, "--json").json["results"]
    assert file.read_text().startswith(before)
    assert sum(result["method"] == "file" for result in results) == before.count("\n") - 1
    assert sorted((int(row["n"]), int(row["m"]), row["low"]) for row in rows_of(file)) == [
        (result["n"], result["m"], result["low"]) for result in results
    ]


@pytest.mark.parametrize("length", range(len(ROW)))
def test_a_row_that_was_cut_short_is_computed_again(tmp_path, length):
    file = tmp_path / "h.csv"
    file.write_text(HEADER + ROW[:length])
    assert optimal(2, 3, 2, csv=file).value == Fraction(5, 6)
    assert file.read_text() == HEADER + ROW


def test_an_interval_is_replaced_and_other_rows_stay(tmp_path):
    file = tmp_path / "h.csv"
    other = "2,3,2,1,1,1,1,1.00000000000\n"
    file.write_text(HEADER + "2,3,2,0,1,3/4,1,\n" + other)
    optimal(2, 3, 2, csv=file)
    assert file.read_text() == HEADER + ROW + other


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + (HEADER + ROW).replace("\n", "\r\n"),
        (HEADER + ROW).replace(",", ";").replace(".", ","),
        "My table,,\n\n" + HEADER.upper() + ",,,\n" + ROW,
        '"n"\t"k"\tm\tnote\tlow\thigh\tadaptive\tabstain\n3\t2\t2\tseen\t"5/6"\t5/6\tTRUE\tFALSE',
        'note,k,n,m,abstain,adaptive,low,high\n"small, but sharp",2,3,2,0,1,5/6,5/6\n',
    ],
)
def test_a_file_as_spreadsheets_save_it(tmp_path, text):
    file = tmp_path / "h.csv"
    file.write_bytes(text.encode())
    assert [row.method for row in optimal(2, "3..4", 2, csv=file)] == ["file", "types"]
    assert [(row.method, row.value) for row in optimal(2, "3..4", 2, csv=file)] == [
        ("file", Fraction(5, 6)),
        ("file", Fraction(13, 16)),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,score\nalexnet,0.8\n", "not a table from"),
        (HEADER + ROW.replace("5/6", "6-May"), "line 2.*date"),
        (HEADER + ROW.replace("5/6", "5/7"), "cannot be 5/7"),
        (HEADER + ROW.replace("5/6", "7/6"), "between 1/2 and 1"),
        (HEADER + ROW + ROW.replace("5/6", "3/4"), "line 3.*another value"),
        (HEADER + "2,3\n" + ROW, "line 2"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_left_alone(tmp_path, text, message):
    file = tmp_path / "h.csv"
    file.write_text(text)
    with pytest.raises(BoundcheckError, match=message):
        optimal(2, 3, 2, csv=file)
    assert file.read_text() == text
