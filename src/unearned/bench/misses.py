"""Which of the items that went wrong are kept for `--show`, and what of them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress

from unearned.bench.declarations import Check, Item
from unearned.ids import id_text
from unearned.measurement import Exchange, Miss

_EXCHANGES_A_MISS = 4


def _telling(exchanges: Sequence[Exchange]) -> tuple[Exchange, ...]:
    """Of many, those that answer otherwise than the first show best what went wrong."""
    if len(exchanges) > _EXCHANGES_A_MISS:
        first, *rest = exchanges
        exchanges = [first, *sorted(rest, key=lambda other: other.answer == first.answer)]
    return tuple(exchanges[:_EXCHANGES_A_MISS])


def as_miss(check: Check, item: Item, exchanges: Sequence[Exchange]) -> Miss:
    if callable(check.expects):
        answer = check.expects(item)
        if isinstance(answer, str | list):
            return Miss(id_text(item.id), _telling(exchanges), answer, in_words=False)
        words = repr(answer)
    else:
        among = "among" if check.better == "higher" else "not among"
        words = check.expects or f"{among} the {check.label}"
    return Miss(id_text(item.id), _telling(exchanges), words, in_words=True)


def first_of_each_group(items: Sequence[Item], named: Sequence[bool], count: int) -> Iterator[int]:
    taken: Counter[str] = Counter()
    for position in compress(range(len(items)), named):
        taken[items[position].group] += 1
        if taken[items[position].group] <= count:
            yield position
