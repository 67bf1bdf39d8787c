"""A program fails in a green set-up step, and the empty answer that it leaves skips a check."""

from collections.abc import Iterator, Sequence

from unearned.checks.ci.github.contexts import Runner
from unearned.checks.ci.github.expressions.values import Unknown, Value
from unearned.checks.ci.github.legs import Leg
from unearned.checks.jobs.calls import failed_calls
from unearned.checks.jobs.job import JobRun, Ran
from unearned.checks.jobs.plan.checks import LiveCheck
from unearned.checks.model import causes
from unearned.checks.model.findings import Finding, of_a_job
from unearned.system.ci import pairs_in
from unearned.system.secrets import masked
from unearned.system.shell.utilities import BASE_PROGRAMS


def _empty_answers(step: Ran) -> set[str]:
    """As a condition names each."""
    outputs, variables = (
        pairs_in(step.done.job_files.get(name, "")) for name in ("GITHUB_OUTPUT", "GITHUB_ENV")
    )
    names = {
        f"steps.{own}.outputs.{name}": v for own in step.task.ids for name, v in outputs.items()
    }
    names |= {f"env.{name}": value for name, value in variables.items()}
    return {name for name, value in names.items() if value.strip() in ("", "[]")}


def _is_skipped_by_outputs(leg: Leg, job: JobRun, answers: set[str]) -> bool:
    own = job.walked.leg.job
    outputs = [name for name, text in own.outputs.items() if any(each in text for each in answers)]
    if leg.job.span.file != own.span.file or not any(
        f"needs.{own.id}.outputs.{name}" in leg.job.condition for name in outputs
    ):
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


def switched_off(job: JobRun, checks: Sequence[LiveCheck]) -> Iterator[Finding]:
    """A failure for want of the network, or of the job's own set-up, would not happen in CI."""
    for key, step in job.steps.items():
        calls = [call for call in failed_calls(step.run) if call.name not in BASE_PROGRAMS]
        if not calls or not step.run.passed or step.run.attempt.network or job.failed_before(key):
            continue
        answers = _empty_answers(step)
        for check in [check for check in checks if _is_skipped(check, job, answers)][:1]:
            command = masked(" ".join((calls[0].name, *calls[0].arguments)))
            text = (
                f"In `{step.task.name}`, `{command:.100}` exits {calls[0].exit_code}, and the step "
                f"stays green. Its empty answer skips `{check.name}` of the job `{check.job}`."
            )
            yield of_a_job(
                job.walked.leg.job.id, step.task.location, causes.SWITCHED_OFF, text, step.task.name
            )
