"""When a tool's lost exit code is a hole: nothing else may be going by what the tool prints."""

import re
from collections.abc import Iterable, Sequence

from unearned.checks.ci.github.play.steps import Stage
from unearned.checks.isolation.scenario import Call
from unearned.checks.jobs.plan.checks import LiveCheck
from unearned.checks.jobs.plan.roles import Role
from unearned.checks.knowledge import purpose
from unearned.checks.knowledge.effects import PUBLISHES, effects_of
from unearned.checks.knowledge.tools import Tool, all_tools_in
from unearned.system.shell.commands import commands_in
from unearned.system.shell.utilities import BASE_PROGRAMS

_MAY_LOSE_ONE = re.compile(r"[|;!]|(?<![&>])&(?![&>])|&&.*\n\s*\S|set \+e|^#!")
_JUDGES_TEXT = re.compile(r"[ef]?grep|rg|g?awk|jq|diff|cmp|test|\[\[?|wc|read|case|git")
_CAPTURED = re.compile(r"[$<]\(([^()]*)|`([^`]*)`")


def tools_of(call: Call) -> list[Tool]:
    """The shell's own utilities are no tools here: their exit codes are often only answers."""
    is_a_utility = call.name in BASE_PROGRAMS or call.name == "git"
    return [] if is_a_utility else all_tools_in([(call.name, *call.arguments)])


def may_lose_one(scripts: Iterable[str], shell: str | None) -> bool:
    """Plain commands in a row cannot, under a shell that stops at the first failure."""
    return "{0}" in (shell or "") or any(map(_MAY_LOSE_ONE.search, scripts))


def _starts(tool: Tool, script: str) -> bool:
    return tool in all_tools_in(command.words for command in commands_in(script))


def may_go_by_output(tool: Tool, scripts: Iterable[str], calls: Sequence[Call]) -> bool:
    """As in `gofmt -l . | grep .`, or in a pipe to a program that is not known."""
    for script in scripts:
        if any(_starts(tool, "".join(inner)) for inner in _CAPTURED.findall(script)):
            return True
        commands = commands_in(script)
        own = [at for at, command in enumerate(commands) if tool in all_tools_in([command.words])]
        if any(_JUDGES_TEXT.fullmatch(each.program) for each in commands[min(own, default=0) :]):
            return True
    ended = [call for call in calls if call.exit_code is not None]
    first = next((at for at, call in enumerate(ended) if tool in tools_of(call)), 0)
    # One that it ran within ends after it too.
    others = (call for call in ended[first:] if call.depth >= ended[first].depth)
    return any(call.name not in BASE_PROGRAMS and not tools_of(call) for call in others)


def _only_publishes(script: str) -> bool:
    kinds = [{effect.kind for effect in effects_of(each)} for each in commands_in(script)]
    return bool(kinds) and all(PUBLISHES in own for own in kinds)


def is_followed_up(check: LiveCheck, stage: Stage) -> bool:
    """A later step may fail on its report or on files that it mended, or may do its work again."""
    own = {tool.defect or tool.name for tool in stage.checkers_of(check.task)}
    for task, role, *_ in check.walked.parts if check.walked else ():
        if task.key <= check.task.key or role is Role.PASSED_OVER or task.is_hidden:
            continue
        theirs = {tool.defect for tool in stage.checkers_of(task)}
        may_fail = not task.script or purpose.can_fail_on_purpose(task.script)
        if may_fail and not _only_publishes(task.script) and (not theirs or theirs & own):
            return True
    return False
