"""The picture of a map, in HTML: for each duty, the folders as nested boxes of their files."""

from collections import Counter
from collections.abc import Iterator, Sequence

from unearned.checks.model.duties import Duty
from unearned.checks.model.guards import LEVELS, Entry, GuardMap
from unearned.checks.model.verdicts import Verdict
from unearned.report.render.figures import plural
from unearned.report.render.html import escape

_MOST_NAMED = 150  # files of one duty. Beyond that the others are squares, with their names inside
_MOST_BOXES_DEEP = 8
_SQUARES_IN_A_NAME = 10
_LEGEND = LEVELS | {Verdict.UNEARNED: "unguarded", Verdict.UNDECIDED: "unguarded: is it meant?"}
# Each verdict has a sign and a shade of its own, so that none is told by its colour alone.
STYLE = r"""
.box { display: flex; flex-direction: column; gap: 3px; min-width: 0; box-sizing: border-box;
  border: 1px solid #8a8a8a; border-radius: 4px; padding: 3px; background: #00000007 }
.box > h4 { margin: 0; font-size: 12px; line-height: 14px }
.box > h4 small { font-weight: normal; font-size: inherit; white-space: nowrap }
.files, .folders { display: flex; flex-wrap: wrap; gap: 2px }
.folders { gap: 3px; flex-grow: 1 }
.file { border: 1px solid; border-radius: 3px; padding: 0 4px 0 0; line-height: 16px;
  font-size: 12px; print-color-adjust: exact }
.file::before { display: inline-block; width: 16px; text-align: center; font-weight: bold }
.file.small { width: 16px; height: 16px; padding: 0; overflow: hidden; white-space: nowrap }
.guarded { background: #d9f0dd; color: #14532d; border-color: #8fbf9a }
.guarded::before { content: "\2713" }
.finding { background: #8f1009; color: #fff; border-color: #8f1009; font-weight: bold }
.finding::before { content: "\2715" }
.question { background: #f5b83d; color: #000 } .question::before { content: "!" }
.accepted { background: #d7e5fb; color: #123a75 } .accepted::before { content: "=" }
.aside { background: #eee; color: #555; border-color: #ccc } .aside::before { content: "\2013" }
.unknown { background: #fff; color: #000; border-style: dashed } .unknown::before { content: "?" }
.legend .file { margin-right: .6em; display: inline-block }
"""

Placed = tuple[Sequence[str], Entry]  # with the parts of its path from the box that it is in


def _named(entries: Sequence[Entry]) -> set[Verdict]:
    """The verdicts whose files have room for their names, from the worst."""
    counts, named, room = Counter(entry.verdict for entry in entries), set(), _MOST_NAMED
    for verdict in LEVELS:
        if counts[verdict] <= room:
            named.add(verdict)
            room -= counts[verdict]
    return named


def _file(name: str, entry: Entry, is_named: bool) -> str:
    told = f"{entry.file}: {_LEGEND[entry.verdict]}. {entry.reason or entry.check}"
    classes = f"file {LEVELS[entry.verdict]}" + ("" if is_named else " small")
    return f'<span class="{classes}" title="{escape(told)}">{escape(name)}</span>'


def _box(label: str, placed: Sequence[Placed], named: set[Verdict], depth: int) -> Iterator[str]:
    files, folders = [], dict[str, list[Placed]]()
    for parts, entry in placed:
        if len(parts) == 1 or depth == _MOST_BOXES_DEEP:
            files.append(_file("/".join(parts), entry, entry.verdict in named))
        else:
            folders.setdefault(parts[0], []).append((parts[1:], entry))
    if len(folders) == 1 and not files:  # one box will do for both
        ((name, inner),) = folders.items()
        yield from _box(f"{label}{name}/", inner, named, depth + 1)
        return
    guarded = sum(entry.verdict is Verdict.EARNED for _, entry in placed)
    count = f"<small>{guarded:,} of {len(placed):,}</small>"
    # Its area goes by its files, of which one with its name takes the room of several squares.
    room = sum(_SQUARES_IN_A_NAME if entry.verdict in named else 1 for _, entry in placed)
    size = f"flex: {room} 1 {round(max(110, 30 * room**0.5, 5 * room))}px"
    yield f'<div class="box" style="{size}"><h4>{escape(label or "./")} {count}</h4>'
    if files:
        yield f'<div class="files">{"".join(files)}</div>'
    if folders:
        yield '<div class="folders">'
        for name, inner in sorted(folders.items(), key=lambda each: -len(each[1])):
            yield from _box(f"{name}/", inner, named, depth + 1)
        yield "</div>"
    yield "</div>"


def _section(duty: Duty, entries: Sequence[Entry]) -> Iterator[str]:
    counts = Counter(entry.verdict for entry in entries)
    title = f"{duty.heading}: {counts[Verdict.EARNED]:,} of {plural(len(entries), 'file')}"
    shown = (each for each in LEVELS if counts[each])
    keys = (f'<span class="file {LEVELS[s]}">{counts[s]:,} {_LEGEND[s]}</span>' for s in shown)
    yield f'<section id="{duty}"><h3>{title} {duty.done}</h3><p class="legend">{"".join(keys)}</p>'
    yield from _box("", [(entry.file.split("/"), entry) for entry in entries], _named(entries), 0)
    yield "</section>"


def picture(found: GuardMap) -> str:
    sections = [line for each in found.by_duty().items() for line in _section(*each)]
    return "\n".join(["<h2>The map</h2>", *sections] if sections else [])
