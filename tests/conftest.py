import json
import os
import shutil
import signal
import sys
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings

from boundcheck.cli.app import run

# The tests start hundreds of workers, and each would otherwise compile the whole package again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def interruptible():
    """A script's background job inherits an ignored SIGINT, and would never hear the tests' Ctrl-C."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Run a command line in this process: `cli("bounds", "-k", 1, ...)`."""

    def invoke(*arguments):
        code = run([str(argument) for argument in arguments])
        return Outcome(code, *capsys.readouterr())

    return invoke


@pytest.fixture
def program(request):
    """Finds a program that the package does not need, for a test marked `external`. Only CI must have them all."""
    assert request.node.get_closest_marker("external")

    def find(*names):
        if (path := next(filter(None, map(shutil.which, names)), None)) is None:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not installed")
        return path

    return find
