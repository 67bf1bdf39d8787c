"""The runs of one probe: each scenario once, within the budget, in as many copies as there are."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TypeVar

from unearned.checks.isolation.launcher import discard
from unearned.checks.isolation.scenario import EditFailed, Run, Scenario
from unearned.checks.isolation.tree import Tree, Trees
from unearned.checks.isolation.trees import open_trees
from unearned.checks.model.settings import FIRST_TIMEOUT, StepSettings
from unearned.system.processes import Reader
from unearned.system.progress import Progress

T = TypeVar("T")

_TIMEOUT_FACTOR = 10
_LEAST_TIMEOUT = 30.0
KEPT_BACK = 2  # for the confirmation of a finding, and the closing control


class OutOfRuns(Exception):
    pass


class Runs:
    def __init__(self, trees: Trees, settings: StepSettings, progress: Progress) -> None:
        self.trees, self.tree, self._trees = trees, trees.each[0], list(trees.each)
        self._settings, self._progress = settings, progress
        self._done: dict[Scenario, Run] = {}
        self.count = len(trees.each) if trees.first_run else 0
        self.timeout = settings.timeout or FIRST_TIMEOUT
        self.can_log = True

    @property
    def left(self) -> int:
        return self._settings.max_runs - KEPT_BACK - self.count

    @property
    def jobs(self) -> int:
        return len(self._trees)

    def move_to(self, trees: Trees) -> None:
        """Other checks have used the workspace, and it is back in this one's state."""
        self.trees, self.tree, self._trees = trees, trees.each[0], list(trees.each)

    def time_by(self, healthy: Run) -> None:
        if self._settings.timeout is None:
            self.timeout = max(_LEAST_TIMEOUT, _TIMEOUT_FACTOR * healthy.seconds)

    def afresh(
        self, scenario: Scenario, purpose: str, tree: Tree | None = None, reader: Reader = discard
    ) -> Run:
        """For the controls, which are never left out."""
        self.count += scenario.step_runs
        self._progress(f"run {self.count} of at most {self._settings.max_runs}: {purpose}")
        return (tree or self.tree).run(scenario, self.timeout, reader)

    def once(self, scenario: Scenario, purpose: str, spare: int = 0) -> Run:
        if scenario not in self._done:
            if scenario.step_runs > self.left + spare:
                raise OutOfRuns
            self._done[scenario] = self.afresh(scenario, purpose)
        return self._done[scenario]

    def again(self, scenario: Scenario, purpose: str, spare: int) -> Run:
        """A second sight of what a run has shown. It may use `spare` of the runs kept back."""
        return self.once(scenario._replace(again=True), f"again: {purpose}", spare)

    def _together(self, scenarios: list[Scenario]) -> list[Run | None]:
        from unearned.system.threads import map_in_threads

        def run(pair: tuple[Tree, Scenario]) -> Run | None:
            with suppress(EditFailed):  # it is reported when the scenario is asked for
                return pair[0].run(pair[1], self.timeout)
            return None

        self.count += sum(scenario.step_runs for scenario in scenarios)
        self._progress(f"run {self.count} of at most {self._settings.max_runs}")
        return map_in_threads(run, zip(self._trees, scenarios, strict=False), self.jobs)

    def survives_overlap(self) -> bool:
        """If the healthy step fails beside itself, the rest of the runs go one at a time."""
        if self.jobs == 1 or self.left < 2 * self.jobs:
            del self._trees[1:]
            return True
        if all(run and run.passed for run in self._together([Scenario()] * self.jobs)):
            return True
        del self._trees[1:]
        return False

    def look_ahead(self, scenarios: Iterable[Scenario]) -> None:
        """Runs the first of them, and with it as many of the next as there are copies."""
        wanted = list(dict.fromkeys(scenarios))
        if self.jobs == 1 or not wanted or wanted[0] in self._done:
            return
        batch = [each for each in wanted if each not in self._done][: self.jobs]
        if sum(each.step_runs for each in batch) <= self.left:
            for scenario, run in zip(batch, self._together(batch), strict=True):
                if run:
                    self._done[scenario] = run


def with_runs(settings: StepSettings, progress: Progress, work: Callable[[Runs], T]) -> T:
    with open_trees(settings, progress) as trees:
        return work(Runs(trees, settings, progress))
