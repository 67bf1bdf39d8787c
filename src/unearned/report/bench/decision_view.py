"""The table that a report of `--run` opens with, and the notes that it needs."""

from collections.abc import Iterator, Mapping, Sequence

from unearned.bench.decision import Cell, Column, Decision, Row
from unearned.bench.declarations import USES
from unearned.report.render.blocks import NO_FIGURE, Block, Bullets, Matrix, MatrixColumn, Paragraph
from unearned.report.render.figures import (
    BUILT_FROM,
    OTHER_FUNCTION,
    REFUSALS,
    UNANSWERED,
    function_name,
    plural,
)

BEATEN = "\N{DAGGER}"
_LONGEST_FUNCTION = 24  # a filter's line may be any length
_SECTIONS = {"transform": "Cleaning", "detect": "Flagging", "key": "Comparing keys"}
_NARROW_USES = {**USES, "llm-input": "LLM input"}


def _label(row: Row, name: str) -> str:
    """The subject with the function that it usually has for this surface."""
    outcomes = [cell.outcome for cell in row.cells if cell]
    usual = (o.offered[row.surface] for o in outcomes if row.surface not in o.overridden)
    function = function_name(next(usual, ""))
    if name.endswith(function) or len(function) > _LONGEST_FUNCTION:
        return name
    return function if function.startswith(f"{name} ") else f"{name} {function}"


def _denominator(decision: Decision, index: int) -> int:
    cells = (row.cells[index] for row in decision.rows)
    return next((cell.measurement.of for cell in cells if cell and cell.measurement), 0)


def _figure(cell: Cell | None, surface: str, column: Column, of: int) -> str:
    if cell is None:
        return NO_FIGURE
    outcome, measurement, _ = cell
    if measurement is None:
        return "error" if outcome.status == "ERROR" else "not run"
    text = f"{measurement.surely_right:,}"
    if measurement.of != of:
        text += f"/{measurement.of:,}"
    if surface in outcome.overridden:
        text += OTHER_FUNCTION
    if measurement.refused and not column.cost:
        text += REFUSALS
    if measurement.unanswered:
        text += UNANSWERED
    return text + BUILT_FROM if outcome.built_from else text


def _matrix(decision: Decision, names: Mapping[str, str]) -> Matrix:
    denominators = [_denominator(decision, index) for index in range(len(decision.columns))]
    columns = [
        MatrixColumn(column.headline.title, f"{of:,}" if of else "", group=_NARROW_USES[column.use])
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
            mark = BEATEN if row.spec in decision.beaten_by else ""
            rows.append([_label(row, names[row.spec]) + mark, *figures])
    return Matrix(columns, rows)


def _refusal_note(row: Row, columns: Sequence[Column], name: str) -> str:
    """To refuse honest texts as well is no skill, so the note says how many of those it refused."""
    parts: dict[str, str] = {}
    for column, cell in zip(columns, row.cells, strict=True):
        if cell and cell.measurement and cell.measurement.refused and not column.cost:
            part = f"{plural(cell.measurement.refused, 'attack')} of {cell.outcome.suite}"
            if cell.refused_honest:
                part += ", and {:,} of its {:,} honest texts".format(*cell.refused_honest)
            parts.setdefault(cell.outcome.suite, part)
    return f"{REFUSALS} {_label(row, name)} refused {'; '.join(parts.values())}." if parts else ""


def _marks(decision: Decision, names: Mapping[str, str]) -> Iterator[str]:
    if decision.beaten_by:
        losses = (
            f"{names[spec]} is beaten by {', '.join(names[winner] for winner in winners)}"
            for spec, winners in decision.beaten_by.items()
        )
        yield f"{BEATEN} Worse on some figure, and better on none: {'; '.join(losses)}."
    yield from filter(
        None, (_refusal_note(r, decision.columns, names[r.spec]) for r in decision.rows)
    )
    for row in decision.rows:
        for outcome, measurement, _ in filter(None, row.cells):
            if measurement is None:
                continue
            name = names[row.spec]
            if row.surface in outcome.overridden:
                function = function_name(outcome.functions[row.surface])
                yield f"{OTHER_FUNCTION} {name} uses {function} in {outcome.suite}."
            if outcome.built_from:
                yield f"{BUILT_FROM} {name} is built from the data of {outcome.suite}."
            if measurement.unanswered:
                yield f"{UNANSWERED} Some items got no answer, and count against the subject."
            if outcome.limit:
                yield "These figures are of a sample, which --limit chose."


def decision_blocks(decision: Decision, names: Mapping[str, str]) -> list[Block]:
    """`names` has a short name for each spec."""
    uses = "; ".join(USES[use] for use in decision.unmeasured)
    why = "Each needs a figure on attacks and one on honest text, and this run did not give both."
    lacking = [Paragraph(f"{uses}. {why}", "Uses with no comparison:")] if uses else []
    if not decision.rows:
        return [*lacking]
    meanings = [
        f"{_NARROW_USES[use]}, {title}: {meaning} ({suite})."
        for use, (suite, title, meaning, _), *_ in decision.columns
    ]
    return [
        Paragraph("Higher is better.", "What each tool catches, beside the honest text it keeps."),
        _matrix(decision, names),
        Bullets(list(dict.fromkeys(_marks(decision, names)))),
        Paragraph("", "What is counted"),
        Bullets(meanings),
        *lacking,
    ]
