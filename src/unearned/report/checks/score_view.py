"""The report of `score`, and the parts of it that a probe's shares."""

from collections.abc import Iterator, Sequence

from unearned.checks.model.cases import ADVISORY, Case
from unearned.checks.model.questions import open_questions
from unearned.checks.model.result import LAYER, NO_LAYER, CaseResult, ScoreReport, distinct_inputs
from unearned.checks.model.verdicts import Verdict
from unearned.report.render.blocks import Block, Bullets, Code, Heading, Paragraph, Table
from unearned.report.render.figures import bar, interval, plural, sentence
from unearned.system.shell.syntax import has_placeholder

LIMITS = (
    "A score of 0 does not prove that a check is correct: it met only these few cases. The "
    "built-in ones are this project's own, and model-labelled."
)
WRITES = {
    LAYER: "What a scored command wrote went to a private layer, which was thrown away.",
    NO_LAYER: "A scored command ran with no private layer, so what it wrote stays.",
}
_WHAT_THE_RATE_IS = "unearned passes, with the exact 95% interval."
_APPENDED = (
    "The command has no {input}, so this case's path was appended to it. If it also checks paths "
    "of its own, its pass may be about those. `unearned probe` runs a step as it is."
)


def _rate(report: ScoreReport) -> str:
    return f"{report.unearned}/{report.n} = {report.rate:.1%}, {interval(report.interval)}"


def evidence(result: CaseResult, with_command: bool = True) -> Iterator[Block]:
    yield Code(result.attempt.output) if result.attempt.output else Paragraph("It printed nothing.")
    if with_command:
        yield Paragraph("To reproduce it:")
        yield Code(result.reproduce, shell=True)


def _refusals(report: ScoreReport, compact: bool) -> Iterator[Block]:
    lead = "CANNOT FAIL." if report.cannot_fail else "ABSTAIN."
    yield Paragraph("There is no score, and that is not a pass.", lead, "bad")
    outputs = set()
    for number, (reason, control) in enumerate(report.refusals):
        yield Paragraph(reason)
        if control and control.attempt.output not in outputs:
            outputs.add(control.attempt.output)
            yield from evidence(control, with_command=not compact or number == 0)


def _headline(report: ScoreReport) -> Iterator[Block]:
    tried = f"{plural(len(report.scored), 'input')} that it should reject"
    if report.probed:
        are_accidents = all(each.detail and each.detail.is_accident for each in report.scored)
        kind = "accident" if are_accidents else "trial"
        tried = f"{plural(len(report.scored), kind)} in which it should fail"
    text = f"Of {tried}, it passed {report.unearned or 'none'}."
    if report.unanswered:
        text += f" It gave no answer on {len(report.unanswered)}."
    is_earned = report.status is Verdict.EARNED
    if report.status is Verdict.UNDECIDED:
        yield Paragraph(_WHAT_THE_RATE_IS, f"UNDECIDED. {_rate(report)}")
    else:
        yield Paragraph(_WHAT_THE_RATE_IS, _rate(report), "good" if is_earned else "bad")
    yield Paragraph(text)
    if not report.probed and (different := distinct_inputs(report.scored)) < len(report.scored):
        yield Paragraph(f"Some of them are identical, so only {different} differ.")
    yield from (Paragraph(question) for question in open_questions(report))
    if not report.probed:
        for family, claim in report.claims.items():
            yield Paragraph(sentence(claim), f"A pass should mean ({family}):")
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
        why += " If your check may pass input with zero items, add --allow-empty."
    yield Paragraph(why, "Why it should fail:", own_words=True)
    if not has_placeholder(command):
        yield Paragraph(_APPENDED, "Note:")
    if result.accepted:
        yield Paragraph(result.accepted, "Accepted because:")
    yield from evidence(result)


def _described(result: CaseResult) -> str:
    text = f"{result.case.name}: the check {result.attempt.describe()}; {result.case.why}"
    return f"{sentence(text)} Accepted because: {result.accepted}" if result.accepted else text


def remarks(report: ScoreReport, level: int) -> Iterator[Block]:
    unstable = [each.case.name for each in report.results if each.unstable]
    refused = [_described(each) for each in report.results if each.is_over_refusal]
    # A probe tells the story of each advisory pass.
    listed = () if report.probed else report.results
    advisory = [_described(each) for each in listed if each.case.category == ADVISORY]
    stale = [f"{name}: {why}" for name, why in report.stale_acceptances.items()]
    lists = {
        "No answer (each might have been a pass)": list(map(_described, report.unanswered)),
        "Answered differently under --repeat (any pass counts; try --jobs 1)": unstable,
        "Valid input that it rejected (not scored)": refused,
        "Advisory: only you know whether these may pass (not scored)": advisory,
        "Acceptances to remove": stale,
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
    if report.isolation:
        yield Paragraph(WRITES[report.isolation])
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
