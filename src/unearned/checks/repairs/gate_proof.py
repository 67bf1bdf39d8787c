"""Plays a gate before and after a repair, on every event and for every result of every job."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from unearned.checks.ci.github.contexts import PULL_REQUEST
from unearned.checks.ci.github.play.endings import ending_of
from unearned.checks.ci.github.play.jobs import (
    CANCELLED,
    FAILURE,
    SKIPPED,
    UNKNOWN,
    Ended,
    Mishap,
    Play,
    Run,
    ancestors,
    ways_of,
)
from unearned.checks.ci.github.summing_up import PREPARES
from unearned.checks.ci.model import Job, Workflow
from unearned.checks.gates.gates import GatePlay, is_allowed_to_fail
from unearned.checks.gates.parts import Parts

_ONLY_ON_STATUS = re.compile(r"(?i)(\$\{\{|\}\}|[\s!&|()]|always|success|failure|cancelled)*")
_AFTER_A_FAILURE = re.compile(r"(?i)\b(always|failure|cancelled)\(")
_READS_NEEDS = re.compile(r"(?i)\bneeds\b")
_EVENTS = {FAILURE: "fails", CANCELLED: "times out", SKIPPED: "is skipped"}


class Played(NamedTuple):
    workflow: Workflow
    parts: Parts

    def job(self, name: str) -> Job:
        return next(job for job in self.workflow.jobs if job.id == name)

    def on(self, event: str) -> Play:
        return GatePlay(self.workflow, self.parts.gates(self.workflow), event, self.parts).play


class Harm(NamedTuple):
    text: str  # completes "since"
    skipped: frozenset[str] = frozenset()  # the needs that turn it red, though all is well


def _mishaps(play: Play, gate_id: str) -> Iterator[Mishap]:
    """A job with an `if` of its own may be skipped when all is well, as on a change to docs."""
    yield Mishap()
    above = ancestors(play.jobs)[gate_id]
    for job in (j for j in play.jobs if j.id in above and play.healthy[j.id].result != SKIPPED):
        yield from (*ways_of(job, FAILURE), *ways_of(job, CANCELLED))
        if not _ONLY_ON_STATUS.fullmatch(job.condition):
            yield Mishap(job.id, SKIPPED)


def _outputs(ended: Ended) -> set[str]:
    outputs = ended.outputs if isinstance(ended.outputs, dict) else {}
    return {f"{name}={value}" for name, value in outputs.items() if value}


def _harms(gate: Job, mishap: Mishap, old: Run, new: Run, play: Play, when: str) -> Iterator[Harm]:
    is_well = not mishap.job or mishap.result == SKIPPED
    may_fail = any(job.id == mishap.job and is_allowed_to_fail(job, gate) for job in play.jobs)
    if new[gate.id].result == UNKNOWN:
        yield Harm(f"it is not known how `{gate.id}` would end {when}")
    if (is_well or may_fail) and new[gate.id].result == FAILURE != old[gate.id].result:
        skipped = {name for name in gate.needs if is_well and new[name].result == SKIPPED}
        yield Harm(f"`{gate.id}` would be red {when}", frozenset(skipped))
    if not is_well and _outputs(new[gate.id]) - _outputs(old[gate.id]):
        yield Harm(f"`{gate.id}` would give its outputs {when}")
    for name in (job.id for job in play.jobs if job.id != gate.id):
        ran, runs, usually_runs = (r[name].result != SKIPPED for r in (old, new, play.healthy))
        # A job that runs only after a failure is there to tell of it.
        if runs != ran and (is_well or (runs and usually_runs)):
            yield Harm(f"`{name}` would {'begin' if runs else 'cease'} to run {when}")


def _steps_let_loose(after: Played, gate: Job) -> Iterator[Harm]:
    """With `always()`, a step runs after a failed check unless an earlier one stops the job."""
    table = {} if isinstance(gate.env, str) else gate.env
    results = [name for name, value in table.items() if _READS_NEEDS.search(str(value))]
    has_decided = False
    for task in after.parts.tasks(after.workflow, gate):
        condition = gate.steps[task.key[0]].condition
        decides = _READS_NEEDS.search(task.written) or any(name in task.script for name in results)
        only_prints = task.script and ending_of(task)
        is_harmless = decides or only_prints or PREPARES.search(task.action)
        if not is_harmless and (not has_decided or _AFTER_A_FAILURE.search(condition)):
            yield Harm(f"its step `{task.name}` would begin to run when a check has failed")
        has_decided |= bool(decides)


def harms_of(before: Played, after: Played, gate_id: str) -> Iterator[Harm]:
    gate = after.job(gate_id)
    for event in after.workflow.triggers or [PULL_REQUEST]:
        old, new = before.on(event), after.on(event)
        gate = next(job for job in new.jobs if job.id == gate_id)  # its `needs` spelt as the ids
        for mishap in _mishaps(new, gate_id):
            when = f"when `{mishap.job}` {_EVENTS[mishap.result]}" if mishap.job else f"on {event}"
            yield from _harms(gate, mishap, old.run_with(mishap), new.run_with(mishap), new, when)
    if gate.condition != before.job(gate_id).condition:
        yield from _steps_let_loose(after, gate)
