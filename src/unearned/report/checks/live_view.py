"""The parts of a report that only a live audit has."""

from collections.abc import Iterator, Sequence

from unearned.checks.audit.logic.result import NotAudited
from unearned.checks.audit.result import AuditReport, JobReport
from unearned.checks.model.location import Location
from unearned.checks.model.settings import short_name
from unearned.checks.pipelines.file_names import WORKFLOWS
from unearned.report.render.blocks import Block, Bullets, Heading, Paragraph


def place(location: Location | None, compact: bool) -> str:
    return str(location).rpartition(f"{WORKFLOWS}/")[2] if compact else str(location)


def not_audited_blocks(entries: Sequence[NotAudited], compact: bool) -> Iterator[Block]:
    """Checks that share a reason share a line."""
    by_reason: dict[str, list[str]] = {}
    for name, source, reason in entries:
        where = f" ({place(source, compact)})" if source else ""
        by_reason.setdefault(reason, []).append(short_name(name) + where)
    if lines := [f"{', '.join(names)}: {reason}." for reason, names in by_reason.items()]:
        yield from (Heading(3, "Not audited"), Bullets(lines))


def trouble_blocks(report: AuditReport) -> Iterator[Block]:
    if report.not_run:
        yield Paragraph(f"Not run: {', '.join(report.not_run)}.", "Interrupted.", "bad")
    if report.no_sandbox:
        yield Paragraph(f"{report.no_sandbox}.", "No job ran:", "bad")


def job_blocks(jobs: Sequence[JobReport]) -> Iterator[Block]:
    if lines := list(dict.fromkeys(" ".join([f"{job.title}.", *job.notes]) for job in jobs)):
        yield from (Heading(3, "What was run"), Bullets(lines))
