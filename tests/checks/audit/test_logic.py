"""Gates, checks that never run, hidden failures and filters, as an audit reports them."""

import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from jobs import CHECKOUT, job, project, run, workflow
from probing import CAREFUL, SANDBOX_DENIALS, under, with_no_namespaces
from support import assert_as_stored, beside_the_data, cli, refused, tool, write

from unearned.checks.ci.github.play.steps import Stage
from unearned.checks.ci.github.workflows import read_pipeline
from unearned.checks.gates.judging import logic_of

CI = ".github/workflows/ci.yml"
LINT, TEST = job(CHECKOUT, run(CAREFUL, name="Lint")), job(CHECKOUT, run("pytest"))
ANY = "contains(needs.*.result, '{}')".format
BAD = f"{ANY('failure')} || {ANY('cancelled')}"
ALLS_GREEN = "uses: re-actors/alls-green@release/v1\nwith:\n  jobs: ${{ toJSON(needs) }}"
COMMENT = "uses: actions/github-script@v7"
SOUND = run("exit 1", if_=BAD)


def gate(*steps, if_="always()", needs="lint, test", head=""):
    condition = f"if: {json.dumps(if_)}" if if_ else ""
    return job(*steps or [run("echo ok")], head=f"needs: [{needs}]\n{condition}\n{head}")


def plan(repo, *options):
    done = cli("audit", "--plan", "--json", *options, cwd=repo)
    document = json.loads(done.stdout)
    assert done.returncode == document["exit_code"]
    assert (done.returncode == 1) == bool(document["workflow_findings"])
    return document


def found(document):
    return [(each["job"], each["cause"]) for each in document["workflow_findings"]]


def causes(files=(), **jobs):
    """Of a workflow that has `lint` and `test` too, and in which every gate is played."""
    document = plan(project(workflow(**{"lint": LINT, "test": TEST, **jobs}), files))
    assert [each for each in document["not_audited"] if "played" in each["reason"]] == []
    return [cause for _, cause in found(document)]


def line_of(repo, finding):
    file, line = finding["source"].split(":")
    return Path(repo, file).read_text().split("\n")[int(line) - 1].strip()


def loop(test):
    return run(f"for r in ${{{{ join(needs.*.result, ' ') }}}}; do {test}; done")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (gate(if_=""), ["gate-skipped"]),
        (gate(if_="success()"), ["gate-skipped"]),
        (gate(SOUND, if_=""), ["gate-skipped"]),
        (gate(ALLS_GREEN, if_=""), ["gate-skipped"]),
        (gate(if_=f"always() && !({BAD})"), ["gate-skipped"]),
        (gate(), ["gate-passes-failure"]),
        (gate(run("exit 1", if_="failure()")), ["gate-passes-failure"]),
        (gate(run("exit 1", if_=BAD, continue_on_error=True)), ["gate-passes-failure"]),
        (gate(run("exit 1", if_="needs.lint.result != 'success'")), ["gate-passes-failure"]),
        (gate(run("exit 1", if_=ANY("failure"))), ["gate-passes-timeout"]),
        (gate(run("exit 1"), if_=f"always() && {ANY('failure')}"), ["gate-passes-timeout"]),
        (gate(run("exit 1"), if_=BAD), ["gate-skipped"]),
        (
            gate(run("exit 1", if_=ANY("failure")), "uses: slackapi/slack-github-action@v2"),
            ["gate-passes-timeout"],
        ),
        (gate(run("exit 1"), if_="failure()"), []),  # what it does after a timeout is open
        (gate(run("exit 1"), if_=f"always() && ({BAD})"), []),
        (gate(SOUND), []),
        (gate(SOUND, if_="!cancelled()"), []),
        (gate(ALLS_GREEN), []),
        (gate(f"{ALLS_GREEN}\n  allowed-failures: test"), []),
        (
            gate(f"uses: actions/github-script@v7\nif: {BAD}\nwith: {{script: core.setFailed(1)}}"),
            [],
        ),
        (gate(SOUND, needs="test"), ["gate-leaves-out"]),
        (gate(if_="${{ success() }} "), ["always-true"]),
        (gate(SOUND, if_="${{ always() }} "), []),
    ],
)
def test_a_gate_that_needs_no_run(text, expected):
    assert causes(gate=text) == expected


