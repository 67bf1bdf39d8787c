"""What the play of the workflows found, and what it could not play."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from unearned.checks.model.causes import Cause
from unearned.checks.model.exits import Gap
from unearned.checks.model.findings import Finding, Level
from unearned.checks.model.location import Location


class WorkflowFinding(NamedTuple):
    job: str
    source: Location  # the line to change
    cause: Cause
    why: str  # its story
    about: str = ""  # the other job or the step that it is about, if one job may have several
    advice: str = ""  # in place of the cause's usual repair
    check: str = ""  # the check whose own verdict tells of it too
    accepted: str = ""  # the owner's reason
    missing: Sequence[
        str
    ] = ()  # the jobs that a gate should need, or the files that a filter lacks

    @property
    def name(self) -> str:
        own = f"{self.job} of {os.path.basename(self.source.file)}"
        return f"{own}, {self.about}" if self.about else own

    @property
    def is_of_a_gate(self) -> bool:
        return self.cause.id.startswith("gate-")

    def as_finding(self) -> Finding:
        if self.accepted:
            text = f"{self.cause.id} is accepted: {self.accepted}"
            return Finding(self.name, self.source, self.cause, Level.ACCEPTED, text, False)
        level = Level.CANNOT_FAIL
        return Finding(self.name, self.source, self.cause, level, self.why, advice=self.advice)


class NamedJob(NamedTuple):
    job: str
    source: Location


class NotAudited(NamedTuple):
    name: str
    source: Location | None
    reason: str  # with what would change that
    gap: Gap = Gap.NO_ANSWER


class Logic(NamedTuple):
    findings: Sequence[WorkflowFinding] = ()  # with those that were accepted
    not_played: Sequence[NotAudited] = ()
    gates: Sequence[NamedJob] = ()  # that were played in full
    allowed_to_fail: Sequence[NamedJob] = ()
    stale_acceptances: Sequence[str] = ()
    runs: int = 0  # of the scripts that decided a play

    @property
    def open_findings(self) -> list[WorkflowFinding]:
        return [finding for finding in self.findings if not finding.accepted]

    @property
    def own_findings(self) -> list[WorkflowFinding]:
        """Those that no check's verdict tells of."""
        return [finding for finding in self.findings if finding.accepted or not finding.check]
