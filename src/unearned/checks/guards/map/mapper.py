"""Joins what each check guards into the map of the whole pipeline, and gives each miss a level."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from unearned.checks.guards.controls import Doubts
from unearned.checks.guards.map.checking import Idle, Tried, try_check
from unearned.checks.guards.map.misses import Miss
from unearned.checks.guards.map.search import NO_ANSWERS
from unearned.checks.isolation.scenario import Scenario
from unearned.checks.jobs.observation import HealthyRun
from unearned.checks.jobs.runs import Runs
from unearned.checks.knowledge.asides import TESTS_OF_TYPES
from unearned.checks.knowledge.planting import Source
from unearned.checks.model.duties import Duty
from unearned.checks.model.guards import NONE_OF_ITS_KIND, Entry, GuardMap, MappedCheck
from unearned.checks.model.location import Location
from unearned.checks.model.settings import short_name
from unearned.checks.model.verdicts import Verdict
from unearned.errors import few_of
from unearned.system.paths import is_within

_MOST_NAMED = 5
_COMPILED = ("go", "rust", "c")


class Untried(NamedTuple):
    """A check that gave no answer, and what it may cover."""

    name: str
    duties: frozenset[tuple[Duty, str]]  # each with a family of languages, or "" for any
    folders: Sequence[str] = ("",)  # or files, from the folder that is mapped

    def may_cover(self, source: Source, duty: Duty) -> bool:
        if self.duties.isdisjoint({(duty, source.family), (duty, "")}):
            return False
        return any(not folder or is_within(source.name, folder) for folder in self.folders)


class _Mapped(NamedTuple):
    name: str
    location: Location | None
    tried: Tried
    doubts: Doubts


def _folders_above(name: str) -> Iterator[str]:
    """From the nearest to its top folder. The files at the very top have one of their own."""
    folder = os.path.dirname(name)
    yield folder
    while "/" in folder:
        folder = os.path.dirname(folder)
        yield folder


def _is_switched_off(doubts: Doubts, miss: Miss) -> bool:
    """No leg runs a test that waits for a flag or a variable which the workflows never name."""
    texts = doubts.switches
    return texts is not None and bool(miss.switches) and all(s not in texts for s in miss.switches)


def _doubt(check: _Mapped, source: Source, duty: Duty, miss: Miss, languages: set[str]) -> str:
    """`languages` are those of the files that are guarded."""
    doubts = check.doubts
    if doubts.handed_on and check.tried.guards_nothing:
        return doubts.handed_on
    if doubts.rows:
        return doubts.rows
    if doubts.shards and duty is Duty.TEST:
        return doubts.shards
    may_differ = miss.may_skip or (source.family in _COMPILED and duty != Duty.FORMAT)
    if doubts.skips and may_differ and not _is_switched_off(doubts, miss):
        return doubts.skips
    if source.path in check.tried.out_of_reach and source.language not in languages:
        return "may work on what an earlier step built from it, which had no defect"
    return ""


def _may_run_elsewhere(doubts: Doubts, idle: Idle) -> bool:
    is_off = idle.miss and _is_switched_off(doubts, idle.miss)
    return bool((doubts.skips and not is_off) or doubts.shards or doubts.rows)


class _Kind:
    """The files of one family of languages, under one duty."""

    def __init__(
        self, duty: Duty, sources: list[Source], checks: list[_Mapped], untried: list[Untried]
    ) -> None:
        self._duty, self._sources, self._checks, self._untried = duty, sources, checks, untried
        self._guards = {
            path: check.name
            for check in checks
            if duty in check.tried.by_duty
            for path in check.tried.by_duty[duty].guarded
        }
        guarded = [source for source in sources if source.path in self._guards]
        self._languages = {source.language for source in guarded}
        self._guard_of_folder = {
            folder: self._guards[source.path]
            for source in guarded
            for folder in _folders_above(source.name)
            if not (duty is Duty.TYPE and TESTS_OF_TYPES.search(source.name))
            or TESTS_OF_TYPES.search(f"{folder}/")
        }
        self._tops = {source.name.partition("/")[0] for source in guarded}

    def _why_unknown(self, source: Source) -> str:
        duty = self._duty
        for check in self._checks:
            result = check.tried.by_duty.get(duty)
            miss = check.tried.misses.get((duty, source.path))
            if result is None or source.path not in result.missed:
                reason = result.unknown.get(source.path) if result else None
                return f"`{short_name(check.name)}` {reason or 'could not be tried on it'}"
            if miss and (doubt := _doubt(check, source, duty, miss, self._languages)):
                return f"`{short_name(check.name)}` {doubt}"
        names = (short_name(c.name) for c in self._untried if c.may_cover(source, duty))
        return next((f"`{name}` may cover it, and was not audited" for name in names), "")

    def _is_open(self, source: Source) -> bool:
        """A check that is there for this duty was asked about it, and gave no answer."""
        tried = (c.tried for c in self._checks if (self._duty, source.family) in c.tried.performs)
        results = filter(None, (each.by_duty.get(self._duty) for each in tried))
        return not source.aside and any(r.unknown.get(source.path) in NO_ANSWERS for r in results)

    def _unguarded(self, source: Source) -> Entry:
        duty, key = self._duty, (self._duty, source.path)
        misses = {c.name: c.tried.misses[key] for c in self._checks if key in c.tried.misses}
        guards = map(self._guard_of_folder.get, _folders_above(source.name))
        neighbour = next(filter(None, guards), None)
        name = neighbour if neighbour in misses else next(iter(misses))
        if aside := next((miss.aside for miss in misses.values() if miss.aside), ""):
            return Entry(source.name, duty, Verdict.ASIDE, aside, name)
        is_told = any(check.doubts.is_accused for check in self._checks if check.name == name)
        verdict, reason = Verdict.UNDECIDED, NONE_OF_ITS_KIND
        if neighbour:
            verb = "runs" if duty is Duty.TEST else "checks"
            verdict = Verdict.UNEARNED
            reason = (
                f"`{short_name(neighbour)}` {verb} files nearby, but passes {duty.defect} here."
            )
        elif meant := next((miss.meant for miss in misses.values() if miss.meant), ""):
            verdict, reason = Verdict.UNEARNED, f"No check rejects {duty.defect} here. {meant}"
        elif source.name.partition("/")[0] in self._tops:
            reason = "In its top folder, only the tests of the types are checked."
        elif duty is Duty.TEST and not self._languages and misses[name].was_read and not is_told:
            verdict = Verdict.UNEARNED
            reason = f"`{short_name(name)}` passes with each test here made to fail."
        elif self._languages:
            reason = f"No check rejects {duty.defect} anywhere in its top folder."
        if verdict is Verdict.UNEARNED and misses[name].switches:
            reason += f" Its tests skip without `{misses[name].switches[0]}`."
        elif verdict is Verdict.UNEARNED and any(miss.may_skip for miss in misses.values()):
            reason += " The tests may all skip."
        return Entry(source.name, duty, verdict, reason, neighbour or name, misses[name].reproduce)

    def _guarded(self, source: Source) -> Entry:
        """Unless it has tests that no check runs, and nothing leaves that in doubt."""
        entry = Entry(source.name, self._duty, Verdict.EARNED, check=self._guards[source.path])
        asked = [
            (c, c.tried.idle[source.path]) for c in self._checks if source.path in c.tried.idle
        ]
        if self._duty is not Duty.TEST or not asked or not asked[-1][1].miss:
            return entry
        tests, miss = asked[-1][1].tests, asked[-1][1].miss
        is_in_doubt = any(_may_run_elsewhere(check.doubts, idle) for check, idle in asked)
        if is_in_doubt or any(each.may_cover(source, Duty.TEST) for each in self._untried):
            return entry
        if any(idle.miss and idle.miss.aside for _, idle in asked):
            return entry
        names = few_of(list(tests.values()), _MOST_NAMED)
        reason = f"`{short_name(entry.check)}` runs this file, but no check runs {names}."
        return entry._replace(verdict=Verdict.UNEARNED, reason=reason, reproduce=miss.reproduce)

    def entries(self) -> Iterator[Entry]:
        for source in self._sources:
            if source.path in self._guards:
                yield self._guarded(source)
            elif reason := self._why_unknown(source):
                entry = Entry(source.name, self._duty, Verdict.NO_SCORE, reason)
                yield entry._replace(is_minor=bool(source.aside), is_open=self._is_open(source))
            else:
                yield self._unguarded(source)


class Mapper:
    """Is given the checks one by one, each while its tree is there."""

    def __init__(self, root: str, sources: Sequence[Source], is_alone: bool) -> None:
        self._root, self.sources, self._is_alone = root, sources, is_alone
        self._checks: list[_Mapped] = []

    @property
    def names(self) -> set[str]:
        """Of the checks that gave an answer."""
        return {check.name for check in self._checks if check.tried.passed}

    @property
    def performed(self) -> set[tuple[Duty, str]]:
        """Each duty and family that a check is there for, or was not seen to leave undone."""
        family = {source.path: source.family for source in self.sources}
        found = {kind for check in self._checks for kind in check.tried.performs}
        for duty, result in (each for c in self._checks for each in c.tried.by_duty.items()):
            found |= {(duty, family[path]) for path in result.guarded}
            found |= {(duty, family[p]) for p, why in result.unknown.items() if why in NO_ANSWERS}
        return found

    def green_behind(self, entry: Entry) -> Scenario | None:
        """The run in which the check of an unguarded file's neighbours passed its defect."""
        paths = {source.name: source.path for source in self.sources}
        misses = (check.tried.misses for check in self._checks if check.name == entry.check)
        miss = next(misses, {}).get((entry.duty, paths[entry.file]))
        return miss and miss.scenario

    def duties_of(self, name: str) -> set[Duty]:
        return {duty for c in self._checks if c.name == name for duty, _ in c.tried.performs}

    def _wanted(self) -> Mapping[Duty, Sequence[Source]]:
        wanted = {}
        for duty in Duty:
            results = (check.tried.by_duty.get(duty) for check in self._checks)
            guarded = {path for result in results if result for path in result.guarded}
            own = (source for source in self.sources if duty in source.duties)
            wanted[duty] = [source for source in own if source.path not in guarded]
        return wanted

    def add(self, runs: Runs, healthy: HealthyRun, where: Location | None, doubts: Doubts) -> None:
        idle = {path: each.tests for c in self._checks for path, each in c.tried.idle.items()}
        open_tests = {path: list(tests) for path, tests in idle.items() if tests}
        tried = try_check(runs, healthy, self.sources, self._wanted(), open_tests, self._is_alone)
        self._checks.append(_Mapped(runs.settings.name, where, tried, doubts))

    def result(self, untried: Iterable[Untried]) -> GuardMap:
        checks, untried = [each for each in self._checks if each.tried.passed], list(untried)
        entries: list[Entry] = []
        for duty, family in {kind for check in checks for kind in check.tried.performs}:
            sources = [s for s in self.sources if s.family == family and duty in s.duties]
            entries += _Kind(duty, sources, checks, untried).entries()
        entries.sort(key=lambda entry: (list(Duty).index(entry.duty), entry.file))
        names = {source.path: source.name for source in self.sources}
        mapped = []
        for name, where, tried, _ in self._checks:
            runs = {duty: each.runs for duty, each in tried.by_duty.items() if each.runs}
            tested = [names[path] for path in tried.tested if path in names]
            mapped.append(MappedCheck(name, where, runs, tried.runs, tried.skipped_tests, tested))
        return GuardMap(self._root, entries, mapped)
