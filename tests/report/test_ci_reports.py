"""The SARIF and JUnit reports, as other programs read them."""

import json
import signal
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from probing import APP, CAREFUL, CARELESS, repository
from support import (
    GATE,
    ROOT,
    UNEARNED,
    assert_as_stored,
    cached,
    cli,
    module,
    refused,
    tool,
    wait_for,
    write,
)

REPORTS = ("--sarif", "r.sarif", "--junit", "r.xml")
WORKFLOW = ".github/workflows/my ci.yml"
HOSTILE = "<a>&\x1b\u202e]]> {0} [x](http://x)\n::error::x"


def check(name, key, line, more=""):
    return f"[[check]]\nname = {json.dumps(name)}\n{key} = {json.dumps(line)}\n{more}\n"


SCANNER = "test -f {input} && ! grep -q BAD {input}"
ACCEPTING = 'accept.empty_graph = "Known."\naccept.empty_json_object = "The same."'
CHECKS = {
    "earned": check("earned", "step", CAREFUL),
    "accepted": check("accepted", "command", GATE, ACCEPTING),
    "undecided": check("undecided", "command", SCANNER, 'good = "good.txt"\nbad = "bad.txt"'),
    "cut short": check("cut short", "step", CAREFUL, "max_runs = 5"),
    "unearned": check("unearned", "step", CARELESS),
    "cannot fail": check("cannot fail", "step", "true", "continue_on_error = true"),
    "no score": check("no score", "command", "false"),
}


def audited(text, *options):
    repository({**APP, "unearned.toml": text, "good.txt": "fine", "bad.txt": "BAD"}, ".")
    return cli("audit", *REPORTS, *options)


def results():
    return json.loads(Path("r.sarif").read_text())["runs"][0]["results"]


def places():
    found = (result["locations"][0]["physicalLocation"] for result in results())
    return {(each["artifactLocation"]["uri"], each["region"]["startLine"]) for each in found}


def are_green():
    """By our reference verifiers: SARIF, and then JUnit."""
    # They would also reject a report that was never written.
    assert isinstance(results(), list)
    assert ElementTree.parse("r.xml").find(".//testcase") is not None
    verifier = [sys.executable, ROOT / "tests/reference_verifiers.py"]
    runs = (["sarif", "r.sarif"], ["junit", "r.xml"])
    return [subprocess.run([*verifier, *words]).returncode == 0 for words in runs]


@pytest.mark.parametrize(
    ("name", "options", "green", "levels", "tags"),
    [
        ("earned", [], [True, True], set(), []),
        ("accepted", [], [True, True], set(), ["system-out"]),
        ("undecided", [], [True, False], {"warning"}, ["skipped"]),
        ("cut short", [], [False, False], {"error"}, ["error"]),
        ("undecided", ["--fail-undecided"], [False, False], {"error"}, ["error"]),
        ("unearned", [], [False, False], {"error"}, ["failure"]),
        ("cannot fail", [], [False, False], {"error"}, ["failure"]),
        ("no score", [], [False, False], {"error"}, ["error"]),
    ],
)
def test_each_status(name, options, green, levels, tags):
    done = audited(CHECKS[name], *options)
    assert (are_green(), done.returncode == 0) == (green, green[0])
    assert {result["level"] for result in results()} == levels
    (case,) = ElementTree.parse("r.xml").iter("testcase")
    assert (case.get("name"), [child.tag for child in case]) == (name, tags)


# All that junit-10.xsd of the Jenkins xUnit plugin allows on the elements that we write.
JUNIT_10 = {
    "testsuites": {"name", "time", "tests", "failures", "errors"},
    "testsuite": {"name", "time", "tests", "failures", "errors", "skipped"},
    "testcase": {"name", "time", "classname", "group"},
    "system-out": set(),
    **{outcome: {"type", "message"} for outcome in ("failure", "error", "skipped")},
}


def test_the_whole_reports_of_an_audit(sandbox):
    tool("unearned")
    done = audited("".join(CHECKS.values()))
    assert_as_stored("audit.txt", done.stdout)
    assert_as_stored("audit.sarif", Path("r.sarif").read_text())
    assert_as_stored("audit.xml", Path("r.xml").read_text())
    elements = list(ElementTree.parse("r.xml").iter())
    assert {each.tag for each in elements} == JUNIT_10.keys()
    assert [each.tag for each in elements if not each.attrib.keys() <= JUNIT_10[each.tag]] == []


