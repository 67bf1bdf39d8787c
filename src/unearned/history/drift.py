"""What moved between two runs, on which items, and what `--fail-on-worse` makes of it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Literal, NamedTuple

from unearned.errors import ExitCode
from unearned.ids import Ids
from unearned.measurement import Measurement
from unearned.protocol import Outcome, OutcomeKind

Direction = Literal["better", "worse", "neither"]
_NAMED_BY_THE_GATE = 5


class Change(NamedTuple):
    """One measurement that differs. A side is `None` where it was not made.

    `flips` has the items that got `better` and `worse`, or for a descriptive measurement those
    that it `gained` and `lost`.
    """

    key: str
    old: Measurement | None
    new: Measurement | None
    direction: Direction
    flips: Mapping[str, Ids]

    @property
    def is_regression(self) -> bool:
        """An item that is mended makes up for none that is broken."""
        return self.direction == "worse" or bool(self.flips.get("worse"))


class DriftRow(NamedTuple):
    status: Literal["moved", "not_comparable", "new", "gone"]
    suite: str
    subject: str
    old_version: str | None
    new_version: str | None = None
    reason: str | None = None
    changes: Sequence[Change] = ()
    non_external: bool = False  # such a suite enters no total


class Drift(NamedTuple):
    against: str
    compared: int
    rows: Sequence[DriftRow]
    subjects: int  # how many the comparison is about
    directed: int = 0  # how many figures with a direction both sides have


def _change(key: str, old: Measurement | None, new: Measurement | None) -> Change | None:
    # With another direction, `items` lists the other kind of item.
    if old is None or new is None or old.better != new.better:
        return Change(key, old, new, "neither", {})
    entered, left = new.items - old.items, old.items - new.items
    if new.better and new.at_risk and new.unanswered > old.unanswered:
        left = Ids()  # they may have left only because another item went unanswered
    same_counts = (old.count, old.of, old.unanswered) == (new.count, new.of, new.unanswered)
    if same_counts and not entered and not left:
        return None
    before, after = old.shortfall, new.shortfall
    direction: Direction = "neither"
    if before is not None and after is not None and before != after:
        direction = "better" if after < before else "worse"
    flips = {"better": left, "worse": entered} if new.better else {"gained": entered, "lost": left}
    return Change(key, old, new, direction, flips)


def changes(old: Outcome, new: Outcome) -> list[Change]:
    before, after = ({each.key: each for each in outcome.measurements} for outcome in (old, new))
    found = (_change(key, before.get(key), after.get(key)) for key in after | before)
    return [change for change in found if change]


def _why_not_comparable(old: Outcome, new: Outcome) -> str:
    reasons = []
    if old.revision != new.revision:
        reasons.append(f"the suite's revision went from {old.revision} to {new.revision}")
    before, after = ({source.artifact: source for source in each.sources} for each in (old, new))
    for name in before | after:
        was, now = before.get(name), after.get(name)
        if was is None or now is None:
            reasons.append(f"{name} was read in only one of the two")
        elif was.edition != now.edition and (was.sha256 != now.sha256 or not now.sha256):
            reasons.append(f"the edition of {name} went from {was.edition} to {now.edition}")
        elif was.sha256 != now.sha256:
            reasons.append(f"the content of {name} changed")
    if old.population != new.population:
        reasons.append(f"the population went from {old.population:,} to {new.population:,}")
    if old.limit != new.limit:
        reasons.append(f"--limit went from {old.limit or 'none'} to {new.limit or 'none'}")
    return "; ".join(reasons) or "its fingerprint changed, as it does with another --column"


def _comparable(old: Outcome, new: Outcome) -> bool:
    fields = ("fingerprint", "population", "revision")
    return all(getattr(old, field) == getattr(new, field) for field in fields)


def _directed_keys(outcome: Outcome) -> set[str]:
    return {each.key for each in outcome.measurements if each.shortfall is not None}


def _closest(stored: Sequence[Outcome], new: Outcome) -> Outcome | None:
    """Of several stored rows, the one that agrees with `new` on what matters most."""
    fields = ("fingerprint", "population", "subject_spec", "subject_version")
    return max(
        stored, key=lambda old: [getattr(old, f) == getattr(new, f) for f in fields], default=None
    )


def compare(
    against: str,
    old: Sequence[Outcome],
    new: Sequence[Outcome],
    expected: Callable[[Outcome], bool],
) -> Drift:
    """`expected` says whether an old row's absence from `new` is news, or it was not asked for."""
    stored: dict[tuple[str, str], list[Outcome]] = {}
    for outcome in old:
        if outcome.status == "OK":
            stored.setdefault((outcome.suite, outcome.subject), []).append(outcome)
    rows, compared, directed = [], 0, 0
    for now in new:
        was = _closest(stored.get((now.suite, now.subject), ()), now)
        row = DriftRow(
            status="new",
            suite=now.suite,
            subject=now.subject,
            old_version=was.subject_version if was else None,
            new_version=now.subject_version,
            non_external=now.kind is OutcomeKind.SUITE and not now.external,
        )
        if was is None:
            if now.status == "OK":
                rows.append(row)
        elif now.status != "OK":
            rows.append(row._replace(status="gone", reason=now.reason))
        elif not _comparable(was, now):
            rows.append(row._replace(status="not_comparable", reason=_why_not_comparable(was, now)))
        else:
            compared += 1
            directed += len(_directed_keys(was) & _directed_keys(now))
            if moved := changes(was, now):
                rows.append(row._replace(status="moved", changes=moved))
    present = {(now.suite, now.subject) for now in new}
    for key, (was, *_) in stored.items():
        if key not in present and expected(was):
            row = DriftRow("gone", was.suite, was.subject, old_version=was.subject_version)
            rows.append(row._replace(reason="it was not part of this run"))
    subjects = {(now.subject, now.subject_spec) for now in new}
    vanished = {row.subject for row in rows} - {name for name, _ in subjects}
    return Drift(against, compared, rows, len(subjects) + len(vanished), directed)


