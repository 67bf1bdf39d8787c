"""What the play of the workflows found, and what it could not play."""

from collections.abc import Sequence
from typing import NamedTuple

from unearned.checks.model.findings import Finding
from unearned.checks.model.location import Location
from unearned.checks.model.verdicts import NotAudited


class NamedJob(NamedTuple):
    job: str
    source: Location


class Logic(NamedTuple):
    findings: Sequence[Finding] = ()  # with those that were accepted
    not_played: Sequence[NotAudited] = ()
    gates: Sequence[NamedJob] = ()  # that were played in full
    allowed_to_fail: Sequence[NamedJob] = ()
    stale_acceptances: Sequence[str] = ()
    runs: int = 0  # of the scripts that decided a play

    @property
    def open_findings(self) -> list[Finding]:
        return [finding for finding in self.findings if not finding.accepted]
