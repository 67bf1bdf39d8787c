"""Finds a repository's CI files, and reads the steps of each."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from unearned.checks.pipelines import task_files, workflows
from unearned.checks.pipelines.candidate import Candidate
from unearned.checks.pipelines.file_names import PACKAGE, PRE_COMMIT_CONFIG, TOX, WORKFLOWS
from unearned.checks.pipelines.makefile import makefile_in
from unearned.errors import UnearnedError

Reader = Callable[[str], Iterable[Candidate]]


class Discovery(NamedTuple):
    candidates: Sequence[Candidate]
    unread: Sequence[str]  # for each file that was refused, the reason


def _workflow_files(root: str) -> list[str]:
    folder = Path(root, WORKFLOWS)
    try:
        paths = [str(folder / name) for name in sorted(os.listdir(folder))]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise UnearnedError(f"cannot read the folder {folder}: {error.strerror}") from None
    return [path for path in paths if workflows.is_workflow(path) and not os.path.isdir(path)]


def _task_files(root: str) -> Iterator[tuple[str, Reader]]:
    files = (
        (makefile_in(root), task_files.make_tasks),
        (str(Path(root, PACKAGE)), task_files.package_tasks),
        (str(Path(root, TOX)), task_files.tox_tasks),
        (str(Path(root, PRE_COMMIT_CONFIG)), task_files.pre_commit_tasks),
    )
    return ((path, reader) for path, reader in files if path and os.path.isfile(path))


def read_steps(root: str) -> Discovery:
    """The steps of workflows come first."""
    files: list[tuple[str, Reader]] = []
    candidates: list[Candidate] = []
    unread = []
    try:
        files += ((path, workflows.workflow_steps) for path in _workflow_files(root))
    except UnearnedError as error:
        unread.append(str(error))
    for path, reader in (*files, *_task_files(root)):
        try:
            candidates += list(reader(path))
        except UnearnedError as error:
            unread.append(str(error))
        except RecursionError:
            unread.append(f"{path} is too long or too deeply nested to read")
    return Discovery(candidates, unread)
