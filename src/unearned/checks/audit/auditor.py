"""`audit` and `map`: run the checks of a pipeline."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack

from unearned.checks.audit.acceptances import Acceptances
from unearned.checks.audit.listed import ListedAudit
from unearned.checks.audit.pipeline import (
    lost_statuses,
    map_of,
    not_performed,
    of_filters,
    whole_logic,
    with_repairs,
)
from unearned.checks.audit.result import LABEL, AuditReport, JobReport
from unearned.checks.audit.running import LiveAudit
from unearned.checks.audit.steps import every_step
from unearned.checks.audit.work import Work
from unearned.checks.ci.model import JobKey
from unearned.checks.gates.judging import logic_of
from unearned.checks.gates.result import Logic
from unearned.checks.gates.scripts import open_scripts, stage_with
from unearned.checks.guards.controls import Green
from unearned.checks.guards.map.mapper import Mapper
from unearned.checks.guards.map.sources import sources_in
from unearned.checks.guards.stand_ins import StandIns
from unearned.checks.model import causes
from unearned.checks.model.findings import Finding
from unearned.checks.model.guards import GuardMap
from unearned.checks.model.location import Location
from unearned.checks.model.verdicts import NotAudited, Verdict
from unearned.checks.repairs.patching import Mendable, Patcher
from unearned.errors import Interrupted
from unearned.system.deadline import Deadline
from unearned.system.progress import Progress

_NEEDS_NO_RUN = "its `continue-on-error` needs no run"
_NO_TIME = "the time of --budget ran out before its controls had run"


def _reasons(work: Work, not_audited: Iterable[NotAudited]) -> dict[Location, str]:
    """Why each check that did not run did not."""
    left = (check for check in work.all_live if check.name in work.not_selected)
    reasons = {check.location: "--only left it out" for check in left}
    reasons |= {c.location: _NEEDS_NO_RUN for c in work.live if c.cannot_fail}
    return reasons | {each.source: each.reason for each in not_audited if each.source}


class _Audit:
    def __init__(self, work: Work, progress: Progress) -> None:
        self._work = work
        self._has_map = work.is_live or work.options.only_maps
        sources = sources_in(work.root) if self._has_map else []
        is_alone = len(work.names) == 1 and not work.is_live
        self._mapper = Mapper(work.root, sources, is_alone)
        self._listed = ListedAudit(work, self._mapper if self._has_map else None, progress)
        self._live = LiveAudit(work, self._mapper, progress)
        self._observed: set[JobKey] = set()  # the jobs that only a run showed to hold a check
        self._lost: list[Finding] = []  # by stand-ins, for the checks that get no verdict
        self._patcher: Patcher | None = None
        if work.options.patch is not None and work.pipeline:
            self._patcher = Patcher(work.site, work.options.patch, progress)

    def _play_again(self) -> None:
        """A run may have shown a job to be a check, which a gate should then need."""
        work, jobs = self._work, self._observed
        for check, _, examination in self._live.started.values():
            rejects = examination.probing and examination.probing.controls.rejected
            if check.walked and rejects and (check.is_a_guess or check in work.other_steps):
                jobs.add(check.walked.leg.job.key)
        if jobs and work.logic.gates and work.pipeline:
            with open_scripts(work.root, work.options.has_sandbox) as scripts:
                logic = logic_of(work.pipeline, stage_with(work.root, scripts), jobs)
            self._work = work._replace(logic=logic._replace(runs=work.logic.runs + scripts.runs))

    def run(self) -> None:
        if self._work.options.plays:
            with ExitStack() as stack:
                self._lost += lost_statuses(self._work, StandIns(self._work.root, stack))
        self._listed.run()
        self._live.run()
        self._play_again()
        if self._patcher:
            self._patcher.repair_checks(list(self._mendable(self.so_far())))

    def _mendable(self, report: AuditReport) -> Iterator[Mendable]:
        missed = report.map.of(Verdict.UNEARNED) if report.map else []
        for check in (check for check in report.judged if check.name in self._live.started):
            own, _, examination = self._live.started[check.name]
            probing, seen = examination.probing, examination.healthy.seen
            if probing is None or seen is None or own.plain:
                continue
            greens = [] if check.status is Verdict.ACCEPTED else probing.greens
            # A glob that the shell has already caught is why files are unguarded today.
            entries = [entry for entry in missed if entry.check == check.name][:1]
            scenarios = filter(None, map(self._mapper.green_behind, entries))
            greens += (Green(scenario, causes.GLOB.repair) for scenario in scenarios)
            yield Mendable(own, seen, greens, probing.runs.timeout)

    def _logic(self, found: GuardMap | None, judged: Collection[str]) -> Logic:
        work, live = self._work, self._live
        if not work.options.plays:
            return work.logic
        findings = [*live.findings, *work.logic.findings]
        findings += not_performed(work, self._mapper, {*self._mapper.names, *live.set_up})
        others = [*of_filters(work, found), *(f for f in self._lost if f.about not in judged)]
        return whole_logic(work._replace(logic=work.logic._replace(findings=findings)), others)

    def so_far(self, is_out_of_time: bool = False) -> AuditReport:
        work, listed, live = self._work, self._listed, self._live
        reports, not_audited = live.results()
        if is_out_of_time:
            listed.leave(work.listed, f"It was not run, because {_NO_TIME}.")
            waiting = (check for check in work.live if check.name not in live.done)
            not_audited += (NotAudited(check.name, check.location, _NO_TIME) for check in waiting)
        found = map_of(work, self._mapper, live.set_up) if self._has_map else None
        accepting = Acceptances(work, self._mapper if self._has_map else None)
        logic = accepting.of_logic(
            self._logic(found, {each.name for each in reports if each.has_verdict})
        )
        found = found and accepting.of_map(found, self._mapper)
        jobs = {check.name: check.job for check in (*work.live, *work.other_steps)}
        for report in reports:
            if reason := accepting.why_it_may_not_fail(report, jobs[report.name]):
                reason = f"it cannot fail, which its owner has accepted: {reason.rstrip('.')}"
                not_audited.append(
                    NotAudited(report.name, report.location, reason, Verdict.ACCEPTED)
                )
        told = listed.done | live.done | {each.name for each in not_audited}
        tried = [each.check for each in live.started.values()]
        return AuditReport(
            path=work.path,
            checks=[accepting.of_check(c)._replace(label=LABEL) for c in listed.reports + reports],
            not_run=[name for name in work.names if name not in told],
            not_selected=work.not_selected,
            is_live=work.is_live,
            not_audited=[*listed.not_audited, *not_audited],
            jobs=[JobReport(job.walked.title, list(job.notes), job.runs) for job in live.jobs],
            steps=every_step(work.pipeline, live.jobs, tried, _reasons(work, not_audited)),
            no_sandbox=live.no_sandbox or listed.no_sandbox,
            not_mapped=[*listed.not_mapped, *live.not_mapped],
            map=found,
            is_only_a_map=work.options.only_maps,
            logic=logic,
            missing=live.missing(),
            is_out_of_time=is_out_of_time,
        )

    def with_patch(self, report: AuditReport) -> AuditReport:
        """A workflow's own repairs need no run, so there is always time for them."""
        if self._patcher is None:
            return report
        patch = with_repairs(self._patcher, self._work, report.logic, report.map, self._observed)
        return report._replace(patch=patch)


def audit(work: Work, progress: Progress, deadline: Deadline | None = None) -> AuditReport:
    """Ctrl-C raises `Interrupted`, with all that was learnt."""
    auditing, deadline = _Audit(work, progress), deadline or Deadline()
    try:
        with deadline.watched():
            auditing.run()
    except KeyboardInterrupt:
        if not deadline.has_passed:
            report = auditing.so_far()._replace(is_interrupted=True)
            raise Interrupted(auditing.with_patch(report)) from None
    return auditing.with_patch(auditing.so_far(deadline.has_passed or not work.is_whole))
