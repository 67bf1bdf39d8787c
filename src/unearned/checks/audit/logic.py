"""The logic of an audit's workflows, with the checks that were selected."""

from collections.abc import Iterator

from unearned.checks.audit.work import Work
from unearned.checks.ci.github.play.steps import Stage
from unearned.checks.ci.model import JobKey
from unearned.checks.gates.parts import Parts
from unearned.checks.gates.paths import Guarded, Paths
from unearned.checks.gates.result import Logic
from unearned.checks.guards.evidence import HIDDEN_HINT
from unearned.checks.jobs.plan.checks import LiveCheck
from unearned.checks.model import causes
from unearned.checks.model.duties import Duty
from unearned.checks.model.findings import Finding, of_a_job
from unearned.checks.model.guards import GuardMap
from unearned.checks.model.verdicts import Verdict


def _of_a_hidden_check(check: LiveCheck) -> Finding:
    why = (
        f"If `{check.name}` fails, its `continue-on-error` keeps `{check.job}` green, and no later "
        "step fails in its place."
    )
    finding = of_a_job(check.job, check.location, causes.CANNOT_FAIL, why, check.name)
    return finding._replace(advice=HIDDEN_HINT)


def guarded_by_job(work: Work, found: GuardMap | None) -> Guarded:
    jobs = {check.name: check.walked.leg.job.key for check in work.live if check.walked}
    guarded: dict[JobKey, list[tuple[str, Duty]]] = {}
    for entry in found.of(Verdict.EARNED) if found else ():
        if entry.check in jobs:
            guarded.setdefault(jobs[entry.check], []).append((entry.file, entry.duty))
    for check in (check for check in found.checks if check.name in jobs) if found else ():
        guarded.setdefault(jobs[check.name], []).extend((file, Duty.TEST) for file in check.tested)
    return guarded


def _of_filters(work: Work, found: GuardMap | None) -> Iterator[Finding]:
    if work.pipeline:
        paths, guarded = Paths(Parts(work.pipeline, Stage(work.root))), guarded_by_job(work, found)
        for workflow in work.pipeline.workflows:
            yield from paths.findings(workflow, guarded)


def _is_selected(finding: Finding, work: Work) -> bool:
    """A gate is of all the checks."""
    if not work.not_selected or finding.is_of_a_gate:
        return True
    if finding.cause is causes.CANNOT_FAIL and finding.about:
        return finding.about in work.names
    return any(finding.job in (check.job, *check.job.split("/")) for check in work.live)


def whole_logic(work: Work, found: GuardMap | None = None) -> Logic:
    """A map shows more of what each check guards than its command does."""
    hidden = (check for check in work.all_live if check.cannot_fail)
    findings = list(dict.fromkeys(check.void for check in work.all_live if check.void))
    findings += [*work.logic.findings, *map(_of_a_hidden_check, hidden), *_of_filters(work, found)]
    selected = [finding for finding in findings if _is_selected(finding, work)]
    is_strict = work.options.fail_undecided
    not_played = [each._replace(gap=each.gap.under(is_strict)) for each in work.logic.not_played]
    return work.logic._replace(findings=selected, not_played=not_played)
