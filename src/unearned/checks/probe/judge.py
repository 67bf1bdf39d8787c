"""Brings on each fault, and decides what a green under it means."""

from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

from unearned.checks.isolation.workspace import EditFailed, Run, Scenario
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


class Ruling(NamedTuple):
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
        self.rulings: list[Ruling] = []
        self.left_out: list[str] = []
        self.notes: list[str] = []

    def _try(self, fault: Fault, defect: Defect | None) -> Ruling:
        scenario = fault.scenario(defect)
        return Ruling(fault, scenario, self._runs.once(scenario, fault.accident), defect)

    def _may_be_mended(self, ruling: Ruling) -> bool:
        """A step that regenerates a file and compares it rewrites even a defect that it rejects."""
        rewrote_when_red = any(
            trial.defect == ruling.defect and not trial.run.kept_defect for trial in self._rejected
        )
        return not ruling.run.kept_defect and not rewrote_when_red

    def _any_missed(self, fault: Fault) -> Ruling:
        rulings = []
        for defect in fault.defects:
            rulings.append(self._try(fault, defect))
            if rulings[-1].run.passed and not self._may_be_mended(rulings[-1]):
                return rulings[-1]
        return _least_red(rulings)

    def _all_missed(self, fault: Fault) -> Ruling:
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

    def _nothing_left(self, fault: Fault) -> Ruling:
        ruling = self._try(fault, None)
        if not ruling.run.passed or not fault.further:
            return ruling
        wider = self._try(fault._replace(edits=(*fault.edits, fault.further)), None)
        if wider.run.attempt.rejected:
            return ruling._replace(doubt="it has other files too, and may be checking those")
        return wider

    def _as_optional_tool(self, ruling: Ruling) -> Ruling:
        """A step that looks for a tool, obeys it, and checks on without it has chosen to."""
        fault, name = ruling.fault, ruling.scenario.missing
        others = [each.defect for each in self._rejected if name not in each.failing]
        others = [defect for defect in others if defect != ruling.defect]
        if not others:
            return ruling
        killed = self._try(fault._replace(machine=Scenario(killed=name)), ruling.defect)
        if killed.run.attempt.rejected and self._try(fault, others[0]).run.attempt.rejected:
            doubt = f"{name} seems to be optional: the step still rejects {others[0].describe()}"
            return ruling._replace(doubt=doubt)
        return ruling

    def _confirm(self, defect: Defect) -> Run:
        """Without wrappers, so that neither they nor chance can have made the step reject it."""
        run = self._runs.once(
            defect.scenario(logged=False)._replace(again=True), "confirming a defect", spare=1
        )
        if run.passed:
            raise Flaky(defect, run)
        return run

    def _rule_on(self, fault: Fault) -> Ruling:
        if fault.rule is Rule.ALWAYS:
            return self._nothing_left(fault)
        if fault.rule is Rule.ALL_MISSED and not fault.defects[0].is_users:
            ruling = self._all_missed(fault)
        else:
            ruling = self._any_missed(fault)
        if not ruling.run.passed or ruling.defect is None:
            return ruling
        if self._may_be_mended(ruling):
            return ruling._replace(doubt="the step rewrote the defect, so it may be gone")
        if fault.rule is Rule.NEVER:
            return ruling._replace(doubt="only you know whether that can happen, or matters")
        confirmation = self._confirm(ruling.defect)
        if not confirmation.attempt.answered:
            return ruling._replace(run=confirmation, scenario=ruling.defect.scenario(logged=False))
        return self._as_optional_tool(ruling) if ruling.scenario.missing else ruling

    def _record(self, ruling: Ruling) -> None:
        if not (ruling.fault.may_use_install and ruling.run.passed):
            self.rulings.append(ruling)
            return
        self.left_out.append(ruling.fault.name)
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


def _least_red(rulings: Sequence[Ruling]) -> Ruling:
    """A run with no answer may have hidden a finding, so it speaks for them all."""
    return min(rulings, key=lambda each: (each.run.attempt.answered, not each.run.passed))
