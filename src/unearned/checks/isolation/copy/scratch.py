"""Finds a place for the copies, and sees that they will fit before any is made."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from unearned.checks.isolation.copy.choosing import inventory_of
from unearned.checks.isolation.copy.inventory import SKIPPED_NAMES, Inventory
from unearned.checks.isolation.sandbox.user_files import learn_secrets
from unearned.errors import UnearnedError
from unearned.system.paths import removed_afterwards
from unearned.system.progress import Progress

_ROOM_FOR_OUTPUT = 1.1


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


def _scratch_folder(inventory: Inventory, copies: int) -> AbstractContextManager[Path]:
    folder = _temporary_folder(inventory)
    needed, free = int(inventory.size * copies * _ROOM_FOR_OUTPUT), shutil.disk_usage(folder).free
    if needed > free:
        raise UnearnedError(
            f"copying {inventory.root} needs {needed >> 20:,} MB, and {folder} has {free >> 20:,} "
            "MB free. Set TMPDIR to a larger disk, or move out what the step does not need"
        )
    return removed_afterwards(Path(tempfile.mkdtemp(prefix="unearned-", dir=folder)))


@contextmanager
def _explaining_errors(folder: str) -> Iterator[None]:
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
            "the kernel refused a namespace that it had allowed before. Run again"
        ) from None


@contextmanager
def open_scratch(
    folder: str, is_fresh: bool, has_layers: bool, copies: int, progress: Progress
) -> Iterator[tuple[Inventory, list[str]]]:
    """What is to be copied, and an empty folder for each copy."""
    with _explaining_errors(folder):
        progress("listing the files")
        learn_secrets(folder)
        inventory = inventory_of(folder, is_fresh, has_layers)
        with _scratch_folder(inventory, copies) as scratch:
            bases = [f"{scratch}/copy-{number}/work" for number in range(copies)]
            for base in bases:
                os.makedirs(base)
            progress(f"copying {len(inventory.paths):,} files")
            yield inventory, bases
