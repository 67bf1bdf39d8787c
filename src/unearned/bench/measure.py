"""Runs a suite's checks on batches of items, and adds the verdicts up."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import chain, compress, filterfalse, islice
from operator import attrgetter
from typing import Any, NamedTuple

from unearned.bench.declarations import SURFACES, Check, Item, Part
from unearned.bench.subjects.client import Answers
from unearned.errors import UnearnedError, redacted
from unearned.ids import IdsBuilder
from unearned.measurement import Measurement, counted_hits, items_to_name

# Fixed, so that no result can depend on --jobs.
BATCH_ITEMS = 5000
BATCH_CHARS = 1 << 19
MAX_GROUPS = 500

Call = Callable[[str, list[str]], Answers]


class Failure(NamedTuple):
    reason: str
    text: str  # what the subject was asked about


class Verdicts(NamedTuple):
    """One check's verdicts on one batch. Each item counts for its `hits` out of its `sizes`."""

    items: Sequence[Item]
    hits: list[int]
    sizes: list[int]
    tallied: list[str]  # the code points that were counted, if the check names them
    failures: dict[int, Failure]  # by position, why an item has no answer
    at_risk: dict[int, int]  # by position, what it adds to a measurement's `at_risk`


def batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    batch: list[Item] = []
    chars = 0
    for item in items:
        batch.append(item)
        chars += len(item.text)
        if chars >= BATCH_CHARS or len(batch) == BATCH_ITEMS:
            yield batch
            batch, chars = [], 0
    if batch:
        yield batch


class _Asker:
    """The `Ask` of one batch. Each distinct text goes to the subject once, for all its checks."""

    def __init__(self, call: Call) -> None:
        self.failures: dict[int, Failure] = {}  # of the current check, by position
        self._surfaces: Sequence[str] = ()
        self._size = 0
        self._call = call
        self._known: dict[str, dict[str | None, Any]] = {
            surface: {None: kind()} for surface, kind in SURFACES.items()
        }
        self._failed_texts: dict[str, dict[Any, str]] = {surface: {} for surface in SURFACES}

    @property
    def unanswered(self) -> Collection[int]:
        return self.failures.keys()

    def begin(self, check: Check, size: int) -> None:
        self.failures, self._surfaces, self._size = {}, check.surfaces, size

    def _positions(self, surface: str, texts: Sequence[object]) -> range:
        if surface not in self._surfaces:
            raise UnearnedError(f"a check asks {surface!r}, which is not among its surfaces")
        if isinstance(texts, str) or len(texts) != self._size:
            raise UnearnedError("a check must give `ask` a list with one entry for each item")
        return range(self._size)

    def _answers(self, surface: str, texts: Sequence[Any], owners: Iterable[int]) -> list[Any]:
        known, failed = self._known[surface], self._failed_texts[surface]
        if new := list(dict.fromkeys(filterfalse(known.__contains__, texts))):
            answers = self._call(surface, new)
            known.update(zip(new, answers.values, strict=True))
            failed.update(answers.failures)
        if failed:
            for owner, text in zip(owners, texts, strict=True):
                if text in failed:
                    self.failures.setdefault(owner, Failure(failed[text], text))
        return list(map(known.__getitem__, texts))

    def __call__(self, surface: str, texts: Sequence[str | None]) -> list[Any]:
        return self._answers(surface, texts, self._positions(surface, texts))

    def many(self, surface: str, texts: Sequence[Sequence[str]]) -> list[list[Any]]:
        owners = (owner for owner in self._positions(surface, texts) for _ in texts[owner])
        answers = iter(self._answers(surface, list(chain.from_iterable(texts)), owners))
        return [list(islice(answers, len(own))) for own in texts]


