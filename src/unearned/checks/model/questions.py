"""What keeps a check from being earned, and how to decide it."""

from collections.abc import Iterator

from unearned.checks.model.result import ScoreReport
from unearned.errors import few_of

CLOSING = "untouched_again"  # the last control. It is left out if an audit is cut short
CLOSING_HINT = (
    "Look for a rate limit, or for something that a run leaves behind, such as a lock or a cache."
)
ON_PURPOSE_HINT = "If the tool uses that exit code to reject input, put `|| exit 1` after it."

_MOST_NAMED = 6  # of the cases that were left out. JSON has them all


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
    names = ", ".join(each.case.name for each in report.open_advisories)
    if names and report.probed:
        yield (
            f"The step passed these once, and failed when they were repeated: {names}. It may be "
            "flaky. Look for a retry, a race or a cache, and probe it again."
        )
    elif names:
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
    if CLOSING in report.left_out:
        yield "The audit was cut short before all its accidents were tried."
    elif report.left_out:
        names = few_of(report.left_out, _MOST_NAMED)
        yield (
            f"These have no result: {names}. Raise --max-runs (`max_runs` in an audit), unless a "
            "note gives another cause."
        )
    mend = report.loss.repair if report.loss else "Mend that part."
    for proof in report.blind_spots:
        yield (
            f"A part of the step may be unable to fail. {proof} {mend} If the step is not meant to "
            "catch this, say what it should catch with --defect (`defects` in an audit)."
        )
