"""The report of `audit --since`: what CI no longer catches, each at its line of the diff."""

from collections.abc import Iterator, Sequence

from unearned.checks.change.accepting import TRAILER, Acceptance
from unearned.checks.change.result import ChangeReport
from unearned.checks.model.findings import Finding
from unearned.checks.model.settings import short_name
from unearned.checks.model.verdicts import Verdict
from unearned.report.checks.live_view import not_audited_blocks
from unearned.report.render.blocks import Block, Bullets, Code, Heading, Paragraph, Tone
from unearned.report.render.figures import plural


def _outcome(report: ChangeReport) -> tuple[str, Tone]:
    wrong, accepted = report.of(Verdict.UNEARNED), report.of(Verdict.ACCEPTED)
    if report.is_interrupted:
        return "Interrupted.", "bad"
    if wrong:
        return f"CI catches less: {plural(len(wrong), 'finding')}.", "bad"
    if report.is_open:
        return "No answer.", "bad"
    if accepted:
        return f"{plural(len(accepted), 'finding')} accepted.", ""
    if report.not_audited:
        return "No loss was found in what could be tried.", ""
    return "No loss was found.", "good"


def _summary(report: ChangeReport) -> Iterator[Block]:
    text = f"{plural(len(report.files), 'file')} changed"
    own = [f"{short_name(each.name)} ({plural(each.runs, 'run')})" for each in report.affected]
    if own:
        text += f". Compared {len(own)} of {plural(report.found, 'check')}: {', '.join(own)}."
    elif report.is_open or report.findings or report.not_audited:
        text += ", and no check was compared by its runs."
    else:
        text += ", which can affect no check. Nothing was planted."
    yield Paragraph(text, *_outcome(report))
    if report.is_out_of_time:
        yield Paragraph("Not all was compared.", "The time of --budget ran out.")


def _finding(finding: Finding, report: ChangeReport, is_brief: bool) -> Iterator[Block]:
    yield Heading(3, f"{finding.location}: {finding.cause.title}")
    if finding.location and (lines := report.lines.get(finding.location)):
        yield Code(lines)
    yield Paragraph(finding.text)
    if finding.sets_exit_code:
        yield Paragraph(finding.repair, "Repair:", own_words=True)
    if finding.reproduce and (finding.sets_exit_code or not is_brief):
        is_red = finding.reproduce == finding.rejected_by  # the change has no such check to run
        yield Paragraph("To see it rejected:" if is_red else "To replay it:")
        yield Code(finding.reproduce, shell=True)
    if finding.rejected_by and finding.rejected_by != finding.reproduce and not is_brief:
        yield from (Paragraph("To see it rejected:"), Code(finding.rejected_by, shell=True))
    if finding.sets_exit_code:
        name = finding.check if finding.check.split() == [finding.check] else f'"{finding.check}"'
        yield Paragraph("If it is meant, end a commit message with:")
        yield Code(f"{TRAILER}: {name} REASON", shell=True)


def _acceptance(each: Acceptance) -> str:
    told = f"{'New' if each.is_new else 'Standing'}, in {each.source}: {each.name}"
    if not each.reason:
        return f"{told}. It gives no reason, and so accepts nothing."
    return f"{told}: {each.reason}" + ("" if each.is_used else " (it fits no finding)")


def change_blocks(
    report: ChangeReport, _: Sequence[Block], compact: bool, verbose: bool = False
) -> list[Block]:
    title = f"unearned audit: since {report.base.short}, {report.base.told}"
    blocks = [Heading(1, title), *_summary(report)]
    sections = {
        Verdict.UNEARNED: "Findings",
        Verdict.UNDECIDED: "Questions",
        Verdict.ACCEPTED: "Accepted",
    }
    for verdict, heading in sections.items():
        blocks += [Heading(2, heading)] if report.of(verdict) else []
        for finding in report.of(verdict):
            blocks += _finding(finding, report, compact and not verbose)
    if report.acceptances:
        blocks += [Heading(3, "Acceptances"), Bullets(list(map(_acceptance, report.acceptances)))]
    blocks += not_audited_blocks(report.not_audited, compact)
    if report.old_holes:
        holes = plural(report.old_holes, "hole")
        blocks += [
            Paragraph(""),
            Paragraph(
                f"The base had {holes} here too. `unearned audit` lists such.", own_words=True
            ),
        ]
    return blocks
