"""One copy of a checkout: made once, scanned after each run, and restored where it changed."""

import os
import shutil
import stat
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from unearned.checks.isolation.copy.inventory import Inventory, may_be_listed, walk
from unearned.checks.isolation.place import Place
from unearned.checks.isolation.scenario import CannotRestore
from unearned.system.paths import remove_tree

# Under `relatime`, a read is recorded only if the last one was long ago.
_LONG_AGO_NS = 10**18
_BUFFER_BYTES = 8192  # stated, since asking the file for its own costs system calls
# A copy has new inodes and change times. Git would read every file to see that none has changed.
_GIT_CONFIG = b"\n[core]\n\ttrustctime = false\n\tcheckStat = minimal\n\tfsmonitor = false\n"

# uv builds a project again once the change time of one of these has moved, as it does when a file
# is marked as unread. So beside a virtualenv they count as read from their first read on.
_WATCHED_BY_UV = ("/pyproject.toml", "/setup.py", "/setup.cfg")
# Mode, size, modification time and change time. A step cannot set the last of them back.
_State = tuple[int, int, int, int]


class Changes(NamedTuple):
    """What has happened to the copy. Each folder comes before what it holds."""

    read: list[str]
    changed: list[str]  # files and links, and whatever has become another kind of thing
    created: list[str]
    gone: list[str]
    touched_folders: list[str]

    @property
    def paths(self) -> list[str]:
        """All that is not as it was."""
        return [*self.changed, *self.created, *self.gone]


def _state(status: os.stat_result) -> _State:
    if stat.S_ISDIR(status.st_mode):
        return status.st_mode, 0, status.st_mtime_ns, 0
    return status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _listing(folder: str) -> list[tuple[str, os.stat_result]]:
    if not may_be_listed(folder):  # the step took that away
        os.chmod(folder, 0o700)
    # Through a descriptor, the folder's long path is looked up once and not for each file.
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with os.scandir(descriptor) as entries:
            return [(entry.name, entry.stat(follow_symlinks=False)) for entry in entries]
    finally:
        os.close(descriptor)


def records_reads(folder: str) -> bool:
    """Whether the file system there shows a read, which it does not under `noatime`."""
    trial = Path(folder, "read-trial")
    trial.write_bytes(b"text")
    os.utime(trial, ns=(_LONG_AGO_NS, _LONG_AGO_NS))
    trial.read_bytes()
    is_recorded = trial.stat().st_atime_ns != _LONG_AGO_NS
    trial.unlink()
    return is_recorded


def _fingerprint(status: os.stat_result) -> int:
    """Of a file of the checkout. Its change time is left out, since a new hard link moves that."""
    if stat.S_ISDIR(status.st_mode):
        return status.st_mode
    return hash((status.st_mode, status.st_size, status.st_mtime_ns, status.st_ino))


