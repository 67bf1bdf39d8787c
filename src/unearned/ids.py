"""Sets of item ids, kept as ranges so that a verdict for each of a million items stays small.

An id is a code point (`U+0041`), a numbered row (`row#7`, or a bare number) or any other name.
Neighbours fold into one token: `U+0041..U+005A`, `row#7..9`.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

_CODE_POINT = "U+"
_CODE_POINTS = re.compile(r"U\+([0-9A-F]{4,6})(?:\.\.U\+([0-9A-F]{4,6}))?")
_NUMBERS = re.compile(r"(.*#|)(0|[1-9][0-9]{0,17})(?:\.\.([1-9][0-9]{0,17}))?")
_UNNUMBERED = -1

Span = tuple[str, int, int]


def spelled(text: str) -> str:
    return " ".join(f"U+{ord(char):04X}" for char in text)


def sequence_id(text: str) -> int | str:
    """The id of a text that is named by its code points."""
    return ord(text) if len(text) == 1 else spelled(text)


def id_text(item: int | str) -> str:
    return spelled(chr(item)) if isinstance(item, int) else item


def pair_id(one: str, other: str) -> str:
    return f"{spelled(one)} ~ {spelled(other)}"


def _token(prefix: str, first: int, last: int) -> str:
    if first == _UNNUMBERED:
        return prefix
    if prefix == _CODE_POINT:
        return f"U+{first:04X}" if first == last else f"U+{first:04X}..U+{last:04X}"
    return f"{prefix}{first}" if first == last else f"{prefix}{first}..{last}"


def _span(token: str) -> Span:
    if match := _NUMBERS.fullmatch(token):
        return match[1], int(match[2]), int(match[3] or match[2])
    if match := _CODE_POINTS.fullmatch(token):
        return _CODE_POINT, int(match[1], 16), int(match[2] or match[1], 16)
    return token, _UNNUMBERED, _UNNUMBERED


def _joined(spans: Iterable[Span]) -> list[Span]:
    joined: list[Span] = []
    for prefix, first, last in sorted(spans):
        if joined:
            before, start, end = joined[-1]
            if prefix == before and first <= end + 1 and (first < 0) == (start < 0):
                joined[-1] = (prefix, start, max(end, last))
                continue
        joined.append((prefix, first, last))
    return joined


def _without(spans: list[Span], holes: list[Span]) -> Iterator[Span]:
    passed = 0
    for prefix, first, last in spans:
        while passed < len(holes) and (holes[passed][0], holes[passed][2]) < (prefix, first):
            passed += 1
        index = passed
        while index < len(holes) and holes[index][:2] <= (prefix, last):
            if holes[index][1] > first:
                yield prefix, first, holes[index][1] - 1
            first = holes[index][2] + 1
            index += 1
        if first <= last:
            yield prefix, first, last


class Ids:
    """An immutable set of ids. Iterating gives its tokens, each an id or a range."""

    __slots__ = ("_lines",)

    def __init__(self, tokens: Iterable[str] = ()) -> None:
        # One string takes a fifth of the memory of a list of them.
        self._lines = "\n".join(tokens)

    def __iter__(self) -> Iterator[str]:
        return (match[0] for match in re.finditer(r"[^\n]+", self._lines))

    def __bool__(self) -> bool:
        return bool(self._lines)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Ids) and self._lines == other._lines

    def __hash__(self) -> int:
        return hash(self._lines)

    def __repr__(self) -> str:
        return f"Ids({list(self)!r})"

    def __sub__(self, other: "Ids") -> "Ids":
        if self == other:
            return Ids()
        left = _without(_joined(map(_span, self)), _joined(map(_span, other)))
        return Ids(_token(*span) for span in left)

    def size(self) -> int:
        return sum(last - first + 1 for _, first, last in map(_span, self))

    def first(self, count: int) -> list[str]:
        """The first single ids, with ranges opened."""
        singles = (
            _token(prefix, number, number)
            for prefix, first, last in map(_span, self)
            for number in range(first, last + 1)
        )
        return list(islice(singles, count))


class IdsBuilder:
    """Collects ids in order, a batch at a time."""

    def __init__(self) -> None:
        self._chunks: list[str] = []
        self._open: Span = ("", _UNNUMBERED, _UNNUMBERED)

    def extend(self, ids: Iterable[int | str]) -> None:
        closed = []
        prefix, first, last = self._open
        for item in ids:
            if isinstance(item, int):
                kind, number = _CODE_POINT, item
            else:
                # A name must not read as a range, or as two names.
                kind, number, _ = _span(item.replace("..", ".%2E").replace("\n", "%0A"))
            if number == last + 1 and kind == prefix and first != _UNNUMBERED:
                last = number
            else:
                closed.append(_token(prefix, first, last))
                prefix, first, last = kind, number, number
        self._open = (prefix, first, last)
        self._chunks.append("\n".join(filter(None, closed)))

    def build(self) -> Ids:
        return Ids(filter(None, [*self._chunks, _token(*self._open)]))


def sorted_ids(names: Iterable[str]) -> Ids:
    builder = IdsBuilder()
    builder.extend(sorted(names))
    return builder.build()
