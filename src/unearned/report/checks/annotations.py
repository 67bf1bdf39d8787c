"""Findings as commands to GitHub's runner, which shows each at its line of the diff."""

import os
from collections.abc import Iterator

from unearned.checks.change.result import ChangeReport
from unearned.checks.model.location import Location
from unearned.checks.model.verdicts import Verdict
from unearned.report.render.blocks import visible
from unearned.system.paths import work_tree_of

_LEVELS = {Verdict.UNEARNED: "error", Verdict.UNDECIDED: "warning", Verdict.ACCEPTED: "notice"}


def _text(text: str) -> str:
    """With no line end left in it, nothing in it can begin a command."""
    return visible(text).replace("%", "%25")


def _property(text: str) -> str:
    return _text(text).replace(":", "%3A").replace(",", "%2C")


def _command(level: str, where: Location | None, title: str, text: str) -> str:
    place = ""
    if where:
        path = os.path.relpath(where.file, work_tree_of(os.path.dirname(where.file) or "."))
        place = f"file={_property(path)},line={where.line},"
    return f"::{level} {place}title={_property(title)}::{_text(text)}\n"


def annotations(report: ChangeReport) -> Iterator[str]:
    """The worst come first, since the runner keeps only ten of each level."""
    for verdict, level in _LEVELS.items():
        for finding in report.of(verdict):
            more = f"Accepted: {finding.accepted}" if finding.accepted else finding.repair
            yield _command(level, finding.location, finding.cause.title, f"{finding.text} {more}")
    for name, source, reason, gap in report.not_audited:
        if gap is Verdict.NO_SCORE:
            yield _command("error", source, "No answer", f"{name}: {reason}.")
