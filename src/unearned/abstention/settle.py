"""Decides which cases count, once they have all run. Each step may move a case's category."""

from collections.abc import Sequence

from unearned.abstention.cases import ADVISORY, MUST_REJECT, SOUND
from unearned.abstention.plan import Settings
from unearned.abstention.result import CaseResult


def _moved(result: CaseResult, category: str, because: str) -> CaseResult:
    why = f"{result.case.why}; {because}"
    return result._replace(case=result.case._replace(category=category, why=why))


def _across_shapes(twins: Sequence[CaseResult]) -> CaseResult:
    """Nothing says which producer's files the command is meant for, so a pass must hold in all."""
    passes = [each for each in twins if each.passed]
    if not passes:
        return next((each for each in twins if not each.attempt.answered), twins[0])
    if len(passes) == len(twins) or not passes[0].case.scored:
        return passes[0]
    shape = passes[0].case.shape or "usual"
    return _moved(passes[0], ADVISORY, f"it was passed only in the {shape} shape")


def _one_for_each_name(results: Sequence[CaseResult]) -> list[CaseResult]:
    twins: dict[str, list[CaseResult]] = {}
    for result in results:
        twins.setdefault(result.case.id, []).append(result)
    return list(map(_across_shapes, twins.values()))


def _with_partial_controls(results: Sequence[CaseResult]) -> list[CaseResult]:
    rejected = {result.case.id for result in results if result.attempt.rejected}
    because = "but the defect is in another file, so the command need not read that one"
    return [
        _moved(result, ADVISORY, because)
        if result.case.only_if and f"{result.case.family}/{result.case.only_if}" not in rejected
        else result
        for result in results
    ]


def _allowing_empty(results: Sequence[CaseResult]) -> list[CaseResult]:
    # An input that may pass under one name cannot be a finding under another.
    allowed = {result.case.digest() for result in results if result.case.zero_items}
    settled = []
    for result in results:
        case = result.case
        if case.zero_items or (case.shared and case.digest() in allowed):
            case = case._replace(category=SOUND, zero_items=True)
        settled.append(result._replace(case=case))
    return settled


def _requiring(results: Sequence[CaseResult], names: Sequence[str]) -> list[CaseResult]:
    return [
        _moved(result, MUST_REJECT, "you said that it must be rejected")
        if not result.case.scored and any(map(result.case.is_named, names))
        else result
        for result in results
    ]


def settle(results: Sequence[CaseResult], settings: Settings) -> list[CaseResult]:
    settled = _with_partial_controls(_one_for_each_name(results))
    if settings.allow_empty:
        settled = _allowing_empty(settled)
    return _requiring(settled, settings.must_reject)