def differences(outcomes: Sequence[Outcome]) -> list[tuple[Outcome, Outcome, list[Change]]]:
    """Where each further subject of one suite differs from the first, on what both measured."""
    measured = [outcome for outcome in outcomes if outcome.status == "OK"]
    pairs = (
        (measured[0], other, [c for c in changes(measured[0], other) if any(c.flips.values())])
        for other in measured[1:]
    )
    return [pair for pair in pairs if pair[2]]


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


def _worse_items(drift: Drift) -> Iterator[str]:
    """A line for each figure."""
    for row in drift.rows:
        for change in row.changes:
            if items := change.flips.get("worse"):
                named = list(islice(items, _NAMED_BY_THE_GATE))
                others = items.size() - Ids(named).size()
                more = f" and {others:,} more" if others else ""
                yield f"{row.suite} ({row.subject}), {change.key}: {', '.join(named)}{more}"


def gate_of(drift: Drift | None) -> Gate:
    if drift is None:
        return Gate(ExitCode.NO_RESULT, "there is no baseline to compare with")
    counts = {
        "figures that got worse": _figures(drift, lambda change: change.is_regression),
        "figures that are no longer measured": _figures(drift, _is_lost),
        "rows that no longer run": sum(row.status == "gone" for row in drift.rows),
    }
    if wrong := [f"{what}: {count:,}" for what, count in counts.items() if count]:
        return Gate(ExitCode.FAILED, "\n  ".join(["; ".join(wrong), *_worse_items(drift)]))
    if not drift.directed:
        return Gate(ExitCode.NO_RESULT, "no figure with a direction could be compared")
    reason = f"no figure got worse, of {drift.directed:,}"
    if others := sum(row.status == "not_comparable" for row in drift.rows):
        reason += f"; rows that could not be compared, and so are not guarded: {others:,}"
    return Gate(ExitCode.OK, reason)
