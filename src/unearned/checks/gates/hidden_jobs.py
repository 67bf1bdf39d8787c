"""Jobs with `continue-on-error` whose duty no other job does."""

from collections.abc import Iterator

from unearned.checks.ci.github.contexts import GUARDING
from unearned.checks.ci.github.intent import may_fail_by_name
from unearned.checks.ci.github.legs import events_of
from unearned.checks.ci.github.play.reach import reach_of
from unearned.checks.ci.model import Job, Workflow
from unearned.checks.gates.parts import Parts, always_continues
from unearned.checks.gates.stories import of_a_hidden_job
from unearned.checks.model.duties import Duty
from unearned.checks.model.findings import Finding

Duties = set[tuple[str, str]]  # each with a family of languages, or "" for any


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
