"""A step that a repository's files describe, and that may be a check."""

from collections.abc import Mapping
from typing import NamedTuple

from unearned.checks.model.location import Location


class Candidate(NamedTuple):
    name: str
    step: str  # empty for a workflow's `uses:`
    location: Location
    folder: str = "."  # from the top of the repository
    shell: str | None = None
    env: Mapping[str, str] = {}
    job: str = ""
    continue_on_error: bool = False  # and nothing fails in its place
    may_go_on: bool = False  # it has `continue-on-error: true`, whatever follows
    unknown_env: tuple[str, ...] = ()  # variables of its job whose values only GitHub knows
    as_itself: str = ""  # if `step` was copied out of a task, the command that runs that task
    notes: tuple[str, ...] = ()  # for whoever reviews it
    why_off: str = ""  # completes "it is switched off because"; empty if it is on
