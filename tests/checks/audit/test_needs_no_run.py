"""What is wrong with no run at all, each beside the sound workflows that look like it."""

import pytest
from jobs import CHECKOUT, job, project, run, workflow

from unearned.checks.audit.preview import audit_plan
from unearned.checks.audit.work import Options, work_of
from unearned.checks.model.verdicts import Verdict

TEST, RUFF = job(run("pytest")), run("ruff check .")
SOUND = workflow(a=TEST)
OTHER = ".github/workflows/other.yml"


def work(text, files=()):
    return work_of(str(project(text, files)), None, Options(plays=True))


def causes(text, files=()):
    return [finding.cause.id for finding in audit_plan(work(text, files)).logic.findings]


@pytest.mark.parametrize(
    ("text", "at"),
    [
        (f"{SOUND}    steps: []\n", "steps: []"),
        (f"{SOUND}\tb: {{}}\n", "b: {}"),
        (workflow(a=job("run: echo a: b")), "echo a: b"),
        (workflow("{push: {paths: [*.py]}}", a=TEST), "*.py"),
        (workflow("{push: {paths: [a], paths-ignore: [b]}}", a=TEST), "paths"),
        (workflow(a=TEST, b=job(RUFF, head="needs: c")), "needs: c"),
        (workflow(a=job(RUFF, head="needs: a")), "a:"),
        (workflow(a="steps: [{run: pytest}]"), "a:"),
        (workflow(a="uses: ./.github/workflows/gone.yml"), "a:"),
        (workflow(a=job("uses: a/b@v1\nrun: pytest")), "a/b"),
        (workflow(a=job(run("pytest ${{ 1 + }}"))), "1 +"),
        (workflow(a=job(RUFF, head='if: github.ref == "main"')), "if:"),
        (workflow(a=job(RUFF, head="if: matrix.a")), "if:"),
        (workflow(a=job(run("pytest", if_="secrets.A != ''"))), "if:"),
    ],
)
def test_a_workflow_that_github_refuses(text, at):
    plan = audit_plan(work(text, {OTHER: workflow(style=job(RUFF))}))
    (finding,) = plan.logic.findings
    assert (finding.cause.id, plan.exit_code) == ("refused", 1)
    assert at in text.split("\n")[finding.location.line - 1]
    assert [each.job for each in plan.jobs] == ["style"]


@pytest.mark.parametrize(
    "text",
    [
        f"{SOUND}? name\n: CI\n",
        f"{SOUND}env:\n  &a A: b\n",
        f"{SOUND}env: !!map {{A: b}}\n",
        workflow(a=job(run("pytest ${{ new() }}"))),
    ],
)
def test_what_only_we_cannot_read_is_no_finding_and_no_pass(text):
    plan = audit_plan(work(text))
    assert (plan.logic.findings, plan.exit_code) == ([], 2)


def bare(*steps, **keys):
    return job(*steps, **keys).replace(f"- {CHECKOUT}\n", "")


@pytest.mark.parametrize(
    "text",
    [
        bare(RUFF),
        bare("uses: actions/setup-python@v5", run("pip install -U pip ruff==0.9"), RUFF),
        bare("uses: astral-sh/ruff-action@v3"),
        bare(run("make lint")),
        job(RUFF, CHECKOUT),
    ],
)
def test_a_checker_with_no_code(text):
    found = work(workflow(a=text, b=job(RUFF)), {"Makefile": "lint:\n\truff check\n"})
    assert [(f.job, f.cause.id) for f in audit_plan(found).logic.findings] == [("a", "no-checkout")]
    assert [(c.job, c.guards, c.gap is Verdict.ACCEPTED) for c in found.live] == [
        ("a", False, True),
        ("b", True, False),
    ]


@pytest.mark.parametrize(
    "text",
    [
        bare(run("git clone $URL ."), RUFF),
        bare(run("gh repo clone a/b .; ruff check")),
        bare(run("curl -L $URL | tar xz"), RUFF),
        bare("uses: actions/download-artifact@v4", RUFF),
        bare("uses: some/setup-workspace@v1", RUFF),
        bare(RUFF, head="container: ours"),
        bare(RUFF, machine="self-hosted"),
        bare(run("pip install shop pytest"), run("pytest --pyargs shop")),
        bare(run("pip install shop"), run("python -m unittest shop.tests")),
        bare(run('codespell - <<< "$T"', env={"T": "${{ github.event.pull_request.title }}"})),
        bare(run("./verify")),
    ],
)
def test_a_job_may_get_its_code_in_another_way(text):
    assert causes(workflow(a=text)) == []


def on_ref(ref, *steps, **keys):
    checkout = f"{CHECKOUT}\nwith: {{ref: '{ref}'}}" if ref else CHECKOUT
    return job(checkout, *steps, run("pytest"), **keys)


