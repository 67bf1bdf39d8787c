"""The report of `audit`."""

from collections import Counter
from collections.abc import Sequence

from unearned.abstention.audit import AuditReport
from unearned.abstention.result import CheckStatus, ScoreReport
from unearned.report import probe_view, score_view
from unearned.report.blocks import Block, Heading, Paragraph, Table, Tone
from unearned.report.figures import plural


def _status(check: ScoreReport) -> str:
    if check.refusals:
        return "cannot fail" if check.cannot_fail else "no score"
    accepted = sum(bool(result.accepted) for result in check.results)
    counts = {
        "to fix": sum(not result.accepted for result in check.findings),
        "unanswered": len(check.open_unanswered),
        "advisory passed": len(check.open_advisories),
        "of its families not measured": len(check.not_earned),
        "left out": len(check.left_out),
        "of its defects passed": len(check.blind_spots),
        "accepted": accepted,
        "stale": len(check.stale_acceptances),
    }
    details = ", ".join(f"{count} {what}" for what, count in counts.items() if count)
    if check.status in (CheckStatus.EARNED, CheckStatus.UNDECIDED):
        return ": ".join(filter(None, (check.status, details)))
    return details


def _summary(report: AuditReport) -> Paragraph:
    counts = Counter(check.status for check in report.checks)
    unscored, undecided = counts[CheckStatus.NO_SCORE], counts[CheckStatus.UNDECIDED]
    total = plural(len(report.checks) + len(report.not_run), "check")
    parts = [f"{counts[CheckStatus.UNEARNED]} with an unearned pass to fix"]
    if undecided:
        parts.append(f"{undecided} undecided")
    parts.append(f"{unscored} with no score")
    tone: Tone = "" if undecided else "good"
    lead = f"{len(report.checks) - unscored} of {total} scored:"
    return Paragraph(f"{', '.join(parts)}.", lead, "bad" if report.exit_code else tone)


def audit_blocks(report: AuditReport, drift: Sequence[Block], compact: bool) -> list[Block]:
    blocks: list[Block] = [Heading(1, f"unearned audit: {report.path}"), _summary(report)]
    if report.not_run:
        blocks.append(Paragraph(f"Not run: {', '.join(report.not_run)}.", "Interrupted.", "bad"))
    rows = [(check.name, score_view.rate(check), _status(check)) for check in report.checks]
    blocks += [Table(("Check", "Unearned passes", "Status"), rows), *drift]
    limits = {}
    for check in report.checks:
        view = probe_view if check.probed else score_view
        blocks += [Heading(2, check.name), *view.body(check, 3, compact)]
        if not check.refusals:
            limits[view] = Paragraph(view.LIMITS)
    return [*blocks, Heading(2, "Limits"), *limits.values()] if limits else blocks
