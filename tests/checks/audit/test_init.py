"""`init` runs nothing and hides nothing, and the files that it used to write still open."""

import json
import re
import shutil
import tomllib
from pathlib import Path

import pytest
from jobs import CHECKOUT, job, project, run, workflow
from probing import CAREFUL, CARELESS, NOT_ROOT, under
from support import EXAMPLES, assert_as_stored, cli, cli_json, refused, write

CI = ".github/workflows/ci.yml"
LINT = run(CAREFUL, name="Lint")


def test_the_whole_report_and_file():
    shutil.copytree(EXAMPLES / "tiny-repo", "repo", ignore=shutil.ignore_patterns("unearned.toml"))
    assert_as_stored("init.txt", cli("init", cwd="repo").stdout)
    assert_as_stored("init.toml", Path("repo/unearned.toml").read_text())


def test_it_runs_nothing():
    ran = Path("ran").absolute()
    makefile = f"NOW := $(shell touch {ran})\ntest:\n\t+touch {ran}\n"
    repo = project(workflow(a=job(run("make test"))), {"Makefile": makefile})
    assert (cli("init", cwd=repo).returncode, ran.exists()) == (0, False)


def test_an_audit_finds_the_same_after_it(sandbox):
    gate = job(run("echo ok"), head="needs: a")
    repo = project(workflow(a=job(CHECKOUT, run(CARELESS, name="Lint")), success=gate))

    def verdicts():
        report = cli_json("audit", "--accidents", cwd=repo)
        return report["workflow_findings"], [(c["name"], c["status"]) for c in report["checks"]]

    findings, checks = verdicts()
    assert (len(findings), checks) == (1, [("Lint", "unearned")])
    assert cli("init", cwd=repo).returncode == 0
    assert verdicts() == (findings, checks)


def test_any_name_can_be_switched_on():
    name = 'Lint "a" \\ \u202e \xe9'
    repo = project(workflow(a=job(run("pytest", name=name))))
    cli("init", cwd=repo)
    draft = (repo / "unearned.toml").read_text(encoding="utf-8")
    assert "\u202e" not in draft
    assert tomllib.loads(re.sub("(?m)^# ", "", draft))["check"] == [{"name": name}]


def test_an_existing_file_is_kept_unless_forced():
    write(CI, workflow(a=job(run("pytest"))))
    for name, text in (
        ("pyproject.toml", "[[tool.unearned.check]]\n"),
        ("unearned.toml", "# mine"),
    ):
        write(name, text)
        assert f"{name} already" in refused("init")
        assert Path(name).read_text() == text
    assert cli("init", "--force").returncode == 0
    assert "pytest" in Path("unearned.toml").read_text()


def test_nothing_to_read():
    assert "not a folder" in refused("init", "gone")
    assert "was found" in refused("init")


def test_a_workflow_that_cannot_be_read_is_named_and_loses_no_other():
    repo = project(workflow(a=job(LINT)), {".github/workflows/b.yml": "jobs:\n\tb: {}\n"})
    assert "b.yml, line 2" in cli("init", cwd=repo).words
    assert '"Lint"' in (repo / "unearned.toml").read_text()


@pytest.mark.parametrize("path", [".github", ".github/workflows"])
def test_workflows_that_may_not_be_read_are_named(path):
    write(CI, workflow(a=job(LINT)))
    write("Makefile", "test:\n")
    Path(path).chmod(0)
    done = under(NOT_ROOT, "init")
    Path(path).chmod(0o700)
    assert "Permission denied" in " ".join((done.stdout + done.stderr).split())


def copy_of(step, more=""):
    """As release 0.4.0 wrote it."""
    head = f'schema = 1\n[[check]]\nname = "Lint"\nsource = "{CI}:8"\n'
    return f"{head}step = {json.dumps(step)}\n{more}"


def test_an_old_copy_of_a_step_hides_no_finding_of_the_workflow(sandbox):
    text = workflow(a=job(CHECKOUT, LINT), success=job(run("echo ok"), head="needs: a"))
    report = cli_json("audit", cwd=project(text, {"unearned.toml": copy_of(CAREFUL)}))
    assert [(check["name"], check["status"]) for check in report["checks"]] == [("Lint", "earned")]
    assert (report["exit_code"], len(report["workflow_findings"])) == (1, 1)


def test_the_step_of_today_is_audited_with_the_old_file_s_word_on_it(sandbox):
    old = copy_of(CAREFUL, 'defects = ["echo debugger >> src/app.js"]\nsandbox = false\n')
    repo = project(workflow(a=job(CHECKOUT, run(CARELESS, name="Lint"))), {"unearned.toml": old})
    (check,) = cli_json("audit", "--accidents", cwd=repo)["checks"]
    assert (check["status"], check["isolation"]) == ("unearned", "sandbox")
    assert "echo debugger >> src/app.js" in json.dumps(check)


def test_aliases_that_multiply_are_never_expanded():
    doubling = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
    write(CI, workflow(top=doubling, a=job(run("pytest"), head="container: *a60")))
    assert "It names 1 check" in cli("init").words


MANY = "[" + ",".join(["*s"] * 1900) + "]"
A_JOB = f"jobs:\n  a:\n    steps: {MANY}\n"
BOMBS = {
    "variables": "env:\n"
    + "".join(f"  A{n}: b\n" for n in range(2000))
    + f"s: &s {{run: a}}\n{A_JOB}",
    "script": f"s: &s {{run: {'pytest; ' * 1000}}}\n{A_JOB}",
    "inputs": f"s: &s {{uses: a, with: {{a: {'b' * 5000}}}}}\n{A_JOB}",
    "labels": f"s: &s {{run: a}}\n{A_JOB}    runs-on: [{'a,' * 2000}]\n",
}


@pytest.mark.parametrize("kind", BOMBS)
def test_steps_that_aliases_multiply_are_refused(kind):
    write(CI, BOMBS[kind])
    assert "over 2,000,000 characters of steps" in cli("audit", "--plan").words