@pytest.mark.parametrize(
    ("on", "text", "is_wrong"),
    [
        ("[push, pull_request]", on_ref("main"), True),
        ("push", on_ref("main"), True),
        ("pull_request", on_ref("${{ github.base_ref }}"), True),
        ("pull_request", on_ref("${{ github.event.pull_request.base.sha }}"), True),
        ("[push, pull_request_target]", on_ref(""), True),
        ("pull_request_target", on_ref("${{ github.ref }}"), True),
        ("pull_request_target", on_ref("${{ github.event.pull_request.head.sha }}"), False),
        ("pull_request_target", on_ref("refs/pull/${{ github.event.number }}/merge"), False),
        ("pull_request_target", on_ref("", run("gh pr checkout 1")), False),
        ("{pull_request_target: {types: [closed]}}", on_ref(""), False),
        ("pull_request", on_ref("${{ github.head_ref }}"), False),
        ("pull_request", on_ref("${{ github.ref }}"), False),
        ("pull_request", on_ref("main", CHECKOUT), False),
        ("pull_request", on_ref("main", run("git merge $SHA")), False),
        ("pull_request", on_ref("${{ matrix.r }}", head="strategy: {matrix: {r: [a, b]}}"), False),
        ("[push, pull_request]", on_ref("main", head="if: github.event_name == 'push'"), False),
        ("{push: {branches: [main]}}", on_ref("main"), False),
        ("schedule", on_ref("main"), False),
    ],
)
def test_a_checkout_without_the_change(on, text, is_wrong):
    assert causes(workflow(on, a=text)) == ["wrong-checkout"] * is_wrong


def test_the_base_may_be_measured_for_another_job():
    compare = job("uses: actions/download-artifact@v4", run("./compare"), head="needs: base")
    assert causes(workflow(base=on_ref("main"), compare=compare)) == []


@pytest.mark.parametrize(
    ("patterns", "files", "is_lost"),
    [
        ("shop/**", "lib/shop/a.py", True),
        ("lib/shop/**/*.py", "shop/a.py", True),
        ("./shop/**", "shop/a.py", True),
        ("shop/**", "lib/shop/prices.json", True),
        ("shop/**, lib/**", "lib/shop/a.py", False),
        ("shop/**", "shop/a.json lib/shop/a.py", False),
        ("shop/**", "vendor/shop/a.py", False),
        ("shop/**", "web/shop/a.js", False),
        ("shop/**", "lib/a.py", False),
        ("one/code/**", "two/code/a.py", False),
    ],
)
def test_a_pattern_for_a_folder_that_has_moved(patterns, files, is_lost):
    text = workflow(f"{{pull_request: {{paths: [{patterns}]}}}}", a=TEST)
    assert causes(text, dict.fromkeys(files.split(), "A = 1\n")) == ["paths"] * is_lost


HIDDEN = job(run("pytest"), head="continue-on-error: true")


@pytest.mark.parametrize(
    ("other", "is_found"),
    [
        (workflow(b=job(RUFF)), True),
        (workflow(b=job(run("jest"))), True),
        (workflow("schedule", b=TEST), True),
        (workflow(b=TEST), False),
        (workflow(b=job(run("pytest -x"), machine="windows-latest")), False),
        (workflow(b=job(run("./run-tests"))), False),
    ],
)
def test_a_job_that_continues_on_error_and_alone_has_its_duty(other, is_found):
    findings = audit_plan(work(workflow(a=HIDDEN), {OTHER: other})).logic.findings
    both = "its own check is red, but its `continue-on-error` keeps the run and every gate green"
    assert [both in finding.text for finding in findings] == [True] * is_found


@pytest.mark.parametrize(
    ("machine", "shell"), [("windows-latest", "pwsh"), ("macos-14", "sh"), ("ubuntu-24.04", "pwsh")]
)
def test_a_hidden_step_is_a_finding_on_any_system(machine, shell):
    def hidden(name):
        step = run("pytest", name=name, shell=shell, continue_on_error=True)
        return workflow(a=job(step, machine=machine))

    assert (causes(hidden("Tests")), causes(hidden("Optional tests"))) == (["cannot-fail"], [])


@pytest.mark.parametrize(
    ("script", "is_check"),
    [
        ("if git diff --cached --quiet; then exit 0; fi; git commit -m a && git push", False),
        ("git diff --quiet || git commit -am a", False),
        ("if ! git diff --quiet; then exit 1; fi", True),
        ("git diff --exit-code", True),
    ],
)
def test_a_job_that_is_switched_off_matters_only_if_it_checks(script, is_check):
    text = workflow(a=job(run(script), head="if: false"), b=TEST)
    assert causes(text) == ["never-runs"] * is_check


@pytest.mark.parametrize(
    "condition", ["failure() && steps.a.outcome == 'failure'", "failure() && env.BEGUN"]
)
def test_a_step_may_run_after_a_failed_one(condition):
    first = run("echo BEGUN=1 >> $GITHUB_ENV; pytest", id="a")
    assert causes(workflow(a=job(first, run("pytest --last-failed", if_=condition)))) == []


@pytest.mark.parametrize(
    ("source", "is_run"),
    [
        ('assert(readme.includes("npm publish"));', True),
        ('const wanted = "npm publish";', True),
        ('const command = "npm publish";\nexecSync(command);', False),
        ('assert(execSync("npm publish"));', False),
    ],
)
def test_a_string_in_a_test_publishes_only_if_it_may_be_run(source, is_run):
    text = workflow(a=job(run("node docs.test.js", name="Tests")))
    (check,) = work(text, {"docs.test.js": source}).live
    assert (not check.why_not) == is_run
