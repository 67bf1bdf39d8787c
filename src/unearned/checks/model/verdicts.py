"""The one scale of verdicts, and the exit code that follows from them."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from unearned.checks.model.location import Location
from unearned.errors import ExitCode


class Verdict(StrEnum):
    """From the worst. A check, a finding, a gate and a file of the map each have one."""

    CANNOT_FAIL = "cannot_fail"
    MISSES_A_DEFECT = "misses_a_defect"  # its owner's, though it rejects others
    UNEARNED = "unearned"
    NO_SCORE = "no_score"  # it was attempted, and has no answer
    UNDECIDED = "undecided"  # it can never be tried here, or only its owner can settle it
    ACCEPTED = "accepted"  # its owner has said to leave it
    ASIDE = "aside"  # a file that no check is meant to guard
    EARNED = "earned"

    @property
    def rank(self) -> int:
        return list(Verdict).index(self)

    @property
    def is_wrong(self) -> bool:
        return self.rank <= Verdict.UNEARNED.rank

    @property
    def words(self) -> str:
        return self.replace("_", " ")

    def under(self, fail_undecided: bool) -> "Verdict":
        return Verdict.NO_SCORE if fail_undecided and self is Verdict.UNDECIDED else self


class NotAudited(NamedTuple):
    name: str
    source: Location | None
    reason: str  # with what would change that
    gap: Verdict = Verdict.NO_SCORE


def exit_code(has_finding: bool, gaps: Iterable[Verdict | None]) -> ExitCode:
    """A finding is news whatever else stayed open. Without one, what has no answer is no pass."""
    if has_finding:
        return ExitCode.FAILED
    return ExitCode.NO_RESULT if Verdict.NO_SCORE in gaps else ExitCode.OK