JQ = "jq -e 'all({})' <<< \"$NEEDS\"".format
NEEDS = {"NEEDS": "${{ toJSON(needs) }}"}


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([loop('[ "$r" = success ] || exit 1')], []),
        ([loop('case "$r" in success|skipped) ;; *) exit 1;; esac')], []),
        ([loop('if [ "$r" = failure ]; then exit 1; fi')], ["gate-passes-timeout"]),
        ([loop('[ "$r" = success ] && true')], ["gate-passes-failure"]),  # only the last counts
        ([loop('[ "$r" = success ] || exit 1; break')], ["gate-passes-failure"]),  # or the first
        ([run(JQ('.result == "success"'), env=NEEDS)], []),
        ([run(JQ('.result != "failure"'), env=NEEDS)], ["gate-passes-timeout"]),
        ([run(JQ('.result == "success"').replace("-e", ""), env=NEEDS)], ["gate-passes-failure"]),
        ([CHECKOUT, run("python3 ci/verdict.py", env=NEEDS)], ["gate-passes-timeout"]),
        (
            [
                loop('[ "$r" = success ] || echo BAD=1 >> "$GITHUB_ENV"'),
                run("exit 1", if_="env.BAD"),
            ],
            [],
        ),
        # No run may see what an earlier one wrote.
        ([loop("echo $r >> ~/seen; if grep -qv success ~/seen; then exit 1; fi")], []),
    ],
)
def test_a_gate_whose_script_decides(sandbox, steps, expected):
    tool("jq")
    verdict = "import os\nraise SystemExit('failure' in os.environ['NEEDS'])\n"
    test = job(CHECKOUT, run("pytest"), head="outputs: {count: '${{ steps.a.outputs.n }}'}")
    assert causes({"ci/verdict.py": verdict}, test=test, gate=gate(*steps)) == expected


def test_a_gates_script_changes_nothing_outside_the_sandbox(sandbox):
    mark = Path("mark").absolute()
    script = f"touch {mark} here; test ${{{{ needs.test.result }}}} = success"
    repo = project(workflow(test=TEST, gate=gate(run(script), needs="test")))
    assert (plan(repo)["runs"], mark.exists(), Path(repo, "here").exists()) == (3, False, False)


@pytest.mark.parametrize(
    ("step", "options", "reason"),
    [
        (
            ALLS_GREEN.replace("re-actors/alls-green", "some/verdict"),
            [],
            "it uses some/verdict, an action that only GitHub can run",
        ),
        (loop("curl -f localhost/$r"), [], "it reaches the network"),
        (loop("test $r = ${{ vars.WANTED }}"), [], "vars.WANTED, which only GitHub knows"),
        (loop("no-such-program $r"), [], "needs no-such-program, which is not here"),
        (loop("test $r = succes"), [], "it is red here even when every job succeeds"),
        (loop("test $r = success"), ["--no-sandbox"], "--no-sandbox was given"),
    ],
)
def test_a_gate_that_cannot_be_played_is_not_audited(sandbox, step, options, reason):
    document = plan(project(workflow(lint=LINT, test=TEST, gate=gate(step))), *options)
    (entry,) = (each for each in document["not_audited"] if each["name"] == "gate")
    assert reason in entry["reason"]
    assert (found(document), document["workflow_logic"]["gates"]) == ([], [])


@pytest.mark.parametrize("denial", SANDBOX_DENIALS[:1])
def test_with_no_sandbox_the_logic_is_still_judged(denial):
    repo = project(workflow(lint=LINT, test=TEST, gate=gate(loop("test $r = success"), if_="")))
    report = json.loads(under(with_no_namespaces(denial), "audit", "--json", cwd=repo).stdout)
    assert (found(report), report["exit_code"]) == ([("gate", "gate-skipped")], 1)
    assert report["no_sandbox"]


