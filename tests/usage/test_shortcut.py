"""The shortcut past Typer reads a command line as Typer does."""

import inspect
import subprocess
import sys
from unittest import mock

from hypothesis import given, settings
from hypothesis import strategies as st

from boundcheck.cli import app, check, checking

VALUES = ["x > 0", "-x < 1", "--json", "", "a.toml", "--", "n,m"]
FLAGS = [f"--{key}" for key in checking._KEYS]
ODD = ["--help", "--timeout", "--assume=x > 0", "--asume", "--", "-", "-x <= 1", "--int"]
pieces = st.one_of(
    st.tuples(st.sampled_from(FLAGS), st.sampled_from(VALUES)),
    st.tuples(st.sampled_from(["x >= 0", "b.toml", "", "--json", "--explain"])),
)


def settings_of(*args, **kwargs):
    bound = inspect.signature(checking.run_check).bind(*args, **kwargs)
    bound.apply_defaults()
    return bound.arguments | {"claims": list(args[0]), "keys": list(args[1].items())}


@settings(max_examples=40)
@given(st.lists(pieces, max_size=6))
def test_both_read_the_same(parts):
    line = ["check", *(word for part in parts for word in part), "y > 0"]
    quick = checking.shortcut(line)
    with mock.patch.object(check, "run_check", return_value=0) as called:
        assert app._by_typer(line) == 0
    assert settings_of(*quick.args, **quick.keywords) == settings_of(
        *called.call_args.args, **called.call_args.kwargs
    )


def test_anything_unusual_is_left_to_typer():
    lines = [
        [],
        ["check"],
        ["check", "--json"],
        ["repair", "x > 0"],
        *(["check", "x > 0", odd] for odd in ODD),
    ]
    assert [line for line in lines if checking.shortcut(line)] == []


def test_an_easy_claim_loads_only_what_it_needs():
    script = (
        "import sys\nfrom boundcheck.cli.app import run\n"
        "assert run(['check', 'x^2 >= 0']) == 0\n"
        "print(sorted({'typer', 'pydantic', 'sympy', 'z3', 'numba', 'scipy', 'jinja2'} & set(sys.modules)))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout.splitlines()[-1] == "[]"
