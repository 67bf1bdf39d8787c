"""Lists what a faithful copy of a checkout needs. It only reads."""

import os
import re
import stat
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from copy import copy
from pathlib import Path

from unearned.system.paths import is_within, work_tree_of

# A tool may skip a file for any of these parts in its path, or for a hidden one.
SKIPPED_NAMES = frozenset(
    {"node_modules", "vendor", "build", "dist", "target", "venv", "site-packages", "testdata"}
)
DEPENDENCY_NAMES = frozenset({"node_modules", "site-packages", "bower_components", ".yarn"})
# Each could carry a verdict over from the checkout.
_CACHE_NAMES = frozenset({".mypy_cache", ".ruff_cache", ".pytest_cache", ".eslintcache"})
_GIT_SETTINGS = ("config", "config.worktree", "commondir", "gitdir")
_BLOCK_BYTES = 4096
_MAX_LINKED_FILES = 200_000


def _plain_name(path: str) -> str:
    """A copy's path is put into shell lines, and must be one word there whatever the quotes."""
    return re.sub(r"[^\w.+@-]", "_", os.path.basename(path))


def git_folder_named_in(pointer: str) -> str | None:
    """Where a `.git` file leads, as in a linked work tree or a submodule."""
    text = os.fsdecode(Path(pointer).read_bytes())
    if not text.startswith("gitdir:"):
        return None
    target = text.removeprefix("gitdir:").strip()
    return os.path.realpath(os.path.join(os.path.dirname(pointer), target))


def _common_git_folder(git_folder: str) -> str:
    pointer = Path(git_folder, "commondir")
    if not pointer.is_file():
        return git_folder
    return os.path.realpath(os.path.join(git_folder, os.fsdecode(pointer.read_bytes()).strip()))


def is_cache(folder: str, name: str) -> bool:
    if name == "__pycache__":
        return "/site-packages" not in folder
    if name == ".cache":
        return folder.endswith("/node_modules")
    return name in _CACHE_NAMES or (name.startswith("__editable__") and name.endswith(".pyc"))


def may_be_listed(folder: str) -> bool:
    return os.access(folder, os.R_OK | os.X_OK)


def walk(
    source: str,
    place: str,
    is_left_empty: Callable[[str], bool] = lambda _: False,
    left_out: Collection[str] = (),
) -> Iterator[tuple[str, os.stat_result]]:
    """Paths in the copy, each folder before what it holds. Sockets and devices are left out."""
    pending = [(source, place)]
    while pending:
        original, path = pending.pop()
        try:
            status = os.lstat(original)
            is_open = stat.S_ISDIR(status.st_mode) and may_be_listed(original)
            names = os.listdir(original) if is_open and not is_left_empty(path) else []
        except (FileNotFoundError, PermissionError):
            continue
        if stat.S_IFMT(status.st_mode) in (stat.S_IFDIR, stat.S_IFREG, stat.S_IFLNK):
            yield path, status
        for name in sorted(names, reverse=True):
            if not is_cache(original, name) and f"{original}/{name}" not in left_out:
                pending.append((f"{original}/{name}", f"{path}/{name}"))


def _is_safe_to_share(text: str, target: str) -> bool:
    """A device or a compiled program, such as a virtualenv's Python, works only where it is."""
    # Where /dev/stdout leads depends on who asks, and /dev/shm holds ordinary files.
    if re.match(r"/dev/(std(in|out|err)$|fd/)|/proc/", text):
        return True
    with suppress(OSError):
        if stat.S_IFMT(os.stat(target).st_mode) in (stat.S_IFCHR, stat.S_IFBLK):
            return True
    if not os.path.isfile(target) or not os.access(target, os.X_OK | os.R_OK):
        return False
    with open(target, "rb") as stream:
        return b"\0" in stream.read(256)


