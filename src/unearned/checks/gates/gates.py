"""Lets each job that a gate sums up fail, and time out, and sees whether the gate turns red."""

import re
from collections.abc import Iterator, Mapping
from itertools import chain

from unearned.checks.ci.github.intent import may_fail_by_name
from unearned.checks.ci.github.legs import Leg
from unearned.checks.ci.github.play.endings import Ending, not_known
from unearned.checks.ci.github.play.jobs import (
    CANCELLED,
    FAILURE,
    SKIPPED,
    SUCCESS,
    UNKNOWN,
    Ended,
    Mishap,
    Play,
    Run,
    ancestors,
    ways_of,
)
from unearned.checks.ci.github.play.reach import reach_of
from unearned.checks.ci.github.play.steps import play_job
from unearned.checks.ci.github.summing_up import READS_RESULTS
from unearned.checks.ci.model import Job, Workflow
from unearned.checks.gates.parts import Parts, always_continues
from unearned.checks.gates.stories import Slip
from unearned.checks.model.verdicts import Verdict

_MOST_FORGOTTEN = 3  # or half as many jobs as the gate sums up, if that is more


def is_allowed_to_fail(job: Job, gate: Job) -> bool:
    """On purpose."""
    allowed = " ".join(step.inputs.get("allowed-failures", "") for step in gate.steps)
    if job.id in re.findall(r"[\w-]+", allowed):
        return True
    return may_fail_by_name(job)


