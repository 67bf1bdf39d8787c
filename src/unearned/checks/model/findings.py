"""What is left to be done about a check, one finding for each cause.

An audit's summary, SARIF and JUnit all show these, and so cannot disagree.
"""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from unearned.checks.model import causes
from unearned.checks.model.causes import Cause
from unearned.checks.model.location import Location
from unearned.checks.model.questions import CLOSING, open_questions
from unearned.checks.model.result import CaseResult, ScoreReport, When
from unearned.checks.model.verdicts import Verdict
from unearned.ids import sorted_ids
from unearned.measurement import Measurement
from unearned.protocol import Outcome, OutcomeKind
from unearned.system.secrets import masked

FINDINGS_LABEL = "audit:findings"  # what a baseline calls their suite


class Finding(NamedTuple):
    """One for all commands. One that is read off a workflow has a job, and no cases."""

    check: str  # the name of the check, the job or the file that it is about
    location: Location | None  # the line to change
    cause: Cause
    text: str  # what was seen
    verdict: Verdict = Verdict.CANNOT_FAIL
    sets_exit_code: bool = True
    advice: str = ""  # for this check, in place of the cause's usual repair
    cases: Sequence[str] = ()  # the names of those that show it, the most telling first
    reproduce: str | None = None  # the shell lines that repeat the first of them
    is_now: bool = True  # it needs no accident
    job: str = ""
    about: str = ""  # the other job or the step that it is about, if one job may have several
    missing: Sequence[str] = ()  # the jobs that a gate should need, or files that a filter lacks
    accepted: str = ""  # the owner's reason
    zero_items: bool = False  # it passed only with nothing to check, which its owner may allow
    rejected_by: str | None = None  # under --since, the shell lines that show its defect rejected

    @property
    def repair(self) -> str:
        return self.advice or self.cause.repair

    @property
    def told(self) -> str:
        """What was seen, or else why its owner lives with it."""
        return f"{self.cause.id} is accepted: {self.accepted}" if self.accepted else self.text

    @property
    def is_of_a_gate(self) -> bool:
        return self.cause.id.startswith("gate-")

    def accepted_for(self, reason: str) -> "Finding":
        if not reason:
            return self
        return self._replace(verdict=Verdict.ACCEPTED, sets_exit_code=False, accepted=reason)


def of_a_job(job: str, where: Location, cause: Cause, text: str, about: str = "") -> Finding:
    name = f"{job} of {os.path.basename(where.file)}"
    return Finding(f"{name}, {about}" if about else name, where, cause, text, job=job, about=about)


def _finding(
    check: ScoreReport,
    cause: Cause,
    verdict: Verdict,
    text: str,
    cases: Sequence[CaseResult] = (),
    advice: str = "",
) -> Finding:
    is_open = check.gap is Verdict.NO_SCORE
    is_tolerated = verdict is Verdict.ACCEPTED or (
        verdict is Verdict.UNDECIDED and not check.fail_undecided and not (check.probed and is_open)
    )
    return Finding(
        check=check.name,
        location=check.location,
        cause=cause,
        verdict=verdict,
        text=text,
        sets_exit_code=not is_tolerated,
        advice=advice,
        cases=[each.case.name for each in cases],
        reproduce=cases[0].reproduce if cases else None,
    )


def _no_score(check: ScoreReport) -> Finding:
    reason, control = check.refusals[0]
    # With no defect rejected, a hint about the step's text is a guess, and the next one is needed.
    advice = " ".join(check.hints[: 2 if check.probed and not check.cannot_fail else 1])
    cases = [control] if control else []
    if check.cannot_fail:
        evidence = check.blind_spots[0]
        cause = check.loss or causes.CANNOT_FAIL
        return _finding(check, cause, Verdict.CANNOT_FAIL, evidence, cases, advice)
    if check.misses_defect:
        cause = check.loss or causes.MISSES_A_DEFECT
        return _finding(check, cause, Verdict.MISSES_A_DEFECT, check.blind_spots[0], cases, advice)
    if control and not control.passed and control.attempt.output.strip():
        last_line = control.attempt.output.strip().rpartition("\n")[2]
        reason += f" Its last line was: {last_line:.160}"
    if not control:  # a note may say why no defect was seen
        reason = " ".join((reason, *check.notes))
    return _finding(check, causes.NO_SCORE, Verdict.NO_SCORE, reason, cases, advice)


