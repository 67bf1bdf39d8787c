"""Goes through the steps of one leg, and gives each its values. Its caller may run them."""

import os
import re
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from unearned.checks.ci.github.action_outputs import OUTPUTS_OF_ANY_ACTION, outputs_of_a_filter
from unearned.checks.ci.github.contexts import Runner
from unearned.checks.ci.github.expressions.templates import Filled, Templates
from unearned.checks.ci.github.expressions.values import (
    CaseSensitive,
    Partial,
    Unknown,
    Value,
    as_text,
    truth_of,
)
from unearned.checks.ci.github.legs import MAX_NESTING, Leg
from unearned.checks.ci.model import OF_THIS_REPOSITORY, Action, Step, Table, first_line
from unearned.checks.model.location import Location
from unearned.checks.tasks.nodes import Allowance
from unearned.errors import UnearnedError
from unearned.system.ci import pairs_in

Variables = Mapping[str, str | Unknown]
ActionReader = Callable[[str], Action | None]
CHECKOUT = "actions/checkout"
_SECRET = re.compile(r"""(?i)\bsecrets(?:\.|\[')(?!GITHUB_TOKEN\b)([\w-]+)""")


class Task(NamedTuple):
    """A step of the job, or of a composite action within it."""

    key: tuple[int, ...]  # its place, which is the same in every leg
    location: Location
    name: str
    script: str = ""
    uses: str = ""
    inputs: Mapping[str, str] = {}
    shell: str | None = None
    folder: str = "."  # from the workspace
    env: Mapping[str, str] = {}  # those that the workflow names, with their values now
    unknown_env: Mapping[str, Unknown] = {}
    unknowns: Sequence[Unknown] = ()  # in its own texts
    secrets: Sequence[str] = ()  # that its own texts name. They are empty here
    secret_env: Mapping[str, str] = {}  # the variables that would have held one, and its name
    false_condition: str = ""  # an `if` that keeps it from running. Its texts are then as written
    is_in_doubt: bool = False  # only GitHub knows whether its `if` holds
    is_hidden: bool = False  # by `continue-on-error`
    is_background: bool = False
    ids: tuple[str, ...] = ()  # its own, and those of the steps that it lies within
    written: str = ""  # all its texts, before any value was put in
    problem: str = ""  # why it cannot be read, with its file and line

    @property
    def action(self) -> str:
        return self.uses.partition("@")[0].lower()

    @property
    def is_own_checkout(self) -> bool:
        repository = self.inputs.get("repository", "")
        return self.action == CHECKOUT and (not repository or "${{" in repository)


class _Frame(NamedTuple):
    """The job's own steps, or those of one action."""

    templates: Templates
    results: dict[str, Value]  # the `steps` context
    env: Variables  # of the steps that it lies within
    outer: Task  # the step that uses the action, or else a stand-in for the job
    actions: tuple[str, ...] = ()  # the folders of those that it lies within


def _variables(table: Table, templates: Templates) -> dict[str, str | Unknown]:
    if isinstance(table, str):
        whole = templates.value(table) if table else {}
        values = whole if isinstance(whole, dict) else {}
    else:
        values = {str(name): templates.value(node) for name, node in table.items()}
    return {name: v if isinstance(v, Unknown) else as_text(v) for name, v in values.items()}