class Inventory:
    """The checkout, and whatever lies outside it that its links and git files lead to.

    Paths are relative to the folder that holds the copies of them all.
    """

    def __init__(
        self,
        folder: str,
        is_shared: Callable[[str], bool] = lambda _: False,
        left_out: Collection[str] = (),
    ) -> None:
        """`is_shared` says whether the copy can do without the files of a folder."""
        self.left_out = left_out  # real paths, which the copy lacks altogether
        self.ignored: list[str] = []  # the folders that it has though git ignores them
        self.root = work_tree_of(folder)
        self.inner = os.path.relpath(os.path.realpath(folder), self.root)
        name = _plain_name(self.root)
        self.top = "project" if name in SKIPPED_NAMES or name[:1] in ("", ".", "_") else name
        self.places: dict[str, str] = {}  # the path in the copy of each original
        self.paths: list[str] = []
        self.size = 0
        self.redirected: dict[str, str] = {}  # links, and the path in the copy that each leads to
        self.git_folders: list[str] = []
        self.virtualenvs: list[str] = []
        self.notes: list[str] = []
        self.shared: list[str] = []  # they are empty in the copy
        self._is_shared = is_shared
        self._add(self.root, self.top)

    def twin(self) -> "Inventory":
        """One whose lists can be changed apart."""
        twin = copy(self)
        vars(twin).update((name, copy(value)) for name, value in vars(self).items())
        return twin

    def place_of(self, original: str) -> str | None:
        for source, place in self.places.items():
            if is_within(original, source):
                return place + original[len(source) :]
        return None

    def original_of(self, path: str) -> str:
        for source, place in self.places.items():
            if is_within(path, place):
                return source + path[len(place) :]
        raise KeyError(path)

    def is_dependency(self, path: str) -> bool:
        if not DEPENDENCY_NAMES.isdisjoint(path.split("/")):
            return True
        return any(is_within(path, virtualenv) for virtualenv in self.virtualenvs)

    def is_git_data(self, path: str) -> bool:
        return any(is_within(path, folder) for folder in self.git_folders)

    def is_git_setting(self, path: str) -> bool:
        is_named = os.path.basename(path) in _GIT_SETTINGS and "/refs/" not in path
        return is_named and self.is_git_data(path)

    def _is_left_empty(self, path: str) -> bool:
        if path.startswith(f"{self.top}/") and self._is_shared(self.original_of(path)):
            self.shared.append(path)
            return True
        return False

    def _add(self, source: str, place: str) -> None:
        self.places[source] = place
        links, git_files = [], []
        for path, status in walk(source, place, self._is_left_empty, self.left_out):
            self.paths.append(path)
            self.size += status.st_size + _BLOCK_BYTES
            folder, _, name = path.rpartition("/")
            if stat.S_ISLNK(status.st_mode):
                links.append(path)
            elif name == "pyvenv.cfg" and folder != self.top:
                self.virtualenvs.append(folder)
            if name == ".git":
                git_files.append(path)
        for path in git_files:
            self._follow_git(path)
        for path in links:
            self._follow_link(path)

    def _included(self, original: str) -> str:
        """Its path in the copy, once it has been added."""
        if place := self.place_of(original):
            return place
        place = f"linked-{len(self.places)}/{_plain_name(original)}"
        self._add(original, place)
        return place

    def _follow_git(self, path: str) -> None:
        original = self.original_of(path)
        self.git_folders.append(path)
        folder = git_folder_named_in(original) if os.path.isfile(original) else original
        if folder:
            self.git_folders.append(self._included(_common_git_folder(os.path.realpath(folder))))
            self._included(os.path.realpath(folder))

    def _is_too_large(self, target: str) -> bool:
        if is_within(self.root, target):
            return True
        return any(count > _MAX_LINKED_FILES for count, _ in enumerate(walk(target, "")))

    def _follow_link(self, path: str) -> None:
        original = self.original_of(path)
        text = os.readlink(original)
        written = os.path.normpath(os.path.join(os.path.dirname(path), text))
        stays_inside = any(is_within(written, place) for place in self.places.values())
        target = os.path.realpath(original)
        inside = self.place_of(target)
        if stays_inside and inside:
            return
        if inside:
            self.redirected[path] = inside
        elif _is_safe_to_share(text, target):
            if not stays_inside and not os.path.isabs(text):
                self.redirected[path] = target
        elif self._is_too_large(target):
            self.redirected[path] = "not-copied"
            self.notes.append(
                f"The link {path.removeprefix(self.top + '/')} leads nowhere in the copy, since "
                "its target holds the checkout or is very large."
            )
        else:
            self.redirected[path] = self._included(target)
