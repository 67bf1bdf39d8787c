"""Checks that an `if` or a `continue-on-error` keeps from counting."""

import re
from collections.abc import Iterator, Sequence

from unearned.checks.ci.github.contexts import GUARDING
from unearned.checks.ci.github.intent import may_fail_by_name
from unearned.checks.ci.github.legs import events_of
from unearned.checks.ci.github.play.reach import reach_of
from unearned.checks.ci.model import Job, Workflow, first_line
from unearned.checks.gates.parts import Parts, always_continues
from unearned.checks.gates.stories import at, of_a_hidden_job
from unearned.checks.knowledge.purpose import only_builds
from unearned.checks.model import causes
from unearned.checks.model.duties import Duty
from unearned.checks.model.findings import Finding, of_a_job
from unearned.checks.model.location import Location
from unearned.system.yaml_subset import Text

_EXPRESSION = re.compile(r"\$\{\{(.*?)\}\}", re.DOTALL)
_MOST_JOBS_NAMED = 3
Duties = set[tuple[str, str]]  # each with a family of languages, or "" for any


def _is_false(workflow: Workflow, job: Job, condition: str) -> str:
    shown = " ".join(condition.split())
    text = f"`if: {shown:.120}` is false for every trigger and leg"
    needs = {name.lower() for name in job.needs}
    named = re.findall(r"needs\.([\w-]+)", shown)
    if unseen := [name for name in named if name.lower() not in needs]:
        text += f". A job sees only the jobs in its own `needs`, and `{unseen[0]}` is not one"
    elif "github." in shown and workflow.triggers:
        text += f". The workflow starts on {', '.join(workflow.triggers)}"
    return text


def _of_a_dead_job(workflow: Workflow, cause: Job, lost: Sequence[str]) -> Finding:
    """`lost` are the checks that never run because of that job's `if`, in their order."""
    job = cause.id if cause.id in lost else lost[0]
    others = [f"`{name}`" for name in lost if name != job]
    if job == cause.id:
        why = f"`{job}` never runs, since its {_is_false(workflow, cause, cause.condition)}."
    else:
        why = f"`{job}` never runs, since it waits for `{cause.id}`, whose "
        why += f"{_is_false(workflow, cause, cause.condition)}."
    if others:
        more = " and others" if len(others) > _MOST_JOBS_NAMED else ""
        why += f" That also skips {', '.join(others[:_MOST_JOBS_NAMED])}{more}."
    return of_a_job(job, at(cause, cause.condition), causes.NEVER_RUNS, why)


def never_run(workflow: Workflow, parts: Parts) -> Iterator[Finding]:
    reach = reach_of(workflow, parts.stage)
    lost: dict[str, list[str]] = {}
    for job in workflow.jobs:
        if job.id in reach.dead_jobs and parts.checks(workflow, job):
            lost.setdefault(reach.dead_jobs[job.id].id, []).append(job.id)
    for job in workflow.jobs:
        if job.id in lost:
            yield _of_a_dead_job(workflow, job, lost[job.id])
        checks = parts.checks(workflow, job) if reach.dead_steps.get(job.id) else ()
        for step in reach.dead_steps.get(job.id, ()):
            # A build in one leg of a matrix is that leg's set-up, and is left when the leg goes.
            is_set_up = "matrix." in step.condition and only_builds(step.name, step.run)
            if not is_set_up and any(task.key[:1] == (job.steps.index(step),) for task in checks):
                name = first_line(step.name or step.run or step.uses)
                why = f"`{name}` never runs, since its {_is_false(workflow, job, step.condition)}."
                yield of_a_job(job.id, at(job, step.condition), causes.NEVER_RUNS, why, name)


def _as_meant(condition: Text) -> Text | None:
    """`None` unless it has text outside `${{ }}`, which makes it true."""
    if not _EXPRESSION.search(condition) or not _EXPRESSION.sub("", condition):
        return None
    meant = Text(_EXPRESSION.sub(r"(\1)", condition).strip())
    meant.line = condition.line
    return meant


def mended(workflow: Workflow) -> Iterator[tuple[Location, Workflow]]:
    """For each `if` that is always true, its line and the workflow as it was meant."""
    for number, job in enumerate(workflow.jobs):
        jobs = []
        if meant := _as_meant(job.condition):
            jobs.append((meant, job._replace(condition=meant)))
        for place, step in enumerate(job.steps):
            if meant := _as_meant(step.condition):
                steps = list(job.steps)
                steps[place] = step._replace(condition=meant)
                jobs.append((meant, job._replace(steps=steps)))
        for condition, own in jobs:
            all_jobs = [*workflow.jobs[:number], own, *workflow.jobs[number + 1 :]]
            yield at(job, condition), workflow._replace(jobs=all_jobs)


def as_always_true(finding: Finding, where: Location) -> Finding:
    why = f"This `if` has text outside its `${{{{ }}}}`, so it is always true. {finding.text}"
    return finding._replace(location=where, cause=causes.ALWAYS_TRUE, text=why, advice="")


def _guarding_jobs(parts: Parts) -> Iterator[tuple[Workflow, Job]]:
    """Those of a pull request, a merge queue or a push, and of the workflows that they call."""
    workflows = [w for w in parts.pipeline.workflows if set(events_of(w)) & set(GUARDING)]
    for workflow in workflows:  # the list grows
        reach = reach_of(workflow, parts.stage)
        for job in (job for job in workflow.jobs if not reach.never_runs(job.id)):
            callee = parts.callee(job)
            if callee is None:
                yield workflow, job
            elif callee not in workflows and not may_fail_by_name(job):
                workflows.append(callee)


def _sure_duties(workflow: Workflow, job: Job, parts: Parts) -> Duties:
    tools = (tool for task in parts.checks(workflow, job) for tool in parts.stage.checkers_of(task))
    return {(tool.duty if tool.has_duty else tool.defect, tool.family) for tool in tools}


def _likely_duties(workflow: Workflow, job: Job, parts: Parts) -> Duties:
    return {duty for cover in parts.covers(workflow, job) for duty in cover.duties}


def _is_among(duty: str, family: str, done: Duties) -> bool:
    return any(duty == other and (family == its or not family or not its) for other, its in done)


def hidden_jobs(parts: Parts) -> Iterator[Finding]:
    if not any(always_continues(job) for each in parts.pipeline.workflows for job in each.jobs):
        return
    done: Duties = set()
    hidden = []
    for workflow, job in _guarding_jobs(parts):
        if not always_continues(job):
            done |= _sure_duties(workflow, job, parts) | _likely_duties(workflow, job, parts)
        elif parts.checks(workflow, job) and not may_fail_by_name(job):
            hidden.append((workflow, job))
    for workflow, job in hidden:
        tests = {each for each in _likely_duties(workflow, job, parts) if each[0] is Duty.TEST}
        if not all(_is_among(*each, done) for each in _sure_duties(workflow, job, parts) or tests):
            yield of_a_hidden_job(job, "No other job does its work.")
