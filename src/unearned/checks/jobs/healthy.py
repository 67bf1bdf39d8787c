"""The first control: the step must pass on the untouched tree, and shows there what it does."""

from collections.abc import Iterator
from typing import NamedTuple

from unearned.checks.isolation.scenario import Run, Scenario
from unearned.checks.jobs.observation import Observation, observe
from unearned.checks.jobs.runs import Runs
from unearned.errors import UnearnedError

_PURPOSE = "the untouched copy"
_ONLY_ONLINE = "It passed with the network, and a run with a defect never has that"


class HealthyRun(NamedTuple):
    """`seen` is `None` if it did not pass."""

    run: Run
    seen: Observation | None
    notes: list[str]


def _notes(runs: Runs, run: Run, sees_reads: bool) -> Iterator[str]:
    if not runs.can_log:
        yield (
            "The step failed when its programs were logged, and then passed without that. So it is "
            "not known which it starts, and none was made to fail."
        )
    if not sees_reads:
        yield (
            "The temporary folder does not record reads (noatime), so every tracked file was "
            "taken as read. Set TMPDIR to another disk for a sharper probe."
        )
    if run.left_processes:
        yield "The step leaves a process running, such as a server. It was ended after each run."
    if runs.tree.step != runs.settings.step:
        yield "The step names the checkout by its path. It was given the copy's instead."


def _telling_red(red: Run, first: Run | None) -> Run:
    """If it failed with the network too, that run shows why."""
    if first is None or not first.passed:
        return first or red
    return red._replace(attempt=red.attempt._replace(network=_ONLY_ONLINE))


def run_healthy(runs: Runs) -> HealthyRun:
    tree, notes = runs.tree, list(runs.tree.inventory.notes)
    if unreadable := tree.unreadable:
        others = f" and {len(unreadable) - 1:,} more" if len(unreadable) > 1 else ""
        notes.append(f"You may not read {unreadable[0]}{others}, and nor could the step.")
    run = runs.healthy or runs.afresh(Scenario(logged=True), _PURPOSE)
    if run.attempt.rejected and run.kept_tree and not runs.healthy:
        run, runs.can_log = runs.afresh(Scenario(), _PURPOSE), False
    runs.healthy = run
    if not run.kept_tree:
        raise UnearnedError(
            "the step deletes the folder that it runs in, so nothing can be observed. Probe only "
            "the part of it that checks. The checkout was not touched"
        )
    if not run.passed:
        return HealthyRun(_telling_red(run, runs.trees.first_run), None, notes)
    runs.time_by(run)
    sees_reads = tree.records_reads()
    notes += _notes(runs, run, sees_reads)
    return HealthyRun(run, observe(tree, run, sees_reads, runs.job), notes)
