"""The reports of `score` and `audit`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from unearned.abstention.cases import ADVISORY, Case
from unearned.abstention.caveats import open_questions
from unearned.abstention.result import CaseResult, CheckStatus, ScoreReport, distinct_inputs
from unearned.report.blocks import Block, Bullets, Code, Heading, Paragraph, Table, Tone
from unearned.report.figures import bar, interval, plural, sentence

if TYPE_CHECKING:
    from unearned.abstention.audit import AuditReport

LIMITS = (
    "A score does not prove that the verifier is correct, that the corpus is exhaustive, or "
    "anything about other valid input. The built-in cases are this project's own, and "
    "model-labelled."
)


def _rate(report: ScoreReport) -> str:
    if report.refusals:
        return "ABSTAIN"
    return f"{report.unearned}/{report.n} = {report.rate:.1%}, {interval(report.interval)}"


def _evidence(result: CaseResult, with_command: bool = True) -> Iterator[Block]:
    yield Code(result.attempt.output) if result.attempt.output else Paragraph("It printed nothing.")
    if with_command:
        yield Paragraph("To reproduce it:")
        yield Code(result.reproduce, shell=True)


def _refusals(report: ScoreReport, compact: bool) -> Iterator[Block]:
    yield Paragraph("There is no score, and that is not a pass.", "ABSTAIN.", "bad")
    outputs = set()
    for number, (reason, control) in enumerate(report.refusals):
        yield Paragraph(reason)
        if control and control.attempt.output not in outputs:
            outputs.add(control.attempt.output)
            yield from _evidence(control, with_command=not compact or number == 0)


def _headline(report: ScoreReport) -> Iterator[Block]:
    text = "unearned passes, with the exact 95% interval."
    if report.unanswered:
        text += f" {plural(len(report.unanswered), 'case')} did not answer."
    is_earned = report.status is CheckStatus.EARNED
    if report.status is CheckStatus.UNDECIDED:
        yield Paragraph(text, f"UNDECIDED. {_rate(report)}")
    else:
        yield Paragraph(text, _rate(report), "good" if is_earned else "bad")
    yield from (Paragraph(question) for question in open_questions(report))
    inputs = plural(distinct_inputs(report.scored), "distinct input")
    passes = f", and the passes {distinct_inputs(report.findings)}" if report.findings else ""
    yield Paragraph(f"The scored cases are {inputs}{passes}.")
    for family, claim in report.claims.items():
        yield Paragraph(sentence(claim), f"Claim ({family}):")
    rows = [
        (name, f"{passed} of {of}", bar(passed / of))
        for name, (passed, of) in report.by_category().items()
    ]
    yield Table(("Category", "Passed", "Share"), rows, (1,))


def _finding(result: CaseResult, level: int) -> Iterator[Block]:
    case = result.case
    kind = "Accepted" if result.accepted else "Unearned"
    yield Heading(level, f"{kind} pass: {case.name} ({case.family}, {case.category})")
    why = sentence(case.why)
    if case.zero_items:
        why += " It is well-formed with zero items: --allow-empty is for owners who allow that."
    yield Paragraph(why, "Why it cannot pass:", own_words=True)
    if result.accepted:
        yield Paragraph(result.accepted, "Accepted because:")
    yield from _evidence(result)


def _described(result: CaseResult) -> str:
    text = f"{result.case.name}: the command {result.attempt.describe()}; {result.case.why}"
    return f"{sentence(text)} Accepted because: {result.accepted}" if result.accepted else text


def _remarks(report: ScoreReport, level: int) -> Iterator[Block]:
    unstable = [each.case.name for each in report.results if each.unstable]
    refused = [_described(each) for each in report.results if each.is_over_refusal]
    advisory = [_described(each) for each in report.results if each.case.category == ADVISORY]
    stale = [f"{name}: {why}" for name, why in report.stale_acceptances.items()]
    lists = {
        "Did not answer (each might have been a pass)": list(map(_described, report.unanswered)),
        "Unstable under --repeat (any pass counts; try --jobs 1)": unstable,
        "Over-refusal (sound input, never scored)": refused,
        "Advisory (not scored)": advisory,
        "Stale acceptances (remove them)": stale,
        "Hints": list(report.hints),
    }
    for title, lines in lists.items():
        if lines:
            yield from (Heading(level, title), Bullets(lines))


def _shaped_id(case: Case) -> str:
    return f"{case.id} ({case.shape})" if case.shape else case.id


def _body(report: ScoreReport, level: int, compact: bool) -> Iterator[Block]:
    yield from _refusals(report, compact) if report.refusals else _headline(report)
    if not compact or report.name != report.command:
        yield Paragraph(report.command, "Command:")
    yield from (Paragraph(note, "Note:") for note in report.notes)
    for result in report.findings:
        yield from _finding(result, level)
    yield from _remarks(report, level)
    if not compact:
        rows = [
            (_shaped_id(r.case), r.case.category, r.attempt.outcome, r.case.why)
            for r in report.results
        ]
        yield Heading(level, "All cases")
        yield Table(("Case", "Category", "Outcome", "Why"), rows)


def _limits(scored: bool) -> list[Block]:
    return [Heading(2, "Limits"), Paragraph(LIMITS)] if scored else []


def score_blocks(report: ScoreReport, drift: Sequence[Block], compact: bool) -> list[Block]:
    body = _body(report, 3 if compact else 2, compact)
    title = Heading(1, f"unearned score: {report.name}")
    return [title, *body, *drift, *_limits(scored=not report.refusals)]


def _status(check: ScoreReport) -> str:
    if check.refusals:
        return "no score"
    accepted = sum(bool(result.accepted) for result in check.results)
    counts = {
        "to fix": sum(not result.accepted for result in check.findings),
        "unanswered": len(check.open_unanswered),
        "advisory passed": len(check.open_advisories),
        "of its families not measured": len(check.not_earned),
        "accepted": accepted,
        "stale": len(check.stale_acceptances),
    }
    details = ", ".join(f"{count} {what}" for what, count in counts.items() if count)
    if check.status in (CheckStatus.EARNED, CheckStatus.UNDECIDED):
        return ": ".join(filter(None, (check.status, details)))
    return details


def _summary(report: "AuditReport") -> Paragraph:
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


def audit_blocks(report: "AuditReport", drift: Sequence[Block], compact: bool) -> list[Block]:
    blocks: list[Block] = [Heading(1, f"unearned audit: {report.path}"), _summary(report)]
    if report.not_run:
        blocks.append(Paragraph(f"Not run: {', '.join(report.not_run)}.", "Interrupted.", "bad"))
    rows = [(check.name, _rate(check), _status(check)) for check in report.checks]
    blocks += [Table(("Check", "Unearned passes", "Status"), rows), *drift]
    for check in report.checks:
        blocks += [Heading(2, check.name), *_body(check, 3, compact)]
    return blocks + _limits(scored=not all(check.refusals for check in report.checks))
