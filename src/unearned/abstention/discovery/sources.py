"""Finds a check's step where the repository has it now."""

import os

from unearned.abstention.discovery.candidate import Candidate
from unearned.abstention.discovery.search import read_steps
from unearned.abstention.discovery.workflows import EXPRESSION, workflow_steps
from unearned.abstention.location import Location
from unearned.abstention.steps.settings import StepSettings
from unearned.abstention.steps.survey import work_tree_of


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


def _is_same(step: Candidate, root: str, settings: StepSettings) -> bool:
    folder = os.path.relpath(os.path.realpath(settings.folder), os.path.realpath(root))
    return (
        _fits(step.step, settings.step)
        and _fits(step.folder, folder)
        and _fits(step.shell or "", settings.shell or "")
        and step.env.keys() <= settings.env.keys()
    )


def in_its_workflow(
    settings: StepSettings, continue_on_error: bool, source: Location
) -> Location | None:
    """The step's line today, or `None` if the workflow no longer has it as the check does."""
    root = os.path.join(os.path.dirname(source.file), "../..")
    same = [
        step
        for step in workflow_steps(source.file)
        if _is_same(step, root, settings) and step.continue_on_error == continue_on_error
    ]
    if not same:
        return None
    return min(same, key=lambda step: abs(step.location.line - source.line)).location


def in_the_repository(settings: StepSettings) -> Location | None:
    """The first workflow step or task with this very text, and if possible in this folder."""
    root = os.path.relpath(work_tree_of(settings.folder))
    found = [s for s in read_steps(root).candidates if s.step.strip() == settings.step.strip()]
    found.sort(key=lambda step: not _is_same(step, root, settings))
    return found[0].location if found else None
