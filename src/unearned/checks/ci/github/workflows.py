"""Reads GitHub's workflows and composite actions into the model, and refuses what GitHub does."""

import os
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

from unearned.checks.ci.github.expressions.syntax import CONTEXT, UnknownCall, parse
from unearned.checks.ci.github.expressions.templates import sources_in
from unearned.checks.ci.github.expressions.values import ExpressionError
from unearned.checks.ci.github.legs import called_file
from unearned.checks.ci.github.play.jobs import in_order
from unearned.checks.ci.model import (
    NOTHING,
    Action,
    Job,
    Pipeline,
    Span,
    Step,
    Table,
    Unread,
    Workflow,
)
from unearned.checks.tasks.file_names import WORKFLOWS
from unearned.checks.tasks.nodes import (
    Allowance,
    mapping_at,
    mappings_at,
    size_of,
    text_at,
    texts_at,
    top_mapping,
)
from unearned.errors import UnearnedError
from unearned.system.yaml_subset import Invalid, Mapping, Node, Text

_INHERITED = ("name", "uses", "env", "defaults", "runs-on", "container", "if", "continue-on-error")
_ONLY_WAIT = {"wait", "wait-all", "cancel"}  # for steps in the background
_MOST_NESTED = 10  # `parallel` within `parallel`
Mistake = tuple[int, str]  # its line, and what is wrong
_NOT_IN_A_STEPS_IF = frozenset({"secrets"})
_NOT_IN_A_JOBS_IF = _NOT_IN_A_STEPS_IF | {"env", "matrix", "steps", "runner", "job", "strategy"}


class _MalformedSteps(Exception):
    pass


def is_workflow(path: str) -> bool:
    in_folder = os.path.dirname(os.path.abspath(path)).endswith(f"/{WORKFLOWS}")
    return in_folder and path.endswith((".yml", ".yaml"))


def _span(path: str, node: Mapping) -> Span:
    return Span(path, node.line, node.last_line)


def _table(node: Mapping, key: str) -> Table:
    return text_at(node, key) if "${{" in text_at(node, key) else mapping_at(node, key)


def _texts(node: Mapping, key: str) -> dict[str, Text]:
    table = mapping_at(node, key)
    return {str(name): text_at(table, name) for name in table}


def _run_setting(key: str, step: Mapping, above: Sequence[Mapping]) -> Text:
    """The most specific one holds."""
    defaults = (mapping_at(mapping_at(each, "defaults"), "run") for each in above)
    values = (text_at(each, key) for each in (step, *defaults))
    return next((value for value in values if value not in ("", "~", "null")), NOTHING)


def _step(path: str, node: Mapping, above: Sequence[Mapping]) -> Step:
    has_script = bool(text_at(node, "run").strip())
    return Step(
        span=_span(path, node),
        id=text_at(node, "id"),
        name=text_at(node, "name"),
        run=text_at(node, "run") if has_script else NOTHING,
        uses=text_at(node, "uses").strip(),
        inputs=_texts(node, "with"),
        env=_table(node, "env"),
        shell=_run_setting("shell", node, above if has_script else ()),
        folder=_run_setting("working-directory", node, above if has_script else ()),
        condition=text_at(node, "if"),
        continue_on_error=text_at(node, "continue-on-error"),
        is_background=text_at(node, "background").lower() == "true",
    )


def _step_nodes(holder: Mapping, key: str, depth: int = 0) -> Iterator[Mapping]:
    """Those under `parallel` take their turns, in the order in which they are written."""
    nodes = mappings_at(holder, key)
    listed = holder.get(key)
    if not nodes or len(nodes) != len(listed or ()) or depth > _MOST_NESTED:
        raise _MalformedSteps
    for node in nodes:
        yield node
        if "parallel" in node:
            yield from _step_nodes(node, "parallel", depth + 1)


def _steps(
    path: str, holder: Mapping, above: Sequence[Mapping], allowance: Allowance, inherited: int
) -> list[Step]:
    steps = []
    for node in _step_nodes(holder, "steps"):
        allowance.count_step(inherited + size_of(node, 2))
        if "parallel" not in node and _ONLY_WAIT.isdisjoint(node):
            steps.append(_step(path, node, above))
    return steps


def _needs_steps(path: str, line: int, what: str) -> str:
    return (
        f"{path}, line {line}: {what} needs `steps`, each with keys such as `run: ...`. Check the "
        "indentation, and the space after each colon"
    )


def _job(path: str, name: Text, workflow: Mapping, allowance: Allowance) -> Job:
    node = mapping_at(mapping_at(workflow, "jobs"), name)
    inherited = sum(size_of(value, 2) for key, value in node.items() if key in _INHERITED)
    inherited += size_of(mapping_at(workflow, "env"), 1)
    inherited += size_of(mapping_at(workflow, "defaults"), 2)
    allowance.count_text(inherited + size_of(node, 2))
    pool, container = mapping_at(node, "runs-on"), mapping_at(node, "container")
    job = Job(
        span=Span(path, name.line, max(name.line, node.last_line)),
        id=str(name),
        name=text_at(node, "name"),
        needs=list(filter(None, texts_at(node, "needs"))),
        condition=text_at(node, "if"),
        matrix=mapping_at(node, "strategy").get("matrix"),
        machine=[*texts_at(node, "runs-on"), *texts_at(pool, "group"), *texts_at(pool, "labels")],
        container=text_at(node, "container") or text_at(container, "image"),
        container_env=_table(container, "env"),
        env=_table(node, "env"),
        outputs=_texts(node, "outputs"),
        uses=text_at(node, "uses").strip(),
        inputs=_texts(node, "with"),
        continue_on_error=text_at(node, "continue-on-error"),
        deploys="environment" in node,
        services=list(map(str, mapping_at(node, "services"))) or texts_at(node, "services"),
    )
    if job.uses:
        allowance.count_step(0)
        return job
    try:
        return job._replace(steps=_steps(path, node, (node, workflow), allowance, inherited))
    except _MalformedSteps:
        return job._replace(problem=_needs_steps(path, (node or name).line, f"the job {name}"))


