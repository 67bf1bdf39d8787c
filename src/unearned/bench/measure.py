"""Runs a suite's checks on batches of items, and adds the verdicts up."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, compress, filterfalse, islice
from operator import attrgetter, itemgetter, lt, not_
from typing import Any, NamedTuple

from unearned.bench.subjects.client import Answers
from unearned.errors import UnearnedError, discreet
from unearned.ids import IdsBuilder
from unearned.protocol import SURFACES, Check, Item, Measurement, Part
from unearned.stats import clopper_pearson

# Fixed, so that no result can depend on --jobs.
BATCH_ITEMS = 5000
BATCH_CHARS = 1 << 19
MAX_GROUPS = 500

Call = Callable[[str, list[str]], Answers]


class Judged(NamedTuple):
    """One check's verdicts on one batch. `lost` says, by position, why an item has no answer."""

    items: Sequence[Item]
    verdicts: list[Any]
    lost: dict[int, str]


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
        self.lost: dict[int, str] = {}
        self._surfaces: Sequence[str] = ()
        self._size = 0
        self._call = call
        self._known: dict[str, dict[str | None, Any]] = {
            surface: {None: kind()} for surface, kind in SURFACES.items()
        }
        self._failures: dict[str, dict[Any, str]] = {surface: {} for surface in SURFACES}

    def begin(self, check: Check, size: int) -> None:
        self.lost, self._surfaces, self._size = {}, check.surfaces, size

    def _positions(self, surface: str, texts: Sequence[object]) -> range:
        if surface not in self._surfaces:
            raise UnearnedError(f"a check asks {surface!r}, which is not among its surfaces")
        if isinstance(texts, str) or len(texts) != self._size:
            raise UnearnedError("a check must give `ask` a list with one entry for each item")
        return range(self._size)

    def _answers(self, surface: str, texts: Sequence[Any], owners: Iterable[int]) -> list[Any]:
        known, failures = self._known[surface], self._failures[surface]
        if new := list(dict.fromkeys(filterfalse(known.__contains__, texts))):
            answers = self._call(surface, new)
            known.update(zip(new, answers.values, strict=True))
            failures.update(answers.failures)
        if failures:
            for owner, text in zip(owners, texts, strict=True):
                if text in failures:
                    self.lost.setdefault(owner, failures[text])
        return list(map(known.__getitem__, texts))

    def __call__(self, surface: str, texts: Sequence[str | None]) -> list[Any]:
        return self._answers(surface, texts, self._positions(surface, texts))

    def many(self, surface: str, texts: Sequence[Sequence[str]]) -> list[list[Any]]:
        owners = (owner for owner in self._positions(surface, texts) for _ in texts[owner])
        answers = iter(self._answers(surface, list(chain.from_iterable(texts)), owners))
        return [list(islice(answers, len(own))) for own in texts]


def judge_batch(checks: Sequence[Check], batch: Sequence[Item], call: Call) -> list[Judged]:
    ask = _Asker(call)
    judged = []
    for check in checks:
        items = list(filter(check.where, batch)) if check.where else batch
        ask.begin(check, len(items))
        verdicts: list[Any] = list(check.judge(ask, items)) if items else []
        if len(verdicts) != len(items) or set(map(type, verdicts)) not in ({bool}, {Part}, set()):
            raise UnearnedError(f"the check {check.key} must give True or False for each item")
        for position in ask.lost:
            verdict = verdicts[position]
            verdicts[position] = Part(0, verdict.of) if isinstance(verdict, Part) else False
        judged.append(Judged(items, verdicts, ask.lost))
    return judged


class Tally:
    """The running total of one check. Batches are added in order."""

    def __init__(self, check: Check) -> None:
        self.check = check
        self.seen = 0
        self.answered = 0
        self.first_failure: str | None = None
        self._count = self._of = 0
        self._groups: dict[str, list[int]] = {}
        self._listed, self._unanswered = IdsBuilder(), IdsBuilder()
        self._commonest: Counter[str] = Counter()

    def add(self, judged: Judged) -> None:
        items, verdicts, lost = judged
        if not items:
            return
        higher = self.check.better == "higher"
        if isinstance(verdicts[0], Part):
            hits, sizes, tallies = (list(map(itemgetter(field), verdicts)) for field in range(3))
            listed = list(map(lt, hits, sizes) if higher else map(bool, hits))
            self._commonest.update(chain.from_iterable(filter(None, tallies)))
        else:
            hits, sizes = verdicts, [1] * len(items)
            listed = list(map(not_, verdicts) if higher else verdicts)
        for position in lost:
            listed[position] = self.check.better is not None
        self.seen += len(items)
        self.answered += len(items) - len(lost)
        self._count += sum(hits)
        self._of += sum(sizes)
        self._listed.extend(map(attrgetter("id"), compress(items, listed)))
        if lost:
            self._unanswered.extend(items[position].id for position in sorted(lost))
            if not self.first_failure:
                first = items[min(lost)]
                texts = (
                    [first.text] if first.expected is None else [first.text, str(first.expected)]
                )
                self.first_failure = discreet(lost[min(lost)], *texts)
        if self.check.by_group:
            self._add_groups(judged, hits, sizes)

    def _add_groups(self, judged: Judged, hits: list[int], sizes: list[int]) -> None:
        for position, item in enumerate(judged.items):
            if item.group:
                sums = self._groups.setdefault(item.group, [0, 0, 0])
                sums[0] += hits[position]
                sums[1] += sizes[position]
                sums[2] += position in judged.lost
        if len(self._groups) > MAX_GROUPS:
            raise UnearnedError(
                f"the items fall into more than {MAX_GROUPS} groups. Use a coarser group column"
            )

    def measurements(self, census: bool) -> list[Measurement]:
        """The total, then each group's. Nothing, if no item was this check's business."""
        check = self.check

        def measurement(group: str, count: int, of: int, unanswered: int) -> Measurement:
            # The words or code points of one text are not independent trials.
            applies = not census and not check.unit and of > unanswered
            interval = clopper_pearson(count, of) if applies else None
            # No answer is a miss where higher is better. Elsewhere it could have been counted.
            if interval and unanswered and check.better != "higher":
                interval = interval[0], clopper_pearson(min(count + unanswered, of), of)[1]
            key = f"{check.key}/{group}" if group else check.key
            fields = (check.label, check.better, check.cost, group, unanswered, interval)
            return Measurement(key, count, of, *fields)

        if not self.seen:
            return []
        commonest = sorted(self._commonest.items(), key=lambda entry: (-entry[1], entry[0]))
        total = measurement("", self._count, self._of, self.seen - self.answered)._replace(
            items=self._listed.build(),
            unanswered_items=self._unanswered.build(),
            commonest=tuple(commonest[:5]),
        )
        return [total, *(measurement(group, *sums) for group, sums in sorted(self._groups.items()))]
