"""Tries one check: which duties it performs, and for each of them which files it guards."""

import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from unearned.checks.guards.map.misses import Miss, MissReader
from unearned.checks.guards.map.reading import OutputReader
from unearned.checks.guards.map.search import Answer, Group, Questions, Sorted, sort_files
from unearned.checks.isolation.scenario import EditFailed, Run, Scenario
from unearned.checks.jobs.healthy import run_healthy
from unearned.checks.jobs.observation import Observation
from unearned.checks.jobs.printed import Output
from unearned.checks.jobs.replay import Replays
from unearned.checks.jobs.runs import Runs
from unearned.checks.knowledge.planting import FIRST, SECOND, Addition, Planter, Source
from unearned.checks.knowledge.tools import Tool, tools_in
from unearned.checks.model.attempt import Attempt, AttemptOutcome
from unearned.checks.model.duties import Duty
from unearned.checks.model.edits import COMMIT, Edit
from unearned.checks.model.settings import StepSettings
from unearned.errors import UnearnedError

_FEW_RUNS = 6  # for a duty that a check only touches, as a test runner that compiles does types
_SLOWER_WHEN_RED = 3  # a runner takes its time to describe a thousand failures
_RUNS_OTHERS = re.compile("pre.commit|prek|tox|nox")  # tools of which we may not see all
_COMPILERS = re.compile(r"(g?cc|[cg]\+\+|clang(\+\+)?|cargo|go)(-\d+)?")
_NOT_PLANTED = "had no such file to plant a defect in, after the set-up of its job"

Wanted = Mapping[Duty, Sequence[Source]]


class Tried(NamedTuple):
    """What came of one check. Its files go by their paths."""

    healthy: Attempt
    runs: int
    # The duties that it is there for, each with a family of languages.
    performs: frozenset[tuple[Duty, str]] = frozenset()
    by_duty: Mapping[Duty, Sorted] = {}
    misses: Mapping[tuple[Duty, str], Miss] = {}  # in the duties that it performs
    skipped_tests: int | None = None

    @property
    def passed(self) -> bool:
        return self.healthy.outcome is AttemptOutcome.PASSED

    @property
    def guards_nothing(self) -> bool:
        """Though it was given defects that it is there for."""
        own = [self.by_duty[duty] for duty, _ in self.performs if duty in self.by_duty]
        return bool(own) and not any(each.guarded for each in own)


def _possible_duties(
    commands: Sequence[Sequence[str]], tools: set[Tool], is_build: bool
) -> set[Duty]:
    """Those that it may be there for, besides what its known tools show."""
    leads = " ".join(os.path.basename(word) for words in commands for word in words[:2])
    programs = {os.path.basename(words[0]) for words in commands if words}
    is_build = is_build or any(map(_COMPILERS.fullmatch, programs))
    if any(map(_RUNS_OTHERS.fullmatch, leads.split())) or not (tools or is_build):
        return set(Duty)
    return {Duty.TEST} if not tools or re.search(r"(?<![a-z])tests?\b", leads) else set()


