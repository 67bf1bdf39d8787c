"""What a job is told of its event and its runner, as contexts and as variables."""

import platform
from typing import NamedTuple

from unearned.checks.ci.github.expressions.values import Partial, Unknown, Value

PULL_REQUEST, PUSH, MERGE_QUEUE, CALL = "pull_request", "push", "merge_group", "workflow_call"
TARGET = "pull_request_target"
GUARDING = (PULL_REQUEST, MERGE_QUEUE, TARGET, PUSH)  # only their jobs keep a defect out
TAG = "tag"  # a push that only tags set off
BRANCH = "pull-request"  # the made-up one that a pull request comes from
PULL_REF = "refs/pull/1/merge"


class Runner(NamedTuple):
    """Until a job runs, most of this is pending."""

    workspace: str
    default_branch: Value = Unknown("the branch", is_pending=True)
    base: Value = Unknown("the base commit", is_pending=True)
    head: Value = Unknown("the commit", is_pending=True)
    temporary: Value = Unknown("runner.temp", is_pending=True)
    is_real: bool = False  # steps are run, and say what they wrote


def _part(name: str, **known: Value) -> Partial:
    return Partial(Unknown(name), known)


def _of_event(event: str, runner: Runner) -> dict[str, Value]:
    branch, name = runner.default_branch, "github.event"
    repository = _part(f"{name}.repository", default_branch=branch)
    if event.startswith(PULL_REQUEST):
        request = _part(
            f"{name}.pull_request",
            number=1.0,
            draft=False,
            base=_part(f"{name}.pull_request.base", ref=branch, sha=runner.base),
            head=_part(f"{name}.pull_request.head", ref=BRANCH, sha=runner.head),
        )
        own = _part(name, pull_request=request, number=1.0, head_commit=None, before=None)
        refs: dict[str, Value] = {"ref": PULL_REF, "ref_name": "1/merge", "ref_type": "branch"}
        refs |= {"base_ref": branch, "head_ref": BRANCH}
    else:
        own = _part(name, pull_request=None, before=runner.base, after=runner.head)
        refs = {"base_ref": "", "head_ref": ""}
        if event == PUSH:
            ref = branch if isinstance(branch, Unknown) else f"refs/heads/{branch}"
            refs |= {"ref": ref, "ref_name": branch, "ref_type": "branch"}
    own["repository"] = repository
    return {"event_name": PUSH if event == TAG else event, "event": own, **refs}


def github_context(event: str, job: str, runner: Runner) -> Partial:
    return _part(
        "github",
        **_of_event(event, runner),
        job=job,
        sha=runner.head,
        workspace=runner.workspace,
        run_id="1",
        run_number="1",
        run_attempt="1",
        server_url="https://github.com",
    )


def runner_context(runner: Runner) -> Partial:
    is_arm = platform.machine() in ("aarch64", "arm64")
    return _part(
        "runner",
        os="Linux",
        arch="ARM64" if is_arm else "X64",
        temp=runner.temporary,
        tool_cache=runner.temporary,
        debug="",
    )


def runner_variables(event: str, job: str, runner: Runner) -> dict[str, str]:
    """Each known text of the two contexts has one, such as GITHUB_BASE_REF and RUNNER_OS."""
    variables = {"CI": "true", "GITHUB_ACTIONS": "true"}
    contexts = {"GITHUB": github_context(event, job, runner), "RUNNER": runner_context(runner)}
    for prefix, context in contexts.items():
        texts = {key: value for key, value in context.items() if isinstance(value, str)}
        variables |= {f"{prefix}_{key.upper()}": value for key, value in texts.items()}
    return variables


def known_part(value: Value) -> object:
    """As JSON can hold it, for the file that describes the event."""
    if isinstance(value, dict):
        return {
            k: known_part(inner) for k, inner in value.items() if not isinstance(inner, Unknown)
        }
    return int(value) if isinstance(value, float) else value
