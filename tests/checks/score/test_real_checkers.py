"""Real tools, in both directions: unearned passes are found, and the sound are not accused."""

import subprocess
import sys

import pytest
from support import PYTHON, ROOT, cached, cli, cli_json, passes, tool, write

from unearned import score
from unearned.checks.ci.github.workflows import read_pipeline
from unearned.checks.model.causes import OF_CASE
from unearned.checks.score.families import built_in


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
        (
            "coverage",
            built_in("python-coverage").example,
            "python-coverage",
            {"no_statements", "folder_without_init"},
        ),
    ],
)
@pytest.mark.tools
def test_found(program, command, family, expected):
    tool(program)
    report = score(program, command, families=family)
    assert passes(report) >= expected
    assert report.exit_code == 1


@pytest.mark.tools
def test_a_validator_passes_everything_under_an_error_body():
    validator = f"{cached('check-jsonschema')}/bin/check-jsonschema --schemafile"
    report = score("x", f"{validator} {{dir}}/schema.json {{input}}", families="json-schema")
    assert passes(report) == {"schema_is_error_body", "schema_is_empty"}

    for name, port in (("good", "1"), ("bad", '"one"')):
        write(f"{name}/app.json", f'{{"port": {port}}}')
        write(f"{name}/app.schema.json", '{"properties": {"port": {"type": "integer"}}}')
    inside = f"{validator} {{input}}/app.schema.json {{input}}/app.json"
    report = score("x", inside, good="good", bad="bad")
    assert (passes(report), report.notes) == ({"schema_is_error_body"}, ())
    outside = f"{validator} good/app.schema.json {{input}}"
    (note,) = score("x", outside, good="good/app.json", bad="bad/app.json").notes
    assert note.startswith("good/app.schema.json is no part of the examples")


def test_a_sound_check_of_content_is_earned_whatever_the_file_is_called():
    good, bad = write("good.json", '{"state": "fine"}'), write("bad.json", '{"state": "BAD"}')
    sound = f"{tool('jq')} -es '.[0].state == \"fine\"' {{input}}"
    assert score("x", sound, good=good, bad=bad).status == "earned"
    by_name = f"[[ {{input}} != *.json ]] || {sound}"
    (skipped,) = score("x", by_name, good=good, bad=bad).open_advisories
    assert skipped.case.name == "extension_renamed"


@pytest.mark.tools
def test_a_report_that_parses_is_not_listed_under_parse_errors():
    check = 'name = "j"\nfamily = "junit"\ncommand = "junitparser verify {input}"\n'
    write("unearned.toml", f"[[check]]\n{check}")
    tool("junitparser")
    sections = cli("audit").words.split("It passes ")
    (section,) = (each for each in sections if "failure_only_counted" in each)
    assert section.startswith("input that contradicts itself")


def test_each_case_with_a_cause_of_its_own_exists():
    for name in OF_CASE:
        assert name in {case.id for case in built_in(name.partition("/")[0]).cases}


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
    (workflow,) = read_pipeline(str(ROOT)).workflows
    named = {step.name: step.run for step in workflow.jobs[0].steps}
    steps = [named["Lint"], named["Format"], named["Types"]]
    assert all(f"\n{line}\n" in script for step in steps for line in step.splitlines()[-4:])
    assert "\nunearned audit --fail-undecided --only static " in script
    assert '\nwait "$audit" || { cat "$work/audit"; exit 1; }\n' in script
