"""A program fails in a green set-up step, and the empty answer that it leaves skips a check."""

from collections.abc import Iterator, Sequence

from unearned.checks.ci.github.contexts import Runner
from unearned.checks.ci.github.expressions.values import Unknown, Value
from unearned.checks.ci.github.legs import Leg
from unearned.checks.isolation.scenario import Call
from unearned.checks.jobs.job import JobRun, Ran
from unearned.checks.jobs.machine import own_checkout
from unearned.checks.jobs.plan.checks import LiveCheck
from unearned.checks.jobs.traces import failed_calls
from unearned.checks.model import causes
from unearned.checks.model.findings import Finding, of_a_job
from unearned.system.ci import pairs_in
from unearned.system.secrets import masked
from unearned.system.shell.utilities import BASE_PROGRAMS

_FATAL = "git", 128


def _empty_answers(step: Ran) -> set[str]:
    """As a condition names each."""
    files = step.done.job_files
    names = {f"env.{name}": text for name, text in pairs_in(files.get("GITHUB_ENV", "")).items()}
    for name, text in pairs_in(files.get("GITHUB_OUTPUT", "")).items():
        names |= {f"steps.{own}.outputs.{name}": text for own in step.task.ids}
    return {name for name, value in names.items() if value.strip() in ("", "[]")}


def _is_skipped_by_outputs(leg: Leg, job: JobRun, answers: set[str]) -> bool:
    own = job.walked.leg.job
    outputs = [name for name, text in own.outputs.items() if any(each in text for each in answers)]
    is_asked = any(f"needs.{own.id}.outputs.{name}" in leg.job.condition for name in outputs)
    if leg.job.span.file != own.span.file or not is_asked:
        return False
    needs: dict[str, Value] = {
        name: {"result": "success", "outputs": Unknown(name)} for name in leg.job.needs
    }
    needs[own.id] = {"result": "success", "outputs": dict(job.outputs)}
    templates = leg._replace(supposed={"needs": needs}).templates(Runner(job.site.root))
    return templates.holds(leg.job.condition) is False


def _is_skipped(check: LiveCheck, job: JobRun, answers: set[str]) -> bool:
    if check.walked is job.walked:
        part = job.left_out.get(check.task.key)
        return part is not None and any(name in part.task.false_condition for name in answers)
    return check.walked is not None and _is_skipped_by_outputs(check.walked.leg, job, answers)


def _failures(job: JobRun, step: Ran) -> list[Call]:
    """In a shallow clone, git lacks here what it lacks in CI, unless it has failed to fetch it."""
    calls = [call for call in failed_calls(step.run) if call.name not in BASE_PROGRAMS]
    checkout = own_checkout(part.task for part in job.walked.parts)
    fatal = [c for s in job.steps.values() for c in s.run.calls if (c.name, c.exit_code) == _FATAL]
    is_shallow = checkout and checkout.inputs.get("fetch-depth", "1") == "1"
    if is_shallow and all("diff" in call.arguments for call in fatal):
        calls += (call for call in fatal if call in step.run.calls)
    return calls


def switched_off(job: JobRun, checks: Sequence[LiveCheck]) -> Iterator[Finding]:
    """A failure for want of the network, or of the job's own set-up, would not happen in CI."""
    for key, step in job.steps.items():
        calls = _failures(job, step)
        if not calls or not step.run.passed or step.run.attempt.network or job.failed_before(key):
            continue
        answers = _empty_answers(step)
        for check in [check for check in checks if _is_skipped(check, job, answers)][:1]:
            command = masked(" ".join((calls[0].name, *calls[0].arguments)))
            text = (
                f"In `{step.task.name}`, `{command:.100}` exits {calls[0].exit_code}, and the step "
                f"stays green. Its empty answer skips `{check.name}` of the job `{check.job}`."
            )
            name, task = job.walked.leg.job.id, step.task
            yield of_a_job(name, task.location, causes.SWITCHED_OFF, text, task.name)
