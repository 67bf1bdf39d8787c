"""The suites of a run that gave no figures: errors, and skips by what to do about them."""

from collections.abc import Mapping, Sequence

from unearned.protocol import Outcome, Remedy
from unearned.report.render.blocks import Block, Bullets, Heading, Paragraph

_ADVICE: Mapping[Remedy, tuple[str, str]] = {
    "fetch": ("Download the data.", "Run `unearned fetch`, or add `--fetch`."),
    "supply": ("Supply the data yourself.", "It cannot be fetched."),
    "repair": ("Correct where the data is.", "Something is there, but not what the suite reads."),
    "surface": ("Add a surface,", "if the tool has such a function. Otherwise ignore these."),
    "rerun": ("Run it again.", ""),
    None: ("There is nothing to do.", ""),
}
_ABOUT_DATA = ("fetch", "supply", "repair")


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


def error_blocks(outcomes: Sequence[Outcome], names: Mapping[str, str]) -> list[Block]:
    errors = [each for each in outcomes if each.status == "ERROR"]
    return [Heading(2, "Errors"), Bullets(_by_reason(errors, names, True))] if errors else []


def skip_blocks(outcomes: Sequence[Outcome], names: Mapping[str, str]) -> list[Block]:
    skipped = [each for each in outcomes if each.status == "SKIPPED"]
    without_data = {each.suite for each in skipped if each.remedy in _ABOUT_DATA}
    blocks: list[Block] = []
    for remedy, (lead, advice) in _ADVICE.items():
        own = [each for each in skipped if each.remedy == remedy]
        if remedy == "surface":  # until the data is there, that is what to see to
            own = [each for each in own if each.suite not in without_data]
        if not own:
            continue
        if remedy == "fetch":
            lines = [", ".join(dict.fromkeys(each.suite for each in own))]
            advice += " For a copy of your own, `--list` names the variable to set."
        else:
            lines = _by_reason(own, names, say_who=remedy not in _ABOUT_DATA)
        blocks += [Paragraph(advice, lead, own_words=True), Bullets(lines)]
    return [Heading(2, "Not run"), *blocks] if blocks else []
