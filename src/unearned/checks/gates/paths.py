"""Files that a check guards, and whose change does not start the check's workflow."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from unearned.checks.ci.github.play.filters import Filter, filters_before_a_merge, matches
from unearned.checks.ci.model import Job, JobKey, Workflow
from unearned.checks.gates.parts import Parts
from unearned.checks.guards.map.mapper import Untried
from unearned.checks.knowledge.asides import why_aside
from unearned.checks.knowledge.planting import Source
from unearned.checks.model import causes
from unearned.checks.model.duties import Duty
from unearned.checks.model.findings import Finding, of_a_job
from unearned.checks.model.location import Location
from unearned.errors import few_of
from unearned.system import git
from unearned.system.paths import work_tree_of

# What the runs have shown: for a job, the files that it guards, each with the duty.
Guarded = Mapping[JobKey, Sequence[tuple[str, Duty]]]
_MOST_NAMED = 3
_FOLDER_AND_REST = re.compile(r"(?:\./)?([\w./ -]+)/(.*\*.*)")


def _starts(filters: Mapping[str, Filter], path: str) -> bool:
    return any(each.lets_through(path) for each in filters.values())


def _moved(pattern: str, files: Sequence[str]) -> tuple[str, list[str]]:
    """Where the folder of a pattern that fits no file is now, deeper or higher, and its files."""
    split = _FOLDER_AND_REST.fullmatch(pattern)
    if not split or any(matches(pattern, file) for file in files):
        return "", []
    old, rest = split.groups()
    found: dict[str, list[str]] = {}
    for file in files:
        above, name, inner = f"/{file}".partition(f"/{old.rpartition('/')[2]}/")
        new = (above + name).strip("/")
        is_alike = f"/{new}".endswith(f"/{old}") or f"/{old}".endswith(f"/{new}")
        if name and is_alike and matches(rest, inner) and not why_aside(f"{above}/x", "x"):
            found.setdefault(new, []).append(file)
    return found.popitem() if len(found) == 1 else ("", [])


def _story(job: Job, key: str, lost: Sequence[tuple[Source, Duty]]) -> str:
    names = sorted({source.name for source, _ in lost})
    shown = few_of(names, _MOST_NAMED)
    does = "tests" if lost[0][1] is Duty.TEST else "checks"
    return (
        f"`{job.id}` {does} {shown}, which `{key}` leaves out. A pull request that changes only "
        f"{'that file' if len(names) == 1 else 'those files'} does not run it."
    )


class Paths:
    def __init__(self, parts: Parts) -> None:
        self._parts, self._root = parts, parts.pipeline.root

    @cached_property
    def _files(self) -> list[str]:
        return list(git.listed_files(self._root)) if git.is_in_git(work_tree_of(self._root)) else []

    def _tests(self, cover: Untried, filters: Mapping[str, Filter]) -> list[Source]:
        tests = [s for s in self._parts.sources if Duty.TEST in s.duties and not s.aside]
        tests = [source for source in tests if cover.may_cover(source, Duty.TEST)]
        if {"", "."}.isdisjoint(cover.folders):
            return tests
        # Its settings choose the tests, and may choose just those that start it.
        return [] if any(_starts(filters, test.path) for test in tests) else tests

    def _guarded_as_written(
        self, workflow: Workflow, job: Job, filters: Mapping[str, Filter]
    ) -> Iterator[tuple[Source, Duty]]:
        for cover in self._parts.covers(workflow, job):
            duties = {duty for duty, _ in cover.duties}
            if duties == {Duty.TEST}:
                yield from ((source, Duty.TEST) for source in self._tests(cover, filters))
            elif all(family for _, family in cover.duties) and {"", "."}.isdisjoint(cover.folders):
                own = ((source, duty) for source in self._parts.sources for duty in duties)
                yield from (each for each in own if cover.may_cover(*each))

    def _is_run_elsewhere(self, source: Source, duty: Duty) -> bool:
        for workflow in self._parts.pipeline.workflows:
            if _starts(filters_before_a_merge(workflow), source.path):
                for cover in (c for j in workflow.jobs for c in self._parts.covers(workflow, j)):
                    # Tests may lie anywhere, and still import the file.
                    wide = cover._replace(folders=[""]) if Duty.TEST not in source.duties else cover
                    if (wide if duty is Duty.TEST else cover).may_cover(source, duty):
                        return True
        return False

    def _would_matter(self, files: Sequence[str], covers: Sequence[Untried]) -> bool:
        """Not if they are code that these checks cannot read, or that others check as well."""
        names, duties = set(files), {duty for cover in covers for duty in cover.duties}
        sources = [source for source in self._parts.sources if source.name in names]
        own = ((s, duty) for s in sources for duty, family in duties if family in ("", s.family))
        return not (sources and duties) or not all(self._is_run_elsewhere(*each) for each in own)

    def _of_moved_folders(
        self, workflow: Workflow, jobs: Sequence[Job], filters: Mapping[str, Filter]
    ) -> Iterator[Finding]:
        covers = [cover for job in jobs for cover in self._parts.covers(workflow, job)]
        for pattern in (p for key, own in filters.values() if key == "paths" for p in own):
            folder, files = _moved(pattern, self._files)
            is_lost = files and not any(_starts(filters, file) for file in files)
            if is_lost and self._would_matter(files, covers):
                why = (
                    f"`{pattern}` fits no file, and no pattern fits those in {folder}. A pull "
                    f"request that changes only those does not run `{jobs[0].id}`."
                )
                where = Location(workflow.span.file, pattern.line)
                yield of_a_job(jobs[0].id, where, causes.PATHS, why)._replace(missing=tuple(files))

    def findings(self, workflow: Workflow, guarded: Guarded) -> Iterator[Finding]:
        """At most one: for a folder that has moved, or else the first job that has lost files."""
        filters = filters_before_a_merge(workflow)
        if not filters or not all(each.patterns for each in filters.values()):
            return
        jobs = [job for job in workflow.jobs if self._parts.checks(workflow, job)]
        if not jobs:
            return
        if moved := next(self._of_moved_folders(workflow, jobs, filters), None):
            yield moved
            return
        by_name = {source.name: source for source in self._parts.sources}
        for job in jobs:
            files = [*self._guarded_as_written(workflow, job, filters)]
            files += ((by_name[n], duty) for n, duty in guarded.get(job.key, ()) if n in by_name)
            left = ((s, duty) for s, duty in files if not s.aside and not _starts(filters, s.path))
            if lost := [each for each in dict.fromkeys(left) if not self._is_run_elsewhere(*each)]:
                key, patterns = filters.get("pull_request") or next(iter(filters.values()))
                where = Location(workflow.span.file, patterns[0].line)
                missing = tuple(sorted({source.path for source, _ in lost}))
                why = _story(job, key, lost)
                yield of_a_job(job.id, where, causes.PATHS, why)._replace(missing=missing)
                return
