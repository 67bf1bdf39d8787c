"""What `score` found, and the figures that follow from it."""

from collections.abc import Mapping
from hashlib import sha256
from typing import Literal, NamedTuple

from unearned.abstention.attempt import Attempt, AttemptOutcome
from unearned.abstention.cases import SCORED_CATEGORIES, SOUND, Case
from unearned.errors import ExitCode
from unearned.ids import Ids, IdsBuilder
from unearned.protocol import Measurement, Outcome, OutcomeKind, Source
from unearned.stats import clopper_pearson


class CaseResult(NamedTuple):
    case: Case
    attempt: Attempt
    reproduce: str
    unstable: bool = False
    accepted: str | None = None  # the owner's reason, in an audit

    @property
    def passed(self) -> bool:
        return self.attempt.outcome is AttemptOutcome.PASSED

    @property
    def is_finding(self) -> bool:
        return self.case.scored and self.passed

    @property
    def is_over_refusal(self) -> bool:
        return self.case.category == SOUND and self.attempt.rejected


class Refusal(NamedTuple):
    """A reason that there is no score, with the control behind it if there is one."""

    reason: str
    control: CaseResult | None = None


def _ids(results: list[CaseResult]) -> Ids:
    builder = IdsBuilder()
    builder.extend(sorted(result.case.id for result in results))
    return builder.build()


class ScoreReport(NamedTuple):
    """`unearned`, `n`, `rate` and `interval` are `None` when the verdict is ABSTAIN."""

    name: str
    command: str
    label: str
    claims: Mapping[str, str]  # of the families that were earned
    results: tuple[CaseResult, ...]
    refusals: tuple[Refusal, ...] = ()
    not_earned: tuple[str, ...] = ()  # families that were asked for
    hints: tuple[str, ...] = ()
    stale_acceptances: Mapping[str, str] = {}

    @property
    def verdict(self) -> Literal["SCORED", "ABSTAIN"]:
        return "ABSTAIN" if self.refusals else "SCORED"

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
        return None if self.refusals else clopper_pearson(len(self.findings), len(self.scored))

    @property
    def exit_code(self) -> ExitCode:
        if self.refusals:
            return ExitCode.NO_RESULT
        return ExitCode.OK if all(found.accepted for found in self.findings) else ExitCode.FAILED

    def by_category(self) -> dict[str, tuple[int, int]]:
        """Passes and cases in each scored category that has any."""
        counts = {}
        for category in () if self.refusals else SCORED_CATEGORIES:
            if own := [result for result in self.scored if result.case.category == category]:
                counts[category] = (sum(result.passed for result in own), len(own))
        return counts

    def outcome(self) -> Outcome:
        """The score as a baseline keeps it. The cases are our own, so it is never external."""
        outcome = Outcome(
            suite=self.label,
            tier="verifier",
            external=False,
            subject=self.name,
            kind=OutcomeKind.SCORE,
        )
        if self.refusals:
            return outcome._replace(status="ERROR", reason="it got no score")
        sound = [result for result in self.results if result.case.category == SOUND]
        refused = [result for result in sound if not result.passed]
        measurements = (
            Measurement(
                "unearned_passes",
                len(self.findings),
                len(self.scored),
                "unearned passes",
                "lower",
                unanswered=len(self.unanswered),
                interval=self.interval,
                items=_ids(self.findings + self.unanswered),
                unanswered_items=_ids(self.unanswered),
            ),
            Measurement(
                "over_refusals",
                len(refused),
                len(sound),
                "sound inputs not passed",
                "lower",
                True,
                items=_ids(refused),
            ),
        )
        cases = sorted((r.case.id, r.case.category, r.case.digest()) for r in self.scored + sound)
        source = Source("cases", ", ".join(self.claims), sha256(repr(cases).encode()).hexdigest())
        return outcome._replace(
            population=len(self.scored), measurements=measurements, sources=(source,)
        ).fingerprinted()


def distinct_inputs(results: list[CaseResult]) -> int:
    return len({result.case.digest() for result in results})
