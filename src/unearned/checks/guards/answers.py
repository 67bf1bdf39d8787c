"""Each known tool of a step answers for itself, on the defects that it is there to reject."""

import os
import re
from collections.abc import Iterator

from unearned.checks.guards.defects.defect import Trial
from unearned.checks.guards.planting import Planting
from unearned.checks.isolation.scenario import Run
from unearned.checks.jobs.traces import checkers_of, failed_calls
from unearned.checks.knowledge.languages import family_of
from unearned.checks.knowledge.planting import DIAGNOSTICS, FIRST, SECOND
from unearned.checks.knowledge.tools import Tool
from unearned.checks.model.duties import Duty


def is_its_red(tool: Tool, trial: Trial) -> bool:
    """A formatter's red earns the linter beside it nothing."""
    defect = trial.defect
    is_its_defect = defect.recipe == tool.defect and family_of(defect.file.language) == tool.family
    if not trial.rejected or not is_its_defect:
        return False
    # If a tool with another purpose failed too, the step may have gone red by that one alone.
    purposes = ({each.defect for each in checkers_of(call)} for call in failed_calls(trial.run))
    return all(tool.defect in own for own in purposes if any(own))


def _line_about(planting: Planting, run: Run, duty: Duty, path: str) -> str:
    usual = set(planting.seen.run.printed)
    new = [line.strip() for line in run.printed if line not in usual]
    diagnostics = [line for line in new if re.search(DIAGNOSTICS[duty], line)]
    name = os.path.basename(path)
    naming = [line for line in (*diagnostics, *new) if name in line]
    return next((line for line in naming if line in diagnostics), [*diagnostics, *naming, name][0])


def _trial(planting: Planting, tool: Tool, paths: list[str], which: int) -> Trial:
    """The defect is in all those files. One of them stands for it: one that was noticed, if any."""
    duty, scenario = tool.duty, planting.with_defect(tool.duty, paths, which)
    run = planting.runs.once(scenario, f"{duty.defect} for {tool.name}")
    named = planting.named(run, duty, paths)
    # A formatter may do no more than list the files.
    told = named.diagnosed or (named.mentioned if duty is Duty.FORMAT else ())
    read = [path for path in paths if path in planting.read]
    likeliest = [*run.rewritten, *told] or named.mentioned or read or paths
    path = min(likeliest, key=lambda each: bool(planting.sources[each].aside))
    defect = planting.in_one_file(tool.defect, duty, path, which)
    warning = _line_about(planting, run, duty, path) if run.passed and path in told else ""
    return Trial(defect, run, tuple(planting.seen.began_to_fail(run)), warning)


def trials_for(tool: Tool, planting: Planting) -> Iterator[Trial]:
    """The second defect is for a tool that has the first one's rule off, or only warns of it."""
    paths = [
        path
        for path, source in planting.sources.items()
        if source.family == tool.family and tool.duty in source.duties
        if path in planting.seen.plain_paths
    ]
    for which in (FIRST, SECOND) if paths else ():
        trial = _trial(planting, tool, paths, which)
        yield trial
        if is_its_red(tool, trial):
            return
