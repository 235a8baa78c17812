import os
import subprocess
import sys

import pytest

CLAIMS = """
[[claim]]
id = "holds"
show = "pi < 22/7"

[[claim]]
id = "known-to-fail"
show = "pi > 22/7"
expect = "refuted"

[[claim]]
id = "fails"
int = ["n"]
assume = ["0 <= n <= 9"]
show = "2^n >= n^2"

[[claim]]
id = "slip"
show = "lg(2) < 1"
"""


@pytest.fixture
def run_pytest(tmp_path):
    def run(files, *arguments):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text)
        environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
        command = [sys.executable, "-m", "pytest", "-rA", "-p", "no:hypothesispytest", *arguments]
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True).stdout

    return run


def test_each_claim_is_a_test_and_a_failure_shows_the_witness(run_pytest):
    report = run_pytest({"paper.claims.toml": CLAIMS, "broken.claims.toml": "[[claim"})
    assert "3 failed, 2 passed" in report
    assert "PASSED paper.claims.toml::known-to-fail" in report
    assert "FAILED paper.claims.toml::fails - Failed: refuted at n = 3" in report
    assert "2^n = 8" in report
    assert "Unknown function 'lg'" in report
    assert "broken.claims.toml is not valid TOML" in report


def test_other_files_are_collected_when_named_or_configured(run_pytest):
    files = {"paper.toml": CLAIMS, "proofs/more.toml": CLAIMS}
    assert "4 tests collected" in run_pytest(files, "--collect-only", "paper.toml")
    assert "1 passed" in run_pytest(
        {"pytest.ini": "[pytest]\nboundcheck_files = proofs/*.toml"}, "-k", "holds"
    )


def test_an_unrelated_run_is_left_alone(run_pytest):
    test = "import sys\ndef test_light(): assert not {'flint', 'lark', 'rich', 'numpy'} & set(sys.modules)"
    report = run_pytest({"test_other.py": test, "claims.toml": CLAIMS, "pyproject.toml": ""})
    assert "collected 1 item" in report
    assert "1 passed" in report
