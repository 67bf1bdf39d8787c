"""JSON and JSON Lines. A top-level array is streamed like the lines are."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from unearned.bench.artifacts.columns import Column, Note, Records, likeness, positions
from unearned.bench.artifacts.lines import MAX_RECORD_CHARS, pieces, too_long
from unearned.errors import UnearnedError
from unearned.system.config import MAX_DEPTH, require_shallow, too_deep

_CHUNK = 1 << 18
_SPACE = re.compile(r"[ \t\r\n]*")


class _Repeated(dict[str, Any]):
    """An object that gives a key twice. `names` has them all, so the ambiguity can be seen."""

    names: tuple[str, ...]


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    plain = dict(pairs)
    if len(plain) == len(pairs):
        return plain
    repeated = _Repeated(plain)
    repeated.names = tuple(name for name, _ in pairs)
    return repeated


class _Stream:
    """Takes JSON values one by one from a window that slides over the file."""

    def __init__(self, path: Path) -> None:
        self.line = 1
        self._path = path
        self._pieces = pieces(path, _CHUNK)
        self._decode = json.JSONDecoder(object_pairs_hook=_object).raw_decode
        self._text = ""
        self._at = 0

    def _widen(self) -> bool:
        held = len(self._text) - self._at
        if held > MAX_RECORD_CHARS:
            raise too_long(self._path, self.line)
        parts, added = [self._text[self._at :]], 0
        for piece in self._pieces:
            parts.append(piece)
            added += len(piece)
            if added >= max(_CHUNK, min(held, MAX_RECORD_CHARS - held)):
                break
        self._text, self._at = "".join(parts), 0
        return added > 0

    def _advance(self, to: int) -> None:
        self.line += self._text.count("\n", self._at, to)
        self._at = to

    def peek(self) -> str:
        """The next character that is not white space, or nothing at the end."""
        while True:
            if space := _SPACE.match(self._text, self._at):
                self._advance(space.end())
            if self._at < len(self._text) or not self._widen():
                return self._text[self._at : self._at + 1]

    def take(self, mark: str) -> bool:
        found = self.peek() == mark
        if found:
            self._at += 1
        return found

    def invalid(self, why: str, below: int = 0) -> UnearnedError:
        return UnearnedError(
            f"{self._path}, line {self.line + below}: not valid JSON ({why}). Repair or remove it"
        )

    def value(self) -> tuple[int, Any]:
        self.peek()
        while True:
            try:
                value, end = self._decode(self._text, self._at)
                break
            except json.JSONDecodeError as error:
                # Only a fault at the window's edge may be cured by reading on.
                cut = error.msg.startswith("Unterminated") or len(self._text) - error.pos < 16
                below = self._text.count("\n", self._at, error.pos)
                if not (cut and self._widen()):
                    raise self.invalid(error.msg.removesuffix(" at"), below) from None
            except RecursionError:
                raise too_deep(f"{self._path}, line {self.line}") from None
            except ValueError as error:
                raise self.invalid(str(error)) from None
        line = self.line
        if self._text.count("[", self._at, end) + self._text.count("{", self._at, end) > MAX_DEPTH:
            require_shallow(value, f"{self._path}, line {line}")
        self._advance(end)
        return line, value


def _values(path: Path) -> Iterator[tuple[int, Any]]:
    stream = _Stream(path)
    while stream.peek():
        if not stream.take("["):
            yield stream.value()
            continue
        more = not stream.take("]")
        while more:
            yield stream.value()
            more = stream.take(",")
            if not more and not stream.take("]"):
                raise stream.invalid("expecting ',' or ']'")


def _unwrapped(value: Any, columns: Sequence[Column]) -> list[Any]:
    """The rows of `{"data": [rows]}`, or else the value as the one row that it is."""
    if isinstance(value, dict) and not likeness(list(value), columns):
        lists = [
            v for v in value.values() if isinstance(v, list) and v and isinstance(v[0], dict | str)
        ]
        if len(lists) == 1:
            return lists[0]
    return [value]


def json_records(path: Path, columns: Sequence[Column], note: Note) -> Records:
    line = 0

    @lru_cache(maxsize=64)
    def keys_of(names: tuple[str, ...]) -> list[str | None]:
        found = positions(names, columns, f"{path}, line {line}")
        return [None if index is None else names[index] for index in found]

    for count, (line, value) in enumerate(_values(path)):
        for row in [value] if count else _unwrapped(value, columns):
            if isinstance(row, str):
                row = {columns[0].names[0]: row}
            if row is None or row == {}:
                note("blank rows left out")
            elif isinstance(row, dict):
                keys = keys_of(row.names if isinstance(row, _Repeated) else tuple(row))
                yield line, [None if key is None else row[key] for key in keys]
            else:
                raise UnearnedError(
                    f"{path}, line {line}: a row must be an object, as in "
                    f'{{"{columns[0].names[0]}": "..."}}, not {type(row).__name__}'
                )