class _Check:
    def __init__(
        self,
        runs: Runs,
        settings: StepSettings,
        seen: Observation,
        healthy: Sequence[str],
        sources: Sequence[Source],
    ) -> None:
        self._runs, self._settings, self._seen = runs, settings, seen
        self._sources = {source.path: source for source in sources}
        self._read = {file.path for file in seen.read}
        calls = seen.run.calls
        self._commands = seen.commands
        self.tools = tools_in(self._commands)
        self.own = {tool.duty for tool in self.tools}
        self.possible = _possible_duties(self._commands, self.tools, settings.only_builds)
        folders = {seen.inner, *(os.path.relpath(call.folder, runs.tree.root) for call in calls)}
        numbered = {source.number: source.path for source in sources}
        self._reader = OutputReader(numbered, folders, healthy)
        self._planter = cache(lambda path: Planter(self._sources[path], runs.tree.read(path)))

    def _scenario(self, additions: Mapping[str, Iterable[Addition]]) -> Scenario:
        edits: list[Edit] = []
        for path, own in additions.items():
            edits += self._planter(path).edits(own)
        if self._seen.git.is_used:  # as CI meets it: a check may look only at what a commit changed
            edits.append(COMMIT)
        return Scenario(tuple(edits), defect_files=tuple(additions))

    def _run(self, scenario: Scenario, what: str, output: Output) -> Run:
        purpose = f"map: {what} in {len(scenario.defect_files):,} of its files"
        try:
            return self._runs.afresh(scenario, purpose, reader=output)
        except EditFailed as error:
            raise UnearnedError(f"a defect could not be planted, since {error}") from None

    def _with_defect(self, duty: Duty, group: Group, which: int) -> Answer:
        scenario = self._scenario({path: self._planter(path).defect(duty, which) for path in group})
        output = Output()
        run = self._run(scenario, duty.defect, output)
        if not run.attempt.rejected:
            return Answer(run.attempt.outcome)
        named = self._reader.named(output.lines(), duty, set(group))
        # A formatter under pre-commit fails by mending files, and need not say which.
        mentioned = list(dict.fromkeys([*named.mentioned, *run.rewritten]))
        return Answer(run.attempt.outcome, named._replace(mentioned=mentioned))

    def _passes_a_harmless_edit(self, group: Group) -> bool:
        scenario = self._scenario({path: self._planter(path).harmless() for path in group})
        return self._run(scenario, "a comment", Output()).passed

    def passes_all(self, groups: Mapping[Duty, Group]) -> bool:
        """One run settles the duties that are not its own, as it mostly does none of them."""
        additions: dict[str, list[Addition]] = {}
        for duty, group in groups.items():
            for path in group:
                for which in (SECOND,) if duty is Duty.TEST else (FIRST, SECOND):
                    additions.setdefault(path, []).extend(self._planter(path).defect(duty, which))
        return self._run(self._scenario(additions), "every other defect", Output()).passed

    def sort(self, duty: Duty, group: Group, limit: int) -> Sorted:
        is_its_duty = duty in self.own | self.possible
        questions = Questions(
            with_defect=lambda paths, which: self._with_defect(duty, paths, which),
            passes_a_harmless_edit=self._passes_a_harmless_edit,
            kind_of=lambda path: (path in self._read, bool(self._sources[path].aside)),
            # No tool but a formatter minds the blank lines of the format's defect.
            is_the_only_duty=duty is Duty.FORMAT or (is_its_duty and self.own <= {duty}),
            is_its_duty=is_its_duty,
        )
        return sort_files(group, questions, limit if is_its_duty else min(limit, _FEW_RUNS))

    def performs(self, by_duty: Mapping[Duty, Sorted]) -> frozenset[tuple[Duty, str]]:
        """A tool that only touches a duty guards files, but its misses are no news."""
        found = {(tool.duty, tool.family) for tool in self.tools}
        for duty in by_duty.keys() & {Duty.TEST, *self.possible}:
            found |= {(duty, self._sources[path].family) for path in by_duty[duty].guarded}
        return frozenset(found)

    def misses(
        self, by_duty: Mapping[Duty, Sorted], performs: Collection[tuple[Duty, str]], skips: bool
    ) -> dict[tuple[Duty, str], Miss]:
        replays = Replays(self._settings, self._seen.lines, self._runs.trees.replay_words)
        reader = MissReader(self._seen, self._settings.step, self.tools, skips)
        found = {}
        for duty, result in by_duty.items():
            for source in map(self._sources.__getitem__, result.missed):
                if (duty, source.family) in performs:
                    first = {source.path: self._planter(source.path).defect(duty, FIRST)}
                    scenario = self._scenario(first)
                    command = replays.command(scenario)
                    found[duty, source.path] = reader.miss(source, duty, scenario, command)
        return found


def _sort_all(
    check: _Check, groups: Mapping[Duty, Group], runs: Runs, most: int
) -> dict[Duty, Sorted]:
    by_duty = {}
    others = {duty: group for duty, group in groups.items() if duty not in check.own}
    if others and check.passes_all(others):
        by_duty = {duty: Sorted(set(), set(group), {}, 0) for duty, group in others.items()}
    waiting = sorted(groups.keys() - by_duty.keys(), key=lambda duty: (duty in check.own, duty))
    for at, duty in enumerate(waiting):  # its own come last, and get the runs that others leave
        limit = (most - runs.count) // (len(waiting) - at)
        by_duty[duty] = check.sort(duty, groups[duty], limit)
    return by_duty


def try_check(
    runs: Runs, settings: StepSettings, sources: Sequence[Source], wanted: Wanted, is_alone: bool
) -> Tried:
    """`wanted` has the files that no earlier check guards.

    Unless it `is_alone`, it is tried for every duty, since a file is unguarded only if no check at
    all rejects its defect.
    """
    run, seen, _, healthy = run_healthy(runs, settings)
    if seen is None:
        return Tried(run.attempt, runs.count)
    if settings.timeout is None:
        runs.timeout *= _SLOWER_WHEN_RED
    check = _Check(runs, settings, seen, healthy, sources)
    groups, absent = {}, {}
    for duty in check.own | check.possible if is_alone else Duty:
        paths = [source.path for source in wanted[duty]]
        absent[duty] = [path for path in paths if path not in seen.plain_paths]
        if present := [path for path in paths if path in seen.plain_paths]:
            groups[duty] = present
    by_duty = _sort_all(check, groups, runs, settings.max_runs)
    for duty, result in by_duty.items():
        result.unknown.update(dict.fromkeys(absent[duty], _NOT_PLANTED))
    performs = check.performs(by_duty)
    skipped = seen.skipped_tests if any(duty is Duty.TEST for duty, _ in performs) else None
    misses = check.misses(by_duty, performs, bool(skipped))
    return Tried(run.attempt, runs.count, performs, by_duty, misses, skipped)
