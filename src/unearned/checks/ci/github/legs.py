"""Each way in which a workflow's jobs run: on an event, with a row of the matrix, from a caller."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from unearned.checks.ci.github import contexts
from unearned.checks.ci.github.contexts import (
    CALL,
    MERGE_QUEUE,
    PULL_REQUEST,
    PUSH,
    TAG,
    TARGET,
    Runner,
)
from unearned.checks.ci.github.expressions.evaluation import Scope
from unearned.checks.ci.github.expressions.templates import Templates
from unearned.checks.ci.github.expressions.values import (
    Partial,
    Unknown,
    Value,
    as_text,
    truth_of,
    unknowns_in,
)
from unearned.checks.ci.github.matrix import MatrixError, Row, rows_of
from unearned.checks.ci.model import OF_THIS_REPOSITORY, Job, JobKey, Pipeline, Workflow
from unearned.checks.model.location import Location
from unearned.checks.tasks.nodes import mapping_at, text_at
from unearned.errors import UnearnedError

MAX_NESTING = 10  # of reusable workflows, and of composite actions
MAX_LEGS = 2000  # of one job, with those of the workflows that it calls
_WITH_NO_DEFAULT: dict[str, Value] = {"boolean": False, "number": 0.0}
_OTHER_SYSTEMS = {
    "Windows": re.compile(r"(?i)windows|\bwin\b"),
    "macOS": re.compile(r"(?i)macos|\bosx\b"),
}


class Leg(NamedTuple):
    workflow: Workflow
    job: Job
    event: str
    inputs: Value = None
    callers: tuple[str, ...] = ()  # the ids of the jobs that led to its workflow
    calls: tuple[JobKey, ...] = ()  # those jobs, with their files
    row: Value = None
    rows: tuple[Row, ...] = ()  # of its callers, and its own
    machine: str = ""
    false_condition: str = ""  # the `if` of it or of a caller that keeps it from running
    supposed: Mapping[str, Value] = {}  # in a play, contexts in place of a healthy run's
    status: str = "success"  # what the status functions see
    outputs: Mapping[str, Value] = {}  # of the jobs that have been run for it, by `Leg.output_key`

    @property
    def job_name(self) -> str:
        return "/".join((*self.callers, self.job.id))

    @property
    def place(self) -> object:
        """It stays the same when the workflow is edited."""
        return self.job.key, self.job_name, self.event, repr(self.values)

    @property
    def has_unknown_rows(self) -> bool:
        """Its matrix is made as the workflow runs."""
        return any(unknowns_in(list(self.rows)))

    @property
    def system(self) -> str:
        fitting = (name for name, pattern in _OTHER_SYSTEMS.items() if pattern.search(self.machine))
        return next(fitting, "Linux")

    @property
    def is_linux(self) -> bool:
        return self.system == "Linux"

    @property
    def values(self) -> dict[str, str]:
        """Those of its matrix that can be shown."""
        pairs = (pair for row in self.rows for pair in row.items())
        return {k: as_text(v) for k, v in pairs if not isinstance(v, Unknown | dict | list)}

    def output_key(self, job_id: str) -> str:
        """For a job of its own workflow."""
        return "/".join((*self.callers, job_id)).lower()

    def supposing(self, **contexts: Value) -> "Leg":
        return self._replace(supposed={**self.supposed, **contexts})

    def templates(self, runner: Runner) -> Templates:
        needs: dict[str, Value] = {}
        for name in () if "needs" in self.supposed else self.job.needs:
            pending = Unknown(f"needs.{name}.outputs", is_pending=not runner.is_real)
            outputs = self.outputs.get(self.output_key(name), pending)
            needs[name] = {"result": "success", "outputs": outputs}
        known: dict[str, Value] = {
            "github": contexts.github_context(self.event, self.job.id, runner),
            "runner": contexts.runner_context(runner, self.system),
            "job": Partial(Unknown("job"), {"status": self.status}),
            "strategy": Partial(Unknown("strategy"), {"job-index": 0.0}),
            "inputs": self.inputs,
            "matrix": self.row,
            "needs": needs,
            "vars": Unknown("vars"),
            "secrets": contexts.SECRETS,
        }
        return Templates(self.job.span.file, Scope({**known, **self.supposed}, self.status))

    def may_fail(self, runner: Runner) -> bool:
        """Its job's `continue-on-error` is surely true, so other jobs see no failure."""
        setting = self.job.continue_on_error
        return bool(setting) and bool(truth_of(self.templates(runner).value(setting)))


