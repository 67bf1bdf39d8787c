"""One suite's figures as tables: subjects side by side, or as rows when there are many."""

from collections.abc import Callable, Iterator, Sequence

from unearned.bench.declarations import Suite
from unearned.measurement import Measurement
from unearned.protocol import Outcome
from unearned.report.render.blocks import NO_FIGURE, Block, Matrix, MatrixColumn, Table
from unearned.report.render.figures import (
    ARROWS,
    OTHER_FUNCTION,
    REFUSALS,
    bar,
    count_of,
    function_name,
    interval,
    percent,
)

SIDE_BY_SIDE = 2  # more subjects than this get a row each
_GROUPS_ON_A_TERMINAL = 3
_FIGURES_ON_A_PAGE = 4

# Each subject's outcome, under the name that tells it from the others.
Columns = Sequence[tuple[str, Outcome]]
TableRows = list[tuple[Measurement, list[Measurement | None]]]
Cell = Callable[[Measurement | None], str]


def _lines(suite: Suite, measured: Columns) -> TableRows:
    """Each measurement that any subject has, with every subject's, in the suite's order."""
    tables = [{each.key: each for each in outcome.measurements} for _, outcome in measured]
    every = {key: each for table in tables for key, each in table.items()}
    order = [check.key for check in suite.checks]
    keys = sorted(every, key=lambda key: order.index(key.partition("/")[0]))
    return [(every[key], [table.get(key) for table in tables]) for key in keys]


def _special_functions(suite: Suite, measurement: Measurement, outcome: Outcome) -> list[str]:
    """Those behind a figure that the subject uses in this suite alone."""
    key = measurement.key.partition("/")[0]
    (surfaces,) = (check.surfaces for check in suite.checks if check.key == key)
    if all(each.key != key for each in outcome.measurements):
        return []
    return [function_name(outcome.functions[s]) for s in surfaces if s in outcome.overridden]


def _title(measurement: Measurement) -> str:
    return f"cost: {measurement.label}" if measurement.cost else measurement.label


def _label(suite: Suite, measurement: Measurement, measured: Columns) -> str:
    if measurement.group:
        return f"... {measurement.group}"
    special = [
        f"{name}: {function}" if len(measured) > 1 else function
        for name, outcome in measured
        for function in _special_functions(suite, measurement, outcome)
    ]
    return _title(measurement) + (f" ({', '.join(special)})" if special else "")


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


def _compact_table(suite: Suite, measured: Columns) -> Table:
    lines = _lines(suite, measured)
    if len({each.group for each, _ in lines} - {""}) > _GROUPS_ON_A_TERMINAL:
        lines = [line for line in lines if not line[0].group]
    alone = len(measured) == 1
    cells = [count_of, *(cell for _, cell in _figure_columns(lines) if alone)]
    rows = []
    for measurement, sides in lines:
        arrow = " " if measurement.group else ARROWS[measurement.better]
        label = f"{arrow} {_label(suite, measurement, measured)}"
        rows.append([label, *(cell(side) for side in sides for cell in cells)])
    header = [] if alone else ["", *(name for name, _ in measured)]
    return Table(header, rows, range(1, len(rows[0])))


def _full_table(suite: Suite, measured: Columns) -> Table:
    lines = _lines(suite, measured)
    titles, cells = zip(*_figure_columns(lines), strict=True)
    header = ["Measurement", "Better is"]
    for name, _ in measured:
        header += [name if len(measured) > 1 else "Count", *titles]
    rows = []
    for measurement, sides in lines:
        figures = [cell(side) for side in sides for cell in (count_of, *cells)]
        label = _label(suite, measurement, measured)
        rows.append([label, measurement.better or "descriptive", *figures])
    return Table(header, rows, range(2, len(header)))


def _shared_denominator(sides: Sequence[Measurement | None]) -> str:
    """Empty where the answers decide it, as for a precision."""
    denominators = {side.of for side in sides if side}
    return f"{denominators.pop():,}" if len(denominators) == 1 else ""


def _count(each: Measurement | None, of: str, special: bool = False, full: bool = False) -> str:
    if each is None:
        return NO_FIGURE
    text = f"{each.count:,}" if of else f"{each.count:,}/{each.of:,}"
    if special:
        text += OTHER_FUNCTION
    if each.refused:
        text += REFUSALS
    if each.unanswered:
        text += f" ({each.unanswered:,} unanswered)"
    return f"{text} {_interval(each)}".strip() if full else text


def _subject_rows(suite: Suite, measured: Columns, totals: TableRows, full: bool) -> Matrix:
    columns = [
        MatrixColumn(_title(m), _shared_denominator(sides), m.better or "neither")
        for m, sides in totals
    ]
    rows = []
    for index, (name, outcome) in enumerate(measured):
        row = [name]
        for (measurement, sides), column in zip(totals, columns, strict=True):
            special = bool(_special_functions(suite, measurement, outcome))
            row.append(_count(sides[index], column.of, special, full))
        if set(row[1:]) != {NO_FIGURE}:
            rows.append(row)
    return Matrix(columns, rows)


def _pages(suite: Suite, totals: TableRows) -> Iterator[TableRows]:
    """Figures that are too many for one table of a web page go by surface, a few at a time."""
    if len(totals) <= _FIGURES_ON_A_PAGE:
        yield totals
        return
    surfaces = {check.key: check.surfaces for check in suite.checks}
    for wanted in dict.fromkeys(surfaces.values()):
        own = [line for line in totals if surfaces[line[0].key] == wanted]
        for start in range(0, len(own), _FIGURES_ON_A_PAGE):
            yield own[start : start + _FIGURES_ON_A_PAGE]


def _group_tables(suite: Suite, measured: Columns) -> Iterator[Table]:
    """For each figure that has groups, a row for each and a narrow column for each subject."""
    lines = _lines(suite, measured)
    for total, sides in lines:
        groups = [line for line in lines if line[0].key.startswith(f"{total.key}/")]
        if total.group or not groups:
            continue
        present = [index for index, side in enumerate(sides) if side]
        title = f"{ARROWS[total.better]} {_title(total)}"
        header = [title, "of", *(measured[index][0] for index in present)]
        special = [bool(_special_functions(suite, total, outcome)) for _, outcome in measured]
        rows = []
        for group, own in groups:
            of = _shared_denominator(own)
            rows.append([group.group, of, *(_count(own[at], of, special[at]) for at in present)])
        yield Table(header, rows, range(1, len(header)))


def suite_tables(suite: Suite, measured: Columns, compact: bool) -> list[Block]:
    if len(measured) <= SIDE_BY_SIDE:
        return [(_compact_table if compact else _full_table)(suite, measured)]
    totals = [line for line in _lines(suite, measured) if not line[0].group]
    if compact:
        return [_subject_rows(suite, measured, totals, full=False)]
    matrices = [_subject_rows(suite, measured, part, full=True) for part in _pages(suite, totals)]
    return [*matrices, *_group_tables(suite, measured)]
