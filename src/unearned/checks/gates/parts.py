"""What each job of a workflow is for: it checks, it sums up others as a gate, or neither."""

import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property

from unearned.checks.ci.github import actions, summing_up
from unearned.checks.ci.github.intent import label_of
from unearned.checks.ci.github.known_actions import KNOWN
from unearned.checks.ci.github.legs import MAX_NESTING, any_leg, called_file
from unearned.checks.ci.github.play.jobs import ancestors, in_order
from unearned.checks.ci.github.play.steps import Stage
from unearned.checks.ci.github.walk import Task
from unearned.checks.ci.model import Job, JobKey, Pipeline, Workflow
from unearned.checks.guards.map.doubts import untried
from unearned.checks.guards.map.mapper import Untried
from unearned.checks.guards.map.sources import sources_in
from unearned.checks.jobs.plan.roles import Role, part_of
from unearned.checks.knowledge import effects, purpose
from unearned.checks.knowledge.planting import Source
from unearned.errors import UnearnedError

# The status of such a command only chooses what comes next.
_ONLY_ASKS = re.compile(r"\b(if|elif|while|until) [^;\n]*|\bgit diff[^;\n]*(\|\||&&)")
_HANDS_ON = re.compile(r"GITHUB_STEP_SUMMARY|\.outputs\b")


def always_continues(job: Job) -> bool:
    return job.continue_on_error.strip("${} ").lower() == "true"


def _is_for_publishing(job: Job) -> bool:
    is_named_so = effects.effect_in_name(job.id) == effects.PUBLISHES
    return job.deploys or (is_named_so and not purpose.names_a_check(label_of(job)))


def _is_surely_a_check(task: Task, stage: Stage) -> bool:
    """An action that we do not know may be anything, so its name must say so."""
    if task.problem or part_of(task).role is not Role.CHECK:
        return False
    if task.action in KNOWN or stage.checkers_of(task):
        return True
    if stage.publishes(task):
        return False
    has_an_exit = re.search(r"\bexit [1-9]", task.script)
    script = task.script if has_an_exit else _ONLY_ASKS.sub("", task.script)
    is_named_so = task.name not in task.script and purpose.names_a_check(task.name)
    return is_named_so or purpose.runs_a_tool(script)


