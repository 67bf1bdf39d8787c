"""Tries one check: which duties it performs, and for each of them which files it guards."""

import os
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from unearned.checks.guards.map import idle_tests
from unearned.checks.guards.map.misses import SKIPS, Miss, MissReader
from unearned.checks.guards.map.search import Answer, Group, Questions, Sorted, sort_files
from unearned.checks.guards.planting import Planting
from unearned.checks.isolation.scenario import Run, Scenario
from unearned.checks.jobs.observation import HealthyRun, Observation
from unearned.checks.jobs.replay import replays_of
from unearned.checks.jobs.runs import Runs
from unearned.checks.jobs.traces import failed_calls, failing_checkers
from unearned.checks.knowledge.planting import FIRST, SECOND, Addition, Source
from unearned.checks.knowledge.tools import Tool, tools_in
from unearned.checks.model.attempt import Attempt, AttemptOutcome
from unearned.checks.model.duties import Duty

_FEW_RUNS = 6  # for a duty that a check only touches, as a test runner that compiles does types
_RUNS_OTHERS = re.compile("pre.commit|prek|tox|nox")  # tools of which we may not see all
_COMPILERS = re.compile(r"(g?cc|[cg]\+\+|clang(\+\+)?|cargo|go)(-\d+)?")
_GOES_ON_AFTER_A_FAILURE = re.compile(r"\||set \+e")
_FEW_COMMANDS = 5  # more failures of one program are those of a loop over the files
_NOT_PLANTED = "had no such file to plant a defect in, after the set-up of its job"

Wanted = Mapping[Duty, Sequence[Source]]


class Idle(NamedTuple):
    """The tests of one file that a check never runs."""

    tests: Mapping[int, str] = {}  # their places, and their names with their lines
    miss: Miss | None = None


class Tried(NamedTuple):
    """What came of one check. Its files go by their paths."""

    healthy: Attempt
    runs: int
    # The duties that it is there for, each with a family of languages.
    performs: frozenset[tuple[Duty, str]] = frozenset()
    by_duty: Mapping[Duty, Sorted] = {}
    misses: Mapping[tuple[Duty, str], Miss] = {}  # in the duties that it performs
    skipped_tests: int | None = None
    idle: Mapping[str, Idle] = {}  # for each file whose single tests it was asked about
    out_of_reach: frozenset[str] = frozenset()  # the files of earlier steps that saw no defect
    tested: Sequence[str] = ()  # the code that it read while it ran tests

    @property
    def passed(self) -> bool:
        return self.healthy.outcome is AttemptOutcome.PASSED

    @property
    def guards_nothing(self) -> bool:
        """Though it was given defects that it is there for."""
        own = [self.by_duty[duty] for duty, _ in self.performs if duty in self.by_duty]
        return bool(own) and not any(each.guarded for each in own)


def possible_duties(
    commands: Sequence[Sequence[str]], tools: set[Tool], is_build: bool
) -> set[Duty]:
    """Those that it may be there for, besides what its known tools show."""
    leads = " ".join(os.path.basename(word) for words in commands for word in words[:2])
    programs = {os.path.basename(words[0]) for words in commands if words}
    is_build = is_build or any(map(_COMPILERS.fullmatch, programs))
    if any(map(_RUNS_OTHERS.fullmatch, leads.split())) or not (tools or is_build):
        return set(Duty)
    of_a_build = {Duty.TYPE} if is_build else set()
    has_tests = not tools or re.search(r"(?<![a-z])tests?\b", leads)
    return of_a_build | {Duty.TEST} if has_tests else of_a_build


def may_swallow(seen: Observation) -> bool:
    return any(map(_GOES_ON_AFTER_A_FAILURE.search, seen.shell_texts.values()))


def went_on(run: Run) -> bool:
    """Several of its commands failed, and perhaps only the last of them counts."""
    failures = Counter((call.depth, call.name) for call in failed_calls(run))
    return 1 < max(failures.values(), default=0) <= _FEW_COMMANDS or len(failing_checkers(run)) > 1


