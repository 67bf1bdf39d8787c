"""The parts of a document. All of their text is plain: a renderer escapes every character of it."""

import unicodedata
from collections.abc import Sequence
from typing import Literal, NamedTuple

from unearned.system.ci import INLINE_COMMAND, LEADING_COMMAND
from unearned.system.secrets import masked

Tone = Literal["good", "bad", ""]
NO_FIGURE = "-"  # a cell of a `Matrix` to which its column does not apply


class Heading(NamedTuple):
    level: int
    text: str


class Paragraph(NamedTuple):
    """`lead` is stressed, and comes before the text. In our `own_words`, backticks mark code."""

    text: str
    lead: str = ""
    tone: Tone = ""
    link: str = ""
    own_words: bool = False


class Bullets(NamedTuple):
    items: Sequence[str]


class Table(NamedTuple):
    """The columns in `numeric` are set to the right. A terminal leaves out a blank header."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: Sequence[int] = ()
    one_line: bool = False  # a terminal shortens a cell that is too wide, and does not wrap it


class MatrixColumn(NamedTuple):
    title: str
    of: str  # the denominator that its cells share, if they do
    better: str = ""  # which way, unless the text around the matrix says so
    group: str = ""  # a heading over it and its neighbours
    follows: bool = False  # a terminal keeps it beside the column before it


class Matrix(NamedTuple):
    """Many narrow columns of counts. A row starts with its label; a label alone heads a section."""

    columns: Sequence[MatrixColumn]
    rows: Sequence[Sequence[str]]


class Code(NamedTuple):
    text: str
    shell: bool = False  # meant to be pasted, so it is never wrapped
    hang: int = 0  # how far a terminal indents the rest of a line that is too long


Block = Heading | Paragraph | Bullets | Table | Matrix | Code

# Letters, marks and symbols that draw nothing.
_BLANK = frozenset(
    (0x034F, 0x115F, 0x1160, 0x17B4, 0x17B5, 0x2800, 0x3164, 0xFFA0),
).union(range(0x180B, 0x1810), range(0xFE00, 0xFE10), range(0xE0100, 0xE01F0))


def visible(text: str) -> str:
    """Spells out each character that would hide, reorder others, or drive a terminal or a log.

    Every renderer and every message passes its texts through here, so secrets are masked too.
    """
    text = INLINE_COMMAND.sub("<U+0023>", masked(text))
    if text.isascii() and text.isprintable():
        return text
    return "".join(
        char if char.isprintable() and ord(char) not in _BLANK else f"<U+{ord(char):04X}>"
        for char in text
    )


def visible_lines(text: str) -> list[str]:
    return [visible(line.removesuffix("\r")) for line in text.split("\n")]


def inert(lines: str) -> str:
    """Finished lines, none of which begins as a command to a CI runner does."""
    return LEADING_COMMAND.sub(r"\1<U+003A>", lines)


def columns_of(text: str) -> int:
    """The width of a text on a terminal."""
    if text.isascii():
        return len(text)
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in text)
