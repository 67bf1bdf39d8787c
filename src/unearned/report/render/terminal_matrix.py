"""A `Matrix` on a terminal. No figure is split: columns that do not fit go to a next panel."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise, zip_longest
from typing import NamedTuple

from unearned.report.render.blocks import NO_FIGURE, Matrix, MatrixColumn, columns_of
from unearned.report.render.figures import MARKS
from unearned.report.render.wrapping import wrap, wrap_hanging

_LEAST_LABEL_WIDTH = 20
_TITLE_LINES = 2  # columns grow while there is room, until their titles are no taller


class _Column(NamedTuple):
    head: MatrixColumn
    cells: Sequence[str]
    width: int


def _aligned(cells: Sequence[str]) -> list[str]:
    """Digits stand under digits, whatever marks follow some of them."""
    marks = [len(cell) - len(cell.rstrip(MARKS)) for cell in cells]
    return [cell + " " * (max(marks) - own) for cell, own in zip(cells, marks, strict=True)]


def _column(head: MatrixColumn, cells: Sequence[str]) -> _Column:
    """Its first cells are the direction and the denominator."""
    cells = _aligned([head.better, head.of, *cells])
    words = [min(columns_of(word), _LEAST_LABEL_WIDTH) for word in head.title.split()]
    return _Column(head, cells, max([*words, *map(columns_of, cells)]))


def _gaps(columns: Sequence[_Column], roomy: bool) -> list[int]:
    """Before each column. Those of one group stand closer."""
    gaps, last = [], None
    for column in columns:
        if column.head.group and column.head.group == last:
            gaps.append(2 if roomy else 1)
        else:
            gaps.append(3 if roomy and column.head.group else 2)
        last = column.head.group
    return gaps


def _span(columns: Sequence[_Column], roomy: bool = False) -> int:
    return sum(column.width for column in columns) + sum(_gaps(columns, roomy))


def _panels(columns: Sequence[_Column], room: int) -> list[list[_Column]]:
    starts = [at for at, column in enumerate(columns) if not column.head.follows]
    panels: list[list[_Column]] = []
    for start, end in pairwise([*starts, len(columns)]):
        more = list(columns[start:end])
        if panels and _span(panels[-1] + more) <= room:
            panels[-1] += more
        else:
            panels.append(more)
    return panels


def _widened(columns: Sequence[_Column], spare: int) -> list[_Column]:
    grown = list(columns)
    for _ in range(spare):
        heights = [len(wrap(column.head.title, column.width)) for column in grown]
        if max(heights) <= _TITLE_LINES:
            break
        tallest = heights.index(max(heights))
        grown[tallest] = grown[tallest]._replace(width=grown[tallest].width + 1)
    return grown


def _right(text: str, width: int) -> str:
    return " " * (width - columns_of(text)) + text


def _group_line(columns: Sequence[_Column], gaps: Sequence[int]) -> str:
    line = ""
    for group, run in groupby(zip(columns, gaps, strict=True), lambda pair: pair[0].head.group):
        members = list(run)
        before = members[0][1]
        width = sum(column.width + gap for column, gap in members) - before
        line += " " * before + f"{group} ".ljust(width, "-")[:width]
    return line


def _panel(columns: Sequence[_Column], rows: Sequence[Sequence[str]], width: int) -> Iterator[str]:
    longest = max(columns_of(row[0]) for row in (["better is", ""], *rows) if len(row) > 1)
    roomy = longest + _span(columns, roomy=True) <= width
    label_width = max(min(longest, width - _span(columns, roomy)), len("better is"))
    columns = _widened(columns, width - label_width - _span(columns, roomy))
    gaps = _gaps(columns, roomy)

    def line(label: str, cells: Sequence[str]) -> str:
        places = zip(cells, columns, gaps, strict=True)
        figures = "".join(_right(cell, column.width + gap) for cell, column, gap in places)
        return (label + " " * (label_width - columns_of(label)) + figures).rstrip()

    if columns[0].head.group:
        yield (" " * label_width + _group_line(columns, gaps)).rstrip()
    titles = [wrap(column.head.title, column.width)[::-1] for column in columns]
    for words in reversed(list(zip_longest(*titles, fillvalue=""))):
        yield line("", words)
    figures = zip(*(column.cells for column in columns), strict=True)
    for label in ("better is", "out of"):
        if "".join(facts := next(figures)).strip():
            yield line(label, facts)
    section = ""
    for label, *cells in rows:
        if not cells:
            section = f"{label}:"
            continue
        own = next(figures)
        if {cell.strip() for cell in own} != {NO_FIGURE}:
            yield from filter(None, [section])
            section = ""
            first, *rest = wrap_hanging(label, label_width)
            yield line(first, own)
            yield from rest


def matrix_lines(matrix: Matrix, width: int) -> Iterator[str]:
    """Its text must be fit to show already."""
    full_rows = [row for row in matrix.rows if len(row) > 1]
    columns = [
        _column(head, [row[index] for row in full_rows])
        for index, head in enumerate(matrix.columns, 1)
    ]
    label_width = min(max(columns_of(row[0]) for row in full_rows), _LEAST_LABEL_WIDTH, width // 3)
    for number, panel in enumerate(_panels(columns, width - label_width)):
        if number:
            yield ""
        yield from _panel(panel, matrix.rows, width)
