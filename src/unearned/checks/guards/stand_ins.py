"""Finds a lost exit code with no tool installed: the step runs with a stand-in for each program.

First they all pass, which shows what the step starts. Then those of one known tool fail.
"""

import os
import re
import shlex
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property
from tempfile import TemporaryDirectory
from typing import NamedTuple

from unearned.checks.ci.github.contexts import Runner
from unearned.checks.ci.github.intent import is_hidden_on_purpose
from unearned.checks.ci.github.play.steps import Stage, who_may_fail_for
from unearned.checks.ci.model import EXPRESSION
from unearned.checks.guards.advice import swallowing_hints
from unearned.checks.guards.statuses import is_followed_up, may_go_by_output, may_lose_one, tools_of
from unearned.checks.isolation.programs import write_script
from unearned.checks.isolation.sandbox.workspace import Keep, Workspace, open_workspace
from unearned.checks.isolation.scenario import Call
from unearned.checks.jobs.machine import make_runner
from unearned.checks.jobs.plan.checks import NEVER_RUNS, LiveCheck
from unearned.checks.jobs.plan.roles import why_it_is_not_run
from unearned.checks.knowledge.tools import Tool, all_tools_in
from unearned.checks.model import causes
from unearned.checks.model.findings import Finding, of_a_job
from unearned.checks.model.settings import StepSettings, shell_argv
from unearned.checks.tasks.following import FollowedStep
from unearned.errors import UnearnedError
from unearned.system import git
from unearned.system.paths import remove_tree, work_tree_of
from unearned.system.shell.commands import commands_in
from unearned.system.shell.utilities import BASE_PROGRAMS, BUILT_INS

_SECONDS = 2
_REAL = BASE_PROGRAMS | BUILT_INS | {"make", "git"}
_FIELD = "\x1f"
# A package manager's runs the scripts that it is asked for. Any other waits for the end of its
# input, so that the log has a pipe's programs in their order. A call that the first run did not
# have fails too, since it may be a second try.
_STAND_IN = r"""#!/bin/sh
case ${0##*/} in npm | pnpm | yarn | bun | npm-run-all | run-s | run-p | composer)
  for word; do
    [ "$word" != -- ] || break
    [ ! -f "$STAND_INS/tasks/$word" ] || { sh "$STAND_INS/tasks/$word" || exit; ran=yes; }
  done
  [ -z "$ran" ] || exit 0
esac
cat >/dev/null
IFS=$(printf '\037')
call=$(printf %s "${0##*/}$IFS$*" | tr '\n' ' ')
printf '%s\n' "$call" >>"$STAND_INS_LOG"
[ -e "$STAND_INS/passing" ] && ! grep -qxF -e "$call" "$STAND_INS/passing" || exit 0
echo "error: FAILED, with 1 error"
exit 1
"""


class _Ended(NamedTuple):
    passed: bool | None  # `None` after a timeout
    lines: Sequence[str]  # of the log


def _call(line: str) -> Call:
    name, *arguments = line.split(_FIELD)
    return Call(name, 0, 0, "", tuple(filter(None, arguments)))


def _can_be_tried(check: LiveCheck, stage: Stage) -> bool:
    """On any leg whose shell is one of ours, unless it is meant to be able to fail."""
    task = check.task
    if not (check.walked and task.script and check.guards and check.job) or task.is_hidden:
        return False
    leg, step = check.walked.leg, stage.followed(task)
    shell = task.shell or ("pwsh" if leg.system == "Windows" else "bash")
    is_chosen_elsewhere = task.unknowns and re.search(r"\b(if|case)\b", task.script)
    if (
        not re.match(r"(\S*/)?(ba)?sh\b", shell)
        or is_chosen_elsewhere
        or check.why_not == NEVER_RUNS
    ):
        return False
    has_files = any(not file.endswith(".json") for file, _ in step.tasks)
    if not (has_files or may_lose_one(step.scripts, task.shell)) or not _tools_named(step):
        return False
    here = task._replace(unknowns=(), unknown_env={})
    return not (
        why_it_is_not_run(leg._replace(machine=""), here, step)
        or is_hidden_on_purpose(leg.workflow, leg.job, leg.job.steps[task.key[0]])
        or is_followed_up(check, stage)
        or who_may_fail_for(task, leg, stage)
    )


def _tools_named(step: FollowedStep) -> list[Tool]:
    """Once for each command that starts it."""
    commands = (command for script in step.scripts for command in commands_in(script))
    own = (command for command in commands if command.program not in _REAL)
    return [tool for command in own for tool in all_tools_in([command.words])]


