"""What each step of a job is to an audit, and what keeps one from being run."""

import os
import re
from collections.abc import Sequence
from copy import copy
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from unearned.checks.ci.github import actions
from unearned.checks.ci.github.contexts import MERGE_QUEUE, PULL_REQUEST, PUSH, Runner
from unearned.checks.ci.github.expressions.values import Unknown
from unearned.checks.ci.github.installers import set_up_by
from unearned.checks.ci.github.known_actions import RUNNERS, NoCommand
from unearned.checks.ci.github.legs import Leg
from unearned.checks.ci.github.play.steps import Stage, checkers_in, who_may_fail_for
from unearned.checks.ci.github.summing_up import deciding_steps
from unearned.checks.ci.github.walk import CHECKOUT, Task
from unearned.checks.knowledge import effects, purpose
from unearned.checks.knowledge.tools import all_tools_in
from unearned.checks.model.settings import StepSettings, checked
from unearned.checks.tasks.following import ITSELF, FollowedStep
from unearned.errors import UnearnedError
from unearned.system.shell.commands import commands_in

_REPORTS = re.compile(r"(?i)report|summary|comment|annotat|badge")
_BEFORE_A_MERGE = (PULL_REQUEST, MERGE_QUEUE, PUSH)
_WINDOWS_SHELLS = ("pwsh", "powershell", "cmd")
ALLOWED_TO_FAIL = "its job has `continue-on-error`, so the run is green even if it fails"


class Role(StrEnum):
    CHECK = "check"
    SET_UP = "set-up"
    PASSED_OVER = "passed over"


class Part(NamedTuple):
    task: Task  # a known action has become its command
    role: Role
    why_not: str = ""  # it cannot be run. This completes "because"
    is_guess: bool = False  # it is taken for a check only because its job has no other


@lru_cache(maxsize=4096)
def _is_check(name: str, script: str) -> bool:
    if checkers_in(script):
        return True
    if name in script and effects.effect_in_name(name) == effects.INSTALLS:
        name = ""  # it has none, and the `ci` of `ci/install.sh` says nothing
    return purpose.looks_like_a_check(name, script) or purpose.looks_like_a_build(name, script)


def _is_an_audit(task: Task) -> bool:
    """It would start an audit within this one, and guards nothing that the others do not."""
    if re.search(r"(^|/)\.github/actions/since(/|$)", task.action or task.location.file):
        return True
    if not re.search(r"\bunearned +audit\b", task.script):
        return False
    return not all_tools_in(command.words for command in commands_in(task.script))


def part_of(task: Task) -> Part:
    if task.problem:
        return Part(task, Role.CHECK, task.problem)
    if _is_an_audit(task):
        return Part(task, Role.PASSED_OVER)
    if task.script:
        # A step that only reports is meant never to fail, whatever its name says.
        name = "" if task.is_hidden and _REPORTS.search(task.name) else task.name
        return Part(task, Role.CHECK if _is_check(name, task.script) else Role.SET_UP)
    if script := set_up_by(task):
        return Part(task._replace(script=script), Role.SET_UP)
    is_no_check = not task.uses or actions.is_passed_over(task)
    if is_no_check and task.action not in RUNNERS:
        return Part(task, Role.PASSED_OVER)
    try:
        return Part(actions.as_command(task), Role.SET_UP if is_no_check else Role.CHECK)
    except NoCommand as reason:
        return Part(task, Role.PASSED_OVER) if is_no_check else Part(task, Role.CHECK, str(reason))


def _is_gate(leg: Leg, tasks: Sequence[Task], stage: Stage) -> bool:
    """Or it tells of how the other jobs ended, and has none of the repository's files."""
    if deciding_steps(leg.job, tasks, stage):
        return True
    texts = [leg.job.condition, *(text for step in leg.job.steps for text in step.texts())]
    reads_results = any(re.search(r"(?i)\bneeds\b(?![\w.-]*\.outputs)", text) for text in texts)
    has_files = any(t.is_own_checkout or t.action.endswith("/download-artifact") for t in tasks)
    return reads_results and not has_files and not any(map(stage.checkers_of, tasks))


def _as_it_counts(task: Task, leg: Leg, stage: Stage) -> Task:
    is_a_hidden_check = task.is_hidden and part_of(task).role is Role.CHECK
    is_handed_on = is_a_hidden_check and who_may_fail_for(task, leg, stage)
    return task._replace(is_hidden=False) if is_handed_on else task


def parts_of(leg: Leg, tasks: Sequence[Task], stage: Stage) -> list[Part]:
    tasks = [_as_it_counts(task, leg, stage) for task in tasks]
    parts = list(map(part_of, tasks))
    if _is_gate(leg, tasks, stage):
        return [part if part.task.problem else Part(part.task, Role.PASSED_OVER) for part in parts]
    checkouts = [task for task in tasks if task.action == CHECKOUT and not task.false_condition]
    if checkouts and not any(task.is_own_checkout for task in checkouts):
        reason = f"its job checks out only {checkouts[0].inputs['repository']}. Audit it there"
        return [part._replace(why_not=part.why_not or reason) for part in parts]
    if leg.event in _BEFORE_A_MERGE and not any(part.role is Role.CHECK for part in parts):
        for at, task in reversed(list(enumerate(tasks))):
            if not task.false_condition and purpose.does_work(task.name, task.script):
                parts[at] = Part(task, Role.CHECK, is_guess=True)
                break
    return parts


