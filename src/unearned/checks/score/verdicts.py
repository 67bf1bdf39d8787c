"""Which families a command earned, and when its score is refused."""

from collections.abc import Sequence
from typing import NamedTuple

from unearned.checks.model.cases import NEGATIVE, POSITIVE, Case, Family
from unearned.checks.model.result import CaseResult, Refusal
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
