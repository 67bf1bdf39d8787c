"""Checks as a JUnit XML report: a test case for each check, workflow finding and duty of a map.

It has only the attributes that the strictest reader allows: the Jenkins xUnit plugin, by its
junit-10.xsd. So a test case has no `file` or `line`, and the root no `skipped`.
"""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from unearned.checks.audit.result import AuditReport
from unearned.checks.model.duties import Duty
from unearned.checks.model.findings import Finding, worst_first
from unearned.checks.model.guards import Entry
from unearned.checks.model.verdicts import NotAudited, Verdict
from unearned.report.render.blocks import inert, visible, visible_lines
from unearned.report.render.figures import plural

if TYPE_CHECKING:
    from unearned.checks.change.result import ChangeReport

# By the worst finding of a check. An undecided one is no pass, and by default no failure either.
_TAGS = {Verdict.NO_SCORE: "error", Verdict.UNDECIDED: "skipped", Verdict.ACCEPTED: "system-out"}
_COUNTS = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def _detail(findings: Sequence[Finding]) -> Iterator[str]:
    if findings[0].location:
        yield visible(f"At {findings[0].location}")
    for finding in findings:
        yield visible(f"{finding.cause.title}. {finding.told}")
        yield visible(finding.repair)
        if finding.reproduce:
            yield from ("To reproduce it:", *visible_lines(finding.reproduce))


def _add_case(suite: Element, name: str) -> Element:
    return SubElement(suite, "testcase", name=visible(name), classname=suite.attrib["name"])


def _add_findings(suite: Element, name: str, findings: Sequence[Finding]) -> None:
    """The worst comes first."""
    case = _add_case(suite, name)
    if findings:
        worst = findings[0]
        tag = _TAGS.get(worst.verdict, "failure")
        outcome = SubElement(case, "error" if tag == "skipped" and worst.sets_exit_code else tag)
        if tag != "system-out":
            outcome.set("message", visible(f"{worst.cause.title}. {worst.text}"))
        outcome.text = "\n".join(_detail(findings))


def _add_duty(suite: Element, duty: Duty, entries: Sequence[Entry]) -> None:
    case = _add_case(suite, f"map: {duty.heading}")
    if findings := [entry for entry in entries if entry.verdict is Verdict.UNEARNED]:
        failure = SubElement(
            case, "failure", message=f"Unguarded: {plural(len(findings), 'file')}."
        )
        failure.text = "\n".join(visible(f"{entry.file}: {entry.reason}") for entry in findings)
    elif unknown := next((entry for entry in entries if entry.is_open), None):
        SubElement(case, "error", message=visible(f"No answer: {unknown.reason}."))
    elif all(entry.verdict is not Verdict.EARNED for entry in entries):
        SubElement(case, "skipped", message="No file was shown to be guarded.")


def _add_gaps(suite: Element, entries: Sequence[NotAudited], is_unmeasured: bool = False) -> None:
    for name, _, reason, gap in entries:
        # With every test skipped, a reader of JUnit would show green.
        tag = "error" if is_unmeasured or gap is Verdict.NO_SCORE else "skipped"
        SubElement(_add_case(suite, name), tag, message=visible(f"Not audited: {reason}."))


def junit_xml(kind: str, report: AuditReport) -> str:
    suite = Element("testsuite", name=f"unearned {kind}")
    for check in report.judged:
        _add_findings(suite, check.name, worst_first([check]))
    for finding in report.workflow_findings:
        _add_findings(suite, f"workflow: {finding.check}: {finding.cause.id}", [finding])
    for duty, entries in report.map.by_duty().items() if report.map else ():
        _add_duty(suite, duty, entries)
    if report.is_only_a_map and report.is_unmeasured:
        SubElement(_add_case(suite, "map"), "error", message="No duty was measured.")
    _add_gaps(suite, report.all_not_audited, report.is_unmeasured)
    for name in report.not_run:
        SubElement(_add_case(suite, name), "error", message="The audit was interrupted before it.")
    return _document(suite)


def junit_of_a_change(report: "ChangeReport") -> str:
    suite = Element("testsuite", name="unearned audit --since")
    for finding in report.findings:
        _add_findings(suite, f"{finding.check}: {finding.cause.id}", [finding])
    _add_gaps(suite, report.not_audited)
    whole = _add_case(suite, "the comparison")
    if report.is_open:
        SubElement(whole, "error", message="Not all was compared.")
    return _document(suite)


def _document(suite: Element) -> str:
    root = Element("testsuites")
    root.append(suite)
    counts = {name: str(len(suite.findall(f"testcase/{tag}"))) for name, tag in _COUNTS.items()}
    suite.attrib |= {"tests": str(len(suite)), **counts}
    root.attrib |= {name: suite.attrib[name] for name in ("tests", "failures", "errors")}
    ElementTree.indent(root)
    text = ElementTree.tostring(root, "us-ascii").decode("ascii")
    return inert(f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n')
