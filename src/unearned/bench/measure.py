"""Runs a suite's checks on one batch of items, and keeps some of the misses for `--show`."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from typing import Any, NamedTuple

from unearned.bench.asking import Asker, Call, Failure
from unearned.bench.batching import Batch
from unearned.bench.declarations import Check, Item, Part
from unearned.errors import UnearnedError
from unearned.ids import id_text
from unearned.measurement import Exchange, Miss, counted_hits, items_to_name

_EXCHANGES_A_MISS = 4


class Verdicts(NamedTuple):
    """One check's verdicts on one batch. Each item counts for its `hits` out of its `sizes`."""

    seen: int  # how many items the check was given
    items: Sequence[Item]  # those that may count; all that follows goes by their positions
    hits: list[int]
    sizes: list[int]
    named: list[bool]  # whether each belongs in a measurement's `items`
    failures: dict[int, Failure]  # why an item has no answer
    refused: set[int]
    at_risk: dict[int, int]  # what an item adds to a measurement's `at_risk`
    tallied: list[str]  # the code points that were counted, if the check names them
    misses: list[tuple[str, Miss]]  # the first few of each group, with the group


class _Judged(NamedTuple):
    """What a judge said of the items that count. `failures` and `refused` go by their positions."""

    places: Sequence[int]  # where each stood among those that the judge was given
    items: Sequence[Item]
    verdicts: list[Any]
    failures: dict[int, Failure]
    refused: set[int]


def _hits_when_refused(check: Check, judged: int, size: int) -> int:
    """A refusal is the worst result on honest text, and the best on an attack."""
    if check.better is None:
        return 0
    if not check.refusal_decides:
        return judged
    best, worst = (size, 0) if check.better == "higher" else (0, size)
    return worst if check.cost else best


def _run_judge(check: Check, given: Sequence[Item], ask: Asker) -> _Judged:
    ask.begin(check, len(given))
    judged = check.judge(ask, given) if given else []
    # A judge may be a generator, which asks only when it is read.
    verdicts: list[Any] | dict[int, bool] = judged if isinstance(judged, dict) else list(judged)
    # To refuse the name that an attack imitates is not to refuse the attack.
    decides = check.refusal_decides and check.better is not None
    refused = (ask.first_refused if decides else ask.refused).difference(ask.failures)
    if not isinstance(verdicts, dict):
        return _Judged(range(len(given)), given, verdicts, ask.failures, refused)
    # An unanswered item stays, since its answer might have made it count.
    places = sorted(verdicts.keys() | ask.failures.keys())
    return _Judged(
        places=places,
        items=[given[place] for place in places],
        verdicts=[verdicts.get(place, False) for place in places],
        failures={at: ask.failures[p] for at, p in enumerate(places) if p in ask.failures},
        refused={at for at, place in enumerate(places) if place in refused},
    )


def _sizes_and_risks(
    check: Check, parts: Sequence[Part], unanswered: Iterable[int]
) -> tuple[list[int], dict[int, int]]:
    sizes = [part.of for part in parts]
    at_risk = {at: 1 for at, part in enumerate(parts) if part.at_risk}
    for at in unanswered:
        if not check.unit:
            # Where the answer decides whether an item counts at all, as for a precision, a missing
            # one must not take the item out.
            sizes[at] = max(sizes[at], 1)
        if sizes[at] > 1 and check.better != "higher":
            at_risk[at] = sizes[at] - 1
    return sizes, at_risk


def _telling(exchanges: Sequence[Exchange]) -> tuple[Exchange, ...]:
    """Of many, those that answer otherwise than the first show best what went wrong."""
    if len(exchanges) > _EXCHANGES_A_MISS:
        first, *rest = exchanges
        exchanges = [first, *sorted(rest, key=lambda other: other.answer == first.answer)]
    return tuple(exchanges[:_EXCHANGES_A_MISS])


def _as_miss(check: Check, item: Item, exchanges: Sequence[Exchange]) -> Miss:
    if callable(check.expects):
        answer = check.expects(item)
        if isinstance(answer, str | list):
            return Miss(id_text(item.id), _telling(exchanges), answer, in_words=False)
        words = repr(answer)
    else:
        among = "among" if check.better == "higher" else "not among"
        words = check.expects or f"{among} the {check.label}"
    return Miss(id_text(item.id), _telling(exchanges), words, in_words=True)


def _first_of_each_group(items: Sequence[Item], named: Sequence[bool], count: int) -> Iterator[int]:
    taken: Counter[str] = Counter()
    for position in compress(range(len(items)), named):
        taken[items[position].group] += 1
        if taken[items[position].group] <= count:
            yield position


def _judge(check: Check, batch: Sequence[Item], ask: Asker, show: int) -> Verdicts:
    given = Batch(filter(check.where, batch)) if check.where else batch
    places, items, verdicts, failures, refused = _run_judge(check, given, ask)
    kinds = set(map(type, verdicts))
    if len(verdicts) != len(items) or kinds not in ({bool}, {Part}, set()):
        raise UnearnedError(f"the check {check.key} must give True or False for each item")
    in_parts = kinds == {Part}
    if in_parts:
        hits = counted_hits([part.hits for part in verdicts], failures)
        sizes, at_risk = _sizes_and_risks(check, verdicts, failures)
    else:
        hits, sizes, at_risk = counted_hits(verdicts, failures), [1] * len(items), {}
    for at in refused:
        hits[at] = _hits_when_refused(check, hits[at], sizes[at])
    tallied = [name for part in compress(verdicts, hits) for name in part.tally] if in_parts else []
    named = items_to_name(hits, sizes, failures, check.better)
    misses = []
    for at in _first_of_each_group(items, named, show) if show and check.better else ():
        exchanges = ask.exchanges(places[at], verdicts[at].rival if in_parts else None)
        misses.append((items[at].group, _as_miss(check, items[at], exchanges)))
    return Verdicts(
        len(given), items, hits, sizes, named, failures, refused, at_risk, tallied, misses
    )


def judge_batch(
    checks: Sequence[Check], batch: Sequence[Item], call: Call, show: int = 0
) -> list[Verdicts]:
    ask = Asker(call)
    return [_judge(check, batch, ask, show) for check in checks]
