"""Which jobs, legs and steps a live audit chooses. Nothing here runs a step."""

import sys
from pathlib import Path

import pytest
from jobs import CHECKOUT, job, project, run, workflow
from probing import repository
from support import assert_as_stored, cli, cli_json, refused, write

from unearned.checks.audit.work import Options, work_of
from unearned.checks.jobs.plan import versions

OWN = "{}.{}".format(*sys.version_info)
LINT = run("eslint src")


def live_checks(root):
    return work_of(root, None, Options()).live


def planned(text, files=()):
    """The script of each check that would run, and the reason for each other one, by name."""
    checks = live_checks(str(project(text, files)))
    runs = {check.name: check.task.script for check in checks if not check.why_not}
    return runs, {check.name: check.why_not for check in checks if check.why_not}


def scripts(text, files=()):
    runs, left = planned(text, files)
    assert left == {}
    return list(runs.values())


def matrix(text):
    return f"strategy:\n  matrix: {text}"


def test_the_whole_plan():
    test = job(
        CHECKOUT,
        "uses: actions/setup-node@v4",
        run(f"touch {Path('ran').absolute()}", name="Prepare"),
        run("./login.sh", name="Sign in", env={"KEY": "${{ secrets.KEY }}"}),
        run("npm test -- --on ${{ matrix.os }}", name="Test"),
        run("rm -r coverage"),
        head=matrix("{os: [windows-latest, ubuntu-latest]}"),
        machine="${{ matrix.os }}",
    )
    repo = project(workflow(test=test, scan=job(CHECKOUT, "uses: example/scanner@v1")))
    assert_as_stored("audit-plan.txt", cli("audit", "--plan", cwd=repo).stdout)
    plan = cli_json("audit", "--plan", cwd=repo)
    assert [step["role"] for step in plan["jobs"][0]["steps"]] == [
        *("passed over", "passed over", "set-up", "set-up", "check", "set-up")
    ]
    assert (plan["not_audited"][0]["source"], plan["runs"]) == (".github/workflows/ci.yml:25", 0)
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("rows", "step", "chosen"),
    [
        (
            f"{{python: ['2.7', '{OWN}', 'pypy3']}}",
            "tox -e py${{ matrix.python }}",
            [f"tox -e py{OWN}"],
        ),
        ("{cc: [gcc, clang]}", "make test CC=${{ matrix.cc }}", ["make test CC=gcc"]),
        ("{e: [py38, py39, lint]}", "tox -e ${{ matrix.e }}", ["tox -e py38", "tox -e lint"]),
        ("{c: [mypy, ruff check], n: [1, 2]}", "${{ matrix.c }} .", ["mypy .", "ruff check ."]),
        (
            "{e: [py311, py311-lint, py312-lint]}",
            "tox -e ${{ matrix.e }}",
            ["tox -e py311", "tox -e py311-lint"],
        ),
        ("{s: [i18n, a11y]}", "pytest ${{ matrix.s }}", ["pytest i18n", "pytest a11y"]),
        ("{p: [v1, v2]}", "cd ${{ matrix.p }}; pytest", ["cd v1; pytest", "cd v2; pytest"]),
        ("{v: [3.10]}", "pytest --v ${{ matrix.v }}", ["pytest --v 3.1"]),
    ],
)
def test_the_leg_that_fits_and_any_with_another_check(rows, step, chosen):
    assert scripts(workflow(a=job(run(step), head=matrix(rows)))) == chosen


def test_a_leg_or_a_push_that_adds_a_step_adds_only_that():
    steps = (
        run("pytest"),
        run("mypy", if_="matrix.n == 2"),
        run("ruff check", if_="github.event_name == 'push'"),
    )
    checks = live_checks(str(project(workflow(a=job(*steps, head=matrix("{n: [1, 2]}"))))))
    assert [(check.name, check.walked.title.partition(", ")[2]) for check in checks] == [
        ("pytest", "on a pull request, with n 1"),
        ("mypy", "on a pull request, with n 2"),
        ("ruff check", "on a push, with n 1"),
    ]


