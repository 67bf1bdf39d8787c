"""The report of `map`, and the map's part of an audit's."""

import os
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence

from unearned.checks.audit.result import AuditReport
from unearned.checks.model.guards import CAUSES, LABEL, LEVELS, Entry, GuardMap
from unearned.checks.model.settings import short_name
from unearned.checks.model.verdicts import Verdict
from unearned.errors import few_of
from unearned.history.drift import Drift
from unearned.report.checks import live_view
from unearned.report.render.blocks import Block, Bullets, Code, Heading, Paragraph, Tone
from unearned.report.render.figures import plural

_NAMES_ON_A_TERMINAL = 3
_LINES_ON_A_TERMINAL = 8  # of a list
_COMMANDS_ON_A_TERMINAL = 5
_WORDS = {each: level for each, level in LEVELS.items() if each is not Verdict.EARNED}
_WORDS |= {Verdict.UNEARNED: "missed", Verdict.UNDECIDED: "in question"}
_MORE = "--report, --html and --json name every file."
_NOTHING = (
    "No check was seen to test, type-check, lint or format a tracked file in a language that "
    "is mapped."
)


def _grouped(entries: Iterable[Entry], key: Callable[[Entry], Hashable]) -> list[list[Entry]]:
    """The largest group first."""
    groups: dict[Hashable, list[Entry]] = {}
    for entry in entries:
        groups.setdefault(key(entry), []).append(entry)
    return sorted(groups.values(), key=len, reverse=True)


def _some(names: Iterable[str], compact: bool, most: int = _NAMES_ON_A_TERMINAL) -> str:
    names = list(dict.fromkeys(names))
    return few_of(names, most if compact and len(names) > most + 1 else len(names))


def _first_lines(lines: Sequence[str], compact: bool) -> Bullets:
    if not compact or len(lines) <= _LINES_ON_A_TERMINAL + 1:
        return Bullets(lines)
    more = f"And {len(lines) - _LINES_ON_A_TERMINAL:,} more. {_MORE}"
    return Bullets([*lines[:_LINES_ON_A_TERMINAL], more])


def _top_folder(entry: Entry) -> str:
    top, slash, _ = entry.file.partition("/")
    return top if slash else ""


def _files(entries: Sequence[Entry], compact: bool) -> str:
    """The folder that they share, their duties, and their names from there."""
    folder = os.path.commonpath([os.path.dirname(entry.file) for entry in entries])
    names = [entry.file.removeprefix(f"{folder}/") for entry in entries]
    duties = ", ".join(dict.fromkeys(entry.duty.heading for entry in entries))
    return (
        f"{folder or '.'}/ ({duties}), {plural(len(set(names)), 'file')}: {_some(names, compact)}."
    )


def duty_lines(found: GuardMap) -> Iterator[Block]:
    for duty, entries in found.by_duty().items():
        counts = Counter(entry.verdict for entry in entries)
        text = f"{counts[Verdict.EARNED]:,} of {plural(len(entries), 'file')} {duty.done}"
        if rest := [f"{counts[each]:,} {word}" for each, word in _WORDS.items() if counts[each]]:
            text += f" ({', '.join(rest)})"
        tone: Tone = "good" if counts.keys() <= {Verdict.EARNED, Verdict.ASIDE} else ""
        yield Paragraph(text, f"{duty.heading}:", "bad" if counts[Verdict.UNEARNED] else tone)


def skipped_lines(found: GuardMap) -> Iterator[Block]:
    for check in (check for check in found.checks if check.skipped_tests):
        skipped = plural(check.skipped_tests or 0, "test")
        yield Paragraph(f"`{short_name(check.name)}` skipped {skipped}.")


