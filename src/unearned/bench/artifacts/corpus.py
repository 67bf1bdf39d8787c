"""The one corpus reader: rows of any supported format, streamed, with their text untouched."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from unearned.bench.artifacts.columns import Column, Note, Records, renamed
from unearned.bench.artifacts.data import Data, take_renamings
from unearned.bench.artifacts.locate import variable
from unearned.bench.declarations import Item
from unearned.errors import UnearnedError, as_names

MAX_NAMED_ROWS = 20_000

Names = str | Sequence[str]


class Row(NamedTuple):
    id: str
    values: list[Any]
    path: Path
    line: int

    def text(self, index: int) -> str:
        """A cell that must be text. An absent one is empty."""
        value = self.values[index]
        if value is None or isinstance(value, str):
            return value or ""
        raise UnearnedError(
            f"{self.path}, line {self.line}: expected text, found {type(value).__name__}. "
            "Give one object for each row, with its text in quotes"
        )


def _stem_and_kind(name: str) -> tuple[str, str]:
    stem, kind = os.path.splitext(name.lower().removesuffix(".gz"))
    return stem, kind[1:]


def _require_one_form(artifact: str, names: Iterable[str]) -> None:
    """Unpacking or converting a file leaves its twin beside it."""
    first: dict[str, str] = {}
    for name in names:
        if (twin := first.setdefault(_stem_and_kind(name)[0], name)) != name:
            raise UnearnedError(
                f"{twin} and {name} look like one corpus in two forms, whose rows would count "
                f"twice. Point {variable(artifact)} at one of them, or rename one if they differ"
            )


def _records(path: Path, columns: Sequence[Column], note: Note) -> Records:
    # Imported late: `--list` loads every suite, and reads nothing.
    from unearned.bench.artifacts.csv_records import csv_records
    from unearned.bench.artifacts.json_records import json_records
    from unearned.bench.artifacts.lines import pieces

    kind = _stem_and_kind(path.name)[1]
    if kind not in ("csv", "tsv"):
        start = next(filter(None, map(str.strip, pieces(path, 1024))), "")
        if "json" in kind or start.startswith(("[", "{")):
            return json_records(path, columns, note)
    return csv_records(path, columns, note)


class _RowIds:
    """Lets a row keep its own id while that is known to be unique, in bounded memory."""

    def __init__(self) -> None:
        self._seen: set[str] = set()
        self._highest = -1

    def is_usable(self, own: str) -> bool:
        rises = own.isdecimal() and len(own) < 19 and int(own) > self._highest
        if not rises and (own in self._seen or len(self._seen) == MAX_NAMED_ROWS):
            return False
        if rises:
            self._highest = int(own)
        if len(self._seen) < MAX_NAMED_ROWS:
            self._seen.add(own)
        return True


def read_rows(
    data: Data,
    artifact: str,
    columns: Sequence[Column],
    id_column: Names = "id",
    skip: Collection[str] = (),
) -> Iterator[Row]:
    """Rows under their own ids, or else under record numbers, which the file's hash pins."""
    files = {name: path for name, path in data.files(artifact).items() if name not in skip}
    _require_one_form(artifact, files)
    wanted = [
        column._replace(option=f"{artifact}:{column.names[0]}") if column.names else column
        for column in (*columns, Column(as_names(id_column)))
    ]
    if files:
        wanted = renamed(wanted, take_renamings(data, artifact), artifact)
    for name, path in files.items():
        named, numbered = (f"{name}/id#", f"{name}#") if len(files) > 1 else ("", "row#")
        ids = _RowIds()
        records = _records(path, wanted, data.note)
        number = 0
        for number, (line, values) in enumerate(records, 1):
            own = values.pop()
            own = "" if own is None else str(own).strip()
            if own and not ids.is_usable(own):
                own = ""
                data.note("rows named by number, as their ids repeat or are too many to check")
            by_number = f"{numbered}{number}"
            if not named and own != by_number and own.startswith((numbered, "id#")):
                own = f"id#{own}"  # or it could be another row's name
            yield Row(named + own if own else by_number, values, path, line)
        if not number:
            raise UnearnedError(f"{path} holds no rows. Replace it with a complete copy")


def read_corpus(
    data: Data,
    artifact: str,
    *,
    text: Names = "text",
    expected: Names = (),
    group: Names = (),
    id_column: Names = "id",
    optional: bool = False,
) -> Iterator[Item]:
    """The rows of an artifact's JSONL, JSON, CSV or TSV files, as items.

    Each is a column's name, or several that it may go by. The id column may be absent, and with
    `optional` so may `expected` and `group`.
    """
    others = [Column(as_names(names), bool(names) and not optional) for names in (expected, group)]
    for row in read_rows(
        data, artifact, [Column(as_names(text), required=True), *others], id_column
    ):
        if not (probe := row.text(0)):
            data.note("rows with no text left out")
        elif not (wanted := row.text(1)) and others[0].required:
            data.note("rows with no expected text left out")
        else:
            label = "" if row.values[2] is None else str(row.values[2]).strip()
            yield Item(row.id, probe, wanted or None, label)