def _is_for_publishing(leg: Leg) -> str:
    """The job, or a caller of it, whose name says so."""
    names = (
        n for n in (*leg.callers, leg.job.id) if effects.effect_in_name(n) == effects.PUBLISHES
    )
    return next((name for name in names if not _is_check(name, name)), "")


def is_counted(leg: Leg, part: Part, parts: Sequence[Part], stage: Stage) -> bool:
    """What looks like a check may be a part of a release, a bot, or the runner's preparation."""
    task = part.task
    if task.problem:
        return True
    is_on_a_change = leg.event in (PULL_REQUEST, MERGE_QUEUE) and not leg.false_condition
    is_never_run = leg.job.deploys or _is_for_publishing(leg) or stage.publishes(task)
    if is_never_run and not is_on_a_change:
        return False
    if stage.checkers_of(task):
        return True
    file_name = os.path.basename(leg.workflow.span.file)
    is_a_release = effects.effect_in_name(file_name) == effects.PUBLISHES
    if is_a_release and leg.event not in _BEFORE_A_MERGE and not purpose.runs_a_tool(task.script):
        return False
    name = f"{task.name} {task.action}" if task.uses else task.name
    if purpose.names_a_check(name) or purpose.looks_like_a_check(name, task.script):
        return True
    checkout = next((each.task.key for each in parts if each.task.action == CHECKOUT), ())
    is_before_the_code = task.uses and task.key < checkout
    return leg.event in _BEFORE_A_MERGE and not is_before_the_code and not is_never_run


def is_a_counted_call(leg: Leg) -> bool:
    """Of a workflow of another repository, which can be judged only by its name and its event."""
    name = f"{leg.job.id} {os.path.basename(leg.job.uses.partition('@')[0])}"
    if purpose.names_a_check(name):
        return True
    as_an_action = Task(
        (), leg.job.span.location, leg.job.id, uses=f"workflow/{name.replace(' ', '-')}"
    )
    return leg.event in _BEFORE_A_MERGE and not actions.is_passed_over(as_an_action)


def _needing(unknown: Unknown) -> str:
    return (
        f"it needs the value of {unknown.name}, which only GitHub knows. Give the step to "
        "`unearned probe`, with a value in its place"
    )


def why_it_needs_another_system(leg: Leg, task: Task) -> str:
    if not leg.is_linux:
        return f"it runs only on {leg.machine}, and the sandbox is Linux"
    if (task.shell or "").partition(" ")[0] in _WINDOWS_SHELLS:
        return f"it is written for {task.shell}, and the sandbox is Linux"
    return ""


def why_it_does_not_run_here(leg: Leg, task: Task) -> str:
    """What the workflow alone shows."""
    if leg.job.deploys:
        return "its job has an `environment`, so it may deploy and is never run"
    if name := _is_for_publishing(leg):
        return f"its job, {name}, probably deploys or publishes, so it is never run"
    if reason := why_it_needs_another_system(leg, task):
        return reason
    if leg.may_fail(Runner(".")):
        return ALLOWED_TO_FAIL
    if task.false_condition:
        condition = " ".join(task.false_condition.split())
        return f"its `if` is false in a healthy run on Linux: {condition:.200}"
    if task.is_background:
        return "it runs in the background, and no process outlives its step here"
    return next((_needing(each) for each in task.unknowns if not each.is_pending), "")


def followed(root: str, task: Task) -> FollowedStep:
    step = Stage(root).followed(task)
    if task.name not in task.script and not task.uses:
        step = copy(step)
        step.hazards = list(step.hazards)
        step.note_name(task.name, "its name")
    return step


def may_have_network(leg: Leg, part: Part, step: FollowedStep) -> bool:
    """Words cannot show that a step is harmless. One that may well deploy stays sealed."""
    if step.may_publish or part.is_guess:
        return False
    # A release or a nightly job does more than check, and its set-up may be any of that.
    only_installs = not purpose.does_work("", part.task.script)
    if part.task.secrets and not only_installs:  # it may well talk to a service of its owner's
        return False
    return leg.event in _BEFORE_A_MERGE or part.role is Role.CHECK or only_installs


def why_it_is_not_run(leg: Leg, task: Task, step: FollowedStep) -> str:
    """With what its commands show."""
    if step.publishes:
        return f"{step.publishes}, so it is never run"
    if reason := why_it_does_not_run_here(leg, task):
        return reason
    if ITSELF in step.hazards:
        return ITSELF
    for name, unknown in task.unknown_env.items():
        if not unknown.is_pending and step.uses_variable(name):
            return _needing(unknown)
    return why_it_cannot_start(task)


def why_it_cannot_start(task: Task) -> str:
    """As when a variable has no name."""
    try:
        checked(
            StepSettings(task.name, task.script, env=task.env, shell=task.shell, of_a_workflow=True)
        )
    except UnearnedError as error:
        return str(error)
    return ""
