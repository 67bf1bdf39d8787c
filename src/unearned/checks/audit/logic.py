"""The logic of an audit's workflows, with the checks that were selected and their owner's word."""

from collections.abc import Iterator

from unearned.checks.audit.work import ACCEPTED_AS_HIDDEN, Work
from unearned.checks.ci.github.play.steps import Stage
from unearned.checks.ci.model import JobKey
from unearned.checks.gates.parts import Parts
from unearned.checks.gates.paths import Guarded, Paths
from unearned.checks.gates.result import Logic
from unearned.checks.guards.handing_on import HIDDEN_HINT
from unearned.checks.jobs.plan.checks import LiveCheck
from unearned.checks.model import causes
from unearned.checks.model.duties import Duty
from unearned.checks.model.findings import Finding, of_a_job
from unearned.checks.model.guards import GuardMap, Standing
from unearned.errors import suggest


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
    for entry in found.of(Standing.GUARDED) if found else ():
        if entry.check in jobs:
            guarded.setdefault(jobs[entry.check], []).append((entry.file, entry.duty))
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


def _keys(finding: Finding) -> list[tuple[str, str]]:
    """Each name of a table, and key of its `accept`, that accepts it."""
    job, about, cause = finding.job.rpartition("/")[2], finding.about, finding.cause
    return [(job, about) if cause is causes.GATE_LEAVES_OUT else (about, cause.id), (job, cause.id)]


def _why_stale(key: str, work: Work) -> str:
    if work.is_of_the_logic(key):
        return "the workflows have no such finding"
    advice = suggest(key, [cause.id for cause in causes.OF_WORKFLOWS])
    return f"that is no cause and no job. {advice.rstrip('.')}"


def _with_acceptances(logic: Logic, work: Work) -> Logic:
    reasons = {
        (name, key): reason
        for name, word in work.words.items()
        for key, reason in word.accept.items()
    }
    findings = [
        finding.accepted_for(next(filter(None, map(reasons.get, _keys(finding))), ""))
        for finding in logic.findings
    ]
    names = {check.name for check in work.all_live}
    used = {key for finding in findings for key in _keys(finding)}
    stale = [
        f"{name}: {key}: {_why_stale(key, work)}"
        for name, key in reasons
        if (name, key) not in used and (name not in names or work.is_of_the_logic(key))
    ]
    is_whole = not work.not_selected and not logic.not_played
    return logic._replace(findings=findings, stale_acceptances=stale if is_whole else ())


def whole_logic(work: Work, found: GuardMap | None = None) -> Logic:
    """A map shows more of what each check guards than its command does."""
    hidden = (
        check for check in work.all_live if check.cannot_fail or check.why_not == ACCEPTED_AS_HIDDEN
    )
    findings = list(dict.fromkeys(check.void for check in work.all_live if check.void))
    findings += [*work.logic.findings, *map(_of_a_hidden_check, hidden), *_of_filters(work, found)]
    selected = [finding for finding in findings if _is_selected(finding, work)]
    is_strict = work.options.fail_undecided
    not_played = [each._replace(gap=each.gap.under(is_strict)) for each in work.logic.not_played]
    return _with_acceptances(work.logic._replace(findings=selected, not_played=not_played), work)
