"""Plans the copies: what they leave out, where they will lie, and whether they will fit."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from glob import escape, glob
from pathlib import Path

from unearned.checks.isolation.copy.inventory import (
    DEPENDENCY_NAMES,
    SKIPPED_NAMES,
    Inventory,
    walk,
)
from unearned.checks.isolation.sandbox.user_files import learn_secrets
from unearned.errors import UnearnedError
from unearned.system import git, secrets
from unearned.system.paths import removed_afterwards, work_tree_of
from unearned.system.progress import Progress

# Smaller ones are copied all the same, since a folder with a layer on it cannot be removed.
MOST_FILES, _MOST_BYTES = 10_000, 500 << 20
# Where git ignores these, a package manager has installed them.
_INSTALLED = DEPENDENCY_NAMES | {"vendor", ".bundle", ".pnp.cjs", ".pnp.loader.mjs", ".pixi"}
_MOST_FILES_WITH_SECRETS = 200
_ROOM_FOR_OUTPUT = 1.1


def _is_large(folder: str) -> bool:
    size = 0
    for count, (_, status) in enumerate(walk(folder, "")):
        size += status.st_size
        if count > MOST_FILES or size > _MOST_BYTES:
            return True
    return False


def can_be_shared(folder: str, is_ignored: bool) -> bool:
    """A virtualenv's programs must be in the copy, where they can be watched."""
    if os.path.basename(folder) in DEPENDENCY_NAMES:
        return _is_large(folder)
    marks = (f"{escape(folder)}/{inner}pyvenv.cfg" for inner in ("", "*/"))
    return is_ignored and not any(glob(m, include_hidden=True) for m in marks) and _is_large(folder)


def _is_installed(path: str) -> bool:
    return os.path.basename(path) in _INSTALLED or os.path.isfile(f"{path}/pyvenv.cfg")


def _not_installed(ignored: str) -> list[str]:
    """All of an ignored path, or as in `.tox` what it holds beside its virtualenvs."""
    if _is_installed(ignored):
        return []
    inner = [] if os.path.islink(ignored) else glob(f"{escape(ignored)}/*", include_hidden=True)
    others = [path for path in inner if not _is_installed(path)]
    return others if len(others) < len(inner) else [ignored]


def _with_submodules(root: str) -> Iterator[str]:
    yield root
    if os.path.exists(f"{root}/.gitmodules"):
        for entry in git.listed_files(root, "--stage"):
            folder = os.path.join(root, entry.partition("\t")[2])
            if entry.startswith("160000") and git.is_in_git(folder):
                yield from _with_submodules(folder)


def _not_on_a_runner(root: str) -> tuple[set[str], set[str]]:
    """What git ignores, and the repositories within this one that it does not track."""
    ignored, nested = set[str](), set[str]()
    for top in _with_submodules(root):
        ignored.update(git.ignored_paths(top))
        untracked = git.listed_files(top, "--others", "--exclude-standard")
        nested.update(os.path.join(top, name[:-1]) for name in untracked if name.endswith("/"))
    return ignored, nested


def inventory_of(folder: str, is_fresh: bool, has_layers: bool) -> Inventory:
    """If it `is_fresh`, it has only what a runner would, and the installed dependencies."""
    root, ignored, left_out = work_tree_of(folder), set[str](), set[str]()
    if git.is_in_git(root) and is_fresh:
        ignored, nested = _not_on_a_runner(root)
        left_out = nested.union(*map(_not_installed, ignored))
    elif git.is_in_git(root):
        with suppress(UnearnedError):  # a probe can do without git
            ignored = set(git.ignored_paths(root))
        # The step has these, and may print what they hold.
        by_name = sorted(ignored, key=lambda path: "env" not in os.path.basename(path))
        secrets.learn_files(by_name[:_MOST_FILES_WITH_SECRETS])

    def is_shared(inner: str) -> bool:
        return has_layers and can_be_shared(inner, inner in ignored and not is_fresh)

    inventory = Inventory(folder, is_shared, left_out)
    inventory.ignored = sorted(os.path.relpath(path, root) for path in ignored - left_out)
    return inventory


def _suits(folder: str, inventory: Inventory) -> bool:
    is_skipped = any(part in SKIPPED_NAMES or part[0] == "." for part in Path(folder).parts)
    # The wrappers of programs lie there, so it must fit on `PATH` and in a line, and let them run.
    if is_skipped or re.search(r"[^\w/.+@-]", folder) or inventory.place_of(folder):
        return False
    no_exec = getattr(os, "ST_NOEXEC", 0)
    return os.access(folder, os.W_OK) and not os.statvfs(folder).f_flag & no_exec


def _temporary_folder(inventory: Inventory) -> str:
    # `tempfile` tries its choice by writing a file there, and that may be within the checkout.
    for folder in map(os.path.realpath, (os.environ.get("TMPDIR") or "/tmp", "/tmp", "/var/tmp")):
        if _suits(folder, inventory):
            return folder
    raise UnearnedError(
        f"there is no place for a copy of {inventory.root}. Set TMPDIR to a folder outside it that "
        "is not mounted noexec, and has no space, colon or hidden part in its path"
    )


def _scratch_folder(inventory: Inventory, copies: int) -> Path:
    folder = _temporary_folder(inventory)
    needed, free = int(inventory.size * copies * _ROOM_FOR_OUTPUT), shutil.disk_usage(folder).free
    if needed > free:
        raise UnearnedError(
            f"copying {inventory.root} needs {needed >> 20:,} MB, and {folder} has {free >> 20:,} "
            "MB free. Set TMPDIR to a larger disk, or move out what the step does not need"
        )
    return Path(tempfile.mkdtemp(prefix="unearned-", dir=folder))


@contextmanager
def open_scratch(
    folder: str, is_fresh: bool, has_layers: bool, copies: int, progress: Progress
) -> Iterator[tuple[Inventory, list[str]]]:
    """What is to be copied, and an empty folder for each copy."""
    try:
        progress("listing the files")
        learn_secrets(folder)
        inventory = inventory_of(folder, is_fresh, has_layers)
        with removed_afterwards(_scratch_folder(inventory, copies)) as scratch:
            bases = [f"{scratch}/copy-{number}/work" for number in range(copies)]
            for base in bases:
                os.makedirs(base)
            progress(f"copying {len(inventory.paths):,} files")
            yield inventory, bases
    except OSError as error:
        where = f" ({error.filename:.200})" if isinstance(error.filename, str) else ""
        raise UnearnedError(
            f"cannot keep a private copy of {os.path.abspath(folder)}: {error.strerror}"
            f"{where}. Mend that, or move out what the step does not need"
        ) from None
    except subprocess.SubprocessError:
        raise UnearnedError(
            "the kernel refused a namespace that it had allowed before. Run again"
        ) from None
