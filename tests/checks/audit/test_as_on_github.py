"""A job is run as GitHub runs it: its commit, secrets and inputs, and what other jobs give it."""

import pytest
from jobs import CHECKOUT, job, project, run, workflow
from mapping import CODE, TEST
from probing import CAREFUL, on_path
from support import cli, cli_json

from unearned.checks.audit.work import Options, work_of
from unearned.checks.ci.github.walk import Task
from unearned.checks.jobs import artifacts
from unearned.checks.model.location import Location

pytestmark = pytest.mark.usefixtures("sandbox")
UNITTEST = "python3 -m unittest discover -s tests"
TESTS = {"tests/test_a.py": TEST}
WORKFLOWS = ".github/workflows"


def statuses(text, files=()):
    report = cli_json("audit", cwd=project(text, files))
    return {check["name"]: check["status"] for check in report["checks"]}, report


def names(text, files=()):
    return [check.name for check in work_of(str(project(text, files)), None, Options()).live]


def causes(text, files=()):
    plan = cli_json("audit", "--plan", cwd=project(text, files))
    return [each["cause"] for each in plan["workflow_findings"]]


def test_a_pull_request_is_a_merge_commit_with_a_defect_too():
    facts = """\
test "$(git rev-parse HEAD HEAD^ HEAD^2 | xargs)" = "$GITHUB_SHA $BASE $CHANGE" || exit 0
! git diff HEAD^ HEAD^2 | grep debugger"""
    env = {"BASE": "${{ github.event.pull_request.base.sha }}"}
    env |= {"CHANGE": "${{ github.event.pull_request.head.sha }}"}
    merged = job(f"{CHECKOUT}\nwith: {{fetch-depth: 2}}", run(facts, name="Lint", env=env))
    own = job(
        f"{CHECKOUT}\nwith: {{fetch-depth: 2, ref: '${{{{ github.head_ref }}}}'}}",
        run(f"if git rev-parse HEAD^2; then exit 1; fi; {CAREFUL}", name="Check"),
    )
    assert statuses(workflow(a=merged, b=own))[0] == {"Lint": "earned", "Check": "earned"}


def test_a_job_of_the_merge_queue_runs_on_its_branch():
    facts = """\
git merge-base --is-ancestor ${{ github.event.merge_group.base_sha }} HEAD
test "$(git symbolic-ref HEAD)" = refs/heads/gh-readonly-queue/main/pr-1
test "$GITHUB_REF" = "$(git symbolic-ref HEAD)"
"""
    steps = f"{CHECKOUT}\nwith: {{fetch-depth: 0}}", run(facts + CAREFUL, name="Lint")
    queued = job(*steps, head="if: github.event_name == 'merge_group'")
    assert statuses(workflow("[pull_request, merge_group]", a=queued))[0] == {"Lint": "earned"}


def test_a_gate_is_judged_in_the_merge_queue_too():
    gate = run("exit 1", if_="needs.lint.result != 'success'")
    jobs = {
        "lint": job(run("ruff check .")),
        "test": job(run("pytest"), head="if: github.event_name == 'merge_group'"),
        "ok": job(gate, head="needs: [lint, test]\nif: always()"),
    }
    assert causes(workflow("[pull_request, merge_group]", **jobs)) == ["gate-passes-failure"]


def test_a_gate_that_names_a_secret_is_played():
    env = "env: {OK: \"${{ !contains(needs.*.result, 'failure') }}\", KEY: '${{ secrets.KEY }}'}"
    script = 'if [ -z "$KEY" ]; then echo none; fi; [ "$OK" = true ]'
    gate = job(run(script), head=f"needs: a\nif: always()\n{env}")
    assert causes(workflow(a=job(run("pytest")), ok=gate)) == ["gate-passes-timeout"]


def test_a_step_with_a_secret_is_tried_and_what_may_want_the_secret_is_a_question():
    env = {"TOKEN": "${{ secrets.GITHUB_TOKEN }}", "KEY": "${{ secrets.KEY }}"}
    skips = TEST.replace("class", "@unittest.skipUnless(__import__('os').getenv('KEY'), '')\nclass")
    steps = (
        run(f'test -n "$TOKEN"; test -z "$KEY$GITHUB_TOKEN"; {CAREFUL}', name="Lint", env=env),
        run(UNITTEST, name="Test", env=env),
        run('test -n "$KEY"', name="Check the key", env=env),
    )
    found, report = statuses(workflow(a=job(*steps)), {"tests/test_a.py": skips})
    assert (found["Lint"], report["exit_code"]) == ("earned", 0)
    assert [each["name"] for each in report["not_audited"]] == ["Test", "Check the key"]


