"""Finds where the repository has the step that `probe` was given."""

import os

from unearned.checks.ci.github.workflows import read_pipeline
from unearned.checks.model.location import Location
from unearned.checks.model.settings import StepSettings
from unearned.checks.tasks.repository import read_tasks
from unearned.system.paths import work_tree_of


def in_the_repository(settings: StepSettings) -> Location | None:
    """The workflow step or task with this very text, and of several the most alike."""
    top = work_tree_of(settings.folder)
    root, text = os.path.relpath(top), settings.step.strip()
    folder = os.path.relpath(os.path.realpath(settings.folder), top)
    jobs = (job for workflow in read_pipeline(root).workflows for job in workflow.jobs)
    steps = [step for job in jobs for step in job.steps if step.run.strip() == text]
    steps.sort(
        key=lambda s: (os.path.normpath(s.folder) != folder, s.shell != (settings.shell or ""))
    )
    if steps:
        return steps[0].span.location
    return next((task.location for task in read_tasks(root).candidates if task.step == text), None)
