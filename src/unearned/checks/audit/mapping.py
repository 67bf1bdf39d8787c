"""The map of an audit: which checks go into it, and what their owner has accepted."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from unearned.checks.audit.work import Work
from unearned.checks.guards.map.doubts import untried
from unearned.checks.guards.map.mapper import Mapper, Untried
from unearned.checks.jobs.plan.checks import LiveCheck
from unearned.checks.knowledge.planting import Source
from unearned.checks.model.duties import Duty
from unearned.checks.model.guards import Entry, GuardMap, Standing
from unearned.checks.model.settings import StepSettings
from unearned.system.paths import fits


class Acceptance(NamedTuple):
    glob: str
    reason: str
    duties: frozenset[Duty] = frozenset(Duty)

    def covers(self, entry: Entry) -> bool:
        return entry.duty in self.duties and fits(self.glob, entry.file)


def names_a_file(mapper: Mapper | None, key: str) -> bool:
    """A check's `accept` has the names of cases and those of files side by side."""
    return mapper is not None and any(fits(key, source.name) for source in mapper.sources)


def of_cases(accept: Mapping[str, str], mapper: Mapper | None) -> dict[str, str]:
    return {key: reason for key, reason in accept.items() if not names_a_file(mapper, key)}


def with_acceptances(found: GuardMap, acceptances: Iterable[Acceptance]) -> GuardMap:
    entries, stale = list(found.entries), []
    measured = set(found.by_duty())
    for acceptance in acceptances:
        places = [at for at, entry in enumerate(entries) if acceptance.covers(entry)]
        for at in places:
            if entries[at].standing in (Standing.FINDING, Standing.QUESTION):
                entries[at] = entries[at]._replace(
                    standing=Standing.ACCEPTED, reason=acceptance.reason
                )
        is_needed = any(entries[at].standing is not Standing.GUARDED for at in places)
        if not is_needed and not measured.isdisjoint(acceptance.duties):
            stale.append(acceptance.glob)
    return found._replace(entries=entries, stale_acceptances=stale)


def _acceptances(work: Work, mapper: Mapper) -> Iterator[Acceptance]:
    yield from (Acceptance(glob, reason) for glob, reason in work.accept.items())
    own = {name: word.accept for name, word in work.words.items()}
    for name, accept in (own | {check.name: check.accept for check in work.listed}).items():
        for key in (key for key in accept if names_a_file(mapper, key)):
            yield Acceptance(key, accept[key], frozenset(mapper.duties_of(name)))


def covers_of(
    checks: Iterable[LiveCheck], work: Work, sources: Sequence[Source]
) -> Iterator[Untried]:
    for name, task in ((check.name, check.task) for check in checks):
        yield from untried(name, task.script, task.folder, work.root, sources, task.uses)


def covers_of_listed(
    work: Work, tried: Collection[str], sources: Sequence[Source]
) -> Iterator[Untried]:
    for listed in work.all_listed:
        step = listed.plan
        if (
            isinstance(step, StepSettings)
            and step.name not in tried
            and not listed.continue_on_error
        ):
            folder = os.path.relpath(step.folder, work.root)
            yield from untried(step.name, step.step, folder, work.root, sources)


def map_of(work: Work, mapper: Mapper, set_up: Collection[str]) -> GuardMap:
    """`set_up` names the steps that turned out to be no checks."""
    known, sources = {*mapper.names, *set_up}, mapper.sources
    # One that cannot fail guards nothing, and needs no run to show it.
    others = (c for c in work.all_live if c.name not in known and c.guards and not c.cannot_fail)
    found = mapper.result(
        [*covers_of(others, work, sources), *covers_of_listed(work, known, sources)]
    )
    accepted = with_acceptances(found, _acceptances(work, mapper))
    # A check that was left out may be the one that an acceptance is for.
    is_whole = not work.not_selected and all(check.location for check in work.listed)
    return accepted if is_whole else accepted._replace(stale_acceptances=())
