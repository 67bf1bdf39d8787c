"""A trial of a check within its job: the edits, the steps that they reach, and the rest.

The job is in the state in which it came to the check. Of the earlier steps, only those that
worked on an edited file run again. So the check gets what a real commit would have given it.
"""

import fnmatch
import os
import shlex
from collections.abc import Collection, Iterator
from functools import partial
from typing import NamedTuple

from unearned.checks.isolation.sandbox.workspace import SetUp
from unearned.checks.isolation.scenario import Run, Scenario
from unearned.checks.isolation.tree import Planted, Tree
from unearned.checks.jobs import wheels
from unearned.checks.jobs.job import JobRun, Key, Ran
from unearned.checks.jobs.plan.roles import Role
from unearned.checks.jobs.traces import checkers_in, failing_programs
from unearned.checks.knowledge.tools import are_static
from unearned.checks.model.attempt import AttemptOutcome
from unearned.checks.model.settings import StepSettings
from unearned.system.paths import is_within, work_tree_of
from unearned.system.processes import Reader
from unearned.system.shell.commands import commands_in

TIMEOUT_FACTOR, LEAST_TIMEOUT = 10, 30.0


class Way(NamedTuple):
    """The steps that one trial ran besides the check."""

    earlier: tuple[Key, ...] = ()
    later: tuple[Key, ...] = ()


def _named_by(step: Ran) -> Iterator[str]:
    """Each word that its commands are given, as a path from the top of the work tree."""
    folder = os.path.realpath(step.settings.folder)
    for command in commands_in(step.task.script):
        for word in () if command.program == "mkdir" else command.words[1:]:
            yield os.path.relpath(os.path.join(folder, word), work_tree_of(folder))


def folder_and_suffix(path: str) -> tuple[str, str]:
    return os.path.dirname(path), os.path.splitext(path)[1]


def _works_on(step: Ran, paths: Collection[str], tree: Tree) -> bool:
    """It read or wrote one, reads others like one that is new, or names one that is gone."""
    if not {*step.run.read, *step.run.written}.isdisjoint(paths):
        return True
    new = set(paths).difference(tree.own_plain_files())
    if not set(map(folder_and_suffix, step.run.read)).isdisjoint(map(folder_and_suffix, new)):
        return True
    gone = [path for path in paths if not tree.has(path)]
    return bool(gone) and any(
        fnmatch.filter(gone, word) or any(is_within(word, path) for path in gone)
        for word in _named_by(step)
    )