def any_leg(workflow: Workflow, job: Job) -> Leg:
    """One that stands for all: its event, its inputs and its row may be anything."""
    names = ("github", "runner", "strategy", "inputs", "matrix", "needs", "secrets")
    return Leg(workflow, job, PULL_REQUEST, supposed={name: Unknown(name) for name in names})


class Unplayed(NamedTuple):
    """A job whose steps cannot be had."""

    name: str
    location: Location
    reason: str
    caller: Leg | None = None  # if they are in another repository, and not just unreadable


class _Elsewhere(UnearnedError):
    pass


def events_of(workflow: Workflow) -> list[str]:
    """A pull request, a merge queue and a push, or else its own first trigger."""
    request = PULL_REQUEST if PULL_REQUEST in workflow.triggers else TARGET
    events = [event for event in (request, MERGE_QUEUE, PUSH) if event in workflow.triggers]
    kinds = {key.partition("-")[0] for key in workflow.filters(PUSH)}
    if "tags" in kinds and "branches" not in kinds:
        events[-1] = TAG
    return events or [str(next(iter(workflow.triggers), PULL_REQUEST))]


def _default_inputs(workflow: Workflow, event: str, templates: Templates) -> dict[str, Value]:
    declared = mapping_at(workflow.filters(event), "inputs")
    inputs: dict[str, Value] = {}
    for name in declared:
        settings = mapping_at(declared, name)
        if "default" in settings:
            inputs[name] = templates._replace(file=workflow.span.file).value(settings["default"])
        elif settings.get("required") == "true":
            inputs[name] = Unknown(f"inputs.{name}")
        else:
            inputs[name] = _WITH_NO_DEFAULT.get(text_at(settings, "type"), "")
    return inputs


def words_in(labels: Value) -> str:
    if isinstance(labels, list):
        return " ".join(map(words_in, labels))
    return "" if isinstance(labels, Unknown) else as_text(labels)


def called_file(job: Job, root: str) -> str | None:
    is_ours = job.uses.startswith(OF_THIS_REPOSITORY)
    return os.path.normpath(os.path.join(root, job.uses[2:])) if is_ours else None


