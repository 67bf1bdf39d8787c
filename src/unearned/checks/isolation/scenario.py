"""What a tree is asked to do in one run, and what it answers."""

from collections.abc import Sequence
from typing import NamedTuple

from unearned.checks.model.attempt import Attempt, AttemptOutcome
from unearned.checks.model.edits import Edit
from unearned.errors import UnearnedError


class Scenario(NamedTuple):
    edits: tuple[Edit, ...] = ()
    missing: str = ""  # a program
    killed: str = ""  # a program
    forgiven: str = ""  # a program that runs, and is then made to exit 0
    blamed: str = ""  # a program and its first arguments. It runs, and is then made to exit 1
    unset: str = ""  # a variable
    offline: bool = False  # it has no network but a loopback of its own
    logged: bool = False  # whether its programs are wanted. They always are if one is broken
    defect_files: tuple[str, ...] = ()  # where the defect lies after the edits
    step_runs: int = 1  # an edit may run the step too
    whole: bool = False  # if the step is green, all the rest of its job runs
    again: bool = False  # an earlier run of the same scenario does not stand for this one


class Call(NamedTuple):
    """A program's start, or with an exit code its end."""

    name: str
    exit_code: int | None
    depth: int  # how many logged programs it ran within
    folder: str
    arguments: tuple[str, ...]  # the first few


class Run(NamedTuple):
    """Its paths are relative to the work tree, and leave out dependencies and git's own files."""

    attempt: Attempt
    seconds: float = 0
    calls: Sequence[Call] = ()
    read: Sequence[str] = ()
    written: Sequence[str] = ()  # by the edits or the step
    read_git: bool = False
    rewritten: Sequence[str] = ()  # those of the defect's files that the step changed
    printed: Sequence[str] = ()
    stopped_at: str = ""  # an earlier step of its job that went red, so that this one never ran
    caught_by: str = ""  # a later step that went red, after this one was green
    mended_by: str = ""  # an earlier step that changed the defect's files
    was_hidden: bool = False  # it was red, and `continue-on-error` kept its job green
    is_stale: bool = False  # an earlier step works on the edited files, and could not run again
    kept_tree: bool = True
    left_processes: bool = False

    @property
    def passed(self) -> bool:
        return self.attempt.outcome is AttemptOutcome.PASSED

    @property
    def kept_defect(self) -> bool:
        return not self.rewritten


class EditFailed(UnearnedError):
    pass


class CheckoutChanged(UnearnedError):
    """During a run that could reach it, so the step itself may have done it."""


class CannotRestore(UnearnedError):
    """The user changed a file that the tree needed back. No further run can use that tree."""
