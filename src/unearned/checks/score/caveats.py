"""What a reader of a score must know besides its figure."""

from collections.abc import Iterator

from unearned.checks.model.result import ScoreReport
from unearned.checks.score.hints import ON_PURPOSE_HINT
from unearned.checks.score.plan import ScorePlan
from unearned.checks.score.verdicts import Controls, control_fault
from unearned.system.shell import lacks_errexit


def notes(report: ScoreReport, plan: ScorePlan, controls: Controls) -> Iterator[str]:
    """How the score was made, where that bears on what it says."""
    for family in plan.families:
        yield from family.notes
    for control in controls.results:
        if control.case.family in report.claims and (fault := control_fault(control)):
            shape = control.case.shape or "usual"
            yield f"The {shape} shape of {control.case.family} was left out. {fault}"
    if plan.settings.allow_empty and any(result.case.zero_items for result in report.results):
        yield "Under --allow-empty, input with zero items may pass, whatever the claim says."
    if report.findings and lacks_errexit(report.command):
        yield (
            "The command ran without `set -e`, so it would go on after a part that fails. CI "
            "usually runs a script with it. If yours does, put `set -e` first: a finding may go "
            "away."
        )


def open_questions(report: ScoreReport) -> Iterator[str]:
    """What keeps a check from being earned, findings apart, and the way to decide each."""
    if report.refusals:
        return
    if unanswered := report.open_unanswered:
        ways = []
        if any(each.attempt.exit_code is None for each in unanswered):
            ways.append("Raise --timeout, or mend what hangs.")
        if any((each.attempt.exit_code or 0) < 0 for each in unanswered):
            ways.append("Mend the crash.")
        if any(each.attempt.exited_unanswered for each in unanswered):
            ways.append(ON_PURPOSE_HINT)
        names = ", ".join(dict.fromkeys(each.case.name for each in unanswered))
        yield f"These cases got no answer: {names}. {' '.join(ways)}"
    if report.open_advisories:
        names = ", ".join(each.case.name for each in report.open_advisories)
        yield (
            f"The check passed these advisory cases: {names}. Only you know whether it may. If "
            "it must not, use --must-reject CASE, or `must_reject` in an audit. If it may, "
            "`accept` the case in an audit."
        )
    if report.not_earned:
        yield (
            f"These families were not measured: {', '.join(report.not_earned)}. Make the check "
            "accept their valid input, or leave them out."
        )
    if report.left_out:
        yield (
            f"These have no result: {', '.join(report.left_out)}. Raise --max-runs (`max_runs` in "
            "an audit), unless a note gives another cause."
        )
    for proof in report.blind_spots:
        yield (
            f"A part of the step may be unable to fail. {proof} Mend that part. If the step is not "
            "meant to catch this, say what it should catch with --defect (`defects` in an audit)."
        )
