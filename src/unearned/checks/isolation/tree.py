"""Runs a step in a copy, after some edits and with some program broken, and restores the copy."""

import os
import shutil
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from hashlib import file_digest
from pathlib import Path
from time import monotonic
from typing import NamedTuple

from unearned.checks.isolation import leftovers
from unearned.checks.isolation.copy import python_hook
from unearned.checks.isolation.copy.files import Changes, Copy
from unearned.checks.isolation.copy.inventory import Inventory
from unearned.checks.isolation.copy.python_installs import find_installs
from unearned.checks.isolation.output import repeatable
from unearned.checks.isolation.programs import Call, Programs
from unearned.checks.model.attempt import Attempt, AttemptOutcome
from unearned.checks.model.settings import StepSettings, shell_argv
from unearned.errors import UnearnedError
from unearned.system import ci
from unearned.system.paths import is_within, remove_tree
from unearned.system.processes import Reader, Supervisor
from unearned.system.shell.syntax import shell_words

# An edit is a shell line, or `COMMIT`, which commits what the edits before it changed.
Edit = str | None
COMMIT: Edit = None

_EDIT_SECONDS = 600
_STRAGGLER_SECONDS = 0.5
# A git hook sets these, and they would lead git from the copy back to the real repository.
_GIT_VARIABLES = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
)
# The last commit's author, date and message are used again, so that the new one is the same on
# each run, and so that a check of messages finds nothing new.
_COMMIT = """\
git update-index --add --remove --replace -z --stdin <"$UNEARNED_PROBE/paths"
date=$(git log -1 --format=%cI 2>/dev/null) || exit 0
GIT_COMMITTER_DATE=$date git -c user.name=unearned -c user.email=unearned@example.invalid \\
  -c core.hooksPath=/dev/null -c commit.gpgSign=false -c gc.auto=0 -c maintenance.auto=false \\
  commit --quiet --allow-empty --allow-empty-message -C HEAD
"""


class Scenario(NamedTuple):
    edits: tuple[Edit, ...] = ()
    missing: str = ""  # a program
    killed: str = ""  # a program
    unset: str = ""  # a variable
    logged: bool = False  # whether its programs are wanted
    defect_files: tuple[str, ...] = ()  # where the defect lies after the edits
    step_runs: int = 1  # an edit may run the step too
    again: bool = False  # an earlier run of the same scenario does not stand for this one


class Run(NamedTuple):
    """Its paths are relative to the work tree, and leave out dependencies and git's own files."""

    attempt: Attempt
    seconds: float
    calls: Sequence[Call]
    read: Sequence[str]
    written: Sequence[str]  # by the edits or the step
    read_git: bool
    kept_defect: bool  # the step left the defect's files as they were
    kept_tree: bool
    left_processes: bool

    @property
    def passed(self) -> bool:
        return self.attempt.outcome is AttemptOutcome.PASSED


class EditFailed(UnearnedError):
    pass


def _outcome(exit_code: int | None) -> AttemptOutcome:
    """CI shows red for any exit code but 0, so 127 and a signal are answers too."""
    if exit_code is None:
        return AttemptOutcome.TIMEOUT
    return AttemptOutcome.REJECTED if exit_code else AttemptOutcome.PASSED


def _ignore(_: bytes) -> None:
    pass