class _Check:
    def __init__(self, planting: Planting) -> None:
        self._planting, settings, seen = planting, planting.runs.settings, planting.seen
        self._seen, self._sources, self._planter = seen, planting.sources, planting.planter
        self.tools = tools_in(seen.commands)
        self.own = {tool.duty for tool in self.tools}
        self.possible = possible_duties(seen.commands, self.tools, settings.only_builds)
        self._may_swallow = may_swallow(seen)
        self._replays = replays_of(planting.runs)
        self._miss_reader = MissReader(seen, self.tools)

    def _with_defect(self, duty: Duty, group: Group, which: int) -> Answer:
        run = self._planting.run(self._planting.with_defect(duty, group, which), duty.defect)
        if not run.attempt.rejected:
            return Answer(run.attempt.outcome)
        named = self._planting.named(run, duty, group)
        return Answer(run.attempt.outcome, named, self._may_swallow and went_on(run))

    def _passes_a_harmless_edit(self, group: Group) -> bool:
        scenario = self._planting.scenario({path: self._planter(path).harmless() for path in group})
        return self._planting.run(scenario, "a comment").passed

    def passes_all(self, groups: Mapping[Duty, Group]) -> bool:
        """One run settles the duties that are not its own, as it mostly does none of them."""
        additions: dict[str, list[Addition]] = {}
        for duty, group in groups.items():
            for path in group:
                for which in (SECOND,) if duty is Duty.TEST else (FIRST, SECOND):
                    additions.setdefault(path, []).extend(self._planter(path).defect(duty, which))
        return self._planting.run(self._planting.scenario(additions), "every other defect").passed

    def sort(self, duty: Duty, group: Group, limit: int) -> Sorted:
        is_its_duty = duty in self.own | self.possible
        questions = Questions(
            with_defect=lambda paths, which: self._with_defect(duty, paths, which),
            passes_a_harmless_edit=self._passes_a_harmless_edit,
            kind_of=lambda path: (path in self._planting.read, bool(self._sources[path].aside)),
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

    def _miss(self, path: str, duty: Duty, scenario: Scenario, idle: Collection[int] = ()) -> Miss:
        """Of the whole file, or of its `idle` tests."""
        scenario = scenario._replace(logged=False)
        command = self._replays.command(scenario)
        miss = self._miss_reader.miss(self._sources[path], duty, scenario, command)
        tests = enumerate(self._planter(path).tests() if miss.may_skip or idle else ())
        switches = [idle_tests.switch_of(test.text) for at, test in tests if not idle or at in idle]
        is_named = any(
            name in text for name in switches for text in self._seen.shell_texts.values()
        )
        return miss if is_named else miss._replace(switches=switches)

    def misses(
        self, by_duty: Mapping[Duty, Sorted], performs: Collection[tuple[Duty, str]]
    ) -> dict[tuple[Duty, str], Miss]:
        return {
            (duty, path): self._miss(path, duty, self._planting.with_defect(duty, [path], FIRST))
            for duty, result in by_duty.items()
            for path in result.missed
            if (duty, self._sources[path].family) in performs
        }

    def idle(self, guarded: Collection[str], open_tests: idle_tests.Tests) -> dict[str, Idle]:
        """In the files that it was just seen to run, and of the tests that no check has run."""
        planting, room = self._planting, idle_tests.MOST_TESTS
        asked = {path: own for path, own in open_tests.items() if path in planting.read}
        for path in sorted(guarded, key=lambda p: (not SKIPS.search(self._seen.text_of(p)), p)):
            tests = enumerate(self._planter(path).tests())
            places = [at for at, test in tests if not test.is_off and "xfail" not in test.text]
            if 1 < len(places) <= room and not self._sources[path].aside:
                asked[path], room = places, room - len(places)
        found = dict.fromkeys(asked, Idle())
        for path, idle in idle_tests.never_run(planting, asked).items():
            own = self._planter(path).tests()
            names = {at: f"{own[at].name} (line {own[at].line})" for at in idle}
            scenario = idle_tests.failing(planting, {path: idle})
            found[path] = Idle(names, self._miss(path, Duty.TEST, scenario, idle))
        return found


def _sort_all(check: _Check, groups: Mapping[Duty, Group], runs: Runs) -> dict[Duty, Sorted]:
    by_duty = {}
    others = {duty: group for duty, group in groups.items() if duty not in check.own}
    if others and check.passes_all(others):
        by_duty = {duty: Sorted(set(), set(group), {}, 0) for duty, group in others.items()}
    waiting = sorted(groups.keys() - by_duty.keys(), key=lambda duty: (duty in check.own, duty))
    for at, duty in enumerate(waiting):  # its own come last, and get the runs that others leave
        limit = (runs.settings.max_runs - runs.count) // (len(waiting) - at)
        by_duty[duty] = check.sort(duty, groups[duty], limit)
    return by_duty


def try_check(
    runs: Runs,
    healthy: HealthyRun,
    sources: Sequence[Source],
    wanted: Wanted,
    open_tests: idle_tests.Tests,
    is_alone: bool,
) -> Tried:
    """`wanted` has the files that no earlier check guards.

    Unless it `is_alone`, it is tried for every duty, since a file is unguarded only if no check at
    all rejects its defect.
    """
    run, seen, _ = healthy
    if seen is None:
        return Tried(run.attempt, runs.count)
    check = _Check(Planting(runs, seen, sources))
    groups, absent = {}, {}
    for duty in check.own | check.possible if is_alone else Duty:
        paths = [source.path for source in wanted[duty]]
        absent[duty] = [path for path in paths if path not in seen.plain_paths]
        if present := [path for path in paths if path in seen.plain_paths]:
            groups[duty] = present
    by_duty = _sort_all(check, groups, runs)
    for duty, result in by_duty.items():
        result.unknown.update(dict.fromkeys(absent[duty], _NOT_PLANTED))
    performs = check.performs(by_duty)
    tried = Tried(run.attempt, runs.count, performs, by_duty, check.misses(by_duty, performs))
    if runs.job:
        tried = tried._replace(out_of_reach=runs.job.out_of_reach.difference(run.read))
    runs_tests = any(duty is Duty.TEST for duty, _ in performs)
    if not runs_tests and Duty.TEST not in check.possible:
        return tried
    guarded = by_duty[Duty.TEST].guarded if Duty.TEST in by_duty else set()
    idle = check.idle(guarded, open_tests)
    if runs_tests:
        code = [file.path for file in seen.read if file.is_code and file.is_checkable]
        tried = tried._replace(skipped_tests=seen.skipped_tests, tested=code)
    return tried._replace(runs=runs.count, idle=idle)
