"""Mounts the private tree over the checkout, for one process and those that it starts."""

import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from functools import partial

from unearned.checks.isolation import kernel
from unearned.checks.isolation.copy.inventory import Inventory
from unearned.checks.isolation.place import Place
from unearned.checks.model.result import OWN_PATH
from unearned.system.paths import is_within


def _enter(mounts: Sequence[tuple[str, str]], folder: str, is_online: bool = True) -> None:
    """`mounts` has each folder, and the path that it covers."""
    kernel.unshare(kernel.NEW_MOUNTS if is_online else kernel.NEW_MOUNTS | kernel.NEW_NETWORK)
    if not is_online:
        kernel.start_loopback()
    # Otherwise our mounts would spread to the machine, and hide the checkout from its owner.
    kernel.mount("", "/", kernel.RECURSIVE | kernel.SLAVE)
    for source, target in mounts:
        kernel.mount(source, target, kernel.BIND)
    os.chdir(folder)


def can_mount(folder: str, over: str) -> bool:
    """It tries every step, since on Ubuntu 24.04 the first succeeds and the next is denied."""
    if sys.platform != "linux":
        return False
    try:
        kernel.libc()
        enter = partial(_enter, [(folder, over)], "/")
        return subprocess.run(["/bin/sh", "-c", ":"], preexec_fn=enter, env={}).returncode == 0
    except (ImportError, OSError, subprocess.SubprocessError):
        return False


class OwnPath(Place):
    """The checkout, and any git folder that it has elsewhere, are covered by their copies."""

    name = OWN_PATH

    def __init__(self, inventory: Inventory, base: str) -> None:
        self._inventory, self._base = inventory, base
        self.root = inventory.root
        self._covered = {
            original: place
            for original, place in sorted(inventory.places.items())  # a folder before its parts
            if place == inventory.top or place in inventory.git_folders
        }

    def _is_covering(self, path: str) -> bool:
        return any(is_within(path, place) for place in self._covered.values())

    def link_text(self, path: str, text: str) -> str:
        target = self._inventory.redirected.get(path)
        if target is None or (self._is_covering(path) and self._is_covering(target)):
            return text
        if self._is_covering(target):
            return self._inventory.original_of(target)
        return os.path.join(self._base, target)

    def covers(self) -> list[tuple[str, str]]:
        """Each folder of the copy, and the path that it covers."""
        return [(f"{self._base}/{place}", original) for original, place in self._covered.items()]

    def entrance(self, folder: str) -> Callable[[], None]:
        return partial(_enter, self.covers(), folder)

    def offline_entrance(self, folder: str) -> Callable[[], None]:
        return partial(_enter, self.covers(), folder, is_online=False)