def test_a_check_with_no_score_is_not_hidden_by_an_earned_one():
    audited(CHECKS["earned"] + CHECKS["no score"])
    assert are_green() == [False, False]
    assert places() == {("unearned.toml", 5)}


@pytest.mark.parametrize("command", [("score", "--subject", "true"), ("probe", "true")])
def test_a_score_or_a_probe_with_no_score_is_not_green(command):
    done = cli(*command, *REPORTS)
    assert (done.returncode, are_green()) == (2, [False, False])
    assert "Add --source FILE:LINE" in done.stderr


def test_an_interrupted_audit_is_not_green():
    write("unearned.toml", CHECKS["accepted"] + check("slow", "command", "touch begun; sleep 600"))
    argv = [*UNEARNED, "audit", *REPORTS, "--no-sandbox"]
    with subprocess.Popen(argv, stdout=subprocess.DEVNULL) as process:
        wait_for(Path("begun").exists)
        process.send_signal(signal.SIGINT)
    assert are_green() == [False, False]


def test_a_probe_is_located_at_its_step_and_its_fingerprints_outlast_a_move():
    tool("git")
    step = f"jobs:\n  a:\n    steps:\n      - run: {CARELESS}\n    runs-on: ubuntu-latest\n"
    repository({**APP, WORKFLOW: step}, committed=True)
    seen = []
    for above in ("", "# a\n# b\n"):
        write(f"repo/{WORKFLOW}", above + step)
        cli("probe", CARELESS, "--in", "repo", *REPORTS)
        assert places() == {(".github/workflows/my%20ci.yml", 4 + above.count("\n"))}
        seen.append([result["partialFingerprints"] for result in results()])
        write("repo/src/another.js", "let b;\n")
    assert seen[0] == seen[1] != []


def test_a_score_is_located_at_its_script_or_where_it_is_told():
    write("ci/gate.sh", (ROOT / "tests/graph_gate.sh").read_text())
    score = ("score", "--subject", "sh ci/gate.sh {input}", *REPORTS)
    cli(*score)
    assert places() == {("ci/gate.sh", 1)}
    write("Jenkinsfile", "\n" * 9)
    cli(*score, "--source", "Jenkinsfile:7")
    assert places() == {("Jenkinsfile", 7)}
    assert "is no file" in refused(*score, "--source", "gone:7")
    assert "would be overwritten" in refused(*score, "--source", "r.xml")


def test_a_plan_writes_neither():
    assert "measures nothing" in refused("probe", "true", "--plan", "--junit", "r.xml")
    assert "measures nothing" in refused("probe", "true", "--plan", "--sarif", "r.sarif")


@pytest.mark.tools
def test_the_schema_and_real_readers_take_every_kind_of_result():
    schema = json.loads(cached("sarif-schema.json").read_text(encoding="utf-8"))
    validator = module("jsonschema").Draft7Validator(schema)
    audited("".join(CHECKS.values()) + check(HOSTILE, "step", "false"))
    log = Path("r.sarif").read_text()
    validator.validate(json.loads(log))
    assert not validator.is_valid(json.loads(log.replace("startLine", "line")))
    identities = [json.dumps(result["partialFingerprints"]) for result in results()]
    assert len(set(identities)) == len(identities) == 6
    assert "{{0}} \\[x\\](http://x)" in results()[3]["message"]["text"]
    summary = subprocess.check_output([tool("sarif"), "summary", "r.sarif"], text=True)
    assert all(count in summary for count in ("error: 5", "warning: 1", "note: 0"))
    report = module("junitparser").JUnitXml.fromfile("r.xml")
    (suite,) = report
    assert (report.tests, report.failures, report.errors, suite.skipped) == (8, 2, 3, 1)
    assert "\n::" not in Path("r.xml").read_text()
    cli("probe", "true", *REPORTS)  # with no location
    validator.validate(json.loads(Path("r.sarif").read_text()))
