"""What a live audit tries first, how near each finding is, and what it has when time runs out."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from jobs import CHECKOUT, job, project, run, workflow
from probing import CAREFUL, CARELESS, findings, on_path
from support import cli, cli_json, refused

from unearned.checks.accidents import lost_set_up
from unearned.checks.audit.auditor import audit
from unearned.checks.audit.work import Options, work_of
from unearned.errors import Interrupted, UnearnedError
from unearned.system.paths import report_first

pytestmark = pytest.mark.usefixtures("sandbox")


def test_what_is_remote_takes_one_line_and_fails_nothing():
    step = "! grep -r --include='*.js' debugger ."
    repo = project(
        workflow(a=job(run(step, name="One")), b=job(run(f"{step} # too\n: b", name="Two")))
    )
    done = cli("audit", "--accidents", "--fail-undecided", "--only", "One", cwd=repo)
    assert (done.returncode, "1 earned" in done.words) == (0, True)
    assert "Remote, and no finding: passes under all_gone (One)." in done.words
    assert cli("probe", step, "--in", repo).returncode == 1


def test_what_is_wrong_now_comes_before_what_is_one_change_away():
    steps = (run(CARELESS, name="Lint"), run("node --check src/app.js || true", name="Check"))
    words = cli("audit", "--accidents", cwd=project(workflow(a=job(*steps)))).words
    parts = [
        "Wrong now",
        "The check cannot fail",
        "One change away",
        "the folder src is renamed",
        "Remote",
    ]
    assert sorted(parts, key=words.index) == parts


def test_a_loop_that_loses_an_exit_code_is_wrong_now(monkeypatch):
    on_path(monkeypatch, "seek", '! grep debugger "$@"')
    step = run("sh -c 'for f in src/*.js; do seek $f; done'", name="Lint")
    report = cli_json("audit", cwd=project(workflow(a=job(step)), {"src/zed.js": ""}))
    (case,) = (each for each in report["checks"][0]["cases"] if each["fault"] == "status_lost")
    assert (case["cause"], case["level"], report["exit_code"]) == ("last-status", "now", 1)


SKIPPING = """import os, unittest
class Words(unittest.TestCase):
    def test_plain(self):
        pass
    def test_translated(self):
        if not os.path.exists("words.mo") {}:
            self.skipTest("no translations")
        open("words.mo").close()
