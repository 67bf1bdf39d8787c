"""Runs the scripts that decide a play, such as a gate's loop over the results, in the sandbox."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from tempfile import TemporaryDirectory

from unearned.checks.ci.github.contexts import Runner
from unearned.checks.ci.github.legs import Leg
from unearned.checks.ci.github.play.endings import Ending, not_known
from unearned.checks.ci.github.play.steps import Stage, its_step
from unearned.checks.ci.github.walk import Task
from unearned.checks.ci.github.workflows import read_action
from unearned.checks.isolation.sandbox.workspace import Keep, Workspace, open_workspace
from unearned.checks.jobs.machine import make_runner
from unearned.checks.jobs.plan import versions
from unearned.checks.jobs.plan.roles import followed, why_it_is_not_run
from unearned.checks.knowledge.effects import CONNECTS, INSTALLS
from unearned.checks.model.settings import StepSettings
from unearned.checks.model.verdicts import Verdict
from unearned.errors import UnearnedError
from unearned.system.shell.syntax import files_named

MOST_RUNS = 500
_SECONDS = 10


class Scripts:
    """Each is run once for the values that it is given, and leaves nothing behind."""

    def __init__(self, root: str, has_sandbox: bool, stack: ExitStack) -> None:
        self._root, self._stack = root, stack
        self._trouble = "" if has_sandbox else "--no-sandbox was given"
        self._gap = Verdict.NO_SCORE if has_sandbox else Verdict.UNDECIDED  # of such trouble
        self._spaces: dict[bool, tuple[str, Workspace]] = {}
        self._endings: dict[object, Ending] = {}
        self._slow: dict[object, Ending] = {}  # steps that are not tried with other values
        self.runs = 0

    def _space(self, has_files: bool) -> tuple[str, Workspace]:
        """Most gates need no file, and so need no copy of the repository."""
        if has_files not in self._spaces:
            folder = self._root if has_files else self._stack.enter_context(TemporaryDirectory())
            space = self._stack.enter_context(open_workspace(folder, lambda _: None))
            self._spaces[has_files] = folder, space
        return self._spaces[has_files]

    def _run(self, leg: Leg, task: Task) -> Ending:
        has_files = task.folder != "." or bool(files_named(task.script, self._root))
        folder, space = self._space(has_files)
        runner = Runner(space.sandbox.root, temporary=space.sandbox.temporary, is_real=True)
        space.sandbox.variables = make_runner(leg, runner, space.home / "runner")
        folder = f"{folder}/{task.folder}"
        if not space.has_folder(folder):
            return not_known(f"{its_step(task)} runs in {task.folder}, which is not here")
        settings = StepSettings(
            task.name, task.script, folder, env=task.env, shell=task.shell, of_a_workflow=True
        )
        done = space.set_up(settings, _SECONDS, Keep.NOTHING)
        self.runs += 1
        attempt = done.run.attempt
        if program := versions.missing_program(attempt.output, attempt.exit_code):
            how = versions.how_to_get(program)
            why = f"{its_step(task)} needs {program}, which is not here. {how}"
            return not_known(why, Verdict.NO_SCORE)
        if not attempt.answered:
            why = f"{its_step(task)} ran for {_SECONDS} seconds"
            self._slow[task.location] = not_known(why, Verdict.NO_SCORE)
            return self._slow[task.location]
        return Ending(done.run.passed, done.job_files)

    def _ending(self, leg: Leg, task: Task) -> Ending:
        step = followed(self._root, task)
        needs_network = (each for each in step.hazards if re.search(f"{CONNECTS}|{INSTALLS}", each))
        if reason := why_it_is_not_run(leg, task, step) or next(needs_network, ""):
            return not_known(f"{its_step(task)} cannot be run: {reason}")
        if self.runs >= MOST_RUNS:
            self._trouble = f"an audit runs at most {MOST_RUNS} such scripts"
        try:
            if not self._trouble:
                return self._run(leg, task)
        except UnearnedError as error:
            self._trouble = str(error)
        why = f"{its_step(task)} must be run in the sandbox, and {self._trouble}"
        return not_known(why, self._gap)

    def __call__(self, leg: Leg, task: Task) -> Ending:
        given = task.location, leg.event, task.script, *task.env.items()
        if given not in self._endings:
            self._endings[given] = self._slow.get(task.location) or self._ending(leg, task)
        return self._endings[given]


@contextmanager
def open_scripts(root: str, has_sandbox: bool = True) -> Iterator[Scripts]:
    """No sandbox is made unless a script needs one."""
    with ExitStack() as stack:
        yield Scripts(root, has_sandbox, stack)


def stage_with(root: str, scripts: Scripts) -> Stage:
    return Stage(root, cache(read_action), scripts)
