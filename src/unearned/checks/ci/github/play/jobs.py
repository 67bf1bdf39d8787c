"""Which jobs of a workflow run, and how each ends, if one of them fails or times out."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from unearned.checks.ci.github.contexts import CALL, Runner
from unearned.checks.ci.github.expressions.values import Abridged, Partial, Unknown, Value
from unearned.checks.ci.github.legs import Leg
from unearned.checks.ci.model import Job, Workflow
from unearned.errors import UnearnedError
from unearned.system.yaml_subset import Invalid

SUCCESS, SKIPPED, CANCELLED, FAILURE = "success", "skipped", "cancelled", "failure"
UNKNOWN = "unknown"  # it ran, and could not be played
_FROM_THE_BEST = (SUCCESS, SKIPPED, CANCELLED, FAILURE)
_COMPARED_OUTPUT = re.compile(r"(?i)needs\.([\w-]+)\.outputs\.([\w-]+)\s*([=!])=\s*'([^']*)'")
_OUTPUT = re.compile(r"(?i)(needs|steps)\.[\w-]+\.outputs")
_DEPENDS_ON_HOW_OTHERS_ENDED = re.compile(r"(?i)needs\b[^\n]*\bresult|download-artifact")


class Mishap(NamedTuple):
    """With no job, the run is healthy. The last two fields are rules that GitHub leaves open."""

    job: str = ""
    result: str = FAILURE  # a job that times out is cancelled
    status_after_timeout: str = SKIPPED  # the status function that is then true, if any
    is_passed_on: bool = False  # a job that goes on with the results or files of that one fails


class Ended(NamedTuple):
    result: str  # as `needs` gives it
    outputs: Value = None
    status: str = SUCCESS  # the worst of it and all its ancestors
    is_in_doubt: bool = False  # only GitHub knows whether it runs. It is taken to


Run = Mapping[str, Ended]  # by the id of each job
# Plays the steps of a job, or gives `None` for one that is simply taken to succeed.
StepPlayer = Callable[[Leg], Ended | None]


def in_order(workflow: Workflow) -> list[Job]:
    """Each job after those that it needs, which are named as their own ids are spelled."""
    ids = {job.id.lower(): job.id for job in workflow.jobs}
    jobs = {}
    for job in workflow.jobs:
        for name in (name for name in job.needs if name.lower() not in ids):
            reason = f"the job {job.id} needs {name}, and there is no such job. Check the spelling"
            raise Invalid(job.span.file, getattr(name, "line", job.span.line), reason)
        jobs[job.id] = job._replace(needs=[ids[name.lower()] for name in job.needs])
    try:
        order = TopologicalSorter({job.id: job.needs for job in jobs.values()}).static_order()
        return [jobs[name] for name in order]
    except CycleError as error:
        first, names = jobs[error.args[1][0]].span, ", ".join(error.args[1][1:])
        reason = f"the jobs {names} need each other. Remove one from its `needs`"
        raise Invalid(first.file, first.line, reason) from None


def ancestors(jobs: Iterable[Job]) -> dict[str, set[str]]:
    """The jobs are in order."""
    found: dict[str, set[str]] = {}
    for job in jobs:
        found[job.id] = set(job.needs).union(*(found[name] for name in job.needs))
    return found


def unknown_outputs(job: Job) -> dict[str, Value]:
    """One that the job does not declare is empty, unless the job is another workflow."""
    rest = Unknown(f"needs.{job.id}.outputs")
    return Partial(rest, {}) if job.uses else {name: rest.part(name) for name in job.outputs}


def _outputs_that_run_jobs(jobs: Iterable[Job]) -> dict[str, dict[str, Value]]:
    """A job that waits for `changed == 'true'` is played in a run in which that is so."""
    outputs = {job.id.lower(): unknown_outputs(job) for job in jobs}
    compared = (found for job in jobs for found in _COMPARED_OUTPUT.findall(job.condition))
    for job, name, operator, text in reversed(list(compared)):
        own = outputs.get(job.lower(), {})
        if name in own or isinstance(own, Partial):
            own[name] = text if operator == "=" else "false" if text == "true" else "true"
    return outputs


def _abridged(job_id: str, outputs: Value) -> Value:
    """So that `toJSON(needs)` can be had, though a job has outputs that only GitHub knows."""
    if not isinstance(outputs, dict):
        return outputs
    known: dict[str, Value] = {k: v for k, v in outputs.items() if not isinstance(v, Unknown)}
    is_whole = len(known) == len(outputs) and not isinstance(outputs, Partial)
    return outputs if is_whole else Abridged(Unknown(f"needs.{job_id}.outputs"), known)


def _digs_for_outputs(job: Job) -> bool:
    """A script of it reads them out of `toJSON(needs)`."""
    return any(re.search(r"(?<![\w-])outputs\b", _OUTPUT.sub("", step.run)) for step in job.steps)


def _depends_on_others(job: Job) -> bool:
    texts = [*job.texts(), *job.inputs.values(), *(step.uses for step in job.steps)]
    return bool(job.needs) and any(map(_DEPENDS_ON_HOW_OTHERS_ENDED.search, texts))


def ways_of(job: Job, result: str) -> Iterator[Mishap]:
    """Each reading of the open rules. An accusation must hold in all of them."""
    results = [result]
    cancels_other_legs = job.matrix is not None and job.continue_on_error.lower() != "true"
    if result == FAILURE and cancels_other_legs:
        results.append(CANCELLED)
    for each in results:
        for status in (SKIPPED, CANCELLED, FAILURE) if each == CANCELLED else (SKIPPED,):
            for is_passed_on in (False, True):
                yield Mishap(job.id, each, status, is_passed_on)


class Play:
    """Of one workflow on one event. A mistake in it raises `UnearnedError`."""

    def __init__(
        self, workflow: Workflow, event: str, root: str, play_steps: StepPlayer = lambda _: None
    ) -> None:
        self._workflow, self._event, self._play_steps = workflow, event, play_steps
        self._runner = Runner(root)
        self.jobs = in_order(workflow)
        self._outputs = _outputs_that_run_jobs(self.jobs)
        self._may_pass_on = {job.id for job in self.jobs if _depends_on_others(job)}
        self._reads_outputs = {job.id for job in self.jobs if _digs_for_outputs(job)}
        self.healthy: dict[str, Ended] = {}
        for job in self.jobs:
            self.healthy[job.id] = self._ended(job, self.healthy, Mishap())

    def _leg(self, job: Job, run: Run) -> Leg:
        needs: dict[str, Value] = {}
        for name in job.needs:
            result, outputs, *_ = run[name]
            known = Unknown(f"needs.{name}.result") if result == UNKNOWN else result
            given = outputs if job.id in self._reads_outputs else _abridged(name, outputs)
            needs[name] = {"result": known, "outputs": given}
        inputs = Unknown("inputs") if CALL in self._workflow.triggers else None
        row = None if job.matrix is None else Unknown("matrix")
        return Leg(self._workflow, job, self._event, inputs, row=row, supposed={"needs": needs})

    def _own_ending(self, leg: Leg, status: str, mishap: Mishap) -> Ended:
        job = leg.job
        if job.id == mishap.job:
            return Ended(mishap.result, {})
        if played := self._play_steps(leg):
            return played
        if mishap.is_passed_on and status != SUCCESS and job.id in self._may_pass_on:
            return Ended(FAILURE, {})
        return Ended(SUCCESS, self._outputs[job.id.lower()])

    def _ended(self, job: Job, run: Run, mishap: Mishap) -> Ended:
        status = max((run[n].status for n in job.needs), key=_FROM_THE_BEST.index, default=SUCCESS)
        if status != SUCCESS and not job.condition:
            return Ended(SKIPPED, {}, status)
        leg = self._leg(job, run)
        seen = mishap.status_after_timeout if status == CANCELLED else status
        holds: bool | None = True
        try:
            if job.condition:
                holds = leg._replace(status=seen).templates(self._runner).holds(job.condition)
        except UnearnedError:  # such as `fromJSON` of an output that a failed job never gave
            if not mishap.job:
                raise
            return Ended(FAILURE, {}, FAILURE)
        ended = Ended(SKIPPED, {}) if holds is False else self._own_ending(leg, status, mishap)
        if ended.result == FAILURE and leg.may_fail(self._runner):
            ended = ended._replace(result=SUCCESS)
        own = SUCCESS if ended.result == UNKNOWN else ended.result
        is_in_doubt = holds is None or any(run[name].is_in_doubt for name in job.needs)
        worst = max(status, own, key=_FROM_THE_BEST.index)
        return ended._replace(status=worst, is_in_doubt=is_in_doubt)

    def run_with(self, mishap: Mishap) -> Run:
        """Only the jobs that it reaches are decided again."""
        run, changed = dict(self.healthy), set[str]()
        for job in self.jobs:
            if job.id == mishap.job or not changed.isdisjoint(job.needs):
                run[job.id] = self._ended(job, run, mishap)
                changed.add(job.id)
        return run
