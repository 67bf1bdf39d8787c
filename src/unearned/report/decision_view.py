"""The table that a report of `--run` opens with, and the notes that it needs."""

from collections.abc import Iterator, Mapping

from unearned.bench.decision import Cell, Column, Decision, Row
from unearned.bench.declarations import USES
from unearned.report.blocks import NO_FIGURE, Block, Bullets, Matrix, MatrixColumn, Paragraph
from unearned.report.figures import OTHER_FUNCTION, REFUSALS, function_name, plural

BEATEN = "\N{DAGGER}"
_BUILT_FROM = "~"
_SECTIONS = {"transform": "Cleaning", "detect": "Flagging", "key": "Comparing keys"}
_NARROW_USES = {**USES, "llm-input": "LLM input"}


def _cells(decision: Decision) -> Iterator[tuple[Row, Column, Cell]]:
    for row in decision.rows:
        for column, cell in zip(decision.columns, row.cells, strict=True):
            if cell:
                yield row, column, cell


def _label(row: Row, name: str, beaten: bool) -> str:
    """The subject with the function that it usually has for this surface."""
    outcomes = [cell.outcome for cell in row.cells if cell]
    usual = (o.offered[row.surface] for o in outcomes if row.surface not in o.overridden)
    function = function_name(next(usual, ""))
    if name.endswith(function):
        label = name
    else:
        label = function if function.startswith(f"{name} ") else f"{name} {function}"
    return label + BEATEN if beaten else label


def _denominator(decision: Decision, index: int) -> int:
    cells = (row.cells[index] for row in decision.rows)
    return next(cell.measurement.of for cell in cells if cell and cell.measurement)


def _figure(cell: Cell | None, surface: str, column: Column, of: int) -> str:
    if cell is None:
        return NO_FIGURE
    outcome, measurement = cell
    if measurement is None:
        return "error" if outcome.status == "ERROR" else "not run"
    text = f"{measurement.surely_right:,}"
    if measurement.of != of:
        text += f"/{measurement.of:,}"
    if surface in outcome.overridden:
        text += OTHER_FUNCTION
    if measurement.refused and not column.cost:
        text += REFUSALS
    return text + _BUILT_FROM if outcome.built_from else text


def _matrix(decision: Decision, names: Mapping[str, str]) -> Matrix:
    denominators = [_denominator(decision, index) for index in range(len(decision.columns))]
    columns = [
        MatrixColumn(column.headline.title, f"{of:,}", group=_NARROW_USES[column.use])
        for column, of in zip(decision.columns, denominators, strict=True)
    ]
    rows: list[list[str]] = []
    for surface, section in _SECTIONS.items():
        own = [row for row in decision.rows if row.surface == surface]
        if own:
            rows.append([section])
        for row in own:
            places = zip(row.cells, decision.columns, denominators, strict=True)
            figures = [_figure(cell, surface, column, of) for cell, column, of in places]
            rows.append([_label(row, names[row.spec], row.spec in decision.beaten_by), *figures])
    return Matrix(columns, rows)


def _refusal_note(name: str, column: Column, cell: Cell, refused: int) -> str:
    """To refuse a suite's honest texts as well is no skill, so the note says when that happened."""
    note = f"{REFUSALS} {name} refused {plural(refused, 'item')} of {column.headline.suite}"
    for each in cell.outcome.measurements:
        if each.cost and not each.group and each.refused == each.of and not each.surely_right:
            return f"{note}, and all {each.of:,} of its honest ones too."
    return f"{note}."


def _marks(decision: Decision, names: Mapping[str, str]) -> Iterator[str]:
    for spec, winners in decision.beaten_by.items():
        others = ", ".join(names[winner] for winner in winners)
        yield f"{BEATEN} {names[spec]} is beaten by {others}: worse on some figure, better on none."
    for row, column, cell in _cells(decision):
        name, (outcome, measurement) = names[row.spec], cell
        if measurement is None:
            continue
        if row.surface in outcome.overridden:
            function = function_name(outcome.functions[row.surface])
            yield f"{OTHER_FUNCTION} {name} uses {function} in {outcome.suite}."
        if measurement.refused and not column.cost:
            yield _refusal_note(name, column, cell, measurement.refused)
        if outcome.built_from:
            yield f"{_BUILT_FROM} {name} is built from the data of {outcome.suite}."
        if measurement.unanswered:
            yield f"{name} left items of {outcome.suite} unanswered. They count against it."
        if outcome.limit:
            yield "These figures are of a sample, which --limit chose."


def decision_blocks(decision: Decision, names: Mapping[str, str]) -> list[Block]:
    """`names` has a short name for each spec."""
    if not decision.rows:
        return []
    meanings = [
        f"{_NARROW_USES[use]}, {title}: {meaning} ({suite})."
        for use, (suite, title, meaning, _), *_ in decision.columns
    ]
    blocks: list[Block] = [
        Paragraph("Higher is better.", "What each tool catches, beside the honest text it keeps."),
        _matrix(decision, names),
        Bullets(list(dict.fromkeys(_marks(decision, names)))),
        Paragraph("", "What is counted"),
        Bullets(meanings),
    ]
    if decision.unmeasured:
        uses = "; ".join(USES[use] for use in decision.unmeasured)
        blocks.append(Paragraph(f"{uses}.", "No catch and cost were measured for:"))
    return blocks
