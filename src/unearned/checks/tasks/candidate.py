"""A task that a repository's files describe, and that may be a check."""

from typing import NamedTuple

from unearned.checks.model.location import Location


class Candidate(NamedTuple):
    name: str
    step: str  # the command that runs it
    location: Location
