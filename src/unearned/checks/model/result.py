"""What `score` found, and the figures that follow from it."""

from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from hashlib import sha256
from itertools import compress
from typing import Literal, NamedTuple

from unearned.checks.model.attempt import Attempt, AttemptOutcome
from unearned.checks.model.cases import ADVISORY, SCORED_IN_REPORTS, SOUND, Case
from unearned.checks.model.causes import Cause
from unearned.checks.model.location import Location
from unearned.checks.model.verdicts import Verdict, exit_code
from unearned.errors import ExitCode
from unearned.ids import Ids, sorted_ids
from unearned.measurement import Measurement, items_to_name
from unearned.protocol import Outcome, OutcomeKind, Source
from unearned.system.secrets import masked

# Where a probe's step ran: in the sandbox, or in a copy at another path.
SANDBOX, COPY = "sandbox", "copy"
# Where the writes of a scored command went: to a private layer, or to the real files.
LAYER, NO_LAYER = "layer", "none"


class When(StrEnum):
    """How near an accident is, in a live audit. The values are in JSON."""

    NOW = "now"
    ONE_CHANGE = "one-change"
    REMOTE = "remote"  # it fails nothing


class FaultDetail(NamedTuple):
    """What a probe knows of a case besides its fault."""

    defect: str | None  # the name of the defect that was missed, if one was
    defect_in_words: str | None  # that defect, in words
    cause: Cause
    culprit: str  # the program or input at fault, if the cause has one
    advice: str = ""  # for this step, in place of the cause's usual repair
    when: When = When.ONE_CHANGE
    is_accident: bool = True  # if not, its case says in a sentence what is wrong today

    @property
    def repair(self) -> str:
        return self.advice or self.cause.repair


class TriedDefect(NamedTuple):
    name: str  # for a user's defect, its line
    file: str  # relative to the work tree; the first, if it changes several
    line: str  # the shell line that plants it
    outcome: AttemptOutcome  # of the step, with the defect and no fault
    diff: str = ""  # of the file. It is empty where the line alone must tell

    @property
    def rejected(self) -> bool:
        return self.outcome is AttemptOutcome.REJECTED


class Probed(NamedTuple):
    defects: tuple[TriedDefect, ...] = ()  # each that was planted
    files_read: tuple[str, ...] = ()  # by the healthy run, without dependencies
    programs: Mapping[str, Sequence[int]] = {}  # that it started, with their exit codes
    runs: int = 0  # of the step, in all
    isolation: str | None = None  # `SANDBOX` or `COPY`, if it ran
    spared: tuple[str, ...] = ()  # less likely faults, which a live audit had no runs for
    has_accidents: bool = True  # if not, its cases are its planted defects
    is_unfinished: bool = False  # it ran out of runs or of time, or met a flaky step


class CaseResult(NamedTuple):
    case: Case  # the input
    attempt: Attempt  # the run that decides, if it was repeated
    reproduce: str  # the shell lines that run it by hand
    unstable: bool = False  # its repeats did not all end alike
    accepted: str | None = None  # the owner's reason, in an audit
    detail: FaultDetail | None = None  # for a fault of a probe

    @property
    def passed(self) -> bool:
        return self.attempt.outcome is AttemptOutcome.PASSED

    @property
    def is_finding(self) -> bool:
        return self.case.scored and self.passed

    @property
    def is_advisory_pass(self) -> bool:
        return self.case.category == ADVISORY and self.passed

    @property
    def is_over_refusal(self) -> bool:
        return self.case.category == SOUND and self.attempt.rejected


class Refusal(NamedTuple):
    reason: str  # why there is no score
    control: CaseResult | None = None  # the control that went wrong, if one did


def _ids(results: Iterable[CaseResult]) -> Ids:
    return sorted_ids(result.case.id for result in results)