def test_tox_may_run_more_under_one_python():
    python = "uses: actions/setup-python@v5\nwith: {python-version: '${{ matrix.python }}'}"
    text = workflow(a=job(python, run("tox"), head=matrix(f"{{python: ['{OWN}', '3.1']}}")))
    runs, left = planned(text, {"tox.ini": "[gh-actions]\npython =\n  3.1: py31, lint\n"})
    assert list(runs) == ["tox"]
    assert left["tox (3.1)"].startswith("tox runs lint only under Python 3.1")


def test_one_command_is_audited_once_and_where_it_counts():
    jobs = {
        "a": job(run("npm test", continue_on_error=True)),
        "b": job(run("npm test"), machine="windows-latest"),
        "c": job(run("npm  run test  # all of them", name="Test")),
        "d": job(run("npm test", name="Test", working_directory="src")),
        "e": job(run("npm test")),
    }
    checks = live_checks(str(project(workflow(**jobs))))
    assert [(check.name, check.cannot_fail) for check in checks] == [
        ("Test (c)", False),
        ("Test (d)", False),
    ]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (job(LINT, head="environment: production"), "its job has an `environment`"),
        (job(f"{CHECKOUT}\nwith: {{repository: a/b}}", LINT), "its job checks out only a/b"),
        (job(LINT, machine="macos-14"), "it runs only on macos-14"),
        (job(LINT, head="if: failure()"), "its `if` is false"),
        (job(LINT, head="continue-on-error: true"), "its job has `continue-on-error`"),
        (job(run("eslint src", if_="failure()")), "its `if` is false"),
        (job(run("eslint src", shell="pwsh")), "it is written for pwsh"),
        (job(run("eslint ${{ vars.FOLDER }}")), "it needs the value of vars.FOLDER"),
        (job(run("npm test && npx np")), "it deploys or publishes (npx np)"),
        (job(run("cargo test && cargo release")), "it deploys or publishes (cargo release)"),
        (job(run("npm test && npm publish")), "it deploys or publishes (npm publish)"),
        (job(run("eslint ${{ matrix.a }}"), head=matrix("${{ fromJSON(vars.M) }}")), "vars.M"),
        (job("uses: example/scanner@v1"), "it uses example/scanner, an action that only GitHub"),
        (job("uses: psf/black@v1\nwith: {new-input: 1}"), "what its input `new-input` does"),
        ("uses: example/ci/.github/workflows/a.yml@v1", "a workflow of another repository"),
        (job(run("eslint ${{ new() }}")), "ci.yml, line 9: the expression ${{ new() }} is wrong"),
        (job(LINT, head="if: nothing.here"), "ci.yml, line 6: the expression nothing.here"),
        (job(LINT, head=matrix("{a: 1}")), "ci.yml, line 7: the matrix needs a list"),
        (job(LINT, head=matrix({k: list(range(99)) for k in "abcde"})), "over 256 rows"),
        (job("uses: ./nowhere"), "ci.yml, line 9: there is no action in ./nowhere"),
        ("uses: ./.github/workflows/ci.yml", "calls itself"),
        ("steps: 3", "needs `steps`"),
    ],
)
def test_why_a_check_is_not_audited_and_no_other_job_is_lost(text, reason):
    runs, left = planned(workflow(a=text, b=job(run("pytest"))))
    assert "pytest" in runs.values()
    assert [reason in each for each in left.values()] == [True], left


def test_the_token_is_a_dummy_and_every_other_secret_is_empty():
    step = run("eslint ${{ secrets.A || 'src' }} ${{ secrets.GITHUB_TOKEN == github.token }}")
    assert scripts(workflow(a=job(step))) == ["eslint src true"]


