"""`audit --plan`: the jobs, their set-up steps and their checks. No check runs."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

from unearned.checks.audit.acceptances import Acceptances
from unearned.checks.audit.missing import Missing, foreseen
from unearned.checks.audit.pipeline import (
    lost_statuses,
    not_performed,
    of_filters,
    whole_logic,
    with_repairs,
)
from unearned.checks.audit.work import Work
from unearned.checks.gates.result import Logic
from unearned.checks.guards.stand_ins import StandIns
from unearned.checks.jobs.plan.checks import LiveCheck, by_leg
from unearned.checks.jobs.plan.choosing import WalkedLeg, what_it_lacks
from unearned.checks.jobs.plan.roles import Role, followed, why_it_is_not_run
from unearned.checks.model.location import Location
from unearned.checks.model.settings import StepSettings
from unearned.checks.model.verdicts import NotAudited, Verdict, exit_code
from unearned.checks.repairs.draft import Patch
from unearned.checks.repairs.patching import Patcher
from unearned.errors import ExitCode
from unearned.system.deadline import Deadline


class PlannedStep(NamedTuple):
    name: str
    source: Location | None
    role: Role
    command: str = ""  # empty if it is not run
    note: str = ""


class PlannedJob(NamedTuple):
    title: str
    job: str | None
    steps: Sequence[PlannedStep]
    lacks: Sequence[str] = ()  # a sentence for each thing that it has only on GitHub


class AuditPlan(NamedTuple):
    path: str
    jobs: Sequence[PlannedJob]
    not_audited: Sequence[NotAudited]
    not_selected: Sequence[str]
    logic: Logic
    is_live: bool
    unread: Sequence[NotAudited]  # of those that are not audited
    missing: Missing
    unreached: Sequence[str]  # for want of time
    untold: Sequence[str]  # the checks that may lose an exit code, and did not run with stand-ins
    patch: Patch | None = None

    @property
    def exit_code(self) -> ExitCode:
        """It judges the logic of the workflows, and so must have read them all."""
        gaps = [each.gap for each in (*self.logic.not_played, *self.unread)]
        return exit_code(
            bool(self.logic.open_findings), [Verdict.NO_SCORE] if self.unreached else gaps
        )

    @property
    def checks(self) -> int:
        return sum(step.role is Role.CHECK for job in self.jobs for step in job.steps)


def _steps(work: Work, walked: WalkedLeg, checks: Sequence[LiveCheck]) -> Iterator[PlannedStep]:
    names = {check.task.key: check.name for check in checks}
    for task, role, why_not, _ in walked.parts:
        if task.false_condition:
            continue
        if task.key in names:
            yield PlannedStep(names[task.key], task.location, Role.CHECK, task.script)
            continue
        if role is not Role.PASSED_OVER:
            why_not = why_not or why_it_is_not_run(walked.leg, task, followed(work.root, task))
        if task.location in work.skipped:
            why_not = f"{work.file} skips it"
        if why_not or role is Role.PASSED_OVER:
            yield PlannedStep(task.name, task.location, Role.PASSED_OVER, note=why_not)
        else:
            yield PlannedStep(task.name, task.location, Role.SET_UP, task.script)


def _by_themselves(work: Work) -> Iterator[PlannedStep]:
    for listed in work.listed:
        plan = listed.plan
        command = plan.step if isinstance(plan, StepSettings) else plan.settings.command
        note = "in the sandbox" if isinstance(plan, StepSettings) else "in a private layer"
        note = note if work.options.has_sandbox else "with no sandbox"
        yield PlannedStep(listed.name, listed.location, Role.CHECK, command, note)
    for check in work.live:
        if check.cannot_fail:
            note = "it cannot fail, since it has `continue-on-error`, so it needs no run"
            yield PlannedStep(check.name, check.location, Role.CHECK, note=note)
        elif check.plain:
            step = check.plain.step
            yield PlannedStep(check.name, check.location, Role.CHECK, step, "with no sandbox")


def _findings(work: Work, deadline: Deadline) -> tuple[Logic, list[str]]:
    """With the checks of which stand-ins told nothing."""
    with ExitStack() as stack:
        stand_ins = StandIns(work.root, stack)
        others = deadline.part(0.8).gather(
            "some exit codes", partial(lost_statuses, work, stand_ins)
        )
    others += deadline.gather("the path filters", partial(of_filters, work, None))
    others += deadline.gather("checks that nothing runs", partial(not_performed, work))
    logic = Acceptances(work).of_logic(whole_logic(work, others))
    return logic._replace(runs=logic.runs + stand_ins.runs), stand_ins.unreached


def audit_plan(work: Work, deadline: Deadline | None = None) -> AuditPlan:
    deadline = deadline or Deadline()
    alone = list(_by_themselves(work))
    jobs = [PlannedJob("With no set-up", None, alone)] if alone else []
    for walked, checks in by_leg(work.live):
        steps = list(_steps(work, walked, checks))
        jobs.append(
            PlannedJob(
                walked.title, walked.leg.job_name or None, steps, list(what_it_lacks(walked))
            )
        )
    left = [NotAudited(c.name, c.location, c.why_not, c.gap) for c in work.live if c.why_not]
    broken = {check.name for check in work.live if check.task.problem}
    unread = [each for each in left if each.name in broken]
    missing, (logic, untold) = foreseen(work), _findings(work, deadline)
    unreached = list(dict.fromkeys(deadline.unreached))
    plan = AuditPlan(
        work.path,
        jobs,
        left,
        work.not_selected,
        logic,
        work.is_live,
        unread,
        missing,
        unreached,
        untold,
    )
    if work.options.patch is None:
        return plan
    patcher = Patcher(work.site, work.options.patch, lambda _: None)
    return plan._replace(patch=with_repairs(patcher, work, logic, None))
