"""A plan finds a lost exit code with no tool installed, is short, and ends in time."""

import json
from pathlib import Path

import pytest
from jobs import CHECKOUT, job, project, run, workflow
from mapping import CODE, TEST
from probing import git, on_path, snapshot
from support import cli, cli_json, tool

pytestmark = pytest.mark.usefixtures("sandbox")
FILES = {
    "package.json": json.dumps({"scripts": {"lint": "eslint . | tee log", "test": "jest"}}),
    "Makefile": "lint:\n\t-rubocop\ntest:\n\trspec\n",
    "loose.sh": "#!/bin/sh\nrubocop\necho done\n",
    "strict.sh": "#!/bin/sh -e\nrubocop\necho done\n",
}
LOST = [
    "rspec | tee log",
    "rspec || true",
    "set +e; rspec; echo done",
    "python -m nose2 2>&1 | tail -5",
    "rspec && echo fine\necho done",
    "rspec & wait",
    "if ! rspec; then echo ::warning::failed; fi",
    "source .venv/bin/activate; vendor/bin/phpunit | tee log",
    "pnpm run lint",
    "make lint",
    "./loose.sh",
]
KEPT = [
    "set -o pipefail; rspec | tee log",
    "rspec || exit 1",
    "rspec || rspec --only-failures",
    "rspec || [ $? = 5 ]",
    "set +e; rspec; code=$?; echo done; exit $code",
    "rspec | tee log; ! grep -q 'examples, [1-9]' log",
    "out=$(rspec || true); [[ $out != *Randomized* ]]",
    "rspec | own-reporter",
    "rubocop -a || true; git diff --exit-code",
    'if [ -n "$STRICT" ]; then rspec; else rspec || true; fi',
    "rspec --version || true",
    "npm test; make test; ./strict.sh",
]


def lost(*options, files=FILES, **jobs):
    plan = cli_json("audit", "--plan", *options, cwd=project(workflow(**jobs), files))
    return {
        each["job"] for each in plan["workflow_findings"] if each["cause"] == "status-lost"
    }, plan


def test_which_steps_lose_the_exit_code_of_a_tool():
    tool("make")
    scripts = {f"job{at}": script for at, script in enumerate([*LOST, *KEPT])}
    found, plan = lost(**{name: job(run(script, name="Test")) for name, script in scripts.items()})
    assert ([scripts[name] for name in scripts if name in found], plan["exit_code"]) == (LOST, 1)


def test_on_which_legs_and_in_which_jobs_that_is_a_finding():
    def piped(number, **keys):
        return run(f"rspec spec/{number} | tee log", **keys)

    jobs = {
        "mac": job(piped(1, if_="runner.os == 'macOS'"), machine="macos-14"),
        "windows-sh": job(piped(2, shell="sh"), machine="windows-latest"),
        "windows": job(piped(3), machine="windows-latest"),
        "bash": job(piped(4, shell="bash")),
        "optional": job(piped(5)),
        "read-later": job(piped(6), run("python judge.py")),
        "run-again": job(piped(7), run("rspec")),
        "linted-later": job(piped(8), run("eslint src")),
        "published-later": job(piped(10), run("twine upload dist/*")),
        "deploys": job(piped(9), head="environment: production"),
    }
    assert lost(**jobs)[0] == {"mac", "windows-sh", "linted-later", "published-later"}


def test_a_step_changes_nothing_and_is_stopped_after_two_seconds():
    slow, rough = run("sleep 300; rspec | cat", name="Slow"), run("rm -r src; rubocop | cat")
    repo = project(workflow(a=job(slow), b=job(rough)))
    before, plan = snapshot(repo / "src"), cli_json("audit", "--plan", cwd=repo)
    assert (plan["not_reached"], len(plan["workflow_findings"])) == (["Slow"], 1)
    assert snapshot(repo / "src") == before
    assert cli_json("audit", "--plan", "--no-sandbox", cwd=repo)["runs"] == 0


