"""Edits of a YAML text that leave its other lines, its comments and its layout alone.

They know the usual layouts. On another they raise `CannotEdit`, or their text fails its proof.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from unearned.checks.ci.model import Span

_COMMENT = re.compile(r"\s+#.*$")


class CannotEdit(Exception):
    pass


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _says_something(line: str) -> bool:
    return bool(line.strip()) and not line.lstrip().startswith("#")


class Entry(NamedTuple):
    """A key and its value."""

    lines: Sequence[str]  # of the whole text
    first: int  # the index of its line
    column: int  # of its key

    @property
    def end(self) -> int:
        """The index after its last line."""
        end = self.first + 1
        for at, line in enumerate(self.lines[end:], end):
            is_item = _indent(line) == self.column and line.lstrip().startswith("- ")
            if _says_something(line) and _indent(line) <= self.column and not is_item:
                break
            end = at + 1 if _says_something(line) else end
        return end

    @property
    def head(self) -> str:
        """Its line up to the colon."""
        return self.lines[self.first][: self.lines[self.first].index(":", self.column) + 1]

    @property
    def inline(self) -> str:
        """What follows the colon, without a comment."""
        return _COMMENT.sub("", self.lines[self.first][len(self.head) :]).strip()

    def with_lines(self, start: int, end: int, new: Sequence[str]) -> str:
        return "\n".join([*self.lines[:start], *new, *self.lines[end:]])

    def with_value(self, value: str) -> str:
        comment = _COMMENT.search(self.lines[self.first])
        line = f"{self.head} {value}{comment[0] if comment else ''}"
        return self.with_lines(self.first, self.end, [line])

    def followed_by(self, *lines: str) -> str:
        """With more keys after it."""
        return self.with_lines(self.end, self.end, [" " * self.column + line for line in lines])

    def _first_within(self) -> str:
        within = (line for line in self.lines[self.first + 1 : self.end] if _says_something(line))
        line = next(within, None)
        if line is None:
            raise CannotEdit
        return line

    def with_inner(self, *lines: str, first: bool = False) -> str:
        """With more keys or items in its block."""
        indent, at = " " * _indent(self._first_within()), self.first + 1 if first else self.end
        return self.with_lines(at, at, [indent + line for line in lines])

    def with_items(self, items: Sequence[str]) -> str:
        """Its value is a list, or one word that stands for a list."""
        opening = (self.inline or self._first_within().strip()).partition("]")[0]
        if not re.match(r"(&\S+\s*)?(\[|- |$)", opening):
            return self.with_value(f"[{', '.join([self.inline, *items])}]")
        if "[" not in opening or opening.startswith("- "):
            return self.with_inner(*(f"- {item}" for item in items))
        lines = list(self.lines)
        for at in reversed(range(self.first, self.end)):
            if last := re.match(r"(.*[^\s,\]])(?=,?\s*\]?$)", _COMMENT.sub("", lines[at])):
                lines[at] = ", ".join([last[1], *items]) + lines[at][last.end() :]
                return "\n".join(lines)
        raise CannotEdit

    def without_line(self, number: int) -> str:
        if not self.lines[number - 1].lstrip().startswith("- "):
            raise CannotEdit
        return self.with_lines(number - 1, number, [])


def entry_in(text: str, span: Span, key: str) -> Entry | None:
    """One of the own keys of the job or the step that lies there."""
    lines, found = text.split("\n"), []
    for at in range(span.line - 1, span.last_line):
        if start := re.match(r"""( *(?:- +)?)["']?([\w-]+)["']?:(\s|$)""", lines[at]):
            found.append((len(start[1]), at, start[2]))
    is_a_job = bool(found) and not lines[found[0][1]].lstrip().startswith("-")
    keys = found[1:] if is_a_job and len(found) > 1 and found[1][0] > found[0][0] else found
    own = (at for column, at, name in keys if (column, name) == (keys[0][0], key))
    return next((Entry(lines, at, keys[0][0]) for at in own), None)


def required_entry(text: str, span: Span, key: str) -> Entry:
    if entry := entry_in(text, span, key):
        return entry
    raise CannotEdit


def entry_above(text: str, line: int, key: str) -> Entry:
    """The one whose value begins on that line."""
    lines = text.split("\n")
    for at in reversed(range(line)):
        if start := re.match(rf"( *){key}:", lines[at]):
            return Entry(lines, at, len(start[1]))
    raise CannotEdit
