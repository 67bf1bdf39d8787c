"""GitHub's rules for jobs, steps and filters, as tables. No process is started."""

import json

import pytest
from support import write

from unearned.checks.ci.github.legs import any_leg
from unearned.checks.ci.github.play.endings import ending_of
from unearned.checks.ci.github.play.filters import Filter, filters_before_a_merge, matches
from unearned.checks.ci.github.play.jobs import Mishap, Play, ways_of
from unearned.checks.ci.github.play.reach import reach_of
from unearned.checks.ci.github.play.steps import Stage, who_may_fail_for
from unearned.checks.ci.github.walk import Task
from unearned.checks.ci.github.workflows import read_workflow
from unearned.errors import UnearnedError

STEP = "steps: [run: pytest]"


def read(on="pull_request", **jobs):
    """Each job is the inside of a flow mapping."""
    lines = (f"  {name}: {{runs-on: ubuntu-latest, {text}}}" for name, text in jobs.items())
    return read_workflow(str(write("ci.yml", f"on: {on}\njobs:\n" + "\n".join(lines) + "\n")))


def with_if(condition, rest=STEP):
    return f"if: {json.dumps(condition)}, {rest}" if condition else rest


def results(workflow, mishap):
    run = Play(workflow, "pull_request", ".").run_with(mishap)
    return {name: ended.result for name, ended in run.items()}


CONDITIONS = ("", "failure()", "!cancelled()", "always()")


@pytest.mark.parametrize(
    ("above", "mishap", "expected"),
    [
        ("", Mishap(), "runs skipped runs runs"),
        ("", Mishap("a", "failure"), "skipped runs runs runs"),
        ("false", Mishap(), "skipped skipped runs runs"),
    ],
)
@pytest.mark.parametrize("is_direct", [True, False])
def test_the_status_functions_look_at_every_ancestor(above, mishap, expected, is_direct):
    jobs = {"a": with_if(above), "b": with_if("always()", f"needs: a, {STEP}")}
    for at, condition in enumerate(CONDITIONS):
        jobs[f"c{at}"] = with_if(condition, f"needs: {'a' if is_direct else 'b'}, {STEP}")
    ended = results(read(**jobs), mishap)
    assert " ".join(ended[f"c{at}"] for at in range(4)).replace("success", "runs") == expected


@pytest.mark.parametrize(
    ("condition", "outcomes"),
    [
        ("", {"skipped"}),
        ("always()", {"success"}),
        ("failure()", {"skipped", "success"}),
        ("!cancelled()", {"skipped", "success"}),
        ("always() && needs.a.result == 'cancelled'", {"success"}),
        ("always() && needs.a.result == 'failure'", {"skipped"}),
    ],
)
def test_what_follows_a_timeout_is_played_both_ways_where_it_is_open(condition, outcomes):
    workflow = read(a=STEP, b=with_if(condition, f"needs: a, {STEP}"))
    ways = ways_of(workflow.jobs[0], "cancelled")
    assert {results(workflow, way)["b"] for way in ways} == outcomes


def test_a_failed_matrix_may_give_either_result():
    plain, legs = read(a=STEP, b=f"strategy: {{matrix: {{n: [1, 2]}}}}, {STEP}").jobs
    assert {way.result for way in ways_of(plain, "failure")} == {"failure"}
    assert {way.result for way in ways_of(legs, "failure")} == {"failure", "cancelled"}


