"""Fits text to a width, as a terminal counts it."""

import re
from collections.abc import Iterator

from unearned.report.render.blocks import columns_of

_ELLIPSIS = "..."
_CUT_CODE_POINT = re.compile(r"<(U(\+[0-9A-F]*)?)?$")


def chopped(text: str, width: int, at_spaces: bool = False) -> Iterator[str]:
    """Unlike `wrap`, it keeps every character, so a space at a break begins the next line."""
    while columns_of(text) > width:
        end = width
        while end > 1 and columns_of(text[:end]) > width:
            end -= 1
        if (cut := _CUT_CODE_POINT.search(text[:end])) and cut.start():
            end = cut.start()
        if at_spaces and (space := text.rfind(" ", end * 2 // 3, end + 1)) > 0:
            end = space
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
            lines += chopped(word, width)
    return lines


def wrap_hanging(text: str, width: int) -> list[str]:
    """Further lines are indented, so that they do not read as rows of their own."""
    if columns_of(text) <= width or width < 8:
        return wrap(text, width)
    first, *rest = wrap(text, width) or [""]
    remainder = " ".join(text.split()).removeprefix(first).strip()
    return [first, *(f"  {line}" for line in wrap(remainder, width - 2) if rest)]


def clipped(text: str, width: int) -> str:
    """From the middle, since names often differ only at their end."""
    if columns_of(text) <= width:
        return text
    room = max(width - len(_ELLIPSIS), 2)
    end = next(chopped(text[::-1], room // 2))[::-1]
    return next(chopped(text, room - room // 2)) + _ELLIPSIS + end


def figure_parts(cell: str) -> list[str]:
    """Where a cell of figures may break, so that "3 of 40" and an interval stay on one line."""
    return re.split(r" (?=\(|-> )", cell)
