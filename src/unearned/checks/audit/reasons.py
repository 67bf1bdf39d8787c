"""Why a live check that was tried has no verdict, and what would change that."""

import re
from collections.abc import Iterator, Sequence

from unearned.checks.ci.github.contexts import DUMMY_TOKEN
from unearned.checks.ci.github.play.steps import Stage
from unearned.checks.jobs.job import JobRun, Ran
from unearned.checks.jobs.plan import versions
from unearned.checks.jobs.plan.checks import LiveCheck
from unearned.checks.model.attempt import Attempt, ending_of
from unearned.checks.model.questions import CLOSING
from unearned.checks.model.result import ScoreReport

_SEALED = (
    "It does not look like a check, so it gets no network even with --online. If it is one, put "
    "`check` or `test` in its name"
)
_ONLINE = "If that is to install something, add --online"
_DEFECTS = "Give it `defects` in the file that `unearned init` writes"


def _lacking(red: Attempt) -> str:
    program = versions.missing_program(red.output, red.exit_code)
    return program and f"needs {program}, which is not installed here"


def how_it_failed(red: Attempt) -> str:
    if program := versions.missing_program(red.output, red.exit_code):
        return f"it {_lacking(red)}. {versions.how_to_get(program)}"
    return f"it {ending_of(red)} before any defect was planted"


def set_up_failure(failed: Sequence[Ran]) -> str:
    attempt = failed[0].run.attempt
    how = _lacking(attempt) or ending_of(attempt)
    return f"Its set-up failed at `{failed[0].task.name}`, which {how}"


def _of_the_network(attempts: Sequence[Attempt], check: LiveCheck, is_online: bool) -> list[str]:
    """Only if one of them was seen to ask for it."""
    seen = [attempt.network for attempt in attempts if attempt.network][:1]
    if seen and check.is_a_guess and attempts[0].network:
        return [*seen, _SEALED]
    return [*seen, _ONLINE] if seen and not is_online else seen


def _sentences(red: Attempt, check: LiveCheck, job: JobRun | None) -> Iterator[str]:
    failed = job.failed_before(check.task.key) if job else []
    if failed and _lacking(red):  # that step may have been the one to install it
        yield f"it {_lacking(red)}"
    else:
        yield how_it_failed(red)
    if failed:
        yield set_up_failure(failed)
    unknown = [name for name, value in check.task.unknown_env.items() if not value.is_pending]
    if (names := ", ".join([*unknown, *check.task.secret_env])) and not _lacking(red):
        yield f"It ran without {names}, which only GitHub knows"
    yield from dict.fromkeys(job.lacked() if job else ())
    yield from (f"It {each.told}" for each in (job.supplies.misfits(check.task.key) if job else ()))
    if not red.answered:
        yield "If it is only slow, give it a higher `timeout`"
    attempts = [red, *(step.run.attempt for step in failed)]
    yield from _of_the_network(attempts, check, is_online=job is None or job.site.is_online)


def why_it_is_red(red: Attempt, check: LiveCheck, job: JobRun | None) -> str:
    return ". ".join(_sentences(red, check, job))


def may_want_a_secret(attempt: Attempt, check: LiveCheck, job: JobRun | None, root: str) -> bool:
    """It names one, or so does a set-up step that failed. The job's token is of no use here."""
    task, failed = check.task, job.failed_before(check.task.key) if job else []
    if not attempt.answered or (_lacking(attempt) and not failed):
        return False
    if task.secrets or any(step.task.secrets for step in failed):
        return True
    has_a_token = DUMMY_TOKEN in task.script or DUMMY_TOKEN in task.env.values()
    texts = f"{attempt.output}\n{Stage(root).scripts_of(task)}"
    names = [
        *task.secret_env,
        *(["gh", "GITHUB_TOKEN", "GH_TOKEN", DUMMY_TOKEN] if has_a_token else []),
    ]
    return any(re.search(rf"\b{re.escape(name)}\b", texts) for name in names)


def why_no_verdict(report: ScoreReport, check: LiveCheck, is_online: bool) -> str:
    reason, control = report.refusals[0]
    sentences = [reason[0].lower() + reason[1:].rstrip(".")]
    is_cut_short = CLOSING in report.left_out or (report.probed and report.probed.is_unfinished)
    if control is None and report.runs and not is_cut_short and not report.is_a_question:
        healthy = [result.attempt for result in report.results[:1]]
        sentences += [_DEFECTS, *_of_the_network(healthy, check, is_online)]
    return ". ".join(sentences)
