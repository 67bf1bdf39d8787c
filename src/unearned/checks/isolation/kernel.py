"""The calls to Linux that Python has no function for.

They run between fork and exec, where another thread's lock may be held. So `libc` is asked for
before the fork, and nothing here imports a module after it.
"""

import os
import sys
from functools import cache
from typing import Any

# From <linux/sched.h> and <linux/mount.h>. They are the same on every processor.
NEW_MOUNTS, NEW_NAME, NEW_IPC = 0x20000, 0x4000000, 0x8000000
NEW_PROCESSES, NEW_NETWORK, _NEW_USERS = 0x20000000, 0x40000000, 0x10000000
BIND, RECURSIVE, PRIVATE = 0x1000, 0x4000, 0x40000


@cache
def libc() -> Any:
    import ctypes

    library = ctypes.CDLL(None, use_errno=True)
    library.mount.argtypes = [*[ctypes.c_char_p] * 3, ctypes.c_ulong, ctypes.c_char_p]
    library.prctl.argtypes = [ctypes.c_int, *[ctypes.c_ulong] * 4]
    number = ctypes.c_long
    library.syscall.argtypes = [number, number, ctypes.c_char_p, number, ctypes.c_char_p, number]
    return library


def require(result: int, what: str) -> None:
    if result != 0:
        number = sys.modules["ctypes"].get_errno()
        raise OSError(number, os.strerror(number), what)


def unshare(kinds: int) -> None:
    """Without the right to, it takes a user namespace too. The ids stay, and no right is gained."""
    user, group = os.geteuid(), os.getegid()
    if libc().unshare(kinds) == 0:
        return
    require(libc().unshare(kinds | _NEW_USERS), "a user namespace")
    maps = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
    for name, text in maps.items():
        descriptor = os.open(f"/proc/self/{name}", os.O_WRONLY)
        os.write(descriptor, text.encode())
        os.close(descriptor)


def mount(source: str, target: str, flags: int = 0, kind: str = "", options: str = "") -> None:
    words = map(os.fsencode, (source, target, kind))
    result = libc().mount(*words, flags, os.fsencode(options))
    require(result, f"{'an overlay' if kind == 'overlay' else 'a mount'} on {target}")