@pytest.mark.parametrize(
    ("condition", "result"),
    [
        ("needs.b.result == 'skipped'", "skipped"),  # it has no status function
        ("always() && needs.b.result == 'SKIPPED'", "success"),
        ("ALWAYS() && needs.B.Result == 'skipped'", "success"),
        ("always() && contains(needs.*.result, 'failure')", "skipped"),  # a is no direct need
        ("always() && needs.a.result == 'failure'", "skipped"),
        ("${{ always() && false }}", "skipped"),
        ("${{ always() && false }} ", "success"),
        ("${{ always() }} && ${{ false }}", "success"),
        ("${{ false }}\n", "skipped"),  # it is true, and has no status function
        ("always() && 'false'", "success"),
        ("fromJSON(needs.b.outputs.list)[0]", "skipped"),  # so it is never evaluated
        ("always() && fromJSON(needs.b.outputs.list)[0]", "failure"),
    ],
)
def test_a_job_whose_grandparent_failed(condition, result):
    middle = f"needs: a, outputs: {{list: x}}, {STEP}"
    workflow = read(a=STEP, b=middle, c=with_if(condition, f"needs: b, {STEP}"))
    assert results(workflow, Mishap("a")) == {"a": "failure", "b": "skipped", "c": result}


@pytest.mark.parametrize(
    ("setting", "mishap", "result"),
    [
        ("true", "failure", "success"),
        ("true", "cancelled", "skipped"),
        ("false", "failure", "skipped"),
        ("'${{ matrix.may_fail }}'", "failure", "skipped"),
    ],
)
def test_continue_on_error_on_a_job_hides_only_a_failure(setting, mishap, result):
    workflow = read(a=f"continue-on-error: {setting}, {STEP}", b=f"needs: a, {STEP}")
    assert results(workflow, Mishap("a", mishap))["b"] == result


@pytest.mark.parametrize(
    ("jobs", "message"),
    [
        ({"a": f"needs: z, {STEP}"}, "line 3: the job a needs z, and there is no such job"),
        ({"a": f"needs: b, {STEP}", "b": f"needs: a, {STEP}"}, "need each other"),
    ],
)
def test_wrong_needs_are_named(jobs, message):
    with pytest.raises(UnearnedError, match=message):
        Play(read(**jobs), "push", ".")


@pytest.mark.parametrize(
    ("result", "lists", "passed"),
    [
        ("success", "", True),
        ("failure", "", False),
        ("cancelled", "", False),
        ("skipped", "", False),
        ("skipped", "allowed-skips", True),
        ("failure", "allowed-skips", False),
        ("failure", "allowed-failures", True),
        ("cancelled", "allowed-failures", True),
        ("skipped", "allowed-failures", True),
        ("failure", "allowed-failures allowed-skips", False),
    ],
)
@pytest.mark.parametrize("names", ["a", "other, a", '["a", "other"]'])
def test_alls_green(result, lists, passed, names):
    inputs = {"jobs": json.dumps({"a": {"result": result}, "b": {"result": "success"}})}
    inputs |= dict.fromkeys(lists.split(), names)
    task = Task((), None, "", uses="re-actors/alls-green@v1", inputs=inputs)
    assert ending_of(task).passed is passed


@pytest.mark.parametrize(
    ("script", "passed"),
    [
        ("echo 'exit 1'", True),
        ("echo a && exit 1", False),
        ("# exit 1\ntrue", True),
        ("exit 0\nexit 1", True),
        ("false", False),
        ("false || true", None),
        ("exit $CODE", None),
        ("echo $(false)", None),
        ("echo a | grep b", None),
    ],
)
def test_only_a_script_that_prints_and_exits_needs_no_run(script, passed):
    ending = ending_of(Task((), None, "", script))
    assert (ending and ending.passed) is passed


