"""A map: for each duty and file, whether any check guards it."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from unearned.checks.model import causes
from unearned.checks.model.duties import Duty
from unearned.checks.model.findings import Finding
from unearned.checks.model.location import Location
from unearned.checks.model.verdicts import Verdict
from unearned.ids import Ids, sorted_ids
from unearned.measurement import Measurement
from unearned.protocol import Outcome, OutcomeKind

LABEL = "map"  # what a baseline calls the suite of every duty
NONE_OF_ITS_KIND = "The tool ran, and rejected no defect in any file of this kind."
CAUSES = {
    Duty.TEST: causes.TESTS_NOT_RUN,
    Duty.TYPE: causes.TYPES_NOT_CHECKED,
    Duty.LINT: causes.NOT_LINTED,
    Duty.FORMAT: causes.FORMAT_NOT_CHECKED,
}


# What the map calls each verdict. For an unguarded file, that is its `level` in JSON.
LEVELS = {
    Verdict.UNEARNED: "finding",
    Verdict.UNDECIDED: "question",
    Verdict.ACCEPTED: "accepted",
    Verdict.ASIDE: "aside",
    Verdict.NO_SCORE: "unknown",
    Verdict.EARNED: "guarded",
}


class Entry(NamedTuple):
    file: str  # from the folder that was mapped
    duty: Duty
    verdict: Verdict
    reason: str = ""  # why it has that verdict, unless it is guarded
    check: str = ""  # the one that guards it, or else its nearest neighbours
    reproduce: str | None = None  # a command that plants a defect in it, and ends green
    is_minor: bool = False  # it is unknown, and would be aside if it were unguarded
    is_open: bool = False  # it is unknown after a timeout, a flaky run or the last of the runs

    @property
    def level(self) -> str:
        return LEVELS[self.verdict]

    @property
    def is_beyond_its_tool(self) -> bool:
        return self.reason == NONE_OF_ITS_KIND


class MappedCheck(NamedTuple):
    name: str
    location: Location | None
    runs: Mapping[Duty, int]  # of each duty that had a search of its own
    all_runs: int  # with the healthy one, and the one that the other duties share
    skipped_tests: int | None  # if its runner says
    tested: Sequence[str] = ()  # the code that it read while it ran tests


def _ids(entries: Iterable[Entry]) -> Ids:
    return sorted_ids(entry.file for entry in entries)


class GuardMap(NamedTuple):
    root: str  # as the current folder sees it
    entries: Sequence[Entry] = ()
    checks: Sequence[MappedCheck] = ()
    stale_acceptances: Sequence[str] = ()

    def of(self, *verdicts: Verdict) -> list[Entry]:
        return [entry for entry in self.entries if entry.verdict in verdicts]

    def by_duty(self) -> dict[Duty, list[Entry]]:
        found = {duty: [entry for entry in self.entries if entry.duty is duty] for duty in Duty}
        return {duty: entries for duty, entries in found.items() if entries}

    @property
    def unguarded(self) -> list[Entry]:
        return self.of(Verdict.UNEARNED, Verdict.UNDECIDED, Verdict.ACCEPTED, Verdict.ASIDE)

    @property
    def is_measured(self) -> bool:
        return any(entry.verdict is not Verdict.NO_SCORE for entry in self.entries)

    @property
    def runs(self) -> int:
        return sum(check.all_runs for check in self.checks)

    def findings(self) -> list[Finding]:
        """Each is named for its file, and lies there."""
        return [
            Finding(
                check=entry.file,
                location=Location(os.path.normpath(os.path.join(self.root, entry.file))),
                cause=CAUSES[entry.duty],
                verdict=Verdict.UNEARNED,
                text=entry.reason,
                reproduce=entry.reproduce,
            )
            for entry in self.of(Verdict.UNEARNED)
        ]

    def outcomes(self) -> list[Outcome]:
        """Files come and go, so the population is left at 0, and any two maps can be compared."""
        outcomes = []
        for duty, entries in self.by_duty().items():
            unknown = [entry for entry in entries if entry.verdict is Verdict.NO_SCORE]
            others = [entry for entry in entries if entry.verdict is not Verdict.EARNED]
            figure = Measurement(
                key="unguarded",
                count=len(others) - len(unknown),
                of=len(entries),
                label="unguarded files",
                better="lower",
                unanswered=len(unknown),
                items=_ids(others),
                unanswered_items=_ids(unknown),
            )
            outcome = Outcome(LABEL, "verifier", False, duty.value, kind=OutcomeKind.SCORE)
            if len(unknown) == len(entries):
                outcomes.append(outcome._replace(status="ERROR", reason="every file is unknown"))
            else:
                outcomes.append(outcome._replace(measurements=(figure,)).fingerprinted())
        return outcomes

    def unguarded_among(self, duty: str, items: Ids) -> list[str]:
        """`items` are from a comparison of outcomes."""
        named = set(items.first(items.size()))
        own = (entry for entry in self.unguarded if entry.duty == duty)
        return [entry.file for entry in own if not named.isdisjoint(_ids([entry]))]
