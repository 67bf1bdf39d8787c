"""Makes the private trees of a step that has no set-up: in the sandbox, or else plain copies."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from unearned.checks.isolation.copy.files import Copy
from unearned.checks.isolation.copy.scratch import open_scratch
from unearned.checks.isolation.sandbox.workspace import Workspace
from unearned.checks.isolation.tree import Tree, Trees
from unearned.checks.model.settings import StepSettings
from unearned.system import secrets
from unearned.system.processes import Supervisor
from unearned.system.progress import Progress


@contextmanager
def open_trees(settings: StepSettings, progress: Progress) -> Iterator[Trees]:
    """Nothing moves out of the sandbox by itself: where none can be made, it raises `NoSandbox`."""
    secrets.learn_settings(settings.env.items())
    folder, is_fresh, count = settings.folder, settings.of_a_workflow, settings.jobs
    with (
        open_scratch(folder, is_fresh, settings.sandbox, count, progress) as (inventory, bases),
        ExitStack() as leftovers,  # ended after the supervisor's children
        Supervisor() as supervisor,
    ):
        if settings.sandbox:
            spaces = (Workspace(inventory, base, is_fresh, supervisor) for base in bases)
            opened = [space.trees_after_a_first_run(settings, progress) for space in spaces]
            yield opened[0]._replace(each=[trees.each[0] for trees in opened])
            return
        from unearned.checks.isolation.copy.relocation import OtherPath

        places = [OtherPath(inventory, base, settings) for base in bases]
        each = [
            Tree(Copy(inventory, base, place), place, settings, supervisor)
            for base, place in zip(bases, places, strict=True)
        ]
        for tree in each:
            leftovers.callback(tree.end_leftovers)
        yield Trees(each, places[0])
