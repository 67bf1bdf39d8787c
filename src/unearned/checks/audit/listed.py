"""Runs the checks that an audit file lists. Each runs by itself, with no set-up."""

from collections.abc import Iterator

from unearned.checks.audit.acceptances import with_acceptances
from unearned.checks.audit.audit_file import AuditedCommand
from unearned.checks.audit.handing_on import HIDDEN_HINT, doubts_of_a_stand_in, unless_handed_on
from unearned.checks.audit.live.reasons import how_it_failed
from unearned.checks.audit.logic.result import NotAudited
from unearned.checks.audit.mapping import map_plainly, of_cases
from unearned.checks.audit.result import LABEL
from unearned.checks.audit.sources import Today, in_its_workflow
from unearned.checks.audit.work import Work
from unearned.checks.isolation.scenario import CheckoutChanged
from unearned.checks.model.result import Refusal, ScoreReport
from unearned.checks.model.settings import StepSettings
from unearned.checks.pipelines.github import is_workflow
from unearned.checks.probe.map.mapper import Mapper
from unearned.checks.probe.prober import run_probe
from unearned.checks.probe.reporting import blank_report, unprobed
from unearned.checks.score.plan import ScorePlan
from unearned.checks.score.scorer import run_score
from unearned.errors import Interrupted, UnearnedError
from unearned.system.progress import Progress

_CHANGED = "It was not run, because the check is out of date."
_UNLINK_HINT = "To probe the check as it stands, delete its `source`."
_CHANGED_HINT = (
    "Make the same change to the check, or run `unearned init --force`, which writes the file "
    f"anew and drops your edits. {_UNLINK_HINT}"
)
_NEVER_RUNS = (
    "In the workflow it never runs: its `if`, or that of its job or of one that its job needs, is "
    "false for every trigger."
)
_NEVER_RUNS_HINT = "Mend that `if`, or remove the check."
_IGNORED = "The workflow has `continue-on-error: true` on it or on its job, so it was not run."
_IGNORED_HINT = "Remove that line, and `continue_on_error` from the check."


def _before_it_runs(
    check: AuditedCommand, settings: StepSettings
) -> tuple[Today, ScoreReport | None]:
    """What it is today, and its report if it is not to be run.

    The file holds a copy of a workflow's step. A verdict on an old copy would be a false one.
    """
    today = Today(check.location, is_hidden=check.continue_on_error)
    if is_workflow(check.location.file):
        try:
            today = in_its_workflow(settings, check.continue_on_error, check.location)
        except UnearnedError as error:
            reason = f"It was not run, because its step cannot be looked up: {error}."
            return today, unprobed(settings, reason, _UNLINK_HINT)
    if today.changes:
        reason = f"{_CHANGED} In the workflow, {' and '.join(today.changes)}."
        return today, unprobed(settings, reason, _CHANGED_HINT)
    if today.never_runs:
        return today, unprobed(settings, _NEVER_RUNS, _NEVER_RUNS_HINT)
    if today.is_hidden:
        hint = _IGNORED_HINT if check.continue_on_error else HIDDEN_HINT
        return today, blank_report(settings).unable_to_fail(_IGNORED)._replace(hints=(hint,))
    return today, None


def _probe(check: AuditedCommand, settings: StepSettings, progress: Progress) -> ScoreReport:
    today, report = _before_it_runs(check, settings)
    try:
        report = report or unless_handed_on(run_probe(settings, progress), today.stand_in)
    except CheckoutChanged:
        raise
    except UnearnedError as error:  # it shows only once the step runs, and the others go on
        report = unprobed(settings, f"It could not be probed: {error}.")
    return report._replace(location=today.location)


def _not_run(check: AuditedCommand, reason: str) -> ScoreReport:
    if isinstance(check.plan, StepSettings):
        return unprobed(check.plan, reason)._replace(location=check.location)
    command, refusals = check.plan.settings.command, (Refusal(reason),)
    return ScoreReport(check.name, command, LABEL, {}, (), refusals, location=check.location)


class ListedAudit:
    def __init__(self, work: Work, mapper: Mapper | None, progress: Progress) -> None:
        self._work, self._mapper, self._progress = work, mapper, progress
        self.not_audited: list[NotAudited] = []  # only of a map, since an audit has their reports
        self.done: set[str] = set()

    def _map(self, check: AuditedCommand, progress: Progress) -> str:
        """Says why it could not be, if so."""
        if self._mapper is None or not isinstance(check.plan, StepSettings):
            return ""
        today, report = _before_it_runs(check, check.plan)
        if report:
            return report.refusals[0].reason.rstrip(".")
        try:
            tried = map_plainly(self._mapper, self._work.with_options(check.plan), progress)
        except CheckoutChanged:
            raise
        except UnearnedError as error:
            return f"it could not be mapped: {error}"
        self._mapper.add(check.name, today.location, tried, doubts_of_a_stand_in(today.stand_in))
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
            report = run_score(check.plan, progress)._replace(location=check.location)
        else:
            try:
                report = _probe(check, check.plan, progress)
            except Interrupted as interrupt:
                self.done.add(check.name)
                yield interrupt.report._replace(location=check.location)
                raise
        self.done.add(check.name)
        yield with_acceptances(report, of_cases(check.accept, self._mapper), check.plan)
        if report.was_healthy:
            self._map(check, progress)

    def left_for(self, reason: str) -> Iterator[ScoreReport]:
        for check in (check for check in self._work.listed if check.name not in self.done):
            self.done.add(check.name)
            yield _not_run(check, reason)

    def reports(self) -> Iterator[ScoreReport]:
        checks = self._work.listed
        for at, check in enumerate(checks):
            try:
                yield from self._run(check, f"[{at + 1}/{len(checks)}]")
            except CheckoutChanged as error:  # the next would be measured on a damaged checkout
                if self._work.options.only_maps:
                    raise
                if check.name not in self.done:
                    yield _not_run(check, f"It could not be probed: {error}.")
                self.done.add(check.name)
                reason = f"It was not run, because the checkout changed while {check.name} ran."
                yield from self.left_for(reason)
                return