def test_a_plan_writes_the_repairs_that_need_no_real_tool():
    jobs = {
        "a": job(run("rspec | tee log", name="Test")),
        "b": job(run("ls | head -1\nrubocop | tee log", name="Lint")),
        "ok": job(run("echo ok"), head="needs: [a, b]"),
    }
    _, plan = lost("--patch", Path("fix.patch").absolute(), **jobs)
    assert {r["name"]: r["proved"] for r in plan["repairs"]} == {
        "Test": True,
        "Lint": False,
        "ok": True,
    }
    git("repo", "apply", "../fix.patch")
    left = cli_json("audit", "--plan", cwd="repo")["workflow_findings"]
    assert [each["about"] for each in left] == ["Lint"]


def test_a_lost_status_is_accepted_as_in_an_audit():
    word = 'live = true\n[[check]]\nname = "Test"\naccept.cannot-fail = "It informs."'
    found, plan = lost(files={"unearned.toml": word}, a=job(run("rspec || true", name="Test")))
    assert (found, plan["exit_code"]) == (set(), 0)


def test_an_audit_tells_once_of_each_and_also_of_a_tool_that_is_not_installed():
    unittest = "python3 -m unittest discover -s tests | cat"
    jobs = {
        "a": job(run(unittest)),
        "b": job(run("set -o pipefail; bun -v; deptry . || true", name="B")),
    }
    report = cli_json("audit", cwd=project(workflow(**jobs), {"tests/test_a.py": TEST}))
    assert [each["about"] for each in report["workflow_findings"]] == ["B"]
    assert report["checks"][0]["cannot_fail"]


def test_in_an_audit_a_tool_that_no_defect_fails_runs_and_is_then_made_to(monkeypatch):
    on_path(monkeypatch, "deptry", "echo all is well")
    repo = project(
        workflow(a=job(run("deptry . | cat; ruff check src", name="Lint"))), {"src/a.py": CODE}
    )
    (case,) = (
        c
        for c in cli_json("audit", cwd=repo)["checks"][0]["cases"]
        if c["outcome"] == "passed" and c["scored"]
    )
    assert (case["name"], "--failing 'deptry .'" in case["reproduce"]) == (
        "status_lost:deptry",
        True,
    )
    assert cli("replay", "deptry .", "--failing", "deptry .", cwd=repo).words.startswith(
        "| all is well The step exited 1"
    )


def test_a_tool_that_could_not_be_made_to_fail_in_time_earns_its_step_nothing(monkeypatch):
    on_path(monkeypatch, "deptry", '[ -z "$UNEARNED_BLAMED" ] || sleep 300')
    word = 'live = true\n[[check]]\nname = "Lint"\ntimeout = 8'
    lint = run("deptry . | cat; ruff check src", name="Lint")
    repo = project(workflow(a=job(lint)), {"src/a.py": CODE, "unearned.toml": word})
    report = cli_json("audit", cwd=repo)
    (check,) = report["checks"]
    assert (check["left_out"], report["exit_code"]) == (["status_lost:deptry"], 2)


def test_the_repair_of_an_action_that_never_fails_names_its_input(monkeypatch):
    on_path(monkeypatch, "codespell", "! grep debugger src/*.js")
    action = "uses: codespell-project/actions-codespell@v2\nwith: {only_warn: 1}"
    done = cli("audit", cwd=project(workflow(a=job(CHECKOUT, action))))
    assert (done.returncode, "Repair: As its input `only_warn`" in done.words) == (1, True)


def many_jobs(count):
    jobs = {
        f"job{at}": job(run(f"pytest part/p{at}x", continue_on_error=True)) for at in range(count)
    }
    return project(
        workflow(**jobs, **{f"more{at}": job(run(f"mypy p{at}x")) for at in range(count)})
    )


def test_a_long_plan_is_cut_to_two_screens_with_its_findings_first():
    repo = many_jobs(40)
    lines = cli("audit", "--plan", cwd=repo).stdout.splitlines()
    assert len(lines) <= 48
    assert lines.index("The check cannot fail") < lines.index("What an audit would try")
    assert cli("audit", "--plan", "--verbose", cwd=repo).stdout.count("Check: mypy") == 40


def test_a_plan_says_what_it_did_not_reach_and_is_then_no_pass():
    repo = project(workflow(a=job(run("pytest"))))
    done = cli("audit", "--plan", "--budget", "0.001", cwd=repo)
    assert (done.returncode, "Not reached in time: the workflows" in done.words) == (2, True)
