"""What actions do for a job between its steps: they install programs, and pass artifacts on."""

import shutil
from collections.abc import Iterator, Mapping
from functools import partial
from typing import NamedTuple

from unearned.checks.ci.github.expressions.values import Value
from unearned.checks.ci.github.installers import Wanted, wanted_by
from unearned.checks.ci.github.play.steps import Key
from unearned.checks.ci.github.walk import Task
from unearned.checks.ci.model import Pipeline
from unearned.checks.isolation.sandbox.workspace import Workspace
from unearned.checks.jobs import artifacts, toolchains
from unearned.system.progress import Progress
from unearned.system.shell.commands import commands_in


class Handed(NamedTuple):
    """What a job's healthy run leaves for the jobs that need it."""

    outputs: Mapping[str, Value]
    artifacts: Mapping[str, artifacts.Artifact]
    read: frozenset[str]  # the files that may have gone into those
    is_a_filter: bool  # its outputs may tell which files changed
    has_other_legs: bool = False


class Supplies:
    def __init__(
        self,
        pipeline: Pipeline,
        is_online: bool,
        packages_before: str,
        needs: Mapping[str, Handed],
        workspace: Workspace,
        progress: Progress,
    ) -> None:
        self._root, self._is_online, self._needs = pipeline.root, is_online, needs
        self._workspace, self._progress = workspace, progress
        steps = (step for each in pipeline.workflows for job in each.jobs for step in job.steps)
        self._is_any_downloaded = any(step.uses.startswith(artifacts.DOWNLOAD) for step in steps)
        self.dating = packages_before and f"asked for packages from before {packages_before}"
        self.uploaded: dict[str, artifacts.Artifact] = {}
        self.downloads: dict[Key, str] = {}  # the script for each such step
        self.provided: dict[Key, toolchains.Provided] = {}

    def _of_a_runner(self, task: Task) -> Wanted | None:
        """One that a runner has from the start, and this machine lacks."""
        started = {command.program for command in commands_in(task.script)}
        started -= {each.wanted.program for each in self.provided.values()}
        names = (name for name in toolchains.OF_A_RUNNER if name in started and self._is_online)
        return next((Wanted(name) for name in names if not shutil.which(name)), None)

    def install(self, task: Task, tools: str, run: toolchains.ScriptRunner) -> None:
        if wanted := wanted_by(task, self._root) or self._of_a_runner(task):
            self._progress(f"set-up: {' '.join(wanted).strip()}")
            self.provided[task.key] = toolchains.provide(wanted, tools, self._is_online, run)

    def is_an_upload(self, task: Task) -> bool:
        """One that may be of use."""
        return task.action == artifacts.UPLOAD and self._is_any_downloaded

    def pass_artifacts(self, task: Task, top: str) -> None:
        if self.is_an_upload(task):
            if files := self._workspace.look(partial(artifacts.uploaded, task, top)):
                self.uploaded[artifacts.name_of(task)] = files
        elif task.action == artifacts.DOWNLOAD:
            found = {k: v for each in self._needs.values() for k, v in each.artifacts.items()}
            store = self._workspace.home / f"artifacts-{len(self.downloads)}"
            self.downloads[task.key] = artifacts.downloading(task, found | self.uploaded, store)

    @property
    def built_elsewhere(self) -> frozenset[str]:
        """The files that went into what was downloaded."""
        made = (each.read for each in self._needs.values() if each.artifacts and self.downloads)
        return frozenset[str]().union(*made)

    def misfits(self, key: Key) -> list[toolchains.Provided]:
        """The programs that a step had in another version than its job asks for."""
        provided = (each for own, each in self.provided.items() if own <= key)
        return [each for each in provided if each.version and not each.is_fit]

    def lacked(self) -> Iterator[str]:
        for name, handed in self._needs.items():
            if self.downloads and handed.artifacts and handed.has_other_legs:
                yield f"Its job got the artifacts of only one leg of `{name}`"
