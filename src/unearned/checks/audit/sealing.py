"""Probes a step in the sandbox, with as little of the network as it can do with."""

import re
from collections.abc import Sequence

from unearned.checks.isolation.sandbox.workspace import Keep, Workspace
from unearned.checks.model.result import ScoreReport
from unearned.checks.model.settings import StepSettings
from unearned.checks.probe.prober import probe_with
from unearned.checks.probe.runs import FIRST_TIMEOUT, Runs
from unearned.system.progress import Progress

_SAYS_WHAT_TO_INSTALL = re.compile(r"(^|/)(pyproject\.toml|setup\.cfg|[\w-]*requirements[\w./-]*)$")
_KEPT = "It got no score without the network, so every run of it had the network."


def fill_caches(workspace: Workspace, settings: StepSettings, progress: Progress) -> bool:
    """One run with the network, of which only what it installed stays. Says whether it passed."""
    progress("a first run with the network")
    workspace.sandbox.is_online = True
    done = workspace.set_up(settings, settings.timeout or FIRST_TIMEOUT, Keep.DEPENDENCIES)
    workspace.sandbox.set_up_inputs |= set(filter(_SAYS_WHAT_TO_INSTALL.search, done.run.read))
    return done.run.passed


def probe_sealed(
    workspace: Workspace,
    settings: StepSettings,
    may_be_online: bool,
    replay_words: Sequence[str],
    progress: Progress,
) -> ScoreReport:
    def attempt(is_online: bool, earlier_runs: int) -> ScoreReport:
        workspace.sandbox.is_online = is_online
        words = (*replay_words, "--keep-network") if is_online else replay_words
        runs = Runs(workspace.trees(settings, words), settings, progress)
        report = probe_with(runs, settings)
        probed = report.probed and report.probed._replace(runs=earlier_runs + runs.count)
        return report._replace(probed=probed)

    if not may_be_online:
        return attempt(False, 0)
    if not fill_caches(workspace, settings, progress):
        return attempt(True, 1)
    sealed = attempt(False, 1)
    if sealed.has_verdict:
        return sealed
    online = attempt(True, sealed.runs)
    return online._replace(notes=(*online.notes, _KEPT))
