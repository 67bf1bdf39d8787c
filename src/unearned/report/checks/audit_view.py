"""The report of `audit`: a line for each check, a block for each cause, and then the detail."""

from collections import Counter
from collections.abc import Iterator, Sequence

from unearned.checks.audit.result import AuditReport
from unearned.checks.audit.steps import NOT_RUN
from unearned.checks.model.causes import FAILS_TODAY, UNDECIDED, Cause
from unearned.checks.model.findings import Finding, urgency, verdict_of, worst_first
from unearned.checks.model.result import COPY, SANDBOX, ScoreReport
from unearned.checks.model.settings import short_name
from unearned.checks.model.verdicts import Verdict
from unearned.report.checks import live_view, map_view, probe_view, score_view
from unearned.report.render.blocks import Block, Bullets, Heading, Paragraph, Table, Tone
from unearned.report.render.figures import interval, plural

# How many checks the terminal's blocks describe in all. They only name the others.
_MOST_DESCRIBED = 12
_ALLOW_EMPTY = "If it may pass with nothing to check, set `allow_empty = true`."
_MORE = "--verbose adds every step, each finding's output, and a command that repeats it."
_ACCIDENTS = "--accidents also finds what one change, such as a rename, could turn green."


def _table(checks: Sequence[ScoreReport], compact: bool) -> Table:
    """A rate says something only of accidents or of inputs."""
    has_rates = any(not c.refusals and (not c.probed or c.probed.has_accidents) for c in checks)
    rows = []
    for check in checks:
        figure = "-" if check.refusals else f"{check.unearned}/{check.n} {interval(check.interval)}"
        where = live_view.place(check.location, compact)
        rows.append((short_name(check.name), verdict_of(check).words, *[figure] * has_rates, where))
    return Table(
        ("Check", "Verdict", *["Unearned passes"] * has_rates, "Where"), rows, one_line=True
    )


def _summary(report: AuditReport) -> Paragraph:
    counts = Counter(map(verdict_of, report.judged))
    parts = [f"{counts[verdict]} {verdict.words}" for verdict in Verdict if counts[verdict]]
    text = f"{', '.join(parts).replace('no score', 'with no score') or 'none finished'}."
    lead = f"{plural(report.found, 'check')}:"
    if report.is_live:
        lead = f"Audited {report.audited} of {lead}"
        if not parts:
            text = "none has a verdict." if report.has_finding else "nothing was measured."
    if report.not_selected:
        text += f" --only left out {len(report.not_selected)} more."
    if left := sum(step.role == NOT_RUN for step in report.steps):
        text += f" Of {plural(len(report.steps), 'step')}, {left} did not run."
    tone: Tone = "" if counts[Verdict.UNDECIDED] or report.not_audited else "good"
    return Paragraph(text, lead, "bad" if report.exit_code else tone)


def _isolation(checks: Sequence[ScoreReport]) -> Iterator[Block]:
    ways = {check.name: check.probed.isolation for check in checks if check.probed}
    sentences: list[str] = []
    for way in (SANDBOX, COPY):
        if names := [short_name(name) for name, own in ways.items() if own == way]:
            where = probe_view.WHERE[way]
            others = f"These ran {where}: {', '.join(names)}."
            sentences.append(others if sentences else f"Steps ran {where}.")
    sentences += dict.fromkeys(score_view.WRITES[c.isolation] for c in checks if c.isolation)
    if sentences:
        yield Paragraph(" ".join(sentences))


def _spared(checks: Sequence[ScoreReport]) -> Iterator[Block]:
    if count := sum(len(check.probed.spared) for check in checks if check.probed):
        untried = plural(count, "less likely accident")
        yield Paragraph(f"Not tried, to save runs: {untried}. A higher `max_runs` tries them.")


def _cause(
    cause: Cause, findings: Sequence[Finding], described: int, compact: bool
) -> Iterator[Block]:
    repairs = list(dict.fromkeys(finding.repair for finding in findings[:described]))
    lines = []
    for finding in findings[:described]:
        name = short_name(finding.check)
        own_repair = f" {finding.repair}" if len(repairs) > 1 else ""
        lines.append(
            f"{name} ({live_view.place(finding.location, compact)}): {finding.text}{own_repair}"
        )
    if others := [short_name(each.check) for each in findings[described:]]:
        lines.append(f"Also: {', '.join(others)}.")
    yield from (Heading(3, cause.title), Bullets(lines))
    advice = repairs if len(repairs) == 1 else []
    if any(finding.zero_items for finding in findings):
        advice.append(_ALLOW_EMPTY)
    if advice and findings[0].verdict is not Verdict.UNDECIDED:  # its text has the advice
        yield Paragraph(" ".join(advice), "Repair:", own_words=True)


