"""Runs one leg of a job in the sandbox, and stops at each check for its caller to try it."""

import os
import re
import shlex
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from unearned.checks.ci.github import contexts
from unearned.checks.ci.github.job_files import pairs_in
from unearned.checks.ci.github.walk import Task, Walk
from unearned.checks.ci.github.workflows import read_action
from unearned.checks.isolation.sandbox.workspace import SetUp, Workspace
from unearned.checks.jobs.checkout import checkout_step, own_checkout
from unearned.checks.jobs.machine import make_runner
from unearned.checks.jobs.plan import versions
from unearned.checks.jobs.plan.checks import LiveCheck
from unearned.checks.jobs.plan.choosing import WalkedLeg, wanted_python
from unearned.checks.jobs.plan.roles import (
    Part,
    Role,
    followed,
    may_have_network,
    part_of,
    why_it_is_not_run,
)
from unearned.checks.knowledge.purpose import only_builds
from unearned.checks.model.attempt import Attempt
from unearned.checks.model.settings import StepSettings
from unearned.errors import UnearnedError
from unearned.system.paths import is_within, work_tree_of
from unearned.system.progress import Progress
from unearned.system.shell.commands import commands_in

_SET_UP_SECONDS = 1800
_TELLS_OF_AN_ERROR = re.compile(r"(?i)\b(\w*error|fatal|failed)\b")
_OTHER_PYTHON = '{} -m venv "$RUNNER_TEMP/py" && echo "$RUNNER_TEMP/py/bin" >>"$GITHUB_PATH"'


class Reached(NamedTuple):
    check: LiveCheck
    settings: StepSettings | None  # `None` if it cannot be run after all
    why_not: str = ""


def ending_of(attempt: Attempt) -> str:
    """With the last line that tells of an error, since tools end with hints and totals."""
    lines = attempt.output.strip().split("\n")
    line = [lines[-1], *filter(_TELLS_OF_AN_ERROR.search, lines)][-1].strip()
    ending = f"exited {attempt.exit_code}" if attempt.answered else "timed out"
    return f"{ending} ({line:.160})" if line else ending


def _operands(script: str, folder: str) -> Iterator[str]:
    """Each word that its commands are given, as a path from the top of the work tree."""
    top = work_tree_of(folder)
    for command in commands_in(script):
        program, *operands = command.words
        for word in () if program == "mkdir" else operands:
            yield os.path.relpath(os.path.join(os.path.realpath(folder), word), top)