class _Expansion:
    """Of one job of a workflow that an event sets off."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._root, self._runner = pipeline.root, Runner(os.path.realpath(pipeline.root))
        self._by_file = {os.path.normpath(each.span.file): each for each in pipeline.workflows}
        self.count = 0

    def _rows(self, leg: Leg) -> Iterator[Leg]:
        job, templates = leg.job, leg.templates(self._runner)
        # What it waits for may be a filter on changed files, which is taken to be true.
        holds = leg._replace(outputs={}).templates(self._runner).holds(job.condition)
        if holds is False and not leg.false_condition:
            leg = leg._replace(false_condition=job.condition)
        line = getattr(job.matrix, "line", job.span.line)
        try:
            rows = rows_of(None if job.matrix is None else templates.value(job.matrix, line))
        except MatrixError as error:
            raise UnearnedError(f"{job.span.file}, line {line}: the matrix {error}") from None
        for row in rows:
            labels = templates.with_contexts(matrix=row).value(list(job.machine))
            yield leg._replace(row=row, rows=(*leg.rows, row), machine=words_in(labels))

    def _callee(self, job: Job, files: Sequence[str]) -> Workflow:
        where, file = f"{job.span.file}, line {job.span.line}", called_file(job, self._root)
        if file is None:
            raise _Elsewhere(
                f"it calls {job.uses}, a workflow of another repository. Audit it in that one"
            )
        if file in files:
            raise UnearnedError(f"{where}: the workflow {job.uses} calls itself. Remove that call")
        if len(files) >= MAX_NESTING:
            raise UnearnedError(
                f"{where}: workflows are nested over {MAX_NESTING} deep. Merge some"
            )
        if file not in self._by_file:
            raise UnearnedError(f"{where}: {job.uses} is no workflow that could be read. Mend it")
        return self._by_file[file]

    def _calls(self, leg: Leg, files: Sequence[str]) -> Iterator[Leg | Unplayed]:
        callee, templates = self._callee(leg.job, files), leg.templates(self._runner)
        inputs = _default_inputs(callee, CALL, templates)
        inputs |= {name: templates.value(text) for name, text in leg.job.inputs.items()}
        callers = (*leg.callers, leg.job.id)
        for job in callee.jobs:
            inner = leg._replace(workflow=callee, job=job, inputs=inputs, callers=callers)
            yield from self.legs(inner._replace(calls=(*leg.calls, leg.job.key)), files)

    def legs(self, start: Leg, files: Sequence[str] = ()) -> Iterator[Leg | Unplayed]:
        files = (*files, os.path.normpath(start.workflow.span.file))
        self.count += 1
        try:
            if start.job.problem:
                raise UnearnedError(start.job.problem)
            if not start.callers:
                templates = start.templates(self._runner)
                inputs = _default_inputs(start.workflow, start.event, templates)
                start = start._replace(inputs=inputs)
            for leg in self._rows(start) if self.count <= MAX_LEGS else ():
                self.count += 1
                if self.count <= MAX_LEGS:
                    yield from self._calls(leg, files) if leg.job.uses else [leg]
        except UnearnedError as error:
            caller = start if isinstance(error, _Elsewhere) else None
            yield Unplayed(start.job_name, start.job.span.location, str(error), caller)


def legs_of(
    pipeline: Pipeline, workflow: Workflow, job: Job, outputs: Mapping[str, Value] = {}
) -> list[Leg | Unplayed]:
    expansion = _Expansion(pipeline)
    starts = (Leg(workflow, job, event, outputs=outputs) for event in events_of(workflow))
    found = [each for start in starts for each in expansion.legs(start)]
    if expansion.count <= MAX_LEGS:
        return found
    reason = (
        f"{job.span.file}, line {job.span.line}: with the workflows that it calls, the job has "
        f"over {MAX_LEGS:,} legs. Make its matrices smaller"
    )
    return [Unplayed(job.id, job.span.location, reason)]


def started_workflows(pipeline: Pipeline) -> Iterator[Workflow]:
    """Those of a pull request come first. One that is only called comes with its caller."""
    jobs = (job for workflow in pipeline.workflows for job in workflow.jobs)
    calls = ((os.path.normpath(job.span.file), called_file(job, pipeline.root)) for job in jobs)
    called = {callee for caller, callee in calls if callee != caller}
    order = {PULL_REQUEST: 0, TARGET: 0, MERGE_QUEUE: 0, PUSH: 1}
    for workflow in sorted(pipeline.workflows, key=lambda each: order.get(events_of(each)[0], 2)):
        if events_of(workflow)[0] in order or os.path.normpath(workflow.span.file) not in called:
            yield workflow


def legs_by_job(pipeline: Pipeline, workflow: Workflow) -> Iterator[list[Leg] | Unplayed]:
    for job in workflow.jobs:
        by_job: dict[str, list[Leg]] = {}
        unplayed: dict[tuple[str, str], Unplayed] = {}
        for each in legs_of(pipeline, workflow, job):
            if isinstance(each, Leg):
                by_job.setdefault(each.job_name, []).append(each)
            else:
                unplayed.setdefault((each.name, each.reason), each)
        yield from unplayed.values()
        yield from by_job.values()
