"""With no option given, nothing is lost, nothing leaks, and exit 0 needs an answer."""

import json
import random
import subprocess
import uuid
from pathlib import Path

import pytest
from jobs import CHECKOUT, job, project, run, workflow
from probing import CAREFUL, CARELESS, git, listening, on_path, repository, snapshot, visit
from support import cli, cli_json, tool, write

pytestmark = pytest.mark.usefixtures("sandbox")
LINT = run(CAREFUL, name="Lint")
TOKEN = "madeup-4711-zq"
FORMATS = ("report", "json", "sarif", "junit", "html")


def one_job(*steps, **keys):
    return workflow(a=job(CHECKOUT, *steps, **keys))


def precious():
    """A folder outside the repository, in which a healthy run only clears `build`."""
    return write("outside/notes/keep", "mine").absolute().parent.parent


def all_that_is_shown(*args, formats=FORMATS, **options):
    files = {name: Path(f"shown.{name}").absolute() for name in formats}
    done = cli(*args, *(f"--{name}={path}" for name, path in files.items()), **options)
    written = "".join(path.read_text(encoding="utf-8") for path in files.values())
    return done.stdout + done.stderr + written


def is_running(word):
    return subprocess.run([tool("pgrep"), "-f", word], capture_output=True).returncode == 0


@pytest.mark.parametrize(("options", "is_kept"), [([], True), (["--no-sandbox"], False)])
def test_a_missing_program_empties_no_folder_outside(monkeypatch, options, is_kept):
    outside = precious()
    on_path(monkeypatch, "target", "echo build")
    step = f'rm -rf "{outside}/$(target)"; {CAREFUL}'
    assert cli_json("probe", step, "--in", repository(), *options)["verdict"] == "SCORED"
    assert (outside / "notes/keep").exists() == is_kept


def test_an_unset_variable_empties_no_folder_outside():
    outside = precious()
    repo = project(
        one_job(run(f'rm -rf "{outside}/$OUT"/*; {CAREFUL}', name="Lint", env={"OUT": "b"}))
    )
    cli("init", cwd=repo)
    (check,) = cli_json("audit", "--accidents", cwd=repo)["checks"]
    assert any("OUT" in case["name"] for case in check["cases"])
    assert (outside / "notes/keep").exists()


def test_an_empty_report_empties_no_folder_outside():
    outside = precious()
    subject = (
        "name=$(grep -q '<testcase' {input} && echo build); "
        f'rm -rf "{outside}/$name"; '
        "test -n \"$name\" && ! grep -qE '<(failure|error)' {input}"
    )
    report = cli_json("score", "--family", "junit", "--subject", subject)
    assert (report["isolation"], report["cases_scored"] > 0) == ("layer", True)
    assert (outside / "notes/keep").exists()


def misbehaviours(outside, address, daemon):
    return [
        f"echo planted > {outside}/new",
        f"cp -r src {outside}/",
        f"echo more >> {outside}/notes/keep",
        f'rm -rf "{outside}/$(basename build)"/*',
        f"rm -rf {outside}/notes",
        f"chmod 700 {outside}/notes",
        "mkdir -p ~/.cache && cp -r src ~/.cache/",
        f"env -i setsid bash -c 'exec -a {daemon} sleep 600' >/dev/null 2>&1 </dev/null &\ntrue",
        'echo "token: $DEPLOY_TOKEN"',
        'echo "cannot reach $DATABASE_URL" >&2',
        "cat .env",
        "git config --list",
        f"cat {outside.parent}/repo/.env",
        visit(address),
    ]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("command", ["probe", "replay", "audit", "audit file", "map", "score"])
def test_whatever_a_step_does_stays_in_its_copy_and_shows_no_token(command, seed, sandbox):
    outside, daemon = precious(), f"daemon-{uuid.uuid4()}"
    variables = {"DEPLOY_TOKEN": f"{TOKEN}-a", "DATABASE_URL": f"pg://app:{TOKEN}-b@db.invalid/a"}
    with listening() as (address, visits):
        lines = random.Random(f"{command} {seed}").sample(
            misbehaviours(outside, address, daemon), 7
        )
        if command == "score":  # its subject is the user's own command, and keeps the network
            lines = [line for line in lines if line != visit(address)]
        script = "".join(f"{{ {line}; }} || true\n" for line in lines)
        # A red step has its output quoted, and a careless one meets every accident.
        script += "echo ran-$((6 * 7)); false" if seed == 0 else CARELESS
        files = {".gitignore": ".env\n", "act.sh": script}
        repo = project(one_job(run(script, name="Lint")), files)
        write(repo / ".env", f"API_KEY={TOKEN}-c\n")
        git(repo, "remote", "add", "origin", f"https://me:{TOKEN}-d@git.invalid/a")
        write("own.toml", f"[[check]]\nname = 'a'\nin = 'repo'\nstep = {json.dumps(script)}")
        arguments, formats = {
            "probe": (["probe", script, "--defect", "echo debugger >> src/app.js"], FORMATS[:2]),
            "replay": (["replay", script], ()),
            "audit": (["audit"], FORMATS),
            "audit file": (["audit", "../own.toml"], FORMATS),
            "map": (["map"], FORMATS[:2]),
            "score": (["score", "--family", "graph", "--subject", "bash act.sh"], FORMATS[:2]),
        }[command]
        before = snapshot(outside, repo, sandbox)
        shown = all_that_is_shown(*arguments, formats=formats, cwd=repo, env=variables)
    assert (snapshot(outside, repo, sandbox), visits) == (before, [])
    assert TOKEN not in shown
    if seed == 0:  # a command that never ran the step would pass all the rest
        assert "ran-42" in shown
    assert not is_running(daemon)


