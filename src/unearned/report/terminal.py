"""Blocks as text that fits a terminal. Only a command to paste may be longer."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from unearned.report.blocks import (
    Block,
    Bullets,
    Code,
    Heading,
    Paragraph,
    Table,
    columns_of,
    inert,
    visible,
    visible_lines,
)

USUAL_WIDTH = 80
_ELLIPSIS = "..."
_CODES = {"good": "1;32", "bad": "1;31", "": "1"}
_ASCII = str.maketrans(
    {"\N{FULL BLOCK}": "#", "\N{LIGHT SHADE}": ".", "\N{RIGHT SINGLE QUOTATION MARK}": "'"}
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


def _chopped(text: str, width: int) -> Iterator[str]:
    while columns_of(text) > width:
        end = width
        while end > 1 and columns_of(text[:end]) > width:
            end -= 1
        yield text[:end]
        text = text[end:]
    yield text


def wrap(text: str, width: int) -> list[str]:
    if columns_of(text) <= width:
        return [text]
    lines: list[str] = []
    for word in text.split():
        if lines and columns_of(f"{lines[-1]} {word}") <= width:
            lines[-1] += f" {word}"
        else:
            lines += _chopped(word, width)
    return lines


def _clipped(text: str, width: int) -> str:
    """From the middle, since names often differ only at their end."""
    if columns_of(text) <= width:
        return text
    room = max(width - len(_ELLIPSIS), 2)
    end = next(_chopped(text[::-1], room // 2))[::-1]
    return next(_chopped(text, room - room // 2)) + _ELLIPSIS + end


def _table(table: Table, style: Style) -> Iterator[str]:
    rows = [list(map(style.shown, row)) for row in (table.header, *table.rows) if any(row)]
    widths = [max(map(columns_of, column)) for column in zip(*rows, strict=True)]
    room = style.width - 2 * len(widths)
    if table.numeric:  # figures keep to one margin, and so line up from table to table
        margin = min(room, USUAL_WIDTH - 2 * len(widths))
        widths[0] = max(widths[0], margin - sum(widths[1:]))
    while sum(widths) > room and max(widths) > 1:
        # The last column of a table of words is its prose, which wraps better than names do.
        is_prose = not table.numeric and not table.one_line and widths[-1] > 24
        widths[-1 if is_prose else widths.index(max(widths))] -= 1
    if table.one_line:
        rows = [list(map(_clipped, row, widths)) for row in rows]
    for row in rows:
        for cells in zip_longest(*map(wrap, row, widths), fillvalue=""):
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
        case Code(text, shell=True):
            yield from map(style.shown, text.split("\n"))
        case Code(text):
            for line in visible_lines(text):
                for part in _chopped(style.shown(line), style.width - 4):
                    yield f"  | {part}".rstrip()


def render(blocks: Sequence[Block], style: Style) -> str:
    lines = (line for block in blocks for line in _lines(block, style))
    return inert("\n".join(lines).lstrip("\n") + "\n")
