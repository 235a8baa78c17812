"""Closed pipes, runs that share a file, and threads."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import flint
import pytest

import boundcheck
from boundcheck.papers.overfitting.optimum.instance import Instance
from boundcheck.papers.overfitting.optimum.ledger import Ledger
from boundcheck.papers.overfitting.optimum.results import Optimum


@pytest.mark.parametrize("ending", ["| true", ">&-"])
def test_a_certificate_is_written_though_nobody_reads_the_output(tmp_path, ending):
    line = f"'{sys.executable}' -m boundcheck check 'x^2 >= 0' --certificate c.json {ending}"
    done = subprocess.run(["bash", "-c", line], cwd=tmp_path, capture_output=True, text=True, timeout=100)
    assert (done.returncode, done.stderr) == (0, "")
    assert boundcheck.verify(tmp_path / "c.json").valid


def row(n, low, high):
    return Optimum.of(Instance.checked(1, n, 2, False, True), Fraction(low), Fraction(high), "file")


def test_two_runs_keep_each_other_s_rows_and_the_user_s_cells(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text('k,n,m,abstain,adaptive,low,high,decimal,mine\n1,2,2,0,1,1/2,1,,"a, b",more\n')
    one, other = Ledger(path), Ledger(path)
    one.record([row(1, 1, 1)])
    other.record([row(2, "3/4", "3/4")])
    one.record([row(2, "1/2", 1), row(3, "3/4", "3/4")])
    assert {problem.n: each.low for problem, each in Ledger(path).rows.items()} == {1: 1, 2: 0.75, 3: 0.75}
    assert path.read_text().splitlines()[1].endswith('"a, b",more')


def test_threads_leave_arb_s_precision_alone():
    before = flint.ctx.prec
    with ThreadPoolExecutor(4) as threads:
        results = list(threads.map(lambda _: repr(boundcheck.bounds(20, 2000, 3)), range(8)))
    assert (len(set(results)), flint.ctx.prec) == (1, before)
