"""The exit code of `audit`, `map`, `probe` and their plans. `score` has its own."""

from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple

from unearned.checks.model.location import Location
from unearned.errors import ExitCode


class Gap(Enum):
    """Why something has no verdict."""

    NO_ANSWER = auto()  # it was attempted, or nothing at all was measured
    UNDECIDED = auto()  # it can never be tried here, or only its owner can settle it
    WAIVED = auto()  # its owner has said to leave it

    def under(self, fail_undecided: bool) -> "Gap":
        return Gap.NO_ANSWER if fail_undecided and self is Gap.UNDECIDED else self


class NotAudited(NamedTuple):
    name: str
    source: Location | None
    reason: str  # with what would change that
    gap: Gap = Gap.NO_ANSWER


def exit_code(has_finding: bool, gaps: Iterable[Gap | None]) -> ExitCode:
    """A finding is news whatever else stayed open. Without one, what has no answer is no pass."""
    if has_finding:
        return ExitCode.FAILED
    return ExitCode.NO_RESULT if Gap.NO_ANSWER in gaps else ExitCode.OK
