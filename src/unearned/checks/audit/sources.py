"""Finds a check's step where the repository has it now."""

import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from unearned.checks.audit.logic.scripts import open_scripts, stage_with
from unearned.checks.model.location import Location
from unearned.checks.model.settings import StepSettings
from unearned.checks.pipelines.candidate import Candidate
from unearned.checks.pipelines.github import read_workflow
from unearned.checks.pipelines.play.reach import reach_of
from unearned.checks.pipelines.repository import read_steps
from unearned.checks.pipelines.workflows import EXPRESSION, stand_in_for, workflow_steps
from unearned.system.paths import work_tree_of

_SCRIPT = "its script has changed"


def _fits(written: str, text: str) -> bool:
    """A `${{ }}` stands for whatever the check's owner put in its place."""
    first, *others = EXPRESSION.split(written.strip())
    text = text.strip()
    if not others:
        return text == first
    if not text.startswith(first):
        return False
    rest = text.removeprefix(first)
    for part in others[:-1]:
        if part not in rest:
            return False
        rest = rest[rest.index(part) + len(part) :]
    return rest.endswith(others[-1])


def _changes(step: Candidate, root: str, settings: StepSettings, ignored: bool) -> list[str]:
    folder = os.path.relpath(os.path.realpath(settings.folder), os.path.realpath(root))
    known = {name: value for name, value in settings.env.items() if name not in step.unknown_env}
    is_same = {
        _SCRIPT: _fits(step.step, settings.step),
        "its folder has changed": _fits(step.folder, folder),
        "its shell has changed": _fits(step.shell or "", settings.shell or ""),
        "its variables have changed": step.env == known,
        "its `continue-on-error` has changed": step.may_go_on or not ignored,
    }
    return [change for change, same in is_same.items() if not same]


class Today(NamedTuple):
    """A check's step, as its workflow has it now."""

    location: Location
    changes: Sequence[str] = ()  # from the check's copy
    never_runs: bool = False
    is_hidden: bool = False  # by `continue-on-error`
    stand_in: str = ""  # what may fail in its place


def _likeliest(
    steps: Iterable[Candidate], root: str, settings: StepSettings, ignored: bool, line: int
) -> tuple[Candidate, list[str]] | None:
    likely = []
    for step in steps:
        changes = _changes(step, root, settings, ignored)
        if _SCRIPT not in changes or settings.name in (step.name, f"{step.name} ({step.job})"):
            likely.append((step, changes))
    # One that is still in its place is the step, even if a twin in another job is more alike.
    likely = [each for each in likely if each[0].location.line == line] or likely
    likely.sort(key=lambda each: (len(each[1]), abs(each[0].location.line - line)))
    return likely[0] if likely else None


def in_its_workflow(settings: StepSettings, continue_on_error: bool, source: Location) -> Today:
    root = os.path.normpath(os.path.join(os.path.dirname(source.file), "../.."))
    workflow = read_workflow(source.file)
    with open_scripts(root) as scripts:
        stage = stage_with(root, scripts)
        steps = workflow_steps(workflow, stage)
        likeliest = _likeliest(steps, root, settings, continue_on_error, source.line)
        if likeliest is None:
            return Today(source, ["it is gone, or has another name and script"])
        found, changes = likeliest
        job = next(job for job in workflow.jobs if job.id == found.job)
        there = (step for step in job.steps if step.span.location == found.location)
        step = next((step for step in there if step.run == found.step), None)
        if changes or step is None:
            return Today(found.location, changes)
        return Today(
            found.location,
            never_runs=reach_of(workflow, stage).never_runs(job.id, step),
            is_hidden=found.continue_on_error,
            stand_in=stand_in_for(workflow, job, step, stage),
        )


def in_the_repository(settings: StepSettings) -> Location | None:
    """The workflow step or task with this very text, and of several the most alike."""
    root = os.path.relpath(work_tree_of(settings.folder))
    found = [s for s in read_steps(root).candidates if s.step.strip() == settings.step.strip()]
    found.sort(key=lambda step: len(_changes(step, root, settings, step.continue_on_error)))
    return found[0].location if found else None
