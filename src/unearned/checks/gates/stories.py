"""Tells what is wrong with a gate, at the line to change."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from unearned.checks.ci.github.play.jobs import CANCELLED, SKIPPED
from unearned.checks.ci.github.summing_up import READS_RESULTS
from unearned.checks.ci.model import Job
from unearned.checks.model import causes
from unearned.checks.model.causes import Cause
from unearned.checks.model.findings import Finding, of_a_job
from unearned.checks.model.location import Location

_IF_REQUIRED = "If this is your required check, the change can be merged."
_NOT_HIDDEN = "Remove that line. If the job may fail, say so in its name, as `optional` does."


class Slip(NamedTuple):
    """A run in which a gate is not red, though it should be."""

    job: Job  # that failed or timed out
    result: str
    lost: str  # that job if it is a check, or else a check that it kept from running
    gate_result: str
    is_seen: bool  # the job is in the gate's own `needs`
    is_hidden: bool  # by its own `continue-on-error`

    @property
    def cause(self) -> Cause:
        if self.is_hidden:
            return causes.CANNOT_FAIL
        if self.gate_result == SKIPPED and self.result != CANCELLED:
            return causes.GATE_SKIPPED
        if self.result == CANCELLED and self.is_seen:
            return causes.GATE_PASSES_TIMEOUT
        is_plain = self.is_seen and self.lost == self.job.id
        return causes.GATE_PASSES_FAILURE if is_plain else causes.GATE_PASSES_SKIP


def at(job: Job, text: str) -> Location:
    """The line of one of its texts, or its own if it lacks that one."""
    return Location(job.span.file, getattr(text, "line", 0) if text else job.span.line)


def _deciding_line(gate: Job) -> Location:
    for step in gate.steps:
        if READS_RESULTS.search(step.condition):
            return at(gate, step.condition)
    reading = (step for step in gate.steps if any(map(READS_RESULTS.search, step.texts())))
    return next(reading, gate).span.location


def _story(gate: Job, slip: Slip) -> str:
    event = "times out" if slip.result == CANCELLED else "fails"
    text = f"If `{slip.job.id}` {event}, "
    if slip.lost != slip.job.id:
        text += f"`{slip.lost}` does not run, "
    if slip.gate_result == SKIPPED:
        return (
            f"{text}`{gate.id}` is skipped, and GitHub counts a skipped required check as passed."
        )
    if slip.lost != slip.job.id:
        return f"{text}and `{gate.id}` is green."
    if not slip.is_seen:
        return f"{text}the jobs that need it are skipped, and `{gate.id}` is green."
    if slip.result == CANCELLED:
        return f"{text}its result is `cancelled`, and `{gate.id}` is green."
    return f"{text}`{gate.id}` is still green."


def of_a_hidden_job(job: Job, why_it_matters: str) -> Finding:
    why = (
        f"If `{job.id}` fails, its own check is red, but its `continue-on-error` keeps the run and "
        f"every gate green. {why_it_matters}"
    )
    where = at(job, job.continue_on_error)
    return of_a_job(job.id, where, causes.CANNOT_FAIL, why)._replace(advice=_NOT_HIDDEN)


def of_slips(gate: Job, slips: Sequence[Slip]) -> Iterator[Finding]:
    """One for each cause. Where a gate is skipped, its steps are not the fault."""
    counts_on_it = f"If `{gate.id}` is your required check, the change can be merged."
    yield from (of_a_hidden_job(slip.job, counts_on_it) for slip in slips if slip.is_hidden)
    first: dict[Cause, Slip] = {}
    for slip in sorted(slips, key=lambda each: each.lost != each.job.id):
        if not slip.is_hidden:
            first.setdefault(slip.cause, slip)
    if causes.GATE_SKIPPED in first:
        first = {causes.GATE_SKIPPED: first[causes.GATE_SKIPPED]}
    for cause in sorted(first, key=causes.OF_WORKFLOWS.index):
        slip = first[cause]
        where = at(gate, gate.condition) if slip.gate_result == SKIPPED else _deciding_line(gate)
        if cause is causes.GATE_PASSES_SKIP and not slip.is_seen:
            where = at(gate, gate.needs[0])
        unseen = tuple(each.job.id for each in slips if not each.is_seen)
        why = f"{_story(gate, slip)} {_IF_REQUIRED}"
        yield of_a_job(gate.id, where, cause, why)._replace(missing=unseen)


def of_a_job_left_out(gate: Job, job: Job) -> Finding:
    why = f"`{gate.id}` does not need `{job.id}`, so it is green when that fails. {_IF_REQUIRED}"
    where = at(gate, gate.needs[0])
    return of_a_job(gate.id, where, causes.GATE_LEAVES_OUT, why, job.id)._replace(missing=(job.id,))