CHANGES = job(
    "uses: dorny/paths-filter@v3\nid: f", head="outputs: {py: '${{ steps.f.outputs.py }}'}"
)
IF_CHANGED = job(
    CHECKOUT, run("pytest"), head="needs: changes\nif: needs.changes.outputs.py == 'true'"
)


def test_a_job_that_only_chooses_the_checks_must_be_needed_too():
    jobs = {"changes": CHANGES, "test": IF_CHANGED}
    repo = project(workflow(**jobs, gate=gate(SOUND, needs="test")))
    (finding,) = plan(repo)["workflow_findings"]
    assert finding["why"].startswith(
        "If `changes` fails, `test` does not run, and `gate` is green."
    )
    assert (finding["cause"], line_of(repo, finding)) == ("gate-passes-skip", "needs: [test]")
    assert causes(**jobs, gate=gate(SOUND, needs="changes, lint, test")) == []


RELAY = job(
    run("echo PASSED=true >> $GITHUB_OUTPUT", id="it"),
    head="needs: [lint, test]\noutputs: {PASSED: '${{ steps.it.outputs.PASSED }}'}",
)


@pytest.mark.parametrize(
    "jobs",
    [
        {"deploy": gate(run("echo deploying"), if_="")},
        {"done": gate(run("twine upload dist/*"), if_="")},
        {"done": gate(if_="", head="environment: production")},
        {"gate": gate(SOUND), "ok": gate(run("echo ${{ needs.test.result }}"))},
        {"gate": gate(SOUND), "ok": gate(if_="", needs="gate")},
        {"ok": gate(run("python3 -c 'import os; print(os.environ)'", env=NEEDS), needs="test")},
        {"ok": gate(f"{COMMENT}\nwith: {{script: 'say(${{{{ toJSON(needs) }}}})'}}", needs="test")},
        {"ok": gate(run("./roll-back", if_="needs.test.result == 'failure'"), needs="test")},
        {"ok": gate(SOUND, run("twine upload dist/*"), needs="test")},
        {"status": gate("uses: slackapi/slack-github-action@v2")},
        {"summary": gate(run("echo ${{ needs.test.result }} >> $GITHUB_STEP_SUMMARY"))},
        {"finish": gate("uses: actions/download-artifact@v4", run("coverage combine"), if_="")},
        {"it-failed": gate(if_="failure()")},
        {
            "basics": gate(if_=""),
            "slow": job(CHECKOUT, run("pytest -m slow"), head="needs: basics"),
        },
        {"inner": gate(if_=""), "outer": gate(ALLS_GREEN, needs="inner")},
        {
            "done": RELAY,
            "all-pass": gate(run("test '${{ needs.done.outputs.PASSED }}' = true"), needs="done"),
        },
        {
            "ok": gate(if_="success()", head="name: CI"),
            "not-ok": gate(run("exit 1"), if_="!success()", head="name: CI"),
        },
        {"gate": gate(SOUND), "nightly": TEST},
        {"gate": gate(SOUND), "extra": job(run("pytest -x"), head="continue-on-error: true")},
        {
            "gate": gate(SOUND),
            "extra": job(run("pytest -x"), head="if: github.event_name == 'push'"),
        },
        {"gate": gate(SOUND), "after": job(CHECKOUT, run("pytest -x"), head="needs: gate")},
        {"gate": gate(SOUND), "docs": job(run("mkdocs build"), head="environment: pages")},
        {"gate": gate(SOUND), **{f"extra{n}": TEST for n in range(4)}},
    ],
    ids=" ".join,
)
def test_what_is_no_gate_or_is_meant_is_not_accused(sandbox, jobs):
    assert causes(**jobs) == []


