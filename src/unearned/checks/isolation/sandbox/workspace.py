"""The tree and the machine of one job. Unlike a probe's runs, its set-up steps leave their mark."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple, TypeVar

from unearned.checks.isolation.copy.files import Changes, Copy
from unearned.checks.isolation.copy.inventory import DEPENDENCY_NAMES, Inventory, is_cache
from unearned.checks.isolation.copy.scratch import can_be_shared, open_scratch
from unearned.checks.isolation.launcher import discard
from unearned.checks.isolation.sandbox.sandbox import Sandbox
from unearned.checks.isolation.scenario import Run, Scenario
from unearned.checks.isolation.tree import Tree, Trees
from unearned.checks.model.settings import StepSettings
from unearned.system.paths import is_plain_folder, is_within
from unearned.system.processes import Reader, Supervisor
from unearned.system.progress import Progress

T = TypeVar("T")


class Keep(Enum):
    """What stays of a run's changes to the tree. If any may, those to the machine stay too."""

    ALL = auto()
    ALL_IF_GREEN = auto()
    ALL_IF_CONTENT = auto()  # green, and with no wish for the network
    DEPENDENCIES = auto()
    NOTHING = auto()


class SetUp(NamedTuple):
    run: Run
    job_files: Mapping[str, str]  # what it wrote to GITHUB_ENV and the like
    created: Sequence[str] = ()  # files and folders of the project
    # To just before it, but for the caches that it filled.
    go_back: Callable[[], None] = lambda: None


def _folders_of(path: str) -> Iterator[str]:
    """Those that it lies in, and itself, from the top."""
    parts = path.split("/")
    return ("/".join(parts[:end]) for end in range(1, len(parts) + 1))


def _is_in_a_cache(path: str) -> bool:
    return any(is_cache(*os.path.split(folder)) for folder in _folders_of(path))


