"""The jobs and steps that can never run. A value that we cannot know may be anything."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from unearned.checks.ci.github import contexts
from unearned.checks.ci.github.contexts import CALL, MERGE_QUEUE, PULL_REQUEST, PUSH, Runner
from unearned.checks.ci.github.expressions.values import Partial, Unknown, Value
from unearned.checks.ci.github.legs import Leg, words_in
from unearned.checks.ci.github.matrix import MatrixError, rows_of
from unearned.checks.ci.github.play.endings import Ending, ending_of
from unearned.checks.ci.github.play.jobs import (
    CANCELLED,
    FAILURE,
    SKIPPED,
    SUCCESS,
    in_order,
    unknown_outputs,
)
from unearned.checks.ci.github.play.steps import Stage
from unearned.checks.ci.model import Job, Step, Workflow
from unearned.checks.tasks.nodes import texts_at
from unearned.errors import UnearnedError

_HAVE_NO_PULL_REQUEST = (PUSH, MERGE_QUEUE, "schedule", "workflow_dispatch")
_MAY_BE_ANYTHING = ("runner", "strategy", "matrix", "secrets")
_HAVE_INPUTS = (CALL, "workflow_dispatch")
_SYSTEMS = {"ubuntu": "Linux", "windows": "Windows", "macos": "macOS"}
_ASKS_FOR_THE_STATUS = re.compile(r"(?i)\b(success|failure|cancelled|always)\s*\(")
_MOST_BRANCHES = 10
_MOST_STEPS_WALKED = 20_000  # in one job. Beyond that, its steps are taken to run


class Reach(NamedTuple):
    # For each job that never runs, the one whose `if` is the cause: itself, or one that it needs.
    dead_jobs: Mapping[str, Job] = {}
    dead_steps: Mapping[str, Sequence[Step]] = {}  # of the other jobs

    def never_runs(self, job_id: str, step: Step | None = None) -> bool:
        return job_id in self.dead_jobs or step in self.dead_steps.get(job_id, ())


def _refs(workflow: Workflow, event: str) -> list[dict[str, Value]]:
    filters = workflow.filters(event)
    if event == PULL_REQUEST and "types" not in filters:
        return [{"ref": contexts.PULL_REF}]  # once it is closed, its ref may be the base branch
    if event != PUSH:
        return [{}]
    branches = texts_at(filters, "branches")
    are_names = all(re.fullmatch(r"[\w./-]+", branch) for branch in branches)
    if not are_names or len(branches) > _MOST_BRANCHES or {"tags", "tags-ignore"} & set(filters):
        return [{}]
    return [{"ref": f"refs/heads/{name}", "ref_name": str(name)} for name in branches] or [{}]


def _triggers(workflow: Workflow) -> Iterator[tuple[str, dict[str, Value]]]:
    """Each event, with the contexts that hold whenever it sets the workflow off."""
    for event in workflow.triggers or [CALL]:
        known: dict[str, Value] = {} if event == CALL else {"event_name": str(event)}
        if event in _HAVE_NO_PULL_REQUEST:
            own = Partial(Unknown("github.event"), {"pull_request": None})
            known |= {"event": own, "base_ref": "", "head_ref": ""}
        for refs in _refs(workflow, event):
            supposed: dict[str, Value] = {name: Unknown(name) for name in _MAY_BE_ANYTHING}
            supposed["github"] = Partial(Unknown("github"), known | refs)
            supposed["inputs"] = Unknown("inputs") if event in _HAVE_INPUTS else None
            yield event, supposed


def _needs(job: Job, jobs: Mapping[str, Job], dead: Mapping[str, Job], result: Value) -> Value:
    return {
        name: {"result": SKIPPED, "outputs": {}}
        if name in dead
        else {"result": result, "outputs": unknown_outputs(jobs[name])}
        for name in job.needs
    }


def _may_run(leg: Leg, statuses: Sequence[str], needs: Mapping[str, Value], root: str) -> bool:
    for status in statuses:
        own = leg._replace(status=status).supposing(needs=needs[status])
        if own.templates(Runner(root)).holds(leg.job.condition) is not False:
            return True
    return False


def _on_one_trigger(legs: Sequence[Leg], root: str) -> tuple[dict[str, Job], list[Leg]]:
    """The jobs that never run, and a leg for each of the others."""
    jobs = {leg.job.id: leg.job for leg in legs}
    dead: dict[str, Job] = {}
    skipped_above: dict[str, Job] = {}  # `success()` looks at all the ancestors of a job
    alive = []
    for leg in legs:
        job, anyhow = leg.job, _needs(leg.job, jobs, dead, Unknown("result"))
        above = (dead.get(name) or skipped_above.get(name) for name in job.needs)
        cause = next(filter(None, above), None)
        needs = {SUCCESS: _needs(job, jobs, dead, SUCCESS)}
        needs |= dict.fromkeys((FAILURE, CANCELLED, SKIPPED), anyhow)
        statuses = list(needs)[1:] if cause else list(needs)
        if _may_run(leg, statuses, needs, root) if job.condition else not cause:
            alive.append(leg.supposing(needs=anyhow))
            skipped_above |= {job.id: cause} if cause else {}
        else:
            dead[job.id] = cause if cause and _may_run(leg, [SUCCESS], needs, root) else job
    return dead, alive


def _rows(leg: Leg, root: str) -> Iterator[Leg]:
    job, templates = leg.job, leg.templates(Runner(root))
    for row in rows_of(None if job.matrix is None else templates.value(job.matrix)):
        # Rows that only GitHub can add may have any values.
        matrix = Unknown("matrix") if isinstance(row, Partial) else row
        labels = words_in(templates.with_contexts(matrix=matrix).value(list(job.machine)))
        system = _SYSTEMS.get(labels.lower().partition("-")[0])
        runner = Partial(Unknown("runner"), {"os": system} if system else {})
        yield leg.supposing(matrix=matrix, runner=runner)


def _steps_that_may_run(leg: Leg, stage: Stage) -> Iterator[int]:
    walk = stage.walk(leg)
    for task in walk.tasks():
        condition = leg.job.steps[task.key[0]].condition
        is_asked = leg.status == SUCCESS or _ASKS_FOR_THE_STATUS.search(condition)
        if is_asked and task.false_condition is not condition:
            yield task.key[0]
        if not task.false_condition:
            stage.note(walk, task, Ending(None, (ending_of(task) or Ending(None)).job_files))


def _dead_steps(legs: Sequence[Leg], stage: Stage) -> list[Step]:
    """The legs are of one job, one for each trigger."""
    steps = legs[0].job.steps
    dead, walked = {at for at, step in enumerate(steps) if step.condition.strip()}, 0
    statuses = (SUCCESS, FAILURE, CANCELLED)
    rows = (r._replace(status=s) for s in statuses for leg in legs for r in _rows(leg, stage.root))
    try:
        while dead and (row := next(rows, None)):
            dead.difference_update(_steps_that_may_run(row, stage))
            walked += len(steps)
            if walked > _MOST_STEPS_WALKED:
                return []
    except (UnearnedError, MatrixError):  # the audit of that job names the mistake
        return []
    return [steps[at] for at in sorted(dead)]


def _reach(workflow: Workflow, stage: Stage) -> Reach:
    jobs = in_order(workflow)
    causes: dict[str, Job] = {}
    alive: dict[str, list[Leg]] = {}
    for event, supposed in _triggers(workflow):
        legs = [Leg(workflow, job, event, supposed=supposed) for job in jobs]
        dead, others = _on_one_trigger(legs, stage.root)
        causes = dead | causes
        for leg in others:
            alive.setdefault(leg.job.id, []).append(leg)
    steps = {name: _dead_steps(legs, stage) for name, legs in alive.items()}
    # Through an alias, two jobs may have one step, which is meant for only one of them.
    running = [s for job in jobs if job.id in alive for s in job.steps if s not in steps[job.id]]
    return Reach(
        dead_jobs={name: cause for name, cause in causes.items() if name not in alive},
        dead_steps={name: [s for s in own if s not in running] for name, own in steps.items()},
    )


def reach_of(workflow: Workflow, stage: Stage) -> Reach:
    """In a workflow whose `needs` are wrong, nothing is said to never run."""
    try:
        return _reach(workflow, stage)
    except UnearnedError:
        return Reach()
