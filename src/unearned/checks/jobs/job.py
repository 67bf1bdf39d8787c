"""The healthy run of one leg of a job: every step once and in order, with all that it did."""

import os
import re
import shlex
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from typing import NamedTuple

from unearned.checks.ci.github import contexts
from unearned.checks.ci.github.expressions.values import Value
from unearned.checks.ci.github.walk import Task, Walk
from unearned.checks.ci.github.workflows import read_action
from unearned.checks.isolation.sandbox.workspace import Keep, SetUp, Workspace, open_workspace
from unearned.checks.isolation.scenario import Run
from unearned.checks.jobs import wheels
from unearned.checks.jobs.machine import checkout_step, make_runner, own_checkout
from unearned.checks.jobs.plan import versions
from unearned.checks.jobs.plan.choosing import WalkedLeg, wanted_python
from unearned.checks.jobs.plan.roles import (
    Part,
    Role,
    followed,
    may_have_network,
    part_of,
    why_it_is_not_run,
)
from unearned.checks.jobs.traces import Output
from unearned.checks.knowledge import effects
from unearned.checks.knowledge.purpose import only_builds
from unearned.checks.model.attempt import Attempt
from unearned.checks.model.settings import FIRST_TIMEOUT, StepSettings
from unearned.errors import UnearnedError
from unearned.system.ci import pairs_in
from unearned.system.paths import is_within
from unearned.system.progress import Progress
from unearned.system.shell.commands import commands_in

Key = tuple[int, ...]
_SET_UP_SECONDS = 1800
_TELLS_OF_AN_ERROR = re.compile(r"(?i)\b(\w*error|fatal|failed)\b")
_OTHER_PYTHON = '{} -m venv "$RUNNER_TEMP/py" && echo "$RUNNER_TEMP/py/bin" >>"$GITHUB_PATH"'
_SKIPPED = "its owner skips it"


class Site(NamedTuple):
    """Where and how the jobs of one audit run."""

    root: str
    is_online: bool = False
    skipped: Collection[object] = ()  # the locations of steps that must not run at all


class Ran(NamedTuple):
    """One step of the healthy run."""

    part: Part
    settings: StepSettings
    variables: Mapping[str, str]  # of the job, when it came to this step
    go_back: Callable[[], None]  # to the state of the job just before it
    done: SetUp
    may_install: bool
    runs: int = 1
    is_observed: bool = False  # its programs were logged, and it had no network
    first_run: Run | None = None  # of a check, with the network

    @property
    def task(self) -> Task:
        return self.part.task

    @property
    def run(self) -> Run:
        return self.done.run


def ending_of(attempt: Attempt) -> str:
    """With the last line that tells of an error, since tools end with hints and totals."""
    lines = attempt.output.strip().split("\n")
    line = [lines[-1], *filter(_TELLS_OF_AN_ERROR.search, lines)][-1].strip()
    ending = "timed out" if attempt.exit_code is None else f"exited {attempt.exit_code}"
    return f"{ending} ({line:.160})" if line else ending


def _effects_of(task: Task, root: str) -> set[str]:
    commands = (each for script in followed(root, task).scripts for each in commands_in(script))
    return {effect.kind for command in commands for effect in effects.effects_of(command)}


