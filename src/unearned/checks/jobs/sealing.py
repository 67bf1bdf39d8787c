"""A step that its job has come to, in the sandbox."""

from collections.abc import Sequence
from typing import NamedTuple

from unearned.checks.isolation.sandbox.workspace import Workspace
from unearned.checks.isolation.tree import Trees
from unearned.checks.jobs.runs import Runs
from unearned.checks.model.settings import StepSettings
from unearned.system.progress import Progress


class Sealed(NamedTuple):
    workspace: Workspace
    settings: StepSettings
    replay_words: Sequence[str]
    progress: Progress

    def trees(self) -> Trees:
        return self.workspace.trees(self.settings, self.replay_words)

    def first_runs(self) -> Runs:
        """Under --online they begin with one that has the network."""
        space, settings, words, progress = self
        return Runs(space.trees_after_a_first_run(settings, progress, words), settings, progress)

    def more_runs(self) -> Runs:
        return Runs(self.trees(), self.settings, self.progress)
