"""What came of comparing a change with its base."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from unearned.checks.change.accepting import Acceptance
from unearned.checks.change.base import Base
from unearned.checks.model.findings import Finding
from unearned.checks.model.location import Location
from unearned.checks.model.verdicts import NotAudited, Verdict, exit_code
from unearned.errors import ExitCode


class Compared(NamedTuple):
    name: str
    runs: int  # on both sides, with the healthy ones


class ChangeReport(NamedTuple):
    base: Base
    files: Sequence[str]  # that have changed
    found: int  # checks, on the side that has more
    affected: Sequence[Compared] = ()
    findings: Sequence[Finding] = ()  # with the questions, and those that are accepted
    lines: Mapping[Location, str] = {}  # what the diff has at each of their places
    acceptances: Sequence[Acceptance] = ()
    old_holes: int = 0
    not_audited: Sequence[NotAudited] = ()
    runs: int = 0  # with those of set-up
    is_unmeasured: bool = False  # it may affect a check, and none at all can be run here
    is_interrupted: bool = False
    is_out_of_time: bool = False

    def of(self, verdict: Verdict) -> list[Finding]:
        return [finding for finding in self.findings if finding.verdict is verdict]

    @property
    def is_open(self) -> bool:
        is_cut_short = self.is_interrupted or self.is_out_of_time
        return (
            is_cut_short
            or self.is_unmeasured
            or any(each.gap is Verdict.NO_SCORE for each in self.not_audited)
        )

    @property
    def exit_code(self) -> ExitCode:
        has_finding = bool(self.of(Verdict.UNEARNED)) and not self.is_interrupted
        return exit_code(has_finding, [Verdict.NO_SCORE] if self.is_open else [])
