"""`audit` and `map`: run the checks of a pipeline."""

from unearned.checks.audit.listed import ListedAudit
from unearned.checks.audit.logic import whole_logic
from unearned.checks.audit.mapping import map_of
from unearned.checks.audit.result import LABEL, AuditReport
from unearned.checks.audit.running import LiveAudit
from unearned.checks.audit.work import Work
from unearned.checks.guards.map.mapper import Mapper
from unearned.checks.guards.map.sources import sources_in
from unearned.checks.model.exits import NotAudited
from unearned.checks.model.result import ScoreReport
from unearned.checks.repairs.patching import Patcher
from unearned.errors import Interrupted
from unearned.system.deadline import Deadline
from unearned.system.progress import Progress

_NO_TIME = "the time of --budget ran out before its controls had run"


class _Audit:
    def __init__(self, work: Work, progress: Progress) -> None:
        self._work = work
        self._has_map = work.is_live or work.options.only_maps
        sources = sources_in(work.root) if self._has_map else []
        self._mapper = Mapper(work.root, sources, is_alone=len(work.names) == 1)
        self._listed = ListedAudit(work, self._mapper if self._has_map else None, progress)
        self._live = LiveAudit(work, self._mapper, progress)
        self._live.note_what_needs_no_run()
        self._reports: list[ScoreReport] = []  # of the listed checks
        self._patcher = Patcher(work, progress) if work.options.patch is not None else None

    def run(self) -> None:
        for report in self._listed.reports():
            self._reports.append(report)
        self._live.run()
        if self._patcher:
            self._patcher.repair_checks(self.so_far(), self._live.started, self._mapper)

    def so_far(self, is_out_of_time: bool = False) -> AuditReport:
        work, listed, live = self._work, self._listed, self._live
        reports, not_audited = live.results()
        if is_out_of_time:
            self._reports += listed.left_for(f"It was not run, because {_NO_TIME}.")
            waiting = (check for check in work.live if check.name not in live.done)
            not_audited += (NotAudited(check.name, check.location, _NO_TIME) for check in waiting)
        found = map_of(work, self._mapper) if self._has_map else None
        told = listed.done | live.done | {each.name for each in not_audited}
        return AuditReport(
            path=work.path,
            checks=[report._replace(label=LABEL) for report in (*self._reports, *reports)],
            not_run=[name for name in work.names if name not in told],
            not_selected=work.not_selected,
            is_live=work.is_live,
            not_audited=[*listed.not_audited, *not_audited],
            jobs=live.jobs,
            no_sandbox=live.no_sandbox or listed.no_sandbox,
            not_mapped=[*listed.not_mapped, *live.not_mapped],
            map=found,
            is_only_a_map=work.options.only_maps,
            logic=whole_logic(work, found) if work.options.plays else work.logic,
            is_out_of_time=is_out_of_time,
        )

    def with_patch(self, report: AuditReport) -> AuditReport:
        """A workflow's own repairs need no run, so there is always time for them."""
        if self._patcher is None:
            return report
        self._patcher.repair_workflows(report.logic.open_findings, report.map)
        return report._replace(patch=self._patcher.patch())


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
    return auditing.with_patch(auditing.so_far(deadline.has_passed))
