"""One suite's part of a report, with its subjects side by side."""

from collections.abc import Callable, Iterator, Sequence

from unearned.bench.declarations import Suite
from unearned.history.drift import differences
from unearned.measurement import Measurement
from unearned.protocol import Outcome, Source
from unearned.report import drift_view
from unearned.report.blocks import Block, Bullets, Heading, Paragraph, Table
from unearned.report.figures import (
    bar,
    count_of,
    first_few,
    interval,
    named,
    percent,
    plural,
    sentence,
)

_GROUPS_ON_A_TERMINAL = 3

# Each subject's outcome, under the name that tells it from the others.
Columns = Sequence[tuple[str, Outcome]]
TableRows = list[tuple[Measurement, list[Measurement | None]]]
Cell = Callable[[Measurement | None], str]


def _label(measurement: Measurement) -> str:
    if measurement.group:
        return f"... {measurement.group}"
    return f"cost: {measurement.label}" if measurement.cost else measurement.label


def _lines(measured: Columns) -> TableRows:
    """Each measurement that any subject has, with every subject's."""
    tables = [{each.key: each for each in outcome.measurements} for _, outcome in measured]
    every = {key: each for table in tables for key, each in table.items()}
    return [(each, [table.get(key) for table in tables]) for key, each in every.items()]


def _share(each: Measurement | None) -> str:
    if each is None:
        return ""
    share = each.cautious_share
    shown = f"{percent(share)} {bar(share)}".strip()
    return shown if share == each.share else f"up to {shown}"


def _interval(each: Measurement | None) -> str:
    return interval(each.interval if each else None)


def _figure_columns(lines: TableRows) -> list[tuple[str, Cell]]:
    """What stands after each count, where there is room."""
    has_intervals = any(each.interval for each, _ in lines)
    return [("Share", _share), *([("95% interval", _interval)] if has_intervals else [])]


def _compact_table(measured: Columns) -> Table:
    lines = _lines(measured)
    if len({each.group for each, _ in lines} - {""}) > _GROUPS_ON_A_TERMINAL:
        lines = [line for line in lines if not line[0].group]
    alone = len(measured) == 1
    cells = [count_of, *(cell for _, cell in _figure_columns(lines) if alone)]
    rows = [[_label(m), *(cell(side) for side in sides for cell in cells)] for m, sides in lines]
    header = [] if alone else ["", *(name for name, _ in measured)]
    return Table(header, rows, range(1, len(rows[0])))


def _full_table(measured: Columns) -> Table:
    lines = _lines(measured)
    titles, cells = zip(*_figure_columns(lines), strict=True)
    header = ["Measurement", "Better is"]
    for name, _ in measured:
        header += [name if len(measured) > 1 else "Count", *titles]
    rows = []
    for measurement, sides in lines:
        figures = [cell(side) for side in sides for cell in (count_of, *cells)]
        rows.append([_label(measurement), measurement.better or "descriptive", *figures])
    return Table(header, rows, range(2, len(header)))


def _caveats(measured: Columns) -> Iterator[str]:
    """What a reader must know before trusting the figures."""
    first = measured[0][1]
    if first.limit:
        yield f"This is a sample: --limit kept {plural(first.limit, 'item')}, evenly spaced."
    for source in first.sources:
        if source.pinned is False:
            yield f"{source.artifact} is not the pinned edition: {source.edition}."
    for name, outcome in measured:
        if outcome.built_from:
            origins = " and ".join(outcome.built_from)
            yield f"{name} is built from {origins}, so this is not an independent test."
    notes = [(name, note) for name, outcome in measured for note in outcome.notes]
    for name, note in notes:
        shared = all(note in outcome.notes for _, outcome in measured)
        if not shared or name == measured[0][0]:
            yield sentence(note[:1].upper() + note[1:] if shared else f"{name}, {note}")


def _examples(measured: Columns) -> Iterator[str]:
    for name, outcome in measured:
        for each in outcome.measurements:
            who = f"{name}, " if len(measured) > 1 else ""
            if each.better and each.items:
                kind = "missed" if each.better == "higher" else "for example"
                yield f"{who}{each.label}; {kind}: {first_few(each.items)}"
            if each.commonest:
                listed = ", ".join(f"{named(item)} ({count:,})" for item, count in each.commonest)
                yield f"{who}{each.label}; commonest: {listed}"


def _differences(measured: Columns, shown: int) -> Iterator[str]:
    names = {id(outcome): name for name, outcome in measured}
    for first, other, changes in differences([outcome for _, outcome in measured]):
        says_who = len(measured) > 2 or shown > 1
        pair = f"{names[id(other)]} compared with {names[id(first)]}, " if says_who else ""
        for change in changes:
            yield f"{pair}{drift_view.label(change)}; {drift_view.flips(change, shown)}"


def _read(source: Source) -> str:
    digest = f", SHA-256 {source.sha256}" if source.sha256 else ""
    pinned = {True: " (pinned)", False: " (not the pinned edition)", None: ""}[source.pinned]
    return f"Read {source.artifact}: {source.edition}{pinned}{digest}"


def _calls(name: str, outcome: Outcome) -> str:
    return f"Called in {name}: " + ", ".join(
        f"{function} as {surface}" for surface, function in outcome.functions.items()
    )


def _provenance(suite: Suite) -> Paragraph:
    origin, citation, url, edition, licence, _ = suite.provenance
    facts = (
        origin,
        citation,
        edition and f"Written against: {edition}",
        licence and f"Licence: {licence}",
    )
    kind = "An external benchmark." if suite.external else "Not an external benchmark."
    return Paragraph(" ".join([*map(sentence, filter(None, facts)), kind]), "Provenance.", link=url)


def compact_suite(suite: Suite, measured: Columns) -> list[Block]:
    remarks = [*_differences(measured, 1), *_caveats(measured)]
    return [Heading(4, suite.name), _compact_table(measured), Bullets(remarks)]


def full_suite(suite: Suite, measured: Columns) -> list[Block]:
    first = measured[0][1]
    blocks: list[Block] = [
        Heading(4, suite.name),
        Paragraph(suite.question),
        Paragraph(suite.finding or "No earlier finding is recorded.", "Earlier finding."),
        Paragraph(suite.method or "The suite does not say.", "How it is measured.", own_words=True),
        Paragraph(
            " ".join([f"{plural(first.population, 'item')}.", *_caveats(measured)]), "Measured now."
        ),
        _full_table(measured),
        Bullets(list(_examples(measured))),
    ]
    if differing := list(_differences(measured, 3)):
        blocks += [Paragraph("", "Where the subjects differ"), Bullets(differing)]
    calls = [_calls(name, outcome) for name, outcome in measured]
    return [*blocks, _provenance(suite), Bullets([*map(_read, first.sources), *calls])]
