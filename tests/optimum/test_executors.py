"""Local processes and a Dask cluster, which these tests start on loopback, behave alike."""

import os
import signal
import sys
import time
from contextlib import closing
from fractions import Fraction
from functools import partial

import psutil
import pytest
from distributed import LocalCluster

from boundcheck.papers.overfitting.optimum import optimal, optimal_value
from boundcheck.runtime.deadline import Deadline, OutOfTime
from boundcheck.runtime.errors import BoundcheckError
from boundcheck.runtime.executors import gather, open_executor
from boundcheck.runtime.workers import WorkerLost


@pytest.fixture(scope="module")
def cluster():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(
        **options, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}, silence_logs=50
    ) as started:
        yield started


@pytest.fixture(params=["local", "dask"])
def opened(request):
    address = request.getfixturevalue("cluster").scheduler_address if request.param == "dask" else None
    return lambda seconds=None: open_executor(2, address, Deadline(seconds), 2**30)


def test_results_errors_and_the_memory_limit(opened):
    with opened() as executor:
        assert executor.slots == 2
        assert gather(executor, [partial(pow, 2, power) for power in range(5)]) == [1, 2, 4, 8, 16]
        assert len(set(gather(executor, [partial(os.urandom, 8)] * 3))) == 3
        with pytest.raises(ZeroDivisionError):
            gather(executor, [partial(divmod, 1, 0)])
        with pytest.raises(MemoryError):
            gather(executor, [partial(bytearray, 2**31)])
        with pytest.raises(WorkerLost):
            gather(executor, [partial(os._exit, 1)])
        (child,) = gather(executor, [os.getpid])
    assert not psutil.pid_exists(child)


def test_a_call_is_stopped_when_nobody_listens(opened):
    with opened() as executor:
        (child,) = gather(executor, [os.getpid])
        with closing(
            executor.run([partial(time.sleep, 600), os.getpid, partial(time.sleep, 600)])
        ) as results:
            assert next(results)[0] == 1
        assert not psutil.pid_exists(child)
        assert gather(executor, [partial(abs, -1)]) == [1]


def test_the_deadline(opened):
    with opened(0.5) as executor, pytest.raises(OutOfTime):
        gather(executor, [partial(time.sleep, 600)])


def test_a_killed_process_is_replaced(opened):
    with opened() as executor:
        (child,) = gather(executor, [os.getpid])
        os.kill(child, signal.SIGKILL)
        assert gather(executor, [partial(abs, -1)] * 2) == [1, 1]


def test_one_size_is_spread_over_the_cluster(cluster, cli):
    for k, n, m, flags in [(3, 26, 10, ()), (4, 7, 2, ("--abstain",))]:
        sizes = "-k", k, "-n", n, "-m", m
        (result,) = cli("optimal", *sizes, *flags, "--scheduler", cluster.scheduler_address, "--json").json[
            "results"
        ]
        assert (
            Fraction(result["low"]) == Fraction(result["high"]) == optimal_value(k, n, m, abstain=bool(flags))
        )


def test_a_table_survives_a_killed_cluster_worker(cluster, tmp_path):
    killed = []

    def kill_in_the_middle(done, total):
        if done >= total // 3 and not killed:
            killed.append(cluster.workers[0].pid)
            os.kill(killed[0], signal.SIGKILL)

    file = tmp_path / "h.csv"
    table = optimal(
        3, "8..19", "2,3", scheduler=cluster.scheduler_address, csv=file, progress=kill_in_the_middle
    )
    assert killed
    assert [row.value for row in table] == [optimal_value(3, row.n, row.m) for row in table]
    assert file.read_text().count("\n") == 1 + len(table)


def test_without_dask_the_message_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(BoundcheckError, match="pip install distributed"):
        optimal(2, 3, 2, scheduler="unused")


def test_an_address_that_cannot_be_used():
    with pytest.raises(BoundcheckError, match="Cannot reach"):
        optimal(2, 3, 2, scheduler="nonsense://")