class JobRun:
    def __init__(
        self, leg: WalkedLeg, site: Site, workspace: Workspace, progress: Progress
    ) -> None:
        self.walked, self.site, self.workspace, self._progress = leg, site, workspace, progress
        self._sandbox = workspace.sandbox
        self._guesses = {part.task.key for part in leg.parts if part.is_guess}
        self._top = os.path.realpath(site.root)  # the job's workspace, as it sees it
        self._variables: dict[str, str] = {}
        self._runner = contexts.Runner(self._top)
        self.steps: dict[Key, Ran] = {}
        self.left_out: dict[Key, Part] = {}  # each with its reason
        self.outputs: Mapping[str, Value] = {}
        self.notes: dict[str, Key] = {}  # on its set-up, each with the step that it is about
        self.mends: dict[Key, bool] = {}  # of each step that has had a trial: it changed a defect
        self.runs = 0  # that no check counts as its own

    def failed_before(self, key: Key) -> list[str]:
        """The names of the set-up steps that did."""
        earlier = (step for own, step in self.steps.items() if own < key)
        red = (step for step in earlier if not step.run.passed and not step.task.is_hidden)
        return [step.task.name for step in red if step.part.role is Role.SET_UP]

    def lacked_a_secret_before(self, key: Key) -> bool:
        earlier = (p for own, p in self.left_out.items() if own < key and p.role is Role.SET_UP)
        return any(unknown.is_secret for part in earlier for unknown in part.task.unknowns)

    def why_left_out(self, key: Key) -> str:
        return self.left_out[key].why_not if key in self.left_out else "its job did not come to it"

    def _check_out(self) -> None:
        leg, sandbox = self.walked.leg, self._sandbox
        task = own_checkout(part.task for part in self.walked.parts)
        self._progress("set-up: the checkout")
        settings = checkout_step(task, leg.event, sandbox.root, self.workspace.ignored)
        done = self.workspace.set_up(settings, _SET_UP_SECONDS)
        if not done.run.passed:
            ending = ending_of(done.run.attempt)
            raise UnearnedError(f"git could not make its checkout, and {ending}")
        path = os.path.normpath(task.inputs.get("path", ".") if task else ".")
        if path.split("/")[0] not in ("", ".", ".."):
            self._top = f"{sandbox.temporary}/workspace"
            sandbox.alias = f"{self._top}/{path}"
        outputs = pairs_in(done.job_files["GITHUB_OUTPUT"])
        branch, base, sandbox.head = outputs["branch"], outputs["base"], outputs["head"]
        temporary = sandbox.temporary
        self._runner = contexts.Runner(self._top, branch, base, sandbox.head, temporary, True)
        self._variables = make_runner(leg, self._runner, self.workspace.home / "runner")

    def settings_of(self, task: Task, walk: Walk) -> StepSettings:
        """The sandbox is given the variables that the job has at that step."""
        variables = self._variables | walk.exported
        variables["PATH"] = os.pathsep.join([*walk.path, variables["PATH"]])
        self._sandbox.variables = variables
        script, folder = task.script, os.path.normpath(os.path.join(self._top, task.folder))
        going_there = f"cd {shlex.quote(folder)} || exit\n{script}"
        if self._sandbox.alias and is_within(folder, self._sandbox.alias):
            script = script if (task.shell or "").startswith("python") else going_there
            folder = self._sandbox.root + folder.removeprefix(self._sandbox.alias)
        if not self.workspace.has_folder(folder):  # it is outside the tree, or the shell says why
            script, folder = going_there, self.site.root
        settings = StepSettings(task.name, script, folder, env=task.env, shell=task.shell)
        is_a_build = only_builds(task.name, task.script)
        return settings._replace(of_a_workflow=True, only_builds=is_a_build)

    def _with_python(self, task: Task) -> Task:
        """Another Python has none of the user's packages, so it helps only with the network."""
        wanted, own = wanted_python(task), versions.own_python
        if not wanted or versions.is_fit(wanted, own()):
            return task
        if self.site.is_online and (other := versions.other_python(wanted)):
            script = _OTHER_PYTHON.format(shlex.quote(other))
            return task._replace(script=script, uses="", shell=None, name=f"Set up Python {wanted}")
        self.notes[f"It asks for Python {wanted}, and ran with {own()}."] = task.key
        return task

    def new_walk(self) -> Walk:
        return Walk(self.walked.leg, self.site.root, self._runner, cache(read_action))

    def parts(self, walk: Walk) -> Iterator[Part]:
        """Each as the job comes to it. The caller tells the walk how it ended."""
        for found in walk.tasks():
            task, role, why_not, *_ = part_of(self._with_python(found))
            if role is Role.PASSED_OVER:
                continue
            if task.location in self.site.skipped:
                why_not = _SKIPPED
            step = followed(self.site.root, task)
            why_not = why_not or why_it_is_not_run(self.walked.leg, task, step)
            yield Part(task, role, why_not, is_guess=task.key in self._guesses)

    def _once(self, settings: StepSettings, seconds: float, keep: Keep, is_logged: bool) -> SetUp:
        output, workspace = Output(), self.workspace
        given = wheels.with_a_log(settings, workspace) if settings.online else settings
        done = workspace.set_up(given, seconds, keep, is_logged, output)
        self.runs += 1
        if settings.online:
            wheels.keep_wheels(settings, done.run, workspace)
        return done._replace(run=done.run._replace(printed=output.lines()))

    def _run(self, part: Part, settings: StepSettings, is_tried: bool) -> Ran:
        workspace, before, first_run = self.workspace, self.runs, None
        self._progress(f"{'the healthy run' if is_tried else 'set-up'}: {settings.name}")
        seconds = settings.timeout or (FIRST_TIMEOUT if is_tried else _SET_UP_SECONDS)
        kinds = _effects_of(part.task, self.site.root)
        may_install = not kinds.isdisjoint((effects.INSTALLS, effects.INSTALLS_AND_RUNS))
        if is_tried and settings.online:  # what it installs stays, and no later run has the network
            first_run = self._once(settings, seconds, Keep.DEPENDENCIES, False).run
            settings = settings._replace(online=False)
        if not settings.online:
            offline = wheels.offline_variables(workspace)
            self._sandbox.variables = {**self._sandbox.variables, **offline}
        go_back, variables = workspace.mark(), self._sandbox.variables
        # An installer would write the wrappers' paths into a virtualenv.
        is_logged = not may_install or (first_run is not None and effects.INSTALLS not in kinds)
        keep = Keep.ALL_IF_GREEN if is_logged else Keep.ALL
        done = self._once(settings, seconds, keep, is_logged)
        if is_logged and done.run.attempt.rejected:  # it may be the wrappers that it minds
            done, is_logged = self._once(settings, seconds, Keep.ALL, False), False
        step = Ran(part, settings._replace(online=False), variables, go_back, done, may_install)
        is_observed, runs = is_logged and not settings.online, self.runs - before
        return step._replace(runs=runs, is_observed=is_observed, first_run=first_run)

    def _note_red(self, step: Ran, is_online: bool) -> None:
        lead, attempt = "The" if is_online else "With no network, the", step.run.attempt
        text = f"{lead} set-up step `{step.task.name}` {ending_of(attempt)}, and the job went on."
        self.notes[text] = step.task.key
        if attempt.network:
            self.notes[f"{attempt.network}."] = step.task.key

    def run(self, timeouts: Mapping[Key, float | None]) -> None:
        """`timeouts` has the checks that are to be tried. Steps after the last get no network."""
        self._check_out()
        walk = self.new_walk()
        for part in self.parts(walk):
            task, is_tried = part.task, part.task.key in timeouts
            if part.why_not:
                self.left_out[task.key] = part
                is_meant = is_tried or task.false_condition or part.why_not == _SKIPPED
                if task.script and not is_meant:
                    note = f"The step `{task.name}` was left out, because {part.why_not}."
                    self.notes[note] = task.key
                continue
            is_needed = task.key <= max(timeouts, default=task.key)
            is_online = self.site.is_online and is_needed
            is_online &= may_have_network(self.walked.leg, part, followed(self.site.root, task))
            settings = self.settings_of(task, walk)
            settings = settings._replace(online=is_online, timeout=timeouts.get(task.key))
            step = self.steps[task.key] = self._run(part, settings, is_tried)
            walk.note(step.done.job_files, step.run.passed)
            if not step.run.passed and not is_tried and not task.is_hidden:
                self._note_red(step, is_online)
        self.outputs = walk.outputs()

    def notes_before(self, key: Key) -> Sequence[str]:
        return [note for note, own in self.notes.items() if own < key]


@contextmanager
def open_job(
    leg: WalkedLeg, site: Site, progress: Progress, files: Mapping[str, bytes] = {}
) -> Iterator[JobRun]:
    """It has yet to run. `files` take the place of the checkout's from its start."""
    with open_workspace(site.root, progress) as workspace:
        workspace.replace_files(files)
        yield JobRun(leg, site, workspace, progress)