@pytest.mark.parametrize(
    ("on", "condition", "never_runs"),
    [
        ("push", "false", True),
        ("push", "${{ false && vars.ON }}", True),
        ("push", "${{ vars.ON && 0 }}", True),
        ("push", "${{ '' }}", True),
        ("push", "${{ false }} ", False),
        ("push", "vars.ON == 'yes'", False),
        ("push", "github.repository == 'a/b'", False),
        ("push", "github.event_name == 'pull_request'", True),
        ("[push, pull_request]", "github.event_name == 'PULL_REQUEST'", False),
        ("workflow_call", "github.event_name == 'pull_request'", False),
        ("push", "github.event.pull_request.draft == true", True),
        ("push", "github.event.pull_request.draft == false", False),  # null is 0, as false is
        ("pull_request", "github.ref == 'refs/heads/main'", True),
        ("{pull_request: {types: [closed]}}", "github.ref == 'refs/heads/main'", False),
        ("{push: {branches: [main]}}", "github.ref == 'refs/heads/master'", True),
        ("{push: {branches: ['m*']}}", "github.ref == 'refs/heads/master'", False),
        ("{push: {branches: [main], tags: [v1]}}", "startsWith(github.ref, 'refs/tags')", False),
        ("push", "inputs.full", True),
        ("[push, workflow_dispatch]", "inputs.full", False),
        ("push", "needs.a.result == 'failure'", True),
        ("push", "failure() && needs.a.result == 'failure'", False),
        ("push", "needs.a.outputs.changed == 'true'", False),
        ("push", "needs.a.outputs.chagned == 'true'", True),
        ("push", "needs.other.outputs.changed == 'true'", True),
    ],
)
def test_a_job_never_runs_only_if_its_if_is_false_whatever_is_unknown(on, condition, never_runs):
    first = f"outputs: {{changed: x}}, {STEP}"
    jobs = {"a": first, "b": with_if(condition, f"needs: a, {STEP}"), "c": f"needs: b, {STEP}"}
    dead = reach_of(read(on, **jobs), Stage(".")).dead_jobs
    if never_runs:
        assert {name: cause.id for name, cause in dead.items()} == {"b": "b", "c": "b"}
    else:
        assert "b" not in dead


def test_a_skip_reaches_past_a_job_that_always_runs():
    jobs = {"a": with_if("false"), "b": with_if("always()", f"needs: a, {STEP}")}
    jobs |= {"c": f"needs: b, {STEP}", "d": with_if("!cancelled()", f"needs: b, {STEP}")}
    assert set(reach_of(read(**jobs), Stage(".")).dead_jobs) == {"a", "c"}


@pytest.mark.parametrize(
    ("matrix", "condition", "never_runs"),
    [
        ("{v: ['3.9', '3.12']}", "matrix.v == '3.12'", False),
        ("{v: ['3.9', '3.12']}", "matrix.v == '3.8'", True),
        ("{v: ['3.9']}", "matrix.python == '3.9'", True),
        ("{v: [a], include: [{v: a, lint: true}]}", "matrix.lint", False),
        ("{lint: [true]}", "matrix.lint == 'true'", True),
        ("'${{ fromJSON(vars.LEGS) }}'", "matrix.v == '3.8'", False),
        ("{v: [a]}", "runner.os == 'Windows'", True),
        ("{v: [a]}", "failure()", False),
        ("{v: [a]}", "steps.first.outputs.changed == 'true'", False),
        ("{v: [a]}", "env.SET_BY_A_STEP == '1'", False),
    ],
)
def test_a_step_never_runs_only_if_its_if_is_false_in_every_leg(matrix, condition, never_runs):
    steps = f"steps: [{{id: first, run: ./prepare}}, {{{with_if(condition, 'run: pytest')}}}]"
    workflow = read(a=f"strategy: {{matrix: {matrix}}}, {steps}")
    assert bool(reach_of(workflow, Stage(".")).dead_steps["a"]) == never_runs


HIDDEN = {"id": "lint", "run": "eslint .", "continue-on-error": True}
FLAGGING = {"run": 'eslint . || echo "BAD=1" >> "$GITHUB_ENV"'}
FAILED = "steps.lint.outcome == 'failure'"


