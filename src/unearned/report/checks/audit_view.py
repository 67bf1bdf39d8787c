"""The report of `audit`: a line for each check, a block for each cause, and then the detail."""

from collections import Counter
from collections.abc import Iterator, Sequence

from unearned.checks.audit.auditor import AuditReport
from unearned.checks.model.causes import Cause
from unearned.checks.model.concerns import Concern, Severity, worst_first
from unearned.checks.model.result import CheckStatus, ScoreReport
from unearned.checks.pipelines.workflows import FOLDER as WORKFLOWS
from unearned.report.checks import probe_view, score_view
from unearned.report.render.blocks import Block, Bullets, Heading, Paragraph, Table, Tone
from unearned.report.render.figures import interval, plural

# How many checks the terminal's blocks describe in all. They only name the others.
_MOST_DESCRIBED = 12
_WORST_FIRST = ("cannot fail", "unearned", "no score", "undecided", "accepted", "earned")
_ALLOW_EMPTY = "If it may pass with nothing to check, set `allow_empty = true`."
_MORE = "--verbose adds each finding's output, and a command that repeats it."


def _status_of(check: ScoreReport) -> str:
    return "cannot fail" if check.cannot_fail else check.status.replace("_", " ")


def _row(check: ScoreReport, compact: bool) -> tuple[str, str, str, str]:
    figure = "-" if check.refusals else f"{check.unearned}/{check.n} {interval(check.interval)}"
    where = str(check.location)
    if compact:
        where = where.rpartition(f"{WORKFLOWS}/")[2]
    return probe_view.short_name(check.name), _status_of(check), figure, where


def _summary(report: AuditReport) -> Paragraph:
    counts = Counter(map(_status_of, report.checks))
    parts = [f"{counts[status]} {status}" for status in _WORST_FIRST if counts[status]]
    text = f"{', '.join(parts).replace('no score', 'with no score') or 'none finished'}."
    if report.not_selected:
        text += f" --only left out {len(report.not_selected)} more."
    tone: Tone = "" if counts[CheckStatus.UNDECIDED] else "good"
    lead = f"{plural(len(report.checks) + len(report.not_run), 'check')}:"
    return Paragraph(text, lead, "bad" if report.exit_code else tone)


def _cause(cause: Cause, concerns: Sequence[Concern], described: int) -> Iterator[Block]:
    repairs = list(dict.fromkeys(concern.repair for concern in concerns[:described]))
    lines = []
    for concern in concerns[:described]:
        name = probe_view.short_name(concern.check.name)
        own_repair = f" {concern.repair}" if len(repairs) > 1 else ""
        lines.append(f"{name} ({concern.check.location}): {concern.text}{own_repair}")
    if others := [probe_view.short_name(each.check.name) for each in concerns[described:]]:
        lines.append(f"Also: {', '.join(others)}.")
    yield from (Heading(3, cause.title), Bullets(lines))
    advice = repairs if len(repairs) == 1 else []
    if any(concern.severity is Severity.UNEARNED_ON_NOTHING for concern in concerns):
        advice.append(_ALLOW_EMPTY)
    if advice and concerns[0].severity is not Severity.UNDECIDED:  # its text has the advice
        yield Paragraph(" ".join(advice), "Repair:", own_words=True)


def _causes(checks: Sequence[ScoreReport], compact: bool) -> Iterator[Block]:
    by_cause: dict[Cause, list[Concern]] = {}
    for concern in worst_first(checks):
        if concern.severity is not Severity.ACCEPTED:
            by_cause.setdefault(concern.cause, []).append(concern)
    for cause, concerns in by_cause.items():
        described = max(_MOST_DESCRIBED // len(by_cause), 1) if compact else len(concerns)
        yield from _cause(cause, concerns, described)
    stale = [
        f"{check.name}: {case}: {why}"
        for check in checks
        for case, why in check.stale_acceptances.items()
    ]
    if stale:
        yield from (Heading(3, "Acceptances to remove"), Bullets(stale))


def _details(checks: Sequence[ScoreReport], compact: bool) -> Iterator[Block]:
    limits = {}
    for check in checks:
        view = probe_view if check.probed else score_view
        yield Heading(2, check.name)
        yield from view.body(check, 3, compact)
        if not check.refusals:
            limits[view] = Paragraph(view.LIMITS)
    if limits:
        yield Heading(2, "Limits")
        yield from limits.values()


def audit_blocks(
    report: AuditReport, drift: Sequence[Block], compact: bool, verbose: bool = False
) -> list[Block]:
    blocks: list[Block] = [Heading(1, f"unearned audit: {report.path}"), _summary(report)]
    if report.not_run:
        blocks.append(Paragraph(f"Not run: {', '.join(report.not_run)}.", "Interrupted.", "bad"))
    header = ("Check", "Verdict", "Unearned passes", "Where")
    blocks.append(Table(header, [_row(check, compact) for check in report.checks], one_line=True))
    blocks += [*_causes(report.checks, compact), *drift]
    if compact and not verbose:
        return [*blocks, Paragraph(""), Paragraph(_MORE)]
    return [*blocks, *_details(report.checks, compact)]
