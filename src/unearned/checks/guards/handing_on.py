"""A check may be green by design, as in `lint || echo BAD=1 >>$GITHUB_ENV`, if a later step fails.

Its `stand_in` is what may fail in its place. With one, it must not be said to be unable to fail.
"""

from unearned.checks.guards.map.mapper import Doubts
from unearned.checks.model.result import ScoreReport

HIDDEN_HINT = "Remove that line, or let a later step fail when this one's outcome is `failure`."


def unless_handed_on(report: ScoreReport, stand_in: str) -> ScoreReport:
    if not (stand_in and report.cannot_fail):
        return report
    reason = (
        f"It stays green on a defect, but {stand_in} may fail in its place. To audit them "
        "together, give both to `unearned probe` as one step."
    )
    refusal = report.refusals[0]._replace(reason=reason)
    return report._replace(cannot_fail=False, blind_spots=(), hints=(), refusals=(refusal,))


def doubts_of_a_stand_in(stand_in: str) -> Doubts:
    return Doubts(
        handed_on=f"stays green, but {stand_in} may fail in its place" if stand_in else ""
    )
