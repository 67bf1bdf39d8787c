"""The report of `audit --plan`. A terminal gets two screens of it, findings first."""

from collections.abc import Iterator, Sequence
from textwrap import shorten

from unearned.checks.audit.preview import AuditPlan, PlannedJob
from unearned.checks.jobs.plan.roles import Role
from unearned.checks.model.findings import urgency
from unearned.checks.model.settings import short_name
from unearned.errors import few_of
from unearned.report.checks import live_view
from unearned.report.render import terminal
from unearned.report.render.blocks import Block, Bullets, Code, Heading, Paragraph
from unearned.report.render.figures import plural

_TWO_SCREENS = 48  # lines, of the usual width
_LONGEST_ENTRY = 230  # characters, which make three lines
_MOST_NAMED = 4
_CUT = "This is cut to two screens. --verbose shows it all, with each command."


def _opening(plan: AuditPlan) -> Iterator[Block]:
    found = plural(plan.checks + len(plan.not_audited), "check")
    text = f"An audit would try {plan.checks} of {found}."
    if plan.not_selected:
        text += f" --only left out {len(plan.not_selected)} more."
    yield Heading(1, f"unearned audit --plan: {plan.path}")
    yield Paragraph(text, "No check was run." if plan.logic.runs else "Nothing was run.")
    if not plan.is_live:
        yield Paragraph(live_view.NO_WORKFLOW)
    yield from live_view.logic_summary(plan.logic.findings)
    if plan.unreached:
        text = f"{few_of(plan.unreached, _MOST_NAMED)}. --budget gives it more time."
        yield Paragraph(text, "Not reached in time:", "bad")
    yield from live_view.missing_blocks(plan.missing)


def _in_full(job: PlannedJob, compact: bool) -> Iterator[Block]:
    yield Heading(3, job.title)
    yield from (Paragraph(f"{sentence}.") for sentence in job.lacks)
    for name, source, role, command, note in job.steps:
        said = f"{name} ({live_view.place(source, compact)})" + (f": {note}." if note else "")
        yield Paragraph(said, f"{role.capitalize()}:")
        if command.strip() not in ("", name):
            yield Code(command.strip("\n"))


def _in_brief(job: PlannedJob) -> str:
    names = [short_name(step.name) for step in job.steps if step.role is Role.CHECK]
    return ". ".join([f"{job.job or job.title}: {few_of(names, _MOST_NAMED)}", *job.lacks]) + "."


def _rest(plan: AuditPlan, compact: bool, is_cut: bool = False) -> Iterator[Block]:
    left = [*plan.not_audited, *plan.logic.not_played]
    yield from live_view.not_audited_blocks(left, compact, 1 if is_cut else None)
    if plan.untold:
        most = _MOST_NAMED if is_cut else len(plan.untold)
        names = few_of(list(map(short_name, plan.untold)), most)
        yield Paragraph("")
        yield Paragraph(f"{names}.", "Stand-ins did not reach the exit codes of:")
    yield from live_view.gate_blocks(plan.logic, compact)


def _cut(blocks: Sequence[Block], most: int) -> Iterator[Block]:
    """Each list keeps its first entries."""
    for block in blocks:
        if isinstance(block, Bullets):
            kept = [
                shorten(line, _LONGEST_ENTRY, placeholder=" ...") for line in block.items[:most]
            ]
            block = Bullets(
                kept + [f"And {len(block.items) - most:,} more."] * (len(block.items) > most)
            )
        yield block


def _fits(blocks: Sequence[Block]) -> bool:
    return terminal.render(blocks, terminal.Style()).count("\n") <= _TWO_SCREENS


def audit_plan_blocks(
    plan: AuditPlan, _drift: Sequence[Block], compact: bool, verbose: bool = False
) -> list[Block]:
    opening = list(_opening(plan))
    findings = list(live_view.finding_blocks(sorted(plan.logic.findings, key=urgency), compact))
    patch = list(live_view.repair_blocks(plan.patch))
    jobs = [block for job in plan.jobs for block in _in_full(job, compact)]
    whole = [*opening, *findings, *patch, *jobs, *_rest(plan, compact)]
    if verbose or not compact or (len(whole) <= _TWO_SCREENS and _fits(whole)):
        return whole
    rest = list(_rest(plan, compact, is_cut=True))
    if plan.jobs:
        rest[:0] = Heading(3, "What an audit would try"), Bullets(list(map(_in_brief, plan.jobs)))
    for of_findings, of_others in ((12, 12), (12, 6), (12, 3), (12, 1), (6, 1), (3, 1), (1, 1)):
        blocks = [*opening, *_cut([*findings, *patch], of_findings), *_cut(rest, of_others)]
        if _fits([*blocks, Paragraph(""), Paragraph(_CUT)]):
            break
    while not _fits([*blocks, Paragraph(""), Paragraph(_CUT)]) or isinstance(blocks[-1], Heading):
        blocks.pop()
    return [*blocks, Paragraph(""), Paragraph(_CUT)]