class JobRun:
    def __init__(
        self, leg: WalkedLeg, root: str, workspace: Workspace, is_online: bool, progress: Progress
    ) -> None:
        self._leg, self._root, self._workspace = leg.leg, root, workspace
        self._checkout = own_checkout(part.task for part in leg.parts)
        self._guesses = {part.task.key for part in leg.parts if part.is_guess}
        self._is_online, self._progress = is_online, progress
        self._sandbox = workspace.sandbox
        self._top = os.path.realpath(root)  # the job's workspace, as it sees it
        self._variables: dict[str, str] = {}
        self.notes: list[str] = []  # on its set-up so far
        self.failed: list[str] = []  # the names of set-up steps
        self.lacked_a_secret = False  # a step of its set-up was left out for one
        self.passed: list[Task] = []  # the set-up steps that did, and that are no checks
        self.runs = 0  # of set-up steps
        self.built_from: set[str] = set()  # the paths that set-up steps and builds read

    def _set_up(self, settings: StepSettings) -> SetUp:
        self._progress(f"set-up: {settings.name}")
        return self._workspace.set_up(settings, _SET_UP_SECONDS)

    def _check_out(self) -> contexts.Runner:
        task, sandbox = self._checkout, self._sandbox
        done = self._set_up(
            checkout_step(task, self._leg.event, sandbox.root, self._workspace.ignored)
        )
        if not done.run.passed:
            raise UnearnedError(
                f"git could not make its checkout, and {ending_of(done.run.attempt)}"
            )
        path = os.path.normpath(task.inputs.get("path", ".") if task else ".")
        if path.split("/")[0] not in ("", ".", ".."):
            self._top = f"{sandbox.temporary}/workspace"
            sandbox.alias = f"{self._top}/{path}"
        outputs = pairs_in(done.job_files["GITHUB_OUTPUT"])
        branch, base, sandbox.head = outputs["branch"], outputs["base"], outputs["head"]
        return contexts.Runner(self._top, branch, base, sandbox.head, sandbox.temporary, True)

    def _settings(self, task: Task, walk: Walk, is_online: bool) -> StepSettings:
        variables = self._variables | walk.exported
        variables["PATH"] = os.pathsep.join([*walk.path, variables["PATH"]])
        self._sandbox.variables = variables
        script, folder = task.script, os.path.normpath(os.path.join(self._top, task.folder))
        going_there = f"cd {shlex.quote(folder)} || exit\n{script}"
        if self._sandbox.alias and is_within(folder, self._sandbox.alias):
            script = script if (task.shell or "").startswith("python") else going_there
            folder = self._sandbox.root + folder.removeprefix(self._sandbox.alias)
        if not self._workspace.has_folder(folder):  # it is outside the tree, or the shell says why
            script, folder = going_there, self._root
        settings = StepSettings(task.name, script, folder, env=task.env, shell=task.shell)
        is_build = only_builds(task.name, task.script)
        return settings._replace(online=is_online, is_live=True, only_builds=is_build)

    def _with_python(self, task: Task) -> Task:
        """Another Python has none of the user's packages, so it helps only with the network."""
        wanted = wanted_python(task)
        if not wanted or versions.is_fit(wanted, versions.own_python()):
            return task
        if self._is_online and (other := versions.other_python(wanted)):
            script = _OTHER_PYTHON.format(shlex.quote(other))
            return task._replace(script=script, uses="", shell=None, name=f"Set up Python {wanted}")
        self.notes.append(f"It asks for Python {wanted}, and ran with {versions.own_python()}.")
        return task

    def _run_as_set_up(self, part: Part, walk: Walk, is_online: bool, was_tried: bool) -> bool:
        task = part.task
        settings = self._settings(task, walk, is_online)
        done = self._set_up(settings)
        self.runs += 1
        walk.note(done.job_files, done.run.passed)
        if part.role is Role.SET_UP and not task.is_hidden:
            self._sandbox.set_up_inputs |= set(done.run.read)
            self._sandbox.set_up_operands |= set(_operands(task.script, settings.folder))
        if part.role is Role.SET_UP and done.run.passed and not task.uses:
            self.passed.append(task)
        if part.role is Role.SET_UP or settings.only_builds:
            self.built_from.update(done.run.read)
        if not done.run.passed and not was_tried and not task.is_hidden:
            self.failed.append(task.name)
            ending = ending_of(done.run.attempt)
            lead = "The" if is_online else "With no network, the"
            self.notes.append(f"{lead} set-up step `{task.name}` {ending}, and the job went on.")
            if done.run.attempt.network:
                self.notes.append(f"{done.run.attempt.network}.")
        return done.run.passed

    def _steps(self, skipped: Collection[object]) -> Iterator[tuple[Part, Walk, bool]]:
        """Each as the job comes to it, and whether it may have the network."""
        runner = self._check_out()
        self._variables = make_runner(self._leg, runner, self._workspace.home / "runner")
        walk = Walk(self._leg, self._root, runner, cache(read_action))
        for found in walk.tasks():
            task, role, why_not, _ = part_of(self._with_python(found))
            if role is Role.PASSED_OVER or task.location in skipped:
                continue
            step = followed(self._root, task)
            why_not = why_not or why_it_is_not_run(self._leg, task, step)
            part = Part(task, role, why_not, is_guess=task.key in self._guesses)
            yield part, walk, self._is_online and may_have_network(self._leg, part, step)

    def reaching(
        self, checks: Sequence[LiveCheck], skipped: Collection[object] = ()
    ) -> Iterator[Reached]:
        """`checks` are of this leg. A step at a `skipped` location does not even run as set-up."""
        waiting = {check.task.key: check for check in checks}
        for part, walk, is_online in self._steps(skipped):
            task, role, why_not, _ = part
            if check := waiting.pop(task.key, None):
                settings = None if why_not else self._settings(task, walk, is_online)
                yield Reached(check, settings, why_not)
            elif why_not and task.script and not task.false_condition:
                self.notes.append(f"The step `{task.name}` was left out, because {why_not}.")
                needs_one = any(each.is_secret for each in task.unknowns)
                self.lacked_a_secret |= needs_one and role is Role.SET_UP
            if not waiting:
                return
            if not why_not:
                self._run_as_set_up(part, walk, is_online, was_tried=check is not None)
        for check in waiting.values():
            yield Reached(check, None, "its job did not come to it")

    def run_whole(self, skipped: Collection[object]) -> dict[tuple[int, ...], bool]:
        """Every step that can be run, once. It gives their keys, and whether each passed."""
        return {
            part.task.key: self._run_as_set_up(part, walk, is_online, was_tried=False)
            for part, walk, is_online in self._steps(skipped)
            if not part.why_not
        }
