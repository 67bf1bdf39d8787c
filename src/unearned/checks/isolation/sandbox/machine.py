"""What this machine has that a step may write to in private, and what it must not reach."""

import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from glob import escape, glob
from pathlib import Path

from unearned.checks.isolation.sandbox.user_files import homes
from unearned.system.paths import is_plain_folder, is_within

_TEMPORARY = ("/tmp", "/var/tmp", "/dev/shm")
_NEVER_WRITABLE = re.compile(r"/(usr|run)?|/(proc|sys|dev(?!/shm))(/.*)?")
# Such as CARGO_HOME, PYENV_ROOT, UV_CACHE_DIR, npm_config_cache and GOPATH.
_NAMES_A_TOOLS_FOLDER = re.compile(r"(?i).*(_HOME|_ROOT|_DIR|CACHE|PREFIX)|GOPATH|VIRTUAL_ENV")
_NAMES_A_CACHE = re.compile(r"(?i).*CACHE(_DIR|_HOME)?")
_CACHES_AT_HOME = (".cache", ".ccache", ".gradle/caches", ".npm")
_USUAL_SOCKETS = ("/run/*", "/run/*/*", "/run/user/*/*", "/run/user/*/*/*")


def _mount_points() -> list[str]:
    lines = Path("/proc/self/mountinfo").read_bytes().splitlines()
    escaped = (line.split()[4] for line in lines)
    octal = re.compile(rb"\\([0-7]{3})")
    return [os.fsdecode(octal.sub(lambda m: bytes([int(m[1], 8)]), each)) for each in escaped]


def _is_own(folder: str) -> bool:
    return os.path.isdir(folder) and os.stat(folder).st_uid == os.geteuid()


def _around_mounts(folder: str, mount_points: list[str]) -> Iterator[str]:
    """An overlay cannot hold a mount. So a folder with one in it stays read-only itself."""
    if not any(point != folder and is_within(point, folder) for point in mount_points):
        yield folder
        return
    with suppress(OSError):
        for entry in list(os.scandir(folder)):
            if not entry.is_symlink() and _is_own(entry.path):
                yield from _around_mounts(entry.path, mount_points)


def outermost(folders: Iterable[str], is_own: Callable[[str], bool] = _is_own) -> list[str]:
    """A layer serves the folders within it, but for those below one of another user's."""

    def serves(outer: str, folder: str) -> bool:
        between = (folder[:at] for at in range(len(outer) + 1, len(folder)) if folder[at] == "/")
        return is_within(folder, outer) and all(map(is_own, between))

    found: list[str] = []
    for folder in sorted(set(folders)):
        if not any(serves(other, folder) for other in found):
            found.append(folder)
    return found


def _named_folders(pattern: re.Pattern[str]) -> list[str]:
    named = (value for name, value in os.environ.items() if pattern.fullmatch(name))
    return list(map(os.path.realpath, filter(os.path.isabs, named)))


def caches() -> list[str]:
    """The folders in which tools keep what they can make again."""
    usual = (os.path.join(home, name) for home in homes() for name in _CACHES_AT_HOME)
    return [*usual, *_named_folders(_NAMES_A_CACHE)]


def open_folders_of_others() -> list[str]:
    """Near the top of the tools' folders, as a hosted runner has them. Root has no need of them."""
    tops = map(escape, _named_folders(_NAMES_A_TOOLS_FOLDER)) if os.geteuid() else ()
    found = (
        path.rstrip("/")
        for top in tops
        for depth in range(3)
        for path in glob(f"{top}/" + "*/" * depth)
    )
    writable = (path for path in found if os.access(path, os.W_OK) and is_plain_folder(path))
    return [path for path in writable if not _is_own(path) or os.stat(path).st_gid != os.getegid()]


def writable_folders(*others: str) -> list[str]:
    """The temporary ones, the user's home and tools, and those of the others that are theirs."""
    programs = map(os.path.realpath, set(filter(os.path.isabs, os.get_exec_path())))
    named = _named_folders(_NAMES_A_TOOLS_FOLDER)
    own = [
        *homes(),
        *named,
        *map(os.path.dirname, programs),
        *others,
        os.environ.get("TMPDIR", "/tmp"),
    ]
    present = [*filter(os.path.isdir, _TEMPORARY), *filter(_is_own, set(own))]
    present += (path for path in named if os.path.isdir(path) and os.access(path, os.W_OK))
    folders = map(os.path.realpath, present)
    allowed = {folder for folder in folders if not _NEVER_WRITABLE.fullmatch(folder)}
    mount_points = _mount_points()
    return outermost(part for folder in allowed for part in _around_mounts(folder, mount_points))


def _is_socket(path: str) -> bool:
    with suppress(OSError, ValueError):
        return stat.S_ISSOCK(os.stat(path).st_mode)
    return False


def listed_sockets() -> set[str]:
    listed = re.findall(rb"(?m) (/.*)$", Path("/proc/net/unix").read_bytes())
    return set(filter(_is_socket, map(os.fsdecode, set(listed))))


def sockets() -> set[str]:
    """One that a container was handed, as Docker's often is, is not in the kernel's list."""
    usual = (path for pattern in _USUAL_SOCKETS for path in glob(pattern))
    named = (path for value in os.environ.values() for path in re.findall(r"/[^:,;]+", value))
    paths = {*listed_sockets(), *usual, *named, *_mount_points()}
    return set(map(os.path.realpath, filter(_is_socket, paths)))
