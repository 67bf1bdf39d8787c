"""Tries a step in the sandbox, with as little of the network as it can do with."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from unearned.checks.isolation.sandbox.workspace import Keep, Workspace
from unearned.checks.isolation.trees import Trees
from unearned.checks.model.settings import StepSettings
from unearned.checks.probe.map.checking import Tried
from unearned.checks.probe.map.mapper import Mapper
from unearned.checks.probe.prober import Probing
from unearned.checks.probe.runs import FIRST_TIMEOUT, Runs
from unearned.system.progress import Progress

T = TypeVar("T")

_SAYS_WHAT_TO_INSTALL = re.compile(r"(^|/)(pyproject\.toml|setup\.cfg|[\w-]*requirements[\w./-]*)$")
_KEPT = "It got no score without the network, so every run of it had the network."


def fill_caches(workspace: Workspace, settings: StepSettings, progress: Progress) -> bool:
    """One run with the network, of which only what it installed stays. Says whether it passed."""
    progress("a first run with the network")
    workspace.sandbox.is_online = True
    done = workspace.set_up(settings, settings.timeout or FIRST_TIMEOUT, Keep.DEPENDENCIES)
    workspace.sandbox.set_up_inputs |= set(filter(_SAYS_WHAT_TO_INSTALL.search, done.run.read))
    return done.run.passed


class Sealed(NamedTuple):
    """A step that its job has come to."""

    workspace: Workspace
    settings: StepSettings
    may_be_online: bool
    replay_words: Sequence[str]
    progress: Progress

    def trees(self) -> Trees:
        words = self.replay_words
        if self.workspace.sandbox.is_online and words:
            words = (*words, "--keep-network")
        return self.workspace.trees(self.settings, words)

    def runs(self, is_online: bool) -> Runs:
        self.workspace.sandbox.is_online = is_online
        return Runs(self.trees(), self.settings, self.progress)

    def attempts(
        self, attempt: Callable[[Runs], T], is_enough: Callable[[T], bool]
    ) -> tuple[list[T], int]:
        """Sealed first, if that may do. With the number of all their runs."""
        ways, count = [False], 0
        if self.may_be_online:
            passed = fill_caches(self.workspace, self.settings, self.progress)
            ways, count = [False, True] if passed else [True], 1
        results = []
        for is_online in ways:
            runs = self.runs(is_online)
            results.append(attempt(runs))
            count += runs.count
            if is_enough(results[-1]):
                break
        return results, count


def start_sealed(step: Sealed) -> Probing:
    """It runs the controls, and leaves the sandbox with the network if they needed that."""
    earlier: list[Probing] = []

    def attempt(runs: Runs) -> Probing:
        passed_sealed = any(each.controls.report.was_healthy for each in earlier)
        earlier.append(Probing(runs, step.settings, needs_network=passed_sealed))
        return earlier[-1]

    def is_enough(probing: Probing) -> bool:
        return probing.is_open or probing.controls.report.has_verdict

    (*others, probing), runs = step.attempts(attempt, is_enough)
    probing.other_runs = runs - probing.runs.count
    probing.controls.add([_KEPT] if others else [])
    return probing


def map_sealed(step: Sealed, mapper: Mapper) -> Tried:
    results, runs = step.attempts(
        lambda runs: mapper.try_check(runs, step.settings),
        lambda tried: tried.passed and not tried.guards_nothing,
    )
    return results[-1]._replace(runs=runs)
