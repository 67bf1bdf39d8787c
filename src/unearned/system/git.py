"""Calls of git outside any sandbox. Those on the user's own checkout change nothing."""

import os
import subprocess
from contextlib import suppress

from unearned.errors import UnearnedError

# A git hook sets these, and they would lead git to its repository from any other folder.
PLACE_VARIABLES = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
)


def is_in_git(top: str) -> bool:
    return os.path.exists(os.path.join(top, ".git"))


def answer(folder: str, *arguments: str) -> str:
    variables = {name: text for name, text in os.environ.items() if name not in PLACE_VARIABLES}
    argv = ["git", "-c", "core.fsmonitor=false", "-C", folder, *arguments]
    try:
        done = subprocess.run(argv, env=variables, stdin=subprocess.DEVNULL, capture_output=True)
    except FileNotFoundError:
        raise UnearnedError(f"git is needed to read {folder}. Install it") from None
    if done.returncode:
        said = os.fsdecode(done.stderr).strip().partition("\n")[0]
        raise UnearnedError(f"git could not read {folder}: {said}")
    return os.fsdecode(done.stdout)


def entries(folder: str, *arguments: str) -> list[str]:
    """Of a command that was given `-z`."""
    return answer(folder, *arguments).split("\0")[:-1]


def listed_files(folder: str, *options: str) -> list[str]:
    """What `git ls-files` gives, as paths from that folder."""
    return entries(folder, "ls-files", "-z", *options)


def ignored_paths(folder: str) -> list[str]:
    """A folder that is ignored as a whole is one entry."""
    listed = listed_files(folder, "--others", "--ignored", "--exclude-standard", "--directory")
    return [os.path.normpath(os.path.join(folder, name)) for name in listed]


def time_of_commit(folder: str) -> int | None:
    """Of HEAD, in seconds."""
    with suppress(UnearnedError, ValueError):
        (seconds,) = entries(folder, "log", "-1", "-z", "--no-show-signature", "--format=%ct")
        return int(seconds)
    return None


def settings_of(folder: str, *options: str) -> list[tuple[str, str]]:
    """Each name and value. There is none if git is missing, or will not tell."""
    try:
        listed = entries(folder, "config", "-z", "--list", "--includes", *options)
    except UnearnedError:
        return []
    return [(name, value) for name, _, value in (entry.partition("\n") for entry in listed)]
