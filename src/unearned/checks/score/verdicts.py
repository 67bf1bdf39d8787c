"""Which families a command earned, when its score is refused, and which cases count."""

from collections.abc import Sequence
from typing import NamedTuple

from unearned.checks.model.cases import ADVISORY, MUST_REJECT, NEGATIVE, POSITIVE, Case, Family
from unearned.checks.model.counting import allowing_empty
from unearned.checks.model.result import CaseResult, Refusal
from unearned.checks.score.plan import Settings
from unearned.checks.score.running import CaseRunner


class Controls(NamedTuple):
    results: list[CaseResult]
    accepted: list[Family]  # the shapes whose valid input was passed
    earned: list[Family]  # those of them whose broken input was rejected too

    def of_families_without(self, shapes: Sequence[Family]) -> list[CaseResult]:
        """The controls of each family that has none of these shapes. One shape is enough."""
        names = {shape.name for shape in shapes}
        return [result for result in self.results if result.case.family not in names]


def run_controls(runner: CaseRunner, families: Sequence[Family]) -> Controls:
    accepted = runner.accepted_shapes(families)
    results = runner.run_all(families, POSITIVE) + runner.run_all(accepted, NEGATIVE)
    earned = [
        shape
        for shape in accepted
        if all(each.attempt.rejected for each in runner.run(shape.of(NEGATIVE)))
    ]
    return Controls(results, accepted, earned)


def control_fault(control: CaseResult) -> str | None:
    case, what = control.case, control.attempt.describe()
    if case.category == POSITIVE:
        fault = f"On the valid {case.family} input {case.name}, the check {what}."
        return None if control.passed else fault
    if control.passed:
        return f"This check passed broken input: {case.name} ({case.why})."
    fault = f"On the broken input {case.name}, the check {what}. That is no rejection."
    return None if control.attempt.rejected else fault


def control_refusals(results: Sequence[CaseResult], category: str) -> list[Refusal]:
    """One for each control that went wrong, in however many shapes."""
    refusals: dict[str, Refusal] = {}
    for control in results:
        if control.case.category == category and (fault := control_fault(control)):
            refusals.setdefault(control.case.id, Refusal(fault, control))
    return list(refusals.values())


def opening_refusals(controls: Controls, needs_every_family: bool) -> list[Refusal]:
    rejected = control_refusals(controls.of_families_without(controls.accepted), POSITIVE)
    if rejected and (needs_every_family or not controls.accepted):
        return rejected
    return control_refusals(controls.of_families_without(controls.earned), NEGATIVE)


def closing_refusals(
    runner: CaseRunner, earned: Sequence[Family], results: Sequence[CaseResult]
) -> list[Refusal]:
    """A command that rejected everything, for good or for a while, would otherwise score 0."""
    valid: dict[str, Case] = {}
    for shape in earned:
        valid.setdefault(shape.name, shape.of(POSITIVE)[0])
    refused = [result.case for result in results if result.is_over_refusal]
    refusals = []
    for again in runner.run_closing([*refused, *valid.values()]):
        passed_before = again.case.category == POSITIVE
        if again.passed != passed_before:
            reason = (
                f"The check {'passed' if passed_before else 'rejected'} the valid "
                f"{again.case.family} input {again.case.name} at first, but after the last case it "
                f"{again.attempt.describe()}. So nothing shows that it was working when it "
                "rejected the cases."
            )
            refusals.append(Refusal(reason, again))
    return refusals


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


def _by_its_twin(passed: CaseResult, twin: CaseResult | None) -> CaseResult:
    name = passed.case.twin
    if twin is None or twin.attempt.rejected:
        return _moved(passed, ADVISORY, f"but that may be chance, since the check rejected {name}")
    if not twin.attempt.answered:
        because = f"the run that got no answer was that of its twin, {name}"
        return _moved(passed, passed.case.category, because)._replace(attempt=twin.attempt)
    return passed


def _with_partial_controls(results: Sequence[CaseResult]) -> list[CaseResult]:
    by_name = {(result.case.family, result.case.name): result for result in results}
    settled = []
    for result in results:
        case = result.case
        if case.only_if:
            result = _by_its_control(result, by_name.get((case.family, case.only_if)))
        if case.twin and result.passed and result.case.scored:
            result = _by_its_twin(result, by_name.get((case.family, case.twin)))
        settled.append(result)
    return settled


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
    """Decides which cases count, once they have all run. Each step may move a case's category.

    The controls must have earned a score. So a broken one that passed did so in one shape.
    """
    settled = _with_partial_controls(_one_for_each_name(others))
    if settings.allow_empty:
        settled = allowing_empty(settled)
    blind = [each for each in controls if each.case.category == NEGATIVE and each.passed]
    settled += map(_passed_in_one_shape, blind)
    kept = [each for each in controls if each not in blind]
    return kept + _requiring(settled, settings.must_reject)
