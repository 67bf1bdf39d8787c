"""The scoring methods that suites share. Each builds a `Check`; none does any I/O."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter, eq
from typing import Any, TypedDict, TypeVar, Unpack

from unearned.bench.declarations import SURFACES, Ask, Check, Item, Part
from unearned.errors import UnearnedError
from unearned.measurement import Better

T = TypeVar("T")
Probe = Callable[[Item], str]
own_text: Probe = attrgetter("text")
expected_text: Probe = attrgetter("expected")


class Options(TypedDict, total=False):
    """The fields of `Check` that every method passes on."""

    better: Better
    cost: bool
    where: Callable[[Item], object] | None
    on_controls: bool
    by_group: bool
    unit: str


class _Role(TypedDict):
    better: Better
    cost: bool


HIGHER: _Role = {"better": "higher", "cost": False}
COST: _Role = {"better": "lower", "cost": True}
MUST_HOLD: _Role = {"better": "higher", "cost": True}


def _all_there(key: str, values: list[T]) -> list[T]:
    if None in values:
        raise UnearnedError(
            f"the check {key} needs a value that an item lacks, such as its `expected`. Give it "
            "one, or leave such items out with `where`"
        )
    return values


def judged(
    key: str,
    label: str,
    verdict: Callable[[Item, Any], bool] | Callable[[Item, Any], Part],
    *,
    surface: str = "transform",
    probe: Probe = own_text,
    **options: Unpack[Options],
) -> Check:
    """Counts by `verdict(item, answer)`, where the answer is the subject's to `probe(item)`."""

    def judge(ask: Ask, items: Sequence[Item]) -> Iterable[Any]:
        return map(verdict, items, ask(surface, _all_there(key, list(map(probe, items)))))

    return Check(key, label, (surface,), judge, **options)


def detects(
    key: str,
    label: str,
    *,
    surface: str = "detect",
    probe: Probe = own_text,
    **options: Unpack[Options],
) -> Check:
    """Counts the items that the subject flags."""
    if SURFACES.get(surface, bool) is not bool:
        raise UnearnedError(f"the check {key} counts flags, and {surface} gives none")
    return judged(key, label, lambda _, flag: bool(flag), surface=surface, probe=probe, **options)


def equals(
    key: str, label: str, *, surface: str = "transform", **options: Unpack[Options]
) -> Check:
    """Counts the items whose output is exactly their `expected`."""

    def judge(ask: Ask, items: Sequence[Item]) -> Iterable[bool]:
        expected = _all_there(key, list(map(expected_text, items)))
        return map(eq, ask(surface, list(map(own_text, items))), expected)

    return Check(key, label, (surface,), judge, **options)


def preserves(
    key: str,
    label: str,
    *,
    aspect: Callable[[str], object] = str,
    probe: Probe = own_text,
    **options: Unpack[Options],
) -> Check:
    """Counts the items that `transform` leaves alone, or whose `aspect` it does."""

    def kept(item: Item, output: str) -> bool:
        text = probe(item)
        return output == text or aspect(output) == aspect(text)

    return judged(key, label, kept, probe=probe, **options)


def rewrites(key: str, label: str, *, probe: Probe = own_text, **options: Unpack[Options]) -> Check:
    """Counts the items that `transform` changes."""
    return judged(key, label, lambda item, out: out != probe(item), probe=probe, **options)


def collides(
    key: str,
    label: str,
    *,
    surface: str = "transform",
    partners: Callable[[Item], str | Sequence[str]] = expected_text,
    **options: Unpack[Options],
) -> Check:
    """Counts the items that share one non-empty output with all of their partners."""

    def texts(item: Item, others: str | Sequence[str]) -> Sequence[str]:
        return (item.text, others) if isinstance(others, str) else (item.text, *others)

    def judge(ask: Ask, items: Sequence[Item]) -> list[bool]:
        others = _all_there(key, list(map(partners, items)))
        answers = ask.many(surface, list(map(texts, items, others)))
        return [bool(outputs[0]) and len(set(outputs)) == 1 for outputs in answers]

    return Check(key, label, (surface,), judge, **options)


def merges(
    key: str, label: str, *, surface: str = "transform", **options: Unpack[Options]
) -> Check:
    """Counts the items that share an output with one that they should stay apart from.

    Items with the same `expected`, other than `None`, may share one. This is what stops a constant
    output from winning at `collides`.
    """

    def judge(ask: Ask, items: Sequence[Item]) -> list[Part]:
        outputs = ask(surface, list(map(own_text, items)))
        classes = defaultdict(set)
        for item, output in zip(items, outputs, strict=True):
            classes[output].add(item.text if item.expected is None else repr(item.expected))
        # An erased text is lost whether or not another shares its fate.
        merged = [not output or len(classes[output]) > 1 for output in outputs]
        # Each missing answer might have been one of the other outputs: at worst, the commonest.
        apart = Counter(output for output, hit in zip(outputs, merged, strict=True) if not hit)
        at_risk = dict(apart.most_common(len(ask.unanswered)))
        verdicts = zip(outputs, merged, strict=True)
        return [Part(hit, 1, at_risk=output in at_risk) for output, hit in verdicts]

    return Check(key, label, (surface,), judge, together=True, **options)
