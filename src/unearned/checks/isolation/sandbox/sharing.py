"""Which folders of a tree are too large to copy, and hold nothing that a probe would change."""

import os
import subprocess
from contextlib import suppress
from glob import escape, glob

from unearned.checks.isolation.copy.inventory import DEPENDENCY_NAMES, Inventory, walk
from unearned.system.paths import work_tree_of

# Smaller ones are copied all the same, since a folder with a layer on it cannot be removed.
MOST_FILES, _MOST_BYTES = 10_000, 500 << 20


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


def inventory_of(folder: str) -> Inventory:
    root, listing = work_tree_of(folder), b""
    with suppress(OSError):  # git is not installed
        argv = ["git", "-c", "core.fsmonitor=false", "-C", root, "ls-files", "-z", "--others"]
        argv += ["--ignored", "--exclude-standard", "--directory"]
        listing = subprocess.run(argv, capture_output=True, stdin=subprocess.DEVNULL).stdout
    ignored = {os.path.join(root, path).rstrip("/") for path in os.fsdecode(listing).split("\0")}
    return Inventory(folder, lambda inner: can_be_shared(inner, inner in ignored))