class Parts:
    def __init__(
        self,
        pipeline: Pipeline,
        stage: Stage,
        observed: Collection[JobKey] = (),
        gate: JobKey | None = None,
    ) -> None:
        """A run has shown that the jobs in `observed` hold a check.

        `gate` is known to be one, though it may not look so halfway through its repair.
        """
        self.pipeline, self.stage, self.observed, self._gate = pipeline, stage, observed, gate
        self._covers: dict[JobKey, list[Untried]] = {}
        self._by_file = {os.path.normpath(each.span.file): each for each in pipeline.workflows}
        self._tasks: dict[JobKey, Sequence[Task]] = {}
        self._checks: dict[JobKey, Sequence[Task]] = {}

    @cached_property
    def sources(self) -> list[Source]:
        return sources_in(self.pipeline.root)

    def callee(self, job: Job) -> Workflow | None:
        return self._by_file.get(called_file(job, self.pipeline.root) or "")

    def tasks(self, workflow: Workflow, job: Job) -> Sequence[Task]:
        """Those of any leg, whatever their `if` says."""
        if job.key not in self._tasks:
            try:
                self._tasks[job.key] = list(self.stage.walk(any_leg(workflow, job)).tasks())
            except UnearnedError:  # the audit of that job names the mistake
                self._tasks[job.key] = []
        return self._tasks[job.key]

    def _found_checks(self, workflow: Workflow, job: Job, depth: int) -> Iterator[Task]:
        if _is_for_publishing(job) or depth > MAX_NESTING or self._decides(workflow, job):
            return
        if callee := self.callee(job):
            for inner in callee.jobs:
                yield from self.checks(callee, inner, depth + 1)
        elif job.uses and purpose.names_a_check(f"{label_of(job)} {job.uses.split('/')[-1]}"):
            yield Task((), job.span.location, job.id, uses=job.uses)
        else:
            tasks = self.tasks(workflow, job)
            sure = [task for task in tasks if _is_surely_a_check(task, self.stage)]
            if not sure and purpose.names_a_check(job.id):  # then its last real work is the check
                sure = [task for task in tasks if purpose.does_work(task.name, task.script)][-1:]
            if not sure and job.key in self.observed:
                sure = [Task((), job.span.location, job.id)]
            yield from sure

    def checks(self, workflow: Workflow, job: Job, depth: int = 0) -> Sequence[Task]:
        """With those of the workflow that it calls."""
        if job.key not in self._checks:
            self._checks[job.key] = []  # in case it calls itself
            self._checks[job.key] = list(self._found_checks(workflow, job, depth))
        return self._checks[job.key]

    def covers(self, workflow: Workflow, job: Job) -> list[Untried]:
        """What its checks may cover. In doubt, too much."""
        if job.key not in self._covers:
            self._covers[job.key] = []  # in case it calls itself
            found: list[Untried] = []
            root, sources = self.pipeline.root, self.sources
            if callee := self.callee(job):
                found += (each for inner in callee.jobs for each in self.covers(callee, inner))
            elif job.uses:
                found += untried(job.id, "", ".", root, sources, job.uses)
            for task, role, *_ in map(part_of, self.tasks(workflow, job)):
                if role is Role.CHECK and not task.is_hidden:
                    found += untried(task.name, task.script, task.folder, root, sources, task.uses)
            self._covers[job.key] = found
        return self._covers[job.key]

    def only_reports(self, workflow: Workflow, job: Job) -> bool:
        """It checks nothing, and publishes or tells of something."""
        if self.checks(workflow, job):
            return False
        tasks = self.tasks(workflow, job)
        reports = any(self.stage.publishes(task) or actions.reports(task) for task in tasks)
        return reports or _is_for_publishing(job) or self._decides(workflow, job)

    def _decides(self, workflow: Workflow, job: Job) -> bool:
        if job.uses and summing_up.may_be_a_gate(job):
            return any(map(summing_up.READS_RESULTS.search, job.inputs.values()))
        return bool(summing_up.deciding_steps(job, self.tasks(workflow, job), self.stage))

    def can_be_red(self, workflow: Workflow, job: Job) -> bool:
        """Its steps show that they are meant to fail by the results."""
        deciding = summing_up.deciding_steps(job, self.tasks(workflow, job), self.stage)
        return any(map(summing_up.is_meant_to_fail, deciding))

    def is_in_doubt(self, workflow: Workflow, gate: Job) -> bool:
        """It gives the results to a program, which may judge them or only pass them on."""
        is_known = gate.key == self._gate or self.can_be_red(workflow, gate)
        return not is_known and self._decides(workflow, gate)

    def _idle_gates(self, workflow: Workflow) -> Iterator[Job]:
        """They come last after checks, and only print. A job that can be red takes their place."""
        jobs = in_order(workflow)
        above, checks = ancestors(jobs), [job for job in jobs if self.checks(workflow, job)]
        awaited = {name for job in checks if not job.condition for name in job.needs}
        red = [job.id for job in jobs if self.can_be_red(workflow, job)]
        summed_up = set(red).union(*(above[name] for name in red))
        for job in filter(summing_up.may_be_a_gate, jobs):
            tasks = self.tasks(workflow, job)
            if job.id in awaited or _is_for_publishing(job) or not summing_up.only_prints(tasks):
                continue
            unsummed = above[job.id].intersection(check.id for check in checks) - summed_up
            # An output that an `if` waits for is its verdict. Any other is data.
            is_verdict = any(f"needs.{job.id}.outputs" in other.condition for other in jobs)
            hands_on = any(_HANDS_ON.search(task.written) for task in tasks)
            hands_on |= bool(job.outputs) and not is_verdict
            if job.id in summed_up or (unsummed and not hands_on):
                yield job

    def gates(self, workflow: Workflow) -> Mapping[str, Job]:
        sure = {self._gate, *(job.key for job in self._idle_gates(workflow))}
        return {j.id: j for j in workflow.jobs if j.key in sure or self._decides(workflow, j)}