def _causes(findings: Sequence[Finding], compact: bool) -> Iterator[Block]:
    by_cause: dict[Cause, list[Finding]] = {}
    for finding in findings:
        is_open = finding.verdict is Verdict.UNDECIDED
        by_cause.setdefault(UNDECIDED if is_open else finding.cause, []).append(finding)
    for cause, own in by_cause.items():
        described = max(_MOST_DESCRIBED // len(by_cause), 1) if compact else len(own)
        yield from _cause(cause, own, described, compact)


def _findings(report: AuditReport, compact: bool, is_brief: bool) -> Iterator[Block]:
    """In a live audit, by how near they are."""
    findings = [each for each in worst_first(report.judged) if each.verdict is not Verdict.ACCEPTED]
    if not report.is_live:
        yield from _causes(findings, compact)
        return
    wrong = [each for each in findings if each.verdict.is_wrong]
    now = [
        *_causes([each for each in wrong if each.cause is FAILS_TODAY], compact),
        *live_view.finding_blocks(sorted(report.workflow_findings, key=urgency), compact),
        *_causes(
            [each for each in wrong if each.is_now and each.cause is not FAILS_TODAY], compact
        ),
        *(map_view.finding_blocks(report.map, is_brief) if report.map else ()),
    ]
    near = list(_causes([each for each in wrong if not each.is_now], compact))
    yield from [Heading(2, "Wrong now"), *now] if now else ()
    yield from [Heading(2, "One change away"), *near] if near else ()
    yield from live_view.repair_blocks(report.patch)
    yield from [Heading(2, "The rest")] if now or near else ()
    yield from live_view.remote_blocks(report.judged)
    yield from _causes([each for each in findings if not each.verdict.is_wrong], compact)


def _stale_acceptances(checks: Sequence[ScoreReport]) -> Iterator[Block]:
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


def overview(
    report: AuditReport,
    drift: Sequence[Block],
    compact: bool,
    is_brief: bool,
    has_picture: bool = False,
) -> list[Block]:
    blocks: list[Block] = [Heading(1, f"unearned audit: {report.path}"), _summary(report)]
    blocks += live_view.logic_summary(report.workflow_findings)
    blocks += [*live_view.trouble_blocks(report), *live_view.missing_blocks(report.missing)]
    if not report.is_live:
        blocks.append(Paragraph(live_view.NO_WORKFLOW))
    if report.judged:
        blocks.append(_table(report.judged, compact))
    blocks += _findings(report, compact, is_brief)
    blocks += _stale_acceptances(report.judged)
    if report.map and report.map.entries:
        if not has_picture:
            blocks += [Heading(3, "Files that are guarded"), *map_view.duty_lines(report.map)]
        blocks += map_view.skipped_lines(report.map)
    if report.map:
        # That a check with a finding guards nothing is no question.
        idle = {check.name for check in report.judged if check.has_finding}
        entries = [e for e in report.map.entries if not (e.is_beyond_its_tool and e.check in idle)]
        blocks += map_view.other_blocks(report.map._replace(entries=entries), is_brief)
    blocks += live_view.not_audited_blocks(report.all_not_audited, compact)
    blocks += live_view.gate_blocks(report.logic, compact)
    return [*blocks, *live_view.job_blocks(report.jobs), *_spared(report.judged), *drift]


def audit_blocks(
    report: AuditReport, drift: Sequence[Block], compact: bool, verbose: bool = False
) -> list[Block]:
    blocks = overview(report, drift, compact, is_brief=compact and not verbose)
    if any(check.probed and not check.probed.has_accidents for check in report.checks):
        blocks += [Paragraph(""), Paragraph(_ACCIDENTS)]
    elif compact and not verbose and report.checks:
        blocks.append(Paragraph(""))
    if compact and not verbose:
        return [*blocks, *_isolation(report.checks), *[Paragraph(_MORE)] * bool(report.checks)]
    return [
        *blocks,
        *live_view.step_blocks(report.steps, compact),
        *_details(report.checks, compact),
    ]
