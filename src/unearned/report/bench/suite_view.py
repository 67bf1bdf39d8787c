"""One suite's part of a report: its figures, what to know about them, and where it is from."""

from collections.abc import Iterator

from unearned.bench.declarations import Suite
from unearned.bench.suites import BUILT_IN_NAMES
from unearned.history.drift import differences
from unearned.protocol import Outcome, Source
from unearned.report import drift_view
from unearned.report.bench.miss_view import miss_blocks
from unearned.report.bench.suite_tables import SIDE_BY_SIDE, Columns, suite_tables
from unearned.report.render.blocks import Block, Bullets, Paragraph
from unearned.report.render.figures import (
    OTHER_FUNCTION,
    first_few,
    function_name,
    named,
    plural,
    sentence,
)


def _caveats(measured: Columns) -> Iterator[str]:
    """What a reader must know before trusting the figures."""
    first = measured[0][1]
    if first.limit:
        yield f"This is a sample: --limit kept {plural(first.limit, 'item')}, evenly spaced."
    for source in first.sources:
        if source.pinned is False:
            yield f"{source.artifact} is not the pinned edition: {source.edition}."
    for wanted, name in first.columns.items():
        yield f"The column {name} was read as {wanted}."
    built: dict[tuple[str, ...], list[str]] = {}
    noted: dict[str, list[str]] = {}
    for name, outcome in measured:
        if outcome.built_from:
            built.setdefault(outcome.built_from, []).append(name)
        for note in outcome.notes:
            noted.setdefault(note, []).append(name)
    for origins, who in built.items():
        subjects = f"{' and '.join(who)} {'is' if len(who) == 1 else 'are'}"
        yield f"{subjects} built from {' and '.join(origins)}, so this is not an independent test."
    for note, who in noted.items():
        shared = len(who) == len(measured)
        yield sentence(note[:1].upper() + note[1:] if shared else f"{', '.join(who)}, {note}")


def _marked_functions(measured: Columns) -> Iterator[str]:
    for name, outcome in measured:
        for surface, function in outcome.functions.items():
            if surface in outcome.overridden:
                yield f"{OTHER_FUNCTION} {name} uses {function_name(function)} here."


def _misses(measured: Columns) -> Iterator[Block]:
    for name, outcome in measured:
        for measurement in outcome.measurements:
            yield from miss_blocks(name, measurement)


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
        pair = f"{names[id(other)]} compared with {names[id(first)]}, " if shown > 1 else ""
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


def background(suite: Suite) -> Iterator[Block]:
    yield Paragraph(
        suite.method or "The suite does not say.", "How it is measured.", own_words=True
    )
    if suite.finding:
        # Each built-in finding names the tool, the release and who measured it.
        whose = "" if suite.name in BUILT_IN_NAMES else "The suite's author recorded: "
        yield Paragraph(whose + suite.finding, "History, not from this run.")
    yield _provenance(suite)


def compact_suite(suite: Suite, measured: Columns) -> list[Block]:
    # With many subjects, a line for each one's items would bury the table. `--show` has them.
    few = len(measured) <= SIDE_BY_SIDE
    remarks = _differences(measured, 1) if few else _marked_functions(measured)
    return [
        *suite_tables(suite, measured, compact=True),
        Bullets([*remarks, *_caveats(measured)]),
        *_misses(measured),
    ]


def full_suite(suite: Suite, measured: Columns) -> list[Block]:
    first, few = measured[0][1], len(measured) <= SIDE_BY_SIDE
    caveats = " ".join([f"{plural(first.population, 'item')}.", *_caveats(measured)])
    blocks: list[Block] = [
        Paragraph(suite.question),
        Paragraph(caveats, "Measured now."),
        *suite_tables(suite, measured, compact=False),
        Bullets(list(_examples(measured) if few else _marked_functions(measured))),
    ]
    if few and (differing := list(_differences(measured, 3))):
        blocks += [Paragraph("", "Where the subjects differ"), Bullets(differing)]
    blocks += _misses(measured)
    calls = [_calls(name, outcome) for name, outcome in measured if few]
    return [*blocks, *background(suite), Bullets([*map(_read, first.sources), *calls])]
