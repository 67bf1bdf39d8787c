"""Plants a duty's defect in many files at once, and reads which of them a check names."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from unearned.checks.guards.defects.defect import Defect
from unearned.checks.guards.map.reading import Named, OutputReader
from unearned.checks.isolation.scenario import EditFailed, Run, Scenario
from unearned.checks.jobs.observation import Observation
from unearned.checks.jobs.runs import Runs
from unearned.checks.knowledge.kinds import classify
from unearned.checks.knowledge.planting import Addition, Planter, Source
from unearned.checks.model.duties import Duty
from unearned.checks.model.edits import COMMIT, Edit
from unearned.errors import UnearnedError


class Planting:
    """A run is made once, whether a tool's answer or the map asks for it."""

    def __init__(self, runs: Runs, seen: Observation, sources: Sequence[Source]) -> None:
        self.runs, self.seen = runs, seen
        self.sources = {source.path: source for source in sources}
        self.read = {file.path for file in seen.read}
        root = runs.tree.root
        folders = {seen.inner, *(os.path.relpath(call.folder, root) for call in seen.run.calls)}
        numbered = {source.number: source.path for source in sources}
        self._reader = OutputReader(numbered, folders, seen.run.printed)
        self.planter = cache(lambda path: Planter(self.sources[path], runs.tree.read(path)))

    def scenario(self, additions: Mapping[str, Iterable[Addition]]) -> Scenario:
        edits: list[Edit] = []
        for path, own in additions.items():
            edits += self.planter(path).edits(own)
        if self.seen.commits:  # as CI meets it: a check may look only at what a commit changed
            edits.append(COMMIT)
        return Scenario(tuple(edits), logged=self.runs.can_log, defect_files=tuple(additions))

    def run(self, scenario: Scenario, what: str) -> Run:
        purpose = f"map: {what} in {len(scenario.defect_files):,} of its files"
        try:
            return self.runs.unless_known(scenario, purpose)
        except EditFailed as error:
            raise UnearnedError(f"a defect could not be planted, since {error}") from None

    def with_defect(self, duty: Duty, paths: Iterable[str], which: int) -> Scenario:
        return self.scenario({path: self.planter(path).defect(duty, which) for path in paths})

    def named(self, run: Run, duty: Duty, paths: Iterable[str]) -> Named:
        named = self._reader.named(run.printed, duty, set(paths))
        # A formatter under pre-commit fails by mending files, and need not say which.
        return named._replace(mentioned=list(dict.fromkeys([*named.mentioned, *run.rewritten])))

    def in_one_file(self, recipe: str, duty: Duty, path: str, which: int) -> Defect:
        planter = self.planter(path)
        first, *more = planter.edits(planter.defect(duty, which))
        file = classify(path, self.runs.tree.read(path))
        defect = Defect(f"{recipe}:{file.language}", duty.defect, first, (file,), more=tuple(more))
        return defect._replace(committed=self.seen.commits)
