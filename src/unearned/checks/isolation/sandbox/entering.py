"""What a new process does, between fork and exec, to come into the sandbox.

Three processes result. The first only waits, since a process cannot itself move into a new
namespace of processes. The second is number 1 there: when it ends, the kernel ends all the others.
The third becomes the step.
"""

import errno
import os
import signal
import struct
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple, NoReturn

from unearned.checks.isolation import kernel

# From <linux/prctl.h>, <linux/mount.h>, <linux/sockios.h> and <linux/capability.h>.
_SIGNAL_AT_PARENTS_DEATH, _DUMPABLE, _DROP_RIGHT, _NO_NEW_RIGHTS = 1, 4, 24, 38
_MOUNT_SETATTR, _HERE, _WITH_THOSE_BELOW, _READ_ONLY = 442, -100, 0x8000, 1
# Root still owns every file, changes its ids, signals its children and listens on any port.
_RIGHTS_KEPT = (0, 1, 3, 4, 5, 6, 7, 10)
USUAL_SIGNALS = range(1, 32)
_DEVICES = ("null", "zero", "full", "random", "urandom", "tty")
_DEVICE_LINKS = {"fd": "/proc/self/fd", "ptmx": "pts/ptmx"} | {
    name: f"/proc/self/fd/{number}" for number, name in enumerate(("stdin", "stdout", "stderr"))
}


class Mount(NamedTuple):
    """With no sources it is an empty folder, and with no `upper` a bind of the one source."""

    target: str
    sources: Sequence[str] = ()  # an overlay's lower folders, the highest first
    upper: str = ""  # where an overlay's writes go. Its work folder has `.work` after that name
    is_optional: bool = False  # a layer may fail and stay read-only, and a cover may find nothing
    is_writable: bool = True


class Walls(NamedTuple):
    store: str  # a relative source or `upper` lies in it
    mounts: Sequence[Mount]  # in the order in which they are made
    make_network: Callable[[], None] | None  # in a namespace. With `None` it has the machine's
    alias: tuple[str, str] = ("", "")  # the tree's path, and a second one for it if any


def _control(option: int, value: int) -> int:
    return int(kernel.libc().prctl(option, value, 0, 0, 0))


def _set_read_only(path: str, is_on: bool, flags: int = 0) -> None:
    change = struct.pack("4Q", _READ_ONLY * is_on, _READ_ONLY * (not is_on), 0, 0)
    call = kernel.libc().syscall
    result = call(_MOUNT_SETATTR, _HERE, os.fsencode(path), flags, change, len(change))
    kernel.require(result, "a read-only machine")


def _held(path: str) -> str:
    """A name that leads there even once the path is covered, and has no comma or colon in it."""
    return f"/proc/self/fd/{os.open(path, os.O_PATH)}"


def _without_overlap(folder: str) -> str:
    """An overlay may not write into its own lower folder. So this one is seen through another."""
    kernel.mount("tmpfs", "view", kind="tmpfs")
    kernel.mount("overlay", "view", kind="overlay", options=f"lowerdir={_held(folder)}:view")
    return _held("view")


def _lay(mount: Mount, sources: Sequence[str]) -> None:
    if mount.upper:
        folders = f"lowerdir={':'.join(sources)},upperdir={mount.upper},workdir={mount.upper}.work"
        # Without `volatile`, the end of each run would wait until the whole disk was synced.
        options = f"{folders},userxattr,index=off,volatile"
        kernel.mount("overlay", mount.target, kind="overlay", options=options)
    elif sources:
        kernel.mount(sources[0], mount.target, kernel.BIND)
    else:
        kernel.mount("tmpfs", mount.target, kind="tmpfs", options="mode=700")


