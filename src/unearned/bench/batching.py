"""A suite's items, cut into the batches that go to a subject at once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice, repeat
from operator import itemgetter
from typing import Any

from unearned.bench.declarations import Item

# Fixed, so that no result can depend on --jobs.
BATCH_ITEMS = 10_000
BATCH_CHARS = 1 << 19
_SHORT_TEXT, _SHORT_TEXTS_AT_ONCE = 200, 50

own_text: Callable[[Item], str] = itemgetter(Item._fields.index("text"))  # faster than by name


class Distinct(list[str]):
    """Texts of which no two are the same, so that nobody need look."""


class Batch(list[Item]):
    """Items whose texts are listed once, since most checks of a suite ask about just those."""

    @cached_property
    def texts(self) -> list[str]:
        return list(map(own_text, self))


def many_items(fields: Iterable[tuple[int | str, str, Any, str]]) -> Iterator[Item]:
    """There may be a million, so no Python code runs for each, as it does in `Item(...)`."""
    return map(tuple.__new__, repeat(Item), fields)


class CodePoints(Sequence[Item]):
    """Each code point by itself. An item is made only when a check needs more than its text."""

    def __init__(self, points: Sequence[int], expected: object = None) -> None:
        self._points, self._expected = points, expected

    @cached_property
    def texts(self) -> list[str]:
        return Distinct(map(chr, self._points))

    def __len__(self) -> int:
        return len(self._points)

    def __iter__(self) -> Iterator[Item]:
        points = self._points
        return many_items(zip(points, map(chr, points), repeat(self._expected), repeat("")))

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice):
            return CodePoints(self._points[at], self._expected)
        return Item(self._points[at], chr(self._points[at]), self._expected)


def texts_of(items: Sequence[Item], probe: Callable[[Item], str] = own_text) -> list[str]:
    """Do not change the list: it may be shared."""
    if probe is own_text and isinstance(items, Batch | CodePoints):
        return items.texts
    return list(map(probe, items))


def batches(items: Iterable[Item]) -> Iterator[Sequence[Item]]:
    if isinstance(items, CodePoints):
        yield from (items[at : at + BATCH_ITEMS] for at in range(0, len(items), BATCH_ITEMS))
        return
    stream = iter(items)
    batch = Batch()
    chars, step = 0, 1
    while more := list(islice(stream, min(step, BATCH_ITEMS - len(batch)))):
        added = sum(map(len, map(own_text, more)))
        batch += more
        chars += added
        # A million short texts are too many to take one by one, and long ones too large not to.
        step = min(2 * step, _SHORT_TEXTS_AT_ONCE) if added < _SHORT_TEXT * len(more) else 1
        if chars >= BATCH_CHARS or len(batch) == BATCH_ITEMS:
            yield batch
            batch, chars = Batch(), 0
    if batch:
        yield batch
