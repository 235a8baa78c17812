"""The installed command, as a process: start-up, monstrous input, Ctrl-C and closed pipes."""

import contextlib
import json
import os
import re
import shlex
import signal
import subprocess
import sys
import time

import psutil
import pytest

COMMANDS = ["check", "audit", "sharpen", "verify", "bounds", "attack", "optimal", "dims", "budget"]
BOUNDCHECK = [sys.executable, "-m", "boundcheck"]


def test_help_and_version_load_no_heavy_library():
    lines = [["--version"], ["--help"], *([name, "--help"] for name in COMMANDS)]
    script = (
        "import sys\nfrom boundcheck.cli.app import run\n"
        f"assert [run(line) for line in {lines}] == {[0] * len(lines)}\n"
        "print(sorted({'sympy', 'z3', 'numba', 'numpy', 'matplotlib'} & set(sys.modules)))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout.splitlines()[-1] == "[]"


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_an_example_with_real_flags(cli, name):
    text = cli(name, "--help").out
    example = re.search(rf"Example: boundcheck {name} (.*?)\n\n", text, re.DOTALL)
    flags = [word for word in shlex.split(example[1]) if re.fullmatch(r"--?[a-z-]+", word)]
    assert all(re.search(rf"^ +{flag}\b", text.partition("Options:")[2], re.MULTILINE) for flag in flags)


@pytest.mark.parametrize(
    ("claim", "verdicts"),
    [
        ("9^9^9^9 > 5", {"proved", "unknown"}),
        ("9^9^9^9 < 5", {"refuted", "unknown"}),
        ("floor(9^9^9/2) < 0", {"refuted", "unknown"}),
        ("factorial(10^30) > 1", {"proved"}),
        ("factorial(factorial(10^30)) < 1", {"refuted", "unknown"}),
        ("sum(i, i, 1, 10^15) > 10^29", {"proved"}),
        ("sum(log(i + sqrt(i)), i, 1, 10^15) < 1", {"refuted", "unknown"}),
        ("(x + y + z + 1)^(10^9) >= 0", {"proved", "unknown"}),
        ("h(9, 60, 10) < 1/2", {"proved", "refuted", "unknown"}),
    ],
)
def test_a_monster_gets_an_honest_verdict(cli, claim, verdicts):
    (result,) = cli("check", claim, "--timeout", 2, "--json").json["results"]
    assert result["verdict"] in verdicts
    assert "fault" not in result["detail"] and "crashed" not in result["detail"]


def test_20_000_brackets_are_refused(cli):
    outcome = cli("check", "(" * 20_000 + "1" + ")" * 20_000 + " > 0")
    assert (outcome.code, outcome.out) == (2, "")
    assert "nested brackets" in outcome.err


def test_an_optimum_out_of_reach_is_an_interval(cli):
    outcome = cli("optimal", "-k", 9, "-n", 60, "-m", 10, "--timeout", 2, "--json")
    (result,) = outcome.json["results"]
    assert outcome.code == 3
    assert result["low"] != result["high"]


SLOW = """
[[claim]]
id = "slow"
show = "sum(sum(sqrt(i + j), i, 1, 10^4), j, 1, 10^4) > 9^9"
"""


def busy_workers(process):
    """Its children, once one of them is past its start-up."""
    while process.poll() is None:
        children = psutil.Process(process.pid).children(recursive=True)
        with contextlib.suppress(psutil.NoSuchProcess):
            if any(child.cpu_times().user > 1.5 for child in children):
                return children
        time.sleep(0.05)
    pytest.fail("the command ended before it could be stopped")


def all_end(children):
    deadline = time.monotonic() + 30
    for child in children:
        with contextlib.suppress(psutil.NoSuchProcess):
            while child.status() != psutil.STATUS_ZOMBIE:
                if time.monotonic() > deadline:
                    return False
                time.sleep(0.05)
    return True


@pytest.fixture
def slow_check(tmp_path):
    (tmp_path / "slow.toml").write_text(SLOW)
    process = subprocess.Popen(
        [*BOUNDCHECK, "check", "slow.toml", "--timeout", "1000", "--json", "--html", "page.html"],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    )
    yield process
    process.kill()
    process.communicate()


def test_ctrl_c_keeps_the_results_and_leaves_no_worker(slow_check, tmp_path):
    children = busy_workers(slow_check)
    os.killpg(slow_check.pid, signal.SIGINT)
    out, err = slow_check.communicate(timeout=60)
    assert (slow_check.returncode, err) == (3, "")
    assert json.loads(out)["results"][0]["verdict"] == "unknown"
    assert (tmp_path / "page.html").read_text().rstrip().endswith("</html>")
    assert all_end(children)


def test_a_killed_command_leaves_no_worker_and_no_half_written_file(slow_check, tmp_path):
    children = busy_workers(slow_check)
    slow_check.kill()
    assert all_end(children)
    assert [path.name for path in tmp_path.iterdir()] == ["slow.toml"]


@pytest.mark.parametrize(
    "line", ["--help", "bounds -k 2 -n 8 -m 2", "bounds -k 2 -n 8 -m 2 --json", "bounds --json"]
)
def test_a_closed_pipe_is_no_error_message_and_no_verdict(line):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*BOUNDCHECK, *line.split()], stdout=writing, stderr=subprocess.PIPE, text=True)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, "")
