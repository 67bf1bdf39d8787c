"""Runs a suite's checks on one batch of items."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, islice
from operator import attrgetter
from typing import Any, NamedTuple

from unearned.bench.asking import Asker, Call, Failure
from unearned.bench.checks import own_text
from unearned.bench.declarations import Check, Item, Part
from unearned.errors import UnearnedError
from unearned.ids import id_text
from unearned.measurement import Exchange, Miss, counted_hits, items_to_name

# Fixed, so that no result can depend on --jobs.
BATCH_ITEMS = 5000
BATCH_CHARS = 1 << 17
_SHORT_TEXT, _SHORT_TEXTS_AT_ONCE = 200, 50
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


def batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    stream = iter(items)
    batch: list[Item] = []
    chars, step = 0, 1
    while more := list(islice(stream, min(step, BATCH_ITEMS - len(batch)))):
        added = sum(map(len, map(own_text, more)))
        batch += more
        chars += added
        # A million short texts are too many to take one by one, and long ones too large not to.
        step = _SHORT_TEXTS_AT_ONCE if added < _SHORT_TEXT * len(more) else 1
        if chars >= BATCH_CHARS or len(batch) == BATCH_ITEMS:
            yield batch
            batch, chars = [], 0
    if batch:
        yield batch


def _hits_when_refused(check: Check, judged: int, size: int) -> int:
    """A refusal is the worst result on honest text, and the best on an attack."""
    if check.better is None:
        return 0
    if not check.refusal_decides:
        return judged
    best, worst = (size, 0) if check.better == "higher" else (0, size)
    return worst if check.cost else best


def _parts_that_count(verdicts: dict[int, bool], ask: Asker) -> dict[int, Part]:
    """An unanswered item is among them, since its answer might have made it count."""
    parts = dict.fromkeys(ask.failures, Part(0, 0))
    parts |= {position: Part(hit, 1) for position, hit in verdicts.items()}
    return dict(sorted(parts.items()))


def _telling(exchanges: Sequence[Exchange]) -> tuple[Exchange, ...]:
    """Of many, those that answer otherwise than the first show best what went wrong."""
    if len(exchanges) > _EXCHANGES_A_MISS:
        first, *rest = exchanges
        exchanges = [first, *sorted(rest, key=lambda other: other.answer == first.answer)]
    return tuple(exchanges[:_EXCHANGES_A_MISS])


def _miss(check: Check, item: Item, exchanges: Sequence[Exchange]) -> Miss:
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
    given = list(filter(check.where, batch)) if check.where else batch
    ask.begin(check, len(given))
    judged = check.judge(ask, given) if given else []
    # `places` holds each verdict's position among the given items, by which `ask` knows it.
    places: Sequence[int] = range(len(given))
    # To refuse the name that an attack imitates is not to refuse the attack.
    decides = check.refusal_decides and check.better is not None
    refused = (ask.first_refused if decides else ask.refused).difference(ask.failures)
    items, failures = given, ask.failures
    if isinstance(judged, dict):
        parts = _parts_that_count(judged, ask)
        places, judged = list(parts), list(parts.values())
        items = [given[place] for place in places]
        failures = {at: failures[place] for at, place in enumerate(places) if place in failures}
        refused = {at for at, place in enumerate(places) if place in refused}
    verdicts: list[Any] = list(judged)
    kinds = set(map(type, verdicts))
    if len(verdicts) != len(items) or kinds not in ({bool}, {Part}, set()):
        raise UnearnedError(f"the check {check.key} must give True or False for each item")

    in_parts = kinds == {Part}
    hits = counted_hits(list(map(attrgetter("hits"), verdicts)) if in_parts else verdicts, failures)
    sizes = list(map(attrgetter("of"), verdicts)) if in_parts else [1] * len(items)
    for at in refused:
        hits[at] = _hits_when_refused(check, hits[at], sizes[at])
    tallied, at_risk = [], {}
    if in_parts:
        tallied = [name for part in compress(verdicts, hits) for name in part.tally]
        at_risk = {at: 1 for at, part in enumerate(verdicts) if part.at_risk}
        for at in failures:
            if not check.unit:
                # Where the answer decides whether an item counts at all, as for a precision, a
                # missing one must not take the item out.
                sizes[at] = max(sizes[at], 1)
            if sizes[at] > 1 and check.better != "higher":
                at_risk[at] = sizes[at] - 1

    named = items_to_name(hits, sizes, failures, check.better)
    misses = []
    for at in _first_of_each_group(items, named, show) if show and check.better else ():
        exchanges = ask.exchanges(places[at], verdicts[at].rival if in_parts else None)
        misses.append((items[at].group, _miss(check, items[at], exchanges)))
    return Verdicts(
        seen=len(given),
        items=items,
        hits=hits,
        sizes=sizes,
        named=named,
        failures=failures,
        refused=refused,
        at_risk=at_risk,
        tallied=tallied,
        misses=misses,
    )


def judge_batch(
    checks: Sequence[Check], batch: Sequence[Item], call: Call, show: int = 0
) -> list[Verdicts]:
    ask = Asker(call)
    return [_judge(check, batch, ask, show) for check in checks]