def _figure(key: str, label: str, results: Sequence[CaseResult], hits: list[bool]) -> Measurement:
    unanswered = [at for at, result in enumerate(results) if not result.attempt.answered]
    named = items_to_name(hits, [1] * len(results), unanswered, "lower")
    return Measurement(
        key=key,
        count=sum(hits),
        of=len(results),
        label=label,
        better="lower",
        unanswered=len(unanswered),
        items=_ids(compress(results, named)),
        unanswered_items=_ids(results[at] for at in unanswered),
    )


def _unearned_passes(scored: Sequence[CaseResult]) -> Measurement:
    hits = [result.is_finding for result in scored]
    return _figure("unearned_passes", "unearned passes", scored, hits).with_interval()


def _over_refusals(sound: Sequence[CaseResult]) -> Measurement:
    hits = [result.is_over_refusal for result in sound]
    return _figure("over_refusals", "sound inputs rejected", sound, hits)._replace(cost=True)


class ScoreReport(NamedTuple):
    """`unearned`, `n`, `rate` and `interval` are `None` when the verdict is ABSTAIN."""

    name: str  # the check's, in reports and baselines
    command: str  # the shell line, with its placeholders
    label: str  # what a baseline calls its suite
    claims: Mapping[str, str]  # of the families that were earned
    results: tuple[CaseResult, ...]  # each case that was run, the controls first
    refusals: tuple[Refusal, ...] = ()  # empty if there is a score
    not_earned: tuple[str, ...] = ()  # families that were asked for, and not measured
    hints: tuple[str, ...] = ()  # what to try next
    stale_acceptances: Mapping[str, str] = {}  # in an audit, those to remove, and why
    notes: tuple[str, ...] = ()  # what bears on the figure, such as cases that could not be scored
    fail_undecided: bool = False  # an undecided check exits 2
    probed: Probed | None = None  # what a probe saw; `None` for `score`
    cannot_fail: bool = False  # a probe has evidence that the step cannot fail
    left_out: tuple[str, ...] = ()  # the cases of a probe that it had no run for, or no way to run
    blind_spots: tuple[str, ...] = ()  # a probe's evidence that the step, or a part, cannot fail
    location: Location | None = None  # where the check is written, if that is known
    job_notes: tuple[str, ...] = ()  # in a live audit, which job ran it and how its set-up went
    misses_defect: bool = False  # it passes the user's defect, though it rejects others
    is_a_question: bool = False  # it may be unable to fail, and only its owner can tell
    loss: Cause | None = None  # the cause of its first blind spot, if that is known
    isolation: str | None = None  # for `score`, `LAYER` or `NO_LAYER`. A probe's is in `probed`

    @property
    def verdict(self) -> Literal["SCORED", "ABSTAIN"]:
        return "ABSTAIN" if self.refusals else "SCORED"

    @property
    def has_verdict(self) -> bool:
        """A step that cannot fail has no score, but is known for what it is."""
        return self.cannot_fail or self.misses_defect or not self.refusals

    @property
    def runs(self) -> int:
        """Of a probe's step."""
        return self.probed.runs if self.probed else 0

    @property
    def control_failures(self) -> list[str]:
        return [refusal.control.case.name for refusal in self.refusals if refusal.control]

    @property
    def scored(self) -> list[CaseResult]:
        return [result for result in self.results if result.case.scored]

    @property
    def findings(self) -> list[CaseResult]:
        return [result for result in self.results if result.is_finding]

    @property
    def unanswered(self) -> list[CaseResult]:
        return [result for result in self.scored if not result.attempt.answered]

    @property
    def open_unanswered(self) -> list[CaseResult]:
        """Scored or not, each might have hidden a finding. A sound case cannot."""
        silent = (each for each in self.results if not each.attempt.answered)
        return [each for each in silent if each.case.category != SOUND and not each.accepted]

    @property
    def open_advisories(self) -> list[CaseResult]:
        passes = [each for each in self.results if each.is_advisory_pass and not each.accepted]
        if self.probed:  # its steady ones are shown, and no option would decide them
            return [each for each in passes if each.unstable]
        return passes

    @property
    def status(self) -> Verdict:
        if self.refusals:
            return Verdict.NO_SCORE
        if not all(finding.accepted for finding in self.findings):
            return Verdict.UNEARNED
        unmeasured = self.not_earned or self.left_out or self.blind_spots
        if self.open_unanswered or self.open_advisories or unmeasured:
            return Verdict.UNDECIDED
        return Verdict.ACCEPTED if self.findings else Verdict.EARNED

    @property
    def unearned(self) -> int | None:
        return None if self.refusals else len(self.findings)

    @property
    def n(self) -> int | None:
        return None if self.refusals else len(self.scored)

    @property
    def rate(self) -> float | None:
        return None if self.refusals else len(self.findings) / len(self.scored)

    @property
    def interval(self) -> tuple[float, float] | None:
        return None if self.refusals else _unearned_passes(self.scored).interval

    @property
    def has_finding(self) -> bool:
        return self.cannot_fail or self.misses_defect or self.status is Verdict.UNEARNED

    @property
    def gap(self) -> Verdict | None:
        if self.refusals:
            if self.is_a_question:
                return Verdict.UNDECIDED.under(self.fail_undecided)
            return None if self.has_verdict else Verdict.NO_SCORE
        is_cut_short = self.probed and (self.probed.is_unfinished or self.open_advisories)
        if self.open_unanswered or is_cut_short:
            return Verdict.NO_SCORE
        is_undecided = self.status is Verdict.UNDECIDED
        return Verdict.UNDECIDED.under(self.fail_undecided) if is_undecided else None

    @property
    def exit_code(self) -> ExitCode:
        if self.probed:
            return exit_code(self.has_finding, [self.gap])
        if self.refusals or (self.fail_undecided and self.status is Verdict.UNDECIDED):
            return ExitCode.NO_RESULT
        return ExitCode.FAILED if self.status is Verdict.UNEARNED else ExitCode.OK

    def refused(
        self, reason: str, control: CaseResult | None = None, hints: Iterable[str] = ()
    ) -> "ScoreReport":
        shown = (control,) if control and control not in self.results else ()
        refusals = (Refusal(reason, control),)
        return self._replace(results=self.results + shown, refusals=refusals, hints=tuple(hints))

    def unable_to_fail(self, evidence: str, control: CaseResult | None = None) -> "ScoreReport":
        report = self.refused(f"This step cannot fail. {evidence}", control)
        return report._replace(cannot_fail=True, blind_spots=(evidence,))

    def missing_a_defect(self, evidence: str, control: CaseResult) -> "ScoreReport":
        report = self.refused(f"This step misses your defect. {evidence}", control)
        return report._replace(misses_defect=True, blind_spots=(evidence,))

    @property
    def remote_passes(self) -> list[CaseResult]:
        passes = (each for each in self.results if each.is_advisory_pass)
        return [each for each in passes if each.detail and each.detail.when is When.REMOTE]

    def by_category(self) -> dict[str, tuple[int, int]]:
        """Passes and cases in each scored category that has any."""
        counts = {}
        for category in () if self.refusals else SCORED_IN_REPORTS:
            if own := [result for result in self.scored if result.case.category == category]:
                counts[category] = (sum(result.passed for result in own), len(own))
        return counts

    def outcome(self) -> Outcome:
        """The score as a baseline keeps it. The cases are our own, so it is never external."""
        outcome = Outcome(self.label, "verifier", False, masked(self.name), kind=OutcomeKind.SCORE)
        if self.refusals:
            return outcome._replace(status="ERROR", reason="it got no score")
        sound = [result for result in self.results if result.case.category == SOUND]
        measurements = (_unearned_passes(self.scored), _over_refusals(sound))
        cases = sorted((r.case.id, r.case.category, r.case.digest()) for r in self.scored + sound)
        source = Source("cases", ", ".join(self.claims), sha256(repr(cases).encode()).hexdigest())
        return outcome._replace(
            population=len(self.scored), measurements=measurements, sources=(source,)
        ).fingerprinted()


def distinct_inputs(results: list[CaseResult]) -> int:
    return len({result.case.digest() for result in results})