def _cause_of(result: CaseResult) -> Cause:
    if result.detail:
        return result.detail.cause
    return causes.OF_CASE.get(result.case.id, causes.OF_CATEGORY[result.case.category])


def _unearned(check: ScoreReport, cause: Cause, passes: list[CaseResult]) -> Finding:
    passes = sorted(passes, key=lambda each: each.case.zero_items)
    first, names = passes[0], ", ".join(dict.fromkeys(each.case.name for each in passes))
    text = f"It passed {names}."
    if first.detail and not first.detail.is_accident:
        text = " ".join(each.case.why for each in passes)
    elif first.detail:
        missed = f" {first.detail.defect_in_words}" if first.detail.defect_in_words else ""
        text = f"It passed{missed} when {first.case.why} [{names}]."
    details = [each.detail for each in passes if each.detail]
    advice = next(filter(None, (detail.advice for detail in details)), "")
    is_now = any(detail.when is When.NOW for detail in details)
    finding = _finding(check, cause, Verdict.UNEARNED, text, passes, advice)
    return finding._replace(is_now=is_now, zero_items=first.case.zero_items)


def findings_of(check: ScoreReport) -> Iterator[Finding]:
    """There is none only if the check is earned."""
    if check.refusals:
        yield _no_score(check)
        return
    by_cause: dict[Cause, list[CaseResult]] = {}
    for result in check.findings:
        if not result.accepted:
            by_cause.setdefault(_cause_of(result), []).append(result)
    for cause, passes in by_cause.items():
        yield _unearned(check, cause, passes)
    if questions := " ".join(open_questions(check)):
        notes = (
            f"Note: {note}" for note in check.notes if check.left_out[-1:] not in ((), (CLOSING,))
        )
        yield _finding(
            check, check.loss or causes.UNDECIDED, Verdict.UNDECIDED, " ".join((questions, *notes))
        )
    if accepted := [result for result in check.findings if result.accepted]:
        text = " ".join(f"{each.case.name} is accepted: {each.accepted}" for each in accepted)
        yield _finding(check, causes.ACCEPTED, Verdict.ACCEPTED, text, accepted)


def urgency(finding: Finding) -> tuple[bool, int, bool]:
    can_wait = finding.cause not in (causes.FAILS_TODAY, causes.SWITCHED_OFF)
    return can_wait, finding.verdict.rank, finding.zero_items


def worst_first(checks: Sequence[ScoreReport]) -> list[Finding]:
    findings = (finding for check in checks for finding in findings_of(check))
    return sorted(findings, key=urgency)


def verdict_of(check: ScoreReport) -> Verdict:
    findings = worst_first([check])
    return findings[0].verdict if findings else Verdict.EARNED


def outcome_of(findings: Sequence[Finding]) -> Outcome:
    """What is wrong now, as a baseline keeps it. Any two audits can be compared by it.

    Each cause has a figure of its own, so that one which is mended hides none that is new.
    """
    wrong = [each for each in findings if each.is_now and each.verdict.is_wrong]
    measurements = []
    for cause in causes.WRONG_NOW:
        items = sorted_ids({masked(each.check) for each in wrong if each.cause is cause})
        figure = Measurement(cause.id, items.size(), items.size() + 1, cause.title, "lower")
        measurements.append(figure._replace(items=items))
    outcome = Outcome(FINDINGS_LABEL, "verifier", False, "wrong now", kind=OutcomeKind.SCORE)
    return outcome._replace(measurements=tuple(measurements)).fingerprinted()
