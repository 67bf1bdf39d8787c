"""The report of `score`, and the parts of it that a probe's shares."""

from collections.abc import Iterator, Sequence

from unearned.abstention.cases import ADVISORY, Case
from unearned.abstention.caveats import open_questions
from unearned.abstention.result import CaseResult, CheckStatus, ScoreReport, distinct_inputs
from unearned.report.blocks import Block, Bullets, Code, Heading, Paragraph, Table
from unearned.report.figures import bar, interval, plural, sentence
from unearned.system.shell import has_placeholder

LIMITS = (
    "A score does not prove that the verifier is correct, that the corpus is exhaustive, or "
    "anything about other valid input. The built-in cases are this project's own, and "
    "model-labelled."
)
_APPENDED = (
    "The command has no {input}, so this case's path was appended to it. If it also checks paths "
    "of its own, its pass may be about those. `unearned probe` runs a step as it is."
)


def rate(report: ScoreReport) -> str:
    if report.refusals:
        return "ABSTAIN"
    return f"{report.unearned}/{report.n} = {report.rate:.1%}, {interval(report.interval)}"


def evidence(result: CaseResult, with_command: bool = True) -> Iterator[Block]:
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
            yield from evidence(control, with_command=not compact or number == 0)


def _headline(report: ScoreReport) -> Iterator[Block]:
    text = "unearned passes, with the exact 95% interval."
    if report.unanswered:
        text += f" {plural(len(report.unanswered), 'case')} did not answer."
    is_earned = report.status is CheckStatus.EARNED
    if report.status is CheckStatus.UNDECIDED:
        yield Paragraph(text, f"UNDECIDED. {rate(report)}")
    else:
        yield Paragraph(text, rate(report), "good" if is_earned else "bad")
    yield from (Paragraph(question) for question in open_questions(report))
    if not report.probed:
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


def verdict(report: ScoreReport, compact: bool) -> Iterator[Block]:
    return _refusals(report, compact) if report.refusals else _headline(report)


def _finding(result: CaseResult, level: int, command: str) -> Iterator[Block]:
    case = result.case
    kind = "Accepted" if result.accepted else "Unearned"
    yield Heading(level, f"{kind} pass: {case.name} ({case.family}, {case.category})")
    why = sentence(case.why)
    if case.zero_items:
        why += " It is well-formed with zero items: --allow-empty is for owners who allow that."
    yield Paragraph(why, "Why it cannot pass:", own_words=True)
    if not has_placeholder(command):
        yield Paragraph(_APPENDED, "Note:")
    if result.accepted:
        yield Paragraph(result.accepted, "Accepted because:")
    yield from evidence(result)


def _described(result: CaseResult) -> str:
    text = f"{result.case.name}: the command {result.attempt.describe()}; {result.case.why}"
    return f"{sentence(text)} Accepted because: {result.accepted}" if result.accepted else text


def remarks(report: ScoreReport, level: int) -> Iterator[Block]:
    unstable = [each.case.name for each in report.results if each.unstable]
    refused = [_described(each) for each in report.results if each.is_over_refusal]
    # A probe tells the story of each advisory pass.
    listed = () if report.probed else report.results
    advisory = [_described(each) for each in listed if each.case.category == ADVISORY]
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


def all_cases(report: ScoreReport, level: int) -> Iterator[Block]:
    rows = [
        (_shaped_id(r.case), r.case.category, r.attempt.outcome, r.case.why) for r in report.results
    ]
    yield Heading(level, "All cases")
    yield Table(("Case", "Category", "Outcome", "Why"), rows)


def body(report: ScoreReport, level: int, compact: bool) -> Iterator[Block]:
    yield from verdict(report, compact)
    if not compact or report.name != report.command:
        yield Paragraph(report.command, "Command:")
    yield from (Paragraph(note, "Note:") for note in report.notes)
    for result in report.findings:
        yield from _finding(result, level, report.command)
    yield from remarks(report, level)
    if not compact:
        yield from all_cases(report, level)


def score_blocks(report: ScoreReport, drift: Sequence[Block], compact: bool) -> list[Block]:
    limits: list[Block] = [] if report.refusals else [Heading(2, "Limits"), Paragraph(LIMITS)]
    title = Heading(1, f"unearned score: {report.name}")
    return [title, *body(report, 3 if compact else 2, compact), *drift, *limits]
