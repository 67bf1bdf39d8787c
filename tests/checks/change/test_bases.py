"""Which commit a change is compared with, what is refused, and what is never touched."""

import json
import signal
import subprocess
import sys

import pytest
from changing import TEST, TILL, WORKFLOW, based, ci, edit, since, told
from probing import git, on_path, repository, scratch, snapshot
from support import cli, cli_json, refused, wait_for, write

pytestmark = pytest.mark.usefixtures("sandbox")

DOCS, DROPPED = {"README.md": "# A till\n"}, {WORKFLOW: ci(f"{TEST} || true")}


def commit(repo, ref):
    return git(repo, "rev-parse", ref).strip()


def in_a_job(event, **payload):
    return {"GITHUB_EVENT_NAME": event, "GITHUB_EVENT_PATH": write("event", json.dumps(payload))}


def test_a_change_to_docs_runs_nothing_and_says_so():
    repo = edit(based(), DOCS)
    done = cli("audit", "--since", cwd=repo)
    assert (done.returncode, "Nothing was planted" in done.words) == (0, True)
    assert since(repo)["runs"] == 0


def test_a_check_of_the_repositorys_own_is_run_to_see_that_it_reads_no_docs():
    repo = based({"check.sh": "#!/bin/sh\ngrep -q def till/prices.py\n"}, ["./check.sh"])
    report = since(edit(repo, DOCS))
    assert (report["exit_code"], report["checks"]) == (0, [])


def test_the_base_is_the_merge_base_and_work_that_is_not_committed_counts():
    repo = based()
    fork = commit(repo, "HEAD")
    git(repo, "checkout", "-q", "main")
    edit(repo, {"NOTES.md": "Later\n"})
    git(repo, "checkout", "-q", "change")
    report = since(edit(repo, {**DOCS, "docs/new.md": "New\n"}, message=""))
    assert (report["base"], report["files"]) == (fork, ["README.md", "docs/new.md"])


def test_each_event_has_its_base(monkeypatch):
    repo = based()
    fork, first = commit(repo, "HEAD"), commit(edit(repo, DOCS), "HEAD")
    tip = commit(edit(repo, {"NOTES.md": "More\n"}), "HEAD")

    def base(event, **payload):
        return cli_json("audit", "--since", cwd=repo, env=in_a_job(event, **payload))["base"]

    assert base("push", before=first) == first
    assert base("push", before="0" * 40) == base("schedule") == fork
    assert base("merge_group", merge_group={"base_sha": first}) == first
    pull = {"head": {"sha": tip}, "base": {"sha": fork}}
    assert base("pull_request", pull_request=pull) == fork
    git(repo, "checkout", "-q", "main")
    later = commit(edit(repo, {"OTHERS.md": "Theirs\n"}), "HEAD")
    git(repo, "checkout", "-q", "--detach")
    git(repo, "merge", "-q", "--no-edit", "change")
    assert base("pull_request", pull_request=pull) == later
    monkeypatch.setenv("GITHUB_SHA", commit(repo, "HEAD"))
    edit(repo, {}, "A step of the job commits")
    assert base("pull_request", pull_request=pull) == later


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--since", "mian"], "'mian' names no commit"),
        (["--since=--output=x"], "names no commit"),
        (["--since", ""], "empty REF"),
        (["--since", "other"], "no merge base with other"),
        (["--since", "--plan"], "takes no --plan"),
        (["--since", "--only", "tset"], "no check is named 'tset'"),
    ],
)
def test_bad_input_is_refused(words, message):
    repo = based()
    git(repo, "branch", "other", git(repo, "commit-tree", "HEAD^{tree}", "-m", "Other").strip())
    assert message in refused("audit", *words, cwd=repo)


@pytest.mark.parametrize("event", ["pull_request_target", "workflow_run"])
def test_an_event_that_has_secrets_is_refused(event):
    assert "your secrets" in refused("audit", "--since", "main", cwd=based(), env=in_a_job(event))


def test_a_merge_in_progress_a_shallow_clone_and_a_plain_folder_are_refused():
    repo = edit(based(), DOCS)
    git(".", "clone", "-q", "--depth=1", f"file://{repo}", "shallow")
    assert "--unshallow" in refused("audit", "--since", "HEAD^", cwd="shallow")
    assert "in a clone" in refused("audit", "--since", cwd=repository(TILL, name="plain"))
    git(repo, "checkout", "-q", "main")
    git(repo, "merge", "-q", "--no-ff", "--no-commit", "change")
    assert "a merge is in progress" in refused("audit", "--since", cwd=repo)


@pytest.mark.parametrize("side", ["at the base", "on the change"])
def test_a_red_check_on_either_side_is_no_pass(side):
    red, path = TILL["till/prices.py"].replace("*", "+"), "till/prices.py"
    files = (red, TILL[path]) if side == "at the base" else (TILL[path], red)
    report = since(edit(based({path: files[0]}), {path: files[1]}))
    assert (report["exit_code"], told(report)) == (2, [])
    assert report["not_audited"][0]["reason"].startswith(f"{side}, it is red")


