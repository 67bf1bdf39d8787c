"""The negative control: looks for defects that the step rejects, in as few runs as it can."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from unearned.checks.guards.defects import catalogue
from unearned.checks.guards.defects.candidates import aimed, by_kind, candidates, unread_candidates
from unearned.checks.guards.defects.defect import (
    QUIET_FAILURE,
    Defect,
    Trial,
    is_for_a_known_tool,
    warning_in,
)
from unearned.checks.isolation.scenario import EditFailed, Run, Scenario
from unearned.checks.jobs.observation import Observation
from unearned.checks.jobs.runs import OutOfRuns, Runs
from unearned.checks.knowledge.kinds import File, Role
from unearned.checks.knowledge.languages import LANGUAGES
from unearned.checks.model.edits import COMMIT, Create, Edit, Overwrite, Splice
from unearned.system.shell.utilities import BASE_PROGRAMS

_COMPARE = {"git", "diff", "cmp"}
_MOST_KINDS = 4  # with a rejected defect each
_FEWEST_TOGETHER = 3
_BREAKS_A_BUILD = ("type_error", "syntax_error", "conflict_marker")


def _flat(kinds: Iterable[Iterable[Defect]]) -> list[Defect]:
    return [defect for kind in kinds for defect in kind]


class Search:
    def __init__(self, runs: Runs, seen: Observation, is_thrifty: bool = False) -> None:
        """If it `is_thrifty`, no accident is to follow, and one rejected defect will do."""
        self._runs, self.seen, self._is_thrifty = runs, seen, is_thrifty
        self.trials: list[Trial] = []
        self._tried: set[Defect] = set()
        self._kept_for_faults = runs.left // 2
        self._most_kinds = 1 if is_thrifty else _MOST_KINDS

    @property
    def rejected(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.rejected]

    def _trial(self, defect: Defect) -> Trial:
        run = self._runs.once(defect.scenario(self._runs.can_log), defect.describe())
        failing = tuple(self.seen.began_to_fail(run))
        return Trial(defect, run, failing, warning_in(self.seen, defect, run))

    def _users_trial(self, defect: Defect) -> Trial:
        """Committed first, as CI meets it: `git diff --exit-code` rejects any edit that is not."""
        if self.seen.commits:
            with suppress(EditFailed):
                committed = self._trial(defect._replace(committed=True))
                if not committed.run.passed:
                    return committed
        return self._trial(defect)

    def try_users(self, defects: Iterable[Defect]) -> None:
        with suppress(OutOfRuns):
            for defect in defects:
                self.trials.append(self._users_trial(defect))

    def _require_runs(self) -> None:
        if self.rejected and self._runs.left <= self._kept_for_faults:
            raise OutOfRuns

    def _is_rejected(self, defect: Defect) -> bool:
        if defect not in self._tried:
            self._require_runs()
            self._tried.add(defect)
            with suppress(EditFailed):  # as in a file that is read-only
                self.trials.append(self._trial(defect))
        return any(trial.defect == defect for trial in self.rejected)

    def _is_news(self, run: Run) -> bool:
        """It is red, or is green in a way that no single defect has shown yet."""
        swallowed = [trial for trial in self.trials if trial.run.passed]
        known = {name for trial in swallowed for name in trial.failing}
        rewrites = run.rewritten and not any(trial.run.rewritten for trial in swallowed)
        if run.was_hidden:
            return True
        return not run.passed or bool(rewrites) or not known >= set(self.seen.began_to_fail(run))

    def _run_with(self, defects: Sequence[Defect]) -> Run:
        """An edit at a byte's place goes before those that would move it."""
        edits: list[Edit] = [defect.edit for defect in defects]
        edits.sort(key=lambda edit: not isinstance(edit, Splice | Overwrite))
        edits += [COMMIT] if defects[0].committed else []
        paths = tuple(dict.fromkeys(defect.file.path for defect in defects))
        scenario = Scenario(tuple(edits), logged=self._runs.can_log, defect_files=paths)
        return self._runs.once(scenario, f"{len(defects)} defects")

    def _suspects(self, defects: Sequence[Defect]) -> Sequence[Defect]:
        """One green run clears them all. After a red one, the files that it names are likeliest."""
        self._require_runs()
        try:
            run = self._run_with(defects)
        except EditFailed:
            return defects[:1]
        if self._is_news(run) or any(warning_in(self.seen, each, run) for each in defects):
            named = [d for d in defects if os.path.basename(d.file.path) in run.attempt.output]
            return named or defects
        self._tried.update(defects)
        self.trials += (Trial(defect, run._replace(rewritten=()), ()) for defect in defects)
        return []

    def _find_one(self, defects: Sequence[Defect]) -> None:
        """It tries at least one of them. They are in the order of their likelihood."""
        if len(defects) >= _FEWEST_TOGETHER:
            defects = self._suspects(defects)
        while len(defects) >= 2 * _FEWEST_TOGETHER:
            half = len(defects) // 2
            defects = self._suspects(defects[:half]) or defects[half:]
        for defect in defects:
            if self._is_rejected(defect):
                return

    def _find_while(self, defects: Sequence[Defect], is_wanted: Callable[[Defect], bool]) -> None:
        while left := [each for each in defects if each not in self._tried and is_wanted(each)]:
            self._find_one(left)

    def _lacks_its_kind(self, defect: Defect) -> bool:
        kinds = {trial.defect.file.kind for trial in self.rejected}
        return len(kinds) < self._most_kinds and defect.file.kind not in kinds

    def _find_one_in_each(self, kinds: Sequence[Sequence[Defect]]) -> None:
        defects = _flat(kinds)
        if defects and not self.trials:
            self._is_rejected(defects[0])
        # What worked on one kind of code is likely to work on the next.
        worked = {trial.defect.recipe for trial in self.rejected}
        worked |= {"wrong_result"} if "failing_test" in worked else set()
        for defect in (each for each in defects if each.recipe in worked and each.file.is_code):
            if self._lacks_its_kind(defect):
                self._is_rejected(defect)
        self._find_while([each for each in defects if not each.crude], self._lacks_its_kind)

        def is_worth_breaking(defect: Defect) -> bool:
            """To break a data file that the step loads says little about what it checks."""
            return self._lacks_its_kind(defect) and (defect.file.is_code or not self.rejected)

        # A file that cannot be parsed may hide others, so with runs to spare each goes by itself.
        for kind in () if self._is_thrifty else kinds:
            for defect in (each for each in kind if each.crude and each.file.is_code):
                if is_worth_breaking(defect):
                    self._is_rejected(defect)
        self._find_while([each for each in defects if each.crude], is_worth_breaking)

    def _has_idle_programs(self) -> bool:
        catchers = {name for trial in self.rejected for name in trial.failing}
        tools = self.seen.programs().keys() - BASE_PROGRAMS - {"git"}
        # One program may do two jobs, as `ruff check` and `ruff format` do.
        calls = (call for call in self.seen.run.calls if call.name in tools)
        jobs = {(call.name, *call.arguments[:1]) for call in calls}
        return bool(tools - catchers) or len(jobs) > len(tools)

    def _hides_a_failure(self, defects: Sequence[Defect]) -> bool:
        left = [defect for defect in defects if defect not in self._tried]
        if not left or not self._has_idle_programs():
            return False
        self._require_runs()
        with suppress(EditFailed):
            run = self._run_with(left)
            return run.passed and self._is_news(run)
        return False

    def _try_in_last_of(self, files: Iterable[File], defect: Defect) -> None:
        last = [file for file in files if file.kind == defect.file.kind][-1:]
        for same in _flat(by_kind(self.seen, last)):
            if same.name == defect.name:
                self._is_rejected(same)

    def _likeliest_unread(self) -> list[list[Defect]]:
        """First any kind that the step names, as in `git diff --name-only -- '*.sh'`."""
        kinds, step = [kind for kind in unread_candidates(self.seen) if kind], self.seen.step
        kinds.sort(key=lambda kind: (os.path.splitext(kind[0].file.path)[1] or "\0") not in step)
        return kinds[:2]

    def _last_resorts(self, *roles: Role) -> list[Defect]:
        files = [file for file in self.seen.read if file.role in roles]
        return _flat(list(by_kind(self.seen, files, catalogue.last_resorts))[:2])

    def _try_until_one_is_rejected(self, kinds: Sequence[Sequence[Defect]]) -> None:
        for defect in aimed(self.seen, kinds):
            self._is_rejected(defect)
        self._find_one_in_each(kinds)
        if self.rejected or any(trial.warning for trial in self.trials):
            return
        if swallowed := [t.defect for t in self.trials if t.failing and t.run.passed]:
            # A loop may exit as its last turn does, and then the step can fail after all.
            self._try_in_last_of(self.seen.read, swallowed[0])
            return
        if not any(map(self._is_rejected, self._last_resorts(Role.PLAIN))):
            self._find_one_in_each(self._likeliest_unread())

    def rejects_any(self) -> bool:
        """Only whether the step can fail at all."""
        self._most_kinds = 1
        with suppress(OutOfRuns):
            self._try_until_one_is_rejected(candidates(self.seen))
        return bool(self.rejected)

    def try_catalogue(self) -> None:
        kinds = candidates(self.seen)
        with suppress(OutOfRuns):
            self._try_until_one_is_rejected(kinds)
            for trial in self.rejected:
                self._try_in_last_of(self.seen.passed_over, trial.defect)
            # Each tool of the step should have a defect that is its own to catch.
            proven = {trial.defect.file for trial in self.rejected if not trial.defect.crude}
            others = [each for each in _flat(kinds) if each.file in proven and not each.crude]
            if not self._is_thrifty or self._hides_a_failure(others):
                self._find_while(others, lambda _: self._has_idle_programs())

    def try_beside_the_known_tools(self) -> None:
        """Those of code have had their defects. The step may start others, or scripts."""
        seen, kinds = self.seen, candidates(self.seen)
        with suppress(OutOfRuns):
            asked = {trial.defect.recipe for trial in self.trials}
            for defect in aimed(seen, kinds):
                if not (defect.file.is_code and defect.recipe in asked):
                    self._is_rejected(defect)
            others = [d for d in _flat(kinds) if not d.crude and not is_for_a_known_tool(seen, d)]
            if any(f.role is Role.SCRIPT for f in seen.read) and self._hides_a_failure(others):
                self._find_one([each for each in others if each not in self._tried])

    def try_a_new_file(self) -> None:
        """For a step that writes files anew, and asks git whether any has changed."""
        if self.seen.git.is_used and self.seen.plain_paths.intersection(self.seen.run.written):
            # What it generates from may lie in a folder such as `spec`.
            defects = self._last_resorts(Role.PLAIN) or self._last_resorts(Role.TESTS)
            with suppress(OutOfRuns):
                for defect in (each for each in defects if isinstance(each.edit, Create)):
                    self._is_rejected(defect)

    def try_a_quiet_failure(self) -> None:
        """If only a comparison of its output caught a failing test, its status may be lost."""
        for trial in self.rejected:
            file, failing = trial.defect.file, set(trial.failing)
            is_compared = any(
                call.name in _COMPARE and call.exit_code == 1 for call in trial.run.calls
            )
            if trial.defect.recipe != "failing_test" or not is_compared or failing - _COMPARE:
                continue
            if text := LANGUAGES[file.language].fails_at_exit:
                name, what = (
                    f"{QUIET_FAILURE}:{file.language}",
                    "a test that exits 1 after its output",
                )
                edit = self.seen.appending(file.path, text.split("\n"))
                with suppress(OutOfRuns):
                    self._is_rejected(
                        trial.defect._replace(name=name, what=what, edit=edit, more=())
                    )

    def try_quickly(self) -> bool:
        """Whether a step that is not known to be a check notices any defect in what it read."""
        defects = _flat(candidates(self.seen)[:_MOST_KINDS])
        plain = [defect for defect in defects if not defect.crude or defect.file.is_code]
        with suppress(OutOfRuns, EditFailed):
            if plain and not (run := self._run_with(plain)).stopped_at:
                is_told = any(warning_in(self.seen, each, run) for each in plain)
                return is_told or bool(self.seen.began_to_fail(run)) or not run.passed
        return False

    def try_what_breaks_a_build(self) -> None:
        """One that only packs its files, as that of a Python package does, checks its settings."""
        seen, self._most_kinds = self.seen, 1
        code, settings = candidates(seen), (f for f in seen.read if f.role is Role.CONFIG)
        with suppress(OutOfRuns):
            for defect in aimed(seen, code):
                self._is_rejected(defect)
            for kinds in (code[:_MOST_KINDS], list(by_kind(seen, settings))):
                breaking = [d for d in _flat(kinds) if d.recipe in _BREAKS_A_BUILD]
                self._find_while(breaking, self._lacks_its_kind)
