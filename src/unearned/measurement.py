"""A figure, and the one rule on items that a subject did not answer, for suites and scores alike.

Such an item stays in the denominator, is never counted, and never improves a figure. Where higher
is better it is a miss. Elsewhere it is an item that might have been counted, and so is whatever
its answer might have dragged along, such as another item with the same output.
"""

from collections.abc import Iterable, Sequence
from operator import lt
from typing import Literal, NamedTuple

from unearned.ids import Ids
from unearned.stats import clopper_pearson

Better = Literal["higher", "lower"] | None


def counted_hits(hits: Sequence[int], unanswered: Iterable[int]) -> list[int]:
    """Zero at the unanswered positions, whatever a check made of the empty answer put there."""
    counted = list(hits)
    for position in unanswered:
        counted[position] = 0
    return counted


def items_to_name(
    hits: Sequence[int], sizes: Sequence[int], unanswered: Iterable[int], better: Better
) -> list[bool]:
    """For each item, whether it belongs in a measurement's `items`."""
    named = list(map(lt, hits, sizes) if better == "higher" else map(bool, hits))
    for position in unanswered:
        named[position] = better is not None
    return named


class Exchange(NamedTuple):
    """One text that a subject was given, and what came of it."""

    text: str
    answer: str | bool | list[str] | None  # `None` if it refused or failed
    remark: str = ""  # then, which of the two, and why


class Miss(NamedTuple):
    """An item that went wrong, kept for `--show`."""

    id: str
    exchanges: tuple[Exchange, ...]
    expected: str | list[str]
    in_words: bool  # `expected` describes the right answer, and is not that answer itself


class Measurement(NamedTuple):
    key: str  # its name in JSON and baselines; a group's is `total's key/group`
    count: int  # type: ignore[assignment]  # how many were counted; tuple.count is never needed
    of: int  # the denominator
    label: str = ""  # what is counted, in words
    better: Better = None  # `None` for a descriptive figure
    cost: bool = False  # it counts harm to honest input
    group: str = ""  # empty for a total
    unanswered: int = 0  # how many items got no answer
    interval: tuple[float, float] | None = None  # exact, at 95%, where one applies
    items: Ids = Ids()  # those that went wrong, or if descriptive were counted; none for a group
    unanswered_items: Ids = Ids()  # none for a group
    commonest: tuple[tuple[str, int], ...] = ()  # code points, each with its count
    at_risk: int = 0  # how many more the missing answers might have added, beyond one each
    refused: int = 0  # how many items the subject refused, which is an answer
    misses: tuple[Miss, ...] = ()  # some of `items` in full, only if `--show` asks for them

    @property
    def share(self) -> float | None:
        return self.count / self.of if self.count or self.of > self.unanswered else None

    @property
    def _most(self) -> int:
        """The count that the unanswered items leave possible."""
        if self.better == "higher":
            return self.count
        return min(self.count + self.unanswered + self.at_risk, self.of)

    @property
    def shortfall(self) -> float | None:
        """The distance from the best possible share."""
        if self.better is None or not self.of:
            return None
        return (self.of - self.surely_right) / self.of

    @property
    def surely_right(self) -> int:
        """How many went the better way, with every unanswered item held against the subject."""
        return self.count if self.better == "higher" else self.of - self._most

    @property
    def cautious_share(self) -> float | None:
        """The share to show, so that failing to answer cannot make a cost look low."""
        return self.shortfall if self.better == "lower" and self.unanswered else self.share

    def with_interval(self) -> "Measurement":
        """The upper end allows for the unanswered items."""
        if self.of <= self.unanswered:
            return self
        low, high = clopper_pearson(self.count, self.of)
        if self._most > self.count:
            high = clopper_pearson(self._most, self.of)[1]
        return self._replace(interval=(low, high))