class Tree:
    """One copy, with the scratch files of its runs. It serves one run at a time."""

    def __init__(
        self, inventory: Inventory, settings: StepSettings, home: Path, supervisor: Supervisor
    ) -> None:
        self.inventory, self._settings = inventory, settings
        self.home, self._supervisor = home, supervisor
        self._copy = Copy(inventory, str(home / "work"))
        self.root = self._copy.root
        self.folder = os.path.normpath(os.path.join(self.root, inventory.inner))
        self._hook, self._temporary = home / "python", home / "tmp"
        self._hook.mkdir()
        shutil.copyfile(python_hook.__file__, self._hook / "sitecustomize.py")
        variables = {**os.environ, **settings.env}
        path = variables.get("PATH", os.defpath).split(os.pathsep)
        named = map(os.path.dirname, shell_words(settings.step))
        self.installs = find_installs(inventory.root, [*path, *named])
        self._variables = self._variables_in_copy(variables)
        path = self._variables["PATH"].split(os.pathsep)
        self._programs = Programs(home, shell_argv(None, "")[0], path, self._hook)
        self._virtualenv_bins = [f"{each}/bin" for each in inventory.virtualenvs]
        self._node_bins = [each for each in inventory.paths if each.endswith("node_modules/.bin")]

    def relocated(self, text: str) -> str:
        return self._copy.relocation.in_text(text)

    def _variables_in_copy(self, variables: Mapping[str, str]) -> dict[str, str]:
        moved = {n: self.relocated(v) for n, v in variables.items() if n not in _GIT_VARIABLES}
        moved.setdefault("PATH", os.defpath)
        python_path = filter(None, (str(self._hook), moved.get("PYTHONPATH")))
        if self.installs.editable:  # in case some Python imports the checkout after all
            moved["PYTHONDONTWRITEBYTECODE"] = "1"
        if "CARGO_TARGET_DIR" in moved:  # it goes by times, and a restored file's is an old one
            moved["CARGO_TARGET_DIR"] = str(self._temporary / "cargo")
        return moved | {
            "PWD": self.folder,
            "TMPDIR": str(self._temporary),
            "GIT_CEILING_DIRECTORIES": self._copy.base,
            "PYTHONPATH": os.pathsep.join(python_path),
            "UNEARNED_ORIGINAL": self.inventory.root,
            "UNEARNED_COPY": self.root,
            leftovers.MARK: str(self.home),
        }

    def _fresh_variables(self) -> dict[str, str]:
        """With no file of an earlier run behind any of them."""
        remove_tree(self._temporary)
        self._temporary.mkdir()
        return self._variables | ci.stand_ins(str(self._temporary), ci.JOB_FILES)

    def own_files(self, paths: Iterable[str]) -> list[str]:
        """Those of the project itself, relative to the work tree."""
        inventory, prefix = self.inventory, self.inventory.top + "/"
        return [
            path.removeprefix(prefix)
            for path in paths
            if path.startswith(prefix)
            and not inventory.is_dependency(path)
            and not inventory.is_git_data(path)
        ]

    def _is_plain_file(self, path: str) -> bool:
        """Not a link, and not reached through one."""
        target = f"{self.root}/{path}"
        return os.path.isfile(target) and os.path.realpath(target) == target

    def own_plain_files(self) -> list[str]:
        return self.own_files(self._copy.regular_files())

    def answer_to(self, line: str) -> str | None:
        """What a line that changes nothing prints, unless it fails."""
        chunks: list[bytes] = []
        quiet = f"exec 2>/dev/null\n{line}"
        attempt, _ = self._execute(
            quiet, None, self._fresh_variables(), _EDIT_SECONDS, chunks.append
        )
        return os.fsdecode(b"".join(chunks)) if attempt.outcome is AttemptOutcome.PASSED else None

    def _digest(self, path: str) -> object:
        target = Path(self.root, path)
        if not target.is_file() or not os.access(target, os.R_OK):
            return os.readlink(target) if target.is_symlink() else target.exists()
        before = target.stat()
        with target.open("rb") as stream:
            digest = file_digest(stream, "sha256").digest()
        if self._is_plain_file(path):  # this read must not be taken for the step's
            os.utime(target, ns=(before.st_atime_ns, before.st_mtime_ns))
        return before.st_mode, digest

    def _execute(
        self,
        text: str,
        shell: str | None,
        variables: Mapping[str, str],
        timeout: float,
        reader: Reader = _ignore,
        straggler_seconds: float = 0,
    ) -> tuple[Attempt, bool]:
        """Also says whether it left a process running."""
        script = self.home / "step"
        script.write_bytes(os.fsencode(self.relocated(text)) + b"\n")
        argv = shell_argv(shell, str(script))
        child = self._supervisor.start(argv, self.folder, environment=variables)
        ending = child.communicate(reader, timeout)
        code = child.exit_code if ending == "exited" else None
        left = bool(straggler_seconds) and leftovers.outlive(str(self.home), straggler_seconds)
        self._supervisor.end(child)
        leftovers.end_all(str(self.home))
        names = {
            self.root: "{copy}",
            str(self._temporary): "{tmp}",
            str(script): "{step}",
            str(self.home): "{scratch}",
            self.home.parent.name: "{scratch}",
        }
        return Attempt(_outcome(code), code, repeatable(child.tail, names)), left

    def _list_paths_to_commit(self) -> None:
        changes = self._copy.changes()
        nested = [
            os.path.dirname(each) for each in self.inventory.git_folders if each.endswith("/.git")
        ]
        paths = self.own_files(
            path
            for path in (*changes.gone, *changes.changed, *changes.created)
            if not any(is_within(path, each) for each in nested if each != self.inventory.top)
        )
        files = (path for path in paths if not Path(self.root, path).is_dir())
        listed = (os.path.relpath(path, self.inventory.inner) + "\0" for path in files)
        (self.home / "paths").write_bytes(os.fsencode("".join(listed)))

    def _apply(self, edits: Iterable[Edit]) -> None:
        for edit in edits:
            if edit is None:
                self._list_paths_to_commit()
            timeout = self._settings.timeout or _EDIT_SECONDS
            attempt, _ = self._execute(edit or _COMMIT, None, self._fresh_variables(), timeout)
            named = f"`{edit}`" if edit else "the commit"
            if not os.path.isdir(self.folder):
                raise EditFailed(f"{named} removed the folder that the step runs in")
            if attempt.outcome is not AttemptOutcome.PASSED:
                how = f"exited {attempt.exit_code}" if attempt.answered else "timed out"
                raise EditFailed(f"{named} {how} in the copy\n{attempt.output}".rstrip())

    def _restore(self) -> Changes:
        with self._supervisor.lock:  # so that nothing is written once the clean-up has begun
            self._supervisor.require_running()
            changes = self._copy.changes()
            self._copy.restore(changes)
        return changes

    def _apply_or_restore(self, edits: Iterable[Edit]) -> None:
        try:
            self._apply(edits)
        except EditFailed:
            self._restore()
            raise

    def files_changed_by(self, line: str) -> tuple[list[str], list[str]]:
        """In content or mode, the project's first, and those that it removed. All are relative."""
        self._apply_or_restore([line])
        changes = self._copy.changes()
        touched = (*changes.changed, *changes.created, *changes.gone)
        paths = [os.path.relpath(path, self.inventory.top) for path in touched]
        after = [(path, self._digest(path), Path(self.root, path).is_dir()) for path in paths]
        self._restore()
        own = set(self.own_files(touched))
        changed = [
            (path not in own, is_folder, path)
            for path, digest, is_folder in after
            if self._digest(path) != digest
        ]
        self._restore()
        return [path for *_, path in sorted(changed)], self.own_files(changes.gone)

    def _in_copy(self, paths: Iterable[str]) -> list[Path]:
        folders = (Path(self._copy.base, path) for path in paths)
        return [each for each in folders if each.is_dir() and each.resolve() == each]

    def has_program(self, name: str) -> bool:
        in_tree = self._in_copy([*self._virtualenv_bins, *self._node_bins])
        folders = os.pathsep.join([self._variables["PATH"], *map(str, in_tree)])
        return shutil.which(name, path=folders) is not None

    def _search_path(self, scenario: Scenario) -> AbstractContextManager[str]:
        # The wrappers also put the Python hook back, if the step sets `PYTHONPATH` itself.
        if not (scenario.logged or scenario.missing or scenario.killed or self.installs.editable):
            return nullcontext(self._variables["PATH"])
        virtualenv_bins = self._in_copy(self._virtualenv_bins)
        node_bins = self._in_copy(self._node_bins)
        return self._programs.watching(
            virtualenv_bins, node_bins, scenario.missing, scenario.killed
        )

    def run(self, scenario: Scenario, timeout: float, reader: Reader = _ignore) -> Run:
        self._apply_or_restore(scenario.edits)
        defect = list(map(self._digest, scenario.defect_files))
        variables = self._fresh_variables()
        variables.pop(scenario.unset, None)
        if scenario.missing:  # npx would otherwise download it
            variables |= {"npm_config_offline": "true", "npm_config_yes": "false"}
        wait = _STRAGGLER_SECONDS if scenario.logged and not scenario.edits else 0
        step, shell = self._settings.step, self._settings.shell
        with self._search_path(scenario) as path:
            began = monotonic()
            attempt, left = self._execute(
                step, shell, variables | {"PATH": path}, timeout, reader, wait
            )
            seconds = monotonic() - began
        kept_defect = defect == list(map(self._digest, scenario.defect_files))
        was_empty = len(self.inventory.paths) == 1  # the folder itself
        kept_tree = os.path.isdir(self.folder) and (was_empty or bool(os.listdir(self.root)))
        changes = self._restore()
        read_git = any(
            path.endswith("/index") and self.inventory.is_git_data(path) for path in changes.read
        )
        return Run(
            attempt=attempt,
            seconds=seconds,
            calls=self._programs.calls() if scenario.logged else (),
            read=self.own_files(changes.read),
            written=self.own_files((*changes.changed, *changes.created)),
            read_git=read_git,
            kept_defect=kept_defect,
            kept_tree=kept_tree,
            left_processes=left,
        )
