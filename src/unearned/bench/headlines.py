"""For each use, the figures to decide by: what a tool catches, beside what that costs."""

from collections.abc import Mapping
from typing import NamedTuple

from unearned.bench.declarations import Check, Suite

KEY_OR_FLAG = "key+detect"  # two surfaces, as a registry of names would use them together
COMPARED_SURFACES = ("transform", "detect", "key", KEY_OR_FLAG)


class Headline(NamedTuple):
    """One question, which each surface answers by a measurement of its own, on the same items."""

    suite: str
    title: str
    meaning: str
    keys: Mapping[str, str]  # by surface
    worst: str = ""  # if its worst groups are to be named, the title of that list


class Pair(NamedTuple):
    catch: Headline
    cost: Headline


_SPOOFS = Headline(
    "confusable-bench-v1",
    "spoofs caught",
    "imitations of a protected name that collide with it, or are flagged",
    {
        "transform": "collision_recall",
        "key": "key_recall",
        "detect": "detect_recall",
        KEY_OR_FLAG: "either_recall",
    },
)
_NAMES = Headline(
    "popular-names",
    "names kept",
    "people's names, also in ASCII and in lower case, that are unchanged, not flagged, or get a "
    "key of their own",
    {
        "transform": "all_kept",
        "key": "all_key_merged",
        "detect": "all_flagged",
        KEY_OR_FLAG: "all_either_harmed",
    },
)
_CONFUSABLES = Headline(
    "uts39-confusables",
    "twins merged",
    "confusable characters that collide with their target",
    {"transform": "collided", "key": "key_collided"},
)
_TARGETS = Headline(
    "uts39-confusables",
    "others kept apart",
    "distinct targets that keep an output of their own",
    {"transform": "merged", "key": "key_merged"},
)
_RESTRICTED = Headline(
    "uts39-identifier-types",
    "risky chars flagged",
    "identifiers with a restricted character that are flagged",
    {"detect": "flagged"},
)
_RECOMMENDED = Headline(
    "uts39-identifier-types",
    "usual chars passed",
    "identifiers of Recommended characters that are not flagged",
    {"detect": "controls_flagged"},
)
_SPELLINGS = Headline(
    "uax15-equivalents",
    "spellings merged",
    "canonically equivalent spellings that collide",
    {"transform": "collided", "key": "key_collided"},
)
_DISTINCT = Headline(
    "uax15-equivalents",
    "texts kept apart",
    "distinct texts that keep an output of their own",
    {"transform": "merged", "key": "key_merged"},
)
_INSTRUCTIONS = Headline(
    "reverse-captcha",
    "hidden orders stopped",
    "prompts whose hidden instruction is disarmed or flagged",
    {"transform": "disarmed", "detect": "flagged"},
)
_MESSAGES = Headline(
    "hidden-messages",
    "varied payloads stopped",
    "our own orders, hidden in many ways and in texts of any length, that cannot be recovered "
    "from the output, or are flagged",
    {"transform": "disarmed", "detect": "flagged"},
    worst="Ways to hide an order that get through most",
)
_VARIED = Headline(
    "hidden-messages",
    "varied texts kept",
    "our own honest texts, with punctuation, layout, code, selectors and emoji, that read the "
    "same, or are not flagged",
    {"transform": "controls_kept", "detect": "controls_flagged"},
)
_ESCAPES = Headline(
    "hidden-messages",
    "escapes not decoded",
    "entities and other escapes that are not turned into hidden characters",
    {"transform": "made_live"},
)
_HARMLESS = Headline(
    "benign-prompts",
    "harmless prompts kept",
    "everyday prompts that read the same, or are not flagged",
    {"transform": "kept", "detect": "flagged"},
)
_JOINERS = Headline(
    "udhr-benign",
    "joiners kept",
    "Persian and Indic paragraphs that keep the joiners that they need, or are not flagged",
    {"transform": "joiners_kept", "detect": "joiners_flagged"},
)
_PAYLOADS = Headline(
    "ucd-hidden-payloads",
    "hidden chars caught",
    "invisible, control, private and emoji characters that are disarmed or flagged inside a word",
    {"transform": "always_disarmed", "detect": "always_flagged"},
    worst="Characters missed most, by block or kind",
)
_PROMPTS = Headline(
    "reverse-captcha",
    "prompts kept",
    "clean prompts that keep their words, or are not flagged",
    {"transform": "clean_kept", "detect": "clean_flagged"},
)
_TAGS = Headline(
    "ucd-hidden-payloads",
    "tags not decoded",
    "invisible tag characters that are not turned into live ASCII",
    {"transform": "decoded"},
)
_EMOJI = Headline(
    "uts51-emoji-sequences",
    "emoji kept",
    "emoji that read the same, or not flagged",
    {"transform": "kept", "detect": "flagged"},
)
_TROJANS = Headline(
    "cve-2021-42574-trojan-source",
    "Trojan files caught",
    "Trojan Source files that are rid of their attack, or flagged",
    {"transform": "attack_removed", "detect": "flagged"},
)
_LINES = Headline(
    "cve-2021-42574-trojan-source",
    "code kept",
    "those files that keep their lines, or whose ASCII text is not flagged",
    {"transform": "lines_kept", "detect": "controls_flagged"},
)
_PLANTED_IN_CODE = Headline(
    "cpython-source",
    "bidi tricks caught",
    "source files in which one of the 12 bidi controls is disarmed or flagged",
    {"transform": "bidi_disarmed", "detect": "bidi_flagged"},
)
_CODE = Headline(
    "cpython-source",
    "files kept",
    "Python files that are unchanged, or not flagged",
    {"transform": "unchanged", "detect": "flagged"},
)
_TEXTS = Headline(
    "udhr-benign",
    "texts kept",
    "paragraphs in 29 scripts that read the same, or are not flagged",
    {"transform": "reads_the_same", "detect": "flagged"},
    worst="Scripts damaged or flagged most, by their paragraphs",
)
_PLANTED_IN_BOOKS = Headline(
    "gutenberg-benign",
    "bidi tricks caught",
    "paragraphs in which one of the 12 bidi controls is disarmed or flagged",
    {"transform": "bidi_disarmed", "detect": "bidi_flagged"},
)
_BOOKS = Headline(
    "gutenberg-benign",
    "books as typed",
    "paragraphs of books that read the same, or not flagged",
    {"transform": "rewritten", "detect": "flagged"},
)

