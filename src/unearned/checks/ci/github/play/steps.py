"""Plays the steps of a gate, and those that follow a check which does not fail its job."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from unearned.checks.ci.github import actions
from unearned.checks.ci.github.contexts import Runner
from unearned.checks.ci.github.expressions.values import Value
from unearned.checks.ci.github.known_actions import NoCommand
from unearned.checks.ci.github.legs import Leg
from unearned.checks.ci.github.play.endings import Ending, ending_of, not_known
from unearned.checks.ci.github.walk import ActionReader, Task, Walk
from unearned.checks.ci.github.workflows import read_action
from unearned.checks.ci.model import first_line
from unearned.checks.knowledge import effects, purpose
from unearned.checks.knowledge.tools import Tool, all_tools_in
from unearned.checks.model.verdicts import Verdict
from unearned.checks.tasks.following import FollowedStep
from unearned.system.shell.commands import commands_in

Key = tuple[int, ...]
ScriptRunner = Callable[[Leg, Task], Ending]

_FILE_WRITTEN = re.compile(
    r"""(?:>|\b(?:tee(?: +-a)?|touch)|--?(?:o|out\w*|report\w*|junit\S*?)[ =]) *["']?([\w./$-]+)"""
)
_ASSIGNED = re.compile(r"""(?m)(?:^\s*|["']|\becho +)(\w+)(?:=|<<)""")
_IS_NO_FILE = re.compile(r"/dev/|\$GITHUB_|\$$")
_READS_OUTPUTS = re.compile(r"""(?i)steps[.\['" ]+([\w*-]+)[.\[\]'" ]+outputs|\(steps\)""")
_READS_OUTCOME = re.compile(r"""(?i)steps[.\['" ]+([\w*-]+)[.\[\]'" ]+outcome""")


def its_step(task: Task) -> str:
    """By its line, since a step with no name goes by its script, with made-up results in it."""
    return f"its step on line {task.location.line}"


def runs_nothing(_leg: Leg, task: Task) -> Ending:
    return not_known(f"{its_step(task)} must be run in the sandbox")


def checkers_in(script: str) -> list[Tool]:
    """The known ones that its own commands start."""
    commands = (each.words for each in commands_in(script) if not effects.only_installs(each))
    return [tool for tool in all_tools_in(commands) if tool.defect]


@lru_cache(maxsize=4096)
def _followed(root: str, folder: str, script: str) -> FollowedStep:
    return FollowedStep(root, os.path.normpath(os.path.join(root, folder)), script)


@lru_cache(maxsize=1024)
def _scripts(root: str, folder: str, script: str) -> str:
    step = _followed(root, folder, script)
    files = (Path(file) for file, name in sorted(step.tasks) if not name)
    return "\n".join([*step.scripts, *(file.read_text("utf-8", "replace") for file in files)])


class Stage(NamedTuple):
    """What a play needs from outside."""

    root: str
    read_action: ActionReader = read_action
    run_script: ScriptRunner = runs_nothing

    def walk(self, leg: Leg) -> Walk:
        runner = Runner(self.root, head="0" * 40, is_real=True)
        return Walk(leg, self.root, runner, self.read_action)

    def followed(self, task: Task) -> FollowedStep:
        return _followed(self.root, task.folder, task.script)

    def scripts_of(self, task: Task) -> str:
        """Its own, and those of the repository that it runs."""
        return _scripts(self.root, task.folder, task.script)

    def checkers_of(self, task: Task) -> list[Tool]:
        """With those of the tasks that it runs, or of the known action that it is."""
        if not task.script and not actions.is_passed_over(task):
            with suppress(NoCommand):
                task = actions.as_command(task)
        scripts = self.followed(task).scripts
        return [tool for script in scripts for tool in checkers_in(script)]

    def publishes(self, task: Task) -> bool:
        if task.script:
            return bool(self.followed(task).publishes)
        name = task.action.partition("/")[2].replace("upload-artifact", "")
        return effects.effect_in_name(name) == effects.PUBLISHES

    def note(self, walk: Walk, task: Task, ending: Ending) -> None:
        if ending.job_files is not None and not task.is_in_doubt:
            walk.note(ending.job_files, ending.passed)
            return
        is_unknown_action = task.uses and not actions.is_passed_over(task)
        names = task.env if is_unknown_action else _names_set_by(self.scripts_of(task))
        walk.note_unseen(task, None if task.is_in_doubt else ending.passed, names)


def files_written_by(script: str) -> set[str]:
    return {name for name in _FILE_WRITTEN.findall(script) if not _IS_NO_FILE.match(name)}


def _names_set_by(script: str) -> set[str]:
    """The variables that it may hand to later steps, going by its words."""
    return set(_ASSIGNED.findall(script)) if "GITHUB_ENV" in script else set()


def _names_any(text: str, names: set[str]) -> bool:
    return any(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text) for name in names)


def _reads(pattern: re.Pattern[str], ids: set[str], text: str) -> bool:
    read = {name.lower() or "*" for name in pattern.findall(text)}
    return bool(ids) and not read.isdisjoint({"*", *(each.lower() for each in ids)})


def _tasks_that_run(walk: Walk, check: Key = ()) -> Iterator[Task]:
    """Each with the variables that the steps before it have set. The check is taken to run."""
    for task in (task for task in walk.tasks() if not task.false_condition):
        is_in_doubt = task.is_in_doubt and task.key != check
        yield task._replace(env={**walk.exported, **task.env}, is_in_doubt=is_in_doubt)


