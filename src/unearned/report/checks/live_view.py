"""The parts of a report that only a live audit and its plan have."""

from collections.abc import Iterator, Sequence

from unearned.checks.audit.missing import Missing
from unearned.checks.audit.result import AuditReport, JobReport
from unearned.checks.audit.steps import StepReport
from unearned.checks.gates.result import Logic, NamedJob
from unearned.checks.model import causes
from unearned.checks.model.causes import Cause
from unearned.checks.model.findings import Finding
from unearned.checks.model.location import Location
from unearned.checks.model.result import ScoreReport
from unearned.checks.model.settings import short_name
from unearned.checks.model.verdicts import NotAudited
from unearned.checks.repairs.draft import Patch
from unearned.checks.tasks.file_names import WORKFLOWS
from unearned.errors import few_of
from unearned.report.render.blocks import Block, Bullets, Code, Heading, Paragraph
from unearned.report.render.figures import plural

_LEFT_OPEN = "What was not tried is left open."
_MOST_NAMED = 5
NO_WORKFLOW = "No workflow was audited, since the file has no `live = true`."


def place(location: Location | None, compact: bool) -> str:
    return str(location).rpartition(f"{WORKFLOWS}/")[2] if compact else str(location)


def not_audited_blocks(
    entries: Sequence[NotAudited], compact: bool, most_named: int | None = None
) -> Iterator[Block]:
    """Checks that share a reason share a line."""
    by_reason: dict[str, list[str]] = {}
    for name, source, reason, _ in entries:
        where = f" ({place(source, compact)})" if source else ""
        by_reason.setdefault(reason, []).append(short_name(name) + where)
    lines = [
        f"{few_of(names, most_named) if most_named else ', '.join(names)}: {reason}."
        for reason, names in by_reason.items()
    ]
    if lines:
        yield from (Heading(3, "Not audited"), Bullets(lines))


def trouble_blocks(report: AuditReport) -> Iterator[Block]:
    if report.is_interrupted:
        left = f"Not run: {', '.join(report.not_run)}." if report.not_run else _LEFT_OPEN
        yield Paragraph(left, "Interrupted.", "bad")
    if report.is_out_of_time:
        yield Paragraph(_LEFT_OPEN, "The time of --budget ran out.")
    if report.no_sandbox:
        yield Paragraph(f"{report.no_sandbox}.", "No step ran:", "bad")
    yield from _unanswered(report)


def _unanswered(report: AuditReport) -> Iterator[Block]:
    """Why it exits 2, where the count of checks does not show that."""
    if report.unanswered and not (report.has_finding or report.is_unmeasured):
        names = few_of(list(map(short_name, report.unanswered)), _MOST_NAMED)
        yield Paragraph(f"{names}.", "No pass, for want of an answer:", "bad")


def remote_blocks(checks: Sequence[ScoreReport]) -> Iterator[Block]:
    """One line for them all."""
    by_fault: dict[str, list[str]] = {}
    for check in checks:
        for result in check.remote_passes:
            by_fault.setdefault(result.case.name, []).append(short_name(check.name))
    if passes := [f"{name} ({', '.join(own)})" for name, own in by_fault.items()]:
        yield Paragraph("")
        yield Paragraph(f"passes under {'; '.join(passes)}.", "Remote, and no finding:")


def repair_blocks(patch: Patch | None) -> Iterator[Block]:
    if patch is None:
        return
    yield Heading(3, "The patch")
    lines = []
    for name, file, change, why_not in patch.repairs:
        ending = f"Only advice, since {why_not}." if why_not else "Proved, and in the patch."
        lines.append(f"{short_name(name)}: {change}, in {file}. {ending}")
    if lines:
        yield Bullets(lines)
    if patch.diff:
        yield from (Paragraph("To apply it from here:"), Code(patch.command, shell=True))
    else:
        yield Paragraph("It is empty, since no repair was proved.")


def job_blocks(jobs: Sequence[JobReport]) -> Iterator[Block]:
    if lines := list(dict.fromkeys(" ".join([f"{job.title}.", *job.notes]) for job in jobs)):
        yield from (Heading(3, "What was run"), Bullets(lines))


def step_blocks(steps: Sequence[StepReport], compact: bool) -> Iterator[Block]:
    lines = []
    for name, source, _, role, reason in steps:
        because = f", because {reason}" if reason else ""
        lines.append(f"{short_name(name)} ({place(source, compact)}): {role}{because}.")
    if lines:
        yield from (Heading(2, "Every step"), Bullets(lines))


def _lines(findings: Sequence[Finding], compact: bool) -> Iterator[str]:
    """The jobs that one gate leaves out share a line."""
    by_line: dict[object, list[Finding]] = {}
    for finding in findings:
        is_shared = finding.cause is causes.GATE_LEAVES_OUT
        line = (finding.job, finding.location) if is_shared else finding
        by_line.setdefault(line, []).append(finding)
    for first, *others in by_line.values():
        names = ", ".join(f"`{each.about}`" for each in others)
        also = f" Nor does it need {names}." if others else ""
        yield f"{place(first.location, compact)}: {first.text}{also}"


def logic_summary(findings: Sequence[Finding]) -> Iterator[Block]:
    if count := sum(not finding.accepted for finding in findings):
        yield Paragraph(f"{plural(count, 'finding')}.", "The workflows' logic:", "bad")


def finding_blocks(findings: Sequence[Finding], compact: bool) -> Iterator[Block]:
    by_cause: dict[tuple[Cause, str], list[Finding]] = {}
    for finding in (each for each in findings if not each.accepted):
        by_cause.setdefault((finding.cause, finding.repair), []).append(finding)
    for (cause, repair), own in by_cause.items():
        yield from (Heading(3, cause.title), Bullets(list(_lines(own, compact))))
        yield Paragraph(repair, "Repair:", own_words=True)


def _jobs(jobs: Sequence[NamedJob], compact: bool) -> str:
    return ", ".join(f"{job} ({place(source, compact)})" for job, source in jobs)


def gate_blocks(logic: Logic, compact: bool) -> Iterator[Block]:
    """What fails nothing."""
    lines = [f"Gates that were played: {_jobs(logic.gates, compact)}."] if logic.gates else []
    if logic.allowed_to_fail:
        jobs = _jobs(logic.allowed_to_fail, compact)
        lines.append(f"Allowed to fail, in some or all legs: {jobs}.")
    accepted = (finding for finding in logic.findings if finding.accepted)
    lines += (f"{finding.check}: {finding.told}" for finding in accepted)
    lines += (f"An acceptance to remove: {each}." for each in logic.stale_acceptances)
    if lines:
        yield from (Heading(3, "Gates, and jobs that may fail"), Bullets(lines))


def missing_blocks(missing: Missing) -> Iterator[Block]:
    if missing:
        yield Paragraph(missing.told, "Missing here:", own_words=True)