def finding_blocks(found: GuardMap, compact: bool) -> Iterator[Block]:
    places = {check.name: check.location for check in found.checks}
    for duty, of_duty in found._replace(entries=found.of(Verdict.UNEARNED)).by_duty().items():
        cause = CAUSES[duty]
        yield Heading(3, f"{cause.title}: {plural(len(of_duty), 'file')}")
        groups = _grouped(of_duty, lambda entry: (_top_folder(entry), entry.reason))
        shown = groups[:_COMMANDS_ON_A_TERMINAL] if compact else groups
        for group in shown:
            place = places[group[0].check]
            where = f" The check is at {live_view.place(place, compact)}." if place else ""
            yield Bullets([f"{_files(group, compact)} {group[0].reason}{where} To see that:"])
            yield Code(min((entry.reproduce or "" for entry in group), key=len), shell=True)
        if others := groups[len(shown) :]:
            yield _first_lines([f"{_files(g, compact)} {g[0].reason}" for g in others], compact)
        yield Paragraph(cause.repair, "Repair:", own_words=True)


def _questions(found: GuardMap, compact: bool) -> Iterator[str]:
    questions = found.of(Verdict.UNDECIDED)
    idle = [entry for entry in questions if entry.is_beyond_its_tool]
    for group in _grouped(idle, lambda entry: (entry.duty, entry.check)):
        check, defect = short_name(group[0].check), group[0].duty.defect
        yield f"{_files(group, compact)} `{check}` ran its tool, and passed {defect} in each."
    for group in _grouped((e for e in questions if not e.is_beyond_its_tool), _top_folder):
        yield _files(group, compact)


def other_blocks(found: GuardMap, compact: bool) -> Iterator[Block]:
    """What fails nothing: questions, what is unknown, and what is aside."""
    if questions := list(_questions(found, compact)):
        yield Heading(3, "Questions: are these meant to have no guard?")
        yield _first_lines(questions, compact)
    if unknown := _grouped(found.of(Verdict.NO_SCORE), lambda entry: entry.reason):
        for group in unknown:  # a terminal names only the first few
            group.sort(key=lambda entry: entry.is_minor)
        yield Heading(3, "Not known to be guarded or unguarded")
        lines = [f"{_files(group, compact)} {group[0].reason}." for group in unknown]
        yield _first_lines(lines, compact)
    if found.stale_acceptances:
        yield Heading(3, "Acceptances to remove")
        yield Bullets([f"{glob}: it names no unguarded file" for glob in found.stale_acceptances])
    accepted = _grouped(found.of(Verdict.ACCEPTED), lambda entry: entry.reason)
    if accepted and not compact:
        yield Heading(3, "Accepted")
        yield Bullets([f"{_files(group, compact)} {group[0].reason}" for group in accepted])
    if aside := {entry.file: entry.reason for entry in found.of(Verdict.ASIDE)}:
        kinds = ", ".join(f"{n:,} {kind}" for kind, n in Counter(aside.values()).most_common())
        yield Paragraph("")
        yield Paragraph(f"{plural(len(aside), 'unguarded file')} ({kinds}).", "Aside:")


def lost_guard_blocks(found: GuardMap, drift: Drift, compact: bool) -> Iterator[Block]:
    lines = []
    for row in (row for row in drift.rows if row.suite == LABEL):
        for items in filter(None, (change.flips.get("worse") for change in row.changes)):
            if files := found.unguarded_among(row.subject, items):
                lines.append(f"{row.subject}: {_some(files, compact, most=20)}")
    if lines:
        yield from (Heading(3, "Files that have newly lost their guard"), Bullets(lines))


def map_blocks(
    report: AuditReport, drift: Sequence[Block], compact: bool, has_picture: bool = False
) -> list[Block]:
    found = report.map or GuardMap(report.path)
    blocks: list[Block] = [Heading(1, f"unearned map: {report.path}")]
    blocks += [*(() if has_picture else duty_lines(found)), *skipped_lines(found)]
    if not found.is_measured:
        why = "Every file is unknown." if found.entries else _NOTHING
        blocks.append(Paragraph(why, "No duty was measured.", "bad"))
    blocks += live_view.trouble_blocks(report)
    blocks += [*finding_blocks(found, compact), *other_blocks(found, compact)]
    blocks += live_view.not_audited_blocks(report.not_audited, compact)
    return [*blocks, *live_view.job_blocks(report.jobs), *drift]
