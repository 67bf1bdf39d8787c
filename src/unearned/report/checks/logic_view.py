"""What the play of the workflows found, for an audit and for its plan."""

from collections.abc import Iterator, Sequence

from unearned.checks.gates.result import Logic, NamedJob
from unearned.checks.model import causes
from unearned.checks.model.causes import Cause
from unearned.checks.model.findings import Finding
from unearned.report.checks.live_view import place
from unearned.report.render.blocks import Block, Bullets, Heading, Paragraph
from unearned.report.render.figures import plural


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


def summary(findings: Sequence[Finding]) -> Iterator[Block]:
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


def other_blocks(logic: Logic, compact: bool) -> Iterator[Block]:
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
