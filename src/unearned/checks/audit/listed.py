"""Runs the checks that an audit file lists. Each runs by itself, with no set-up."""

from collections.abc import Iterator

from unearned.checks.accidents.prober import run_probe
from unearned.checks.audit.acceptances import with_acceptances
from unearned.checks.audit.audit_file import AuditedCommand
from unearned.checks.audit.mapping import map_plainly, of_cases
from unearned.checks.audit.reasons import how_it_failed
from unearned.checks.audit.result import LABEL
from unearned.checks.audit.work import Work
from unearned.checks.guards.map.mapper import Doubts, Mapper
from unearned.checks.guards.reporting import blank_report, unprobed
from unearned.checks.isolation.scenario import CheckoutChanged
from unearned.checks.model.exits import NotAudited
from unearned.checks.model.result import Refusal, ScoreReport
from unearned.checks.model.settings import StepSettings
from unearned.checks.score.plan import ScorePlan
from unearned.checks.score.scorer import run_score
from unearned.errors import Interrupted, NoSandbox, UnearnedError
from unearned.system.progress import Progress

_IGNORED = "The file says that it has `continue-on-error`, so it was not run."
_IGNORED_HINT = "Remove that setting from CI, and `continue_on_error` from the check."


def _probe(check: AuditedCommand, settings: StepSettings, progress: Progress) -> ScoreReport:
    if check.continue_on_error:
        return blank_report(settings).unable_to_fail(_IGNORED)._replace(hints=(_IGNORED_HINT,))
    try:
        return run_probe(settings, progress)
    except (CheckoutChanged, NoSandbox):
        raise
    except UnearnedError as error:  # it shows only once the step runs, and the others go on
        return unprobed(settings, f"It could not be probed: {error}.")


def _not_run(check: AuditedCommand, reason: str) -> ScoreReport:
    if isinstance(check.plan, StepSettings):
        return unprobed(check.plan, reason)._replace(location=check.location)
    command, refusals = check.plan.settings.command, (Refusal(reason),)
    return ScoreReport(check.name, command, LABEL, {}, (), refusals, location=check.location)


class ListedAudit:
    def __init__(self, work: Work, mapper: Mapper | None, progress: Progress) -> None:
        self._work, self._mapper, self._progress = work, mapper, progress
        self.not_audited: list[NotAudited] = []  # those that have no report
        self.not_mapped: list[NotAudited] = []  # in an audit, though their probes ran
        self.done: set[str] = set()
        self.no_sandbox = ""

    def _map(self, check: AuditedCommand, progress: Progress) -> str:
        """Says why it could not be, if so."""
        step = check.plan
        if self._mapper is None or not isinstance(step, StepSettings) or check.continue_on_error:
            return ""
        try:
            tried = map_plainly(self._mapper, self._work.with_options(step), progress)
        except (CheckoutChanged, NoSandbox):
            raise
        except UnearnedError as error:
            return f"it could not be mapped: {error}"
        self._mapper.add(check.name, check.location, tried, Doubts())
        return "" if tried.passed else how_it_failed(tried.healthy)

    def _run(self, check: AuditedCommand, place: str) -> Iterator[ScoreReport]:
        def progress(text: str) -> None:
            self._progress(f"{place} {check.name}: {text}")

        if self._work.options.only_maps:
            if reason := self._map(check, progress):
                self.not_audited.append(NotAudited(check.name, check.location, reason))
            self.done.add(check.name)
            return
        if isinstance(check.plan, ScorePlan):
            report = run_score(check.plan, progress)
        else:
            try:
                report = _probe(check, check.plan, progress)
            except Interrupted as interrupt:
                self.done.add(check.name)
                yield interrupt.report._replace(location=check.location)
                raise
        self.done.add(check.name)
        report = report._replace(
            location=check.location, job_notes=tuple(filter(None, [check.note]))
        )
        yield with_acceptances(report, of_cases(check.accept, self._mapper), check.plan)
        if report.was_healthy and (reason := self._map(check, progress)):
            self.not_mapped.append(NotAudited(f"the map of {check.name}", check.location, reason))

    def left_for(self, reason: str) -> Iterator[ScoreReport]:
        for check in (check for check in self._work.listed if check.name not in self.done):
            self.done.add(check.name)
            yield _not_run(check, reason)

    def reports(self) -> Iterator[ScoreReport]:
        checks = self._work.listed
        for at, check in enumerate(checks):
            try:
                yield from self._run(check, f"[{at + 1}/{len(checks)}]")
            except NoSandbox as error:
                self.no_sandbox = str(error)
                self.done.add(check.name)
                reason = "no sandbox could be made"
                self.not_audited.append(NotAudited(check.name, check.location, reason))
            except CheckoutChanged as error:  # the next would be measured on a damaged checkout
                if self._work.options.only_maps:
                    raise
                if check.name not in self.done:
                    yield _not_run(check, f"It could not be probed: {error}.")
                self.done.add(check.name)
                reason = f"It was not run, because the checkout changed while {check.name} ran."
                yield from self.left_for(reason)
                return