@pytest.mark.parametrize("name", ["allgood", "cover", "ui", "tests-ok", "notify"])
def test_the_name_of_a_gate_decides_nothing(name):
    assert causes(**{name: gate(run("echo so long"))}) == ["gate-passes-failure"]
    assert causes(**{name: gate(SOUND, needs="test")}) == ["gate-leaves-out"]


@pytest.mark.parametrize(
    ("name", "may_fail"),
    [("coverage", False), ("dev", False), ("next", False), ("optional", True), ("may-fail", True)],
)
def test_a_name_excuses_a_job_only_if_it_says_that_it_may_fail(name, may_fail):
    document = plan(project(workflow(test=TEST, gate=gate(SOUND, needs="test"), **{name: TEST})))
    assert found(document) == ([] if may_fail else [("gate", "gate-leaves-out")])
    assert len(document["workflow_logic"]["allowed_to_fail"]) == may_fail


def test_a_job_that_a_run_has_shown_to_check_must_be_needed():
    jobs = {"test": TEST, "smoke": job(run("./start")), "gate": gate(SOUND, needs="test")}
    root = str(project(workflow(**jobs)))
    pipeline = read_pipeline(root)
    assert logic_of(pipeline, Stage(root)).findings == []
    (finding,) = logic_of(pipeline, Stage(root), [pipeline.workflows[0].jobs[1].key]).findings
    assert (finding.cause.id, finding.about) == ("gate-leaves-out", "smoke")


def test_a_gate_that_no_change_waits_for_is_not_accused():
    nightly = workflow("schedule", lint=LINT, test=TEST, gate=gate(if_=""))
    assert causes({".github/workflows/slow.yml": nightly}) == []


def test_the_gate_of_a_called_workflow_is_judged_unless_its_caller_has_one():
    files = {
        ".github/workflows/inner.yml": workflow(
            "workflow_call", test=TEST, ok=gate(if_="", needs="test")
        )
    }
    call = "uses: ./.github/workflows/inner.yml"
    assert causes(files, test=call) == ["gate-skipped"]
    assert causes(files, test=call, gate=gate(SOUND)) == []


@pytest.mark.parametrize(
    ("name", "setting", "expected"),
    [
        ("test", "true", [("test", "cannot-fail")]),
        ("nightly", "true", []),
        ("test", "${{ matrix.experimental }}", []),
    ],
)
def test_a_job_that_may_fail_is_a_finding_where_a_gate_counts_on_it(name, setting, expected):
    legs = "strategy: {matrix: {experimental: [true, false]}}"
    jobs = {name: job(run("pytest"), head=f"continue-on-error: {setting}\n{legs}")}
    document = plan(project(workflow(**jobs, gate=gate(SOUND, needs=name))))
    shown = [each["job"] for each in document["workflow_logic"]["allowed_to_fail"]]
    assert (found(document), shown) == (expected, [] if expected else [name])
    titles = [each["title"] for each in document["jobs"]]
    assert [title.endswith("experimental false") for title in titles] == [True] * ("$" in setting)


def lint(*later, head="", **keys):
    return job(CHECKOUT, run(CAREFUL, name="Lint", id="lint", **keys), *later, head=head)


OUTCOME = "${{ steps.lint.outcome }}"
NEVER_EARNED = [
    ({"off": job(run("true"), head="if: false"), "lint": lint(head="needs: off")}, "never-runs"),
    ({"lint": lint(if_="${{ false && vars.ON }}")}, "never-runs"),
    ({"lint": lint(head="if: github.event_name == 'schedule'")}, "never-runs"),
    ({"lint": lint(run(f"echo {OUTCOME}"), continue_on_error=True)}, "cannot-fail"),
    (
        {
            "lint": lint(
                run(f"if [ {OUTCOME} = failure ]; then echo no; fi"), continue_on_error=True
            )
        },
        "cannot-fail",
    ),
]


