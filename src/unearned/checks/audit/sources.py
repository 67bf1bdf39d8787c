"""Finds a check's step where the repository has it now."""

import os

from unearned.checks.model.location import Location
from unearned.checks.model.settings import StepSettings
from unearned.checks.pipelines.candidate import Candidate
from unearned.checks.pipelines.github import read_workflow
from unearned.checks.pipelines.repository import read_steps
from unearned.checks.pipelines.workflows import EXPRESSION, workflow_steps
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
        "its `continue-on-error` has changed": step.continue_on_error == ignored,
        "it has `if: false`, and so never runs": not step.is_disabled,
    }
    return [change for change, same in is_same.items() if not same]


def in_its_workflow(
    settings: StepSettings, continue_on_error: bool, source: Location
) -> tuple[Location, list[str]]:
    """The step's place today, and how it differs there from the check's copy."""
    root = os.path.join(os.path.dirname(source.file), "../..")
    likely = []
    for step in workflow_steps(read_workflow(source.file)):
        changes = _changes(step, root, settings, continue_on_error)
        if _SCRIPT not in changes or settings.name in (step.name, f"{step.name} ({step.job})"):
            likely.append((step.location, changes))
    if not likely:
        return source, ["it is gone, or has another name and script"]
    # One that is still in its place is the step, even if a twin in another job is more alike.
    in_place = [each for each in likely if each[0].line == source.line]
    return min(in_place or likely, key=lambda each: (len(each[1]), abs(each[0].line - source.line)))


def in_the_repository(settings: StepSettings) -> Location | None:
    """The workflow step or task with this very text, and of several the most alike."""
    root = os.path.relpath(work_tree_of(settings.folder))
    found = [s for s in read_steps(root).candidates if s.step.strip() == settings.step.strip()]
    found.sort(key=lambda step: len(_changes(step, root, settings, step.continue_on_error)))
    return found[0].location if found else None
