"""A meant change is accepted in the open, and a job is told of all that was found."""

import json
from xml.etree import ElementTree

import pytest
from changing import TEST, TILL, WORKFLOW, based, ci, edit, since, told
from support import cli, write

from unearned.checks.change.accepting import in_messages

pytestmark = pytest.mark.usefixtures("sandbox")

LABELS = "tests/test_labels.py"
SKIPPED = {LABELS: ("    def test", '    @unittest.skip("")\n    def test')}
NAME = f"{LABELS}::Labels.test_label"


@pytest.mark.parametrize(
    ("message", "read"),
    [
        ("Unearned-Accept: a.py it is slow", [("a.py", "it is slow")]),
        ("x\r\n\r\nunearned-accept:a.py::t  it is\r\n  slow\r\n", [("a.py::t", "it is slow")]),
        ("Unearned-Accept: a.py: slow\n\n* More", [("a.py", "slow")]),
        ('Unearned-Accept: "a b" slow', [("a b", "slow")]),
        ("Unearned-Accept: “a b” slow", [("a b", "slow")]),
        ("Unearned-Accept: Run tests slow", [("Run tests", "slow")]),
        ("Unearned-Accept: a.py", [("a.py", "")]),
        ("Write Unearned-Accept: a.py to accept", []),
    ],
)
def test_a_trailer_as_people_type_it(message, read):
    assert [each[:2] for each in in_messages([("abc", message)], ["Run tests"])] == read


def test_a_trailer_accepts_only_its_finding_and_each_is_shown():
    repo = edit(
        based(), SKIPPED, f"Skip\n\nUnearned-Accept: {NAME}\nUnearned-Accept: other.py slow"
    )
    done = cli("audit", "--since", cwd=repo)
    assert done.returncode == 1
    assert "gives no reason" in done.words
    assert "other.py: slow (it fits no finding)" in done.words
    report = since(edit(repo, {}, f"Say why\n\nUnearned-Accept: {NAME} the labels go next week"))
    assert (report["exit_code"], report["accepted"][0]["accepted"]) == (
        0,
        "the labels go next week",
    )


def test_an_acceptance_that_the_change_adds_to_the_file_is_shown_as_new():
    edits = {**SKIPPED, "unearned.toml": f'[accept]\n"{LABELS}" = "the labels go"\n'}
    report = since(edit(based(), edits))
    assert (report["exit_code"], told(report, "accepted")[0][2]) == (0, NAME)
    assert [(each["new"], each["used"]) for each in report["acceptances"]] == [(True, True)]


def test_a_change_cannot_excuse_itself_by_other_settings_or_by_an_old_acceptance():
    old = f'live = true\n[accept]\n"{WORKFLOW}" = "once"\nguard-lost = "once"\n'
    skip = f'{old}[[check]]\nname = "{TEST}"\nskip = "no"\n'
    edits = {WORKFLOW: ci(f"{TEST} || true"), "unearned.toml": skip}
    assert since(edit(based({"unearned.toml": old}), edits))["exit_code"] == 1


def test_the_owners_defects_at_the_base_are_planted_on_both_sides():
    files = {
        "unearned.toml": 'live = true\n[[check]]\nname = "Check"\n'
        'defects = "echo TODO >> README.md"\n'
    }
    repo = based(files, ["name: Check\n        run: '! grep -E \"TODO|XXX\" README.md'"])
    report = since(edit(repo, {WORKFLOW: ("TODO|", ""), "unearned.toml": None}))
    assert [each[:2] for each in told(report)] == [("guard-lost", f"{WORKFLOW}:8")]


def test_a_job_gets_annotations_and_a_summary_in_which_a_commits_message_stays_text():
    message = f"Skip\n\nUnearned-Accept: {LABELS} 100%0A ::error::\x1b[2J ##[group]"
    repo = edit(based(), SKIPPED, message)
    summary = write("summary", "")
    env = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": summary}
    done = cli("audit", "--since", cwd=repo, env=env)
    (command,) = [line for line in done.stdout.split("\n") if line.lstrip().startswith("::")]
    assert command.startswith(f"::notice file={LABELS},line=7,title=")
    assert command.endswith("100%250A ::error::<U+001B>[2J #<U+0023>[group]")
    assert "1 finding accepted" in summary.read_text()


def test_a_finding_is_an_error_in_each_report_with_its_file_escaped():
    odd = "tests/a,b:c%.py"
    repo = edit(based(), {LABELS: None, odd: TILL[LABELS]})
    options = ("--json", "--sarif=../s.sarif", "--junit=../j.xml")
    done = cli("audit", "--since", "main", *options, cwd=repo, env={"GITHUB_ACTIONS": "true"})
    assert json.loads(done.stdout)["exit_code"] == 1
    assert "\n::error file=tests/a%2Cb%3Ac%25.py,line=1," in done.stderr
    (result,) = json.loads((repo.parent / "s.sarif").read_text())["runs"][0]["results"]
    place = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
    assert (result["ruleId"], place) == ("guard-lost", "tests/a%2Cb%3Ac%25.py")
    assert ElementTree.parse(repo.parent / "j.xml").getroot().get("failures") == "1"
