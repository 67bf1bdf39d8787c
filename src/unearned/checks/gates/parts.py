"""What each job of a workflow is for: it checks, it sums up others as a gate, or neither."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence

from unearned.checks.ci.github import actions
from unearned.checks.ci.github.intent import label_of
from unearned.checks.ci.github.legs import MAX_NESTING, any_leg, called_file
from unearned.checks.ci.github.play.endings import ALLS_GREEN, ending_of
from unearned.checks.ci.github.play.steps import Stage
from unearned.checks.ci.github.walk import Task
from unearned.checks.ci.model import Job, JobKey, Pipeline, Workflow, texts_of
from unearned.checks.jobs.plan.roles import Role, followed, part_of
from unearned.checks.knowledge import effects, purpose
from unearned.errors import UnearnedError
from unearned.system.shell.commands import words_of_name

_DOES_MORE = re.compile(
    r"(?i)deploy|publish|releas|notif|slack|alert|cover|cancel|clean|upload|comment|label|trigger"
    r"|rerun|retry|automerge|auto-merge|approv|teardown"
)
# A name may run such words together, as `allgood` does.
_SUMS_UP = re.compile(
    r"(all|ci|checks?|success(ful)?|succeeded|status|results?|required?|gate(keeper)?"
    r"|pass(ed|es|ing)?|ok(ay)?|done|green|good|fine|completed?|finish(ed)?|final(ize)?"
    r"|conclusion|summary|mergeable){1,3}"
)
_SAYS_NOTHING = {"jobs", "job", "are", "is", "have", "the", "pr", "pull", "request", "merge", "and"}
READS_RESULTS = re.compile(r"(?i)\bneeds\b(?![\w.-]*\.outputs)|\b(failure|cancelled|success)\(")
PREPARES = re.compile("checkout|harden|setup|install")


def sums_up_by_name(job: Job) -> bool:
    return any(map(_SUMS_UP.fullmatch, words_of_name(label_of(job))))


def subjects_in(name: str) -> set[str]:
    """The stems of the words in a name that say what it is about, as `lint` in `linters-ok`."""
    words = set(words_of_name(name)) - _SAYS_NOTHING
    return {word[:4] for word in words if not _SUMS_UP.fullmatch(word)}


def only_reports(job: Job) -> bool:
    label = label_of(job)
    is_named_so = _DOES_MORE.search(label) or effects.effect_in_name(job.id) == effects.PUBLISHES
    return job.deploys or (bool(is_named_so) and not purpose.names_a_check(label))


def is_surely_a_check(task: Task) -> bool:
    """An action that we do not know may be anything, so its name must say so."""
    if task.problem or part_of(task).role is not Role.CHECK:
        return False
    if task.script:
        return purpose.runs_a_tool(task.script) or purpose.names_a_check(task.name)
    return task.action in actions.KNOWN or purpose.names_a_check(task.name)


def _reads_results(job: Job, task: Task) -> bool:
    return bool(READS_RESULTS.search(" ".join([task.written, *texts_of(job.env)])))


def _may_fail(task: Task) -> bool:
    ending = ending_of(task)
    return purpose.can_fail_on_purpose(task.script) if ending is None else not ending.passed


def _checks_or_fetches(job: Job, task: Task) -> bool:
    if task.script:
        return purpose.runs_a_tool(task.script) and not _reads_results(job, task)
    return task.action in actions.KNOWN or task.action.endswith("/download-artifact")


def _decides(job: Job, tasks: Sequence[Task]) -> bool:
    """It may fail on how the jobs that it needs have ended."""
    reads = READS_RESULTS.search(job.condition) or any(_reads_results(job, t) for t in tasks)
    always_runs = "always(" in job.condition.lower()
    failing = list(filter(_may_fail, tasks))
    own = [task for task in failing if task.script or "setFailed" in task.written]
    if any(_reads_results(job, task) or (reads and ending_of(task)) for task in own):
        return True
    # It may go by the outputs of a job, or leave it to an action that we do not know.
    may_relay = always_runs and (not own or any("needs." in task.written for task in own))
    return bool(failing and (reads or may_relay)) and sums_up_by_name(job)


def _only_says_that_all_is_well(job: Job, tasks: Sequence[Task]) -> bool:
    """It is never red, so it may as well be there to tell people something else."""
    says = " ".join(task.written for task in tasks if task.script)
    if re.search("(?i)summary|report", f"{label_of(job)} {says}"):
        return False
    if sums_up_by_name(job):
        return True
    if re.search(r"(?i)always\(|failure\(", job.condition) or _DOES_MORE.search(says):
        return False
    return not re.search("echo|printf", says) or any(map(_SUMS_UP.fullmatch, words_of_name(says)))


class Parts:
    def __init__(self, pipeline: Pipeline, stage: Stage, gate: JobKey | None = None) -> None:
        """`gate` is known to be one, though it may not look so halfway through its repair."""
        self.pipeline, self.stage, self._gate = pipeline, stage, gate
        self._by_file = {os.path.normpath(each.span.file): each for each in pipeline.workflows}
        self._tasks: dict[JobKey, Sequence[Task]] = {}
        self._checks: dict[JobKey, Sequence[Task]] = {}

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
        if only_reports(job) or depth > MAX_NESTING:
            return
        if self.is_gate(workflow, job):
            return
        if callee := self.callee(job):
            for inner in callee.jobs:
                yield from self.checks(callee, inner, depth + 1)
        elif job.uses and purpose.names_a_check(f"{label_of(job)} {job.uses.split('/')[-1]}"):
            yield Task((), job.span.location, job.id, uses=job.uses)
        else:
            tasks = self.tasks(workflow, job)
            sure = list(filter(is_surely_a_check, tasks))
            if not sure and purpose.names_a_check(job.id):  # then its last real work is the check
                sure = [task for task in tasks if purpose.does_work(task.name, task.script)][-1:]
            yield from sure

    def checks(self, workflow: Workflow, job: Job, depth: int = 0) -> Sequence[Task]:
        """With those of the workflow that it calls."""
        if job.key not in self._checks:
            self._checks[job.key] = []  # in case it calls itself
            self._checks[job.key] = list(self._found_checks(workflow, job, depth))
        return self._checks[job.key]

    def _reports(self, task: Task) -> bool:
        if task.script:
            return bool(followed(self.stage.root, task).publishes)
        is_plumbing = PREPARES.search(task.action) or "github-script" in task.action
        return actions.is_passed_over(task) and not is_plumbing

    def is_gate(self, workflow: Workflow, job: Job) -> bool:
        if job.key == self._gate:
            return True
        if not job.needs or job.deploys or job.matrix is not None or job.has_services:
            return False
        is_named_so = sums_up_by_name(job) and not _DOES_MORE.search(label_of(job))
        if job.uses:
            return is_named_so and any(map(READS_RESULTS.search, job.inputs.values()))
        tasks = self.tasks(workflow, job)
        if any(task.action.endswith(ALLS_GREEN) for task in tasks):
            return True
        if not tasks or any(_checks_or_fetches(job, task) for task in tasks):
            return False
        decides = _decides(job, tasks)
        if any(map(self._reports, tasks)):
            return decides and is_named_so
        if _DOES_MORE.search(label_of(job)):
            return decides and all(task.script and ending_of(task) for task in tasks)
        return decides if any(map(_may_fail, tasks)) else _only_says_that_all_is_well(job, tasks)

    def can_be_red(self, workflow: Workflow, job: Job) -> bool:
        return bool(job.uses) or any(map(_may_fail, self.tasks(workflow, job)))

    def gates(self, workflow: Workflow) -> Mapping[str, Job]:
        """One that is never red, and that checks wait for, is there only to save their time."""
        waiting = (job for job in workflow.jobs if job.needs and not job.condition)
        awaited = {
            name.lower() for job in waiting if self.checks(workflow, job) for name in job.needs
        }
        gates = {}
        for job in (job for job in workflow.jobs if self.is_gate(workflow, job)):
            if job.id.lower() not in awaited or self.can_be_red(workflow, job):
                gates[job.id] = job
        return gates
