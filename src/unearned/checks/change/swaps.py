"""The change's job with some files of the base: its settings, its tests or its code."""

import os
import re
import shlex
from collections.abc import Sequence
from functools import cached_property

from unearned.checks.change.blame import TURNS_OFF
from unearned.checks.change.comparison import Comparison
from unearned.checks.change.diff import ChangedFile, Hunk
from unearned.checks.change.matching import Tests, can_run, without_layout
from unearned.checks.change.sides import GreenCheck
from unearned.checks.change.targets import Target
from unearned.checks.isolation.scenario import Run, Scenario
from unearned.checks.knowledge.kinds import is_among_tests
from unearned.checks.knowledge.languages.language import text_of
from unearned.checks.model.duties import Duty
from unearned.checks.model.edits import Edit, Remove, Shell


def as_at_the_base(commit: str, files: Sequence[ChangedFile], check: GreenCheck) -> list[Edit]:
    new = tuple(each.path for each in files if each.path != each.old_path)
    old = [os.path.relpath(each.old_path, check.seen.inner) for each in files if each.old_path]
    edits: list[Edit] = [Remove(new)] if new else []
    if old:  # a job's clone is shallow, and its `origin` is a private copy
        fetch = f"git fetch -q --depth=1 origin {commit} && " if check.job else ""
        restore = f"git --literal-pathspecs restore --source={commit} -- {shlex.join(old)}"
        edits.append(Shell(fetch + restore))
    return edits


def is_of_tests(changed: ChangedFile) -> bool:
    return any(map(is_among_tests, changed.paths))


def _does_otherwise(changed: ChangedFile) -> bool:
    return without_layout(text_of(changed.before)) != without_layout(text_of(changed.after))


class Swaps:
    def __init__(self, comparison: Comparison, tests: Tests) -> None:
        self._commit, files = comparison.at.commit, comparison.diff.files.values()
        self._files = comparison.diff.files
        self.checks = [each for each in comparison.head.green if Duty.TEST in each.duties]
        self._tests = [each for each in files if is_of_tests(each)]
        self._code = [each for each in files if each.file.is_code and not is_of_tests(each)]
        self.added = list(filter(self._is_run, tests.added))
        self.edited = list(filter(self._is_run, tests.edited.values()))

    def _is_run(self, test: Target) -> bool:
        """One that lies in a file of code cannot be parted from that."""
        is_read = any(test.path in check.read for check in self.checks)
        return is_read and can_run(test) and is_among_tests(test.path)

    def old_tests(self, check: GreenCheck) -> list[Edit]:
        return as_at_the_base(self._commit, self._tests, check)

    @cached_property
    def old_tests_pass(self) -> bool:
        """On the change's code."""
        scenarios = ((check, check.scenario(self.old_tests(check))) for check in self.checks)
        runs = (check.run(scenario, "the base's tests") for check, scenario in scenarios)
        return bool(self._tests and self.checks) and all(run.passed for run in runs)

    def old_code(self, check: GreenCheck) -> Scenario:
        return check.scenario(as_at_the_base(self._commit, self._code, check))

    @cached_property
    def on_old_code(self) -> dict[GreenCheck, Run]:
        """The change's tests, if it has new ones, and code that they may be about."""
        paths = {test.path for test in (*self.added, *self.edited)}
        code = {each.path for each in self._code if _does_otherwise(each)}
        return {
            check: check.run(self.old_code(check), "the base's code", may_hang=True)
            for check in self.checks
            if check.runs_tests and paths & check.read and code & check.read
        }

    @property
    def new_tests_pass(self) -> bool:
        """On the base's code."""
        return bool(self.on_old_code) and all(run.passed for run in self.on_old_code.values())

    def can_fail(self, path: str) -> bool:
        """That file of tests was seen to turn a check red, and so needs no defect of its own."""
        names = [test.own_name for test in (*self.added, *self.edited) if test.path == path]
        for check, run in self.on_old_code.items():
            news = check.news_in(run) if run.attempt.rejected and not run.stopped_at else ""
            if names and any(name in news for name in (os.path.basename(path), *names)):
                return True
        return False

    def hides_a_failure(self, hunk: Hunk, tests: Sequence[Target]) -> str | None:
        """If it is the mark of one of those tests: the command that shows it fail without."""
        words = (word for line in hunk.old for word in re.findall(r"\w+", line))
        is_only_a_mark = any(map(TURNS_OFF.search, hunk.new)) and all(
            w in "".join(hunk.new) for w in words
        )
        if hunk.path != tests[0].path or not is_only_a_mark:
            return None
        edit, what = self._files[hunk.path].undoing(hunk), "the mark taken back"
        for check in (each for each in self.checks if hunk.path in each.read):
            scenario = check.scenario([edit], [hunk.path])
            news = check.news_in(check.run(scenario, what))
            if any(test.own_name in news for test in tests) and check.rejects(scenario, what):
                return check.command(scenario)
        return None
