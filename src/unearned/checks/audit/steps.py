"""The steps that are no checks by their looks: which may turn out to be, and what came of each."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from unearned.checks.ci.model import Pipeline, first_line
from unearned.checks.jobs.job import JobRun
from unearned.checks.jobs.plan.checks import LiveCheck, by_leg
from unearned.checks.jobs.plan.roles import Role
from unearned.checks.knowledge.purpose import does_work
from unearned.checks.model.location import Location

Reasons = Mapping[Location, str]
NOT_RUN = "not run"
_NO_CHECK = "its job has no check that is run here, and that no other job has"


class StepReport(NamedTuple):
    name: str
    source: Location
    job: str
    role: str  # `check`, `set-up` or `NOT_RUN`
    reason: str = ""  # why it was not run. This completes "because"


def other_steps(checks: Sequence[LiveCheck]) -> Iterator[LiveCheck]:
    """Those of the same legs that do more than install or print. A run shows if they check."""
    names, identities = {check.name for check in checks}, {check.identity for check in checks}
    for walked, own in by_leg(checks):
        for task, role, why_not, *_ in walked.parts:
            step = LiveCheck(task.name, task, job=own[0].job, walked=walked)
            is_left_out = why_not or task.false_condition or task.is_hidden
            is_left_out = is_left_out or task.key in walked.on_the_base
            is_new = role is Role.SET_UP and step.identity not in identities
            if is_left_out or not is_new or not does_work("", task.script):
                continue
            name = task.name
            while name in names:
                name = f"{name} ({step.job})"
            names.add(name)
            identities.add(step.identity)
            yield step._replace(name=name, has_twins=own[0].has_twins)


def _of_job(job: JobRun, checks: set[object]) -> Iterator[StepReport]:
    name = job.walked.leg.job_name
    for task in (step.task for step in job.steps.values()):
        role = Role.CHECK if (id(job.walked), task.key) in checks else Role.SET_UP
        yield StepReport(task.name, task.location, name, role)
    for task, _, why_not, _ in (part for part in job.left_out.values() if part.task.script):
        yield StepReport(task.name, task.location, name, NOT_RUN, why_not)


def every_step(
    pipeline: Pipeline | None, jobs: list[JobRun], tried: list[LiveCheck], reasons: Reasons
) -> list[StepReport]:
    """Each `run:` step once. `reasons` are those of the checks that were not audited."""
    checks: set[object] = {(id(check.walked), check.task.key) for check in tried}
    found: dict[Location, StepReport] = {}
    steps = (step for job in jobs for step in _of_job(job, checks))
    for step in sorted(steps, key=lambda each: (each.role != Role.CHECK, each.role == NOT_RUN)):
        found.setdefault(step.source, step)
    for check in (check for check in tried if check.plain):
        found[check.location] = StepReport(check.name, check.location, check.job, Role.CHECK)
    for job in (job for each in pipeline.workflows for job in each.jobs) if pipeline else ():
        for written in (step for step in job.steps if step.run):
            where, name = written.span.location, first_line(written.name or written.run)
            reason = reasons.get(where, _NO_CHECK)
            found.setdefault(where, StepReport(name, where, job.id, NOT_RUN, reason))
    return [found[where] for where in sorted(found)]