def test_what_is_a_check():
    jobs = {
        "build": job(run("pip install build"), run("python -m build"), run("ls dist")),
        "other": job(run("./prepare"), run("./examine"), run("echo done")),
        "gate": job(run("test '${{ needs.build.result }}' = success"), head="needs: build"),
        "label": job("uses: actions/labeler@v5", "uses: codecov/codecov-action@v4"),
    }
    assert scripts(workflow(**jobs)) == ["python -m build", "./examine"]


@pytest.mark.parametrize(
    ("name", "script", "is_check"),
    [
        ("Install and test", "pip install .; python -m unittest", True),
        ("Generate the report", "coverage report --fail-under=90", True),
        ("Release build", "cargo build --release", True),
        *(("", line, True) for line in ("git diff --quiet", "uv lock --check", "prettier -c .")),
        *(("", line, True) for line in ("mypy firebase", "goreleaser check", "pytest -k codecov")),
        ("", "cargo test --profile release", True),
        ("Test", "python -c 'import numpy as np'", True),
        *((name, "pytest --cov", True) for name in ("Generate coverage", "Tidy")),
        ("Update snapshots", "./snapshots", False),
        ("Test tools", "pip install pytest mypy", False),
        ("Set up the tests", "tox --notest", False),
        *(("", line, False) for line in ("python -m venv test-env", "createdb test", "make deps")),
        *(("", line, False) for line in ("scripts/ci/install-deps.sh", "curl $URL -o lint")),
    ],
)
def test_checks_are_told_from_set_up(name, script, is_check):
    found = scripts(workflow(a=job(run(script, name=name), LINT)))
    assert found == [script, "eslint src"] if is_check else found == ["eslint src"]


def test_a_variable_makes_another_check_only_if_it_is_seen_to_matter():
    def mode(value, script):
        return job(run(script, env={"MODE": value}))

    jobs = {"a": mode("unit", "make test"), "b": mode("slow", "make test")}
    jobs |= {"c": mode("unit", "pytest"), "d": mode("slow", "pytest")}
    jobs["e"] = job(run("jest", env={"MODE": "${{ matrix.m }}"}), head=matrix("{m: [unit, slow]}"))
    runs, _ = planned(workflow(**jobs), {"Makefile": "test:\n\t./t $(MODE)\n"})
    assert list(runs) == ["make test (a)", "make test (b)", "pytest", "jest", "jest (slow)"]


@pytest.mark.parametrize(
    ("later", "cannot_fail"),
    [
        (run("exit 1", if_="steps.it.outcome == 'failure'"), False),
        (run("exit 1", if_="steps.it.outputs.ok != 'true'"), False),
        (run("echo it failed", if_="steps.it.outcome == 'failure'"), True),
        (run("exit 1", if_="steps.other.outcome == 'failure'"), True),
    ],
)
def test_continue_on_error_hides_a_check_unless_a_later_step_may_fail_for_it(later, cannot_fail):
    hidden = run("eslint src", id="it", continue_on_error=True)
    report = run("./summary", name="Test report", continue_on_error=True)
    checks = live_checks(str(project(workflow(a=job(hidden, later, report)))))
    assert [(check.name, check.cannot_fail) for check in checks] == [("eslint src", cannot_fail)]


def test_a_name_that_is_not_found_may_be_in_a_file_that_cannot_be_read():
    assert "ci.yml, line" in refused("audit", "--only", "Lint", cwd=project("jobs:\n  a: [\n"))


def action(*steps, inputs="{}"):
    listed = "".join(f"  - {{{step}}}\n" for step in steps)
    return f"inputs: {inputs}\nruns:\n  using: composite\n  steps:\n{listed}"


