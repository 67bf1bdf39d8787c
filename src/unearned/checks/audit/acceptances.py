"""Applies an owner's acceptances to a check's findings, and names those that are out of date."""

from collections.abc import Mapping

from unearned.checks.model.cases import ADVISORY, STEP
from unearned.checks.model.result import ScoreReport
from unearned.checks.score.plan import ScorePlan

_WRONG_NOW = ("status_lost", "only_warns", "mends", "fails_today", "tests_skip", "new_files_unseen")


def _why_stale(name: str, report: ScoreReport, plan: object) -> str | None:
    named = [
        each
        for each in report.results
        if each.case.is_named(name) and (each.case.scored or each.case.category == ADVISORY)
    ]
    not_run = (*report.left_out, *(report.probed.spared if report.probed else ()))
    if name.removeprefix(f"{STEP}/") in not_run:
        return None
    for family in plan.families if isinstance(plan, ScorePlan) else ():
        # A default family that was only offered casts no doubt on a case that was measured.
        missed = family.name in report.not_earned or not (named or family.name in report.claims)
        if missed and any(case.is_named(name) for case in family.cases):
            return None
    if not named and report.probed and not report.probed.has_accidents:
        return None if name.partition(":")[0] not in _WRONG_NOW else "the check no longer has it"
    if not named:
        return "no scored case has that name"
    # A case that timed out or crashed may pass again on the next run.
    return "the check no longer passes it" if all(r.attempt.rejected for r in named) else None


def with_acceptances(report: ScoreReport, accept: Mapping[str, str], plan: object) -> ScoreReport:
    if report.refusals:
        return report  # nothing excuses a failed control, and nothing is known to be stale
    results = tuple(
        each._replace(accepted=accept.get(each.case.id) or accept.get(each.case.name))
        if each.is_finding or (each.case.category == ADVISORY and not each.attempt.rejected)
        else each
        for each in report.results
    )
    stale = {name: why for name in accept if (why := _why_stale(name, report, plan))}
    return report._replace(results=results, stale_acceptances=stale)
