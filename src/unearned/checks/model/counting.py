"""Which cases count, where `score` and `probe` agree."""

from collections.abc import Sequence

from unearned.checks.model.cases import SOUND
from unearned.checks.model.result import CaseResult, Refusal


def allowing_empty(results: Sequence[CaseResult]) -> list[CaseResult]:
    # An input that may pass under one name cannot be a finding under another.
    allowed = {result.case.digest() for result in results if result.case.zero_items}
    settled = []
    for result in results:
        case = result.case
        if case.zero_items or (case.shared and case.digest() in allowed):
            case = case._replace(category=SOUND, zero_items=True)
        settled.append(result._replace(case=case))
    return settled


def unanswered_refusals(results: Sequence[CaseResult], strict: bool) -> list[Refusal]:
    answered = [result.attempt.answered for result in results if result.case.scored]
    if not answered:
        return [Refusal("There is no scored case, so nothing was measured.")]
    if not any(answered):
        return [Refusal(f"The check answered none of the {len(answered)} scored cases.")]
    if strict and not all(answered):
        silent = f"{answered.count(False)} of {len(answered)} scored cases"
        return [Refusal(f"The check did not answer {silent}, which --strict does not allow.")]
    return []
