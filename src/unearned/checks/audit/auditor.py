"""`audit`: runs the checks of a pipeline."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import chain

from unearned.checks.audit.acceptances import with_acceptances
from unearned.checks.audit.audit_file import AuditedCommand
from unearned.checks.audit.live.running import LiveAudit
from unearned.checks.audit.result import AuditReport
from unearned.checks.audit.sources import in_its_workflow
from unearned.checks.audit.work import Work
from unearned.checks.isolation.scenario import CheckoutChanged
from unearned.checks.isolation.trees import chosen_way
from unearned.checks.model.result import Refusal, ScoreReport
from unearned.checks.model.settings import StepSettings
from unearned.checks.pipelines.github import is_workflow
from unearned.checks.probe.prober import blank_report, run_probe, unprobed
from unearned.checks.score.plan import ScorePlan
from unearned.checks.score.scorer import run_score
from unearned.errors import Interrupted, UnearnedError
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


def _probe(check: AuditedCommand, settings: StepSettings, progress: Progress) -> ScoreReport:
    """The file holds a copy of a workflow's step. A verdict on an old copy would be a false one."""
    location = check.location
    if is_workflow(location.file):
        try:
            location, changes = in_its_workflow(settings, check.continue_on_error, location)
        except UnearnedError as error:
            reason = f"It was not run, because its step cannot be looked up: {error}."
            return unprobed(settings, reason, _UNLINK_HINT)._replace(location=location)
        if changes:
            reason = f"{_CHANGED} In the workflow, {' and '.join(changes)}."
            return unprobed(settings, reason, _CHANGED_HINT)._replace(location=location)
    if check.continue_on_error:
        report = blank_report(settings).unable_to_fail(_IGNORED)._replace(hints=(_IGNORED_HINT,))
    else:
        try:
            report = run_probe(settings, progress)
        except CheckoutChanged:
            raise
        except UnearnedError as error:  # it shows only once the step runs, and the others go on
            report = unprobed(settings, f"It could not be probed: {error}.")
    return report._replace(location=location)


def _run(check: AuditedCommand, place: str, progress: Progress) -> ScoreReport:
    def named_progress(text: str) -> None:
        progress(f"{place} {check.name}: {text}")

    if isinstance(check.plan, ScorePlan):
        return run_score(check.plan, named_progress)._replace(location=check.location)
    return _probe(check, check.plan, named_progress)


def _not_run(check: AuditedCommand, reason: str) -> ScoreReport:
    if isinstance(check.plan, StepSettings):
        return unprobed(check.plan, reason)._replace(location=check.location)
    command, refusals = check.plan.settings.command, (Refusal(reason),)
    return ScoreReport(check.name, command, LABEL, {}, (), refusals, location=check.location)


def _reports(checks: Sequence[AuditedCommand], progress: Progress) -> Iterator[ScoreReport]:
    for at, check in enumerate(checks):
        try:
            report = _run(check, f"[{at + 1}/{len(checks)}]", progress)
            yield with_acceptances(report, check.accept, check.plan)
        except CheckoutChanged as error:  # the next would be measured on a damaged checkout
            yield _not_run(check, f"It could not be probed: {error}.")
            reason = f"It was not run, because the checkout changed while {check.name} ran."
            yield from (_not_run(later, reason) for later in checks[at + 1 :])
            return


def audit(work: Work, progress: Progress) -> AuditReport:
    """Ctrl-C raises `Interrupted`, with the checks that had finished."""
    chosen_way()  # a mistake in it is the user's, and not each check's
    reports: list[ScoreReport] = []
    live = LiveAudit(work, progress)

    def so_far() -> AuditReport:
        done = {each.name for each in reports} | {each.name for each in live.not_audited}
        left = [name for name in work.names if name not in done]
        report = AuditReport(work.path, reports, left, work.not_selected, work.is_live)
        return report._replace(
            not_audited=live.not_audited, jobs=live.jobs, no_sandbox=live.no_sandbox
        )

    try:
        with closing(live.reports()) as live_reports:  # so that a job's scratch files go at once
            for report in chain(_reports(work.listed, progress), live_reports):
                reports.append(report._replace(label=LABEL))
    except KeyboardInterrupt:
        raise Interrupted(so_far()) from None
    return so_far()