@pytest.mark.parametrize(("jobs", "cause"), NEVER_EARNED)
def test_a_check_that_never_runs_or_is_hidden_is_never_earned(sandbox, jobs, cause):
    repo = project(workflow(lint=lint()))
    cli("init", cwd=repo)
    write(Path(repo, CI), workflow(**jobs))
    stored = json.loads(cli("audit", "--json", cwd=repo).stdout)
    assert (found(stored), stored["exit_code"]) == ([("lint", cause)], 1)
    Path(repo, "unearned.toml").unlink()
    live = json.loads(cli("audit", "--json", cwd=repo).stdout)
    assert (found(live), live["exit_code"]) == ([("lint", cause)], 1)
    assert "earned" not in [check["status"] for check in live["checks"]]


@pytest.mark.parametrize("is_live", [True, False])
@pytest.mark.parametrize(
    ("text", "status"),
    [
        (
            lint(run("exit 1", if_="steps.LINT.Outcome == 'failure'"), continue_on_error=True),
            "earned",
        ),
        (lint(run(f"[ {OUTCOME} = success ]", name="Decide"), continue_on_error=True), "earned"),
        (
            job(
                run("! grep -r debugger src || echo BAD=1 >> $GITHUB_ENV", name="Lint"),
                run("exit 1", if_="env.BAD"),
            ),
            "earned",
        ),
    ],
)
def test_a_check_for_which_a_later_step_fails_is_not_said_to_be_unable_to(
    sandbox, text, status, is_live
):
    repo = project(workflow(lint=text))
    if not is_live:
        cli("init", cwd=repo)
    report = json.loads(cli("audit", "--only", "Lint", "--json", cwd=repo).stdout)
    (check,) = report["checks"]
    assert (check["status"], check["cannot_fail"], found(report)) == (status, False, [])


REPORTING = run("pytest --junitxml=r.xml", continue_on_error=True)
SCRIPTS = {
    "ci/verdict.sh": "! grep '<failure' r.xml\n",
    "ci/on.sh": "echo RUN=true >> $GITHUB_ENV\n",
}


@pytest.mark.parametrize(
    "jobs",
    [
        {"a": job(REPORTING, run("sh ci/verdict.sh"))},
        {"a": job(REPORTING), "b": job(run("sh ci/verdict.sh"), head="needs: a")},
        {
            "a": job(
                run("ruff check --output-format=github", continue_on_error=True), run("ruff check")
            )
        },
        {
            "a": job(
                run("sh ci/on.sh"), run("mypy", if_="env.RUN == 'true'"), head="env: {RUN: 'no'}"
            )
        },
    ],
)
def test_what_a_script_or_a_later_job_does_is_allowed_for(jobs):
    assert causes(SCRIPTS, **jobs) == []


@pytest.mark.parametrize(
    "text",
    [
        workflow(nightly=lint(continue_on_error=True)),
        workflow("schedule", lint=lint(continue_on_error=True)),
        workflow(a=job(run("pytest"), run("pytest --cov", continue_on_error=True))),
        workflow(a=job(run("ruff check --fix", continue_on_error=True))),
        workflow(
            a=lint(continue_on_error="${{ matrix.new }}", head="strategy: {matrix: {new: [true]}}")
        ),
    ],
)
def test_a_step_that_may_fail_on_purpose_is_shown_and_is_no_finding(text):
    document = plan(project(text))
    assert found(document) == []
    assert "allowed to fail on purpose" in document["not_audited"][0]["reason"]


def test_an_if_that_is_always_true_is_named_where_it_switches_a_check_off():
    skip = run("echo skip=true >> $GITHUB_OUTPUT", id="docs", if_="${{ false }} ")
    repo = project(workflow(a=job(skip, run("pytest", if_="steps.docs.outputs.skip != 'true'"))))
    (finding,) = plan(repo)["workflow_findings"]
    assert (finding["cause"], line_of(repo, finding)) == ("always-true", 'if: "${{ false }} "')
    assert causes(a=job(run("pytest -x", if_="${{ false }} "))) == []


