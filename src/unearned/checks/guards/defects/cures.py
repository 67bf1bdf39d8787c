"""What may keep a step from rejecting anything today, and the edit that would show it."""

from collections.abc import Iterator
from typing import NamedTuple

from unearned.checks.guards.make import targets_that_are_not_phony
from unearned.checks.jobs.observation import Observation
from unearned.checks.model import causes
from unearned.checks.model.causes import Cause
from unearned.checks.model.edits import Edit, Shell

WHOLE_HISTORY = "Give its checkout step `fetch-depth: 0`."
_FETCH_ALL = "git fetch -q --unshallow origin '+refs/heads/*:refs/remotes/origin/*'"


class Cure(NamedTuple):
    edit: Edit
    state: str  # completes "it rejects that only once"
    cause: Cause
    advice: str


def cures(seen: Observation, has_own_origin: bool) -> Iterator[Cure]:
    # Only a live audit's job has a private `origin`, from which a fetch is safe.
    if has_own_origin and seen.git.has_one_commit:
        state = "the clone has its history, which the job's checkout leaves out"
        yield Cure(Shell(_FETCH_ALL), state, causes.GIT_STATE, WHOLE_HISTORY)
    for makefile, targets in targets_that_are_not_phony(seen):
        if names := " ".join(name for name, path in targets.items() if path in seen.all_paths):
            state = f"`{names}` is phony. A file or folder has that name, so make does nothing"
            edit = seen.appending(makefile, [f".PHONY: {names}"])
            yield Cure(edit, state, causes.NOT_PHONY, causes.NOT_PHONY.repair)