@pytest.mark.parametrize(
    ("steps", "may_fail"),
    [
        ([HIDDEN], False),
        ([HIDDEN, {"run": "echo ${{ steps.lint.outcome }}"}], False),
        ([HIDDEN, {"if": FAILED, "run": "echo '::warning::it failed'"}], False),
        ([HIDDEN, {"if": FAILED, "run": "exit 1"}], True),
        ([HIDDEN, {"if": "steps.LINT.Outcome != 'success'", "run": "exit 1"}], True),
        ([HIDDEN, {"if": "contains(steps.*.outcome, 'failure')", "run": "exit 1"}], True),
        ([HIDDEN, {"if": f"{FAILED} && github.event_name == 'push'", "run": "exit 1"}], True),
        ([HIDDEN, {"if": "steps.lint.conclusion == 'failure'", "run": "exit 1"}], False),
        ([HIDDEN, {"if": "failure()", "run": "exit 1"}], False),
        ([HIDDEN, {"if": FAILED, "run": "exit 1", "continue-on-error": True}], False),
        ([HIDDEN, {"if": FAILED, "run": "eslint ."}], True),
        ([HIDDEN, {"if": "steps.lint.outputs.errors != '0'", "run": "exit 1"}], True),
        ([HIDDEN, {"run": "pytest"}], False),
        (
            [
                HIDDEN,
                {"if": FAILED, "run": "echo BAD=1 >> $GITHUB_ENV"},
                {"if": "env.BAD == '1'", "run": "exit 1"},
            ],
            True,
        ),
        ([FLAGGING, {"if": "env.BAD", "run": "exit 1"}], True),
        ([FLAGGING, {"run": 'test -z "$BAD"'}], True),
        ([FLAGGING, {"run": 'echo "$BAD"'}], False),
    ],
)
def test_whether_a_later_step_may_fail_in_the_place_of_a_check(steps, may_fail):
    workflow = read(a=f"steps: {json.dumps(steps)}")
    (job,) = workflow.jobs
    first = job.steps[0]
    check = Task((0,), first.span.location, "", first.run, ids=(first.id,) if first.id else ())
    check = check._replace(folder=".", is_hidden=bool(first.continue_on_error))
    assert bool(who_may_fail_for(check, any_leg(workflow, job), Stage("."))) == may_fail


@pytest.mark.parametrize(
    ("pattern", "fitting", "others"),
    [
        ("*", "a.py .env", "src/a.py"),
        ("**", "a.py src/b/a.py", ""),
        ("src/*", "src/a.py", "src/b/a.py x/src/a.py"),
        ("src/**", "src/a.py src/b/a.py", "src2/a.py"),
        ("src", "src", "src/a.py"),
        ("**.js", "a.js src/a.js", "a.jsx"),
        ("**/README.md", "README.md a/b/README.md", "aREADME.md"),
        ("*.jsx?", "a.js a.jsx", "a.jsxx a.jsy"),
        ("v1+.py", "v1.py v11.py", "v.py"),
        ("[a-c].py", "b.py", "d.py"),
        ("./src/**", "", "src/a.py"),
    ],
)
def test_a_pattern_of_paths(pattern, fitting, others):
    names = [*fitting.split(), *others.split()]
    assert [name for name in names if matches(pattern, name)] == fitting.split()


@pytest.mark.parametrize(
    ("key", "patterns", "passing"),
    [
        ("paths", "src/**", "src/a.py src/gen/b.py"),
        ("paths", "src/** !src/gen/**", "src/a.py"),
        ("paths", "!src/gen/** src/**", "src/a.py src/gen/b.py"),
        ("paths-ignore", "src/gen/**", "src/a.py c.py"),
        ("paths-ignore", "", "src/a.py src/gen/b.py c.py"),
    ],
)
def test_the_last_pattern_that_fits_decides(key, patterns, passing):
    own = Filter(key, patterns.split())
    assert list(filter(own.lets_through, ["src/a.py", "src/gen/b.py", "c.py"])) == passing.split()


@pytest.mark.parametrize(
    ("on", "events"),
    [
        ("[push, pull_request, schedule]", "push pull_request"),
        ("{push: {branches: [main]}, merge_group: }", "merge_group"),
        ("{push: {branches: ['**']}}", "push"),
        ("{push: {tags: ['v*']}}", ""),
    ],
)
def test_the_events_that_come_before_a_merge(on, events):
    assert list(filters_before_a_merge(read(on, a=STEP))) == events.split()