PYTHON = {
    "shop/cart.py": "from shop import prices\n",
    "shop/prices.py": "import lib.money\n",
    "lib/money.py": "RATE = 1\n",
    "other/tool.py": "A = 1\n",
    "tests/test_cart.py": "from shop.cart import *\n\ndef test_it():\n    pass\n",
}


@pytest.mark.parametrize(
    ("files", "script", "filters", "lost"),
    [
        (PYTHON, "pytest", "paths: [shop/**, lib/**]", "tests/test_cart.py"),
        (PYTHON, "pytest tests", "paths-ignore: [tests/**]", "tests/test_cart.py"),
        (PYTHON, "pytest", "paths: [shop/**, tests/**, lib/**]", ""),
        (PYTHON, "pytest", "paths-ignore: ['**.md', other/**]", ""),
        (PYTHON, "mypy shop other", "paths: [shop/**]", "other/tool.py"),
        (PYTHON, "mypy shop", "paths: [shop/**]", ""),
    ],
)
def test_a_filter_that_leaves_out_what_a_check_guards(files, script, filters, lost):
    text = workflow(f"{{pull_request: {{{filters}}}}}", a=job(CHECKOUT, run(script)))
    findings = plan(project(text, files))["workflow_findings"]
    findings = [each for each in findings if each["cause"] == "paths"]
    assert [each["why"].split()[2].rstrip(",") for each in findings] == lost.split()


@pytest.mark.parametrize(
    ("more", "other", "is_lost"),
    [
        ("push: {branches: [main]}", "", True),
        ("push: ", "", False),
        ("merge_group: ", "", False),
        ("", workflow("pull_request", b=job(run("pytest -x"))), False),
        ("", workflow("pull_request", b=job(run("ruff check"))), True),
        ("", workflow("schedule", b=job(run("pytest -x"))), True),
    ],
)
def test_another_trigger_of_a_pull_request_makes_up_for_a_filter(more, other, is_lost):
    text = workflow(f"{{pull_request: {{paths: [shop/**]}}, {more}}}", a=TEST)
    files = PYTHON | ({".github/workflows/other.yml": other} if other else {})
    assert found(plan(project(text, files))) == [("a", "paths")] * is_lost


@pytest.mark.tools
def test_the_map_shows_what_a_filter_keeps_from_a_check_that_names_no_folder(sandbox):
    tool("ruff")
    text = workflow("{pull_request: {paths: [shop/**]}}", a=job(run("ruff format --check")))
    repo = project(text, {"shop/a.py": "A = 1\n", "other/b.py": "B = 1\n"})
    assert found(plan(repo)) == []
    (finding,) = json.loads(cli("audit", "--json", cwd=repo).stdout)["workflow_findings"]
    assert finding["why"].startswith("`a` checks other/b.py, which `paths` leaves out.")


FAULTY = workflow(
    lint=LINT,
    test=job(run("pytest"), run("mypy", if_="github.event_name == 'schedule'")),
    types=job(run("tsc", continue_on_error=True), run("eslint .")),
    nightly=job(run("pytest -x"), head="continue-on-error: true"),
    success=gate(if_=""),
)


def test_the_whole_plan_of_a_faulty_workflow():
    done = cli("audit", "--plan", "--verbose", cwd=project(FAULTY))
    assert done.returncode == 1
    assert_as_stored("logic-plan.txt", done.stdout)


def test_a_finding_reaches_every_report(sandbox):
    repo = project(workflow(lint=LINT, success=gate(if_="", needs="lint")))
    names = {"report": "r.md", "sarif": "r.sarif", "junit": "r.xml", "html": "r.html"}
    done = cli(
        "audit", *(f"--{key}={Path(name).absolute()}" for key, name in names.items()), cwd=repo
    )
    story = "is skipped, and GitHub counts a skipped required check as passed."
    assert (done.returncode, "1 earned" in done.words, story in done.words) == (1, True, True)
    assert all(story in Path(name).read_text() for name in names.values())
    (result,) = json.loads(Path("r.sarif").read_text())["runs"][0]["results"]
    line = result["locations"][0]["physicalLocation"]["region"]["startLine"]
    assert (result["ruleId"], result["level"]) == ("gate-skipped", "error")
    assert line_of(repo, {"source": f"{CI}:{line}"}) == "success:"
    assert ElementTree.parse("r.xml").getroot().get("failures") == "1"


