"""Whether the steps of a job are those of a gate. Its name has no say."""

import re
from collections.abc import Sequence

from unearned.checks.ci.github.known_actions import KNOWN
from unearned.checks.ci.github.play.endings import ALLS_GREEN, ending_of
from unearned.checks.ci.github.play.steps import Stage
from unearned.checks.ci.github.walk import Task
from unearned.checks.ci.model import Job, texts_of
from unearned.checks.knowledge import purpose
from unearned.system.shell.commands import commands_in

READS_RESULTS = re.compile(r"(?i)\bneeds\b(?![\w.-]*\.outputs)|\b(failure|cancelled|success)\(")
PREPARES = re.compile("checkout|harden|setup|install")
_FAILS = re.compile(r"(?m)\bexit[ (]+[^0\s]|(^|[;&|] *)false\b|setFailed|throw ")
_VALUE = re.compile(r"\$\{\{.*?\}\}|'[^']*'")
_COMPARING = ("test", "[", "[[", "jq", "grep")


def _may_fail(task: Task) -> bool:
    ending = ending_of(task)
    if ending is None:
        return purpose.can_fail_on_purpose(task.script)
    return not ending.passed or "setFailed" in task.written


def is_meant_to_fail(task: Task) -> bool:
    """It says so, or only compares values. Any other program may as well send a message."""
    if task.action.endswith(ALLS_GREEN) or _FAILS.search(task.script or task.written):
        return _may_fail(task)
    commands = commands_in(_VALUE.sub("value", task.script))
    working = [c for c in commands if purpose.does_work("", " ".join(c.words))]
    return bool(working) and all(command.program in _COMPARING for command in working)


def _is_given_results(job: Job, task: Task) -> bool:
    given = task.written.replace(job.steps[task.key[0]].condition, "")
    return bool(READS_RESULTS.search(" ".join([given, *texts_of(job.env)])))


def _does_other_work(job: Job, task: Task, stage: Stage) -> bool:
    if stage.checkers_of(task) or stage.publishes(task):
        return True
    if task.script:
        return purpose.runs_a_tool(task.script) and not _is_given_results(job, task)
    return task.action in KNOWN or task.action.endswith("/download-artifact")


def _decides(job: Job, task: Task) -> bool:
    if _is_given_results(job, task):
        return _may_fail(task)
    if READS_RESULTS.search(task.written):
        return is_meant_to_fail(task)
    if "needs." in task.written and "always(" in job.condition.lower():  # it goes by their outputs
        return is_meant_to_fail(task)
    return bool(READS_RESULTS.search(job.condition) and ending_of(task)) and is_meant_to_fail(task)


def may_be_a_gate(job: Job) -> bool:
    return bool(job.needs) and not (job.deploys or job.services) and job.matrix is None


def deciding_steps(job: Job, tasks: Sequence[Task], stage: Stage) -> list[Task]:
    """Those that may fail by how its `needs` have ended. A job with other work has none."""
    if not may_be_a_gate(job):
        return []
    if verdicts := [task for task in tasks if task.action.endswith(ALLS_GREEN)]:
        return verdicts
    if any(_does_other_work(job, task, stage) for task in tasks):
        return []
    return [task for task in tasks if _decides(job, task)]


def only_prints(tasks: Sequence[Task]) -> bool:
    own = [task for task in tasks if not PREPARES.search(task.action)]
    endings = (ending_of(task) if task.script else None for task in own)
    return bool(own) and all(ending and ending.passed for ending in endings)