"""


@pytest.mark.parametrize(
    ("guard", "outcome"), [("", "passed"), ("and 'CI' not in os.environ", "rejected")]
)
def test_a_lost_set_up_step_whose_tests_skip(guard, outcome):
    steps = (run("touch words.mo", name="Translate"), run("python3 -B -m unittest", name="Test"))
    repo = project(workflow(a=job(*steps)), {"test_words.py": SKIPPING.format(guard)})
    cases = cli_json("audit", "--accidents", cwd=repo)["checks"][0]["cases"]
    (case,) = (each for each in cases if each["name"] == "set_up_lost:Translate")
    assert case["outcome"] == outcome
    if outcome == "passed":
        again = subprocess.run(
            case["reproduce"], shell=True, cwd=repo, capture_output=True, text=True
        )
        assert (again.returncode, "skipped=1" in again.stdout) == (0, True)


def audit_with_a_lost_step(test):
    steps = (run("touch words.mo", name="Translate"), run(test, name="Test"))
    repo = project(workflow(a=job(*steps)), {"test_words.py": SKIPPING.format("")})
    (check,) = audit(work_of(str(repo), None, Options(accidents=True)), lambda _: None).checks
    return check


def test_skips_that_do_not_recur_leave_the_check_undecided(monkeypatch):
    counts = iter([1, 0])
    monkeypatch.setattr(lost_set_up, "skipped_tests", lambda _: next(counts))
    check = audit_with_a_lost_step("python3 -B -m unittest")
    assert [each.case.name for each in check.open_advisories] == ["set_up_lost:Translate"]


def test_a_job_that_cannot_be_set_up_again_keeps_its_findings(monkeypatch):
    def no_room(*_):
        raise UnearnedError("the disk is full")

    monkeypatch.setattr(lost_set_up, "at_check", no_room)
    check = audit_with_a_lost_step("test -f test_words.py || exit 0; python3 -B -m unittest")
    assert (check.status, check.left_out) == ("unearned", ("set_up_lost:Translate",))


def test_each_check_resumes_in_the_state_in_which_its_job_came_to_it():
    """A later step makes and removes files that would turn the first check red or green."""
    first = run(
        f"test -f early; test ! -e late -a ! -e ~/late; grep -x 1 count; {CAREFUL}", name="Lint"
    )
    second = run(
        f"test -f late/a -a -f ~/late -a ! -e early; grep -x 2 count; {CAREFUL}", name="Check"
    )
    between = run("rm early; mkdir late; touch late/a ~/late; echo 2 >count", name="Prepare")
    text = workflow(a=job(CHECKOUT, run("touch early; echo 1 >count"), first, between, second))
    report = cli_json("audit", "--accidents", cwd=project(text))
    assert [check["status"] for check in report["checks"]] == ["earned", "earned"]


TWO_JOBS = workflow(a=job(run(CARELESS, name="Lint")), b=job(run(CAREFUL, name="Check")))


def test_every_check_has_its_controls_and_its_map_before_any_has_a_fault():
    said = []
    audit(work_of(str(project(TWO_JOBS)), None, Options(accidents=True)), said.append)
    first_fault = next(at for at, text in enumerate(said) if "renamed" in text)
    assert any("Check" in text and "map:" in text for text in said[:first_fault])


def test_ctrl_c_among_the_faults_keeps_what_was_learnt():
    def progress(text):
        if "Check" in text and "cannot be parsed" in text:
            raise KeyboardInterrupt

    with pytest.raises(Interrupted) as stopped:
        audit(work_of(str(project(TWO_JOBS)), None, Options(accidents=True)), progress)
    report = stopped.value.report
    assert [(check.name, check.status) for check in report.checks] == [
        ("Lint", "unearned"),
        ("Check", "undecided"),
    ]
    assert (report.exit_code, "untouched_again" in report.checks[1].left_out) == (2, True)


def test_work_that_is_cut_short_is_reported_before_its_copy_is_removed():
    def copies():
        return list(Path(os.environ["TMPDIR"]).glob("unearned-*"))

    def progress(text):
        if "Check" in text:
            raise KeyboardInterrupt

    with report_first():
        with pytest.raises(Interrupted):
            audit(work_of(str(project(TWO_JOBS)), None, Options()), progress)
        assert copies()
    assert not copies()


def test_a_budget_ends_a_step_that_hangs_and_leaves_the_rest_open():
    jobs = {
        "a": job(run("node --check src/app.js || true", name="Lint")),
        "b": job(run("sleep 600; pytest", name="Test")),
    }
    report = json.loads(
        cli("audit", "--budget", 25, "--json", cwd=project(workflow(**jobs))).stdout
    )
    assert (report["out_of_time"], report["interrupted"], report["exit_code"]) == (True, False, 1)
    assert [check["name"] for check in report["checks"] if check["cannot_fail"]] == ["Lint"]
    assert [each["name"] for each in report["not_audited"] if "--budget" in each["reason"]] == [
        "Test"
    ]


@pytest.mark.parametrize("file", [None, '[[check]]\nname = "a"\nstep = "sleep 600"\n'])
def test_a_budget_in_which_nothing_was_measured_is_no_pass(file):
    repo = project(
        workflow(a=job(run("sleep 600; pytest"))), {"unearned.toml": file} if file else {}
    )
    assert cli_json("audit", "--budget", 0.5, cwd=repo)["exit_code"] == 2


@pytest.mark.parametrize("seconds", ["0", "-1", "nan", "inf"])
def test_a_budget_must_be_a_time(seconds):
    assert "positive number of seconds" in refused(
        "audit", f"--budget={seconds}", cwd=project(TWO_JOBS)
    )


def test_findings_of_the_example_are_found_within_twenty_runs():
    (check,) = cli_json("audit", "--accidents", "--only", "Lint", cwd=project(TWO_JOBS))["checks"]
    assert (findings(check), check["runs"] <= 20) == ({"folder_renamed:src"}, True)
