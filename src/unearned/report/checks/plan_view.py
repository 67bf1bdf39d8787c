"""The report of `audit --plan`."""

from collections.abc import Sequence

from unearned.checks.audit.preview import AuditPlan
from unearned.report.checks import logic_view
from unearned.report.checks.live_view import NO_WORKFLOW, not_audited_blocks, place
from unearned.report.render.blocks import Block, Code, Heading, Paragraph
from unearned.report.render.figures import plural


def audit_plan_blocks(plan: AuditPlan, _drift: Sequence[Block], compact: bool) -> list[Block]:
    found = plural(plan.checks + len(plan.not_audited), "check")
    text = f"An audit would try {plan.checks} of {found}."
    if plan.not_selected:
        text += f" --only left out {len(plan.not_selected)} more."
    blocks: list[Block] = [
        Heading(1, f"unearned audit --plan: {plan.path}"),
        Paragraph(text, "No check was run." if plan.logic.runs else "Nothing was run."),
        *([] if plan.is_live else [Paragraph(NO_WORKFLOW)]),
        *logic_view.summary(plan.logic.findings),
        *logic_view.finding_blocks(plan.logic.findings, compact),
    ]
    for job in plan.jobs:
        blocks.append(Heading(3, job.title))
        for name, source, role, command, note in job.steps:
            said = f"{name} ({place(source, compact)})" + (f": {note}." if note else "")
            blocks.append(Paragraph(said, f"{role.capitalize()}:"))
            if command.strip() not in ("", name):
                blocks.append(Code(command.strip("\n")))
    blocks += not_audited_blocks([*plan.not_audited, *plan.logic.not_played], compact)
    return [*blocks, *logic_view.other_blocks(plan.logic, compact)]
