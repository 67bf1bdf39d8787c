"""Plays each workflow of a repository, and gathers what is wrong with its logic."""

import os
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import islice

from unearned.checks.ci.github.contexts import GUARDING, MERGE_QUEUE, PULL_REQUEST, PUSH
from unearned.checks.ci.github.intent import may_fail_by_name
from unearned.checks.ci.github.play.endings import Ending
from unearned.checks.ci.github.play.filters import filters_before_a_merge
from unearned.checks.ci.github.play.jobs import FAILURE
from unearned.checks.ci.github.play.steps import Stage
from unearned.checks.ci.model import Job, JobKey, Pipeline, Workflow
from unearned.checks.gates import conditions, stories
from unearned.checks.gates.conditions import hidden_jobs
from unearned.checks.gates.gates import GatePlay
from unearned.checks.gates.parts import Parts
from unearned.checks.gates.result import Logic, NamedJob
from unearned.checks.model import causes
from unearned.checks.model.findings import Finding
from unearned.checks.model.verdicts import NotAudited
from unearned.errors import UnearnedError
from unearned.system.deadline import Deadline
from unearned.system.yaml_subset import Text

MOST_JOBS = 500  # of one workflow
_MOST_MENDED = 10
_MAY_FAIL = "the jobs that may fail"


def _own_events(workflow: Workflow) -> list[str]:
    events = filters_before_a_merge(workflow) if workflow.triggers else [PULL_REQUEST]
    return [event for event in GUARDING if event in events]


def _events(workflow: Workflow, parts: Parts) -> list[str]:
    """Those on which one of its gates may be a required check."""
    workflows = parts.pipeline.workflows
    if events := _own_events(workflow):
        return events
    if not any(map(_own_events, workflows)):  # then it is pushes that are checked
        return [PUSH] if PUSH in workflow.triggers else []
    for caller in workflows:
        callees = filter(None, map(parts.callee, caller.jobs))
        if any(each.span == workflow.span for each in callees) and not parts.gates(caller):
            events += _own_events(caller)
    return events


def _not_played(gate: Job, ending: Ending) -> NotAudited:
    reason = f"this gate could not be played, because {ending.why_unknown}"
    return NotAudited(gate.id, gate.span.location, reason, ending.gap)


def _sure_gates(
    workflow: Workflow, event: str, parts: Parts
) -> tuple[dict[str, Job], list[NotAudited]]:
    """A job that gives the results to a program is a gate only if a failure turns it red."""
    gates, not_played = dict(parts.gates(workflow)), []
    for gate in [gate for gate in gates.values() if parts.is_in_doubt(workflow, gate)]:
        jobs = [j._replace(condition=Text("always()")) if j is gate else j for j in workflow.jobs]
        play = GatePlay(workflow._replace(jobs=jobs), {gate.id: gate}, event, parts)
        if gate.id in play.not_played or FAILURE not in play.results_of(gate):
            del gates[gate.id]
            if ending := play.not_played.get(gate.id):
                not_played.append(_not_played(gate, ending))
    return gates, not_played


def _of_gates(workflow: Workflow, parts: Parts) -> Logic:
    """Each is judged on the first event in which it takes part, and in a merge queue."""
    events = _events(workflow, parts)
    gates, not_played = _sure_gates(workflow, events[0], parts) if events else ({}, [])
    waiting = dict(gates)
    findings: list[Finding] = []
    played, forgotten = [], set()
    for event in events if gates else ():
        play = GatePlay(workflow, gates, event, parts)
        for gate in list((gates if event == MERGE_QUEUE else waiting).values()):
            if play.is_relayed(gate) or not play.takes_part(gate):
                continue
            known = {(each.job, each.cause) for each in findings}
            slips = stories.of_slips(gate, list(play.slips(gate)))
            findings += (each for each in slips if (each.job, each.cause) not in known)
            for job in (job for job in play.left_out(gate) if job.id not in forgotten):
                forgotten.add(job.id)
                findings.append(stories.of_a_job_left_out(gate, job))
            waiting.pop(gate.id, None)
            if ending := play.not_played.get(gate.id):
                not_played.append(_not_played(gate, ending))
            else:
                played.append(NamedJob(gate.id, gate.span.location))
        is_last = MERGE_QUEUE not in events[events.index(event) + 1 :]
        if is_last and all(map(play.is_relayed, waiting.values())):
            break
    return Logic(findings, list(dict.fromkeys(not_played)), list(dict.fromkeys(played)))


