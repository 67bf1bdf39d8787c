"""A reason is what was seen, and it comes early."""

import pytest
from jobs import job, project, run, workflow
from mapping import TEST
from probing import CAREFUL, on_path
from support import cli, cli_json

from unearned.checks.jobs.plan.versions import command_to_get
from unearned.checks.model.attempt import Attempt, AttemptOutcome, ending_of

pytestmark = pytest.mark.usefixtures("sandbox")
NOT_CACHED = "npm error code ENOTCACHED\nnpm error request to left-pad failed: no cached response"
LOG = "npm error A complete log of this run can be found in: /x/debug-0.log"


@pytest.mark.parametrize(
    ("output", "quoted"),
    [
        (f"{NOT_CACHED}\n{LOG}", "npm error request to left-pad failed: no cached response"),
        ("S110 x\n --> a.py:4:1\n5 |  # any error\n  |\n\nFound 12 errors.", "Found 12 errors."),
        ("a.py:1:8: F401 unused\nFound 1 error.", "a.py:1:8: F401 unused"),
        ("    raise KeyError(a)\nKeyError: 1\nDone in 1s", "KeyError: 1"),
        (
            "error[E0308]: mismatch\nFor more information about this error, ask",
            "error[E0308]: mismatch",
        ),
        ("no rule\nmake: *** [all] Error 2", "no rule"),
        ("{step}: line 1: a: command not found", "a: command not found"),
        ("ERR_PNPM_FETCH_403 GET a\nThese settings were found:\na=b", "ERR_PNPM_FETCH_403 GET a"),
        ("a.py:1: error: bad\na.py:1: note: See the manual\nFound 1 error", "a.py:1: error: bad"),
        (LOG, LOG),
    ],
)
def test_a_failure_is_quoted_by_its_diagnostic(output, quoted):
    assert ending_of(Attempt(AttemptOutcome.REJECTED, 1, output)) == f"exited 1 ({quoted})"


def test_a_diagnostic_is_found_before_many_lines_that_say_nothing():
    hooks = run("sh -c 'echo one....Failed; yes next....Passed | head -30; exit 1'", name="Lint")
    assert "exited 1 (one....Failed)" in cli("audit", cwd=project(workflow(a=job(hooks)))).words


@pytest.mark.parametrize(
    ("steps", "said", "blames_the_network"),
    [
        (["sh -c 'echo a.py:1:8: F401 unused; exit 1'"], "F401 unused", False),
        (["no-such-tool install lint", "lint ."], "which needs no-such-tool", False),
        (["npm ci", "npm test"], "no cached response", True),
        (
            ["python3 -c 'import urllib.request as r; r.urlopen(\"http://a.invalid\")'"],
            "a.invalid",
            True,
        ),
    ],
)
def test_the_network_is_blamed_only_if_it_was_asked_for(
    monkeypatch, steps, said, blames_the_network
):
    on_path(monkeypatch, "npm", f"[ $1 != ci ] || printf '{NOT_CACHED}\n{LOG}'; exit 1")
    *set_up, check = steps
    done = cli("audit", cwd=project(workflow(a=job(*map(run, set_up), run(check, name="Lint")))))
    assert (said in done.words, "--online" in done.words) == (True, blames_the_network)
    assert (done.returncode, "{step}" in done.words) == (2, False)


def test_one_command_gets_all_that_is_missing():
    programs = ["pnpm", "uvx", "own-tool", "uv", "mvn", "tox"]
    assert command_to_get(programs) == (
        "pip install uv tox && npm install -g pnpm && sudo apt-get install maven"
    )


def test_the_log_opens_with_what_is_missing_and_has_a_line_for_each_check():
    steps = run(CAREFUL, name="Lint"), run("pdm run test", name="Test"), run("bun test", name="Bun")
    repo = project(workflow(a=job(*steps)))
    done, missing = (
        cli("audit", cwd=repo),
        "pdm, bun. To get that: `pip install pdm && npm install -g bun`",
    )
    assert done.stderr.splitlines() == [
        f"unearned: missing here: {missing}",
        "unearned: [1/3] Lint: earned",
        "unearned: [2/3] Test: not audited",
        "unearned: [3/3] Bun: not audited",
    ]
    assert f"Missing here: {missing}" in " ".join(done.stdout.split()[:50])
    assert cli_json("audit", "--plan", cwd=repo)["missing"] == ["pdm", "bun"]


def test_a_program_that_the_job_installs_needs_only_the_network():
    repo = project(workflow(a=job(run("pip install pdm"), run("pdm run test"))))
    assert "`unearned audit --online`" in cli("audit", "--plan", cwd=repo).words
    assert cli_json("audit", "--plan", "--online", cwd=repo)["missing"] == []


def test_a_verdict_is_kept_when_the_time_runs_out_in_a_later_job():
    jobs = {"a": job(run(CAREFUL, name="Lint")), "b": job(run("sleep 300; pytest", name="Test"))}
    done = cli("audit", "--budget=12", cwd=project(workflow(**jobs), {"tests/test_a.py": TEST}))
    assert (done.returncode, "Audited 1 of 2" in done.words) == (2, True)
    assert ("--budget" in done.words, "`defects`" in done.words) == (True, False)
