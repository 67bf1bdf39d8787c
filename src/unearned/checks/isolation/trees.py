"""Makes the private trees of a step that has no set-up: in the sandbox, or else plain copies."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from unearned.checks.isolation.copy.files import Copy
from unearned.checks.isolation.copy.scratch import open_scratch
from unearned.checks.isolation.sandbox.workspace import Keep, Workspace
from unearned.checks.isolation.scenario import Run
from unearned.checks.isolation.tree import Tree, Trees
from unearned.checks.model.attempt import ending_of
from unearned.checks.model.settings import FIRST_TIMEOUT, StepSettings
from unearned.errors import UnearnedError
from unearned.system import secrets
from unearned.system.processes import Supervisor
from unearned.system.progress import Progress


def _going_to(commit: str) -> str:
    return f"git add -A && git -c core.hooksPath=/dev/null reset -q --hard {commit}"


def _require_green(run: Run) -> None:
    if not run.passed:
        raise UnearnedError(f"git could not go to that commit, and {ending_of(run.attempt)}")


@contextmanager
def open_trees(settings: StepSettings, progress: Progress, commit: str = "") -> Iterator[Trees]:
    """With a `commit`, they have its files in place of the work tree's.

    Nothing moves out of the sandbox by itself: where none can be made, it raises `NoSandbox`.
    """
    secrets.learn_settings(settings.env.items())
    folder, is_fresh, count = settings.folder, settings.of_a_workflow, settings.jobs
    with (
        open_scratch(folder, is_fresh, settings.sandbox, count, progress) as (inventory, bases),
        ExitStack() as leftovers,  # ended after the supervisor's children
        Supervisor() as supervisor,
    ):
        trees, first_runs = [], []
        for base in bases:
            if settings.sandbox:
                space = Workspace(inventory, base, is_fresh, supervisor)
                if commit:
                    _require_green(
                        space.set_up(
                            settings._replace(step=_going_to(commit), online=False), FIRST_TIMEOUT
                        ).run
                    )
                if settings.online:  # what it installs then stays
                    progress("a first run with the network")
                    timeout = settings.timeout or FIRST_TIMEOUT
                    first_runs.append(space.set_up(settings, timeout, Keep.DEPENDENCIES).run)
                trees.append(space.tree(settings))
            else:
                from unearned.checks.isolation.copy.relocation import OtherPath

                copy = Copy(inventory, base, OtherPath(inventory, base, settings))
                trees.append(Tree(copy, settings, supervisor))
                leftovers.callback(trees[-1].end_leftovers)
                if commit:
                    _require_green(trees[-1].run_line(_going_to(commit)))
                    copy.keep(sorted(copy.changes().paths), f"{base}-at-commit")
        yield Trees(trees, trees[0].place, first_run=next(iter(first_runs), None))