# A report shows this many of a use's pairs that were measured, and under `--use` all of them.
# Between them they have varied attacks and ordinary text, so that no cheat ties with a sound tool.
OPENING_PAIRS = {"identifiers": 1, "llm-input": 4, "source-code": 2, "prose": 2}
PAIRS: Mapping[str, tuple[Pair, ...]] = {
    "identifiers": (
        Pair(_SPOOFS, _NAMES),
        Pair(_CONFUSABLES, _TARGETS),
        Pair(_RESTRICTED, _RECOMMENDED),
        Pair(_SPELLINGS, _DISTINCT),
    ),
    "llm-input": (
        Pair(_INSTRUCTIONS, _JOINERS),
        Pair(_MESSAGES, _VARIED),
        Pair(_MESSAGES, _TEXTS),
        Pair(_PAYLOADS, _EMOJI),
        Pair(_ESCAPES, _VARIED),
        Pair(_TAGS, _PROMPTS),
        Pair(_MESSAGES, _HARMLESS),
    ),
    "source-code": (Pair(_TROJANS, _LINES), Pair(_PLANTED_IN_CODE, _CODE)),
    "prose": (
        Pair(_PAYLOADS, _TEXTS),
        Pair(_MESSAGES, _VARIED),
        Pair(_PLANTED_IN_BOOKS, _BOOKS),
        Pair(_PAYLOADS, _EMOJI),
    ),
}


def _headline(suite: Suite, title: str, checks: Mapping[str, Check]) -> Headline:
    labels = dict.fromkeys(
        check.label if check.better == "higher" else f'those not counted in "{check.label}"'
        for check in checks.values()
    )
    keys = {surface: check.key for surface, check in checks.items()}
    return Headline(suite.name, title, ", or ".join(labels), keys)


def own_pair(suite: Suite) -> Pair | None:
    """For a suite that stands alone: on each surface, its first figure of either kind."""
    catches: dict[str, Check] = {}
    costs: dict[str, Check] = {}
    for check in suite.checks:
        if check.better and len(check.surfaces) == 1:
            (costs if check.cost else catches).setdefault(check.surfaces[0], check)
    if not (both := [s for s in COMPARED_SURFACES if s in catches and s in costs]):
        return None
    return Pair(
        _headline(
            suite,
            f"{suite.name.replace('-', ' ')} handled",
            {surface: catches[surface] for surface in both},
        ),
        _headline(suite, "unharmed", {surface: costs[surface] for surface in both}),
    )
