"""The healthy run of one leg of a job: every step once and in order, with all that it did."""

import os
import shlex
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

from unearned.checks.ci.github import contexts
from unearned.checks.ci.github.expressions.values import Unknown, Value
from unearned.checks.ci.github.legs import Leg
from unearned.checks.ci.github.walk import Task, Walk
from unearned.checks.ci.github.workflows import read_action
from unearned.checks.ci.model import Pipeline
from unearned.checks.isolation.sandbox.workspace import Keep, SetUp, Workspace
from unearned.checks.isolation.scenario import Run
from unearned.checks.jobs import toolchains, wheels
from unearned.checks.jobs.machine import checkout_step, make_runner, own_checkout, tools_folder
from unearned.checks.jobs.plan.choosing import WalkedLeg, what_it_lacks
from unearned.checks.jobs.plan.roles import (
    Part,
    Role,
    followed,
    may_have_network,
    part_of,
    why_it_is_not_run,
)
from unearned.checks.jobs.supplies import Handed, Supplies
from unearned.checks.jobs.traces import Output
from unearned.checks.knowledge import effects
from unearned.checks.knowledge.purpose import only_builds
from unearned.checks.model.attempt import ending_of
from unearned.checks.model.settings import FIRST_TIMEOUT, StepSettings
from unearned.errors import UnearnedError
from unearned.system.ci import pairs_in
from unearned.system.paths import is_within
from unearned.system.progress import Progress
from unearned.system.shell.commands import commands_in

Key = tuple[int, ...]
_SET_UP_SECONDS = 1800
_SKIPPED = "its owner skips it"


class Site(NamedTuple):
    """Where and how the jobs of one audit run."""

    pipeline: Pipeline
    is_online: bool
    skipped: Collection[object]  # the locations of steps that must not run at all
    handed: dict[object, Handed]  # by the place of each leg that has run
    packages_before: str = ""  # a day. Installers are told to take nothing newer
    # The user's own folder, if the workflows were read from another. It has what they installed.
    checkout: str = ""
    commit: str = ""  # whose files take the place of the work tree's

    @property
    def root(self) -> str:
        return self.pipeline.root

    @property
    def runs_in(self) -> str:
        return self.checkout or self.root


class Ran(NamedTuple):
    """One step of the healthy run."""

    part: Part
    settings: StepSettings
    variables: Mapping[str, str]  # of the job, when it came to this step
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

    @property
    def asks_what_changed(self) -> bool:
        """The healthy run has no change, so a filter on changed files would switch checks off."""
        endings = [c for c in self.run.calls if c.name == "git" and c.exit_code is not None]
        is_asked = any(word.startswith("diff") for call in endings for word in call.arguments[:3])
        return is_asked and all(call.exit_code in (0, 1) for call in endings)


def _effects_of(task: Task, root: str) -> set[str]:
    commands = (each for script in followed(root, task).scripts for each in commands_in(script))
    return {effect.kind for command in commands for effect in effects.effects_of(command)}