def _judge(check: Check, batch: Sequence[Item], ask: _Asker) -> Verdicts:
    items = list(filter(check.where, batch)) if check.where else batch
    ask.begin(check, len(items))
    verdicts: list[Any] = list(check.judge(ask, items)) if items else []
    kinds = set(map(type, verdicts))
    if len(verdicts) != len(items) or kinds not in ({bool}, {Part}, set()):
        raise UnearnedError(f"the check {check.key} must give True or False for each item")
    if kinds != {Part}:
        hits = counted_hits(verdicts, ask.failures)
        return Verdicts(items, hits, [1] * len(items), [], ask.failures, at_risk={})
    hits = counted_hits([part.hits for part in verdicts], ask.failures)
    tallied = [name for part in compress(verdicts, hits) for name in part.tally]
    sizes = [part.of for part in verdicts]
    at_risk = {position: 1 for position, part in enumerate(verdicts) if part.at_risk}
    for position in ask.failures:
        if not check.unit:
            # Where the answer decides whether an item counts at all, as for a precision, a missing
            # one must not take the item out.
            sizes[position] = max(sizes[position], 1)
        if sizes[position] > 1 and check.better != "higher":
            at_risk[position] = sizes[position] - 1
    return Verdicts(items, hits, sizes, tallied, ask.failures, at_risk)


def judge_batch(checks: Sequence[Check], batch: Sequence[Item], call: Call) -> list[Verdicts]:
    ask = _Asker(call)
    return [_judge(check, batch, ask) for check in checks]


class Tally:
    """The running total of one check. Batches are added in order."""

    def __init__(self, check: Check) -> None:
        self.check = check
        self.seen = self.answered = 0
        self.first_failure: str | None = None
        # Each by group, with the total under "".
        self._count: Counter[str] = Counter()
        self._of: Counter[str] = Counter()
        self._unanswered: Counter[str] = Counter()
        self._at_risk: Counter[str] = Counter()
        self._named_ids, self._unanswered_ids = IdsBuilder(), IdsBuilder()
        self._commonest: Counter[str] = Counter()

    def add(self, verdicts: Verdicts) -> None:
        items, hits, sizes, tallied, failures, at_risk = verdicts
        if not items:
            return
        self.seen += len(items)
        self.answered += len(items) - len(failures)
        self._add_to_group("", sum(hits), sum(sizes), len(failures))
        for position, item in enumerate(items if self.check.by_group else ()):
            if item.group:
                self._add_to_group(
                    item.group, hits[position], sizes[position], int(position in failures)
                )
        for position, more in at_risk.items():
            for group in {"", items[position].group}:
                self._at_risk[group] += more
        named = items_to_name(hits, sizes, failures, self.check.better)
        self._named_ids.extend(map(attrgetter("id"), compress(items, named)))
        self._unanswered_ids.extend(items[position].id for position in sorted(failures))
        self._commonest.update(tallied)
        if failures and not self.first_failure:
            self.first_failure = redacted(*failures[min(failures)])

    def _add_to_group(self, group: str, count: int, of: int, unanswered: int) -> None:
        self._count[group] += count
        self._of[group] += of
        self._unanswered[group] += unanswered
        if len(self._of) > MAX_GROUPS + 1:
            raise UnearnedError(
                f"the items fall into more than {MAX_GROUPS} groups. Use a coarser group column"
            )

    def _measurement(self, group: str, census: bool) -> Measurement:
        measurement = Measurement(
            key=f"{self.check.key}/{group}" if group else self.check.key,
            count=self._count[group],
            of=self._of[group],
            label=self.check.label,
            better=self.check.better,
            cost=self.check.cost,
            group=group,
            unanswered=self._unanswered[group],
            at_risk=self._at_risk[group],
        )
        # The words or code points of one text are not independent trials.
        return measurement if census or self.check.unit else measurement.with_interval()

    def measurements(self, census: bool) -> list[Measurement]:
        """The total, then each group's. Only for a check that has seen an item."""
        total, *groups = (self._measurement(group, census) for group in sorted(self._of))
        commonest = sorted(self._commonest.items(), key=lambda entry: (-entry[1], entry[0]))
        total = total._replace(
            items=self._named_ids.build(),
            unanswered_items=self._unanswered_ids.build(),
            commonest=tuple(commonest[:5]),
        )
        return [total, *groups]