class Workspace:
    def __init__(
        self, inventory: Inventory, base: str, is_fresh: bool, supervisor: Supervisor
    ) -> None:
        """Raises `NoSandbox` before anything is copied."""
        inventory = inventory.twin()  # its set-up adds to it
        self.sandbox = Sandbox(inventory, base, is_fresh)
        self._copy = Copy(inventory, base, self.sandbox)
        self._inventory, self._supervisor = inventory, supervisor
        self.home = Path(base).parent  # a step can read what is put there
        self.ignored = inventory.ignored
        self._build_caches: set[str] = set()  # folders of the copy

    def has_folder(self, folder: str) -> bool:
        """Whether a step can be started there. It is named as outside the sandbox."""
        place = self._inventory.place_of(os.path.realpath(folder))
        return place is not None and is_plain_folder(f"{self._copy.base}/{place}")

    def tree(self, settings: StepSettings) -> Tree:
        """Each of its runs starts from what the set-up has left."""
        inventory = self._inventory
        inventory.inner = os.path.relpath(os.path.realpath(settings.folder), inventory.root)
        return Tree(self._copy, settings, self._supervisor)

    def trees(self, settings: StepSettings, replay_words: Sequence[str] = ()) -> Trees:
        return Trees([self.tree(settings)], self.sandbox, replay_words)

    def replace_files(self, contents: Mapping[str, bytes]) -> None:
        """For good. They are plain files, by their paths in the work tree."""
        for path, content in contents.items():
            target = Path(self._copy.root, path)
            mode = target.stat().st_mode
            target.unlink()
            target.write_bytes(content)
            target.chmod(mode)
        if contents:
            self._keep(self._copy.changes(), Keep.ALL, passed=True)

    def _mark(self) -> Callable[[], None]:
        """Gives a function that brings back this state of the job, for a check that resumes.

        No set-up step may run after that function has been called.
        """
        inventory, files, machine = self._inventory, self._copy.mark(), self.sandbox.mark()
        lists = list(inventory.virtualenvs), list(inventory.git_folders), list(inventory.shared)
        redirected = dict(inventory.redirected)

        def go_back() -> None:
            inventory.virtualenvs, inventory.git_folders, inventory.shared = map(list, lists)
            inventory.redirected = dict(redirected)
            files()
            machine()

        return go_back

    def _share_large_folders(self, created: Sequence[str], is_kept: Callable[[str], bool]) -> None:
        new = set(created)
        for path in created:
            present, is_top = f"{self._copy.base}/{path}", os.path.dirname(path) not in new
            is_likely = is_top or os.path.basename(path) in DEPENDENCY_NAMES
            if not is_likely or not is_kept(path) or self._inventory.is_git_data(path):
                continue
            is_folder = os.path.isdir(present) and not os.path.islink(present)
            if is_folder and can_be_shared(present, is_ignored=is_top):
                real = self.sandbox.new_path()
                os.rename(present, real)
                os.mkdir(present)
                self._inventory.shared.append(path)
                self.sandbox.share(path, real)

    def _is_in_a_build_cache(self, path: str) -> bool:
        return any(is_within(path, folder) for folder in self._build_caches)

    def _keep_caches(self, changes: Changes) -> None:
        """Without them, each trial would build all the dependencies anew."""
        if paths := list(filter(self._is_in_a_build_cache, changes.paths)):
            self._share_large_folders(changes.created, self._is_in_a_build_cache)
            self._copy.keep(sorted(paths), self.sandbox.new_path())
        self.sandbox.keep_caches(self._build_caches)

    def _keeper(self, changes: Changes, keep: Keep, passed: bool) -> Callable[[str], bool]:
        inventory = self._inventory
        if keep is Keep.DEPENDENCIES:
            wanted = filter(inventory.is_dependency, changes.created)
            above = {folder for path in wanted for folder in _folders_of(path)}
            return lambda path: path in above or inventory.is_dependency(path)
        if passed:
            return lambda _: True
        # `npm ci` empties node_modules before it finds that it has no network.
        installed = {path for path in inventory.paths if os.path.basename(path) in DEPENDENCY_NAMES}
        return lambda path: installed.isdisjoint(_folders_of(path))

    def _keep(self, changes: Changes, keep: Keep, passed: bool) -> None:
        copy, inventory = self._copy, self._inventory
        for folder, name in map(os.path.split, changes.created):
            if name == "pyvenv.cfg" and folder != inventory.top:
                inventory.virtualenvs.append(folder)
            elif name == ".git":
                inventory.git_folders.append(f"{folder}/{name}")
        is_kept = self._keeper(changes, keep, passed)
        self._share_large_folders(changes.created, is_kept)
        paths = (path for path in copy.changes().paths if is_kept(path))
        copy.keep(sorted(p for p in paths if not _is_in_a_cache(p)), self.sandbox.new_path())
        copy.restore(copy.changes())
        self.sandbox.keep(with_dependencies=passed or keep is Keep.DEPENDENCIES)
        self.sandbox.restore()

    def set_up(
        self,
        settings: StepSettings,
        timeout: float,
        keep: Keep = Keep.ALL,
        is_logged: bool = False,
        reader: Reader = discard,
    ) -> SetUp:
        self.sandbox.is_online = settings.online
        try:
            tree = self.tree(settings)
            run = tree.run_step(Scenario(logged=is_logged), timeout, reader)
        finally:
            self.sandbox.is_online = False
        changes = self._copy.changes()
        run = tree.with_changes(run, changes)
        if keep is Keep.ALL_IF_CONTENT:
            keep = Keep.ALL if run.passed and not run.attempt.network else Keep.NOTHING
        # cargo builds again whatever is newer than its output, as a file with a defect always is.
        tagged = (os.path.dirname(p) for p in changes.created if p.endswith("/target/CACHEDIR.TAG"))
        self._build_caches.update(f for f in tagged if os.path.dirname(f) not in changes.created)
        created = [path for path in changes.created if not self._is_in_a_build_cache(path)]
        if run.passed and keep in (Keep.ALL, Keep.ALL_IF_GREEN):
            self._keep_caches(changes)
        go_back = self._mark()
        if keep is Keep.NOTHING or (keep is Keep.ALL_IF_GREEN and not run.passed):
            tree.restore(changes)
        else:
            self._keep(changes, keep, run.passed)
        return SetUp(run, tree.job_texts(), tree.own_files(created), go_back)

    def look(self, question: Callable[[], T]) -> T:
        """Calls a function that reads files, where it sees them as the next step would."""
        answer = self.sandbox.look(question)
        self._copy.restore(self._copy.changes())  # or that step would seem to have read them
        return answer

    def go_on(
        self, settings: StepSettings, scenario: Scenario, timeout: float, reader: Reader
    ) -> SetUp:
        """Runs another step within a trial. What it writes stays until that trial ends."""
        inner = self._inventory.inner
        tree = self.tree(settings)
        self._inventory.inner = inner
        return SetUp(tree.run_step(scenario, timeout, reader), tree.job_texts())


@contextmanager
def open_workspace(folder: str, progress: Progress) -> Iterator[Workspace]:
    """For a job of a workflow, which sees what a fresh runner would."""
    with (
        open_scratch(folder, True, True, 1, progress) as (inventory, (base,)),
        Supervisor() as supervisor,
    ):
        yield Workspace(inventory, base, True, supervisor)
