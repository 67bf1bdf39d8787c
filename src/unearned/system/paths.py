"""Where a path lies, and the removal of whole folders."""

import os
import shutil
from contextlib import suppress
from pathlib import Path


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def work_tree_of(folder: str) -> str:
    """The git work tree that holds the folder, or outside git the folder itself."""
    real = Path(os.path.realpath(folder))
    for candidate in (real, *real.parents):
        marker = candidate / ".git"
        if marker.is_file() or (marker / "HEAD").exists():
            return str(candidate)
    return str(real)


def remove_tree(folder: Path) -> None:
    """Also a file, and a link without what it leads to."""
    if folder.is_symlink() or not folder.is_dir():
        folder.unlink(missing_ok=True)
        return
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():  # the subject took away permissions
        with suppress(OSError):
            folder.chmod(0o700)
            for parent, names, _ in os.walk(folder):
                for path in (Path(parent, name) for name in names):
                    if not path.is_symlink():
                        path.chmod(0o700)
        shutil.rmtree(folder, ignore_errors=True)
