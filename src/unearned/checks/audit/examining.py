"""Asks the questions of one step, whether it is a workflow's, its owner's or the command line's."""

from unearned.checks.accidents.prober import Probing
from unearned.checks.guards.controls import Controls, Doubts, Sources
from unearned.checks.guards.defects.search import Search
from unearned.checks.guards.map.mapper import Mapper
from unearned.checks.isolation.scenario import CannotRestore, CheckoutChanged
from unearned.checks.jobs.observation import run_healthy
from unearned.checks.jobs.runs import Runs
from unearned.checks.model.location import Location
from unearned.errors import NoSandbox, UnearnedError

# After one of these, no further run of that tree would mean anything.
ENDS_THE_JOB = (NoSandbox, CannotRestore, CheckoutChanged)


class Examination:
    """The healthy run serves every question, and no trial is made twice."""

    def __init__(self, runs: Runs, doubts: Doubts) -> None:
        self.runs, self.settings, self._doubts = runs, runs.settings, doubts
        self.healthy = run_healthy(runs)
        self.probing: Probing | None = None

    @property
    def is_known(self) -> bool:
        seen = self.healthy.seen
        return seen is not None and any(tool.checks for tool in seen.tools)

    def may_be_a_check(self) -> bool:
        """It starts a known checker, or notices a defect in a file that it read."""
        seen = self.healthy.seen
        return seen is not None and (self.is_known or Search(self.runs, seen).try_quickly())

    def plant_defects(self, sources: Sources) -> Probing:
        controls = Controls(self.runs, self.healthy, self._doubts)
        controls.run(sources)
        is_accused = controls.report.cannot_fail or bool(controls.wrong_now)
        self._doubts = self._doubts._replace(is_accused=is_accused)
        self.probing = Probing(controls)
        return self.probing

    def map(self, mapper: Mapper, location: Location | None) -> str:
        """It says why it could not be, if so."""
        runs = self.runs.anew() if self.probing else self.runs
        try:
            mapper.add(runs, self.healthy, location, self._doubts)
        except ENDS_THE_JOB:
            raise
        except UnearnedError as error:
            return f"it could not be mapped: {error}"
        return ""
