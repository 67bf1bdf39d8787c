"""Applies an edit to the files of a copy."""

import os
import stat
from pathlib import Path

from unearned.checks.isolation.scenario import EditFailed
from unearned.checks.model.edits import ContentEdit, Create, Move, Overwrite, Remove, edited


def _within(root: str, path: str) -> Path:
    """An earlier edit may have put a link in the way, and that could lead to the real files."""
    target = Path(root, path)
    if os.path.realpath(target.parent) != str(target.parent):
        raise EditFailed(f"{path} lies behind a link")
    return target


def _apply(edit: ContentEdit | Remove | Move, root: str) -> None:
    if isinstance(edit, Move):
        for old, new in edit.pairs:
            if os.path.lexists(_within(root, new)):
                raise EditFailed(f"{new} is already there")
            _within(root, old).rename(_within(root, new))
    elif isinstance(edit, Create):
        target = _within(root, edit.path)
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("xb") as stream:
            stream.write(edited(edit, b""))
    elif isinstance(edit, Remove):
        for path in edit.paths:
            _within(root, path).unlink(missing_ok=True)
    else:
        for path in edit.paths if isinstance(edit, Overwrite) else [edit.path]:
            target = _within(root, path)
            if target.is_symlink():
                raise EditFailed(f"{path} is a link")
            mode = target.stat().st_mode
            target.chmod(mode | stat.S_IWUSR)  # git keeps no such mode, so in CI it can be written
            target.write_bytes(edited(edit, target.read_bytes()))
            target.chmod(mode)


def apply_edit(edit: ContentEdit | Remove | Move, root: str) -> None:
    try:
        _apply(edit, root)
    except OSError as error:
        path = os.path.relpath(error.filename or root, root)
        raise EditFailed(f"{path} could not be changed ({error.strerror})") from None
