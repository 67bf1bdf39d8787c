"""`probe --plan`: one run of the step, and what a probe would go on to try."""

from collections.abc import Sequence
from typing import NamedTuple

from unearned.checks.accidents.fault import Fault
from unearned.checks.accidents.order import faults_for
from unearned.checks.guards.defects.candidates import (
    as_observed,
    candidates,
    unread_candidates,
    users_defect,
)
from unearned.checks.guards.defects.defect import Defect, Trial
from unearned.checks.jobs.observation import Observation, run_healthy
from unearned.checks.jobs.runs import open_runs
from unearned.checks.model.settings import StepSettings
from unearned.errors import UnearnedError
from unearned.system.progress import Progress

_CONTROLS = 3  # the healthy run twice, and a defect again


class Preview(NamedTuple):
    settings: StepSettings
    seen: Observation
    defects: Sequence[Defect]
    faults: Sequence[Fault]  # if the first defect of each kind is rejected
    notes: Sequence[str]

    @property
    def runs(self) -> int:
        """An estimate."""
        most = self.settings.max_runs
        return min(_CONTROLS + min(len(self.defects), most // 2) + len(self.faults), most)

    @property
    def seconds(self) -> float:
        return self.runs * self.seen.run.seconds


def preview(settings: StepSettings, progress: Progress) -> Preview:
    with open_runs(settings._replace(jobs=1), progress) as runs:
        users = [users_defect(runs.tree, line) for line in settings.defects]
        run, seen, notes = run_healthy(runs)
        if seen is None:
            raise UnearnedError(
                "the step does not pass in the untouched copy, so there is nothing to plan. Make "
                f"it pass first\n{run.attempt.output}".rstrip()
            )
        kinds = [[as_observed(defect, seen)] for defect in users]
        kinds = kinds or candidates(seen) or unread_candidates(seen)
        supposed = [Trial(kind[0], run, ()) for kind in kinds]
        faults = faults_for(seen, settings, supposed) if supposed else []
        return Preview(settings, seen, [each for kind in kinds for each in kind], faults, notes)
