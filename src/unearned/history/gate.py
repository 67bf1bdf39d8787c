"""`--fail-on-worse`: what a drift means for the exit code."""

from collections.abc import Callable
from typing import NamedTuple

from unearned.errors import ExitCode
from unearned.history.drift import Change, Drift


class Gate(NamedTuple):
    code: ExitCode
    reason: str


def _is_lost(change: Change) -> bool:
    """To stop answering must not be a way around a figure that would get worse."""
    return change.new is None and change.old is not None and change.old.better is not None


def _figures(drift: Drift, is_counted: Callable[[Change], bool]) -> int:
    """A total and its groups are one figure."""
    counted = (filter(is_counted, row.changes) for row in drift.rows)
    return sum(len({change.key.partition("/")[0] for change in own}) for own in counted)


def gate_of(drift: Drift | None) -> Gate:
    if drift is None:
        return Gate(ExitCode.NO_RESULT, "there is no baseline to compare with")
    counts = {
        "figures that got worse": _figures(drift, lambda change: change.direction == "worse"),
        "figures that are no longer measured": _figures(drift, _is_lost),
        "rows that no longer run": sum(row.status == "gone" for row in drift.rows),
    }
    if wrong := [f"{what}: {count:,}" for what, count in counts.items() if count]:
        return Gate(ExitCode.FAILED, "; ".join(wrong))
    if not drift.directed:
        return Gate(ExitCode.NO_RESULT, "no figure with a direction could be compared")
    reason = f"no figure got worse, of {drift.directed:,}"
    if others := sum(row.status == "not_comparable" for row in drift.rows):
        reason += f"; rows that could not be compared, and so are not guarded: {others:,}"
    return Gate(ExitCode.OK, reason)
