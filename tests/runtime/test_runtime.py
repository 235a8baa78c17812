import itertools
import os
import stat
import time
from pathlib import Path

import pytest

from boundcheck import BoundcheckError
from boundcheck.runtime.budget import Budget
from boundcheck.runtime.deadline import Deadline, OutOfTime
from boundcheck.runtime.errors import LimitError, did_you_mean
from boundcheck.runtime.files import read_text, require_writable, write_whole
from boundcheck.runtime.workers import Worker, WorkerLost


def test_what_a_part_spends_the_whole_has_spent():
    whole = Budget(100)
    part = whole.part(30)
    part.spend(30)
    with pytest.raises(OutOfTime):
        part.spend(5)
    assert (whole.left, whole.exhausted(), whole.part(1000).left) == (65, False, 65)


def test_a_deadline_cuts_a_budget_short():
    budget = Budget(100, Deadline(1e-9))
    with pytest.raises(OutOfTime):
        for _ in itertools.count():
            budget.spend(0)


@pytest.mark.parametrize("seconds", [0, -1, float("nan")])
def test_a_timeout_must_be_positive(seconds):
    with pytest.raises(BoundcheckError):
        Deadline(seconds)


def test_the_nearest_name():
    assert did_you_mean("Asume", ["assume", "show"]) == " Did you mean 'assume'?"
    assert did_you_mean("x", []) == ""


@pytest.fixture
def worker():
    worker = Worker(memory_bytes=2**30)
    yield worker
    worker.kill()


def test_a_worker_survives_errors_and_printing(worker):
    with pytest.raises(ZeroDivisionError):
        worker.call(divmod, 1, 0)
    with pytest.raises(MemoryError):
        worker.call(bytearray, 2**31)
    assert worker.call(print, "noise") is None
    assert worker.call(os.getpid) != os.getpid()


@pytest.mark.parametrize("seconds", [0, 0.2])
def test_a_worker_that_overruns_is_killed(worker, seconds):
    with pytest.raises(OutOfTime):
        worker.call(time.sleep, 100, seconds=seconds)
    assert not worker.alive


def test_a_worker_that_dies_is_reported(worker):
    with pytest.raises(WorkerLost):
        worker.call(os._exit, 1)


def test_a_worker_is_killed_when_its_caller_stops_listening(worker, tmp_path):
    stream = worker.stream(os.walk, tmp_path)
    assert next(stream) == (str(tmp_path), [], [])
    stream.close()
    assert not worker.alive


def test_an_interrupted_write_leaves_the_old_file_and_no_other(tmp_path, monkeypatch):
    def half(path, data):
        with path.open("wb") as file:
            file.write(data[:2])
        raise KeyboardInterrupt

    (tmp_path / "out").write_text("old")
    monkeypatch.setattr(Path, "write_bytes", half)
    with pytest.raises(KeyboardInterrupt):
        write_whole(tmp_path / "out", "new text")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out", "old")]


def test_writing_keeps_links_and_permissions(tmp_path):
    (tmp_path / "out").touch(0o600)
    (tmp_path / "link").symlink_to("out")
    write_whole(tmp_path / "link", "δ")
    assert (tmp_path / "link").is_symlink()
    assert stat.S_IMODE((tmp_path / "out").stat().st_mode) == 0o600
    assert read_text(tmp_path / "out", max_bytes=9) == "δ"


def test_a_pipe_is_written_to_and_read_within_the_limit():
    reading, writing = os.pipe()
    require_writable(f"/dev/fd/{writing}")
    write_whole(f"/dev/fd/{writing}", "more than nine")
    os.close(writing)
    with pytest.raises(LimitError):
        read_text(f"/dev/fd/{reading}", max_bytes=9)
    os.close(reading)


def test_output_that_is_redirected_to_a_file_is_not_replaced(tmp_path):
    with (tmp_path / "log").open("w") as log:
        print("first", file=log, flush=True)
        write_whole(f"/dev/fd/{log.fileno()}", "second")
    assert (tmp_path / "log").read_text() == "first\nsecond"


@pytest.mark.parametrize("name", [".", "missing/out", "paper.toml/out", "paper.toml"])
def test_an_unwritable_path_is_refused_before_the_work(tmp_path, name):
    (tmp_path / "paper.toml").touch()
    with pytest.raises(BoundcheckError, match="Cannot write"):
        require_writable(tmp_path / name)
