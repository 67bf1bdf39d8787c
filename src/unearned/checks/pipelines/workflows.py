"""The steps of a GitHub workflow, each with the settings that the runner would give it."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from unearned.checks.model.location import Location
from unearned.checks.pipelines.candidate import Candidate
from unearned.checks.pipelines.file_names import WORKFLOWS
from unearned.checks.pipelines.limits import Allowance
from unearned.checks.pipelines.nodes import (
    mapping_at,
    mappings_at,
    size_of,
    text_at,
    texts_at,
    top_mapping,
)
from unearned.errors import UnearnedError
from unearned.system.yaml_subset import Mapping, Node

EXPRESSION = re.compile(r"\$\{\{.*?(?:\}\}|\Z)", re.DOTALL)
_WINDOWS_SHELLS = ("pwsh", "powershell", "cmd")
_OUTCOME = re.compile(r"steps[.\['\" ]+([\w*-]+)[.\[\]'\" ]+outcome|\(steps\)")
_INHERITED = ("name", "uses", "env", "defaults", "runs-on", "container", "if", "continue-on-error")
_NULLS = ("~", "null")


def is_workflow(path: str) -> bool:
    in_folder = os.path.dirname(os.path.abspath(path)).endswith(f"/{WORKFLOWS}")
    return in_folder and path.endswith((".yml", ".yaml"))


def _condition(node: Mapping, key: str) -> str:
    return text_at(node, key).strip().removeprefix("${{").removesuffix("}}").strip()


def _run_setting(key: str, step: Mapping, job: Mapping, workflow: Mapping) -> str:
    """The most specific one holds."""
    defaults = (mapping_at(mapping_at(each, "defaults"), "run") for each in (job, workflow))
    values = (text_at(each, key) for each in (step, *defaults))
    return next((value for value in values if value and value not in _NULLS), "")


def _default_shell(job: Mapping) -> str | None:
    pool = mapping_at(job, "runs-on")
    labels = [*texts_at(job, "runs-on"), *texts_at(pool, "group"), *texts_at(pool, "labels")]
    machine = " ".join(labels).lower()
    if "windows" in machine and "${{" not in machine:
        return "pwsh"
    may_be_none = text_at(job, "container").startswith("${{")
    return "sh" if job.get("container") and not may_be_none else None


def _variables(*scopes: Mapping) -> dict[str, str]:
    tables = [mapping_at(scope, "env") for scope in scopes]
    return {str(name): text_at(table, name) for table in tables for name in table}


def _texts_in(step: Mapping) -> Iterator[str]:
    for value in step.values():
        inner: list[Node] = list(value.values()) if isinstance(value, dict) else [value]
        yield from (each for each in inner if isinstance(each, str))


def _outcomes_read(job: Mapping) -> set[str]:
    """The ids of the steps whose outcome the job looks at. `*` stands for them all."""
    texts = (text for each in (*mappings_at(job, "steps"), job) for text in _texts_in(each))
    return {found or "*" for text in texts for found in _OUTCOME.findall(text)}


def _failure_is_ignored(step: Mapping, job: Mapping, outcomes_read: set[str]) -> bool:
    """A job may go on after a failure only to act on it later, and then the step can fail."""
    if _condition(job, "continue-on-error").lower() == "true":
        return True
    if _condition(step, "continue-on-error").lower() != "true":
        return False
    return outcomes_read.isdisjoint(("*", text_at(step, "id")))


def _why_off(candidate: Candidate, step: Mapping, job: Mapping) -> str:
    """What the workflow itself shows. What the step's commands do is looked at later."""
    own = (candidate.step, candidate.folder, candidate.shell or "", *_variables(step).values())
    whole_tables = (text_at(each, "env") for each in (step, job))  # as in `env: ${{ matrix.env }}`
    if expression := EXPRESSION.search("\n".join((*own, *whole_tables))):
        return f"it needs the value of {' '.join(expression[0].split())}, which only GitHub knows"
    if (candidate.shell or "").partition(" ")[0] in _WINDOWS_SHELLS:
        return f"it is written for {candidate.shell}"
    if "environment" in job:
        return "its job deploys to an environment"
    for condition in (_condition(step, "if"), _condition(job, "if")):
        if condition.lower() in ("false", "failure()"):
            return f"it does not run in a healthy build (if: {condition})"
    return ""