def _replace_devices() -> None:
    """A read-only mount does not stop a write to a disk's device."""
    devices = {name: _held(f"/dev/{name}") for name in _DEVICES if os.path.exists(f"/dev/{name}")}
    memory = _held("/dev/shm") if os.path.isdir("/dev/shm") else None
    kernel.mount("tmpfs", "/dev", kind="tmpfs", options="mode=755")
    for name, source in devices.items():
        os.close(os.open(f"/dev/{name}", os.O_CREAT))
        kernel.mount(source, f"/dev/{name}", kernel.BIND)
    for name, target in _DEVICE_LINKS.items():
        os.symlink(target, f"/dev/{name}")
    if memory:
        os.mkdir("/dev/shm")
        kernel.mount(memory, "/dev/shm", kernel.BIND | kernel.RECURSIVE)
    os.mkdir("/dev/pts")
    kernel.mount("devpts", "/dev/pts", kind="devpts", options="newinstance,ptmxmode=666")


def _replace_processes() -> None:
    kernel.mount("proc", "/proc", kind="proc")
    if os.geteuid() == 0:  # root needs no other right to change the kernel's settings
        for path in filter(os.path.exists, ("/proc/sys", "/proc/sysrq-trigger", "/proc/irq")):
            kernel.mount(path, path, kernel.BIND)
            _set_read_only(path, True)


def _build(walls: Walls) -> None:
    kernel.mount("", "/", kernel.RECURSIVE | kernel.PRIVATE)
    os.chdir(walls.store)
    held: dict[str, str] = {}
    for mount in walls.mounts:
        for source in filter(os.path.isabs, mount.sources - held.keys()):
            holds_the_store = mount.upper and walls.store.startswith(f"{source}/")
            with suppress(FileNotFoundError):
                held[source] = _without_overlap(source) if holds_the_store else _held(source)
    _replace_devices()
    writable = []
    for mount in walls.mounts:
        try:
            if not mount.is_optional:
                os.makedirs(mount.target, exist_ok=True)  # in an empty folder of our own
            _lay(mount, [held.get(source, source) for source in mount.sources])
            if mount.is_writable:
                writable.append(_held(mount.target))
        except OSError as error:
            # What should be hidden may stay uncovered only if no step can come to it either.
            is_harmless = mount.upper or error.errno in (errno.ENOENT, errno.EACCES)
            if not (mount.is_optional and is_harmless):
                raise
    _set_read_only("/", True, _WITH_THOSE_BELOW)
    for path in writable:
        with suppress(OSError):  # a bind of what was read-only before stays so
            _set_read_only(path, False)
    if all(walls.alias):
        os.makedirs(walls.alias[1], exist_ok=True)
        kernel.mount(*walls.alias, kernel.BIND | kernel.RECURSIVE)
    _replace_processes()


def _wait_for(child: int) -> NoReturn:
    """It reaps the orphans too, and exits as a shell would."""
    os.closerange(0, os.sysconf("SC_OPEN_MAX"))  # our own parent waits for a pipe to close
    while True:
        ended, status = os.wait()
        if ended == child:
            code = os.waitstatus_to_exitcode(status)
            os._exit(code if code >= 0 else 128 - code)


def _go_on_in_a_child() -> None:
    _control(_SIGNAL_AT_PARENTS_DEATH, signal.SIGKILL)
    if child := os.fork():
        _wait_for(child)


def enter(walls: Walls, folder: str) -> None:
    # A step's `kill 0` reaches the two that wait, which have the handlers of this program.
    blocked = signal.pthread_sigmask(signal.SIG_BLOCK, USUAL_SIGNALS)
    kinds = kernel.NEW_MOUNTS | kernel.NEW_PROCESSES | kernel.NEW_IPC | kernel.NEW_NAME
    kernel.unshare(kinds | kernel.NEW_NETWORK if walls.make_network else kinds)
    _go_on_in_a_child()
    _build(walls)
    if walls.make_network:
        walls.make_network()
    os.chdir(folder)
    _control(_DUMPABLE, 0)  # or /proc/1/environ would show the variables that were taken away
    _go_on_in_a_child()
    for right in range(64):
        if right not in _RIGHTS_KEPT:
            _control(_DROP_RIGHT, right)
    _control(_NO_NEW_RIGHTS, 1)
    signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
