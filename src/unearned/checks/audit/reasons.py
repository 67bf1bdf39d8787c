"""Why a live check that was tried has no verdict, and what would change that."""

import re
from collections.abc import Iterator, Sequence

from unearned.checks.ci.github.play.steps import Stage
from unearned.checks.guards.map.doubts import what_its_job_lacked
from unearned.checks.jobs.job import ending_of
from unearned.checks.jobs.plan import versions
from unearned.checks.jobs.plan.checks import LiveCheck
from unearned.checks.model.attempt import Attempt
from unearned.checks.model.questions import CLOSING
from unearned.checks.model.result import ScoreReport

_SEALED = (
    "It does not look like a check, so it gets no network even with --online. If it is one, put "
    "`check` or `test` in its name"
)
_ONLINE = "If that is to install something, add --online"
_DEFECTS = "Give it `defects` in the file that `unearned init` writes"


def how_it_failed(red: Attempt) -> str:
    if program := versions.missing_program(red.output, red.exit_code):
        return f"it needs {program}, which is not installed here. {versions.how_to_get(program)}"
    return f"it {ending_of(red)} before any defect was planted"


def _of_a_red_step(red: Attempt, check: LiveCheck, failed: Sequence[str]) -> Iterator[str]:
    yield how_it_failed(red)
    if failed:
        yield f"Its set-up failed at `{failed[0]}`"
    unknown = [name for name, value in check.task.unknown_env.items() if not value.is_pending]
    if unknown and not versions.missing_program(red.output, red.exit_code):
        yield f"It ran without {', '.join(unknown)}, which only GitHub knows"
    yield from dict.fromkeys(what_its_job_lacked(check.walked) if check.walked else ())


def _of_the_network(check: LiveCheck, is_online: bool) -> list[str]:
    if check.is_a_guess:
        return [_SEALED]
    return [] if is_online else ["There was no network: if its job needs it, add --online"]


def why_it_is_red(red: Attempt, check: LiveCheck, failed: Sequence[str], is_online: bool) -> str:
    """`failed` names the set-up steps that did."""
    sentences = list(_of_a_red_step(red, check, failed))
    if not red.answered:
        return ". ".join([*sentences, "If it is only slow, give it a higher `timeout`"])
    if red.network and not is_online:
        return ". ".join([*sentences, red.network, *(_of_the_network(check, True) or [_ONLINE])])
    sentences += filter(None, [red.network])
    if failed or not versions.missing_program(red.output, red.exit_code):
        sentences += _of_the_network(check, is_online)
    return ". ".join(sentences)


def is_for_want_of_a_secret(red: Attempt, check: LiveCheck, root: str, in_set_up: bool) -> bool:
    """`in_set_up` says that an earlier step needed one, and was left out."""
    if not red.rejected:
        return False
    texts = f"{red.output}\n{Stage(root).scripts_of(check.task)}"
    names = (name for name, value in check.task.unknown_env.items() if value.is_secret)
    return in_set_up or any(re.search(rf"\b{re.escape(name)}\b", texts) for name in names)


def why_no_verdict(report: ScoreReport, check: LiveCheck, is_online: bool) -> str:
    reason, control = report.refusals[0]
    sentences = [reason[0].lower() + reason[1:].rstrip(".")]
    has_tried_all = report.runs and CLOSING not in report.left_out
    if control is None and has_tried_all and not report.is_a_question:
        sentences += [_DEFECTS, *_of_the_network(check, is_online)]
    return ". ".join(sentences)
