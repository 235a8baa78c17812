"""Another package adds a function, and the core knows no paper."""

import json
import os
import subprocess
import sys

import boundcheck

TOY = """
from boundcheck.plugins import Function, Kind, Plugin

PLUGIN = Plugin(functions=[Function("ones", {"n": Kind.INTEGER}, Kind.INTEGER, lambda n: n.bit_count())])
"""


def test_an_installed_plug_in_adds_a_function(tmp_path):
    (tmp_path / "toy.py").write_text(TOY)
    (info := tmp_path / "toy-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: toy\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[boundcheck.plugins]\ntoy = toy:PLUGIN\n")
    done = subprocess.run(
        [
            sys.executable,
            "-m",
            "boundcheck",
            "check",
            "ones(n) <= 2",
            "--int",
            "n",
            "--assume",
            "n >= 0",
            "--json",
        ],
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        timeout=100,
    )
    (result,) = json.loads(done.stdout)["results"]
    assert result["witness"] == {"n": "7"}
    assert "function:ones" in result["trusts"]


def test_replaying_a_numeric_certificate_loads_no_paper_and_no_search(tmp_path):
    (tmp_path / "c.json").write_text(boundcheck.check("log(1 + x) <= x", assume="x > -1").certificate())
    code = """
import sys
from boundcheck.kernel.certificates import read_certificate, replay
from boundcheck.runtime.deadline import Deadline
(entry,) = read_certificate(open("c.json").read())
print(replay(entry, Deadline(None)).finding.verdict, [m for m in sys.modules if "papers" in m or ".search" in m])
"""
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, timeout=100
    )
    assert done.stdout == "proved []\n"
