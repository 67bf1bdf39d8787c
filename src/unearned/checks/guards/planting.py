"""Plants a duty's defect in many files at once, and reads which of them a check names."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from unearned.checks.guards.defects.defect import Defect
from unearned.checks.isolation.scenario import EditFailed, Run, Scenario
from unearned.checks.jobs.observation import Observation
from unearned.checks.jobs.runs import Runs
from unearned.checks.knowledge.kinds import classify
from unearned.checks.knowledge.planting import DIAGNOSTICS, MARKER, Addition, Planter, Source
from unearned.checks.model.duties import Duty
from unearned.checks.model.edits import COMMIT, Edit
from unearned.errors import UnearnedError

_BOUNDARY = re.compile(r"""[\s/:'"`()\[\]<>,=|]""")
_POINTS_TO_A_FILE = re.compile(r"\s*(-->|[╭┌,][─-])")  # the line before it has the diagnostic
_WARNING = re.compile(r"\bwarn(ing)?\b")


class Named(NamedTuple):
    diagnosed: Sequence[str] = ()  # with the defect's own diagnostic, in the order of the output
    mentioned: Sequence[str] = ()  # in any line that the healthy run did not print


def _but_for_numbers(line: str) -> str:
    """Times and shares differ from run to run. Digits within a name do not."""
    return re.sub(r"(?<![\w/-])[\d.]+(?![\w.-]*[/_])| ", "", line)


class OutputReader:
    def __init__(
        self, numbered: Mapping[int, str], folders: Collection[str], healthy: Iterable[str]
    ) -> None:
        """A tool may name a file from any of the `folders`, in which programs were started."""
        self._numbered, self._folders = numbered, folders
        self._usual = set(map(_but_for_numbers, healthy))
        self._by_ending: dict[str, list[str]] = {}
        for path in numbered.values():
            parts = path.split("/")
            for at in range(len(parts)):
                self._by_ending.setdefault("/".join(parts[at:]), []).append(path)
        self._last_words = {_BOUNDARY.split(path)[-1] for path in numbered.values()}

    def _meant_by(self, ending: str) -> Sequence[str]:
        paths = self._by_ending[ending]
        if len(paths) == 1:
            return paths
        from_folders = (os.path.normpath(f"{folder}/{ending}") for folder in self._folders)
        return [path for path in from_folders if path in self._by_ending.get(path, ())] or paths

    def _paths_in(self, line: str) -> Iterator[Sequence[str]]:
        """For each name in it, the files that it may mean. A name may hold spaces and the like."""
        starts = [0]
        for boundary in _BOUNDARY.finditer(f"{line} "):
            end = boundary.start()
            if boundary[0] != "/" and line[starts[-1] : end] in self._last_words:
                endings = (line[start:end] for start in starts)
                if longest := next((each for each in endings if each in self._by_ending), None):
                    yield self._meant_by(longest)
            starts.append(boundary.end())

    def _file_in(self, line: str, planted: Collection[str]) -> str | None:
        """Empty for a file that has no defect, or is not told from another."""
        marker = MARKER.search(line)
        if marker and self._numbered.get(int(marker[1][:9])) in planted:
            return self._numbered[int(marker[1][:9])]
        for paths in self._paths_in(line):
            own = [path for path in paths if path in planted]
            return own[0] if len(own) == 1 else ""
        return None

    def named(self, lines: Sequence[str], duty: Duty, planted: Collection[str]) -> Named:
        files = [self._file_in(line, planted) for line in lines]
        diagnostic = re.compile(DIAGNOSTICS[duty])
        errors: list[str] = []
        warnings: list[str] = []
        mentioned, latest = [], ""
        for at, (line, file) in enumerate(zip(lines, files, strict=True)):
            if file is None and at + 1 < len(lines) and _POINTS_TO_A_FILE.match(lines[at + 1]):
                file = files[at + 1]
            latest = latest if file is None else file
            is_diagnostic = diagnostic.search(line)
            if not latest or not (file or is_diagnostic) or _but_for_numbers(line) in self._usual:
                continue
            mentioned.append(latest)
            # A runner also says FAIL of whole suites, under the name of a file that passed.
            if is_diagnostic and (file or duty is not Duty.TEST):
                (warnings if _WARNING.search(line) else errors).append(latest)
        # Beside an error, a warning may not be what turned the run red.
        return Named(list(dict.fromkeys(errors or warnings)), list(dict.fromkeys(mentioned)))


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