def _notes(step: Mapping, job: Mapping, is_ignored: bool) -> Iterator[str]:
    if condition := _condition(step, "if"):
        yield f"The workflow runs it only if: {' '.join(condition.split())}"
    for setting in (_condition(step, "continue-on-error"), _condition(job, "continue-on-error")):
        if setting.lower() not in ("", "false", "true"):
            yield f"It cannot fail wherever this is true (continue-on-error): {setting}"
        elif setting.lower() == "true" and not is_ignored:
            yield "It has continue-on-error. Make sure that the step that reads its outcome fails."
    if "container" in job:
        yield "The workflow runs it in a container. A probe runs it on this machine."
    if "services" in job:
        yield "Its job has services. Start them first if the step needs them."


def _action(node: Mapping, path: str, job_id: str) -> Candidate:
    name = text_at(node, "name") or text_at(node, "uses") or ", ".join(node)
    return Candidate(name, "", Location(path, node.line), job=job_id, why_off="it has no `run:`")


def _first_line(run: str) -> str:
    lines = [line.strip() for line in run.strip().split("\n")]
    return next((line for line in lines if line and not line.startswith("#")), lines[0])


def _script(
    step: Mapping, job: Mapping, workflow: Mapping, path: str, job_id: str, is_ignored: bool
) -> Candidate:
    run = text_at(step, "run")
    variables = _variables(workflow, job, step)
    unknown = tuple(name for name, value in variables.items() if EXPRESSION.search(value))
    candidate = Candidate(
        name=text_at(step, "name").strip() or _first_line(run),
        step=run,
        location=Location(path, step.line),
        folder=os.path.normpath(_run_setting("working-directory", step, job, workflow)),
        shell=_run_setting("shell", step, job, workflow) or _default_shell(job),
        env={name: value for name, value in variables.items() if not EXPRESSION.search(value)},
        job=job_id,
        continue_on_error=is_ignored,
        is_disabled=any(_condition(each, "if").lower() == "false" for each in (step, job)),
        unknown_env=unknown,
        notes=tuple(_notes(step, job, is_ignored)),
    )
    return candidate._replace(why_off=_why_off(candidate, step, job))


def _steps_of(job: Mapping, where: str) -> list[Mapping]:
    steps = mappings_at(job, "steps")
    if not steps or steps != job["steps"]:
        raise UnearnedError(
            f"{where} needs `steps`, each with keys such as `run: ...`. Check the indentation, and "
            "the space after each colon"
        )
    return steps


def _inherited_size(job: Mapping, workflow: Mapping) -> int:
    own = sum(size_of(value, 2) for key, value in job.items() if key in _INHERITED)
    return (
        own + size_of(mapping_at(workflow, "env"), 1) + size_of(mapping_at(workflow, "defaults"), 2)
    )


def workflow_steps(path: str) -> list[Candidate]:
    workflow = top_mapping(Path(path))
    jobs = mapping_at(workflow, "jobs")
    if not jobs:
        raise UnearnedError(f"{path}, line {workflow.line}: it has no `jobs`, so it is no workflow")
    found, allowance = [], Allowance(path)
    for job_id in jobs:
        job = mapping_at(jobs, job_id)
        inherited = _inherited_size(job, workflow)
        if "uses" in job:
            allowance.count_step(inherited + size_of(job, 1))
            found.append(_action(job, path, job_id))
            continue
        steps = _steps_of(job, f"{path}, line {(job or jobs).line}: the job {job_id}")
        for step in steps:
            allowance.count_step(inherited + size_of(step, 2))
        allowance.count_text(size_of(job, 2))
        outcomes_read = _outcomes_read(job)
        for step in steps:
            if text_at(step, "run").strip():
                is_ignored = _failure_is_ignored(step, job, outcomes_read)
                found.append(_script(step, job, workflow, path, job_id, is_ignored))
            else:
                found.append(_action(step, path, job_id))
    return found
