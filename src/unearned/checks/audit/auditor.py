"""`audit`: runs the checks of a pipeline, and applies their owner's acceptances."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from unearned.checks.audit.audit_file import AuditedCommand
from unearned.checks.audit.sources import in_its_workflow
from unearned.checks.isolation.scenario import CheckoutChanged
from unearned.checks.isolation.trees import chosen_way
from unearned.checks.model.cases import ADVISORY, STEP
from unearned.checks.model.result import Refusal, ScoreReport
from unearned.checks.model.settings import StepSettings
from unearned.checks.pipelines.github import is_workflow
from unearned.checks.probe.prober import blank_report, run_probe
from unearned.checks.score.plan import ScorePlan
from unearned.checks.score.scorer import run_score
from unearned.errors import ExitCode, Interrupted, UnearnedError
from unearned.system.progress import Progress

LABEL = "audit"  # what a baseline calls the suite of every check
_CHANGED = "It was not run, because the check is out of date."
_UNLINK_HINT = "To probe the check as it stands, delete its `source`."
_CHANGED_HINT = (
    "Make the same change to the check, or run `unearned init --force`, which writes the file "
    f"anew and drops your edits. {_UNLINK_HINT}"
)
_IGNORED = "The workflow has `continue-on-error: true` on it or on its job, so it was not run."
_IGNORED_HINT = "Remove that line, and `continue_on_error` from the check."


class AuditReport(NamedTuple):
    path: str
    checks: Sequence[ScoreReport]
    not_run: Sequence[str] = ()  # after Ctrl-C
    not_selected: Sequence[str] = ()  # by --only

    @property
    def exit_code(self) -> ExitCode:
        return ExitCode.NO_RESULT if self.not_run else max(check.exit_code for check in self.checks)


def _why_stale(name: str, report: ScoreReport, plan: ScorePlan | StepSettings) -> str | None:
    named = [
        each
        for each in report.results
        if each.case.is_named(name) and (each.case.scored or each.case.category == ADVISORY)
    ]
    if name.removeprefix(f"{STEP}/") in report.left_out:
        return None
    for family in plan.families if isinstance(plan, ScorePlan) else ():
        # A default family that was only offered casts no doubt on a case that was measured.
        missed = family.name in report.not_earned or not (named or family.name in report.claims)
        if missed and any(case.is_named(name) for case in family.cases):
            return None
    if not named:
        return "no scored case has that name"
    # A case that timed out or crashed may pass again on the next run.
    return "the check no longer passes it" if all(r.attempt.rejected for r in named) else None


def _with_acceptances(report: ScoreReport, check: AuditedCommand) -> ScoreReport:
    if report.refusals:
        return report  # nothing excuses a failed control, and nothing is known to be stale
    results = tuple(
        each._replace(accepted=check.accept.get(each.case.id) or check.accept.get(each.case.name))
        if each.is_finding or (each.case.category == ADVISORY and not each.attempt.rejected)
        else each
        for each in report.results
    )
    stale = {name: why for name in check.accept if (why := _why_stale(name, report, check.plan))}
    return report._replace(results=results, stale_acceptances=stale)


def _unprobed(settings: StepSettings, reason: str, *hints: str) -> ScoreReport:
    return blank_report(settings)._replace(refusals=(Refusal(reason),), hints=hints)


def _probe(check: AuditedCommand, settings: StepSettings, progress: Progress) -> ScoreReport:
    """The file holds a copy of a workflow's step. A verdict on an old copy would be a false one."""
    location = check.location
    if is_workflow(location.file):
        try:
            location, changes = in_its_workflow(settings, check.continue_on_error, location)
        except UnearnedError as error:
            reason = f"It was not run, because its step cannot be looked up: {error}."
            return _unprobed(settings, reason, _UNLINK_HINT)._replace(location=location)
        if changes:
            reason = f"{_CHANGED} In the workflow, {' and '.join(changes)}."
            return _unprobed(settings, reason, _CHANGED_HINT)._replace(location=location)
    if check.continue_on_error:
        report = blank_report(settings).unable_to_fail(_IGNORED)._replace(hints=(_IGNORED_HINT,))
    else:
        try:
            report = run_probe(settings, progress)
        except CheckoutChanged:
            raise
        except UnearnedError as error:  # it shows only once the step runs, and the others go on
            report = _unprobed(settings, f"It could not be probed: {error}.")
    return report._replace(location=location)


def _run(check: AuditedCommand, place: str, progress: Progress) -> ScoreReport:
    def named_progress(text: str) -> None:
        progress(f"{place} {check.name}: {text}")

    if isinstance(check.plan, ScorePlan):
        return run_score(check.plan, named_progress)._replace(location=check.location)
    return _probe(check, check.plan, named_progress)


def _not_run(check: AuditedCommand, reason: str) -> ScoreReport:
    if isinstance(check.plan, StepSettings):
        return _unprobed(check.plan, reason)._replace(location=check.location)
    command, refusals = check.plan.settings.command, (Refusal(reason),)
    return ScoreReport(check.name, command, LABEL, {}, (), refusals, location=check.location)


def _reports(checks: Sequence[AuditedCommand], progress: Progress) -> Iterator[ScoreReport]:
    for at, check in enumerate(checks):
        try:
            yield _with_acceptances(_run(check, f"[{at + 1}/{len(checks)}]", progress), check)
        except CheckoutChanged as error:  # the next would be measured on a damaged checkout
            yield _not_run(check, f"It could not be probed: {error}.")
            reason = f"It was not run, because the checkout changed while {check.name} ran."
            yield from (_not_run(later, reason) for later in checks[at + 1 :])
            return


def audit(
    path: Path, checks: Sequence[AuditedCommand], not_selected: Sequence[str], progress: Progress
) -> AuditReport:
    """Ctrl-C raises `Interrupted`, with the checks that had finished."""
    chosen_way()  # a mistake in it is the user's, and not each check's
    reports: list[ScoreReport] = []
    try:
        for report in _reports(checks, progress):
            reports.append(report._replace(label=LABEL))
    except KeyboardInterrupt:
        left = [check.name for check in checks[len(reports) :]]
        raise Interrupted(AuditReport(str(path), reports, left, not_selected)) from None
    return AuditReport(str(path), reports, (), not_selected)
