"""With --no-sandbox: the checks of the workflows that look safe to repeat, with no set-up."""

import os
import re

from unearned.checks.ci.github.contexts import DUMMY_TOKEN
from unearned.checks.ci.github.walk import Task
from unearned.checks.jobs.plan.checks import LiveCheck
from unearned.checks.jobs.plan.roles import followed
from unearned.checks.knowledge.purpose import looks_like_a_check
from unearned.checks.model.settings import StepSettings, checked
from unearned.checks.model.verdicts import Verdict
from unearned.errors import UnearnedError
from unearned.system.ci import JOB_FILES

_SECRET = re.compile(r"(?i)\b(?:secrets\.[\w-]+|github\.token)")
_OF_THE_RUNNER = re.compile(r"\$\{?((?:GITHUB|RUNNER)_\w+)\b(?!:?-)")


def why_it_needs_the_sandbox(task: Task, root: str) -> str:
    if task.uses or len(task.key) > 1:
        return "it is part of an action"
    if os.path.isabs(task.folder) or task.folder.split("/")[0] == "..":
        return f"it runs in {task.folder}, outside the repository"
    step = followed(root, task)
    if step.hazards:
        return step.publishes or step.hazards[0]
    if not looks_like_a_check(task.name, task.script):
        return "it does not look like a check"
    needed = [each.name for each in task.unknowns] + _SECRET.findall(task.written)
    variables = (
        *task.unknown_env,
        *task.secret_env,
        *(k for k, v in task.env.items() if v == DUMMY_TOKEN),
    )
    needed += (f"${name}" for name in variables if step.uses_variable(name))
    # A script of the repository is also run by hand, and so must do without the runner's own.
    of_the_runner = _OF_THE_RUNNER.findall(step.scripts[0])
    needed += (f"${name}" for name in of_the_runner if name not in (*JOB_FILES, *task.env))
    if needed:
        return f"it needs {needed[0]}, which only its job has"
    if not os.path.isdir(os.path.join(root, task.folder)):
        return f"it runs in {task.folder}, and there is no such folder"
    return ""


def without_sandbox(check: LiveCheck, root: str) -> LiveCheck:
    task = check.task
    if check.why_not or check.cannot_fail:
        return check
    if reason := why_it_needs_the_sandbox(task, root):
        return check._replace(why_not=f"it needs the sandbox, because {reason}")
    folder = os.path.normpath(os.path.join(root, task.folder))
    plain = StepSettings(check.name, task.script, folder, env=task.env, shell=task.shell)
    try:
        return check._replace(plain=checked(plain._replace(sandbox=False, of_a_workflow=True)))
    except UnearnedError as error:  # its shell is not installed
        return check._replace(why_not=str(error), gap=Verdict.NO_SCORE)
