"""What moved between two sets of outcomes, and on which items."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple

from unearned.ids import Ids
from unearned.measurement import Measurement
from unearned.protocol import Outcome, OutcomeKind

Direction = Literal["better", "worse", "neither"]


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


class Row(NamedTuple):
    status: Literal["moved", "not_comparable", "new", "gone"]
    suite: str
    subject: str
    old_version: str | None
    new_version: str | None
    reason: str | None = None
    changes: Sequence[Change] = ()
    apart: bool = False  # a suite that is not external, and so enters no total


class Drift(NamedTuple):
    against: str
    compared: int
    rows: Sequence[Row]
    subjects: int  # how many the comparison is about


def _change(key: str, old: Measurement | None, new: Measurement | None) -> Change | None:
    # With another direction, `items` lists the other kind of item.
    if old is None or new is None or old.better != new.better:
        return Change(key, old, new, "neither", {})
    entered, left = new.items - old.items, old.items - new.items
    if (
        not entered
        and not left
        and (old.count, old.of, old.unanswered) == (new.count, new.of, new.unanswered)
    ):
        return None
    before, after = old.shortfall, new.shortfall
    direction: Direction = "neither"
    if before is not None and after is not None and before != after:
        direction = "better" if after < before else "worse"
    flips = {"better": left, "worse": entered} if new.better else {"gained": entered, "lost": left}
    return Change(key, old, new, direction, flips)


def changes(old: Outcome, new: Outcome) -> list[Change]:
    before, after = ({each.key: each for each in outcome.measurements} for outcome in (old, new))
    return list(
        filter(None, (_change(key, before.get(key), after.get(key)) for key in after | before))
    )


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
    return "; ".join(reasons) or "its fingerprint changed"


def _likeness(old: Outcome, new: Outcome) -> list[bool]:
    fields = ("fingerprint", "population", "subject_spec", "subject_version")
    return [getattr(old, field) == getattr(new, field) for field in fields]


def _comparable(old: Outcome, new: Outcome) -> bool:
    return _likeness(old, new)[:2] == [True, True] and old.revision == new.revision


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
    rows, compared = [], 0
    for now in new:
        candidates = stored.get((now.suite, now.subject), ())
        was = max(candidates, key=lambda each: _likeness(each, now), default=None)
        row = Row(
            "new", now.suite, now.subject, was.subject_version if was else None, now.subject_version
        )
        row = row._replace(apart=now.kind is OutcomeKind.SUITE and not now.external)
        if was is None:
            rows += [row] if now.status == "OK" else []
        elif now.status != "OK":
            rows.append(row._replace(status="gone", reason=now.reason))
        elif not _comparable(was, now):
            rows.append(row._replace(status="not_comparable", reason=_why_not_comparable(was, now)))
        else:
            compared += 1
            if moved := changes(was, now):
                rows.append(row._replace(status="moved", changes=moved))
    present = {(now.suite, now.subject) for now in new}
    for key, (was, *_) in stored.items():
        if key not in present and expected(was):
            rows.append(Row("gone", *key, was.subject_version, None, "it was not part of this run"))
    subjects = {(now.subject, now.subject_spec) for now in new}
    vanished = {row.subject for row in rows} - {name for name, _ in subjects}
    return Drift(against, compared, rows, len(subjects) + len(vanished))


def differences(outcomes: Sequence[Outcome]) -> list[tuple[Outcome, Outcome, list[Change]]]:
    """Where each further subject of one suite differs from the first, on what both measured."""
    measured = [outcome for outcome in outcomes if outcome.status == "OK"]
    pairs = (
        (measured[0], other, [c for c in changes(measured[0], other) if any(c.flips.values())])
        for other in measured[1:]
    )
    return [pair for pair in pairs if pair[2]]
