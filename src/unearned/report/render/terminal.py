"""Blocks as text that fits a terminal. Only a command to paste may be longer."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from unearned.report.render.blocks import (
    Block,
    Bullets,
    Code,
    Heading,
    Matrix,
    MatrixColumn,
    Paragraph,
    Table,
    columns_of,
    inert,
    visible,
    visible_lines,
)
from unearned.report.render.wrapping import chopped, clipped, figure_parts, wrap, wrap_hanging

USUAL_WIDTH = 80
_LEAST_WORDS_WIDTH = 12
_CODES = {"good": "1;32", "bad": "1;31", "": "1"}
_ASCII = str.maketrans(
    {
        "\N{FULL BLOCK}": "#",
        "\N{LIGHT SHADE}": ".",
        "\N{RIGHT SINGLE QUOTATION MARK}": "'",
        "\N{UPWARDS ARROW}": "(higher)",
        "\N{DOWNWARDS ARROW}": "(lower)",
        "\N{MIDDLE DOT}": "(neither)",
        "\N{DAGGER}": "+",
    }
)


class Style(NamedTuple):
    colour: bool = False
    unicode: bool = True
    width: int = USUAL_WIDTH

    def shown(self, text: str) -> str:
        text = visible(text)
        if self.unicode:
            return text
        return text.translate(_ASCII).encode("ascii", "backslashreplace").decode()

    def stressed(self, text: str, tone: str = "") -> str:
        return f"\x1b[{_CODES[tone]}m{text}\x1b[0m" if self.colour and text else text


def _least_width(table: Table, column: int) -> int:
    if column not in table.numeric:
        return _LEAST_WORDS_WIDTH
    parts = (part for row in table.rows for part in figure_parts(row[column]))
    return max(map(columns_of, parts), default=0)


def _wrap_cell(cell: str, width: int, column: int, numeric: Sequence[int]) -> list[str]:
    if numeric and column not in numeric:
        return wrap_hanging(cell, width)
    if not numeric or columns_of(cell) <= width:
        return wrap(cell, width)
    return [line for part in figure_parts(cell) for line in wrap(part, width)]


def _matrix(matrix: Matrix, style: Style) -> Iterator[str]:
    from unearned.report.render.terminal_matrix import matrix_lines

    columns = [
        MatrixColumn(style.shown(title), of, better, style.shown(group), follows)
        for title, of, better, group, follows in matrix.columns
    ]
    rows = [list(map(style.shown, row)) for row in matrix.rows]
    return matrix_lines(Matrix(columns, rows), style.width)


def _table(table: Table, style: Style) -> Iterator[str]:
    rows = [list(map(style.shown, row)) for row in (table.header, *table.rows) if any(row)]
    widths = [max(map(columns_of, column)) for column in zip(*rows, strict=True)]
    room = style.width - 2 * len(widths)
    if table.numeric:  # figures keep to one margin, and so line up from table to table
        margin = min(room, USUAL_WIDTH - 2 * len(widths))
        widths[0] = max(widths[0], margin - sum(widths[1:]))
    least = [_least_width(table, column) for column in range(len(widths))]
    while sum(widths) > room and max(widths) > 1:
        # The last column of a table of words is its prose, which wraps better than names do.
        is_prose = not table.numeric and not table.one_line and widths[-1] > 24
        # A figure is split only when nothing else can give way.
        widest = max(range(len(widths)), key=lambda at: (widths[at] > least[at], widths[at]))
        widths[-1 if is_prose else widest] -= 1
    if table.one_line:
        rows = [list(map(clipped, row, widths)) for row in rows]
    for row in rows:
        wrapped = (_wrap_cell(cell, widths[at], at, table.numeric) for at, cell in enumerate(row))
        for cells in zip_longest(*wrapped, fillvalue=""):
            padded = []
            for column, cell in enumerate(cells):
                padding = " " * (widths[column] - columns_of(cell))
                padded.append(padding + cell if column in table.numeric else cell + padding)
            yield ("  " + "  ".join(padded)).rstrip()


def _lines(block: Block, style: Style) -> Iterator[str]:
    match block:
        case Heading(level, text):
            lines = wrap(style.shown(text), style.width)
            yield ""
            yield from map(style.stressed, lines)
            if level < 3:
                yield "=-"[level - 1] * max(map(columns_of, lines))
        case Paragraph(text, lead, tone, link):
            whole = style.shown(" ".join(filter(None, (lead, text, link))))
            for number, line in enumerate(wrap(whole, style.width)):
                cut = 0 if number else len(style.shown(lead))
                yield style.stressed(line[:cut], tone) + line[cut:]
        case Bullets(items):
            for item in items:
                for number, line in enumerate(wrap(style.shown(item), style.width - 4)):
                    yield ("    " if number else "  - ") + line
        case Table():
            yield from _table(block, style)
        case Matrix():
            yield from _matrix(block, style)
        case Code(text, shell=True):
            yield from map(style.shown, text.split("\n"))
        case Code(text, _, hang):
            hang = min(hang, style.width // 4)
            for line in map(style.shown, visible_lines(text)):
                first = next(chopped(line, style.width - 4, at_spaces=hang > 0))
                yield f"  | {first}".rstrip()
                if rest := line.removeprefix(first):
                    for part in chopped(rest, style.width - 4 - hang, at_spaces=hang > 0):
                        yield f"  | {' ' * hang}{part}".rstrip()


def _made_inert(line: str, width: int) -> Iterator[str]:
    """Spelling out a line's first colon makes it longer, so its end may have to move down."""
    while (safe := inert(line)) != line and columns_of(safe) > width:
        first = next(chopped(safe, width))
        yield first
        line = safe.removeprefix(first)
    yield safe


def render(blocks: Sequence[Block], style: Style) -> str:
    lines = (line for block in blocks for line in _lines(block, style))
    safe = (part for line in lines for part in _made_inert(line, style.width))
    return "\n".join(safe).lstrip("\n") + "\n"
