"""Where a path lies, and the removal of whole folders."""

import os
import select
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from fnmatch import fnmatchcase
from pathlib import Path

_put_off: list[list[Path]] = []  # there is one, within `report_first`
_SECONDS_TO_REMOVE = 3.0


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def is_plain_folder(path: str | Path) -> bool:
    """No link lies on the way to it, which could lead to other files than those that are meant."""
    return os.path.isdir(path) and os.path.realpath(path) == str(path)


def fits(glob: str, path: str) -> bool:
    """Whether it names the file, or a folder above it. A `*` may stand for several folders."""
    plain = glob.removeprefix("./").rstrip("/")
    globs = (plain, plain.replace("**/", ""))
    is_match = any(fnmatchcase(path, each) or fnmatchcase(path, f"{each}/*") for each in globs)
    return is_match or is_within(path, plain or "/")


def work_tree_of(folder: str) -> str:
    """The git work tree that holds the folder, or outside git the folder itself."""
    real = Path(os.path.realpath(folder))
    for candidate in (real, *real.parents):
        marker = candidate / ".git"
        if marker.is_file() or (marker / "HEAD").exists():
            return str(candidate)
    return str(real)


def _enter(name: str, descriptor: int | None) -> tuple[int, list[str]]:
    """Opens a folder, removes its files, and names the folders in it."""
    with suppress(OSError):  # whoever ran in it may have taken away its permissions
        os.chmod(name, 0o700, dir_fd=descriptor)
    inner = os.open(name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=descriptor)
    folders = []
    for entry in list(os.scandir(inner)):
        with suppress(OSError):
            if entry.is_dir(follow_symlinks=False):
                folders.append(entry.name)
            else:
                os.unlink(entry.name, dir_fd=inner)
    return inner, folders


def _empty(folder: Path) -> None:
    """With one descriptor and no recursion, since `shutil.rmtree` fails 1,000 folders deep."""
    here, folders = _enter(str(folder), None)
    above: list[tuple[os.stat_result, list[str], str]] = []
    try:
        while folders or above:
            left = here
            if folders:
                name = folders.pop()
                with suppress(OSError):
                    here, inner = _enter(name, left)
                    above.append((os.fstat(left), folders, name))
                    folders = inner
                    os.close(left)
                continue
            parent, folders, name = above.pop()
            here = os.open("..", os.O_RDONLY, dir_fd=left)
            os.close(left)
            if not os.path.samestat(parent, os.fstat(here)):  # it was moved while we were in it
                return
            with suppress(OSError):
                os.rmdir(name, dir_fd=here)
    finally:
        os.close(here)


def remove_tree(folder: Path) -> None:
    """Also a file, and a link without what it leads to. What cannot be removed is left."""
    if folder.is_symlink() or not folder.is_dir():
        folder.unlink(missing_ok=True)
        return
    with suppress(OSError):
        _empty(folder)
        folder.rmdir()


def _remove_to_the_end(folder: Path) -> None:
    """Even if Ctrl-C comes while it is being removed."""
    try:
        remove_tree(folder)
    except KeyboardInterrupt:
        remove_tree(folder)
        raise


@contextmanager
def removed_afterwards(folder: Path) -> Iterator[Path]:
    with ExitStack() as removal:
        removal.callback(_remove_to_the_end, folder)
        try:
            yield folder
        except KeyboardInterrupt:
            if _put_off:
                _put_off[-1].append(folder)
                removal.pop_all()
            raise


def _remove_in_time(folders: list[Path]) -> None:
    """A process of their own does it, and goes on by itself if that takes long."""
    ours, its = os.pipe()
    if os.fork() == 0:
        try:
            os.setsid()
            os.closerange(0, its)  # whoever reads our output is not to wait for it
            for folder in folders:
                remove_tree(folder)
        finally:
            os._exit(0)
    os.close(its)
    select.select([ours], [], [], _SECONDS_TO_REMOVE)
    os.close(ours)


@contextmanager
def report_first() -> Iterator[None]:
    """Within it, the folders of work that is cut short go at the end, since that can take long."""
    _put_off.append([])
    try:
        yield
    finally:
        if folders := _put_off.pop():
            _remove_in_time(folders)
