"""The map of an audit: what the checks that were not run may cover."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence

from unearned.checks.audit.work import Work
from unearned.checks.guards.map.doubts import untried
from unearned.checks.guards.map.mapper import Mapper, Untried
from unearned.checks.jobs.plan.checks import LiveCheck
from unearned.checks.knowledge.planting import Source
from unearned.checks.model.guards import GuardMap
from unearned.checks.model.settings import StepSettings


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
    return mapper.result(
        [*covers_of(others, work, sources), *covers_of_listed(work, known, sources)]
    )
