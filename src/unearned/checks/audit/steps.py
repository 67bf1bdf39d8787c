"""The steps that are no checks by their looks: which may turn out to be, and what came of each."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from unearned.checks.ci.model import Pipeline, first_line
from unearned.checks.jobs.job import JobRun
from unearned.checks.jobs.plan.checks import LiveCheck, by_leg
from unearned.checks.jobs.plan.roles import Role
from unearned.checks.knowledge.purpose import does_work
from unearned.checks.model.location import Location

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
            step = LiveCheck(
                task.name, task, job=own[0].job, walked=walked, has_twins=own[0].has_twins
            )
            is_idle = (
                why_not or task.false_condition or task.is_hidden or not does_work("", task.script)
            )
            if role is not Role.SET_UP or is_idle or step.identity in identities:
                continue
            name = task.name
            while name in names:
                name = f"{name} ({step.job})"
            names.add(name)
            identities.add(step.identity)
            yield step._replace(name=name)


def _of_jobs(jobs: Sequence[JobRun], checks: set[object]) -> Iterator[StepReport]:
    for job in jobs:
        name = job.walked.leg.job_name
        for task in (step.task for step in job.steps.values()):
            is_check = (id(job.walked), task.key) in checks
            yield StepReport(
                task.name, task.location, name, Role.CHECK if is_check else Role.SET_UP
            )
    for job in jobs:
        for task, _, why_not, *_ in job.left_out.values():
            if task.script:
                yield StepReport(
                    task.name, task.location, job.walked.leg.job_name, NOT_RUN, why_not
                )


def every_step(
    pipeline: Pipeline,
    jobs: Sequence[JobRun],
    tried: Sequence[LiveCheck],
    reasons: Mapping[Location, str],
) -> list[StepReport]:
    """Each `run:` step once. `reasons` are those of the checks that were not audited."""
    checks: set[object] = {(id(check.walked), check.task.key) for check in tried}
    found: dict[Location, StepReport] = {}
    for step in sorted(_of_jobs(jobs, checks), key=lambda each: each.role != Role.CHECK):
        found.setdefault(step.source, step)
    for check in (check for check in tried if check.plain):
        found[check.location] = StepReport(check.name, check.location, check.job, Role.CHECK)
    for job in (job for workflow in pipeline.workflows for job in workflow.jobs):
        for written in (step for step in job.steps if step.run):
            where, name = written.span.location, first_line(written.name or written.run)
            reason = reasons.get(where, _NO_CHECK)
            found.setdefault(where, StepReport(name, where, job.id, NOT_RUN, reason))
    return [found[where] for where in sorted(found)]