def test_a_first_workflow_loses_nothing():
    repo = repository(TILL, committed=True)
    assert since(edit(repo, {WORKFLOW: ci(TEST)}, message=""))["exit_code"] == 0


def test_the_base_has_the_packages_that_the_checkout_has_installed():
    repo = based(
        {".gitignore": "node_modules\n__pycache__\n"}, [f"node_modules/.bin/run && {TEST}"]
    )
    write(repo / "node_modules/.bin/run", "#!/bin/sh\n").chmod(0o755)
    report = since(edit(repo, {WORKFLOW: (TEST, f"{TEST} || true")}))
    assert (report["exit_code"], report["not_audited"]) == (1, [])


def test_the_users_repository_is_never_touched_even_on_an_interrupt(monkeypatch):
    on_path(monkeypatch, "nap", "exec sleep 49.87")
    repo = edit(based(), {"till/labels.py": ("name", "text")}, message="")
    git(repo, "stash", "-q")
    edit(repo, DROPPED, message="")
    git(repo, "add", "-A")
    edit(repo, {"NEW.md": "New\n", **DOCS}, message="")
    before = snapshot(repo)
    assert since(repo)["exit_code"] == 1
    assert snapshot(repo) == before

    before = snapshot(edit(repo, {WORKFLOW: ci("nap", TEST)}, message=""))
    argv = [sys.executable, "-m", "unearned", "audit", "--since"]
    with subprocess.Popen(argv, cwd=repo, stdout=subprocess.PIPE, text=True) as process:
        wait_for(
            lambda: not subprocess.call(["pgrep", "-f", "sleep 49.87$"], stdout=subprocess.DEVNULL)
        )
        process.send_signal(signal.SIGINT)
        assert "Interrupted" in process.communicate()[0]
    assert process.returncode in (-signal.SIGINT, 128 + signal.SIGINT)
    assert snapshot(repo) == before
    wait_for(lambda: not scratch())


def test_a_budget_that_runs_out_is_no_pass():
    report = since(edit(based(), {WORKFLOW: ci("sleep 60", TEST)}), "--budget=2")
    assert (report["exit_code"], report["out_of_time"]) == (2, True)


def test_a_step_that_audits_is_no_check():
    steps = [TEST, "unearned audit --since", "uses: o/unearned/.github/actions/since@v1"]
    plan = cli("audit", "--plan", cwd=based(steps=steps))
    assert "would try 1 of 1 check" in plan.words


def test_a_change_to_checks_of_which_none_can_run_here_is_no_pass():
    repo = based({WORKFLOW: ci(TEST).replace("ubuntu", "macos")})
    report = since(edit(repo, {"till/prices.py": ("*", "+")}))
    assert (report["exit_code"], len(report["not_audited"])) == (2, 1)


def test_line_ends_and_marks_of_an_editor_are_no_change_and_hide_none():
    repo = based()
    for path in ("tests/test_prices.py", WORKFLOW):
        write(repo / path, (repo / path).read_text().replace("\n", "\r\n"))
    assert since(repo)["files"] == []
    loose = TILL["tests/test_prices.py"].replace("Equal(total(3, 4), 12", "True(total(3, 4)")
    write(repo / "tests/test_prices.py", "\ufeff" + loose.replace("\n", "\r\n"))
    assert [each[:2] for each in told(since(repo))] == [("tests-weaker", "tests/test_prices.py:8")]


def test_only_leaves_a_new_job_out_unless_it_takes_over():
    job = "  {}:\n    runs-on: ubuntu-latest\n    steps:\n      - uses: actions/checkout@v4\n"
    more = job.format("lint") + "      - run: no-such-linter\n"
    more += job.format("labels") + f"      - run: {TEST} -k Labels\n"
    report = since(edit(based(), {WORKFLOW: ci(f"{TEST} -k Prices", more=more)}), "--only=test")
    assert (report["exit_code"], report["not_audited"], report["questions"]) == (0, [], [])


def test_a_trial_that_times_out_is_no_pass(monkeypatch):
    linter = "! grep -n planted till/*.py || exit 1\n! grep -qx 'import os' till/*.py || sleep 30"
    on_path(monkeypatch, "ruff", linter)
    word = 'live = true\n[[check]]\nname = "ruff check"\ntimeout = 3\n'
    repo = based({"unearned.toml": word}, ["ruff check"])
    report = since(edit(repo, {"till/prices.py": ("def total", "import os  # noqa\ndef total")}))
    assert (report["exit_code"], told(report)) == (2, [])
    assert "gave no answer with its new marks taken back" in report["not_audited"][0]["reason"]