def read_workflow(path: str, text: str | None = None) -> Workflow:
    """`text` stands for what the file holds."""
    top = top_mapping(Path(path), text)
    names = [name for name in mapping_at(top, "jobs") if isinstance(name, Text)]
    if not names:
        raise UnearnedError(f"{path}, line {top.line}: it has no `jobs`, so it is no workflow")
    triggers: dict[str, Node] = {str(event): NOTHING for event in texts_at(top, "on")}
    allowance = Allowance(path)
    jobs = [_job(path, name, top, allowance) for name in names]
    return Workflow(_span(path, top), triggers | mapping_at(top, "on"), _table(top, "env"), jobs)


def read_action(folder: str) -> Action | None:
    """`None` for one that is a Node program or an image."""
    paths = (os.path.join(folder, name) for name in ("action.yml", "action.yaml"))
    path = next(filter(os.path.isfile, paths), None)
    if path is None:
        raise UnearnedError(f"{folder} has no action.yml")
    top = top_mapping(Path(path))
    runs, inputs, outputs = (mapping_at(top, key) for key in ("runs", "inputs", "outputs"))
    if text_at(runs, "using").lower() != "composite":
        return None
    try:
        steps = _steps(path, runs, (), Allowance(path), inherited=0)
    except _MalformedSteps:
        raise UnearnedError(_needs_steps(path, runs.line, "the action")) from None
    return Action(
        span=_span(path, top),
        defaults={str(name): text_at(mapping_at(inputs, name), "default") for name in inputs},
        outputs={str(name): text_at(mapping_at(outputs, name), "value") for name in outputs},
        steps=steps,
    )


def _in_expressions(text: Text, barred: frozenset[str] = frozenset()) -> Iterator[Mistake]:
    """Only an `if` has contexts that are `barred`, and it needs no braces."""
    for line, source in sources_in(text, is_a_condition=bool(barred)):
        try:
            names = barred.intersection(parse(source).names(CONTEXT))
        except UnknownCall:
            continue
        except ExpressionError as error:
            yield line, f"the expression `{' '.join(source.split()):.80}` is wrong: {error}"
        else:
            yield from ((line, f"this `if` cannot read `{name}`") for name in sorted(names))


def _mistakes_in(job: Job, root: str) -> Iterator[Mistake]:
    if job.steps and not job.machine:
        yield job.span.line, f"the job {job.id} has no `runs-on`. Add it"
    if (file := called_file(job, root)) and not os.path.exists(file):
        yield job.span.line, f"the job {job.id} calls {job.uses}, and there is no such file"
    yield from _in_expressions(job.condition, _NOT_IN_A_JOBS_IF)
    for step in job.steps:
        if step.run and step.uses:
            yield step.span.line, "this step has both `run` and `uses`. Begin each with a dash"
        yield from _in_expressions(step.condition, _NOT_IN_A_STEPS_IF)
    for text in job.texts():
        yield from _in_expressions(text)


def _require_accepted(workflow: Workflow, root: str) -> None:
    """An unknown key or function is no mistake, since GitHub adds new ones."""
    in_order(workflow)
    for event, key in product(workflow.triggers, ("paths", "branches", "tags")):
        filters = workflow.filters(event)
        if key in filters and f"{key}-ignore" in filters:
            reason = f"{event} has both `{key}` and `{key}-ignore`. Keep one"
            raise Invalid(workflow.span.file, filters.line, reason)
    for job in workflow.jobs:
        for line, reason in _mistakes_in(job, root):
            raise Invalid(workflow.span.file, line, reason)


def read_pipeline(root: str) -> Pipeline:
    """A file that cannot be read loses no other."""
    folder = str(Path(root, WORKFLOWS))
    workflows, unread = [], []
    try:
        paths = [os.path.join(folder, name) for name in sorted(os.listdir(folder))]
    except (FileNotFoundError, NotADirectoryError):
        paths = []
    except OSError as error:
        reason = f"cannot read the folder {folder}: {error.strerror}"
        return Pipeline(root, [], [Unread(folder, reason)])
    for path in (path for path in paths if is_workflow(path) and not os.path.isdir(path)):
        try:
            workflow = read_workflow(path)
            _require_accepted(workflow, root)
            workflows.append(workflow)
        except UnearnedError as error:
            unread.append(Unread(path, str(error), error if isinstance(error, Invalid) else None))
        except RecursionError:
            unread.append(Unread(path, f"{path} is too long or too deeply nested to read"))
    return Pipeline(root, workflows, unread)
