"""`probe` on real tools, with no defect given: what it must find, and whom it must not accuse."""

import json
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from probing import advisories, faults, findings, on_path, probed, repository, snapshot
from support import cli, module, tool, write

pytestmark = pytest.mark.tools


@pytest.fixture(autouse=True)
def plain_pytest(monkeypatch):
    """The steps here start pytest hundreds of times, and need none of our plugins."""
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")


PYTHON_PROJECT = {
    "pyproject.toml": '[project]\nname = "calc"\nversion = "1"\n',
    "src/calc/__init__.py": "",
    "src/calc/sums.py": "def add(a: int, b: int) -> int:\n    return a + b\n",
    "tests/test_sums.py": (
        "from calc.sums import add\n\n\ndef test_add():\n    assert add(1, 2) == 3\n"
    ),
}
WRONG_SUM = "sed -i 's/a + b/a - b/' src/calc/sums.py"
SCRIPTS = {"hello.sh": '#!/bin/sh\necho "$1"\n', "README.md": "# Hello\n"}


def test_npm_test_passes_once_the_tests_are_renamed():
    tool("npm")
    test = 'const test = require("node:test");\ntest("adds", () => {});\n'
    package = json.dumps({"name": "calc", "scripts": {"test": "node --test"}})
    repo = repository({"package.json": package, "test/calc.test.js": test})
    offline = {"npm_config_update_notifier": "false", "npm_config_offline": "true"}
    report = probed(repo, "npm test", env=offline)
    assert faults(report)["tests_renamed"]["defect"] == "failing_test:javascript_tests"
    assert "tests_renamed" in findings(report)
    assert probed(repo, "npm test", env=offline) == report


def test_pytest_piped_to_tee_cannot_fail():
    repo = repository({"test_sums.py": "def test_add():\n    assert 1 + 2 == 3\n"})
    report = probed(repo, "pytest | tee log")
    assert (report["cannot_fail"], report["verdict"], report["exit_code"]) == (True, "ABSTAIN", 1)
    assert "a failing test in test_sums.py, pytest began to fail" in report["reasons"][0]
    assert "set -o pipefail" in report["hints"][0]
    assert probed(repo, "pytest | tee log", "--shell", "bash")["status"] == "earned"


def test_shellcheck_over_git_ls_files_passes_with_no_git():
    tool("shellcheck")
    repo = repository(SCRIPTS, committed=True)
    step = "git ls-files '*.sh' | xargs -r shellcheck"
    report = probed(repo, step)
    assert faults(report)["git_absent"]["defect"] == "lint_error:shell"
    assert "git_absent" in findings(report)
    assert "git_absent" not in findings(probed(repo, f"set -o pipefail; {step}"))


def test_a_make_rule_that_tests_a_formatters_output_passes_without_the_formatter():
    tool("make"), tool("shfmt")
    rules = 'careless:\n\ttest -z "$$(shfmt -l .)"\ncareful:\n\tshfmt -d .\n'
    repo = repository({**SCRIPTS, "Makefile": rules})
    assert "program_missing:shfmt" in findings(probed(repo, "make careless"))
    assert faults(probed(repo, "make careful"))["program_missing:shfmt"]["outcome"] == "rejected"


def test_mypy_is_not_accused():
    tool("mypy")
    report = probed(repository(PYTHON_PROJECT), "mypy src")
    assert report["status"] == "earned"
    assert [each["name"] for each in report["defects"] if each["rejected"]] == ["type_error:python"]


def virtualenv(folder, *install):
    """With this Python's packages, so that nothing is downloaded."""
    module("pip")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    site = next(Path(folder).glob("lib/*/site-packages"))
    write(site / "outer.pth", sysconfig.get_path("purelib") + "\n")
    python = Path(folder, "bin/python").absolute()
    pip = [python, "-m", "pip", "install", "-q", "--no-index", "--no-build-isolation"]
    subprocess.run([*pip, *install], check=True)
    return python


@pytest.mark.parametrize(
    ("place", "packages"),
    [("repo/.venv", ""), ("outside", 'package-dir = {calc = "src/calc"}\npackages = ["calc"]')],
    ids=["by a path", "by a finder"],
)
def test_pytest_on_an_editable_install_sees_the_copy_and_is_not_accused(place, packages):
    project = f"{PYTHON_PROJECT['pyproject.toml']}[tool.setuptools]\n{packages}\n"
    repo = repository({**PYTHON_PROJECT, "pyproject.toml": project})
    python = virtualenv(place, "-e", repo)
    before = snapshot(repo)
    step = f"PYTHONPATH=tests {python} -m pytest" if "repo" in place else f"{python} -m pytest"
    report = probed(repo, step, *(["--defect", WRONG_SUM] if packages else []))
    assert report["status"] == "earned"
    assert "src/calc/sums.py" in [each["file"] for each in report["defects"] if each["rejected"]]
    assert snapshot(repo) == before


def test_a_step_that_imports_an_installed_snapshot_is_not_said_to_be_blind():
    repo = repository(PYTHON_PROJECT)
    python = virtualenv("outside", repo)
    report = probed(repo, f"{python} -m pytest", "--defect", WRONG_SUM)
    assert (report["verdict"], report["cannot_fail"]) == ("ABSTAIN", False)
    assert "pip install -e" in report["notes"][0]


def test_an_installed_snapshot_neither_earns_a_step_nor_accuses_it():
    repo = repository(PYTHON_PROJECT)
    env = {"PATH": f"{virtualenv('outside', repo).parent}:{os.environ['PATH']}"}
    careless = probed(repo, "python -m compileall -q src", env=env)
    assert (careless["status"], findings(careless)) == ("undecided", set())
    assert {"folder_renamed:src", "all_gone"} <= set(careless["left_out"])
    assert "pip install -e" in careless["notes"][0]
    careful = probed(repo, "python -m py_compile src/calc/*.py", env=env)
    assert (careful["status"], faults(careful)["all_gone"]["outcome"]) == ("earned", "rejected")
    write(repo / "tools/not_installed.py", "A = 1\n")
    assert "all_gone" in findings(probed(repo, "python -m compileall -q tools", env=env))


def test_a_step_with_a_fallback_is_not_accused(monkeypatch):
    tool("shellcheck")
    on_path(monkeypatch, "quick-lint", f'exec {tool("shellcheck")} "$@"')
    report = probed(repository(SCRIPTS), "quick-lint hello.sh || shellcheck hello.sh")
    assert report["status"] == "earned"
    assert {"program_missing:quick-lint", "program_killed:quick-lint"} <= faults(report).keys()


def test_a_step_with_an_optional_tool_is_not_accused():
    tool("shellcheck"), tool("shfmt")
    step = "if command -v shfmt >/dev/null; then shfmt -d hello.sh; fi\nshellcheck hello.sh"
    report = probed(repository(SCRIPTS), step)
    assert report["status"] == "earned"
    assert advisories(report) == {"program_missing:shfmt"}


def test_two_probes_give_the_same_report():
    repo = repository({"test_sums.py": "def test_add():\n    assert 1 + 2 == 3\n"})
    step = "pytest || [ $? = 5 ]"
    first, second = (cli("probe", step, "--in", repo, "--report", "-") for _ in range(2))
    assert "no tests ran" in first.stdout
    assert first.stdout == second.stdout
