"""Runs the checks that an audit file lists. Each runs by itself, with no set-up."""

from collections.abc import Iterable
from functools import partial

from unearned.checks.audit.audit_file import AuditedCommand
from unearned.checks.audit.examining import Examination
from unearned.checks.audit.reasons import how_it_failed
from unearned.checks.audit.result import LABEL
from unearned.checks.audit.work import Work
from unearned.checks.guards.controls import Doubts
from unearned.checks.guards.map.mapper import Mapper
from unearned.checks.guards.map.sources import sources_in
from unearned.checks.guards.reporting import blank_report
from unearned.checks.isolation.scenario import CheckoutChanged
from unearned.checks.jobs.runs import open_runs
from unearned.checks.model.result import ScoreReport
from unearned.checks.model.settings import StepSettings
from unearned.checks.model.verdicts import NotAudited
from unearned.checks.score.plan import ScorePlan
from unearned.checks.score.scorer import run_score
from unearned.errors import NoSandbox, UnearnedError
from unearned.system.progress import Progress

_NO_NETWORK = ". It had no network: if it needs it, add --online"
_IGNORED = "The file says that it has `continue-on-error`, so it was not run."
_IGNORED_HINT = "Remove that setting from CI, and `continue_on_error` from the check."


def _not_run(check: AuditedCommand, reason: str) -> ScoreReport:
    if isinstance(check.plan, StepSettings):
        return blank_report(check.plan).refused(reason)
    return ScoreReport(check.name, check.plan.settings.command, LABEL, {}, ()).refused(reason)


class ListedAudit:
    def __init__(self, work: Work, mapper: Mapper | None, progress: Progress) -> None:
        self._work, self._mapper, self._progress = work, mapper, progress
        self.not_audited: list[NotAudited] = []  # those that have no report
        self.not_mapped: list[NotAudited] = []  # in an audit, though their probes ran
        self.reports: list[ScoreReport] = []
        self.done: set[str] = set()
        self.no_sandbox = ""

    def _examine(self, check: AuditedCommand, settings: StepSettings, progress: Progress) -> None:
        mapper, only_maps = self._mapper, self._work.options.only_maps
        settings = self._work.with_options(settings) if only_maps else settings
        with open_runs(settings, progress) as runs:
            examination = Examination(runs, Doubts())
            run, seen, _ = examination.healthy
            if not only_maps:
                sources = mapper.sources if mapper else ()
                probing = examination.plant_defects(lambda: sources or sources_in(settings.folder))
                try:
                    probing.finish()
                finally:  # after Ctrl-C it has what is known
                    self._add(check, probing.report())
            reason = examination.map(mapper, check.location) if mapper and seen else ""
        if only_maps and seen is None:
            hint = _NO_NETWORK if settings.sandbox and not settings.online else ""
            reason = how_it_failed(run.attempt) + hint
        if reason and only_maps:
            self.not_audited.append(NotAudited(check.name, check.location, reason))
        elif reason:
            self.not_mapped.append(NotAudited(f"the map of {check.name}", check.location, reason))

    def _tell(self, place: str, text: str) -> None:
        self._progress(f"{place}: {text}")

    def _add(self, check: AuditedCommand, report: ScoreReport) -> None:
        self.done.add(check.name)
        notes = tuple(filter(None, [check.note]))
        self.reports.append(report._replace(location=check.location, job_notes=notes))

    def _run(self, check: AuditedCommand, progress: Progress) -> None:
        plan, only_maps = check.plan, self._work.options.only_maps
        if isinstance(plan, StepSettings) and not check.continue_on_error:
            self._examine(check, plan, progress)
        elif isinstance(plan, StepSettings) and not only_maps:
            report = blank_report(plan).unable_to_fail(_IGNORED)
            self._add(check, report._replace(hints=(_IGNORED_HINT,)))
        elif isinstance(plan, ScorePlan) and not only_maps:
            self._add(check, run_score(plan, progress))
        self.done.add(check.name)

    def leave(self, checks: Iterable[AuditedCommand], reason: str) -> None:
        """Those of which nothing is known yet."""
        for check in [check for check in checks if check.name not in self.done]:
            if self._work.options.only_maps:
                self.done.add(check.name)
                self.not_audited.append(NotAudited(check.name, check.location, reason.rstrip(".")))
            else:
                self._add(check, _not_run(check, reason))

    def run(self) -> None:
        checks = self._work.listed
        for at, check in enumerate(checks):
            progress = partial(self._tell, f"[{at + 1}/{len(checks)}] {check.name}")
            try:
                self._run(check, progress)
            except NoSandbox as error:
                self.no_sandbox = str(error)
                self.done.add(check.name)
                reason = "no sandbox could be made"
                self.not_audited.append(NotAudited(check.name, check.location, reason))
            except UnearnedError as error:  # it shows only once the step runs, and the others go on
                if isinstance(check.plan, ScorePlan):
                    raise
                self.leave([check], f"It could not be probed: {error}.")
                if isinstance(error, CheckoutChanged):  # the next would meet a damaged checkout
                    why = f"the checkout changed while {check.name} ran"
                    self.leave(checks, f"It was not run, because {why}.")
                    return