class StandIns:
    """Steps run in the sandbox, on a layer over the checkout that lacks what git ignores."""

    def __init__(self, root: str, stack: ExitStack) -> None:
        self._root, self._stage, self._stack = os.path.realpath(root), Stage(root), stack
        self.unreached: list[str] = []  # the steps of which nothing could be told
        self.runs = 0

    @cached_property
    def _space(self) -> Workspace:
        empty, top = self._stack.enter_context(TemporaryDirectory()), work_tree_of(self._root)
        space = self._stack.enter_context(open_workspace(empty, lambda _: None))
        space.sandbox.show(top, git.ignored_paths(top) if git.is_in_git(top) else ())
        return space

    def _preparing(self, step: FollowedStep) -> Iterator[str]:
        """Writes the stand-ins, and gives lines that put one at each path that the step names."""
        home = self._space.home / "stand-ins"
        remove_tree(home)
        write_script(home / "any", _STAND_IN)
        for (file, name), script in step.tasks.items():
            if file.endswith(".json") and "/" not in name:
                write_script(home / "tasks" / name, script)
        commands = [command for script in step.scripts for command in commands_in(script)]
        for program in (
            {each.program for each in commands if not re.search("[$*]", each.program)}
            - _REAL
            - {""}
        ):
            path = shlex.quote(program)
            if "/" not in program:
                write_script(home / "bin" / program[:200], _STAND_IN)
            elif all_tools_in([[program, "test"]]) and not os.path.isabs(program):
                yield f'mkdir -p "$(dirname {path})"; ln -sf {home}/any {path}'
        for path in (
            shlex.quote(each.script) for each in commands if each.script.endswith("/activate")
        ):
            yield f'mkdir -p "$(dirname {path})"; touch {path}'

    def _run(self, check: LiveCheck, passing: Collection[str] | None) -> _Ended:
        assert check.walked
        task, space, home = check.task, self._space, self._space.home / "stand-ins"
        lines = [shlex.join(["cd", os.path.join(self._root, task.folder)])]
        lines += self._preparing(self._stage.followed(task))
        write_script(home / "step", EXPRESSION.sub("unknown", task.script))
        if passing is not None:
            write_script(home / "passing", "".join(f"{line}\n" for line in passing))
        lines.append(f"export STAND_INS={home} STAND_INS_LOG=$GITHUB_STATE PATH={home}/bin:$PATH")
        lines.append(shlex.join(shell_argv(task.shell, str(home / "step"))))
        runner = Runner(self._root, temporary=space.sandbox.temporary, is_real=True)
        space.sandbox.variables = make_runner(check.walked.leg, runner, space.home / "runner")
        settings = StepSettings(task.name, "\n".join(lines), space.sandbox.root, env=task.env)
        done = space.set_up(settings, _SECONDS, Keep.NOTHING)
        self.runs += 1
        passed = done.run.passed if done.run.attempt.answered else None
        return _Ended(passed, done.job_files["GITHUB_STATE"].splitlines())

    def lost_in(self, check: LiveCheck) -> list[Tool] | None:
        """The tools on whose failure the step stays green. `None` if that could not be seen."""
        step, healthy = self._stage.followed(check.task), self._run(check, None)
        started = [tool for line in healthy.lines for tool in tools_of(_call(line))]
        if not healthy.passed or not started:
            return None
        lost, named = [], _tools_named(step)
        # If it did not come to each command of a tool, CI may take the way on which that counts.
        for tool in (t for t in dict.fromkeys(started) if started.count(t) >= named.count(t)):
            ended = self._run(
                check, [line for line in healthy.lines if tool not in tools_of(_call(line))]
            )
            if ended.passed is None:
                return None
            if ended.passed and not may_go_by_output(
                tool, step.scripts, list(map(_call, ended.lines))
            ):
                lost.append(tool)
        return lost

    def findings(self, checks: Sequence[LiveCheck]) -> Iterator[Finding]:
        waiting = [check for check in checks if _can_be_tried(check, self._stage)]
        self.unreached = [check.name for check in waiting]
        for check in sorted(waiting, key=lambda each: "|" not in each.task.script):
            try:
                lost = self.lost_in(check)
            except UnearnedError:  # no sandbox could be made
                return
            if lost is None:
                continue
            self.unreached.remove(check.name)
            if names := " or ".join(tool.name for tool in lost):
                task = check.task
                text = f"With a stand-in for {names} that fails, `{check.name}` stays green."
                hints = swallowing_hints(StepSettings(task.name, task.script, shell=task.shell))
                finding = of_a_job(check.job, task.location, causes.STATUS_LOST, text, check.name)
                yield finding._replace(advice=next(hints, ""))