ACCEPTING = """live = true
[[check]]
name = "success"
accept.gate-skipped = "No rule requires it."
accept.types = "It is too slow to wait for."
[[check]]
name = "mypy"
accept.never-runs = "It is off for now."
[[check]]
name = "tsc"
accept.cannot-fail = "We are adding types."
"""


def test_each_finding_can_be_accepted_and_an_old_acceptance_is_named(sandbox):
    repo = project(FAULTY, {"unearned.toml": ACCEPTING})
    assert len(plan(repo)["workflow_logic"]["accepted"]) == 4
    report = json.loads(cli("audit", "--json", "--sarif", Path("s").absolute(), cwd=repo).stdout)
    # The project has none of its checks' tools, so an acceptance leaves no answer, and no finding.
    assert (report["exit_code"], found(report)) == (2, [])
    assert json.loads(Path("s").read_text())["runs"][0]["results"] == []
    write(Path(repo, CI), FAULTY.replace("needs: [lint, test]", "needs: [lint, test, types]"))
    stale = plan(repo)["workflow_logic"]["stale_acceptances"]
    assert stale == ["success: types: the workflows have no such finding"]


def test_a_job_takes_only_accept():
    repo = project(
        FAULTY, {"unearned.toml": 'live = true\n[[check]]\nname = "success"\nskip = true'}
    )
    assert "is a job, and takes only `accept`" in refused("audit", "--plan", cwd=repo)


def test_only_keeps_the_findings_of_gates_and_of_the_chosen_checks():
    document = plan(project(FAULTY), "--only", "Lint")
    assert {name for name, _ in found(document)} == {"success"}


@pytest.mark.parametrize(
    ("jobs", "reason"),
    [
        ({"gate": gate(if_="new()", needs="lint")}, "there is no function new()"),
        ({f"j{n}": job(run("true")) for n in range(500)}, "it has over 500 jobs"),
    ],
)
def test_a_workflow_that_cannot_be_played_loses_no_check(jobs, reason):
    document = plan(project(workflow(lint=LINT, **jobs)))
    assert reason in document["not_audited"][-1]["reason"]
    assert [each["job"] for each in document["jobs"]] == ["lint"]
    assert document["exit_code"] == 2


@pytest.mark.parametrize(
    "name",
    [
        "gate-accepts-cancelled",
        "gate-skipped-on-failure",
        "if-names-dropped-event",
    ],
)
def test_reported_workflows_and_their_repairs(sandbox, name):
    repo = shutil.copytree(beside_the_data("workflows") / name, "repo")
    answer = json.loads(Path(repo, "repro/answer.json").read_text())
    assert [job for job, _ in found(plan(repo))] == [answer["job"]]
    Path(repo, CI).chmod(0o644)
    shutil.copyfile(Path(repo, "repro/fixed.yml"), Path(repo, CI))
    assert found(plan(repo)) == []


def test_a_workflow_on_one_line_gives_the_same_findings():
    steps = [{"uses": "actions/checkout@v4"}, {"run": "pytest"}, {"if": "false", "run": "mypy"}]
    jobs = {"test": {"steps": steps}, "gate": {"needs": "test", "steps": [{"run": "true"}]}}
    jobs = {name: {"runs-on": "ubuntu-latest", **keys} for name, keys in jobs.items()}
    document = plan(project(json.dumps({"on": "push", "jobs": jobs})))
    assert found(document) == [("gate", "gate-skipped"), ("test", "never-runs")]
    assert [each["name"] for each in document["not_audited"]] == ["mypy"]
