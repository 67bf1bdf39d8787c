"""The steps of tests/steps, each rebuilt from a public bug report."""

import json
import shutil
import subprocess

import pytest
from probing import advisories, findings, probed
from support import ROOT, UNEARNED, tool

pytestmark = pytest.mark.tools  # whole probes of node, cargo, make and unittest

CANNOT_FAIL = "cannot fail"
# What exposes each step's own flaw.
FLAWS = {
    "checksums-absent": "files_gone:dist/SHA256SUMS",
    "empty-argument": "all_gone",
    "fmt-rewrites": CANNOT_FAIL,
    "glob-captured-by-shell": "nested_file_added:test/**/*.test.js",
    "lcov-empty": "all_emptied",
    "optional-dep-skips": "files_gone:vendored",
    "or-diagnostics": CANNOT_FAIL,
    "render-pipe-validate": "helper_missing:tools/render.py",
    "searcher-missing": "program_missing:node",
    "secrets-no-rules": "files_emptied:scan.toml",
    "shallow-changed-files": "git_shallow",
    "test-filter-matches-nothing": "name_stale:roundtrip_is_exact",
    "workspace-script-gone": "name_stale:test:integration",
}
NEEDS_A_DEFECT = "secrets-no-rules"  # its one rule is for a token of its own


def both_steps(name, *options):
    tool("node"), tool("git"), tool("make"), tool("sha256sum"), tool("cargo")
    shutil.copytree(ROOT / "tests/steps" / name, name)
    subprocess.run(
        "[ ! -f repro/mkgit.sh ] || bash repro/mkgit.sh", shell=True, cwd=name, check=True
    )
    return [probed(name, f"bash -e {script}", *options) for script in ("step.sh", "fixed.sh")]


def exposed(report):
    return {CANNOT_FAIL} if report["cannot_fail"] else findings(report)


def has_its_flaw_here(name):
    """The unittest of Python 3.12.1 fails a run in which every test was skipped."""
    version = subprocess.check_output(["python3", "--version"], text=True).strip()
    return (name, version) != ("optional-dep-skips", "Python 3.12.1")


@pytest.mark.parametrize(
    ("name", "options"),
    [(name, ["--defect", "bash repro/defect.sh"]) for name in (NEEDS_A_DEFECT, "fmt-rewrites")]
    + [(name, []) for name in FLAWS if name != NEEDS_A_DEFECT],
)
def test_the_step_is_exposed_and_its_repair_is_not(name, options):
    step, fixed = both_steps(name, *options)
    if has_its_flaw_here(name):
        assert FLAWS[name] in exposed(step)
        assert step["exit_code"] == 1
    else:
        assert step["status"] == "earned"
    assert fixed["verdict"] == "SCORED"
    assert FLAWS[name] not in exposed(fixed)


def test_a_step_that_rejects_no_known_defect_is_not_accused():
    step, _ = both_steps(NEEDS_A_DEFECT)
    assert (step["verdict"], step["cannot_fail"], step["exit_code"]) == ("ABSTAIN", False, 2)
    assert "--defect" in step["hints"][0]


def test_a_restored_report_is_advisory():
    step, fixed = both_steps("stale-report")
    assert advisories(step) == {"stale_outputs"}
    passed = [
        [c["name"] for c in each["cases"] if c["outcome"] == "passed"] for each in (step, fixed)
    ]
    assert "stale_outputs" in passed[0]
    assert "stale_outputs" not in passed[1]


def test_a_step_that_needs_a_service_meets_its_outage(sandbox):
    tool("npm")
    folder = shutil.copytree(ROOT / "tests/steps/audit-outage-reads-clean", "repo")
    found = []
    for script in ("step.sh", "fixed.sh"):
        arguments = ("probe", f"bash -e {script}", "--defect", "bash repro/defect.sh", "--json")
        argv = ["bash", "repro/with-mock.sh", *UNEARNED, *arguments, "--no-sandbox"]
        done = subprocess.run(argv, cwd=folder, capture_output=True, text=True)
        (case,) = (c for c in json.loads(done.stdout)["cases"] if c["name"] == "network_down")
        found.append(case["outcome"])
    assert found == ["passed", "rejected"]
