"""Writes JSON that reads well in a diff, a piece at a time, to keep memory bounded."""

import json
from collections.abc import Iterator, Mapping
from typing import Any
from zlib import crc32

from unearned.ids import Ids

_WIDTH = 100


def _is_scalar(value: object) -> bool:
    return not isinstance(value, Mapping | list | tuple | Ids)


def _inline(value: Any, room: int) -> str | None:
    """The value on one line, if that fits."""
    if _is_scalar(value):
        return json.dumps(value, allow_nan=False)
    keyed = isinstance(value, Mapping)
    parts: list[str] = []
    for entry in value:
        text = _inline(value[entry] if keyed else entry, room)
        if text is None:
            return None
        parts.append(f"{json.dumps(entry)}: {text}" if keyed else text)
        if (room := room - len(parts[-1]) - 2) < 0:
            return None
    return ("{%s}" if keyed else "[%s]") % ", ".join(parts)


def _pieces(value: Any, indent: str) -> Iterator[str]:
    if (line := _inline(value, _WIDTH - len(indent))) is not None:
        yield line
        return
    keyed, inner = isinstance(value, Mapping), indent + " "
    yield "{" if keyed else "["
    gap = "\n" + inner
    for entry in value:
        yield gap + (f"{json.dumps(entry)}: " if keyed else "")
        yield from _pieces(value[entry] if keyed else entry, inner)
        # An id decides for itself whether a line ends after it, so that adding or removing one
        # changes one line of a diff and does not reflow the rest.
        joins = (
            not keyed
            and isinstance(entry, str)
            and crc32(ascii(entry).encode()) % 128 > 4 + len(entry)
        )
        gap = ", " if joins else ",\n" + inner
    yield f"\n{indent}{'}' if keyed else ']'}"


def json_text(document: Mapping[str, Any]) -> Iterator[str]:
    """Strict JSON, all in ASCII."""
    yield from _pieces(document, "")
    yield "\n"
