"""Drift in one screen: what got worse, what got better, and on which inputs."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from unearned.history.drift import Change, Drift, DriftRow
from unearned.report.render.blocks import Block, Bullets, Heading, Paragraph, Table
from unearned.report.render.figures import count_of, first_few, plural, versioned

_DIRECTIONS = {"worse": "Worse", "better": "Better", "neither": "Neither better nor worse"}
_LISTS = {"not_comparable": "Not comparable", "gone": "No longer runs", "new": "New"}
_NOT_EXTERNAL = "Suites that are not external (not counted above)"
_NAMED_ON_A_TERMINAL = 3


class _Move(NamedTuple):
    """A measurement that moved, and those of its groups that did."""

    place: str
    change: Change
    groups: Sequence[Change]


def flips(change: Change, shown: int) -> str:
    moved = ((way, items) for way, items in change.flips.items() if items)
    return "; ".join(f"{way}: {first_few(items, shown)}" for way, items in moved)


def label(change: Change) -> str:
    measurement = change.new or change.old
    return measurement.label if measurement and measurement.label else change.key


def _shift(change: Change) -> float:
    """In percentage points."""
    old, new = (side and side.cautious_share for side in (change.old, change.new))
    return 0.0 if old is None or new is None else 100 * (new - old)


def _subject(row: DriftRow) -> str:
    if row.old_version and row.new_version and row.old_version != row.new_version:
        return f"{row.subject} {row.old_version} -> {row.new_version}"
    return versioned(row.subject, row.new_version or row.old_version)


def _movement(change: Change) -> str:
    old, new = change.old, change.new
    if old and new and old.of == new.of and not old.unanswered:
        return f"{old.count:,} -> {count_of(new)}"
    return f"{count_of(old)} -> {count_of(new)}"


def _moves(place: str, row: DriftRow) -> Iterator[_Move]:
    keys = {change.key for change in row.changes}
    for change in row.changes:
        if "/" not in change.key or change.key.partition("/")[0] not in keys:
            groups = [other for other in row.changes if other.key.startswith(f"{change.key}/")]
            yield _Move(place, change, sorted(groups, key=lambda group: -abs(_shift(group))))


def _group(group: Change, total: Change) -> str:
    against = f" ({group.direction})" if group.direction != total.direction else ""
    return f"... {group.key.partition('/')[2]}{against}"


def _flipped(moves: Iterable[_Move]) -> list[_Move]:
    return [move for move in moves if any(move.change.flips.values())]


def _compact(moves: Sequence[_Move]) -> list[Block]:
    rows = []
    for place, change, groups in moves:
        rows.append((f"{place}: {change.key}", _movement(change)))
        rows += [(_group(group, change), _movement(group)) for group in groups[:1]]
    named = _flipped(moves)[:_NAMED_ON_A_TERMINAL]
    items = [f"{place}: {change.key}; {flips(change, 2)}" for place, change, _ in named]
    return [Table((), rows, (1,)), Bullets(items)]


def _full(moves: Sequence[_Move]) -> list[Block]:
    def figures(change: Change) -> tuple[str, str]:
        return _movement(change), f"{_shift(change):+.1f}" if abs(_shift(change)) >= 0.05 else ""

    rows = []
    for place, change, groups in moves:
        rows.append((place, label(change), *figures(change)))
        rows += [("", _group(group, change), *figures(group)) for group in groups]
    return [Table(("Suite", "Measurement", "Before -> now", "Percentage points"), rows, (2, 3))]


def drift_blocks(drift: Drift, compact: bool) -> list[Block]:
    on_both_sides = [row for row in drift.rows if row.old_version and row.new_version]
    subjects = list(dict.fromkeys(map(_subject, on_both_sides or drift.rows)))
    several = drift.subjects > 1
    sections: dict[str, list[_Move]] = {title: [] for title in _DIRECTIONS.values()}
    lists: dict[str, list[str]] = {title: [] for title in _LISTS.values()}
    for row in drift.rows:
        place = f"{row.suite} ({_subject(row)})" if several else row.suite
        if row.status in _LISTS:
            lists[_LISTS[row.status]].append(": ".join(filter(None, (place, row.reason))))
        for move in _moves(place, row):
            direction = "worse" if move.change.is_regression else move.change.direction
            title = _NOT_EXTERNAL if row.non_external else _DIRECTIONS[direction]
            sections.setdefault(title, []).append(move)

    worse, better, neither = (len(sections[title]) for title in _DIRECTIONS.values())
    if worse or better or neither:
        lead = f"{better} better, {worse} worse, {neither} neither."
    elif any(sections.values()):
        lead = "Nothing moved, except in suites that are not external."
    else:
        lead = "Nothing moved." if drift.compared else "Nothing could be compared."
    about = f", for {'; '.join(subjects)}" if subjects and not several else ""
    summary = f"{plural(drift.compared, 'row')} compared with {drift.against}{about}."
    if not drift.compared and lists[_LISTS["new"]]:
        summary += " Rows are matched by suite and subject name."
    blocks: list[Block] = [Heading(2, "Drift"), Paragraph(summary, lead, "bad" if worse else "")]
    for title, moves in sections.items():
        if moves:
            moves.sort(key=lambda move: -abs(_shift(move.change)))
            blocks += [Heading(3, title), *(_compact if compact else _full)(moves)]
    # Kept out of the tables, so that those fit one screen.
    flipped = [] if compact else _flipped(chain(*sections.values()))
    items = [f"{place}, {label(change)}; {flips(change, 3)}" for place, change, _ in flipped]
    for title, lines in {**lists, "Items whose result changed": items}.items():
        if lines:
            blocks += [Heading(3, title), Bullets(lines)]
    return blocks