class Walk:
    """After a task with a script, `note` says what it wrote. If nobody does, that is pending."""

    def __init__(
        self,
        leg: Leg,
        root: str,
        runner: Runner,
        read_action: ActionReader,
        filters: Collection[str] = (),
    ) -> None:
        """`filters` name outputs that tell which files changed. An `if` on one is taken to hold."""
        self._filters = filters
        self._leg, self._root, self._runner, self._read_action = leg, root, runner, read_action
        self._allowance = Allowance(f"the job {leg.job_name}, with the actions that it uses,")
        self._declared: dict[str, str | Unknown] = {}
        self._checkout_path = "."
        self._may_have_set = False  # a step that was not run may have written to GITHUB_ENV
        self._outputs: Value = {}
        self._outcome: str | Unknown = "success"
        whole = Task((), leg.job.span.location, leg.job_name, false_condition=leg.false_condition)
        self._frame = _Frame(leg.templates(runner), {}, {}, whole)
        self.exported: dict[str, str] = {}  # through GITHUB_ENV
        self.path: list[str] = []  # through GITHUB_PATH, the latest first

    def take_in(self, job_files: Mapping[str, str]) -> None:
        self.exported |= pairs_in(job_files.get("GITHUB_ENV", ""))
        self.path[:0] = filter(None, reversed(job_files.get("GITHUB_PATH", "").split("\n")))

    def note(self, job_files: Mapping[str, str], passed: bool | None) -> None:
        """`passed` is `None` if that is not known."""
        self.take_in(job_files)
        self._outputs = dict(pairs_in(job_files.get("GITHUB_OUTPUT", "")))
        self._outcome = Unknown("outcome") if passed is None else "success" if passed else "failure"

    def note_unseen(self, task: Task, passed: bool | None, names: Iterable[str]) -> None:
        """For a task of a play, which may have any outputs, and may have set these variables."""
        self.note({}, passed)
        unknown = Unknown(f"the outputs of `{task.name}`")
        self._outputs = (
            outputs_of_a_filter(task.action, task.inputs, self._root, unknown) or unknown
        )
        self._may_have_set = True
        for name in names:
            self.exported.pop(name, None)
            self._declared[name] = Unknown(f"env.{name}")

    def _with_env(self, templates: Templates, own: Variables) -> Templates:
        known: dict[str, Value] = {**self._declared, **self.exported, **own}
        pending = Partial(Unknown("env", is_pending=True), known)
        return templates.with_contexts(env=pending if self._may_have_set else CaseSensitive(known))

    def _templates(self, frame: _Frame) -> Templates:
        return self._with_env(frame.templates, frame.env).with_contexts(steps=frame.results)

    def _default_shell(self, templates: Templates) -> str | None:
        return "sh" if templates.filled(self._leg.job.container).text else None

    def _filled(self, task: Task, step: Step, templates: Templates, own: Variables) -> Task:
        script, folder, shell = map(templates.filled, (step.run, step.folder, step.shell))
        inputs = {name.lower(): templates.filled(text) for name, text in step.inputs.items()}
        texts = (script, folder, shell, *inputs.values())
        tables = (self._leg.workflow.env, self._leg.job.env, step.env)
        written = {k: v for table in tables if not isinstance(table, str) for k, v in table.items()}
        env = {name: self.exported.get(name, value) for name, value in self._declared.items()}
        env |= own
        return task._replace(
            name=first_line(templates.filled(step.name).text or script.text or task.name),
            script=script.text,
            inputs={name: filled.text for name, filled in inputs.items()},
            shell=shell.text or self._default_shell(templates),
            folder=os.path.normpath(folder.text),
            env={name: value for name, value in env.items() if isinstance(value, str)},
            unknown_env={name: value for name, value in env.items() if isinstance(value, Unknown)},
            unknowns=tuple(unknown for text in texts for unknown in text.unknowns),
            secrets=_SECRET.findall(task.written),
            secret_env={k: name for k, v in written.items() for name in _SECRET.findall(str(v))},
        )

    def _local_action(self, step: Step, frame: _Frame) -> tuple[str, Action | None]:
        where = f"{step.span.file}, line {step.span.line}"
        in_workspace = step.uses.startswith("./")
        inner = os.path.relpath(step.uses, self._checkout_path) if in_workspace else step.uses[2:]
        folder = os.path.normpath(os.path.join(self._root, inner))
        if os.path.realpath(folder) in frame.actions:
            raise UnearnedError(f"{where}: the action {step.uses} calls itself. Remove that call")
        if len(frame.actions) >= MAX_NESTING:
            raise UnearnedError(f"{where}: actions are nested over {MAX_NESTING} deep. Merge some")
        if not os.path.isdir(folder):
            raise UnearnedError(f"{where}: there is no action in {step.uses}. Check the path")
        return os.path.realpath(folder), self._read_action(folder)

    def _action_frame(self, step: Step, folder: str, action: Action, frame: _Frame) -> _Frame:
        """`frame` has the step's own templates, variables and task."""
        given = frame.templates
        inner = given._replace(file=action.span.file)
        inputs: dict[str, Value] = {}
        for templates, texts in ((inner, action.defaults), (given, step.inputs)):
            for name, text in texts.items():
                filled = Filled(text) if frame.outer.false_condition else templates.filled(text)
                inputs[name.lower()] = filled.value
        github = given.scope.contexts["github"]
        if isinstance(github, Partial):
            github = Partial(github.rest, {**github, "action_path": folder})
        return frame._replace(
            templates=inner.with_contexts(inputs=inputs, github=github),
            results={},
            env={**frame.env, "GITHUB_ACTION_PATH": folder},
            actions=(*frame.actions, folder),
        )

    def _within(self, action: Action, frame: _Frame) -> Iterator[Task]:
        outcome = yield from self._steps(action.steps, frame)
        self._outputs, self._outcome = {}, outcome
        if not frame.outer.false_condition:
            templates = self._templates(frame)
            self._outputs = {k: templates.filled(t).value for k, t in action.outputs.items()}

    def _outputs_until_noted(self, step: Step) -> Value:
        name = f"steps.{step.id}.outputs"
        if step.uses:
            return Partial(Unknown(name), OUTPUTS_OF_ANY_ACTION)
        return Unknown(name, is_pending=not self._runner.is_real)

    def _step(self, task: Task, step: Step, frame: _Frame) -> Iterator[Task]:
        task = task._replace(false_condition=frame.outer.false_condition)
        templates = self._templates(frame)
        for text in step.texts():
            templates.require_valid(text)
        holds = bool(task.false_condition) or templates.holds(step.condition)
        if holds is False and templates.scope.status != "success":
            # The job may have been healthy up to this step, which may be the one that failed.
            healthy = templates._replace(scope=templates.scope._replace(status="success"))
            holds = False if healthy.holds(step.condition) is False else None
        if holds is False and any(name in step.condition for name in self._filters):
            holds = None
        if holds is False:
            task = task._replace(false_condition=step.condition or "success()")
        if not task.false_condition:
            frame = frame._replace(env={**frame.env, **_variables(step.env, templates)})
            templates, outer = self._with_env(templates, frame.env), frame.outer
            is_hidden = outer.is_hidden or bool(truth_of(templates.value(step.continue_on_error)))
            is_in_doubt = outer.is_in_doubt or holds is None
            task = task._replace(is_hidden=is_hidden, is_in_doubt=is_in_doubt)
            task = self._filled(task, step, templates, frame.env)
        else:  # as they are written, which still tells what an action is there for
            task = task._replace(inputs={name.lower(): text for name, text in step.inputs.items()})
        if step.uses.startswith(OF_THIS_REPOSITORY):
            folder, action = self._local_action(step, frame)
            if action:
                frame = frame._replace(templates=templates, outer=task)
                yield from self._within(action, self._action_frame(step, folder, action, frame))
                return
        if task.is_own_checkout and not task.false_condition:
            self._checkout_path = task.inputs.get("path") or "."
        if task.false_condition:
            self._outputs, self._outcome = {}, "skipped"
        elif given := outputs_of_a_filter(task.action, task.inputs, self._root, "true"):
            self._outputs = given
        yield task
        self._may_have_set |= bool(task.script) and not self._runner.is_real

    def _steps(self, steps: Sequence[Step], frame: _Frame) -> Generator[Task, None, str | Unknown]:
        """Returns their outcome as a whole."""
        whole: str | Unknown = "success"
        for number, step in enumerate(steps):
            self._allowance.count_step(len(step.run))
            name = first_line(step.name or step.run or step.uses.partition("@")[0] or "a step")
            key, ids = (*frame.outer.key, number), (*frame.outer.ids, *filter(None, [step.id]))
            task = Task(key, step.span.location, name, str(step.run), step.uses)
            written = "\n".join(step.texts())
            task = task._replace(is_background=step.is_background, ids=ids, written=written)
            self._outputs, self._outcome = self._outputs_until_noted(step), "success"
            try:
                yield from self._step(task, step, frame)
            except UnearnedError as error:
                self._allowance.count_text(0)  # if it is spent, that ends the whole job
                yield task._replace(problem=str(error))
            # The job goes on after a failed step, so only one that was allowed to fail says so.
            conclusion = "success" if self._outcome == "failure" else self._outcome
            outcome = self._outcome if step.continue_on_error else conclusion
            if not step.continue_on_error and self._outcome not in ("success", "skipped"):
                whole = self._outcome
            if step.id:
                result = {"outputs": self._outputs, "outcome": outcome, "conclusion": conclusion}
                frame.results[step.id] = result
        return whole

    def tasks(self) -> Iterator[Task]:
        leg = self._leg
        for table in (leg.job.container_env, leg.workflow.env, leg.job.env):
            self._declared |= _variables(table, self._with_env(self._frame.templates, {}))
        return self._steps(leg.job.steps, self._frame)

    def outputs(self) -> dict[str, Value]:
        """The job's, once its tasks have been gone through."""
        templates = self._templates(self._frame)
        return {name: templates.filled(t).value for name, t in self._leg.job.outputs.items()}