class GatePlay:
    """The gates of one workflow, on one event."""

    def __init__(
        self, workflow: Workflow, gates: Mapping[str, Job], event: str, parts: Parts
    ) -> None:
        self._workflow, self._gates, self._parts = workflow, gates, parts
        self.not_played: dict[str, Ending] = {}  # of a gate, the first that is not known
        self.play = Play(workflow, event, parts.stage.root, self._play_gate)
        for name in (name for name in gates if self.play.healthy[name].result == FAILURE):
            why = "it is red here even when every job succeeds"
            self.not_played[name] = not_known(why, Verdict.NO_SCORE)
        self._jobs = {job.id: job for job in self.play.jobs}
        self._above = ancestors(self.play.jobs)
        self._idle = {j.id for j in self.play.jobs if parts.only_reports(workflow, j)} | set(gates)
        others = (job for job in self.play.jobs if job.id not in self._idle)
        self._needed_by_others = {name for job in others for name in job.needs}

    def _play_gate(self, leg: Leg) -> Ended | None:
        if leg.job.id not in self._gates:
            return None
        ending, outputs = play_job(leg, self._parts.stage)
        if ending.passed is None:
            self.not_played.setdefault(leg.job.id, ending)
        return Ended({True: SUCCESS, False: FAILURE, None: UNKNOWN}[ending.passed], outputs)

    def _is_check(self, name: str) -> bool:
        """A job that only gates need has no other use, whatever it runs."""
        job = self._jobs[name]
        if name in self._idle:
            return False
        return name not in self._needed_by_others or bool(self._parts.checks(self._workflow, job))

    def _runs(self, name: str) -> bool:
        return self.play.healthy[name].result != SKIPPED

    def is_relayed(self, gate: Job) -> bool:
        """Another gate sums it up, and is the one to judge."""
        return any(gate.id in self._above[other] for other in self._gates)

    def _twins(self, gate: Job) -> list[str]:
        """The gate, and those that turn red in its place: under its name, or only on a failure."""
        return [
            other.id
            for other in self._gates.values()
            if (other.name or other.id) == (gate.name or gate.id) or not self._runs(other.id)
        ]

    def _named_jobs(self, gate: Job) -> set[str]:
        """Those that the gate, or another job, may treat in a way of their own."""
        texts: list[str] = [gate.condition, *gate.texts(), *gate.inputs.values()]
        for task in self._parts.tasks(self._workflow, gate):
            texts.append(self._parts.stage.scripts_of(task))
        texts += (name for job in self.play.jobs if job.id != gate.id for name in job.needs)
        return set(re.findall(r"[\w-]+", " ".join(texts).lower()))

    def _to_break(self, gate: Job) -> list[Job]:
        """Of jobs that the gate cannot tell apart, two stand for all."""
        named, above = self._named_jobs(gate), self._above[gate.id] - self._gates.keys()
        alike: dict[object, list[str]] = {}
        needs = dict.fromkeys(self._jobs[gate.id].needs)
        for name in needs | dict.fromkeys(self._jobs):
            job = self._jobs[name]
            if name not in above or not self._runs(name) or is_allowed_to_fail(job, gate):
                continue
            kind = self._is_check(name), job.continue_on_error, job.matrix is None
            alike.setdefault(name if name.lower() in named else kind, []).append(name)
        ends = ((own[0], own[-1]) for own in alike.values())  # a loop may lose either
        return [self._jobs[name] for name in dict.fromkeys(chain.from_iterable(ends))]

    def _check_that_is_lost(self, gate: Job, job: Job, run: Run) -> str:
        """The job itself, or a check that it keeps from running."""
        above = (name for name in self._jobs if name in self._above[gate.id])
        skipped = (name for name in above if self._runs(name) and run[name].result == SKIPPED)
        needed = (name for name in skipped if not is_allowed_to_fail(self._jobs[name], gate))
        is_seen = job.id in self._jobs[gate.id].needs
        names = chain([job.id], needed) if is_seen else chain(needed, [job.id])
        return next(filter(self._is_check, names), "")

    def _run_that_passes(self, gate: Job, job: Job, result: str) -> Run | None:
        """One in which the gate is green or skipped, if that is so in each reading of the rules."""
        twins, runs = self._twins(gate), []
        for mishap in ways_of(job, result):
            runs.append(self.play.run_with(mishap))
            if any(runs[-1][name].result in (FAILURE, UNKNOWN) for name in twins):
                return None
        return runs[0]

    def takes_part(self, gate: Job) -> bool:
        """On this event it runs, or it waits for a failure to turn red on."""
        if self._runs(gate.id):
            return True
        reads = READS_RESULTS.search(gate.condition)
        is_meant_to_be_red = reads and self._parts.can_be_red(self._workflow, gate)
        if is_meant_to_be_red and reach_of(self._workflow, self._parts.stage).never_runs(gate.id):
            return True  # its `if` lacks `always()`
        return not self.results_of(gate).isdisjoint((FAILURE, UNKNOWN))

    def results_of(self, gate: Job) -> set[str]:
        """When each job that it sums up fails."""
        return {self.play.run_with(Mishap(job.id))[gate.id].result for job in self._to_break(gate)}

    def slips(self, gate: Job) -> Iterator[Slip]:
        if self.play.healthy[gate.id].result == FAILURE:
            return
        for job in self._to_break(gate):
            for result in (FAILURE, CANCELLED):
                run = self._run_that_passes(gate, job, result)
                if run and (lost := self._check_that_is_lost(gate, job, run)):
                    is_seen = job.id in self._jobs[gate.id].needs
                    is_hidden = run[job.id].result == SUCCESS
                    yield Slip(job, result, lost, run[gate.id].result, is_seen, is_hidden)
                    break

    def _should_be_needed(self, gate: Job, job: Job) -> bool:
        if not self._runs(job.id):
            return False
        if is_allowed_to_fail(job, gate) or always_continues(job):
            return False
        checks = self._parts.checks(self._workflow, job)
        return any(not task.is_hidden for task in checks)

    def left_out(self, gate: Job) -> list[Job]:
        """A gate that leaves out much of its workflow has chosen what is required."""
        covered = set(self._gates).union(*(self._above[name] for name in self._gates))
        jobs = [
            job
            for job in self.play.jobs
            if job.id not in covered
            and self._above[job.id].isdisjoint(self._gates)
            and self._should_be_needed(gate, job)
        ]
        is_a_choice = len(jobs) > max(_MOST_FORGOTTEN, len(self._above[gate.id]) // 2)
        return [] if is_a_choice else [j for j in jobs if not self.play.healthy[j.id].is_in_doubt]
