"""The text of `--html`. It leaves the counts to its picture, and repeats nothing check by check."""

from collections.abc import Iterator, Sequence

from unearned.checks.audit.result import AuditReport
from unearned.checks.model.findings import worst_first
from unearned.checks.model.settings import short_name
from unearned.report.checks.audit_view import overview
from unearned.report.checks.map_view import map_blocks
from unearned.report.render.blocks import Block, Code, Heading


def _commands(report: AuditReport) -> Iterator[Block]:
    for finding in worst_first(report.judged):
        if finding.reproduce:
            yield Heading(3, f"{short_name(finding.check)}: {finding.cause.id}")
            yield Code(finding.reproduce, shell=True)


def page_blocks(kind: str, report: AuditReport, drift: Sequence[Block]) -> list[Block]:
    if kind == "map":
        return map_blocks(report, drift, compact=False, has_picture=True)
    commands = list(_commands(report))
    blocks = overview(report, drift, compact=False, is_brief=False, has_picture=True)
    return [*blocks, Heading(2, "To repeat a finding"), *commands] if commands else blocks
