"""Loaders and sets of checks that several suites use."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, Unpack

from unearned.bench.artifacts.data import Data, for_another_pass
from unearned.bench.batching import texts_of
from unearned.bench.checks import (
    COST,
    HIGHER,
    MUST_HOLD,
    Options,
    Probe,
    collides,
    detects,
    equals,
    judged,
    look_alikes_collide,
    merges,
    preserves,
    rewrites,
)
from unearned.bench.declarations import REFUSED, Ask, Check, Item, Loader
from unearned.errors import UnearnedError
from unearned.ids import sequence_id
from unearned.stats import stride
from unearned.system.config import read_json

T = TypeVar("T")

ATTACK_METHOD = (
    "`detect` should flag the perturbed text, and `transform` should give the clean text back, or "
    "at least give both one non-empty output. The cost is distinct clean texts flagged or "
    "rewritten. "
    "Rows that equal their clean text are left out. Rows with no clean text have no cost to stand "
    "beside, so their figures are descriptive."
)
ASCII_METHOD = (
    " Attacks that are printable ASCII are beyond a Unicode tool, so they are counted apart, in "
    "descriptive figures."
)
KEY_METHOD = " `key` is measured in the same way, except that it may merge upper and lower case."
MAX_CLEAN_TEXTS = 400_000


def in_disarm(issues: str, what: str, release: str = "0.14.1") -> str:
    """A historical finding, with whom and what release it was about."""
    return f"About disarm {release}, by disarm's own harness, in its issue {issues}: {what}"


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


merged_controls = partial(merges, "merged", on_controls=True, **COST)


def confusable_checks(pairs: str, controls: str, by_group: bool = False) -> list[Check]:
    """For items whose `expected` is their look-alikes, and controls from `unrelated`."""
    return [
        look_alikes_collide("collided", pairs, surface="transform", by_group=by_group),
        merged_controls(controls),
        look_alikes_collide("key_collided", f"key: {pairs}", surface="key", by_group=by_group),
        merged_keys(controls),
    ]


def merged_keys(label: str, on_controls: bool = True, key: str = "key_merged") -> Check:
    return merges(
        key, f"key: {label}", surface="key", ignore_case=True, on_controls=on_controls, **COST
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


def clean_texts(load: Loader) -> Loader:
    """Controls: each clean text once, since 15 attacks on one text are no 15 trials of its cost."""

    def controls(data: Data) -> Iterator[Item]:
        # A hash is far smaller than its text. At 64 bits, none of so few will meet another.
        seen: set[int] = set()
        for item in filter(_paired, load(for_another_pass(data))):
            if (number := hash(item.expected)) in seen:
                continue
            if len(seen) == MAX_CLEAN_TEXTS:
                data.note(
                    "the corpus has too many clean texts; those measured for the costs", len(seen)
                )
                return
            seen.add(number)
            yield Item(item.id, item.expected)

    return controls


def _printable_ascii(item: Item) -> bool:
    return item.text.isascii() and item.text.isprintable()


def grouped(*checks: Check, **options: Unpack[Options]) -> list[Check]:
    """The checks with these options, and with a figure for each group."""
    return [check._replace(**options)._replace(by_group=True) for check in checks]


def attack_checks(*extra: Check, ascii_apart: bool = False) -> tuple[Check, ...]:
    """For items whose `expected` is their clean text, with `clean_texts` for controls."""

    def is_scored(item: Item) -> bool:
        return _paired(item) and not (ascii_apart and _printable_ascii(item))

    beyond_reach = grouped(
        detects("ascii_flagged", "printable-ASCII attacks flagged"),
        equals("ascii_recovered", "printable-ASCII attacks undone"),
        where=_printable_ascii,
    )
    return (
        *grouped(
            detects("detected", "attacks flagged", **HIGHER),
            equals("recovered", "clean text recovered exactly", refusal_decides=False, **HIGHER),
            collides("collided", "attack collides with its clean text", **HIGHER),
            *extra,
            where=is_scored,
        ),
        detects("clean_flagged", "clean texts flagged", on_controls=True, **COST),
        rewrites("clean_rewritten", "clean texts rewritten", on_controls=True, **COST),
        *(beyond_reach if ascii_apart else ()),
        *grouped(
            detects("unpaired_flagged", "rows with no clean text, flagged"),
            rewrites("unpaired_rewritten", "rows with no clean text, rewritten"),
            where=_unpaired,
        ),
    )


lines_kept = partial(
    preserves, "lines_kept", aspect=line_count, expects="as many lines", **MUST_HOLD
)


def spares(
    key: str, label: str, kept: Callable[[str, str], bool], expects: str, harmless: Probe
) -> Check:
    """A cost that is measured on attacks: `kept(text, output)` of the honest part around them.

    To refuse an attack is no harm, so then the `harmless` rest of it is judged in its place.
    """

    def judge(ask: Ask, items: Sequence[Item]) -> list[bool]:
        outputs = ask("transform", texts_of(items))
        rests = [
            harmless(i) if out is REFUSED else None for i, out in zip(items, outputs, strict=True)
        ]
        answers = zip(items, outputs, rests, ask("transform", rests), strict=True)
        return [
            kept(item.text, output) if rest is None else bool(of_rest) and kept(rest, of_rest)
            for item, output, rest, of_rest in answers
        ]

    return Check(
        key, label, ("transform",), judge, refusal_decides=False, expects=expects, **MUST_HOLD
    )


def _is_absent(item: Item, output: str) -> bool:
    # A look-alike whose case was changed is still there.
    return bool(output) and item.expected.isdisjoint(output + output.upper() + output.lower())


# Counts the items with a non-empty output that holds none of the `expected` characters.
absent_from_output = partial(
    judged,
    verdict=_is_absent,
    expects="the text without the characters that carry the attack",
    **HIGHER,
)
