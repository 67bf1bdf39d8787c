"""Brings on each fault, and decides what a green under it means."""

from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

from unearned.checks.isolation.tree import EditFailed, Run, Scenario
from unearned.checks.model.settings import StepSettings
from unearned.checks.probe.defects.search import Defect, Trial
from unearned.checks.probe.faults import machine_faults, tree_faults
from unearned.checks.probe.faults.fault import Fault, Rule
from unearned.checks.probe.observation import Observation
from unearned.checks.probe.runs import OutOfRuns, Runs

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


class Flaky(Exception):
    """The step passed a defect that it had rejected, with no fault at all."""

    def __init__(self, defect: Defect, run: Run) -> None:
        super().__init__()
        self.defect, self.run = defect, run


def faults_for(seen: Observation, settings: StepSettings, rejected: Sequence[Trial]) -> list[Fault]:
    """The likeliest first. The sorts take turns, so that none uses up the runs of the others."""
    sorts: list[Iterable[Fault]] = [
        machine_faults.git_faults(seen, rejected),
        tree_faults.rename_faults(seen, rejected),
        tree_faults.nothing_left_faults(seen, rejected),
        machine_faults.program_faults(seen, rejected),
        tree_faults.helper_faults(seen, rejected),
        tree_faults.lost_file_faults(seen, rejected),
        machine_faults.variable_faults(settings, rejected),
        tree_faults.unparsable_faults(seen, rejected),
        machine_faults.stale_output_faults(seen, settings, rejected),
    ]
    by_name: dict[str, Fault] = {}
    for fault in filter(None, chain.from_iterable(zip_longest(*sorts))):
        first = by_name.setdefault(fault.name, fault)
        if (
            first.edits == fault.edits
            and first.defects != fault.defects
            and first.defects[0].is_users
        ):
            by_name[fault.name] = first._replace(defects=(*first.defects, *fault.defects))
    return list(by_name.values())


class Judge:
    def __init__(self, runs: Runs, rejected: Sequence[Trial]) -> None:
        self._runs, self._rejected = runs, rejected
        self.results: list[FaultResult] = []
        self.left_out: list[str] = []
        self.notes: list[str] = []

    def _try(self, fault: Fault, defect: Defect | None) -> FaultResult:
        scenario = fault.scenario(defect)
        return FaultResult(fault, scenario, self._runs.once(scenario, fault.accident), defect)

    def _may_be_mended(self, result: FaultResult) -> bool:
        """A step that regenerates a file and compares it rewrites even a defect that it rejects."""
        rewrote_when_red = any(
            trial.defect == result.defect and not trial.run.kept_defect for trial in self._rejected
        )
        return not result.run.kept_defect and not rewrote_when_red

    def _any_missed(self, fault: Fault) -> FaultResult:
        results = []
        for defect in fault.defects:
            results.append(self._try(fault, defect))
            if results[-1].run.passed and not self._may_be_mended(results[-1]):
                return results[-1]
        return _least_red(results)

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
        if not result.run.passed or not fault.further:
            return result
        wider = self._try(fault._replace(edits=(*fault.edits, fault.further)), None)
        if wider.run.attempt.rejected:
            return result._replace(doubt="it has other files too, and may be checking those")
        return wider

    def _as_optional_tool(self, result: FaultResult) -> FaultResult:
        """A step that looks for a tool, obeys it, and checks on without it has chosen to."""
        fault, name = result.fault, result.scenario.missing
        others = [each.defect for each in self._rejected if name not in each.failing]
        others = [defect for defect in others if defect != result.defect]
        if not others:
            return result
        killed = self._try(fault._replace(machine=Scenario(killed=name)), result.defect)
        if killed.run.attempt.rejected and self._try(fault, others[0]).run.attempt.rejected:
            doubt = f"{name} seems to be optional: the step still rejects {others[0].describe()}"
            return result._replace(doubt=doubt)
        return result

    def _confirm(self, defect: Defect) -> Run:
        """Without wrappers, so that neither they nor chance can have made the step reject it."""
        run = self._runs.once(
            defect.scenario(logged=False)._replace(again=True), "confirming a defect", spare=1
        )
        if run.passed:
            raise Flaky(defect, run)
        return run

    def _rule_on(self, fault: Fault) -> FaultResult:
        if fault.rule is Rule.ALWAYS:
            return self._nothing_left(fault)
        if fault.rule is Rule.ALL_MISSED and not fault.defects[0].is_users:
            result = self._all_missed(fault)
        else:
            result = self._any_missed(fault)
        if not result.run.passed or result.defect is None:
            return result
        if self._may_be_mended(result):
            return result._replace(doubt="the step rewrote the defect, so it may be gone")
        if fault.rule is Rule.NEVER:
            return result._replace(doubt="only you know whether that can happen, or matters")
        confirmation = self._confirm(result.defect)
        if not confirmation.attempt.answered:
            return result._replace(run=confirmation, scenario=result.defect.scenario(logged=False))
        return self._as_optional_tool(result) if result.scenario.missing else result

    def _record(self, result: FaultResult) -> None:
        if not (result.fault.may_use_install and result.run.passed):
            self.results.append(result)
            return
        self.left_out.append(result.fault.name)
        if _INSTALLED not in self.notes:
            self.notes.append(_INSTALLED)

    def try_all(self, faults: Sequence[Fault]) -> None:
        for at, fault in enumerate(faults):
            self._runs.look_ahead(each.first_scenario() for each in faults[at:])
            try:
                self._record(self._rule_on(fault))
            except OutOfRuns:
                self.left_out.append(fault.name)
            except EditFailed as error:
                self.left_out.append(fault.name)
                reason = str(error).partition("\n")[0]
                self.notes.append(f"The fault {fault.name} could not be brought on: {reason}.")


def _least_red(results: Sequence[FaultResult]) -> FaultResult:
    """A run with no answer may have hidden a finding, so it speaks for them all."""
    return min(results, key=lambda each: (each.run.attempt.answered, not each.run.passed))
