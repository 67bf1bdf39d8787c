"""The normative tier's suites from UTS #39, Unicode Security Mechanisms."""

from functools import partial

from unearned.bench.artifacts.ucd import CONFUSABLES, UCD_OR_INTERPRETER, UNICODE_DATA
from unearned.bench.checks import COST, HIGHER, detects, expected_text
from unearned.bench.declarations import Need, Suite
from unearned.bench.suites import normative_probes as probes
from unearned.bench.suites.normative_probes import unicode_report
from unearned.bench.suites.shared import KEY_METHOD, confusable_checks, in_disarm

_MERGED_TARGETS = "distinct targets merged or erased"
_PROTOTYPES_METHOD = (
    "The cost is the targets, which UTS #39 holds apart, that merge or vanish." + KEY_METHOD
)

_flags_mixing = partial(detects, surface="mixed_script", by_group=True)
_uts39 = partial(Suite, tier="normative", uses=["identifiers"], census=True)

SUITES = (
    _uts39(
        name="uts39-confusables",
        question="Does each confusable collide with its target?",
        provenance=unicode_report("UTS #39, Unicode Security Mechanisms, confusables.txt"),
        finding=in_disarm(
            "#791 and #715",
            "its table dropped 948 of the 1,007 strongly right-to-left sources, and 16 Cherokee "
            "ones.",
        ),
        method="Source and target of each row should share one non-empty output of `transform`. "
        + _PROTOTYPES_METHOD,
        needs=[CONFUSABLES],
        load=probes.confusable_pairs,
        controls=probes.prototypes,
        checks=confusable_checks("pairs that collide", _MERGED_TARGETS),
        revision=2,
    ),
    _uts39(
        name="uts39-equivalence-classes",
        question="Does a whole class of confusables collide?",
        provenance=unicode_report("UTS #39, Unicode Security Mechanisms, confusables.txt"),
        finding=in_disarm("#848", "549 Arabic pairs were not brought together."),
        method="A target and all of its sources should share one non-empty output of `transform`. "
        + _PROTOTYPES_METHOD,
        needs=[CONFUSABLES],
        load=probes.confusable_classes,
        controls=probes.prototypes,
        checks=confusable_checks("classes that collide", _MERGED_TARGETS),
        revision=2,
    ),
    _uts39(
        name="uts39-mixed-numbers",
        question="Is a number that mixes two digit systems flagged?",
        provenance=unicode_report("UTS #39, section 5.3, Mixed-Number Detection"),
        finding=in_disarm("#777", "none of 75 digit systems was flagged when mixed with ASCII."),
        method="For each non-ASCII decimal zero, `detect` gets an ASCII 1 followed by that "
        "system's 0, 1 and 2. The control is those three digits alone.",
        needs=[UCD_OR_INTERPRETER],
        load=probes.digit_systems,
        checks=[
            detects("flagged", "mixed numbers flagged", **HIGHER),
            detects("controls_flagged", "one-system numbers flagged", probe=expected_text, **COST),
        ],
    ),
    _uts39(
        name="uts39-augmented-scripts",
        question="Do Japanese, Korean and Bopomofo text count as one script each?",
        provenance=unicode_report("UTS #39, section 5.1, Mixed-Script Detection"),
        finding=in_disarm("#776", "only one of its three checks applied the rule."),
        method="`mixed_script` gets up to 64 evenly spaced pairs of letters for each pairing. Han "
        "with kana, Hangul or Bopomofo is one script. Hangul with kana is mixed, and so is Latin "
        "with Cyrillic. Letters have no script extensions, and are Allowed in identifiers if any "
        "of their script's are.",
        needs=[
            Need("ucd", (UNICODE_DATA, probes.SCRIPTS, probes.SCRIPT_EXTENSIONS)),
            Need("uts39", (probes.IDENTIFIER_STATUS,)),
        ],
        load=probes.script_pairs,
        checks=[
            _flags_mixing(
                "mixed_flagged", "mixed pairs flagged", where=lambda item: item.expected, **HIGHER
            ),
            _flags_mixing(
                "single_flagged",
                "one-script pairs flagged",
                where=lambda item: not item.expected,
                **COST,
            ),
        ],
        census=False,
    ),
    _uts39(
        name="uts39-intentional",
        question="Do characters whose glyphs are the same by design collide?",
        provenance=unicode_report("UTS #39, Unicode Security Mechanisms, intentional.txt"),
        method="The two characters of each row should share one non-empty output of `transform`. "
        "The cost is characters that vanish, or merge with one that no row links them to."
        + KEY_METHOD,
        needs=[Need("uts39", (probes.INTENTIONAL,))],
        load=probes.intentional_pairs,
        controls=probes.intentional_characters,
        checks=confusable_checks("pairs that collide", "unlinked characters merged or erased"),
    ),
    _uts39(
        name="uts39-identifier-types",
        question="Is an identifier with a restricted character flagged?",
        provenance=unicode_report("UTS #39, section 3.1, IdentifierType.txt"),
        method="`detect` gets each character behind a Recommended letter of its own script, so "
        "that no identifier mixes scripts. Where the script has none the character is doubled, and "
        "a Common or Inherited one follows `a`. Restricted characters should be flagged, and are "
        "grouped by the first type that they have. The cost is Recommended characters that have a "
        "script of their own. Inclusion characters are left out, as they are optional.",
        needs=[Need("uts39", (probes.IDENTIFIER_TYPES,)), Need("ucd", (probes.SCRIPTS,))],
        load=probes.restricted_identifiers,
        controls=probes.recommended_identifiers,
        checks=[
            detects("flagged", "restricted characters flagged", by_group=True, **HIGHER),
            detects("controls_flagged", "Recommended characters flagged", on_controls=True, **COST),
        ],
    ),
)