class JobRun:
    def __init__(
        self,
        walked: WalkedLeg,
        leg: Leg,
        needs: Mapping[str, Handed],
        site: Site,
        workspace: Workspace,
        progress: Progress,
    ) -> None:
        """`leg` is that of `walked`, with what its `needs` have given it."""
        self.walked, self.leg, self.needs, self.site = walked, leg, needs, site
        self.workspace, self._sandbox, self._progress = workspace, workspace.sandbox, progress
        self._guesses = {part.task.key for part in walked.parts if part.is_guess}
        names = (name.rpartition("/")[2] for name, each in needs.items() if each.is_a_filter)
        self._filters = [f"needs.{name}.outputs" for name in names]
        self.supplies = Supplies(
            site.pipeline, site.is_online, site.packages_before, needs, workspace, progress
        )
        self._top = os.path.realpath(site.runs_in)  # the job's workspace, as it sees it
        self._variables: dict[str, str] = {}
        self._runner = contexts.Runner(self._top)
        self.steps: dict[Key, Ran] = {}
        self.left_out: dict[Key, Part] = {}  # each with its reason
        self.outputs: Mapping[str, Value] = {}
        self.notes: dict[str, Key] = {}  # on its set-up, each with the step that it is about
        self.mends: dict[Key, bool] = {}  # of each step that has had a trial: it changed a defect
        self.runs = 0  # that no check counts as its own

    def failed_before(self, key: Key) -> list[Ran]:
        """The set-up steps that did."""
        earlier = (step for own, step in self.steps.items() if own < key)
        red = (step for step in earlier if not step.run.passed and not step.task.is_hidden)
        return [step for step in red if step.part.role is Role.SET_UP]

    def why_left_out(self, key: Key) -> str:
        return self.left_out[key].why_not if key in self.left_out else "its job did not come to it"

    def _check_out(self) -> None:
        leg, sandbox = self.leg, self._sandbox
        task = own_checkout(part.task for part in self.walked.parts)
        self._progress("set-up: the checkout")
        settings = checkout_step(
            task, leg.event, sandbox.root, self.workspace.ignored, self.site.commit
        )
        done = self.workspace.set_up(settings, _SET_UP_SECONDS)
        if not done.run.passed:
            ending = ending_of(done.run.attempt)
            raise UnearnedError(f"git could not make its checkout, and {ending}")
        path = os.path.normpath(task.inputs.get("path", ".") if task else ".")
        if path.split("/")[0] not in ("", ".", ".."):
            self._top = f"{sandbox.temporary}/workspace"
            sandbox.alias = f"{self._top}/{path}"
        outputs = pairs_in(done.job_files["GITHUB_OUTPUT"])
        branch, base, head, change = (
            outputs[name] for name in ("branch", "base", "head", "change")
        )
        sandbox.heads = head, change
        self._runner = contexts.Runner(
            self._top, branch, base, head, change, sandbox.temporary, True
        )
        self._variables = make_runner(leg, self._runner, self.workspace.home / "runner")
        self._variables |= toolchains.dating_variables(self.site.packages_before)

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
            script, folder = going_there, self.site.runs_in
        settings = StepSettings(task.name, script, folder, env=task.env, shell=task.shell)
        is_a_build = only_builds(task.name, task.script)
        return settings._replace(of_a_workflow=True, only_builds=is_a_build)

    def _run_aside(self, script: str, is_online: bool, walk: Walk) -> SetUp:
        """A script of our own, which is no step of the job."""
        settings = self.settings_of(Task((), self.leg.job.span.location, "a tool", script), walk)
        return self.workspace.set_up(
            settings._replace(online=is_online), _SET_UP_SECONDS, Keep.ALL_IF_GREEN
        )

    def new_walk(self) -> Walk:
        return Walk(self.leg, self.site.root, self._runner, cache(read_action), self._filters)

    def parts(self, walk: Walk, is_first_walk: bool = False) -> Iterator[Part]:
        """Each as the job comes to it. The caller tells the walk how it ended."""
        for found in walk.tasks():
            supplies = self.supplies
            if (
                is_first_walk
                and not found.false_condition
                and found.location not in self.site.skipped
            ):
                supplies.install(
                    found, tools_folder(self._runner), partial(self._run_aside, walk=walk)
                )
                supplies.pass_artifacts(found, self._top)
            if provided := supplies.provided.get(found.key):
                self.notes |= {f"It {provided.told}.": ()} if provided.version else {}
                walk.take_in(provided.job_files)
            task, role, why_not, *_ = part_of(found)
            if task.key in supplies.downloads:
                task, role = task._replace(script=supplies.downloads[task.key]), Role.SET_UP
            if role is Role.PASSED_OVER:
                continue
            if task.location in self.site.skipped:
                why_not = _SKIPPED
            step = followed(self.site.root, task)
            why_not = why_not or why_it_is_not_run(self.leg, task, step)
            yield Part(task, role, why_not, is_guess=task.key in self._guesses)

    def _once(self, settings: StepSettings, seconds: float, keep: Keep, is_logged: bool) -> SetUp:
        output, workspace = Output(), self.workspace
        if settings.online:
            settings = wheels.with_a_log(settings, workspace, self.runs)
        done = workspace.set_up(settings, seconds, keep, is_logged, output)
        self.runs += 1
        if settings.online:
            wheels.keep_wheels(settings, done.run, workspace, keep is not Keep.DEPENDENCIES)
        return done._replace(run=done.run._replace(printed=output.lines()))

    def _sealed(self, settings: StepSettings) -> StepSettings:
        offline = wheels.offline_variables(self.workspace)
        self._sandbox.variables = {**self._sandbox.variables, **offline}
        return settings._replace(online=False)

    def _run(self, part: Part, settings: StepSettings, is_tried: bool) -> Ran:
        before, first_run = self.runs, None
        self._progress(f"{'the healthy run' if is_tried else 'set-up'}: {settings.name}")
        seconds = settings.timeout or (FIRST_TIMEOUT if is_tried else _SET_UP_SECONDS)
        kinds = _effects_of(part.task, self.site.root)
        may_install = not kinds.isdisjoint((effects.INSTALLS, effects.INSTALLS_AND_RUNS))
        if is_tried and settings.online and not may_install:  # most checks need no network
            variables, sealed = self._sandbox.variables, self._sealed(settings)
            done = self._once(sealed, seconds, Keep.ALL_IF_CONTENT, True)
            if done.run.passed and not done.run.attempt.network:
                return Ran(part, sealed, self._sandbox.variables, done, False, is_observed=True)
            self._sandbox.variables = variables
        if is_tried and settings.online:  # what it installs stays, and no later run has the network
            first_run = self._once(settings, seconds, Keep.DEPENDENCIES, False).run
        if is_tried or not settings.online:
            settings = self._sealed(settings)
        variables = self._sandbox.variables
        # An installer would write the wrappers' paths into a virtualenv.
        is_logged = not may_install or (first_run is not None and effects.INSTALLS not in kinds)
        keep = Keep.ALL_IF_GREEN if is_logged else Keep.ALL
        done = self._once(settings, seconds, keep, is_logged)
        if is_logged and done.run.attempt.rejected:  # it may be the wrappers that it minds
            done, is_logged = self._once(settings, seconds, Keep.ALL, False), False
        step = Ran(part, settings._replace(online=False), variables, done, may_install)
        is_observed, runs = is_logged and not settings.online, self.runs - before
        return step._replace(runs=runs, is_observed=is_observed, first_run=first_run)

    def _note_red(self, step: Ran) -> None:
        attempt = step.run.attempt
        text = f"The set-up step `{step.task.name}` {ending_of(attempt)}, and the job went on."
        self.notes[text] = step.task.key
        if attempt.network:
            self.notes[f"{attempt.network}."] = step.task.key

    def run(self, timeouts: Mapping[Key, float | None]) -> None:
        """`timeouts` has the checks that are to be tried. Needless steps get no network."""
        self._check_out()
        walk, tasks = self.new_walk(), (part.task for part in self.walked.parts)
        hands_on = bool(self.leg.job.outputs) or any(map(self.supplies.is_an_upload, tasks))
        for part in self.parts(walk, is_first_walk=True):
            task, is_tried = part.task, part.task.key in timeouts
            if part.why_not:
                self.left_out[task.key] = part
                is_meant = is_tried or task.false_condition or part.why_not == _SKIPPED
                if task.script and not is_meant:
                    note = f"The step `{task.name}` was left out, because {part.why_not}."
                    self.notes[note] = task.key
                continue
            is_needed = hands_on or task.key <= max(timeouts, default=task.key)
            is_online = self.site.is_online and is_needed
            is_online &= may_have_network(self.leg, part, followed(self.site.root, task))
            if is_online and self.site.packages_before and "pip" in task.script:
                self._run_aside(toolchains.DATING_PIP.format("python3"), True, walk)
            settings = self.settings_of(task, walk)
            settings = settings._replace(online=is_online, timeout=timeouts.get(task.key))
            step = self.steps[task.key] = self._run(part, settings, is_tried)
            walk.note(step.done.job_files, step.run.passed)
            if is_needed and not (step.run.passed or is_tried or task.is_hidden):
                self._note_red(step)
            if step.asks_what_changed:
                self._filters += (f"steps.{name}.outputs" for name in task.ids)
        self.outputs = walk.outputs()
        self.site.handed[self.leg.place] = self._handed()

    def _handed(self) -> Handed:
        runs, outputs = [step.run for step in self.steps.values()], dict(self.outputs)
        if not all(run.passed for run in runs):  # in CI the step that failed here may have given it
            lost = Unknown(f"an output of {self.leg.job_name}, which failed here")
            outputs = {name: value or lost for name, value in outputs.items()}
        read = {path for run in runs for path in run.read}.union(
            *(e.read for e in self.needs.values())
        )
        is_a_filter = any(step.asks_what_changed for step in self.steps.values())
        return Handed(outputs, self.supplies.uploaded, frozenset(read), is_a_filter)

    def names_secrets(self, key: Key) -> bool:
        """That step or an earlier one would have had a secret."""
        tasks = (step.task for own, step in self.steps.items() if own <= key)
        return any(task.secrets or task.secret_env for task in tasks)

    def lacked(self) -> Iterator[str]:
        yield from what_it_lacks(self.walked)
        yield from self.supplies.lacked()

    def notes_before(self, key: Key) -> Sequence[str]:
        return [note for note, own in self.notes.items() if own < key]
