"""Checks as a SARIF 2.1.0 log: one result for each check and cause, and each unguarded file."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256
from typing import TYPE_CHECKING
from urllib.parse import quote

from unearned.checks.audit.result import AuditReport
from unearned.checks.model.causes import Cause
from unearned.checks.model.findings import Finding
from unearned.checks.model.location import Location
from unearned.checks.model.verdicts import NotAudited, Verdict
from unearned.history.records import Record
from unearned.report.render.blocks import visible
from unearned.system.paths import work_tree_of
from unearned.version import VERSION

if TYPE_CHECKING:
    from unearned.checks.change.result import ChangeReport

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)


def _message(text: str) -> Record:
    """In SARIF, `{0}` is a placeholder and `[text](target)` a link, even in plain text."""
    text = re.sub(r"[{}]", r"\g<0>\g<0>", visible(text))
    return {"text": re.sub(r"[\[\]]", r"\\\g<0>", text) if "](" in text else text}


def _uri(file: str) -> str:
    """From the top of its repository, or outside git from the current folder."""
    top = work_tree_of(os.path.dirname(file) or ".")
    if not os.path.exists(os.path.join(top, ".git")):
        top = os.path.realpath(".")
    return quote(os.fsencode(os.path.relpath(os.path.realpath(file), top)))


def _place(location: Location) -> Record:
    return {
        "physicalLocation": {
            "artifactLocation": {"uri": _uri(location.file)},
            "region": {"startLine": location.line},
        }
    }


def _result(finding: Finding) -> Record:
    # No line, case or output is in it, so it lasts as the repository changes.
    identity = sha256(ascii((finding.check, finding.cause.id)).encode()).hexdigest()
    return {
        "ruleId": finding.cause.id,
        "level": "error" if finding.sets_exit_code else "warning",
        "message": _message(
            f"{finding.check}: {finding.cause.title}. {finding.text} {finding.advice}".strip()
        ),
        "locations": [_place(finding.location)] if finding.location else [],
        "partialFingerprints": {"checkAndCause/v1": identity},
        "properties": {
            "check": finding.check,
            "cases": finding.cases,
            "reproduce": finding.reproduce,
        },
    }


def _rule(cause: Cause) -> Record:
    return {
        "id": cause.id,
        "shortDescription": _message(cause.title),
        "fullDescription": _message(f"{cause.title}. {cause.repair}"),
        "help": _message(cause.repair),
    }


def _notifications(report: AuditReport) -> Iterator[Record]:
    for name in report.not_run:
        text = f"{name} was not run: the audit was interrupted."
        yield {"level": "error", "message": _message(text)}
    yield from _of_gaps(report.all_not_audited, report.is_unmeasured)


def _of_gaps(entries: Iterable[NotAudited], is_unmeasured: bool = False) -> Iterator[Record]:
    for name, _, reason, gap in entries:
        level = "error" if is_unmeasured or gap is Verdict.NO_SCORE else "warning"
        yield {"level": level, "message": _message(f"{name} was not audited: {reason}.")}


def _log(every: Sequence[Finding], has_result: bool, notifications: Iterable[Record]) -> Record:
    # GitHub's code scanning ignores `suppressions`, and closes an alert only when it is left out.
    findings = [each for each in every if each.verdict is not Verdict.ACCEPTED]
    accepted = [each for each in every if each.verdict is Verdict.ACCEPTED]
    rules = list(map(_rule, dict.fromkeys(finding.cause for finding in findings)))
    # A check with no score is an error among the results. If it made the run unsuccessful, GitHub
    # would refuse the whole log, and the findings with it.
    invocation = {
        "executionSuccessful": has_result,
        "toolExecutionNotifications": list(notifications),
    }
    run = {
        "tool": {"driver": {"name": "unearned", "version": VERSION, "rules": rules}},
        "invocations": [invocation],
        "results": list(map(_result, findings)),
        "properties": {"accepted": [visible(f"{each.check}: {each.told}") for each in accepted]},
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def sarif_log(report: AuditReport) -> Record:
    is_measured = bool(report.judged) or (report.is_only_a_map and not report.is_unmeasured)
    has_result = (is_measured and not report.no_sandbox) or bool(report.logic.open_findings)
    return _log(report.findings, has_result and not report.is_interrupted, _notifications(report))


def sarif_of_a_change(report: "ChangeReport") -> Record:
    return _log(report.findings, report.exit_code != 2, _of_gaps(report.not_audited))
