"""What a job is told of its event and its runner, as contexts and as variables."""

import os
import platform
from typing import NamedTuple

from unearned.checks.ci.github.expressions.values import Partial, Unknown, Value

PULL_REQUEST, PUSH, MERGE_QUEUE, CALL = "pull_request", "push", "merge_group", "workflow_call"
TARGET = "pull_request_target"
GUARDING = (PULL_REQUEST, MERGE_QUEUE, TARGET, PUSH)  # only their jobs keep a defect out
TAG = "tag"  # a push that only tags set off
BRANCH = "pull-request"  # the made-up one that a pull request comes from
PULL_REF = "refs/pull/1/merge"
DUMMY_TOKEN = "dummy-token-of-unearned"
# As in a pull request from a fork: every other secret is empty.
SECRETS: dict[str, Value] = {"GITHUB_TOKEN": DUMMY_TOKEN}


class Runner(NamedTuple):
    """Until a job runs, most of this is pending."""

    workspace: str
    default_branch: Value = Unknown("the branch", is_pending=True)
    base: Value = Unknown("the base commit", is_pending=True)
    head: Value = Unknown("the commit", is_pending=True)
    change: Value = Unknown("the commit", is_pending=True)  # which a pull request's `head` merges
    temporary: Value = Unknown("runner.temp", is_pending=True)
    is_real: bool = False  # steps are run, and say what they wrote


def _part(name: str, **known: Value) -> Partial:
    return Partial(Unknown(name), known)


def _ref(branch: Value) -> Value:
    return branch if isinstance(branch, Unknown) else f"refs/heads/{branch}"


def queue_of(branch: Value) -> Value:
    return branch if isinstance(branch, Unknown) else f"gh-readonly-queue/{branch}/pr-1"


def _of_event(event: str, runner: Runner) -> dict[str, Value]:
    branch, name = runner.default_branch, "github.event"
    repository = _part(f"{name}.repository", default_branch=branch)
    if event.startswith(PULL_REQUEST):
        request = _part(
            f"{name}.pull_request",
            number=1.0,
            draft=False,
            base=_part(f"{name}.pull_request.base", ref=branch, sha=runner.base),
            head=_part(f"{name}.pull_request.head", ref=BRANCH, sha=runner.change),
        )
        own = _part(name, pull_request=request, number=1.0, head_commit=None, before=None)
        refs: dict[str, Value] = {"ref": PULL_REF, "ref_name": "1/merge", "ref_type": "branch"}
        refs |= {"base_ref": branch, "head_ref": BRANCH}
    else:
        own = _part(name, pull_request=None, before=runner.base, after=runner.head)
        refs = {"base_ref": "", "head_ref": ""}
        if event in (PUSH, MERGE_QUEUE):
            own_branch = queue_of(branch) if event == MERGE_QUEUE else branch
            refs |= {"ref": _ref(own_branch), "ref_name": own_branch, "ref_type": "branch"}
        if event == MERGE_QUEUE:
            hashes = {"base_sha": runner.base, "head_sha": runner.head}
            own["merge_group"] = _part(
                f"{name}.merge_group", base_ref=_ref(branch), head_ref=refs["ref"], **hashes
            )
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
        token=DUMMY_TOKEN,
    )


def runner_context(runner: Runner, system: str = "Linux") -> Partial:
    is_arm = platform.machine() in ("aarch64", "arm64")
    return _part(
        "runner",
        os=system,
        arch="ARM64" if is_arm else "X64",
        temp=runner.temporary,
        tool_cache=runner.temporary,
        workspace=os.path.dirname(runner.workspace),
        environment="github-hosted",
        debug="",
    )


def runner_variables(event: str, job: str, runner: Runner) -> dict[str, str]:
    """Each known text of the two contexts has one, such as GITHUB_BASE_REF and RUNNER_OS."""
    variables = {"CI": "true", "GITHUB_ACTIONS": "true"}
    contexts = {"GITHUB": github_context(event, job, runner), "RUNNER": runner_context(runner)}
    for prefix, context in contexts.items():
        texts = {key: value for key, value in context.items() if isinstance(value, str)}
        variables |= {f"{prefix}_{key.upper()}": value for key, value in texts.items()}
    del variables["GITHUB_TOKEN"]  # a step has it only if its workflow hands it over
    return variables


def known_part(value: Value) -> object:
    """As JSON can hold it, for the file that describes the event."""
    if isinstance(value, dict):
        return {
            k: known_part(inner) for k, inner in value.items() if not isinstance(inner, Unknown)
        }
    return int(value) if isinstance(value, float) else value
