"""What the first release wrote and offered. The other files here were made with it."""

import shutil
import subprocess
import sys
from pathlib import Path

import boundcheck

HERE = Path(__file__).parent


def test_its_script_prints_the_same():
    done = subprocess.run([sys.executable, HERE / "script.py"], capture_output=True, text=True, timeout=300)
    assert (done.stderr, done.stdout) == ("", (HERE / "output.txt").read_text())


def test_its_strategy_is_played(cli):
    outcome = cli("attack", HERE / "strategy.json", "-k", 2, "-n", 3, "-m", 2)
    assert (outcome.code, "5/6" in outcome.out) == (0, True)


def test_its_table_is_resumed_unchanged(tmp_path):
    copy = Path(shutil.copy(HERE / "table.csv", tmp_path))
    assert {each.method for each in boundcheck.optimal("1..2", "2..4", 2, csv=copy).results} == {"file"}
    assert copy.read_text() == (HERE / "table.csv").read_text()
