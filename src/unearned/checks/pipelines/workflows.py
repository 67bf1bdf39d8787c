"""The steps of a workflow as `init` copies them: as written, with no expression evaluated."""

import os
import re
from collections.abc import Iterator

from unearned.checks.pipelines.candidate import Candidate
from unearned.checks.pipelines.legs import any_leg
from unearned.checks.pipelines.model import Job, Step, Table, Workflow, first_line, texts_of
from unearned.checks.pipelines.play.steps import Stage, who_may_fail_for
from unearned.checks.pipelines.walk import Task
from unearned.errors import UnearnedError

EXPRESSION = re.compile(r"\$\{\{.*?(?:\}\}|\Z)", re.DOTALL)
WINDOWS_SHELLS = ("pwsh", "powershell", "cmd")


def _bare(condition: str) -> str:
    return condition.strip().removeprefix("${{").removesuffix("}}").strip()


def _default_shell(job: Job) -> str | None:
    machine = " ".join(job.machine).lower()
    if "windows" in machine and "${{" not in machine:
        return "pwsh"
    may_be_none = job.container.startswith("${{")
    return "sh" if job.container and not may_be_none else None


def _variables(*tables: Table) -> dict[str, str]:
    return {
        str(name): str(value) if isinstance(value, str) else ""
        for table in tables
        if not isinstance(table, str)
        for name, value in table.items()
    }


def _is_true(setting: str) -> bool:
    return _bare(setting).lower() == "true"


def stand_in_for(workflow: Workflow, job: Job, step: Step, stage: Stage) -> str:
    """What may fail in the place of a step with a script, in some leg. Empty if nothing."""
    key = (job.steps.index(step),)
    task = Task(key, step.span.location, "", step.run, ids=(step.id,) if step.id else ())
    task = task._replace(
        folder=os.path.normpath(step.folder), is_hidden=_is_true(step.continue_on_error)
    )
    try:
        return who_may_fail_for(task, any_leg(workflow, job), stage)
    except UnearnedError:  # GitHub would refuse the job too
        return ""


def _failure_is_ignored(workflow: Workflow, job: Job, step: Step, stage: Stage) -> bool:
    if _is_true(job.continue_on_error):
        return True
    return _is_true(step.continue_on_error) and not stand_in_for(workflow, job, step, stage)


def _why_off(candidate: Candidate, step: Step, job: Job) -> str:
    """What the workflow itself shows. What the step's commands do is looked at later."""
    own = (candidate.step, candidate.folder, candidate.shell or "", *texts_of(step.env))
    whole_table = job.env if isinstance(job.env, str) else ""  # as in `env: ${{ matrix.env }}`
    if expression := EXPRESSION.search("\n".join((*own, whole_table))):
        return f"it needs the value of {' '.join(expression[0].split())}, which only GitHub knows"
    if (candidate.shell or "").partition(" ")[0] in WINDOWS_SHELLS:
        return f"it is written for {candidate.shell}"
    if job.deploys:
        return "its job deploys to an environment"
    for condition in map(_bare, (step.condition, job.condition)):
        if condition.lower() in ("false", "failure()"):
            return f"it does not run in a healthy build (if: {condition})"
    return ""


def _notes(step: Step, job: Job, is_ignored: bool) -> Iterator[str]:
    if condition := _bare(step.condition):
        yield f"The workflow runs it only if: {' '.join(condition.split())}"
    for setting in map(_bare, (step.continue_on_error, job.continue_on_error)):
        if setting.lower() not in ("", "false", "true"):
            yield f"It cannot fail wherever this is true (continue-on-error): {setting}"
        elif setting.lower() == "true" and not is_ignored:
            yield "It has continue-on-error. A later step may fail in its place."
    if job.container:
        yield "The workflow runs it in a container. A probe runs it on this machine."
    if job.has_services:
        yield "Its job has services. Start them first if the step needs them."


def _action(name: str, part: Step | Job, job: Job) -> Candidate:
    return Candidate(name, "", part.span.location, job=job.id, why_off="it has no `run:`")


def _script(step: Step, job: Job, workflow: Workflow, is_ignored: bool) -> Candidate:
    variables = _variables(workflow.env, job.env, step.env)
    unknown = tuple(name for name, value in variables.items() if EXPRESSION.search(value))
    candidate = Candidate(
        name=step.name.strip() or first_line(step.run),
        step=str(step.run),
        location=step.span.location,
        folder=os.path.normpath(step.folder),
        shell=str(step.shell) or _default_shell(job),
        env={name: value for name, value in variables.items() if name not in unknown},
        job=job.id,
        continue_on_error=is_ignored,
        may_go_on=any(_is_true(each.continue_on_error) for each in (step, job)),
        unknown_env=unknown,
        notes=tuple(_notes(step, job, is_ignored)),
    )
    return candidate._replace(why_off=_why_off(candidate, step, job))


def workflow_steps(workflow: Workflow, stage: Stage) -> list[Candidate]:
    found = []
    for job in workflow.jobs:
        if job.problem:
            raise UnearnedError(job.problem)
        if job.uses:
            found.append(_action(job.uses, job, job))
        for step in job.steps:
            if step.run:
                is_ignored = _failure_is_ignored(workflow, job, step, stage)
                found.append(_script(step, job, workflow, is_ignored))
            else:
                found.append(_action(step.name or step.uses or "a step", step, job))
    return found
