"""New files and tests that escape a guard which their neighbours have."""

import os
from collections.abc import Iterator, Sequence
from functools import partial

from unearned.checks.change.blame import TURNS_OFF
from unearned.checks.change.comparison import Comparison
from unearned.checks.change.diff import Hunk
from unearned.checks.change.matching import Tests, can_run, tests_in
from unearned.checks.change.sides import GreenCheck
from unearned.checks.change.swaps import Swaps
from unearned.checks.change.targets import Target, with_defects
from unearned.checks.change.unguarded import doubt_about_skips
from unearned.checks.guards.map.misses import MissReader
from unearned.checks.isolation.scenario import Scenario
from unearned.checks.knowledge.kinds import is_among_tests
from unearned.checks.knowledge.planting import Source
from unearned.checks.knowledge.tools import tools_in
from unearned.checks.model import guards
from unearned.checks.model.duties import Duty
from unearned.errors import few_of
from unearned.system.paths import is_within

_MOST_NAMED = 4
_MOST_NEIGHBOURS_TRIED = 2
_SOME_DO_NOT = "Other files beside it have no such guard either."
_NEW_AT_THE_TOP = "It lies at the top, where scripts are often left out."


class NewCode:
    def __init__(self, comparison: Comparison, tests: Tests, swaps: Swaps) -> None:
        self._comparison, self._tests, self._swaps = comparison, tests, swaps
        self._head, self._diff = comparison.head, comparison.diff

    def _neighbours(self, duty: Duty, source: Source) -> list[Source]:
        """The older files of its kind, in the nearest folder that has any."""
        alike = [
            each
            for each in self._head.sources
            if duty in each.duties and each.family == source.family and not each.aside
            if duty is Duty.TEST or is_among_tests(each.path) == is_among_tests(source.path)
            if self._diff.old_path(each.path)
        ]
        folder = source.path
        while folder and not any(is_within(each.path, folder) for each in alike):
            folder = os.path.dirname(folder)
        return [each for each in alike if not folder or is_within(each.path, folder)]

    def _guards(self, duty: Duty, source: Source) -> Iterator[tuple[GreenCheck, Source]]:
        """The neighbours that a check of that duty reads."""
        neighbours = self._neighbours(duty, source)
        checks = sorted(self._head.green, key=lambda check: duty not in check.own_duties)
        for check in (check for check in checks if duty in check.duties):
            if duty in check.own_duties or duty is Duty.TEST:
                yield from ((check, each) for each in neighbours if each.path in check.read)

    def _was_seen_to_run(self, test: Target) -> bool:
        may_be_off = test.test and TURNS_OFF.search(test.test.text)
        return not may_be_off and self._swaps.can_fail(test.path)

    def targets(self, duty: Duty) -> list[Target]:
        head = self._head
        if duty is Duty.TEST:
            new = [
                each
                for each in self._tests.added
                if can_run(each) and not self._was_seen_to_run(each)
            ]
        else:
            paths = (path for path, each in self._diff.files.items() if not each.old_path)
            new = [Target(p) for p in paths if p in head.source and duty in head.source[p].duties]
        sources = {head.source[target.path] for target in new}
        wanted = {s.path for s in sources if not s.aside and any(self._guards(duty, s))}
        return [target for target in new if target.path in wanted]

    def _guarded_neighbour(self, duty: Duty, source: Source) -> tuple[GreenCheck, Target] | None:
        for check, each in list(self._guards(duty, source))[:_MOST_NEIGHBOURS_TRIED]:
            added = set(self._tests.added)
            tests = (t for t in tests_in(self._head, each.path) if can_run(t) and t not in added)
            target = next(tests, None) if duty is Duty.TEST else Target(each.path)
            if (
                target
                and check.run(with_defects(duty, [target], check), duty.defect).attempt.rejected
            ):
                return check, target
        return None

    def _doubt(self, check: GreenCheck, duty: Duty, targets: Sequence[Target]) -> str:
        source = self._head.source[targets[0].path]
        reader = MissReader(check.seen, tools_in(check.seen.commands))
        if aside := reader.miss(source, duty, Scenario(), "").aside:
            return f"That may be meant: {aside}."
        neighbours = {each.path for each in self._neighbours(duty, source)}
        if neighbours - {each.path for _, each in self._guards(duty, source)}:
            return _SOME_DO_NOT
        is_a_script = duty is not Duty.TEST and "/" not in source.name
        if is_a_script and all(
            os.path.dirname(p) != os.path.dirname(source.path) for p in neighbours
        ):
            return _NEW_AT_THE_TOP
        return doubt_about_skips(self._comparison, targets)

    def _prove(self, duty: Duty, targets: Sequence[Target]) -> None:
        comparison, first = self._comparison, targets[0]
        source = self._head.source[first.path]
        if not (guard := self._guarded_neighbour(duty, source)):
            return
        check, neighbour = guard
        proof = comparison.passes(partial(with_defects, duty, [first]), duty.defect, duty, [source])
        if proof is None:
            return
        is_new = not self._diff.old_path(first.path)
        is_whole = is_new and all(
            t in targets for t in tests_in(self._head, first.path) if can_run(t)
        )
        is_whole |= duty is not Duty.TEST
        names = list(dict.fromkeys(t.path if is_whole else t.name for t in targets))
        text = (
            f"CI passes {duty.defect} in the new {few_of(names, _MOST_NAMED)}, though "
            f"`{check.name}` rejects one in {neighbour.name}."
        )
        proof = proof._replace(
            doubt=proof.doubt or self._doubt(check, duty, targets), check=check.check.name
        )
        hunk = Hunk(first.path, first.test.line if first.test else 1, 1)
        name = names[0] if len(names) == 1 else os.path.commonpath([t.path for t in targets])
        cause = guards.CAUSES[duty]
        comparison.found(name or names[0], hunk, cause, text, proof, names)

    def judge(self, duty: Duty, unguarded: Sequence[Target]) -> None:
        """The new files of one folder are one finding."""
        groups: dict[str, list[Target]] = {}
        for target in unguarded:
            is_new = not self._diff.old_path(target.path)
            place = os.path.dirname(target.path) if is_new else target.path
            groups.setdefault(place, []).append(target)
        for targets in groups.values():
            self._prove(duty, targets)