def _of_conditions(workflow: Workflow, parts: Parts) -> Logic:
    logic = _of_gates(workflow, parts)
    return logic._replace(findings=[*logic.findings, *conditions.never_run(workflow, parts)])


def _with_always_true(
    findings: Sequence[Finding], workflow: Workflow, parts: Parts
) -> list[Finding]:
    """A finding that is gone once an `if` says what was meant is the fault of that `if`."""
    findings = list(findings)
    for where, meant in islice(conditions.mended(workflow), _MOST_MENDED if findings else 0):
        try:
            after = _of_conditions(meant, Parts(parts.pipeline, parts.stage, parts.observed))
        except UnearnedError:  # it was not meant as an expression
            continue
        left = {(each.check, each.cause) for each in after.findings}
        others = (each for each in findings if each.cause is not causes.ALWAYS_TRUE)
        if gone := [each for each in others if (each.check, each.cause) not in left]:
            findings = [each for each in findings if each not in gone]
            findings.append(conditions.as_always_true(gone[0], where))
    return findings


def of_workflow(workflow: Workflow, parts: Parts) -> Logic:
    name = os.path.basename(workflow.span.file)
    try:
        if len(workflow.jobs) > MOST_JOBS:
            raise UnearnedError(f"it has over {MOST_JOBS} jobs. Split it")
        logic = _of_conditions(workflow, parts)
    except UnearnedError as error:
        reason = f"its logic could not be played: {error}"
        return Logic(not_played=[NotAudited(name, workflow.span.location, reason)])
    return logic._replace(findings=_with_always_true(logic.findings, workflow, parts))


def _allowed_to_fail(parts: Parts) -> Iterator[NamedJob]:
    for workflow in parts.pipeline.workflows:
        for job in workflow.jobs:
            if job.continue_on_error.lower() not in ("", "false"):
                yield NamedJob(job.id, stories.at(job, job.continue_on_error))
            elif may_fail_by_name(job) and parts.checks(workflow, job) and parts.gates(workflow):
                yield NamedJob(job.id, job.span.location)


def logic_of(
    pipeline: Pipeline,
    stage: Stage,
    observed: Collection[JobKey] = (),
    deadline: Deadline | None = None,
) -> Logic:
    """All but what its filters leave out. A run has shown a check in each job of `observed`."""
    parts = Parts(pipeline, stage, observed)
    found, deadline = list[Logic](), deadline or Deadline()
    for workflow in sorted(pipeline.workflows, key=lambda each: not _own_events(each)):
        playing = partial(map, of_workflow, [workflow], [parts])
        found += deadline.gather(f"the logic of {os.path.basename(workflow.span.file)}", playing)
    findings = [finding for logic in found for finding in logic.findings]
    at_fault = {(finding.job, finding.location) for finding in findings}
    hidden = deadline.gather(_MAY_FAIL, partial(hidden_jobs, parts))
    allowed = deadline.gather(_MAY_FAIL, partial(_allowed_to_fail, parts))
    findings += (each for each in hidden if (each.job, each.location) not in at_fault)
    at_fault |= {(finding.job, finding.location) for finding in findings}
    return Logic(
        findings=findings,
        not_played=[each for logic in found for each in logic.not_played],
        gates=[each for logic in found for each in logic.gates],
        allowed_to_fail=[job for job in allowed if job not in at_fault],
    )