class Trials:
    """Of one check. A red of another step counts only if that step is green with no edit."""

    def __init__(self, job: JobRun, key: Key) -> None:
        self._job, self._key, self.check = job, key, job.steps[key]
        unmoved = job.walked.on_the_base  # no defect reaches these
        self._earlier = [s for own, s in job.steps.items() if own < key and own not in unmoved]
        self._sound: set[Way] = set()
        self._unfit: set[Key] = set()  # these cannot run again
        self._way = Way()
        self._red = key
        # The job that made an artifact does not run again.
        self._built_elsewhere = job.supplies.built_elsewhere.difference(self.check.run.read)

    @property
    def uses_git(self) -> bool:
        steps = self._job.steps.values()
        return any(s.run.read_git or any(c.name == "git" for c in s.run.calls) for s in steps)

    @property
    def made(self) -> set[str]:
        """The files and folders that the earlier steps create."""
        return {path for step in self._earlier for path in step.done.created}

    @property
    def installed_from(self) -> set[str]:
        """The files that an installer read, which the check may then use in their copies."""
        steps = (step for step in self._earlier if step.may_install and step.run.passed)
        return {path for step in steps for path in step.run.read}

    @property
    def built_from(self) -> set[str]:
        """The files that went into what the check read."""
        needed = set(self.check.run.read)
        for step in reversed(self._earlier):
            if not needed.isdisjoint(step.run.written):
                needed.update(step.run.read)
        return needed - set(self.check.run.read)

    @property
    def out_of_reach(self) -> frozenset[str]:
        """The files of the earlier steps that were red, or cannot run again."""
        steps = (s for s in self._earlier if s.task.key in self._unfit or not s.run.passed)
        return self._built_elsewhere.union(path for step in steps for path in step.run.read)

    def _is_needed(self, step: Ran) -> bool:
        """A later step works on what it leaves."""
        later = (s for s in (*self._earlier, self.check) if s.task.key > step.task.key)
        is_read = any(not set(step.run.written).isdisjoint(each.run.read) for each in later)
        return is_read or step.part.role is Role.SET_UP

    def _reached_by(self, scenario: Scenario, planted: Planted, tree: Tree) -> Iterator[Ran]:
        """A check that was seen to leave defects alone, and that feeds no step, is not."""
        mends = self._job.mends
        steps = [s for s in self._earlier if mends.get(s.task.key, True) or self._is_needed(s)]
        # A linter that reads the files themselves has no use for an installed copy of them.
        is_read = not set(self.check.run.read).isdisjoint(scenario.defect_files)
        if is_read and not scenario.whole and are_static(checkers_in(self.check.run)):
            steps = [step for step in steps if not step.may_install]
        # No commit has a file that the job makes. An edit there stands for its coming out so.
        paths = set(planted.changed()) - self.made if steps else set()
        cleared: set[str] = set()  # a step that wrote in one of these must do that again
        for step in steps:
            is_undone = not cleared.isdisjoint(map(os.path.dirname, step.done.created))
            if step.run.passed and (is_undone or _works_on(step, paths, tree)):
                cleared.update(step.done.created)
                paths.update(step.run.written)
                yield step

    def _go_on(
        self, step: Ran | None, settings: StepSettings, scenario: Scenario, reader: Reader
    ) -> SetUp:
        job = self._job
        job.runs += 1
        seconds = max(LEAST_TIMEOUT, TIMEOUT_FACTOR * (step or self.check).run.seconds)
        is_logged = scenario.logged and step is not None and step.is_observed
        env = {**settings.env, **wheels.offline_variables(job.workspace)}
        settings = settings._replace(env=env)
        return job.workspace.go_on(settings, Scenario(logged=is_logged), seconds, reader)

    def _again(self, step: Ran, scenario: Scenario, reader: Reader) -> Run:
        """Without what it made before, which a runner would not have."""
        self._job.workspace.sandbox.variables = step.variables
        settings, made = step.settings, set(step.done.created)
        if tops := sorted(path for path in made if os.path.dirname(path) not in made):
            line = shlex.join(["rm", "-rf", "--", *tops])
            clearing = StepSettings(line, line, work_tree_of(settings.folder))
            self._job.workspace.go_on(clearing, Scenario(), LEAST_TIMEOUT, reader)
        return self._go_on(step, settings, scenario, reader).run

    def _rest(
        self, run: Run, tree: Tree, chosen: list[Key] | None, scenario: Scenario, reader: Reader
    ) -> Run:
        """The job goes on after a green check. With `chosen`, only those of its steps may run."""
        job, own_files = self._job, tree.job_texts()
        walk, calls = job.new_walk(), list(run.calls)
        for part in job.parts(walk):
            key, step = part.task.key, job.steps.get(part.task.key)
            is_fit = key not in self._unfit and (step is None or step.run.passed)
            is_chosen = chosen is None or step is None or key in chosen
            if key == self._key:
                walk.note(own_files, not run.was_hidden)
            elif key > self._key and not part.why_not and is_fit and is_chosen:
                self._way = self._way._replace(later=(*self._way.later, key))
                done = self._go_on(step, job.settings_of(part.task, walk), scenario, reader)
                walk.note(done.job_files, done.run.passed)
                calls += done.run.calls
                if not done.run.passed and not part.task.is_hidden:
                    self._red = key
                    red = run._replace(attempt=done.run.attempt, calls=calls)
                    return red._replace(caught_by=part.task.name)
            elif step and not part.why_not:
                walk.note(step.done.job_files, step.run.passed)
        return run

    def _later_steps(self, run: Run, scenario: Scenario) -> list[Key] | None:
        """`None` for all. If the check noticed nothing, those that read the defect are spared."""
        is_news = run.was_hidden or failing_programs(run) - failing_programs(self.check.run)
        if scenario.whole or is_news or run.rewritten:
            return None
        return [
            key
            for key, step in self._job.steps.items()
            if key > self._key and scenario.edits and not step.may_install
            if not checkers_in(step.run) and set(step.run.read).isdisjoint(scenario.defect_files)
        ]

    def _play(
        self, tree: Tree, scenario: Scenario, reader: Reader, way: Way | None, planted: Planted
    ) -> Run:
        """With a `way`, it takes that one whatever the edits."""
        if way:
            reached = [self._job.steps[key] for key in way.earlier]
        else:
            reached = list(self._reached_by(scenario, planted, tree))
        earlier = [step for step in reached if step.task.key not in self._unfit]
        self._way, self._red, mended_by = Way(tuple(s.task.key for s in earlier)), self._key, ""
        for step in earlier:
            chunks: list[bytes] = []
            run = self._again(step, scenario, chunks.append)
            if not run.passed and not step.task.is_hidden and self._is_needed(step):
                self._red = step.task.key
                reader(b"".join(chunks))
                return run._replace(stopped_at=step.task.name)
            mended_by = mended_by or (step.task.name if planted.rewritten() else "")
        is_stale = len(earlier) < len(reached) or not self._built_elsewhere.isdisjoint(
            scenario.defect_files
        )
        run = planted.run_step()._replace(mended_by=mended_by, is_stale=is_stale)
        if scenario.defect_files:
            mends = self._job.mends.get(self._key) or (run.rewritten and not mended_by)
            self._job.mends[self._key] = bool(mends)
        if run.attempt.rejected and self.check.task.is_hidden and (scenario.edits or way):
            attempt = run.attempt._replace(outcome=AttemptOutcome.PASSED)
            run = run._replace(attempt=attempt, was_hidden=True)
        later = list(way.later) if way else self._later_steps(run, scenario)
        if not run.passed or not any(part.task.key > self._key for part in self._job.walked.parts):
            return run
        return self._rest(run, tree, later, scenario, reader)

    def _is_for_the_edits(self, tree: Tree, timeout: float) -> bool:
        """If the same steps are red with no edit too, the one at fault is left out."""
        way, red = self._way, self._red
        is_its_own = red == self._key and not way.earlier
        if is_its_own or way in self._sound or red not in self._job.steps:
            return True
        self._job.runs += 1
        play = partial(self._play, tree, Scenario(), lambda _: None, way)
        if tree.run(Scenario(), timeout, job=play).passed:
            self._sound.add(way)
            return True
        at_fault = {self._red} if self._red != self._key else set(way.earlier)
        self._unfit |= at_fault
        return not at_fault

    def run(self, tree: Tree, scenario: Scenario, timeout: float, reader: Reader) -> Run:
        while True:
            chunks: list[bytes] = []
            play = partial(self._play, tree, scenario, chunks.append, None)
            run = tree.run(scenario, timeout, chunks.append, play)
            if run.passed or self._is_for_the_edits(tree, timeout):
                self._job.workspace.sandbox.variables = self.check.variables
                reader(b"".join(chunks))
                return run

    def has_run(self, key: Key | None) -> bool:
        """Whether that later step takes part in the trials."""
        step = self._job.steps.get(key or ())
        left_out = self._job.left_out.get(key or ())
        is_fit = step.run.passed if step else bool(left_out and left_out.task.false_condition)
        return is_fit and key not in self._unfit
