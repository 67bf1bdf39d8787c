"""The report of `--run`: the table to decide from, drift, each suite, and what did not run."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby

from unearned.bench.decision import decide
from unearned.bench.declarations import Suite
from unearned.bench.runner import RunReport
from unearned.errors import ExitCode
from unearned.protocol import Outcome, Remedy
from unearned.report.bench.decision_view import decision_blocks
from unearned.report.bench.suite_tables import SIDE_BY_SIDE
from unearned.report.bench.suite_view import compact_suite, full_suite
from unearned.report.render.blocks import Block, Bullets, Heading, Paragraph, Table
from unearned.report.render.figures import ARROWS, REFUSALS, plural, versioned

_NO_ORACLE = (
    "These suites judge the subject by its own answers, with no outside reference. "
    "So a change in a figure proves nothing by itself."
)
_DIRECTIONS = (
    f"{ARROWS['higher']} marks a figure where higher is better, {ARROWS['lower']} one where lower "
    f"is, and {ARROWS[None]} one that only describes."
)
_MORE = "For the figures of each suite, add `--verbose`, `--select` or `--report`."
_MARKS = (
    f"{REFUSALS} marks a figure with refused texts, and - a surface that the subject lacks. "
    "`--show N` prints misses."
)
# What to do about a skip.
_ADVICE: Mapping[Remedy, tuple[str, str]] = {
    "fetch": ("Download the data.", "`unearned fetch`, or `--fetch`, would add {}:"),
    "supply": ("Supply the data yourself.", "It cannot be fetched. `--list` says how."),
    "repair": ("Correct where the data is.", "Something is there, but not what the suite reads."),
    "surface": ("Add a surface,", "if the tool has such a function. Otherwise ignore these."),
    "rerun": ("Run it again.", ""),
    None: ("There is nothing to do.", ""),
}
_ABOUT_DATA = ("fetch", "supply", "repair")


def _subject_names(outcomes: Sequence[Outcome], short: bool) -> dict[str, str]:
    """For each spec, the first of these that no other shares: name, name and version, spec."""
    subjects = {each.subject_spec: each for each in outcomes}
    plain = Counter(each.subject for each in subjects.values())
    names = {}
    for spec, each in subjects.items():
        is_enough = short and plain[each.subject] == 1
        names[spec] = each.subject if is_enough else versioned(each.subject, each.subject_version)
    counts = Counter(names.values())
    return {spec: name if counts[name] == 1 else spec for spec, name in names.items()}


def _statuses(outcomes: Iterable[Outcome]) -> Counter[str]:
    return Counter("ERROR" if outcome.errors else outcome.status for outcome in outcomes)


def _tally(outcomes: Sequence[Outcome], kind: str) -> str:
    counts = _statuses(outcomes)
    return (
        f"{counts['OK']} of {plural(len(outcomes), kind + ' suite')} run, "
        f"{counts['SKIPPED']} skipped, {counts['ERROR']} errored."
    )


def _warnings(report: RunReport) -> Iterator[Block]:
    if report.interrupted:
        yield Paragraph(
            "Only the suites that had finished are measured here.", "Interrupted.", "bad"
        )
    elif report.own_code is ExitCode.NO_RESULT:
        yield Paragraph("That is not a pass.", "Nothing was measured.", "bad")
    elif report.own_code is ExitCode.FAILED:
        yield Paragraph("See Errors, below.", "A suite ended in an error.", "bad")
    yield from map(Paragraph, report.warnings)


def _subjects_table(report: RunReport, names: Mapping[str, str], compact: bool) -> Table:
    """Of the external suites, which alone enter a total."""
    header = ["Subject", "Version", "Suites run", "Skipped", "Errored"]
    rows = []
    for spec, name in names.items():
        own = [outcome for outcome in report.outcomes if outcome.subject_spec == spec]
        counts = _statuses(outcome for outcome in own if outcome.external)
        row = [name, own[0].subject_version or "not stated"]
        row += (str(counts[status]) for status in ("OK", "SKIPPED", "ERROR"))
        usual = {s: f for o in own for s, f in o.functions.items() if s not in o.overridden}
        rows.append(row if compact else [*row, ", ".join(f"{f} as {s}" for s, f in usual.items())])
    return Table(header if compact else [*header, "Called"], rows, (2, 3, 4))


def _summary(report: RunReport, names: Mapping[str, str], compact: bool) -> Iterator[Block]:
    if len(names) > SIDE_BY_SIDE:
        yield Heading(2, "Subjects, on the external suites")
        yield _subjects_table(report, names, compact)
        return
    for spec, name in names.items():
        own = [outcome for outcome in report.outcomes if outcome.subject_spec == spec]
        kinds = {
            "external": [o for o in own if o.external],
            "non-external": [o for o in own if not o.external],
        }
        tallies = [_tally(outcomes, kind) for kind, outcomes in kinds.items() if outcomes]
        errored = any(outcome.errors for outcome in own)
        yield Paragraph(" ".join(tallies), f"{name}:", "bad" if errored else "")


def _section(suite: Suite) -> str:
    if suite.external:
        return "External benchmarks"
    if suite.tier == "introspective":
        return "Introspective"
    return "Other suites that are not external"


def _suites(report: RunReport, names: Mapping[str, str], compact: bool) -> Iterator[Block]:
    measured: dict[str, list[tuple[str, Outcome]]] = {}
    for outcome in report.outcomes:
        if outcome.status == "OK":
            measured.setdefault(outcome.suite, []).append((names[outcome.subject_spec], outcome))
    ran = [suite for suite in report.suites if suite.name in measured]
    ran.sort(key=lambda suite: not suite.external)
    many = len(names) > SIDE_BY_SIDE
    for number, (section, members) in enumerate(groupby(ran, _section)):
        yield Heading(2, section)
        if not number and (compact or many):
            yield Paragraph(f"{_DIRECTIONS} {_MARKS}" if many else _DIRECTIONS, own_words=True)
        if section == "Introspective":
            yield Paragraph(_NO_ORACLE)
        for tier, suites in groupby(members, lambda suite: suite.tier):
            if not compact:
                yield Heading(3, f"Tier: {tier}")
            for suite in suites:
                own = measured[suite.name]
                # A table of one subject has no header to name it.
                is_unnamed = len(own) == 1 < len(names)
                yield Heading(4, f"{suite.name} ({own[0][0]})" if is_unnamed else suite.name)
                yield from (compact_suite if compact else full_suite)(suite, own)


def _by_reason(outcomes: Sequence[Outcome], names: Mapping[str, str], say_who: bool) -> list[str]:
    """A line for all the suites in which the same subjects met the same reason."""
    subjects: dict[tuple[str, str], list[str]] = {}
    for each in outcomes:
        subjects.setdefault((each.suite, each.reason or ""), []).append(names[each.subject_spec])
    suites: dict[tuple[str, str], list[str]] = {}
    for (suite, reason), who in subjects.items():
        named = ", ".join(who) if say_who and len(who) < len(names) else ""
        suites.setdefault((named, reason), []).append(suite)
    return [
        ": ".join(filter(None, (", ".join(members), who, reason)))
        for (who, reason), members in suites.items()
    ]


def _error_blocks(outcomes: Sequence[Outcome], names: Mapping[str, str]) -> list[Block]:
    errors = [each._replace(reason=why) for each in outcomes for why in each.errors]
    return [Heading(2, "Errors"), Bullets(_by_reason(errors, names, True))] if errors else []


def _skip_blocks(
    outcomes: Sequence[Outcome], names: Mapping[str, str], is_brief: bool
) -> list[Block]:
    skipped = [each for each in outcomes if each.status == "SKIPPED"]
    without_data = {each.suite for each in skipped if each.remedy in _ABOUT_DATA}
    blocks: list[Block] = []
    for remedy, (lead, advice) in _ADVICE.items():
        own = [each for each in skipped if each.remedy == remedy]
        if remedy == "surface":  # until the data is there, that is what to see to
            own = [each for each in own if each.suite not in without_data]
        if not own:
            continue
        suites = dict.fromkeys(each.suite for each in own)
        advice = advice.format(plural(len(suites), "suite"))
        if remedy == "fetch" or (is_brief and remedy in ("supply", "surface")):
            lines = [", ".join(suites)]
        else:
            lines = _by_reason(own, names, say_who=remedy not in _ABOUT_DATA)
        blocks += [Paragraph(advice, lead, own_words=True), Bullets(lines)]
    return [Heading(2, "Not run"), *blocks] if blocks else []


def run_blocks(
    report: RunReport, drift: Sequence[Block], compact: bool, verbose: bool = False
) -> list[Block]:
    """A terminal gets each suite's table only if `verbose`, or if there is no other table."""
    decision = decide(report.suites, report.outcomes, report.uses)
    short_names = _subject_names(report.outcomes, short=True)
    names = _subject_names(report.outcomes, short=len(short_names) > SIDE_BY_SIDE)
    opening = [
        Heading(1, "unearned --run"),
        *_warnings(report),
        *decision_blocks(decision, short_names),
        *_summary(report, names, compact),
    ]
    errors = _error_blocks(report.outcomes, names)
    is_brief = compact and not verbose and bool(decision.rows)
    suites = [Paragraph(_MORE, own_words=True)] if is_brief else _suites(report, names, compact)
    body = [*suites, *_skip_blocks(report.outcomes, names, is_brief)]
    if compact:  # on a terminal it is the end that stays in view
        return [*opening, *body, *errors, *drift]
    return [*opening, *errors, *drift, *body]
