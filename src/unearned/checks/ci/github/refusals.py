"""Mistakes for which GitHub refuses a whole workflow.

An unknown key or function is none of them, since GitHub adds new ones.
"""

import os
from collections.abc import Iterator

from unearned.checks.ci.github.expressions.syntax import CONTEXT, UnknownCall, parse
from unearned.checks.ci.github.expressions.templates import sources_in
from unearned.checks.ci.github.expressions.values import ExpressionError
from unearned.checks.ci.github.legs import called_file
from unearned.checks.ci.github.play.jobs import in_order
from unearned.checks.ci.model import Job, Workflow
from unearned.system.yaml_subset import Invalid, Mapping, Text

Mistake = tuple[int, str]  # its line, and what is wrong
_NOT_IN_A_STEPS_IF = frozenset({"secrets"})
_NOT_IN_A_JOBS_IF = _NOT_IN_A_STEPS_IF | {"env", "matrix", "steps", "runner", "job", "strategy"}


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


def _in_a_job(job: Job, root: str) -> Iterator[Mistake]:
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


def _mistakes(workflow: Workflow, root: str) -> Iterator[Mistake]:
    for event, filters in workflow.triggers.items():
        for key in ("paths", "branches", "tags"):
            if isinstance(filters, Mapping) and {key, f"{key}-ignore"} <= filters.keys():
                yield filters.line, f"{event} has both `{key}` and `{key}-ignore`. Keep one"
    for job in workflow.jobs:
        yield from _in_a_job(job, root)


def require_accepted(workflow: Workflow, root: str) -> None:
    in_order(workflow)
    for line, reason in _mistakes(workflow, root):
        raise Invalid(workflow.span.file, line, reason)
