"""Makes the private trees of a probe: at the checkout's own path, or else at paths of their own."""

import os
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from unearned.checks.isolation.copy.files import Copy
from unearned.checks.isolation.copy.inventory import Inventory
from unearned.checks.isolation.copy.scratch import scratch_folder
from unearned.checks.isolation.namespace import OwnPath, can_mount
from unearned.checks.isolation.place import Place
from unearned.checks.isolation.scenario import CheckoutChanged, NeedsTheCopy, Run
from unearned.checks.isolation.tree import Tree
from unearned.checks.model.result import COPY, OWN_PATH
from unearned.checks.model.settings import StepSettings
from unearned.errors import UnearnedError
from unearned.system.processes import Supervisor
from unearned.system.progress import Progress

VARIABLE = "UNEARNED_ISOLATION"
_NO_NAMESPACE = "this machine allows no mount namespace"


class Trees(NamedTuple):
    """One for each job."""

    each: Sequence[Tree]
    place: Place  # of the first
    why_copy: str = ""  # completes "because". It is empty unless the copy was forced on us
    replay_words: Sequence[str] = ()  # if they name the step, in place of its text and settings

    @property
    def notes(self) -> list[str]:
        note = f"The step ran in a copy at another path, because {self.why_copy}."
        return [note] if self.why_copy else []

    @property
    def replay_setting(self) -> str:
        """What a command needs before it, to run in the same way."""
        is_chosen = self.place.name == COPY and self.why_copy != _NO_NAMESPACE
        return f"{VARIABLE}={COPY} " if is_chosen else ""


def chosen_way() -> str:
    """Empty if the user leaves the choice to us."""
    way = os.environ.get(VARIABLE, "")
    if way not in ("", OWN_PATH, COPY):
        raise UnearnedError(f"{VARIABLE} is {way!r}. Set it to {OWN_PATH} or {COPY}, or unset it")
    return way


def _other_path(
    inventory: Inventory, base: str, settings: StepSettings, decoy: Place | None
) -> Place:
    from unearned.checks.isolation.copy.relocation import OtherPath

    variables = {**os.environ, **settings.env}
    as_typed = os.path.join(os.environ.get("PWD", ""), settings.folder)
    texts = (settings.step, *settings.defects, *variables.values(), as_typed)
    return OtherPath(inventory, base, texts, variables.get("HOME") or "/nowhere", decoy)


def _inventory(settings: StepSettings) -> Inventory:
    if not settings.sandbox:
        return Inventory(settings.folder)
    from unearned.checks.isolation.sandbox.sharing import inventory_of

    return inventory_of(settings.folder)


def _sandbox(inventory: Inventory, base: str) -> Place:
    from unearned.checks.isolation.sandbox.sandbox import Sandbox

    return Sandbox(inventory, base)


@contextmanager
def explaining_errors(folder: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        where = f" ({error.filename:.200})" if isinstance(error.filename, str) else ""
        raise UnearnedError(
            f"cannot keep a private copy of {os.path.abspath(folder)}: {error.strerror}"
            f"{where}. Mend that, or move out what the step does not need"
        ) from None
    except subprocess.SubprocessError:
        raise UnearnedError(
            "the kernel refused a mount namespace that it had allowed before. Run again. Outside "
            f"the sandbox, you can set {VARIABLE}={COPY} to do without one"
        ) from None


@contextmanager
def open_trees(
    settings: StepSettings, progress: Progress, why_copy: str = "", decoy: Place | None = None
) -> Iterator[Trees]:
    """With `why_copy`, the checkout's own path is not tried."""
    way = chosen_way()
    with explaining_errors(settings.folder), ExitStack() as stack:
        progress("listing the files")
        inventory = _inventory(settings)
        scratch = stack.enter_context(scratch_folder(inventory, settings.jobs))
        leftovers = stack.enter_context(ExitStack())  # ended after the supervisor's children
        supervisor = stack.enter_context(Supervisor())
        if not (
            settings.sandbox or way == COPY or why_copy or can_mount(str(scratch), inventory.root)
        ):
            why_copy = _NO_NAMESPACE
        if why_copy and way == OWN_PATH:
            raise UnearnedError(
                f"the step cannot run at the checkout's own path, because {why_copy}. Unset "
                f"{VARIABLE} to run it in a copy at another path"
            )
        progress(f"copying {len(inventory.paths):,} files")
        trees, places = [], []
        for number in range(settings.jobs):
            base = f"{scratch}/copy-{number}/work"
            Path(base).mkdir(parents=True)
            if settings.sandbox:
                places.append(_sandbox(inventory, base))
            elif why_copy or way == COPY:
                places.append(_other_path(inventory, base, settings, decoy))
            else:
                places.append(OwnPath(inventory, base))
            trees.append(Tree(Copy(inventory, base, places[-1]), places[-1], settings, supervisor))
            leftovers.callback(trees[-1].end_leftovers)
        yield Trees(trees, places[0], why_copy)


def leave_own_path_if_it_is_the_cause(
    trees: Trees, settings: StepSettings, red: Run, run_in: Callable[[Tree], Run]
) -> None:
    """Raises `NeedsTheCopy` if a step that was red passes there, as one with `sudo` does.

    Most red steps are just red, and the copy protects the checkout less. So one that writes is
    first tried with our tree as a decoy over the checkout, and is let out only if it spares that.
    """
    if trees.place.name != OWN_PATH or chosen_way():
        return
    reason = "it fails in a mount namespace, as a step with sudo does"

    def trial(decoy: Place | None) -> Run:
        with open_trees(settings._replace(jobs=1), lambda _: None, reason, decoy) as copies:
            return run_in(copies.each[0])

    try:
        if red.changed_anything:
            trial(trees.place)
            if trees.each[0].restore().paths:
                return
        passed = trial(None).passed
    except CheckoutChanged:
        raise
    except UnearnedError:  # as when there is no room for a second copy
        return
    if passed:
        raise NeedsTheCopy(reason)
