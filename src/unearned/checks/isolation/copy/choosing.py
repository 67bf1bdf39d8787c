"""What a copy leaves out: what a fresh runner would lack, and folders too large to copy."""

import os
from collections.abc import Iterator
from contextlib import suppress
from glob import escape, glob

from unearned.checks.isolation.copy.inventory import DEPENDENCY_NAMES, Inventory, walk
from unearned.errors import UnearnedError
from unearned.system import git, secrets
from unearned.system.paths import work_tree_of

# Smaller ones are copied all the same, since a folder with a layer on it cannot be removed.
MOST_FILES, _MOST_BYTES = 10_000, 500 << 20
# Where git ignores these, a package manager has installed them.
_INSTALLED = DEPENDENCY_NAMES | {"vendor", ".bundle", ".pnp.cjs", ".pnp.loader.mjs", ".pixi"}
_MOST_FILES_WITH_SECRETS = 200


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
