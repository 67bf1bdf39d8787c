"""Finds a repository's task files, and reads the tasks of each."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from unearned.checks.tasks import task_files, tox
from unearned.checks.tasks.candidate import Candidate
from unearned.checks.tasks.file_names import PACKAGE, PRE_COMMIT_CONFIG
from unearned.checks.tasks.makefile import makefile_in
from unearned.errors import UnearnedError

Reader = Callable[[str], Iterable[Candidate]]


class Discovery(NamedTuple):
    candidates: Sequence[Candidate]
    unread: Sequence[str]  # for each file that was refused, the reason


def _task_files(root: str) -> Iterator[tuple[str, Reader]]:
    files = (
        (makefile_in(root), task_files.make_tasks),
        (str(Path(root, PACKAGE)), task_files.package_tasks),
        (tox.settings_file(root), tox.tasks),
        (str(Path(root, PRE_COMMIT_CONFIG)), task_files.pre_commit_tasks),
    )
    return ((path, reader) for path, reader in files if path and os.path.isfile(path))


def read_tasks(root: str) -> Discovery:
    candidates: list[Candidate] = []
    unread = []
    for path, reader in _task_files(root):
        try:
            candidates += list(reader(path))
        except UnearnedError as error:
            unread.append(str(error))
        except RecursionError:
            unread.append(f"{path} is too long or too deeply nested to read")
    return Discovery(candidates, unread)
