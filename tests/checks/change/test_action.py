"""The GitHub action and the pre-commit hook that run `audit --since`."""

import base64
import json
import os
import shutil
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
from probing import git, on_path, repository
from support import ROOT, cached, tool, write

from unearned.checks.ci.github.contexts import (
    DUMMY_TOKEN,
    Runner,
    github_context,
    known_part,
    runner_variables,
)
from unearned.checks.ci.github.legs import Leg
from unearned.checks.ci.github.walk import Walk
from unearned.checks.ci.github.workflows import read_action, read_workflow
from unearned.system.ci import JOB_FILES, stand_ins

ACTION = ROOT / ".github/actions/since"
WORKFLOW = ROOT / ".github/workflows/ci.yml"
SETTING = "kernel.apparmor_restrict_unprivileged_userns"
CI = """\
on: pull_request
jobs:
  static:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - name: Lint
        run: python3 -m py_compile app.py
"""
PROJECT = {"app.py": "a = 1\n", ".github/workflows/ci.yml": CI}
WEAKENING = {".github/workflows/ci.yml": CI.replace("app.py", "app.py || true")}
HARMLESS = {"app.py": "a = 2\n"}


@pytest.fixture(autouse=True)
def runner_of_our_own(isolated, monkeypatch):
    """No test may change this machine's settings, or take the real job's event for its own."""
    on_path(monkeypatch, "sysctl", "echo 0")
    on_path(monkeypatch, "sudo", f'echo sudo "$@" >>{Path("sudo.log").absolute()}')
    for name in [name for name in os.environ if name.startswith("GITHUB_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def no_audit(monkeypatch):
    """In its place, a program that keeps its arguments and its environment."""
    here = Path.cwd()
    on_path(monkeypatch, "python3", f'printf "%s\\n" "$@" >{here}/arguments; env >{here}/env')


def commit(folder, files, message="Change"):
    for path, text in files.items():
        write(folder / path, text)
    git(folder, "add", "-A")
    git(folder, "commit", "-q", "--allow-empty", "-m", message)


def pull_request(change, ref="merge"):
    """As actions/checkout leaves it: one commit, and no branch. Its base has moved on."""
    origin = repository(PROJECT, "origin", committed=True)
    git(origin, "tag", "v1")
    git(origin, "checkout", "-q", "--detach")
    commit(origin, change)
    commit(origin, {}, "Follow up")
    git(origin, "update-ref", "refs/pull/1/head", "HEAD")
    git(origin, "checkout", "-q", "main")
    commit(origin, {"NOTES": "Another's change.\n"})
    git(origin, "checkout", "-q", "--detach")
    git(origin, "merge", "-q", "--no-edit", "refs/pull/1/head")
    git(origin, "update-ref", "refs/pull/1/merge", "HEAD")
    git(origin, "checkout", "-q", "main")

    git(".", "init", "-q", "workspace")
    git("workspace", "remote", "add", "origin", origin.as_uri())
    git("workspace", "fetch", "-q", "--no-tags", "--depth=1", "origin", f"refs/pull/1/{ref}")
    git("workspace", "checkout", "-q", "--detach", "FETCH_HEAD")


def use_action(event="pull_request", env=None, **inputs):
    """Runs its steps in `workspace`, as our own reader of workflows gives them, until one fails."""
    step = {"id": "since", "uses": "./.github/actions/since", "with": inputs}
    outputs = {"sarif": "${{ steps.since.outputs.sarif }}"}
    job = {"runs-on": "ubuntu-latest", "outputs": outputs, "steps": [step]}
    workflow = read_workflow("user.yml", json.dumps({"on": event, "jobs": {"since": job}}))
    base, change, head = git("origin", "rev-parse", "main", "pull/1/head", "pull/1/merge").split()
    temporary = write("temporary/event.json", "").parent
    runner = Runner(os.path.abspath("workspace"), "main", base, head, change, str(temporary), True)
    described = json.dumps(known_part(github_context(event, "since", runner)["event"]))
    variables = {**os.environ, **runner_variables(event, "since", runner), **(env or {})}
    variables["GITHUB_EVENT_PATH"] = str(write(temporary / "event.json", described))

    walk = Walk(Leg(workflow, workflow.jobs[0], event), str(ROOT), runner, read_action)
    ran = SimpleNamespace(code=0, steps=0, log="", summary="")
    for task in walk.tasks():
        assert (task.shell, task.problem, task.unknown_env) == ("bash", "", {})
        if ran.code:
            continue
        files = stand_ins(str(temporary), JOB_FILES)
        done = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", write("step.sh", task.script)],
            cwd="workspace",
            env=variables | files | task.env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        written = {name: Path(path).read_text(encoding="utf-8") for name, path in files.items()}
        for path in files.values():
            os.remove(path)
        walk.note(written, done.returncode == 0)
        ran.code, ran.steps = done.returncode, ran.steps + 1
        ran.log += done.stdout
        ran.summary += written["GITHUB_STEP_SUMMARY"]
    assert (walk.exported, walk.path) == ({}, [])  # the caller's later steps would get them
    ran.sarif = walk.outputs()["sarif"]
    return ran


@contextmanager
def refusing_server():
    """It gives its address, and the logins of each request."""
    logins = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            logins.append(self.headers.get_all("Authorization"))
            self.send_error(403)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", logins
        server.shutdown()


def test_a_weakening_fails_with_an_annotation_a_summary_and_sarif(sandbox, monkeypatch):
    # With no `unearned` to be found, as on a runner.
    folders = os.environ["PATH"].split(os.pathsep)
    plain = [folder for folder in folders if not Path(folder, "unearned").exists()]
    Path("bin/python3").symlink_to(os.path.realpath(tool("python3")))
    monkeypatch.setenv("PATH", os.pathsep.join(plain))
    pull_request(WEAKENING)
    ran = use_action(only="static", online="false")
    assert ran.code == 1, ran.log
    assert "\n::error file=.github/workflows/ci.yml," in f"\n{ran.log}"
    assert "Lint" in ran.summary
    assert "```sh\nunearned " in ran.summary
    assert "-m unearned" not in ran.log
    assert Path("temporary").absolute() in Path(ran.sarif).parents
    assert json.loads(Path(ran.sarif).read_text(encoding="utf-8"))["runs"][0]["results"]
    assert git("workspace", "status", "--porcelain", "--ignored") == ""


@pytest.mark.parametrize("ref", ["merge", "head"])
def test_a_harmless_change_passes(sandbox, ref):
    pull_request(HARMLESS, ref)
    ran = use_action(online="false")
    assert (ran.code, ran.steps, "::error" in ran.log) == (0, 4, False), ran.log
    assert "Change" in git("workspace", "log", "--format=%s", "origin/main..").split("\n")


@pytest.mark.parametrize("event", ["pull_request_target", "workflow_run"])
def test_an_event_with_secrets_is_refused_first(event):
    pull_request(HARMLESS)
    ran = use_action(event)
    assert (ran.code, ran.steps) == (2, 1)
    assert ran.log.startswith("::error::") and event in ran.log


def test_inputs_become_options_and_reach_no_audited_step(no_audit):
    pull_request(HARMLESS)
    ran = use_action(base="v1", only="static\n\n  -it's $HOME *\n", budget="60", token="s3cret")
    assert (ran.code, ran.sarif) == (0, ""), ran.log
    options = Path("arguments").read_text().partition("\naudit\n")[2].splitlines()
    assert options.pop(1).startswith("--sarif=")
    only = ["--only=static", "--only=-it's $HOME *"]
    assert options == ["--since=v1", "--budget=60", *only, "--online"]
    assert git("workspace", "tag", "--merged") == "v1\n"
    for word in ("s3cret", "\nHEADER=", "\nBASE=", "\nONLY="):
        assert word not in Path("env").read_text()

    ran = use_action(online="yes")
    assert (ran.code, ran.log) == (2, "::error::The input 'online' must be true or false.\n")


def test_the_token_replaces_the_checkouts_and_is_not_stored():
    pull_request(HARMLESS)
    with refusing_server() as (server, logins):
        git("workspace", "remote", "set-url", "origin", f"{server}/owner/private")
        git("workspace", "config", f"http.{server}/.extraheader", "Authorization: Basic kept")
        settings = Path("workspace/.git/config").read_text()
        ran = use_action(env={"GITHUB_SERVER_URL": server})
    login = base64.b64encode(f"x-access-token:{DUMMY_TOKEN}".encode()).decode()
    assert logins == [[f"Basic {login}"]]
    assert (ran.code, ran.steps) == (2, 2)
    assert "::error::unearned could not fetch the history" in ran.log
    assert login not in ran.log
    assert Path("workspace/.git/config").read_text() == settings


def test_namespaces_are_allowed_only_where_they_are_restricted(no_audit, monkeypatch):
    pull_request(HARMLESS)
    for elsewhere in ("echo 0", "echo 'cannot stat' >&2; exit 255"):
        on_path(monkeypatch, "sysctl", elsewhere)
        assert (use_action().log, Path("sudo.log").exists()) == ("", False)
    on_path(monkeypatch, "sysctl", f'test "$*" = "-n {SETTING}" && echo 1')
    assert use_action().log == ""
    assert Path("sudo.log").read_text() == f"sudo -n sysctl -w {SETTING}=0\n"
    on_path(monkeypatch, "sudo", "exit 127")
    ran = use_action()
    assert ran.log.startswith("::warning::") and f"'sysctl -w {SETTING}=0'" in ran.log
    assert ran.steps == 4


@pytest.mark.tools
def test_an_old_python_is_named():
    done = subprocess.run([cached("python3.9"), ACTION / "launch.py"], capture_output=True)
    assert done.returncode == 2
    assert b"needs Python 3.11 or later, and python3 is 3.9." in done.stderr


@pytest.mark.tools
def test_actionlint_zizmor_and_shellcheck_accept_them():
    # actionlint reads an action only for its inputs and outputs, and not for its scripts.
    assert subprocess.run([cached("actionlint"), WORKFLOW], cwd=ROOT).returncode == 0
    steps = read_action(str(ACTION)).steps
    scripts = [write(f"{number}.sh", step.run) for number, step in enumerate(steps)]
    assert subprocess.run([tool("shellcheck"), "--shell=bash", *scripts]).returncode == 0
    # We name GitHub's own actions by their tags.
    rules = {"unpinned-uses": {"config": {"policies": {"actions/*": "ref-pin"}}}}
    config = write("zizmor.yml", json.dumps({"rules": rules}))
    zizmor = [cached("action-tools/bin/zizmor"), "--offline", "--strict-collection", "-c", config]
    assert subprocess.run([*zizmor, WORKFLOW, ACTION / "action.yml"]).returncode == 0


@pytest.mark.tools
def test_the_hook_stops_the_push_of_a_weakening(sandbox, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", os.path.abspath("pre-commit"))
    # What is at work here may not be committed yet, and pre-commit takes only commits.
    for folder in ("src/unearned", ".github/actions"):
        shutil.copytree(ROOT / folder, f"hooks/{folder}", ignore=shutil.ignore_patterns("*.pyc"))
    shutil.copy(ROOT / ".pre-commit-hooks.yaml", "hooks")
    hooks = repository({}, "hooks", committed=True)
    source = {"repo": str(hooks), "rev": git(hooks, "rev-parse", "HEAD").strip()}
    config = json.dumps({"repos": [{**source, "hooks": [{"id": "unearned-since"}]}]})
    repository({**PROJECT, ".pre-commit-config.yaml": config}, "first", committed=True)
    git(".", "clone", "-q", "--bare", "first", "origin.git")
    git(".", "clone", "-q", "origin.git", "clone")
    install = [cached("action-tools/bin/pre-commit"), "install", "--hook-type", "pre-push"]
    subprocess.run(install, cwd="clone", check=True)
    git("clone", "checkout", "-q", "-b", "topic")

    commit(Path("clone"), HARMLESS, "Harmless")
    assert "Passed" in git("clone", "push", "origin", "topic")
    commit(Path("clone"), WEAKENING, "Weakening")
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        git("clone", "push", "origin", "topic")
    assert "- exit code: 1\n" in refusal.value.stdout
    assert "Lint" in refusal.value.stdout
    git("clone", "checkout", "-q", "main")
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        git("clone", "push", "origin", "topic")
    assert "you are pushing another commit" in refusal.value.stdout
    assert git("origin.git", "log", "-1", "--format=%s", "topic") == "Harmless\n"
