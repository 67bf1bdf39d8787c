"""The variables that a step gets in a private tree."""

import os
from collections.abc import Mapping
from pathlib import Path

from unearned.checks.isolation.leftovers import MARK
from unearned.checks.isolation.place import Place

# A git hook sets these, and they would lead git from the copy back to the real repository.
_GIT_VARIABLES = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
)


def in_tree(variables: Mapping[str, str], place: Place, folder: str, home: Path) -> dict[str, str]:
    kept = {name: value for name, value in variables.items() if name not in _GIT_VARIABLES}
    moved = place.in_variables({"PATH": os.defpath, **kept})
    if "CARGO_TARGET_DIR" in moved:  # it goes by times, and a restored file's is an old one
        moved["CARGO_TARGET_DIR"] = str(home / "tmp/cargo")
    return moved | {
        "PWD": folder,
        "TMPDIR": str(home / "tmp"),
        "GIT_CEILING_DIRECTORIES": os.path.dirname(place.root),
        MARK: str(home),
    }


def without_git_hooks(variables: Mapping[str, str]) -> dict[str, str]:
    """For edits: a planted commit, or a change to the clone, must set off none of the user's."""
    count = variables.get("GIT_CONFIG_COUNT", "")
    number = int(count) if count.isdecimal() else 0
    return {
        **variables,
        "GIT_CONFIG_COUNT": str(number + 1),
        f"GIT_CONFIG_KEY_{number}": "core.hooksPath",
        f"GIT_CONFIG_VALUE_{number}": os.devnull,
    }