def play_job(leg: Leg, stage: Stage) -> tuple[Ending, Value]:
    """With its outputs."""
    if leg.job.uses:
        return not_known(f"it calls {leg.job.uses}. Only a job's own steps are played"), {}
    walk, ending, files = stage.walk(leg), Ending(True), set[str]()
    for task in _tasks_that_run(walk):
        own = ending_of(task)
        if own is None and _names_any(task.script, files):  # each script runs by itself
            own = not_known(f"{its_step(task)} reads a file that another one writes")
        own = own or stage.run_script(leg, task)
        files |= files_written_by(task.script)
        stage.note(walk, task, own)
        if own.passed or task.is_hidden:
            continue
        if own.passed is False and not task.is_in_doubt:
            return own, walk.outputs()
        doubt = f"only GitHub knows whether {its_step(task)} runs"
        if ending.passed or own.gap is Verdict.NO_SCORE:
            ending = not_known(own.why_unknown or doubt, own.gap)
    return ending, walk.outputs()


class _Traces:
    """What a failed check, and the steps that act on its failure, may have left behind."""

    def __init__(self) -> None:
        self.ids: set[str] = set()  # of steps whose outputs are not known
        self._names: set[str] = set()  # of files and variables

    def add(self, task: Task, scripts: str, ending: Ending) -> None:
        self._names |= files_written_by(task.script)
        if ending.job_files is None or task.is_in_doubt:
            self.ids |= set(task.ids)
            self._names |= _names_set_by(scripts)

    def are_named_in(self, text: str) -> bool:
        return _names_any(text, self._names)

    def are_read_in(self, text: str) -> bool:
        return self.are_named_in(text) or _reads(_READS_OUTPUTS, self.ids, text)


def _what_it_is_given(task: Task) -> object:
    return task.script, task.inputs, task.env, task.is_in_doubt


def _passing(task: Task) -> Ending:
    return Ending(True, (ending_of(task) or Ending(True)).job_files)


def _healthy(check: Task, leg: Leg, stage: Stage) -> Mapping[Key, object]:
    walk, given = stage.walk(leg), {}
    for task in _tasks_that_run(walk, check.key):
        given[task.key] = _what_it_is_given(task)
        stage.note(walk, task, _passing(task))
    return given


def _after_a_failure(leg: Leg, task: Task, is_traced: bool, stage: Stage) -> Ending:
    if ending := ending_of(task):
        return ending
    if not purpose.can_fail_on_purpose(task.script):
        return Ending(True)
    if is_traced or purpose.runs_a_tool(task.script):
        return not_known("it depends on what the check did")
    return stage.run_script(leg, task)


def _but_for_options(script: str) -> list[list[str]]:
    return [[w for w in command.words if not w.startswith("-")] for command in commands_in(script)]


class StandIn(NamedTuple):
    text: str
    key: Key | None = None  # of the later step. `None` for another job


def steps_that_repeat(check: Task, leg: Leg) -> list[int]:
    """One run annotates or reports, and another, with other options, decides."""
    words = _but_for_options(check.script) if check.is_hidden else []
    steps = enumerate(leg.job.steps if words else ())
    deciding = ((at, step) for at, step in steps if not (step.continue_on_error or step.condition))
    return [at for at, step in deciding if _but_for_options(step.run) == words]


def _job_that_reads(traces: _Traces, leg: Leg, stage: Stage) -> StandIn | None:
    outputs = " ".join(leg.job.outputs.values())
    if _reads(_READS_OUTCOME, traces.ids, outputs) or traces.are_read_in(outputs):
        return StandIn("a job that reads its job's outputs")
    for job in (job for job in leg.workflow.jobs if leg.job.id in job.needs):
        scripts = (_scripts(stage.root, ".", step.run) for step in job.steps)
        if any(traces.are_named_in(text) and purpose.can_fail_on_purpose(text) for text in scripts):
            return StandIn(f"the job `{job.id}`")
    return None


def who_may_fail_for(check: Task, leg: Leg, stage: Stage) -> StandIn | None:
    """What may fail in the place of a check that does not fail its job itself.

    The job is played as if the check had met a defect. Only the steps that this reaches matter:
    those that now run or are given other values, and those that read what it may have written.
    """
    for at in (at for at in steps_that_repeat(check, leg) if at > check.key[0]):
        step = leg.job.steps[at]
        return StandIn(f"the later step `{first_line(step.name or step.run)}`", (at,))
    if not (check.ids or files_written_by(check.script) or _names_set_by(stage.scripts_of(check))):
        return None
    healthy, walk, traces = _healthy(check, leg, stage), stage.walk(leg), _Traces()
    for task in _tasks_that_run(walk, check.key):
        is_later = task.key > check.key
        is_traced = is_later and traces.are_read_in(f"{task.written}\n{stage.scripts_of(task)}")
        if task.key == check.key:
            ending = Ending(not task.is_hidden)
        elif is_traced or (is_later and healthy.get(task.key) != _what_it_is_given(task)):
            ending = _after_a_failure(leg, task, is_traced, stage)
            if not ending.passed and not task.is_hidden:
                return StandIn(f"the later step `{task.name}`", task.key)
        else:
            stage.note(walk, task, _passing(task))
            continue
        traces.add(task, stage.scripts_of(task), ending)
        stage.note(walk, task, ending)
        if is_traced:  # whatever it passes on is not known either
            traces.add(task, stage.scripts_of(task), Ending(None))
    return _job_that_reads(traces, leg, stage)