@pytest.mark.parametrize(("kind", "value"), [("boolean", "false"), ("number", "0"), ("string", "")])
def test_an_input_with_no_default(kind, value):
    callee = workflow(
        f"{{workflow_call: {{inputs: {{it: {{type: {kind}}}}}}}}}",
        a=job(run("pytest '${{ inputs.it }}'")),
    )
    text = workflow(call=f"uses: $/{WORKFLOWS}/test.yml")
    assert names(text, {f"{WORKFLOWS}/test.yml": callee}) == [f"pytest '{value}'"]


def test_an_action_of_the_repository_is_found_wherever_the_checkout_lies():
    action = "runs:\n  using: composite\n  steps:\n    - {run: pytest, shell: bash}\n"
    text = workflow(a=job(f"{CHECKOUT}\nwith: {{path: inner}}", "uses: $/.github/actions/test"))
    assert names(text, {".github/actions/test/action.yml": action}) == ["pytest"]


def test_what_a_step_leaves_for_the_next():
    shell = (
        "printf '#!/bin/sh\\nexec bash -e \"$1\"\\n' >$RUNNER_TEMP/own; chmod +x $RUNNER_TEMP/own"
    )
    steps = (
        run(f"{shell}; echo $RUNNER_TEMP >>$GITHUB_PATH", name="Install the shell"),
        run("echo '::set-output name=go::y%25s'", id="choose"),
        run(
            f'test "${{{{ runner.workspace }}}}" = "$(dirname "$PWD")"; {CAREFUL}',
            name="Lint",
            shell="own {0}",
            if_="steps.choose.outputs.go == 'y%s'",
        ),
    )
    found, report = statuses(workflow(a=job(*steps)))
    assert (found, report["workflow_findings"]) == ({"Lint": "earned"}, [])


@pytest.mark.parametrize(("output", "found"), [("py", ["never-runs"]), ("python", [])])
@pytest.mark.parametrize("filters", ["python: ['**/*.py']", "filters.yml"])
def test_a_filter_has_only_the_outputs_that_it_declares(output, found, filters):
    action = f'uses: dorny/paths-filter@v3\nid: filter\nwith: {{filters: "{filters}"}}'
    text = workflow(a=job(action, run("pytest", if_=f"steps.filter.outputs.{output} == 'true'")))
    assert causes(text, {"filters.yml": "python: ['**/*.py']"}) == found


def test_a_filter_on_changed_files_is_taken_to_be_true():
    changed = (
        "git diff --quiet HEAD^ -- src && any=false || any=true; echo any=$any >>$GITHUB_OUTPUT"
    )
    asking = (f"{CHECKOUT}\nwith: {{fetch-depth: 2}}", run(changed, id="c", name="Get changes"))
    jobs = {
        "a": job(
            *asking,
            run(CAREFUL, name="Lint", if_="steps.c.outputs.any == 'true'"),
            head="outputs: {any: '${{ steps.c.outputs.any }}'}",
        ),
        "b": job(
            CHECKOUT,
            run(UNITTEST, name="Test", if_="needs.a.outputs.any == 'true'"),
            head="needs: a",
        ),
    }
    assert statuses(workflow(**jobs), TESTS)[0] == {"Lint": "earned", "Test": "earned"}


def test_outputs_pass_to_a_script_a_matrix_and_a_called_workflow():
    giving = run(
        """echo 'dirs=["one", "two"]' >>$GITHUB_OUTPUT; echo src=src >>$GITHUB_OUTPUT""", id="s"
    )
    outputs = "outputs: {dirs: '${{ steps.s.outputs.dirs }}', src: '${{ steps.s.outputs.src }}'}"
    callee = workflow(
        "{workflow_call: {inputs: {src: {type: string}}}}",
        a=job(run(CAREFUL.replace("src/", "${{ inputs.src }}/"), name="Lint")),
    )
    matrix = "needs: plan\nstrategy: {matrix: {dir: '${{ fromJSON(needs.plan.outputs.dirs) }}'}}"
    jobs = {
        "plan": job(giving, head=outputs),
        "test": job(CHECKOUT, run(UNITTEST + "/${{ matrix.dir }}", name="Test"), head=matrix),
        "lint": f"needs: plan\nuses: ./{WORKFLOWS}/lint.yml\n"
        "with: {src: '${{ needs.plan.outputs.src }}'}",
    }
    files = {"tests/one/test_a.py": TEST, "tests/two/test_b.py": TEST}
    found, report = statuses(workflow(**jobs), {**files, f"{WORKFLOWS}/lint.yml": callee})
    assert (found, report["exit_code"]) == ({"Test": "earned", "Lint": "earned"}, 0)
    # Another leg runs the second folder.
    assert [each["file"] for each in report["unknown"]] == ["tests/two/test_b.py"]


