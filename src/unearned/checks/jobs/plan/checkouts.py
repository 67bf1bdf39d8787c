"""A job whose checker is given no code, or code without the change. In doubt, it has the code."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from unearned.checks.ci.github import actions
from unearned.checks.ci.github.contexts import PULL_REF, PULL_REQUEST, PUSH, TARGET
from unearned.checks.ci.github.legs import Leg
from unearned.checks.ci.github.play.filters import filters_before_a_merge
from unearned.checks.ci.github.play.steps import Key, Stage, files_written_by
from unearned.checks.ci.github.walk import Task
from unearned.checks.knowledge import effects, purpose
from unearned.checks.knowledge.tools import all_tools_in
from unearned.checks.model import causes
from unearned.checks.model.findings import Finding, of_a_job
from unearned.checks.tasks.nodes import texts_at
from unearned.system.shell.commands import Command, commands_in
from unearned.system.yaml_subset import Mapping

_STARTS_EMPTY = re.compile(r"(ubuntu|windows|macos)-(latest|slim|\d[\w.-]*)")
_CHANGES_FILES = re.compile(
    r"\bgit\b.*\b(clone|fetch|pull|checkout|switch|merge|reset|apply)\b|\b(gh|patch) "
)
_THE_BASE = re.compile(
    r"(refs/heads/)?\$\{\{\s*github\."
    r"(base_ref|event\.pull_request\.base\.(ref|sha)|event\.repository\.default_branch)\s*\}\}"
)
_FROM_OUTSIDE = re.compile(r"://|\bgithub\.event\.|\bneeds\.|--pyargs|\s[\"']?[/~]\w")


def _installed_by(command: Command) -> Iterator[str]:
    """The packages that may be the project's own: all but known tools and lists in files."""
    named = re.split(r" (?:install|add|i) ", " ".join(command.words), maxsplit=1)[1:]
    for word in "".join(named).split():
        name = re.split(r"\W", word)[0]
        if name not in ("", "pip") and not word.endswith(".txt") and not all_tools_in([[name]]):
            yield word


def _may_bring_files(task: Task, stage: Stage) -> bool:
    if task.uses:
        return not actions.brings_no_files(task)
    if _FROM_OUTSIDE.search(task.written) or files_written_by(task.script):
        return True
    for command in commands_in(task.script):
        kinds = {effect.kind for effect in effects.effects_of(command)}
        if effects.CONNECTS in kinds or any(_installed_by(command)):
            return True
    return purpose.does_work("", task.script) and not stage.checkers_of(task)


def _may_bring_the_change(task: Task, stage: Stage) -> bool:
    if not task.uses:
        return bool(_CHANGES_FILES.search(stage.scripts_of(task)))
    if task.is_own_checkout or actions.brings_no_files(task):
        return False
    return not actions.is_passed_over(task) or bool(re.search("checkout|download", task.action))


def _lacks_the_change(leg: Leg, checkout: Task) -> bool:
    ref = checkout.inputs.get("ref", "")
    is_fixed = bool(ref) and "${{" not in ref and ref in checkout.written.split("\n")
    if leg.event == PUSH:
        return is_fixed and PUSH in filters_before_a_merge(leg.workflow) and not leg.job.condition
    trigger = leg.workflow.triggers.get(leg.event)
    if isinstance(trigger, Mapping) and "closed" in texts_at(trigger, "types"):
        return False  # once it is merged, the base has the change
    # On this event the run's own commit and ref are those of the default branch.
    is_its_ref = ref == PULL_REF and "refs/pull" not in checkout.written
    if leg.event == TARGET and (is_its_ref or ref.strip("${} ") in ("", "github.sha")):
        return True
    return leg.event in (PULL_REQUEST, TARGET) and (is_fixed or bool(_THE_BASE.fullmatch(ref)))


def steps_on_the_base(leg: Leg, tasks: Sequence[Task]) -> set[Key]:
    """They measure the code as it was, before a second checkout brings the change."""
    checkouts = [task for task in tasks if task.is_own_checkout and not task.false_condition]
    spans = [(one.key, two.key) for one, two in pairwise(checkouts) if _lacks_the_change(leg, one)]
    return {task.key for task in tasks if any(start < task.key < end for start, end in spans)}


def _measures_for_another_job(leg: Leg) -> bool:
    for job in (job for job in leg.workflow.jobs if leg.job.id in job.needs):
        texts = " ".join([*job.texts(), *job.inputs.values(), *(step.uses for step in job.steps)])
        if re.search(rf"needs\.{re.escape(leg.job.id)}\.outputs|download|actions/cache", texts):
            return True
    return False


class Lack(NamedTuple):
    finding: Finding
    why_not: str  # its checks are not run. This completes "because"
    mended_by: Task | None  # a checkout that comes too late for the checker


def lack_of_code(leg: Leg, tasks: Sequence[Task], stage: Stage) -> Lack | None:
    checker = next((t for t in tasks if not t.false_condition and stage.checkers_of(t)), None)
    if checker is None:
        return None
    so_far = [task for task in tasks if task.key <= checker.key]
    if any(_may_bring_the_change(task, stage) for task in so_far):
        return None
    checkouts = [task for task in tasks if task.is_own_checkout and not task.false_condition]
    if checkouts and checkouts[0].key < checker.key:
        if _measures_for_another_job(leg) or not all(_lacks_the_change(leg, c) for c in checkouts):
            return None
        ref = checkouts[0].inputs.get("ref", "").replace(PULL_REF, "") or "the default branch"
        text = f"On {leg.event}, `{checkouts[0].name}` checks out {ref}, so `{checker.name}` "
        text += "never sees the change."
        finding = of_a_job(leg.job_name, checkouts[0].location, causes.WRONG_CHECKOUT, text)
        return Lack(finding, "its job checks out code without the change", None)
    is_empty = _STARTS_EMPTY.fullmatch(leg.machine) and not leg.job.container
    if not is_empty or os.path.isabs(checker.folder):
        return None
    if any(_may_bring_files(task, stage) for task in so_far):
        return None
    text = f"`{leg.job_name}` checks out no code before `{checker.name}`, which has none to check."
    finding = of_a_job(leg.job_name, checker.location, causes.NO_CHECKOUT, text)
    return Lack(finding, "its job has checked out no code", next(iter(checkouts), None))
