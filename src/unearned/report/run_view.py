"""The report of `--run`: a summary, drift, the external tiers, the rest, and what did not run."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from unearned.bench.declarations import Suite
from unearned.bench.runner import RunReport
from unearned.errors import ExitCode
from unearned.protocol import Outcome
from unearned.report.blocks import Block, Bullets, Heading, Paragraph, Table
from unearned.report.figures import plural, versioned
from unearned.report.suite_view import Columns, compact_suite, full_suite

_NO_ORACLE = (
    "These suites judge the subject by its own answers, with no outside reference. "
    "So a change in a figure proves nothing by itself."
)


def _subject_names(outcomes: Sequence[Outcome]) -> dict[str, str]:
    """A name for each spec: the subject and its version, or the spec where those are the same."""
    names = {each.subject_spec: versioned(each.subject, each.subject_version) for each in outcomes}
    counts = Counter(names.values())
    return {spec: name if counts[name] == 1 else spec for spec, name in names.items()}


def _tally(outcomes: Sequence[Outcome], kind: str) -> str:
    counts = Counter(outcome.status for outcome in outcomes)
    return (
        f"{counts['OK']} of {plural(len(outcomes), kind + ' suite')} run, "
        f"{counts['SKIPPED']} skipped, {counts['ERROR']} errored."
    )


def _summary(report: RunReport, names: dict[str, str]) -> Iterator[Block]:
    if report.interrupted:
        yield Paragraph(
            "Only the suites that had finished are measured here.", "Interrupted.", "bad"
        )
    elif report.exit_code is ExitCode.NO_RESULT:
        yield Paragraph("That is not a pass.", "Nothing was measured.", "bad")
    yield from map(Paragraph, report.warnings)
    for spec, name in names.items():
        own = [outcome for outcome in report.outcomes if outcome.subject_spec == spec]
        kinds = {
            "external": [o for o in own if o.external],
            "non-external": [o for o in own if not o.external],
        }
        tallies = [_tally(outcomes, kind) for kind, outcomes in kinds.items() if outcomes]
        errored = any(outcome.status == "ERROR" for outcome in own)
        yield Paragraph(" ".join(tallies), f"{name}:", "bad" if errored else "")


def _unmeasured(
    suites: Mapping[str, Columns], status: str, title: str, compact: bool
) -> list[Block]:
    rows = []
    for suite, columns in suites.items():
        reasons: dict[str, list[str]] = {}
        for name, outcome in columns:
            if outcome.status == status:
                reasons.setdefault(outcome.reason or "", []).append(name)
        for reason, who in reasons.items():
            everyone = len(who) == len(columns)
            rows.append((suite, reason if everyone else f"{', '.join(who)}: {reason}"))
    if not rows:
        return []
    body = Bullets([": ".join(row) for row in rows]) if compact else Table(("Suite", "Why"), rows)
    return [Heading(2, title), body]


def _section(suite: Suite) -> str:
    if suite.external:
        return "External benchmarks"
    if suite.tier == "introspective":
        return "Introspective"
    return "Other suites that are not external"


def run_blocks(report: RunReport, drift: Sequence[Block], compact: bool) -> list[Block]:
    names = _subject_names(report.outcomes)
    columns = {
        suite.name: [(names[o.subject_spec], o) for o in report.outcomes if o.suite == suite.name]
        for suite in report.suites
    }
    measured = {name: [c for c in own if c[1].status == "OK"] for name, own in columns.items()}
    summary = list(_summary(report, names))
    errors = _unmeasured(columns, "ERROR", "Errors", compact)
    body: list[Block] = []
    ran = [suite for suite in report.suites if measured[suite.name]]
    ran.sort(key=lambda suite: not suite.external)
    for section, members in groupby(ran, _section):
        body.append(Heading(2, section))
        if section == "Introspective":
            body.append(Paragraph(_NO_ORACLE))
        for tier, suites in groupby(members, lambda suite: suite.tier):
            if not compact:
                body.append(Heading(3, f"Tier: {tier}"))
            for suite in suites:
                own = measured[suite.name]
                if compact and len(own) < len(names):
                    who = ", ".join(name for name, _ in own)
                    suite = suite._replace(name=f"{suite.name} ({who})")
                body += (compact_suite if compact else full_suite)(suite, own)
    body += _unmeasured(columns, "SKIPPED", "Not run", compact)
    title = Heading(1, "unearned --run")
    if compact:  # on a terminal it is the end that stays in view
        return [title, *summary, *body, *errors, *drift]
    return [title, *summary, *errors, *drift, *body]
