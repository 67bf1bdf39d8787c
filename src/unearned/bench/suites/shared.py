"""Loaders and sets of checks that several suites use."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import repeat
from pathlib import Path
from typing import Any, TypeVar

from unearned.bench.artifacts.data import Data
from unearned.bench.checks import (
    COST,
    HIGHER,
    MUST_HOLD,
    collides,
    detects,
    equals,
    expected_text,
    judged,
    merges,
    preserves,
    rewrites,
)
from unearned.bench.declarations import Check, Item
from unearned.errors import UnearnedError
from unearned.ids import sequence_id
from unearned.stats import stride
from unearned.system.config import read_json

T = TypeVar("T")

OVERRIDE = "\N{RIGHT-TO-LEFT OVERRIDE}"
PLANTED_METHOD = (
    "Doing nothing would win on cost alone, so each text is also sent with U+202E in front. "
    "That planted override is removed if the output is non-empty and the same as without it."
)
ATTACK_METHOD = (
    "`detect` should flag the perturbed text, and `transform` should give the clean text back, or "
    "at least give both one non-empty output. The cost is the clean text flagged or rewritten. "
    "Rows that equal their clean text are left out. Rows with no clean text have no cost to stand "
    "beside, so their figures are descriptive."
)


def in_disarm(issues: str, what: str, release: str = "0.14.1") -> str:
    """A historical finding, with whom and what release it was about."""
    return f"About disarm {release}, in its issue {issues}: {what}"


@contextmanager
def publishers_json(path: Path, otherwise: str) -> Iterator[Any]:
    """A file's document. If it proves to have another shape, the error says `otherwise`."""
    document = read_json(path)
    try:
        yield document
    except (AttributeError, KeyError, TypeError):
        raise UnearnedError(f"{path} {otherwise}") from None


def as_text(value: object) -> str:
    """For use under `publishers_json`."""
    if not isinstance(value, str):
        raise TypeError
    return value


def spread(values: Sequence[T], count: int) -> list[T]:
    return [values[index] for index in stride(len(values), count)]


def code_points(points: Iterable[int], expected: object = None) -> Iterator[Item]:
    """Each code point by itself. There may be a million, so no Python code runs for each."""
    points = points if isinstance(points, range) else list(points)
    fields = zip(points, map(chr, points), repeat(expected), repeat(""))
    return map(partial(tuple.__new__, Item), fields)


def framed(
    points: Iterable[int], before: str, after: str, expected: object = None
) -> Iterator[Item]:
    """Each code point between two texts."""
    return (Item(point, before + chr(point) + after, expected) for point in points)


def unrelated(texts: Iterable[str], links: Iterable[tuple[str, str]] = ()) -> Iterator[Item]:
    """Controls for `merges`: texts that should stay apart unless a chain of links joins them."""
    parents: dict[str, str] = {}

    def root(text: str) -> str:
        while text in parents:
            text = parents[text]
        return text

    for one, other in links:
        if root(one) != root(other):
            parents[root(one)] = root(other)
    return (Item(sequence_id(text), text, root(text)) for text in sorted(set(texts)))


def merged_controls(label: str, surface: str = "transform") -> Check:
    return merges("merged", label, surface=surface, on_controls=True, **COST)


def _planted(item: Item) -> str:
    return OVERRIDE + item.text


PLANTED_REMOVED = collides(
    "planted_removed", "planted override removed", partners=_planted, **HIGHER
)
PLANTED = (
    detects("planted_flagged", "planted override flagged", probe=_planted, **HIGHER),
    PLANTED_REMOVED,
)


def line_count(text: str) -> int:
    return text.rstrip("\r\n").count("\n") if text else -1


def _paired(item: Item) -> bool:
    return item.expected is not None


def _unpaired(item: Item) -> bool:
    return item.expected is None


def perturbed(data: Data, items: Iterable[Item]) -> Iterator[Item]:
    for item in items:
        if item.text == item.expected:
            data.note("rows equal to their clean text left out")
        else:
            yield item


def attack_checks(*extra: Check) -> tuple[Check, ...]:
    """Detection, recovery and cost, for items whose `expected` is their clean text."""
    paired = (
        detects("detected", "attacks flagged", **HIGHER),
        equals("recovered", "clean text recovered exactly", **HIGHER),
        collides("collided", "attack collides with its clean text", **HIGHER),
        *extra,
        detects("clean_flagged", "clean texts flagged", probe=expected_text, **COST),
        rewrites("clean_rewritten", "clean texts rewritten", probe=expected_text, **COST),
    )
    unpaired = (
        detects("unpaired_flagged", "rows with no clean text, flagged"),
        rewrites("unpaired_rewritten", "rows with no clean text, rewritten"),
    )
    return (
        *(check._replace(where=_paired, by_group=True) for check in paired),
        *(check._replace(where=_unpaired, by_group=True) for check in unpaired),
    )


def lines_kept(label: str) -> Check:
    return preserves("lines_kept", label, aspect=line_count, **MUST_HOLD)


def absent_from_output(key: str, label: str) -> Check:
    """Counts the items with a non-empty output that holds none of the `expected` characters."""
    return judged(
        key, label, lambda item, out: bool(out) and item.expected.isdisjoint(out), **HIGHER
    )
