"""`probe --plan`: one run of the step, and what a probe would go on to try."""

from collections.abc import Mapping, Sequence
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
from unearned.checks.jobs.healthy import run_healthy
from unearned.checks.jobs.runs import Runs, with_runs
from unearned.checks.model.edit_lines import EditLines
from unearned.checks.model.settings import StepSettings
from unearned.errors import UnearnedError
from unearned.system.progress import Progress


class Preview(NamedTuple):
    name: str
    command: str
    files_read: Sequence[str]
    programs: Mapping[str, Sequence[int]]
    defects: Sequence[Defect]
    faults: Sequence[Fault]  # if the first defect of each kind is rejected
    runs: int  # an estimate
    seconds: float  # of the one run
    notes: Sequence[str]
    lines: EditLines
    is_in_sandbox: bool


def _preview(runs: Runs, settings: StepSettings) -> Preview:
    users = [users_defect(runs.tree, line) for line in settings.defects]
    run, seen, notes = run_healthy(runs, settings)
    if seen is None:
        raise UnearnedError(
            "the step does not pass in the untouched copy, so there is nothing to plan. Make it "
            f"pass first\n{run.attempt.output}".rstrip()
        )
    kinds = [[as_observed(defect, seen)] for defect in users]
    kinds = kinds or candidates(seen) or unread_candidates(seen)
    defects = [defect for kind in kinds for defect in kind]
    supposed = [Trial(kind[0], run, ()) for kind in kinds]
    faults = faults_for(seen, settings, supposed) if supposed else []
    controls = 3  # the healthy run twice, and a defect again
    count = controls + min(len(defects), settings.max_runs // 2) + len(faults)
    return Preview(
        name=settings.name,
        command=settings.step,
        files_read=[file.path for file in seen.read],
        programs=seen.programs(),
        defects=defects,
        faults=faults,
        runs=min(count, settings.max_runs),
        seconds=run.seconds,
        notes=notes,
        lines=seen.lines,
        is_in_sandbox=settings.sandbox,
    )


def preview(settings: StepSettings, progress: Progress) -> Preview:
    return with_runs(settings._replace(jobs=1), progress, lambda runs: _preview(runs, settings))