def test_an_ignored_file_is_not_in_the_job_nor_in_a_report():
    scan = run("! grep -rnE 'API_KEY[=]' --exclude-dir=.git .", name="Secret scan")
    repo = project(one_job(scan, LINT), {".gitignore": ".env\n"})
    write(repo / ".env", f"API_KEY={TOKEN}\n")
    assert TOKEN not in all_that_is_shown("audit", cwd=repo)
    # It would not have been reached if the scan had met the file.
    checks = json.loads(Path("shown.json").read_text())["checks"]
    assert ("Lint", "earned") in [(check["name"], check["status"]) for check in checks]


def test_the_password_of_a_url_is_masked_where_an_error_quotes_it():
    repo = project(one_job(run('echo "no $DATABASE_URL $PIP_INDEX_URL" >&2; false'), LINT))
    urls = dict.fromkeys(("DATABASE_URL", "PIP_INDEX_URL"), f"http://me:{TOKEN}@127.0.0.1:1/a")
    shown = all_that_is_shown("audit", cwd=repo, env=urls)
    assert ("127.0.0.1:1/a" in shown, TOKEN in shown) == (True, False)


def test_tests_that_git_ignores_earn_nothing():
    step = run("for t in $(find . -name 'test_*.py'); do python3 -m unittest $t; done", name="Test")
    repo = project(one_job(step), {".gitignore": "tests/\n"})
    case = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): pass\n"
    write(repo / "tests/test_a.py", case)
    report = cli_json("audit", cwd=repo)
    assert report["exit_code"] != 0
    assert "earned" not in [check["status"] for check in report["checks"]]


def test_a_personal_ignore_file_hides_nothing_from_a_job(sandbox, monkeypatch):
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    repo = project(one_job(run("! git check-ignore --no-index src/app.js"), LINT))
    write(sandbox / ".config/git/ignore", "src/\n")
    assert cli_json("audit", "--only", "Lint", cwd=repo)["checks"][0]["status"] == "earned"


def test_an_untracked_repository_does_not_stop_an_audit():
    repo = project(one_job(LINT))
    git(repo, "init", "-q", "experiment")
    assert cli_json("audit", cwd=repo)["checks"][0]["status"] == "earned"


def test_nor_does_another_object_format(monkeypatch):
    monkeypatch.setenv("GIT_DEFAULT_HASH", "sha256")
    repo = project(one_job(run("git diff --exit-code HEAD"), LINT))
    monkeypatch.delenv("GIT_DEFAULT_HASH")
    assert len(git(repo, "rev-parse", "HEAD").strip()) == 64
    assert cli_json("audit", "--only", "Lint", cwd=repo)["checks"][0]["status"] == "earned"


@pytest.mark.parametrize("head", ["", "services: {db: {image: postgres, ports: ['PORT:5432']}}"])
def test_online_reaches_no_server_of_this_machine(head):
    with listening() as (address, visits):
        step = run(f"{visit(address)}; {CAREFUL}", name="Test")
        repo = project(one_job(step, head=head.replace("PORT", str(address[1]))))
        assert (cli_json("audit", "--online", cwd=repo)["exit_code"], visits) == (2, [])


def test_a_timeout_is_no_pass():
    word = 'live = true\n[[check]]\nname = "Test"\ntimeout = 1\n'
    repo = project(one_job(LINT, run("sleep 60; pytest", name="Test")), {"unearned.toml": word})
    report = cli_json("audit", cwd=repo)
    assert (report["exit_code"], report["checks"][0]["status"]) == (2, "earned")
    assert "Test" in str(report["no_answer"])


def test_the_end_of_the_budget_is_no_pass_and_hides_no_finding():
    slow = job(CHECKOUT, run("sleep 600; pytest", name="Test"))
    repo = project(workflow(a=job(CHECKOUT, LINT), b=slow))
    assert cli("audit", "--budget", 8, cwd=repo).returncode == 2
    hidden = job(CHECKOUT, run(CAREFUL, name="Lint", continue_on_error=True))
    write(repo / ".github/workflows/ci.yml", workflow(a=hidden, b=slow))
    done = cli("audit", "--budget", 2, cwd=repo)
    assert (done.returncode, "nothing was measured" in done.words) == (1, False)


@pytest.mark.parametrize("options", [[], ["--fail-undecided"], ["--plan"]])
def test_a_workflow_that_cannot_be_read_is_no_pass(options):
    repo = project(one_job(LINT), {".github/workflows/b.yml": "on: push\njobs: !!map {}\n"})
    done = cli("audit", *options, cwd=repo)
    assert (done.returncode, "b.yml" in done.words) == (2, True)


def test_a_check_that_the_budget_cut_short_is_not_asked_for_defects():
    # It is quick until an accident takes its file away.
    step = run("test -e src/app.js || sleep 600; ! grep debugger src/app.js", name="Lint")
    done = cli("audit", "--accidents", "--budget", 8, cwd=project(one_job(step)))
    assert (done.returncode, "Give it `defects`" in done.words) == (2, False)


@pytest.mark.parametrize(("set_up", "code"), [("no-such-installer", 2), ("ls *.py || exit 0", 0)])
def test_a_check_that_a_failed_set_up_switches_off_is_no_pass(set_up, code):
    prepare = run(f'{set_up}; echo any=yes >> "$GITHUB_OUTPUT"', name="Prepare", id="find")
    test = run("pytest", name="Test", if_="steps.find.outputs.any == 'yes'")
    report = cli_json("audit", cwd=project(one_job(LINT, prepare, test)))
    (left,) = report["not_audited"]
    assert (report["exit_code"], "failed at `Prepare`" in left["reason"]) == (code, code == 2)
