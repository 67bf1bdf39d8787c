"""The reports of `probe` and `probe --plan`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from unearned.checks.model.result import (
    COPY,
    SANDBOX,
    CaseResult,
    FaultDetail,
    Probed,
    ScoreReport,
)
from unearned.checks.model.settings import short_name
from unearned.report.checks import score_view
from unearned.report.render.blocks import Block, Bullets, Code, Heading, Paragraph, Table
from unearned.report.render.figures import plural

if TYPE_CHECKING:
    from unearned.checks.accidents.preview import Preview

LIMITS = (
    "A probe does not prove that the step is correct, or that no other accident can turn it "
    "green. It speaks of this checkout on this machine. The defects and faults are this project's "
    "own, and model-labelled."
)
WHERE = {
    COPY: "in a copy at another path, with no sandbox",
    SANDBOX: "in a sandbox",
}
_NO_SANDBOX = " With --no-sandbox, a step that deploys would deploy that often."


def _by_cause(results: Sequence[CaseResult]) -> Iterator[tuple[FaultDetail, list[CaseResult]]]:
    groups: dict[tuple[str, str, str | None], tuple[FaultDetail, list[CaseResult]]] = {}
    for result in results:
        if detail := result.detail:
            same = detail.cause.id, detail.culprit, result.accepted
            groups.setdefault(same, (detail, []))[1].append(result)
    yield from groups.values()


def _passes(detail: FaultDetail, results: Sequence[CaseResult], level: int) -> Iterator[Block]:
    """The first of them is told in full, and the others are named."""
    first = results[0]
    kind = "Unearned" if first.is_finding else "Advisory"
    yield Heading(level, f"{'Accepted' if first.accepted else kind} pass: {first.case.name}")
    if detail.defect_in_words and detail.is_accident:
        yield Paragraph(f"{detail.defect_in_words}.", "The step rejects:")
    why = f"{first.case.why}."
    if first.case.zero_items:
        why += " If that is fine, use --allow-empty."
    yield Paragraph(why, "It passed when:") if detail.is_accident else Paragraph(first.case.why)
    if first.accepted:
        yield Paragraph(first.accepted, "Accepted because:")
    yield from score_view.evidence(first)
    if others := [f"{each.case.name}: {each.case.why}" for each in results[1:]]:
        yield from (Paragraph("With the same cause:"), Bullets(others))
    yield Paragraph(detail.repair, "Usual repair:")


def _observed(files: Sequence[object], programs: Mapping[str, object]) -> str:
    started = ", ".join(programs) or "no program that was seen"
    return f"The step read {plural(len(files), 'file')} of the project, and started {started}."


def _summary(probed: Probed) -> Paragraph:
    rejected = sum(defect.rejected for defect in probed.defects)
    return Paragraph(
        f"{_observed(probed.files_read, probed.programs)} It rejected {rejected} of "
        f"{plural(len(probed.defects), 'planted defect')}, and ran {plural(probed.runs, 'time')}, "
        f"{WHERE[probed.isolation or COPY]}."
    )


def body(report: ScoreReport, level: int, compact: bool) -> Iterator[Block]:
    probed = report.probed or Probed()
    yield from score_view.verdict(report, compact)
    if not compact or short_name(report.name) != report.command:
        yield from (Paragraph("", "Step:"), Code(report.command.strip("\n")))
    if probed.defects or probed.files_read:
        yield _summary(probed)
    elif probed.isolation:
        yield Paragraph(f"The step ran {WHERE[probed.isolation]}.")
    yield from (Paragraph(note, "Note:") for note in (*report.notes, *report.job_notes))
    advisory = [result for result in report.results if result.is_advisory_pass]
    for results in (report.findings, advisory):
        for detail, same in _by_cause(results):
            yield from _passes(detail, same, level)
    yield from score_view.remarks(report, level)
    if not compact:
        yield from score_view.all_cases(report, level)
        if rows := [(each.name, each.file, each.outcome) for each in probed.defects]:
            yield from (
                Heading(level, "Planted defects"),
                Table(("Defect", "File", "Outcome"), rows),
            )
        yield from (Code(each.diff) for each in probed.defects if each.diff)


def probe_blocks(report: ScoreReport, drift: Sequence[Block], compact: bool) -> list[Block]:
    title = Heading(1, f"unearned probe: {short_name(report.name)}")
    limits: list[Block] = [] if report.refusals else [Heading(2, "Limits"), Paragraph(LIMITS)]
    return [title, *body(report, 3 if compact else 2, compact), *drift, *limits]


def _duration(seconds: float) -> str:
    if seconds < 90:
        return plural(max(1, round(seconds)), "second")
    return plural(round(seconds / 60), "minute")


def plan_blocks(plan: "Preview", _drift: Sequence[Block], _compact: bool) -> list[Block]:
    estimate = f"It would take about {plan.runs} runs, or {_duration(plan.seconds)}."
    estimate += "" if plan.settings.sandbox else _NO_SANDBOX
    blocks: list[Block] = [
        Heading(1, f"unearned probe --plan: {short_name(plan.settings.name)}"),
        Paragraph(estimate, "Nothing was measured."),
        Paragraph(_observed(plan.seen.read, plan.seen.programs())),
        *(Paragraph(note, "Note:") for note in plan.notes),
    ]
    if not plan.defects:
        return [*blocks, Paragraph("There is no file to plant a defect in. Use --defect.")]
    faults = [f"{fault.name}: {fault.accident}" for fault in plan.faults]
    return [
        *blocks,
        Heading(2, "Defects, until the step rejects one in each kind of file"),
        Bullets([defect.describe() for defect in plan.defects]),
        Heading(2, "Faults, if it does"),
        Bullets(faults),
    ]
