"""What each check of a report leaves to be done, one entry for each cause.

An audit's summary, SARIF and JUnit all show these, and so cannot disagree.
"""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from unearned.checks.model import causes
from unearned.checks.model.causes import Cause
from unearned.checks.model.questions import open_questions
from unearned.checks.model.result import CaseResult, ScoreReport


class Severity(IntEnum):
    """From the worst."""

    CANNOT_FAIL = 0
    UNEARNED = 1
    UNEARNED_ON_NOTHING = 2  # it passed only with zero items, which its owner may allow
    NO_SCORE = 3
    UNDECIDED = 4
    ACCEPTED = 5


class Concern(NamedTuple):
    check: ScoreReport
    cause: Cause
    severity: Severity
    text: str  # what was seen
    advice: str = ""  # for this check, in place of the cause's usual repair
    cases: Sequence[CaseResult] = ()  # the evidence, the most telling first

    @property
    def repair(self) -> str:
        return self.advice or self.cause.repair

    @property
    def sets_exit_code(self) -> bool:
        if self.severity is Severity.UNDECIDED:
            return self.check.fail_undecided
        return self.severity is not Severity.ACCEPTED


def _no_score(check: ScoreReport) -> Concern:
    reason, control = check.refusals[0]
    # With no defect rejected, a hint about the step's text is a guess, and the next one is needed.
    advice = " ".join(check.hints[: 2 if check.probed and not check.cannot_fail else 1])
    cases = [control] if control else []
    if check.cannot_fail:
        text = reason.removeprefix(causes.CANNOT_FAIL_LEAD).strip()
        return Concern(check, causes.CANNOT_FAIL, Severity.CANNOT_FAIL, text, advice, cases)
    if control and not control.passed and control.attempt.output.strip():
        last_line = control.attempt.output.strip().rpartition("\n")[2]
        reason += f" Its last line was: {last_line:.160}"
    if not control:  # a note may say why no defect was seen
        reason = " ".join((reason, *check.notes))
    return Concern(check, causes.NO_SCORE, Severity.NO_SCORE, reason, advice, cases)


def _cause_of(finding: CaseResult) -> Cause:
    return finding.detail.cause if finding.detail else causes.OF_CATEGORY[finding.case.category]


def _unearned(check: ScoreReport, cause: Cause, findings: list[CaseResult]) -> Concern:
    findings = sorted(findings, key=lambda each: each.case.zero_items)
    first, names = findings[0], ", ".join(dict.fromkeys(each.case.name for each in findings))
    text = f"It passed {names}."
    if first.detail:
        missed = f" {first.detail.defect_in_words}" if first.detail.defect_in_words else ""
        text = f"It passed{missed} when {first.case.why} [{names}]."
    severity = Severity.UNEARNED_ON_NOTHING if first.case.zero_items else Severity.UNEARNED
    return Concern(check, cause, severity, text, cases=findings)


def concerns_of(check: ScoreReport) -> Iterator[Concern]:
    """There is none only if the check is earned."""
    if check.refusals:
        yield _no_score(check)
        return
    by_cause: dict[Cause, list[CaseResult]] = {}
    for finding in check.findings:
        if not finding.accepted:
            by_cause.setdefault(_cause_of(finding), []).append(finding)
    for cause, findings in by_cause.items():
        yield _unearned(check, cause, findings)
    if questions := " ".join(open_questions(check)):
        notes = (f"Note: {note}" for note in check.notes if check.left_out)
        yield Concern(check, causes.UNDECIDED, Severity.UNDECIDED, " ".join((questions, *notes)))
    if accepted := [finding for finding in check.findings if finding.accepted]:
        text = " ".join(f"{each.case.name} is accepted: {each.accepted}" for each in accepted)
        yield Concern(check, causes.ACCEPTED, Severity.ACCEPTED, text, cases=accepted)


def worst_first(checks: Sequence[ScoreReport]) -> list[Concern]:
    concerns = (concern for check in checks for concern in concerns_of(check))
    return sorted(concerns, key=lambda concern: concern.severity)
