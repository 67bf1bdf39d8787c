"""Brings on each fault, and decides what a green under it means."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from unearned.checks.accidents.effect import Effect, effect_of
from unearned.checks.accidents.fault import Fault, Rule
from unearned.checks.guards.advice import Loss
from unearned.checks.guards.defects.defect import Defect, Trial
from unearned.checks.isolation.scenario import EditFailed, Run, Scenario
from unearned.checks.jobs.replay import Replays
from unearned.checks.jobs.runs import OutOfRuns, Runs
from unearned.checks.model.cases import ADVISORY, step_case
from unearned.checks.model.causes import TOOL_DID_NOT_RUN
from unearned.checks.model.result import CaseResult, FaultDetail, When

LossFinder = Callable[[Scenario, Run], Loss | None]
_EVADED = (
    "The fault {} did not take effect: the step seems to find {} by its full path, as CMake does. "
    "To see what the step does without it, run the step on a machine that lacks it."
)
_INSTALLED = (
    "The step passed with its sources moved or gone. That shows nothing here, because Python may "
    "have imported an installed copy of the project. Install it with `pip install -e .` instead."
)


class FaultResult(NamedTuple):
    fault: Fault
    scenario: Scenario  # of the run that decides
    run: Run
    defect: Defect | None
    doubt: str = ""  # why a green is only advisory
    unstable: bool = False  # it was red when it was repeated


class Flaky(Exception):
    """The step passed a defect that it had rejected, with no fault at all."""

    def __init__(self, defect: Defect, run: Run) -> None:
        super().__init__()
        self.defect, self.run = defect, run


class Judge:
    def __init__(
        self, runs: Runs, rejected: Sequence[Trial], find_loss: LossFinder | None = None
    ) -> None:
        self._runs, self._find_loss = runs, find_loss
        self._rejected = {trial.defect: trial for trial in rejected}
        self.results: list[FaultResult] = []
        self.left_out: list[str] = []
        self.notes: list[str] = []
        self.is_out_of_runs = False  # for a fault that had to be tried

    def _try(self, fault: Fault, defect: Defect | None) -> FaultResult:
        scenario = fault.scenario(defect)
        return FaultResult(fault, scenario, self._runs.once(scenario, fault.accident), defect)

    def _may_be_mended(self, result: FaultResult) -> bool:
        """A step that regenerates a file and compares it rewrites even a defect that it rejects."""
        if result.defect is None or result.run.kept_defect:
            return False
        return self._rejected[result.defect].run.kept_defect

    def _effect(self, result: FaultResult) -> Effect:
        if result.defect is None or not result.run.attempt.rejected:
            return Effect.SEEN

        def is_needed() -> bool:
            return self._runs.once(result.fault.machine, result.fault.accident).attempt.rejected

        return effect_of(result.scenario, result.run, self._rejected[result.defect], is_needed)

    def _any_missed(self, fault: Fault) -> FaultResult:
        results = []
        for defect in fault.defects:
            results.append(self._try(fault, defect))
            if results[-1].run.passed and not self._may_be_mended(results[-1]):
                return results[-1]
        least = _least_red(results)
        return min(results, key=self._effect) if least.run.attempt.rejected else least

    def _all_missed(self, fault: Fault) -> FaultResult:
        first = self._try(fault, fault.defects[0])
        if not first.run.passed:
            return first  # so it does not miss them all, or nothing is known
        for defect in fault.defects[1:]:
            other = self._try(fault, defect)
            if not other.run.attempt.answered:
                return other
            if not other.run.passed:
                return first._replace(doubt=f"it still rejects {defect.describe()}")
        return first

    def _nothing_left(self, fault: Fault) -> FaultResult:
        result = self._try(fault, None)
        if not result.run.passed:
            return result
        wider = result
        if fault.further:
            accident = f"{fault.accident}, with the other files that it reads"
            fault = fault._replace(edits=(*fault.edits, fault.further), accident=accident)
            wider = self._try(fault, None)
        if wider.run.attempt.rejected:
            return result._replace(doubt="it has other files too, and may be checking those")
        if wider.run.passed and fault.witnesses:
            with_defects = self._try(fault._replace(edits=(*fault.edits, *fault.witnesses)), None)
            if not with_defects.run.attempt.answered:
                return with_defects
            if not with_defects.run.passed:
                return result._replace(doubt="it still rejects a defect in the files that are left")
        return wider

    def _first_result(self, fault: Fault) -> FaultResult:
        if fault.rule is Rule.ALWAYS:
            return self._nothing_left(fault)
        if fault.rule is Rule.ALL_MISSED and not fault.defects[0].is_users:
            return self._all_missed(fault)
        return self._any_missed(fault)

    def _as_optional_tool(self, result: FaultResult) -> FaultResult:
        """A step that looks for a tool, obeys it, and checks on without it has chosen to."""
        fault, name = result.fault, result.scenario.missing
        others = [each.defect for each in self._rejected.values() if name not in each.failing]
        others = [defect for defect in others if defect != result.defect]
        if not others:
            return result
        killed = self._try(fault._replace(machine=Scenario(killed=name)), result.defect)
        if killed.run.attempt.rejected and self._try(fault, others[0]).run.attempt.rejected:
            doubt = f"{name} seems to be optional: the step still rejects {others[0].describe()}"
            return result._replace(doubt=doubt)
        return result

    def _confirmed(self, result: FaultResult) -> FaultResult:
        """A finding is seen twice: the red on the defect alone, and the green under the fault."""
        defect = result.defect or next(iter(self._rejected))
        # Without wrappers, so that neither they nor chance can have made the step reject it.
        alone = defect.scenario(logged=False)
        rejection = self._runs.again(alone, defect.describe(), spare=1)
        if rejection.passed:
            raise Flaky(defect, rejection)
        if not rejection.attempt.answered:
            return result._replace(run=rejection, scenario=alone)
        logged = result.scenario._replace(logged=self._runs.can_log and self._find_loss is not None)
        repeat = self._runs.again(logged, result.fault.accident, spare=1)
        if repeat.attempt.rejected:
            return result._replace(doubt="it failed when that was repeated", unstable=True)
        if not repeat.passed:
            return result._replace(run=repeat)
        # One pipe may be behind the passes of many faults, and they are then one finding.
        loss = self._find_loss and self._find_loss(result.scenario, repeat)
        if loss and result.fault.when is not When.NOW:
            cause, advice = loss.cause or TOOL_DID_NOT_RUN, loss.advice
            fault = result.fault._replace(cause=cause, culprit="", advice=advice)
            return result._replace(fault=fault)
        return result

    def _decide(self, fault: Fault) -> FaultResult:
        result = self._first_result(fault)
        if not result.run.passed or fault.may_use_install:
            return result
        if self._may_be_mended(result):
            return result._replace(doubt="the step rewrote the defect, so it may be gone")
        if fault.rule is Rule.NEVER:
            return result._replace(doubt="only you know whether that can happen, or matters")
        if fault.when is When.REMOTE:  # it fails nothing, so it is worth no more runs
            return result
        if result.scenario.missing:
            result = self._as_optional_tool(result)
        return result if result.doubt else self._confirmed(result)

    def leave_out(self, fault: Fault, note: str = "") -> None:
        # One that was tried and showed nothing is open, however unlikely. It has a note.
        if fault.when is When.REMOTE or (fault.is_optional and not note):
            return
        self.left_out.append(fault.name)
        if note and note not in self.notes:
            self.notes.append(note)

    def _record(self, result: FaultResult) -> None:
        fault, effect = result.fault, self._effect(result)
        if fault.may_use_install and result.run.passed:
            self.leave_out(fault, _INSTALLED)
        elif effect is Effect.EVADED:
            self.leave_out(fault, _EVADED.format(fault.name, fault.culprit))
        elif effect is Effect.SEEN:
            self.results.append(result)

    def try_one(self, fault: Fault, coming: Sequence[Fault] = ()) -> None:
        self._runs.look_ahead(each.first_scenario() for each in (fault, *coming))
        try:
            self._record(self._decide(fault))
        except OutOfRuns:
            self.leave_out(fault)
            self.is_out_of_runs |= fault.name in self.left_out
        except EditFailed as error:
            reason = str(error).partition("\n")[0]
            self.leave_out(fault, f"The fault {fault.name} could not be brought on: {reason}.")


def _least_red(results: Sequence[FaultResult]) -> FaultResult:
    """A run with no answer may have hidden a finding, so it speaks for them all."""
    return min(results, key=lambda each: (each.run.attempt.answered, not each.run.passed))


def fault_case(replays: Replays, result: FaultResult, is_scored: bool = True) -> CaseResult:
    fault = result.fault
    case = step_case(fault.name, fault.category, fault.accident)
    case = case._replace(fault=fault.kind, zero_items=fault.zero_items)
    if not is_scored:
        case = case._replace(category=ADVISORY, zero_items=False)
    if result.doubt:
        case = case._replace(category=ADVISORY, why=f"{case.why}; {result.doubt}", zero_items=False)
    missed = result.defect if result.run.passed else None
    name, in_words = (missed.name, missed.describe()) if missed else (None, None)
    detail = FaultDetail(name, in_words, fault.cause, fault.culprit, fault.advice, fault.when)
    reproduce = replays.command(result.scenario)
    return CaseResult(case, result.run.attempt, reproduce, result.unstable, detail=detail)
