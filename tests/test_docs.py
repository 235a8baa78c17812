"""The examples of the README and the manual, run page by page in a scratch folder.

A block marked title="NAME" is written to that file. A `console` block holds `$ command` lines, each
followed by its output; a `pycon` block is a doctest. In output, `...` stands for any text, and
spacing and timings are ignored.
"""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

BLOCK = re.compile(r"^```(\w*)([^\n]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n", re.MULTILINE)
TIMING = re.compile(r'(?<![\w.])\d+(\.\d+)? ?(s|ms|seconds)\b|(?<="seconds": )[\d.e-]+')


def essence(output):
    return " ".join(re.sub(r"([─━=_-])\1{2,}", r"\1\1\1", TIMING.sub("TIME", output)).split())


def agrees(shown, printed):
    pattern = ".*".join(re.escape(part.strip()) for part in essence(shown).split("..."))
    return re.fullmatch(pattern, essence(printed)) is not None


def run_console(block, code):
    """Run each command. `code` is the exit code of the one before, for `echo $?`."""
    _, *parts = COMMAND.split(block)
    assert parts, f"no command in:\n{block}"
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    environment |= {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}", "COLUMNS": "80"}
    for command, shown in zip(parts[::2], parts[1::2], strict=True):
        done = subprocess.run(
            ["bash", "-c", f"(exit {code}); {command}"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            env=environment,
            timeout=300,
        )
        assert "Traceback" not in done.stdout, done.stdout
        assert agrees(shown, done.stdout), f"$ {command}\nThe page shows:\n{shown}\nIt prints:\n{done.stdout}"
        code = done.returncode
    return code


def run_pycon(block, names, page):
    test = doctest.DocTestParser().get_doctest(block, names, page.name, str(page), 0)
    report = []
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert not runner.run(test, out=report.append, clear_globs=False).failed, "".join(report)
    return test.globs


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", "examples")
    code, names = 0, {"__name__": "__main__"}
    for language, info, block in BLOCK.findall(page.read_text(encoding="utf-8")):
        if title := re.search(r'title="(.+?)"', info):
            Path(title[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(title[1]).write_text(block, encoding="utf-8")
        elif language == "console":
            code = run_console(block, code)
        elif language == "pycon":
            names = run_pycon(block, names, page)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_to_files(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text(encoding="utf-8")))
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_an_example_with_other_output_fails():
    assert agrees("proved in 0.12 s\n...\nlast", "proved   in 3.4 s\none\ntwo\nlast\n")
    assert not agrees("proved\n...", "refuted\n")
    assert not agrees("11/16", "11/16 and more")