def test_an_artifact_passes_to_the_job_that_needs_it():
    test = TEST.replace("1, 1", "__import__('shop').add(1, 2), 3")
    jobs = {
        "make": job(
            run("mkdir out; cp lib/shop.py out", name="Prepare"),
            "uses: actions/upload-artifact@v4\nwith: {name: built, path: out}",
        ),
        "test": job(
            CHECKOUT,
            "uses: actions/download-artifact@v4\nwith: {name: built, path: got}",
            run(f"PYTHONPATH=got {UNITTEST}", name="Test"),
            head="needs: make",
        ),
        "lost": job(
            CHECKOUT,
            "uses: actions/download-artifact@v4\nwith: {name: other}",
            run("test -e other.txt", name="Check"),
            head="needs: make",
        ),
    }
    found, report = statuses(workflow(**jobs), {"lib/shop.py": CODE, "tests/test_a.py": test})
    assert found == {"Test": "earned", "Check": "no_score"}
    assert "No job that ran here uploaded such an artifact" in report["not_audited"][0]["reason"]


@pytest.mark.parametrize(
    ("inputs", "files"),
    [
        ({"path": "out"}, "a.txt in/b.log"),
        ({"path": "out/a.txt"}, "a.txt"),
        ({"path": "out/**/*.log"}, "in/b.log"),
        ({"path": "out/a.txt\nc.txt"}, "c.txt out/a.txt"),
        ({"path": "out\n!out/**/*.log"}, "a.txt"),
        ({"path": "out/.*"}, ""),
        ({"path": "out/.*", "include-hidden-files": "true"}, ".hidden"),
    ],
)
def test_the_files_of_an_artifact(inputs, files):
    top = project("", dict.fromkeys(("out/a.txt", "out/in/b.log", "out/.hidden", "c.txt"), "x"))
    task = Task((), Location("a"), "Upload", inputs=inputs)
    assert sorted(artifacts.uploaded(task, str(top))) == files.split()


def test_a_job_with_services_is_tried_and_the_plan_says_what_it_lacks():
    head = "services: {db: {image: postgres}}\ncontainer: node:22"
    repo = project(workflow(a=job(run(CAREFUL, name="Lint", shell="bash"), head=head)))
    words = cli("audit", "--plan", cwd=repo).words
    assert (
        "services, which the sandbox does not start: db. Its job has the container node:22" in words
    )
    assert cli_json("audit", cwd=repo)["checks_audited"] == 1


def elsewhere(name):
    return f"uses: org/shared/{WORKFLOWS}/{name}.yml@v1"


@pytest.mark.parametrize(
    ("on", "text", "count"),
    [
        ("pull_request", elsewhere("python"), 1),
        ("push", elsewhere("publish"), 0),
        ("issues", elsewhere("triage"), 0),
        ("schedule", elsewhere("tests"), 1),
        ("pull_request_target", job("uses: example/greeter@v1", head="needs: []"), 0),
        ("pull_request", job("uses: example/make-room@v1", CHECKOUT), 0),
        ("pull_request", job("uses: example/scanner@v1"), 1),
        ("{push: {tags: ['*']}}", job(run("python -m build")), 0),
        ("release", job(run("twine check dist/*; twine upload dist/*")), 0),
        ("release", job(run("pytest"), head="environment: pypi"), 0),
        ("pull_request", job(run("pytest"), head="environment: staging"), 1),
        ("schedule", job(run("pytest")), 1),
    ],
)
def test_bots_installers_and_releasers_are_in_no_count(on, text, count):
    files = {f"{WORKFLOWS}/other.yml": workflow(on, a=text)}
    assert len(names(workflow(b=job(run("eslint src"))), files)) == 1 + count


def test_what_a_release_asks_of_its_inputs_is_no_check():
    steps = run('test -n "$A" || exit 1', name="Validate inputs"), run("pytest")
    files = {f"{WORKFLOWS}/release-proposal.yml": workflow("workflow_dispatch", a=job(*steps))}
    assert names(workflow(b=job(run("eslint src"))), files) == ["eslint src", "pytest"]


def test_a_workflow_with_two_callers_has_its_check_once():
    files = {f"{WORKFLOWS}/test.yml": workflow("workflow_call", a=job(run("pytest")))}
    call = f"uses: ./{WORKFLOWS}/test.yml"
    files[f"{WORKFLOWS}/other.yml"] = workflow("push", ci=call)
    assert names(workflow("pull_request", ci=call), files) == ["pytest"]


def test_a_task_is_not_said_to_be_run_by_no_workflow(monkeypatch):
    on_path(monkeypatch, "npm", "exit 1")
    files = {"package.json": '{"scripts": {"test": "node --test"}}'}
    done = cli("audit", cwd=project(workflow(a=elsewhere("run")), files))
    assert (done.returncode, "A task that no workflow was seen to run" in done.words) == (2, True)


def test_a_step_between_a_checkout_of_the_base_and_one_of_the_change_meets_no_defect():
    steps = (
        f"{CHECKOUT}\nwith: {{ref: main}}",
        run("sha256sum src/app.js >before.sum", name="Measure"),
        f"{CHECKOUT}\nwith: {{clean: false}}",
        run("sha256sum --check before.sum", name="Check"),
    )
    assert statuses(workflow(a=job(*steps)))[0] == {"Check": "earned"}
