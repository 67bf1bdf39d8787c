"""The table of report formats. A writer imports its module when called, to keep start-up short."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TextIO

from unearned.report.render.blocks import Block
from unearned.system.ci import room_in_summary
from unearned.system.secrets import masked

if TYPE_CHECKING:
    from unearned.checks.audit.result import AuditReport
    from unearned.history.drift import Drift

# Takes a report, the blocks of the drift section, and whether the view is the compact one.
View = Callable[[Any, Sequence[Block], bool], Sequence[Block]]


class Result:
    """What a command has to show. `kind` is that of its JSON."""

    def __init__(self, kind: str, report: Any, view: View, drift: "Drift | None" = None) -> None:
        self.kind, self.report, self.view, self.drift = kind, report, view, drift

    def blocks(self, compact: bool) -> Sequence[Block]:
        return self.view(self.report, self.drift_blocks(compact), compact)

    def drift_blocks(self, compact: bool) -> Sequence[Block]:
        if self.drift is None:
            return ()
        from unearned.report.drift_view import drift_blocks

        blocks = drift_blocks(self.drift, compact)
        if found := getattr(self.report, "map", None):
            from unearned.report.checks.map_view import lost_guard_blocks

            blocks += lost_guard_blocks(found, self.drift, compact)
        return blocks

    @property
    def is_of_a_change(self) -> bool:
        return self.kind == "audit-since"

    def as_audit(self) -> "AuditReport":
        """A score or a probe is taken for an audit of one check."""
        from unearned.checks.audit.result import AuditReport

        report = self.report
        return report if isinstance(report, AuditReport) else AuditReport("", [report])


def _all_masked(value: Any) -> Any:
    """A document of JSON. Its keys, and the values of our own enums, are no user's text."""
    if isinstance(value, dict):
        return {key: _all_masked(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_all_masked, value))
    return masked(value) if type(value) is str else value


def _write_markdown(result: Result, stream: TextIO) -> None:
    from unearned.report.render.markdown import render

    stream.write(render(result.blocks(compact=False), room_in_summary(stream)))


def _write_html(result: Result, stream: TextIO) -> None:
    from unearned.report.checks.page_view import page_blocks
    from unearned.report.checks.picture import STYLE, picture
    from unearned.report.render.html import page

    found = result.as_audit().map
    blocks = page_blocks(result.kind, result.as_audit(), result.drift_blocks(compact=False))
    stream.write(page(blocks, picture(found) if found else "", STYLE))


def _write_json(result: Result, stream: TextIO) -> None:
    from unearned.history.records import dump
    from unearned.report.documents import document

    dump(_all_masked(document(result.kind, result.report, result.drift)), stream)


def _write_sarif(result: Result, stream: TextIO) -> None:
    from unearned.history.records import dump
    from unearned.report.checks.sarif import sarif_log, sarif_of_a_change

    log = (
        sarif_of_a_change(result.report) if result.is_of_a_change else sarif_log(result.as_audit())
    )
    dump(_all_masked(log), stream)


def _write_junit(result: Result, stream: TextIO) -> None:
    from unearned.report.checks.junit import junit_of_a_change, junit_xml

    if result.is_of_a_change:
        stream.write(junit_of_a_change(result.report))
    else:
        stream.write(junit_xml(result.kind, result.as_audit()))


def _write_patch(result: Result, stream: TextIO) -> None:
    patch = result.report.patch
    stream.flush()
    stream.buffer.write(patch.diff if patch else b"")


# By the option that names the format's file.
WRITERS = {
    "report": _write_markdown,
    "json": _write_json,
    "sarif": _write_sarif,
    "junit": _write_junit,
    "html": _write_html,
    "patch": _write_patch,
}