def test_actions_and_workflows_of_the_repository_are_followed_with_their_inputs():
    lint = "run: 'eslint ${{ inputs.folder }} ${{ inputs.flag }}', shell: bash"
    inner = job(
        "uses: ./lint\nwith: {folder: '${{ inputs.where }}'}", run("tsc", if_="inputs.types")
    )
    trigger = "{workflow_call: {inputs: {where: {}, types: {default: false}}}}"
    files = {
        "lint/action.yml": action(lint, inputs="{folder: {default: a}, flag: {default: -q}}"),
        ".github/workflows/inner.yml": workflow(on=trigger, lint=inner),
    }
    caller = "uses: ./.github/workflows/inner.yml\nwith: {where: '${{ matrix.w }}'}\n"
    runs, left = planned(workflow(a=caller + matrix("{w: [src, lib]}")), files)
    assert list(runs.values()) == ["eslint src -q", "eslint lib -q"]
    assert list(left) == ["tsc"]


@pytest.mark.parametrize(
    ("actions", "reason"),
    [
        ({0: ["uses: ./1"], 1: ["uses: ./0"]}, "1/action.yml, line 5: the action ./0 calls itself"),
        ({n: [f"uses: ./{n + 1}"] for n in range(12)}, "nested over 10 deep"),
        (
            {n: [f"uses: ./{n + 1}"] * 50 for n in range(8)} | {8: ["run: ls, shell: sh"]},
            "has over 2,000 steps",
        ),
    ],
)
def test_limits_of_actions(actions, reason):
    files = {f"{name}/action.yml": action(*steps) for name, steps in actions.items()}
    runs, left = planned(workflow(a=job("uses: ./0"), b=job(LINT)), files)
    assert (list(runs), [reason in each for each in left.values()]) == (["eslint src"], [True])


def test_workflows_that_multiply_each_other_are_refused():
    def calling(number, on):
        call = f"uses: ./.github/workflows/{number}.yml\n{matrix({'n': list(range(200))})}"
        return workflow(on=on, a=call)

    files = {f".github/workflows/{n}.yml": calling(n + 1, "workflow_call") for n in range(8)}
    files[".github/workflows/8.yml"] = workflow(on="workflow_call", a=job(LINT))
    assert "over 2,000 legs" in planned(calling(0, "push"), files)[1]["a"]


def test_a_workflow_that_cannot_be_read_counts():
    runs, left = planned(workflow(a=job(LINT)), {".github/workflows/bad.yml": "jobs:\n  a: [\n"})
    assert (list(runs), "bad.yml, line" in left["bad.yml"]) == (["eslint src"], True)


def test_parallel_steps_take_their_turns():
    steps = "parallel:\n- run: eslint src\n- run: tsc"
    assert scripts(workflow(a=job(steps))) == ["eslint src", "tsc"]


def test_tasks_are_tried_only_if_the_workflows_give_no_check():
    files = {
        "Makefile": "lint:\n\ttrue\ntest:\n\ttrue\n",
        "tox.ini": "[testenv:types]\ncommands = mypy",
    }
    assert scripts(workflow(a=job(LINT)), files) == ["eslint src"]
    text = workflow(a=job(run("make test", shell="pwsh")))
    write("repo/.github/workflows/ci.yml", text)
    checks = live_checks("repo")
    assert [c.task.script for c in checks if not c.why_not] == ["make lint", "tox -e types"]


def test_a_repository_with_no_check_is_no_pass():
    assert "no check was found" in refused("audit", cwd=repository())


@pytest.mark.parametrize(
    ("output", "code", "program"),
    [
        ("/tmp/step: line 1: uvx: command not found", 127, "uvx"),
        ("sh: 1: eslint: not found\nnpm error code 127", 1, "eslint"),
        ("xargs: /a/go/bin/ec: No such file or directory", 127, "/a/go/bin/ec"),
        ("make: lint: No such file or directory\nmake: *** [a] Error 127", 2, "lint"),
        ("cat: notes.txt: No such file or directory", 1, ""),
    ],
)
def test_a_missing_program_is_told_from_a_missing_file(output, code, program):
    assert versions.missing_program(output, code) == program
