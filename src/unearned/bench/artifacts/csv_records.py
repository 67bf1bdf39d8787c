"""CSV and TSV, as spreadsheets and people save them."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from unearned.bench.artifacts.columns import Column, Note, Records, likeness, plain, positions
from unearned.bench.artifacts.lines import MAX_RECORD_CHARS, lines, too_long
from unearned.errors import UnearnedError

_TITLE_LINES = 50
_LONGEST_HEADER = 1 << 16
# What a writer that quotes only when it must can produce on one line. Excel also quotes commas.
_NEEDS_ITS_QUOTES = re.compile(r'"[^",]*+(?:""|,)(?>[^"]++|"")*+"')


def _cells(line: str, delimiter: str) -> list[str]:
    return next(
        csv.reader([line[:_LONGEST_HEADER]], delimiter=delimiter, skipinitialspace=True), []
    )


def _find_header(path: Path, columns: Sequence[Column]) -> tuple[int, str, list[str]]:
    """The line number, delimiter and names of the first row that is most like the header."""
    delimiters = "\t,;|" if ".tsv" in path.name.lower() else ",;\t|"
    best, best_likeness = None, -1
    for number, line in enumerate(islice(lines(path), _TITLE_LINES), 1):
        splits = [(number, delimiter, _cells(line, delimiter)) for delimiter in delimiters]
        for split in sorted(splits, key=lambda split: -len(split[2])) if line.strip() else ():
            if (found := likeness(split[2], columns)) > best_likeness:
                best, best_likeness = split, found
    if not best:
        raise UnearnedError(f"{path} is empty. Replace it with a complete copy")
    return best


def _rows(
    path: Path, skip: int, delimiter: str, quoted: bool, spaced: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """Each row with the line on which it starts. If `spaced`, no field begins with a space."""
    start, length = skip + 1, 0

    def bounded() -> Iterator[str]:
        nonlocal length
        for line in islice(lines(path), skip, None):
            length += len(line)
            if length > MAX_RECORD_CHARS:
                raise too_long(path, start)
            yield line

    quote = '"' if quoted else None
    reader = csv.reader(
        bounded(), delimiter=delimiter, quotechar=quote, skipinitialspace=spaced, strict=True
    )
    try:
        for row in reader:
            yield start, row
            start, length = skip + reader.line_num + 1, 0
    except csv.Error as error:
        raise UnearnedError(
            f"{path}, line {start}: broken quoting ({error}). Close the quote, and double any "
            "quote inside a field"
        ) from error


def _is_quoted(path: Path, header_line: int, width: int, note: Note) -> bool:
    """TSV comes with CSV's quoting or with none, and the text depends on which."""
    header, stray = "", 0
    rectangular, uses_quotes = True, False
    for number, line in enumerate(islice(lines(path), header_line - 1, None), header_line):
        header = header or line
        fields = line.rstrip("\r\n").split("\t")
        rectangular &= len(fields) == width or not line.strip()
        for field in fields if '"' in line else ():
            uses_quotes |= field.startswith('"')
            if field.startswith('"') and not _NEEDS_ITS_QUOTES.fullmatch(field):
                stray = stray or number
    quoted = header.startswith('"') or not rectangular or not stray
    if not quoted:
        with suppress(UnearnedError):  # then it cannot be quoted
            quoted = any(
                "\n" in field for _, row in _rows(path, header_line, "\t", True) for field in row
            )
        if quoted and width > 1:
            raise UnearnedError(
                f"{path}, line {stray}: this quote may be text, or may open a field of several "
                "lines. If fields are quoted, quote the header too. If not, use JSONL"
            )
    if uses_quotes:
        note(f"TSV files whose quotes were read as {'quoting' if quoted else 'text'}")
    return quoted


def _spacing(path: Path, header_line: int, delimiter: str) -> tuple[bool, bool]:
    """Whether a person typed spaces after delimiters, and whether before each one too.

    The header must have one, and the first row must not contradict it.
    """
    header, *first_row = islice(filter(str.strip, islice(lines(path), header_line - 1, None)), 2)
    spaced = [at for at, name in enumerate(header.split(delimiter)) if at and name[:1] == " "]
    if not spaced:
        return False, False
    below = dict(enumerate(next(csv.reader(first_row, delimiter=delimiter), []))).get(spaced[0])
    if below and not below.startswith(" "):
        return False, False
    return True, header.count(f" {delimiter}") == header.count(delimiter)


def _repeats(row: Sequence[str], names: Sequence[str]) -> bool:
    """The first cell nearly always settles it, and the others may be long."""
    return plain(row[0]) == names[0] and list(map(plain, row)) == names


def csv_records(path: Path, columns: Sequence[Column], note: Note) -> Records:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARS))
    header_line, delimiter, header = _find_header(path, columns)
    wanted = positions(header, columns, f"{path}, line {header_line}")
    least = 1 + max(index for index in wanted if index is not None)
    for _ in range(header_line - 1):
        note("lines above the header left out")
    quoted = delimiter != "\t" or _is_quoted(path, header_line, len(header), note)
    names = list(map(plain, header))
    # A repeated header may gain a BOM and quotes. Any longer cell spares us comparing the row.
    longest = len(header[0]) + 4
    space_after, space_before = _spacing(path, header_line, delimiter)
    if space_after:
        note(f"files typed with spaces beside {delimiter!r}, which are not text")
    for line, row in _rows(path, header_line, delimiter, quoted, space_after):
        if space_before:
            row[:-1] = [cell.rstrip(" ") for cell in row[:-1]]
        if not "".join(row).strip(" \t"):
            note("blank rows left out")
        elif len(row) > 1 and len(row[0]) <= longest and _repeats(row, names):
            note("repeated headers left out")
        elif len(row) < least or any(row[len(header) :]):
            raise UnearnedError(
                f"{path}, line {line}: {len(row)} fields where the header has {len(header)}. "
                f"Complete or remove the row, or quote the field that holds {delimiter!r}"
            )
        else:
            values = [None if index is None else row[index] for index in wanted]
            if any(value and value != value.strip(" \t") for value in values):
                note("rows with spaces around a value, which were read as text")
            yield line, values
