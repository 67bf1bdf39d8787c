"""The table that a report of `--run` opens with, and the notes that it needs."""

from collections.abc import Iterator, Mapping, Sequence

from unearned.bench.decision import Cell, Column, Decision, Row, worst_groups
from unearned.bench.declarations import USES
from unearned.bench.headlines import KEY_OR_FLAG
from unearned.protocol import Outcome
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
_SECTIONS = {
    "transform": "Cleaning",
    "detect": "Flagging",
    "key": "Comparing keys",
    KEY_OR_FLAG: "Key or flag",
}
_NARROW_USES = {**USES, "llm-input": "LLM input"}
_MOST_GROUPS = 3
# The ISO 15924 codes by which `udhr-benign` is grouped, in words.
_SCRIPT_NAMES = {
    "Arab": "Arabic",
    "Armn": "Armenian",
    "Beng": "Bengali",
    "Cans": "Canadian syllabics",
    "Cher": "Cherokee",
    "Cyrl": "Cyrillic",
    "Deva": "Devanagari",
    "Ethi": "Ethiopic",
    "Geor": "Georgian",
    "Grek": "Greek",
    "Gujr": "Gujarati",
    "Guru": "Gurmukhi",
    "Hang": "Hangul",
    "Hans": "Chinese",
    "Hebr": "Hebrew",
    "Jpan": "Japanese",
    "Khmr": "Khmer",
    "Knda": "Kannada",
    "Laoo": "Lao",
    "Latn": "Latin",
    "Mlym": "Malayalam",
    "Mymr": "Myanmar",
    "Sinh": "Sinhala",
    "Taml": "Tamil",
    "Telu": "Telugu",
    "Tfng": "Tifinagh",
    "Thaa": "Thaana",
    "Tibt": "Tibetan",
}


def _label(row: Row, name: str) -> str:
    """The subject with the function that it usually has for this surface."""
    if row.surface == KEY_OR_FLAG:
        return name
    outcomes = [cell.outcome for cell in row.cells if cell]
    usual = (o.offered[row.surface] for o in outcomes if row.surface not in o.overridden)
    function = function_name(next(usual, ""))
    if name.endswith(function) or len(function) > _LONGEST_FUNCTION:
        return name
    return function if function.startswith(f"{name} ") else f"{name} {function}"


def _overridden(surface: str, outcome: Outcome) -> list[str]:
    return [part for part in surface.split("+") if part in outcome.overridden]


def _denominator(decision: Decision, index: int) -> int:
    cells = (row.cells[index] for row in decision.rows)
    return next((cell.measurement.of for cell in cells if cell and cell.measurement), 0)


def _figure(cell: Cell | None, surface: str, column: Column, of: int) -> str:
    if cell is None:
        return NO_FIGURE
    outcome, measurement, *_ = cell
    if measurement is None:
        return "error" if cell.is_error else "not run"
    text = f"{measurement.surely_right:,}"
    if measurement.of != of:
        text += f"/{measurement.of:,}"
    if _overridden(surface, outcome):
        text += OTHER_FUNCTION
    if measurement.refused and not column.cost:
        text += REFUSALS
    if measurement.unanswered:
        text += UNANSWERED
    return text + BUILT_FROM if outcome.built_from else text


def _matrix(decision: Decision, names: Mapping[str, str]) -> Matrix:
    denominators = [_denominator(decision, index) for index in range(len(decision.columns))]
    columns = []
    is_cost = [*(column.cost for column in decision.columns), False]
    for at, (column, of) in enumerate(zip(decision.columns, denominators, strict=True)):
        # A catch stays beside its cost, which may be that of the catch before it.
        follows = is_cost[at] or not is_cost[at + 1]
        title, group = column.headline.title, _NARROW_USES[column.use]
        columns.append(MatrixColumn(title, f"{of:,}" if of else "", group=group, follows=follows))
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
        for outcome, measurement, *_ in filter(None, row.cells):
            if measurement is None:
                continue
            name = names[row.spec]
            for surface in _overridden(row.surface, outcome):
                function = function_name(outcome.functions[surface])
                yield f"{OTHER_FUNCTION} {name} uses {function} in {outcome.suite}."
            if outcome.built_from:
                yield f"{BUILT_FROM} {name} is built from the data of {outcome.suite}."
            if measurement.unanswered:
                yield f"{UNANSWERED} Some items got no answer, and count against the subject."
            if outcome.limit:
                yield "These figures are of a sample, which --limit chose."
            for source in outcome.sources:
                if source.pinned is False:
                    yield f"{source.artifact} is not the pinned edition: {source.edition}."


def _worst(cell: Cell) -> str:
    groups = worst_groups(cell)
    if cell.measurement and groups and not cell.measurement.surely_right:
        return "all"
    named = [
        f"{_SCRIPT_NAMES.get(each.group, each.group)} {each.of - each.surely_right:,}/{each.of:,}"
        for each in groups[:_MOST_GROUPS]
    ]
    more = f" and {len(groups) - len(named)} more" if groups[_MOST_GROUPS:] else ""
    return ", ".join(named) + more


def _weak_spots(decision: Decision, names: Mapping[str, str]) -> Iterator[Block]:
    """A total hides a tool that ruins one script, or is blind to one block."""
    places = {each.headline.worst: at for at, each in enumerate(decision.columns)}
    for title, at in places.items():
        who: dict[str, list[str]] = {}
        for row in decision.rows if title else ():
            if (cell := row.cells[at]) and (worst := _worst(cell)):
                who.setdefault(worst, []).append(_label(row, names[row.spec]))
        if who:
            yield Paragraph("", title)
            yield Bullets([f"{', '.join(own)}: {worst}." for worst, own in who.items()])


def decision_blocks(decision: Decision, names: Mapping[str, str]) -> list[Block]:
    """`names` has a short name for each spec."""
    uses = "; ".join(USES[use] for use in decision.unmeasured)
    why = "Each needs a figure on attacks and one on honest text, and this run did not give both."
    lacking = [Paragraph(f"{uses}. {why}", "Uses with no comparison:")] if uses else []
    if not decision.rows:
        return [*lacking]
    uses_of: dict[str, list[str]] = {}
    for use, headline, *_ in decision.columns:
        meaning = f"{headline.title}: {headline.meaning} ({headline.suite})."
        uses_of.setdefault(meaning, []).append(_NARROW_USES[use])
    meanings = [f"{' and '.join(own)}, {meaning}" for meaning, own in uses_of.items()]
    return [
        Paragraph("Higher is better.", "What each tool catches, beside the honest text it keeps."),
        _matrix(decision, names),
        Bullets(list(dict.fromkeys(_marks(decision, names)))),
        *_weak_spots(decision, names),
        Paragraph("", "What is counted"),
        Bullets(meanings),
        *lacking,
    ]
