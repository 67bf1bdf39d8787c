"""Which families a command earned, and when its score is refused."""

from collections.abc import Sequence

from unearned.abstention.cases import POSITIVE, Family
from unearned.abstention.result import CaseResult, Refusal


def earned_families(families: Sequence[Family], positives: Sequence[CaseResult]) -> list[Family]:
    failed = {result.case.family for result in positives if not result.passed}
    return [family for family in families if family.name not in failed]


def _fault(control: CaseResult) -> str | None:
    case, what = control.case, control.attempt.describe()
    if case.category == POSITIVE:
        fault = f"On the valid {case.family} input {case.name}, the command {what}."
        return None if control.passed else fault
    if control.passed:
        return f"This check passed broken input: {case.name} ({case.why})."
    fault = f"On the broken input {case.name}, the command {what}, which is no rejection."
    return None if control.attempt.rejected else fault


def control_refusals(results: Sequence[CaseResult], category: str) -> list[Refusal]:
    controls = (result for result in results if result.case.category == category)
    return [Refusal(fault, control) for control in controls if (fault := _fault(control))]


def unanswered_refusals(results: Sequence[CaseResult], strict: bool) -> list[Refusal]:
    answered = [result.attempt.answered for result in results if result.case.scored]
    if not answered:
        return [Refusal("There is no scored case, so nothing was measured.")]
    if not any(answered):
        return [Refusal(f"The command answered none of the {len(answered)} scored cases.")]
    if strict and not all(answered):
        silent = f"{answered.count(False)} of {len(answered)} scored cases"
        return [Refusal(f"The command did not answer {silent}, which --strict does not allow.")]
    return []
