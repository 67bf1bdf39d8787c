"""The negative control: looks for defects that the step rejects."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress

from unearned.checks.isolation.scenario import EditFailed
from unearned.checks.isolation.tree import Tree
from unearned.checks.model.edits import Shell
from unearned.checks.probe.defects import catalogue
from unearned.checks.probe.defects.defect import Defect, Trial
from unearned.checks.probe.kinds import File, Role, classify
from unearned.checks.probe.observation import Observation
from unearned.checks.probe.runs import OutOfRuns, Runs
from unearned.errors import UnearnedError
from unearned.system.shell.utilities import BASE_PROGRAMS

Recipes = Callable[[Observation, File], Iterable[catalogue.Recipe]]
_MOST_KINDS = 4  # with a rejected defect each
_MOST_FILES_TRIED_FOR_TESTS = 20
_NO_PLACE_FOR_A_DEFECT = (Role.SCRIPT, Role.BUILD, Role.BOOKKEEPING, Role.VENDORED)
_BREAKS_A_BUILD = ("type_error:", "syntax_error:", "conflict_marker:")
_SPECIAL = ("/.", "/_", ".d.ts", "/conftest", "/bench", "/example", "/docs/", "/fixtures/")


def users_defect(tree: Tree, line: str) -> Defect:
    """Tries the line by itself, so that a mistake in it costs no run of the step."""
    try:
        paths, removed = tree.files_changed_by(Shell(line))
    except EditFailed as error:
        raise UnearnedError(
            f"a defect must be a shell line that works in the step's folder, but {error}"
        ) from None
    if not paths:
        raise UnearnedError(
            f"the defect `{line}` changed no file. Make it edit one that the step should check"
        )
    files = tuple(classify(path, b"") for path in paths)
    return Defect(
        line,
        f"your defect `{line}`",
        Shell(line),
        files,
        is_users=True,
        removes_its_file=paths[0] in removed,
    )


def as_observed(defect: Defect, seen: Observation) -> Defect:
    known = {file.path: file for file in (*seen.read, *seen.unread)}
    return defect._replace(files=tuple(known.get(file.path, file) for file in defect.files))


def _place_for_a_defect(seen: Observation, files: Sequence[File]) -> File:
    """A file that the step is likely to mean: in its folder, in plain sight and not special."""

    def oddness(file: File) -> tuple[bool, bool, bool, str]:
        is_outside = seen.inner != "." and not file.path.startswith(seen.inner + "/")
        is_special = any(mark in f"/{file.path}" for mark in _SPECIAL)
        return is_outside, is_special, "/" not in file.path, file.path

    ranked = sorted(files, key=oddness)
    tests = (f for f in ranked[:_MOST_FILES_TRIED_FOR_TESTS] if catalogue.failing_test(seen, f))
    return next(tests, ranked[0])


def _by_kind(
    seen: Observation, files: Iterable[File], recipes: Recipes = catalogue.recipes
) -> Iterator[list[Defect]]:
    """The defects for each kind of file: reports and tests first, then code, then the rest."""
    kinds: dict[tuple[str, Role], list[File]] = {}
    for file in files:
        kinds.setdefault(file.kind, []).append(file)

    def order(same: list[File]) -> tuple[bool, bool, bool, int]:
        file = same[0]
        is_test = file.role is Role.TESTS
        return file.role is not Role.REPORT, not file.is_code, is_test != file.is_code, -len(same)

    for same in sorted(kinds.values(), key=order):
        file = _place_for_a_defect(seen, same)
        is_named_by_role = file.role not in (Role.PLAIN, Role.REPORT)
        kind = f"{file.language}_{file.role}" if is_named_by_role else file.language
        yield [
            Defect(f"{name}:{kind}", what, edit, (file,), crude=crude, committed=seen.git.is_used)
            for name, what, edit, crude in recipes(seen, file)
        ]


def candidates(seen: Observation) -> list[list[Defect]]:
    """In the files that it read. Its settings are a last resort, as for a linter of settings."""
    files = [file for file in seen.read if file.is_checkable]
    others = [file for file in seen.read if file.role not in _NO_PLACE_FOR_A_DEFECT]
    return list(_by_kind(seen, files or others))


def unread_candidates(seen: Observation) -> list[list[Defect]]:
    """A step that checks only what has changed reads nothing in a clean tree."""
    read_kinds = {file.kind for file in seen.read}
    code = (file for file in seen.unread if file.is_checkable and file.is_code)
    return list(_by_kind(seen, (file for file in code if file.kind not in read_kinds)))


class Search:
    def __init__(self, runs: Runs, seen: Observation) -> None:
        self._runs, self._seen = runs, seen
        self.trials: list[Trial] = []
        self._kept_for_faults = runs.left // 2

    @property
    def rejected(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.rejected]

    def _trial(self, defect: Defect) -> Trial:
        run = self._runs.once(defect.scenario(self._runs.can_log), defect.describe())
        return Trial(defect, run, tuple(self._seen.began_to_fail(run)))

    def _users_trial(self, defect: Defect) -> Trial:
        """Committed first, as CI meets it: `git diff --exit-code` rejects any edit that is not."""
        if self._seen.git.is_used:
            with suppress(EditFailed):
                committed = self._trial(defect._replace(committed=True))
                if not committed.run.passed:
                    return committed
        return self._trial(defect)

    def try_users(self, defects: Iterable[Defect]) -> None:
        with suppress(OutOfRuns):
            for defect in defects:
                self.trials.append(self._users_trial(defect))

    def _is_rejected(self, defect: Defect) -> bool:
        if self.rejected and self._runs.left <= self._kept_for_faults:
            raise OutOfRuns
        if all(trial.defect != defect for trial in self.trials):
            with suppress(EditFailed):  # as in a file that is read-only
                self.trials.append(self._trial(defect))
        return any(trial.defect == defect for trial in self.rejected)

    def _find_one_in_each(self, kinds: Sequence[Sequence[Defect]]) -> None:
        for defects in kinds:
            if len({trial.defect.file.kind for trial in self.rejected}) >= _MOST_KINDS:
                return
            # What worked on one kind of file is likely to work on the next.
            worked = {trial.defect.what for trial in self.rejected}
            for defect in sorted(defects, key=lambda each: (each.crude, each.what not in worked)):
                # Breaking a data file that the step loads says little about what it checks.
                if defect.crude and not defect.file.is_code and self.rejected:
                    break
                if self._is_rejected(defect):
                    break

    def _has_idle_programs(self) -> bool:
        catchers = {name for trial in self.rejected for name in trial.failing}
        tools = self._seen.programs().keys() - BASE_PROGRAMS - {"git"}
        # One program may do two jobs, as `ruff check` and `ruff format` do.
        jobs = {
            (call.name, *call.arguments[:1]) for call in self._seen.run.calls if call.name in tools
        }
        return bool(tools - catchers) or len(jobs) > len(tools)

    def _try_in_last_of(self, files: Iterable[File], defect: Defect) -> None:
        last = [file for file in files if file.kind == defect.file.kind][-1:]
        for defects in _by_kind(self._seen, last):
            for same in (each for each in defects if each.name == defect.name):
                self._is_rejected(same)

    def _likeliest_unread(self) -> list[list[Defect]]:
        """First any kind that the step names, as in `git diff --name-only -- '*.sh'`."""
        kinds, step = [kind for kind in unread_candidates(self._seen) if kind], self._runs.tree.step
        kinds.sort(key=lambda kind: (os.path.splitext(kind[0].file.path)[1] or "\0") not in step)
        return kinds[:2]

    def _is_caught_by_a_last_resort(self, kinds: Sequence[Sequence[Defect]]) -> bool:
        """They come after the likeliest kinds, while there are still runs left for the faults."""
        self._find_one_in_each(kinds[:_MOST_KINDS])
        if self.rejected or any(trial.failing for trial in self.trials):
            return False
        files = [file for file in self._seen.read if file.role is Role.PLAIN]
        resorts = list(_by_kind(self._seen, files, catalogue.last_resorts))[:2]
        return any(self._is_rejected(defect) for defects in resorts for defect in defects)

    def try_catalogue(self, has_last_resorts: bool = False) -> None:
        kinds = candidates(self._seen)
        with suppress(OutOfRuns):
            if has_last_resorts and self._is_caught_by_a_last_resort(kinds):
                return
            self._find_one_in_each(kinds)
            swallowed = [trial.defect for trial in self.trials if trial.failing]
            if not self.rejected and swallowed:
                # A loop may exit as its last turn does, and then the step can fail after all.
                self._try_in_last_of(self._seen.read, swallowed[0])
            elif not self.rejected:
                self._find_one_in_each(self._likeliest_unread())
            for trial in self.rejected:
                self._try_in_last_of(self._seen.passed_over, trial.defect)
            # Each tool of the step should have a defect that is its own to catch.
            proven = {trial.defect.file for trial in self.rejected if not trial.defect.crude}
            for defect in (defect for defects in kinds for defect in defects):
                if defect.file in proven and not defect.crude and self._has_idle_programs():
                    self._is_rejected(defect)

    def try_what_breaks_a_build(self) -> None:
        """One that only packs its files, as that of a Python package does, checks its settings."""
        seen = self._seen
        settings = (file for file in seen.read if file.role is Role.CONFIG)
        for kinds in (candidates(seen)[:_MOST_KINDS], _by_kind(seen, settings)):
            breaking = [[d for d in kind if d.name.startswith(_BREAKS_A_BUILD)] for kind in kinds]
            if not self.rejected:
                with suppress(OutOfRuns):
                    self._find_one_in_each(breaking)
