"""Real tools, in both directions: unearned passes are found, and the sound are not accused."""

import subprocess
import sys

import pytest
from support import PYTHON, ROOT, cli, cli_json, passes, tool

from unearned import score
from unearned.checks.audit.audit_file import read_audit


@pytest.mark.parametrize(
    ("program", "command", "family", "expected"),
    [
        ("sha256sum", "cd {dir} && sha256sum -c {input}", "checksum", {"line_cut_mid_hash"}),
        ("junitparser", "junitparser verify {input}", "junit", {"zero_cases", "suite_level_error"}),
        (
            "sarif",
            "sarif --check error summary {input}",
            "sarif",
            {"empty_json_object", "failed_run", "exactly_256_errors"},
        ),
        ("bandit", "bandit -q -r {input}", "python-source", {"syntax_error_hides_defect"}),
        ("tar", "tar -tf {input}", "tar", {"cut_in_second_header"}),
        ("node", "cd {input} && node --test", "javascript-tests", {"empty_folder", "empty_file"}),
        ("prove", "prove --exec cat {input}", "tap", {"all_skipped"}),
        (
            "gpg",
            "gpg --homedir {dir} --batch --no-autostart --keyring {dir}/key.gpg --decrypt {input}",
            "openpgp",
            {"unsigned_message"},
        ),
        (
            "lcov",
            "lcov --summary {input} --fail-under-lines 80",
            "lcov",
            {"cut_before_missed_lines"},
        ),
    ],
)
@pytest.mark.tools
def test_found(program, command, family, expected):
    tool(program)
    report = score(program, command, families=family)
    assert passes(report) >= expected
    assert report.exit_code == 1


def test_unittest_passes_with_no_tests_before_python_3_12():
    report = score(
        "unittest", f"{PYTHON} -m unittest discover -s {{input}}", families="python-tests"
    )
    assert report.verdict == "SCORED"
    assert ("empty_folder" in passes(report)) == (sys.version_info < (3, 12))


@pytest.mark.parametrize(
    ("program", "command", "family"),
    [
        ("sha256sum", "cd {dir} && sha256sum --strict -c {input}", "checksum"),
        ("mypy", "mypy {input}", "python-source"),
        ("openssl", "openssl verify -no-CApath -no-CAstore -CAfile {dir}/ca.pem {input}", "x509"),
        ("gpgv", "gpgv --keyring {dir}/key.gpg {input}", "openpgp"),
    ],
)
@pytest.mark.tools
def test_not_accused(program, command, family):
    tool(program)
    report = score(program, command, families=family)
    assert (report.verdict, report.unearned) == ("SCORED", 0)
    assert report.status == "earned"
    assert not [result for result in report.results if result.is_over_refusal]


def test_a_command_that_earns_no_core_family_is_told_which_fits():
    tool("tar")
    done = cli("score", "--subject", "tar -tf {input} && test $(wc -c < {input}) -gt 9000")
    assert done.returncode == 2
    assert "Try --family tar." in done.words


def test_a_finding_can_be_reproduced_by_its_command():
    tool("sha256sum")
    command = "cd {dir} && sha256sum -c '{input}'"
    cases = cli_json("score", "--family", "checksum", "--subject", command)["cases"]
    finding = next(case for case in cases if case["name"] == "line_cut_mid_hash")
    again = subprocess.run(["bash", "-c", finding["reproduce"]], capture_output=True, text=True)
    assert again.returncode == 0
    assert "improperly formatted" in finding["output_tail"]
    assert "improperly formatted" in again.stderr


def test_our_own_audit_has_the_steps_as_ci_runs_them():
    script = (ROOT / ".ci/run").read_text(encoding="utf-8")
    checks = read_audit(ROOT / "pyproject.toml").checks
    steps = [check.plan.step for check in checks if check.location.file.endswith(".ci/run")]
    assert len(steps) == 2
    assert all(f"\n{step.strip()}\n" in script for step in steps)
    assert "\nunearned audit --fail-undecided >" in script
    assert '\nwait "$audit" || { cat "$work/audit"; exit 1; }\n' in script
