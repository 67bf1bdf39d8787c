"""The map of an audit: which checks go into it, and what their owner has accepted."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from unearned.checks.audit.work import Work
from unearned.checks.guards.map.checking import Tried
from unearned.checks.guards.map.doubts import untried
from unearned.checks.guards.map.mapper import Mapper, Untried
from unearned.checks.jobs.runs import with_runs
from unearned.checks.model.duties import Duty
from unearned.checks.model.guards import Entry, GuardMap, Standing
from unearned.checks.model.settings import StepSettings
from unearned.system.paths import fits
from unearned.system.progress import Progress


class Acceptance(NamedTuple):
    glob: str
    reason: str
    duties: frozenset[Duty] = frozenset(Duty)

    def covers(self, entry: Entry) -> bool:
        return entry.duty in self.duties and fits(self.glob, entry.file)


def map_plainly(mapper: Mapper, settings: StepSettings, progress: Progress) -> Tried:
    """A step that has no set-up."""
    return with_runs(settings, progress, lambda runs: mapper.try_check(runs, settings))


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


def _untried(work: Work, mapper: Mapper) -> Iterator[Untried]:
    root, sources, tried = work.root, mapper.sources, mapper.names
    for check in work.all_live:
        # One that cannot fail guards nothing, and needs no run to show it.
        if check.name not in tried and not check.cannot_fail:
            task = check.task
            yield from untried(check.name, task.script, task.folder, root, sources, task.uses)
    for listed in work.all_listed:
        step = listed.plan
        if (
            isinstance(step, StepSettings)
            and step.name not in tried
            and not listed.continue_on_error
        ):
            folder = os.path.relpath(step.folder, root)
            yield from untried(step.name, step.step, folder, root, sources)


def map_of(work: Work, mapper: Mapper) -> GuardMap:
    found = mapper.result(_untried(work, mapper))
    accepted = with_acceptances(found, _acceptances(work, mapper))
    # A check that was left out may be the one that an acceptance is for.
    return accepted._replace(stale_acceptances=()) if work.not_selected else accepted