class Copy:
    """Paths are relative to `base`, as in the inventory. No write here goes through a link."""

    def __init__(self, inventory: Inventory, base: str, place: Place) -> None:
        self.inventory, self.base, self.place = inventory, base, place
        self.root = f"{base}/{inventory.top}"
        # Each has an empty stand-in, which may not be read either.
        self.unreadable: set[str] = set()
        self._kept: dict[str, str] = {}  # where the original lies, if a set-up step made it
        self._states: dict[str, _State] = {}
        self._originals: dict[str, int] = {}  # their fingerprints when they were first copied
        self._bring(inventory.paths, [])

    @property
    def folder(self) -> str:
        """The step's."""
        return os.path.join(self.root, self.inventory.inner)

    def _write(self, path: str, original: str, status: os.stat_result) -> None:
        target = f"{self.base}/{path}"
        if stat.S_ISLNK(status.st_mode):
            os.symlink(self.place.link_text(path, os.readlink(original)), target)
            return
        # "x" refuses to follow a link, should one be in the way.
        with open(target, "xb", _BUFFER_BYTES) as copy:
            try:
                with open(original, "rb", buffering=0) as source:
                    if self.place.rewrites(path, status.st_size):
                        copy.write(self.place.in_file(path, source.readall()))
                    else:
                        shutil.copyfileobj(source, copy)
            except PermissionError:
                self.unreadable.add(path)
            if path.endswith("/config") and self.inventory.is_git_setting(path):
                copy.write(_GIT_CONFIG)
        os.chmod(target, 0 if path in self.unreadable else stat.S_IMODE(status.st_mode))

    def _mark_unread(self, path: str, modified_ns: int) -> None:
        target = f"{self.base}/{path}"
        os.utime(target, ns=(_LONG_AGO_NS, modified_ns), follow_symlinks=False)
        self._states[path] = _state(os.lstat(target))

    def _unchanged_original(self, path: str, original: str) -> os.stat_result | None:
        """`None` if it went before it was first copied, as an editor's temporary file may."""
        try:
            status = os.lstat(original)
            if self._originals.setdefault(path, _fingerprint(status)) == _fingerprint(status):
                return status
        except (FileNotFoundError, NotADirectoryError):
            if path not in self._originals:
                return None
        raise CannotRestore(
            f"{original} changed during the probe, so its private copy cannot be put back as it "
            "was. Run the probe again when the checkout is at rest"
        )

    def _bring(self, paths: list[str], opened_folders: list[str]) -> None:
        for place in self.inventory.places.values():
            os.makedirs(os.path.dirname(f"{self.base}/{place}"), exist_ok=True)
        folders = {path: self._states[path] for path in opened_folders}
        for path in paths:
            original = self._kept.get(path) or self.inventory.original_of(path)
            is_kept = path in self._kept
            status = os.lstat(original) if is_kept else self._unchanged_original(path, original)
            if status is None:
                continue
            if stat.S_ISDIR(status.st_mode):
                os.mkdir(f"{self.base}/{path}", 0o700)
                folders[path] = _state(status)
                if not may_be_listed(original):
                    self.unreadable.add(path)
            else:
                self._write(path, original, status)
                self._mark_unread(path, status.st_mtime_ns)
        # Last, since a folder may be read-only, and filling it changes its time.
        for path, (mode, _, modified_ns, _) in sorted(folders.items(), reverse=True):
            os.chmod(f"{self.base}/{path}", 0 if path in self.unreadable else stat.S_IMODE(mode))
            self._mark_unread(path, modified_ns)

    def changed_originals(self) -> list[str]:
        """The files of the checkout that are new, gone or other than they were. Git's come last."""
        unseen = dict(self._originals)
        changed = [
            path
            for source, place in self.inventory.places.items()
            for path, status in walk(source, place, left_out=self.inventory.left_out)
            if unseen.pop(path, None) != _fingerprint(status)
        ]
        paths = sorted([*changed, *unseen], key=self.inventory.is_git_data)
        return list(map(self.inventory.original_of, paths))

    def read(self, path: str, size: int = -1) -> bytes:
        """A plain file, between two runs. It is not taken for a read by the step."""
        if path in self.unreadable or not stat.S_ISREG(self._states.get(path, (0,))[0]):
            return b""
        with open(f"{self.base}/{path}", "rb") as stream:
            was_unread = os.fstat(stream.fileno()).st_atime_ns == _LONG_AGO_NS
            content = stream.read(size)
        if was_unread:
            self._mark_unread(path, self._states[path][2])
        return content

    def regular_files(self) -> list[str]:
        return sorted(path for path, state in self._states.items() if stat.S_ISREG(state[0]))

    def _present(self) -> Iterator[tuple[str, os.stat_result]]:
        pending = [""]
        while pending:
            prefix = pending.pop()
            for name, status in _listing(f"{self.base}/{prefix}"):
                yield prefix + name, status
                if stat.S_ISDIR(status.st_mode) and prefix + name not in self.unreadable:
                    pending.append(f"{prefix}{name}/")

    def changes(self) -> Changes:
        found = Changes([], [], [], [], [])
        unseen = set(self._states)
        holders = {os.path.dirname(place) for place in self.inventory.places.values()}
        for path, status in self._present() if os.path.isdir(self.base) else ():
            before, is_folder = self._states.get(path), stat.S_ISDIR(status.st_mode)
            unseen.discard(path)
            if before is None:
                if not (is_folder and path in holders):
                    found.created.append(path)
                continue
            if not is_folder and status.st_atime_ns != _LONG_AGO_NS:
                found.read.append(path)
            if _state(status) != before:
                is_still_folder = is_folder and stat.S_ISDIR(before[0])
                (found.touched_folders if is_still_folder else found.changed).append(path)
        found.gone.extend(unseen)
        return Changes(*map(sorted, found))

    def restore(self, changes: Changes) -> None:
        again = sorted([*changes.changed, *changes.gone])
        replaced = {*again, *changes.created}
        parents = {os.path.dirname(path) for path in replaced} - replaced
        opened = sorted((parents & self._states.keys()) | set(changes.touched_folders))
        for path in opened:
            os.chmod(f"{self.base}/{path}", 0o700)
        for path in (*changes.changed, *changes.created):
            if os.path.dirname(path) not in replaced:
                remove_tree(Path(self.base, path))
        self._bring(again, opened)
        for path in set(changes.read) - replaced:
            if not (self.inventory.virtualenvs and path.endswith(_WATCHED_BY_UV)):
                self._mark_unread(path, self._states[path][2])

    def keep(self, paths: Sequence[str], store: str) -> None:
        """From now on these are restored to what they are now. Their originals go in `store`."""
        os.mkdir(store)
        for number, path in enumerate(paths):
            present, original = f"{self.base}/{path}", f"{store}/{number}"
            self._states.pop(path, None)
            self.inventory.redirected.pop(path, None)
            # It is gone, or may not be read. A full disk must not lose a file in the same way.
            with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                status = os.lstat(present)
                if stat.S_ISDIR(status.st_mode):
                    os.mkdir(original)
                    shutil.copystat(present, original)
                elif stat.S_IFMT(status.st_mode) in (stat.S_IFREG, stat.S_IFLNK):
                    shutil.copy2(present, original, follow_symlinks=False)
                else:  # a socket or the like, which the next restore removes
                    continue
                self._kept[path] = original
                self._mark_unread(path, status.st_mtime_ns)
        self.inventory.paths = sorted(self._states)

    def _kinds(self) -> dict[str, bool]:
        """Whether each path is a folder."""
        return {path: stat.S_ISDIR(state[0]) for path, state in self._states.items()}

    def mark(self) -> Callable[[], None]:
        """Gives a function for between two runs. It undoes what is kept since, or redoes it."""
        kept, then = dict(self._kept), self._kinds()

        def go_back() -> None:
            now = self._kinds()
            other = (p for p in then.keys() & now.keys() if self._kept.get(p) != kept.get(p))
            changed = sorted(path for path in other if not (now[path] and then[path]))
            created, gone = sorted(now.keys() - then.keys()), sorted(then.keys() - now.keys())
            self._kept = dict(kept)
            self.restore(Changes([], changed, created, gone, []))
            for path in created:
                del self._states[path]
            self.inventory.paths = sorted(self._states)

        return go_back
