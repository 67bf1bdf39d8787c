"""Adds up one check's verdicts, batch after batch, into its measurements."""

from collections import Counter, defaultdict
from itertools import chain, compress, groupby, islice, zip_longest
from operator import attrgetter

from unearned.bench.declarations import Check
from unearned.bench.measure import Verdicts
from unearned.errors import UnearnedError, redacted
from unearned.ids import IdsBuilder
from unearned.measurement import Measurement, Miss

MAX_GROUPS = 500
_TOTAL = ""


class Tally:
    """The running total of one check. Batches are added in order."""

    def __init__(self, check: Check, show: int = 0) -> None:
        self.check = check
        self.seen = self.answered = 0
        self.first_failure: str | None = None
        self._show = show
        # For each group and the total, the counts that a `Measurement` takes by these names.
        self._counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._named_ids, self._unanswered_ids = IdsBuilder(), IdsBuilder()
        self._commonest: Counter[str] = Counter()
        self._misses: defaultdict[str, list[Miss]] = defaultdict(list)

    def add(self, verdicts: Verdicts) -> None:
        if not verdicts.seen:
            return
        items, failures = verdicts.items, verdicts.failures
        self.seen += verdicts.seen
        self.answered += verdicts.seen - len(failures)
        self._counts[_TOTAL].update(count=sum(verdicts.hits), of=sum(verdicts.sizes))
        if self.check.by_group:
            self._add_groups(verdicts)
        for name, amounts in (
            ("unanswered", dict.fromkeys(failures, 1)),
            ("refused", dict.fromkeys(verdicts.refused, 1)),
            ("at_risk", verdicts.at_risk),
        ):
            for position, amount in amounts.items():
                for group in {_TOTAL, items[position].group if self.check.by_group else _TOTAL}:
                    self._counts[group][name] += amount
        if any(verdicts.named):
            self._named_ids.extend(map(attrgetter("id"), compress(items, verdicts.named)))
        self._unanswered_ids.extend(items[position].id for position in sorted(failures))
        self._commonest.update(verdicts.tallied)
        for group, miss in verdicts.misses:
            if group in self._misses or len(self._misses) < self._show:
                self._misses[group] = [*self._misses[group], miss][: self._show]
        if failures and not self.first_failure:
            self.first_failure = redacted(*failures[min(failures)])

    def _add_groups(self, verdicts: Verdicts) -> None:
        start = 0
        for group, run in groupby(map(attrgetter("group"), verdicts.items)):
            end = start + len(list(run))
            if group != _TOTAL:
                self._counts[group]["count"] += sum(verdicts.hits[start:end])
                self._counts[group]["of"] += sum(verdicts.sizes[start:end])
            start = end
        if len(self._counts) > MAX_GROUPS + 1:
            raise UnearnedError(
                f"the items fall into more than {MAX_GROUPS} groups. Use a coarser group column"
            )

    def _measurement(self, group: str, census: bool) -> Measurement:
        counts = self._counts[group]
        measurement = Measurement(
            key=f"{self.check.key}/{group}" if group else self.check.key,
            count=counts["count"],
            of=counts["of"],
            label=self.check.label,
            better=self.check.better,
            cost=self.check.cost,
            group=group,
            unanswered=counts["unanswered"],
            at_risk=counts["at_risk"],
            refused=counts["refused"],
        )
        # The words or code points of one text are not independent trials.
        return measurement if census or self.check.unit else measurement.with_interval()

    def measurements(self, census: bool) -> list[Measurement]:
        """The total, then each group's. Only for a check that has seen an item."""
        total, *groups = (self._measurement(group, census) for group in sorted(self._counts))
        commonest = sorted(self._commonest.items(), key=lambda entry: (-entry[1], entry[0]))
        # The groups take turns, or every miss would be from the first script or technique.
        misses = filter(None, chain.from_iterable(zip_longest(*self._misses.values())))
        total = total._replace(
            items=self._named_ids.build(),
            unanswered_items=self._unanswered_ids.build(),
            commonest=tuple(commonest[:5]),
            misses=tuple(islice(misses, self._show)),
        )
        return [total, *groups]
