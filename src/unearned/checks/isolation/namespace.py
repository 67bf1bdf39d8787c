"""Mounts the private tree over the checkout, for one process and those that it starts."""

import os
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import Any

from unearned.checks.isolation.copy.inventory import Inventory
from unearned.checks.model.result import OWN_PATH
from unearned.system.paths import is_within

# From <linux/sched.h> and <linux/mount.h>. They are the same on every processor.
_NEW_MOUNTS, _NEW_USERS = 0x20000, 0x10000000
_BIND, _RECURSIVE, _SLAVE = 0x1000, 0x4000, 0x80000

Mounts = Sequence[tuple[bytes, bytes]]  # each folder, and the path that it covers


@cache
def _libc() -> Any:
    import ctypes

    libc = ctypes.CDLL(None)
    libc.mount.argtypes = [*[ctypes.c_char_p] * 3, ctypes.c_ulong, ctypes.c_void_p]
    return libc


def _require(result: int) -> None:
    if result != 0:
        raise OSError("the kernel refused")


def _become_own_user(libc: Any) -> None:
    """In a user namespace anybody may mount. The ids stay, and the step gains no rights."""
    user, group = os.geteuid(), os.getegid()
    _require(libc.unshare(_NEW_USERS | _NEW_MOUNTS))
    maps = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
    for name, text in maps.items():
        descriptor = os.open(f"/proc/self/{name}", os.O_WRONLY)
        os.write(descriptor, text.encode())
        os.close(descriptor)


def _enter(libc: Any, mounts: Mounts, folder: str) -> None:
    """It runs between fork and exec, where another thread's lock may be held: so no imports."""
    if libc.unshare(_NEW_MOUNTS) != 0:
        _become_own_user(libc)
    # Otherwise our mounts would spread to the machine, and hide the checkout from its owner.
    _require(libc.mount(None, b"/", None, _RECURSIVE | _SLAVE, None))
    for source, target in mounts:
        _require(libc.mount(source, target, None, _BIND, None))
    os.chdir(folder)


def can_mount(folder: str, over: str) -> bool:
    """It tries every step, since on Ubuntu 24.04 the first succeeds and the next is denied."""
    if sys.platform != "linux":
        return False
    try:
        enter = partial(_enter, _libc(), [(os.fsencode(folder), os.fsencode(over))], "/")
        return subprocess.run(["/bin/sh", "-c", ":"], preexec_fn=enter, env={}).returncode == 0
    except (ImportError, OSError, subprocess.SubprocessError):
        return False


class OwnPath:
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

    def rewrites(self, path: str, size: int) -> bool:
        return False

    def in_file(self, path: str, content: bytes) -> bytes:
        return content

    def in_text(self, text: str) -> str:
        return text

    def in_variables(self, variables: Mapping[str, str]) -> dict[str, str]:
        return dict(variables)

    def entrance(self, folder: str) -> Callable[[], None]:
        mounts = [
            (os.fsencode(f"{self._base}/{place}"), os.fsencode(original))
            for original, place in self._covered.items()
        ]
        return partial(_enter, _libc(), mounts, folder)
