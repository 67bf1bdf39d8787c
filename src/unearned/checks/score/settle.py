"""Decides which cases count, once they have all run. Each step may move a case's category."""

from collections.abc import Sequence

from unearned.checks.model.cases import ADVISORY, MUST_REJECT, NEGATIVE
from unearned.checks.model.counting import allowing_empty
from unearned.checks.model.result import CaseResult
from unearned.checks.score.plan import Settings


def _moved(result: CaseResult, category: str, because: str) -> CaseResult:
    why = f"{result.case.why}; {because}"
    return result._replace(case=result.case._replace(category=category, why=why))


def _passed_in_one_shape(result: CaseResult) -> CaseResult:
    shape = result.case.shape or "usual"
    return _moved(result, ADVISORY, f"it was passed only in the {shape} shape")


def _across_shapes(twins: Sequence[CaseResult]) -> CaseResult:
    """Nothing says which producer's files the command is meant for, so a pass must hold in all."""
    passes = [each for each in twins if each.passed]
    if passes and not passes[0].case.scored:
        return passes[0]
    if unanswered := [each for each in twins if not each.attempt.answered]:
        return unanswered[0]
    if 0 < len(passes) < len(twins):
        return _passed_in_one_shape(passes[0])
    return twins[0]


def _one_for_each_name(results: Sequence[CaseResult]) -> list[CaseResult]:
    twins: dict[str, list[CaseResult]] = {}
    for result in results:
        twins.setdefault(result.case.id, []).append(result)
    return list(map(_across_shapes, twins.values()))


def _by_its_control(result: CaseResult, control: CaseResult | None) -> CaseResult:
    """Only an answer takes a case out of the score. Without one, its pass is no answer either."""
    name = result.case.only_if
    if control is None or control.passed:
        because = f"but that may be harmless, since the check did not reject {name}"
        return _moved(result, ADVISORY, because)
    if result.passed and not control.attempt.answered:
        because = f"the run that got no answer was that of its control, {name}"
        return _moved(result, result.case.category, because)._replace(attempt=control.attempt)
    return result


def _with_partial_controls(results: Sequence[CaseResult]) -> list[CaseResult]:
    by_name = {(result.case.family, result.case.name): result for result in results}
    return [
        _by_its_control(result, by_name.get((result.case.family, result.case.only_if)))
        if result.case.only_if
        else result
        for result in results
    ]


def _requiring(results: Sequence[CaseResult], names: Sequence[str]) -> list[CaseResult]:
    return [
        _moved(result, MUST_REJECT, "you said that it must be rejected")
        if not result.case.scored and any(map(result.case.is_named, names))
        else result
        for result in results
    ]


def settle(
    controls: Sequence[CaseResult], others: Sequence[CaseResult], settings: Settings
) -> list[CaseResult]:
    """The controls must have earned a score. So a broken one that passed did so in one shape."""
    settled = _with_partial_controls(_one_for_each_name(others))
    if settings.allow_empty:
        settled = allowing_empty(settled)
    blind = [each for each in controls if each.case.category == NEGATIVE and each.passed]
    settled += map(_passed_in_one_shape, blind)
    kept = [each for each in controls if each not in blind]
    return kept + _requiring(settled, settings.must_reject)
