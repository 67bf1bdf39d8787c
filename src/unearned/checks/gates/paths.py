"""Files that a check guards, and whose change does not start the check's workflow."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from unearned.checks.ci.github.play.filters import Filter, filters_before_a_merge
from unearned.checks.ci.model import Job, JobKey, Workflow
from unearned.checks.gates.imports import Imports
from unearned.checks.gates.parts import Parts
from unearned.checks.guards.map.doubts import untried
from unearned.checks.guards.map.mapper import Untried
from unearned.checks.guards.map.sources import sources_in
from unearned.checks.jobs.plan.roles import Role, part_of
from unearned.checks.knowledge.planting import Source
from unearned.checks.model import causes
from unearned.checks.model.duties import Duty
from unearned.checks.model.findings import Finding, of_a_job
from unearned.checks.model.location import Location

# What a map has shown: for a job, the files that it guards, each with the duty.
Guarded = Mapping[JobKey, Sequence[tuple[str, Duty]]]
_MOST_NAMED = 3


def _starts(filters: Mapping[str, Filter], source: Source) -> bool:
    return any(each.lets_through(source.path) for each in filters.values())


def _story(job: Job, key: str, lost: Sequence[tuple[Source, Duty]]) -> str:
    names = sorted({source.name for source, _ in lost})
    shown = ", ".join(names[:_MOST_NAMED])
    if len(names) > _MOST_NAMED:
        shown += f" and {len(names) - _MOST_NAMED:,} more"
    does = "tests" if lost[0][1] is Duty.TEST else "checks"
    return (
        f"`{job.id}` {does} {shown}, which `{key}` leaves out. A pull request that changes only "
        f"{'that file' if len(names) == 1 else 'those files'} does not run it."
    )


class Paths:
    def __init__(self, parts: Parts) -> None:
        self._parts, self._root = parts, parts.pipeline.root
        self._covers: dict[JobKey, list[Untried]] = {}

    @cached_property
    def _sources(self) -> list[Source]:
        return sources_in(self._root)

    @cached_property
    def _imports(self) -> Imports:
        return Imports(self._root, self._sources)

    def _may_cover(self, workflow: Workflow, job: Job) -> list[Untried]:
        """In doubt, too much."""
        if job.key not in self._covers:
            self._covers[job.key] = []  # in case it calls itself
            found: list[Untried] = []
            root, sources = self._root, self._sources
            if callee := self._parts.callee(job):
                found += (each for inner in callee.jobs for each in self._may_cover(callee, inner))
            elif job.uses:
                found += untried(job.id, "", ".", root, sources, job.uses)
            for task, role, *_ in map(part_of, self._parts.tasks(workflow, job)):
                if role is Role.CHECK and not task.is_hidden:
                    found += untried(task.name, task.script, task.folder, root, sources, task.uses)
            self._covers[job.key] = found
        return self._covers[job.key]

    def _tested(self, cover: Untried, filters: Mapping[str, Filter]) -> list[Source]:
        """The tests that it surely runs, and what they import."""
        tests = [
            source
            for source in self._sources
            if Duty.TEST in source.duties
            and not source.aside
            and cover.may_cover(source, Duty.TEST)
        ]
        if any(not folder or folder == "." for folder in cover.folders):
            # Its settings choose the tests. Those that start it are taken to be among them, or
            # else those that import a file which does. If no source starts it, it is mistyped.
            if not any(_starts(filters, source) for source in self._sources):
                return self._imports.reached_from(tests)
            starting = [test for test in tests if _starts(filters, test)]
            tests = starting or [
                test for test in tests if any(_starts(filters, s) for s in self._imports.of(test))
            ]
        return self._imports.reached_from(tests)

    def _guarded_as_written(
        self, workflow: Workflow, job: Job, filters: Mapping[str, Filter]
    ) -> Iterator[tuple[Source, Duty]]:
        for cover in self._may_cover(workflow, job):
            duties = {duty for duty, _ in cover.duties}
            if duties == {Duty.TEST}:
                yield from ((source, Duty.TEST) for source in self._tested(cover, filters))
            elif all(family for _, family in cover.duties) and {"", "."}.isdisjoint(cover.folders):
                own = ((source, duty) for source in self._sources for duty in duties)
                yield from (each for each in own if cover.may_cover(*each))

    def _is_run_elsewhere(self, source: Source, duty: Duty) -> bool:
        for workflow in self._parts.pipeline.workflows:
            if _starts(filters_before_a_merge(workflow), source):
                for cover in (c for job in workflow.jobs for c in self._may_cover(workflow, job)):
                    # Tests may lie anywhere, and still import the file.
                    wide = cover._replace(folders=[""]) if Duty.TEST not in source.duties else cover
                    if (wide if duty is Duty.TEST else cover).may_cover(source, duty):
                        return True
        return False

    def findings(self, workflow: Workflow, guarded: Guarded) -> Iterator[Finding]:
        """At most one, for the first job that has lost files."""
        filters = filters_before_a_merge(workflow)
        if not filters or not all(each.patterns for each in filters.values()):
            return
        jobs = [job for job in workflow.jobs if self._parts.checks(workflow, job)]
        if not jobs:
            return
        by_name = {source.name: source for source in self._sources}
        for job in jobs:
            files = [*self._guarded_as_written(workflow, job, filters)]
            files += ((by_name[name], duty) for name, duty in guarded.get(job.key, ()))
            left = (each for each in files if not each[0].aside and not _starts(filters, each[0]))
            if lost := [each for each in dict.fromkeys(left) if not self._is_run_elsewhere(*each)]:
                key, patterns = filters.get("pull_request") or next(iter(filters.values()))
                where = Location(workflow.span.file, patterns[0].line)
                missing = tuple(sorted({source.path for source, _ in lost}))
                why = _story(job, key, lost)
                yield of_a_job(job.id, where, causes.PATHS, why)._replace(missing=missing)
                return
