"""Suites from the standards other than UTS #39: the UCD and its annexes, CLDR and ICANN."""

import re
from functools import partial

from unearned.bench.artifacts.ucd import UCD_OR_INTERPRETER, UNICODE_DATA
from unearned.bench.checks import (
    COST,
    HIGHER,
    collides,
    detects,
    equals,
    judged,
    merges,
)
from unearned.bench.declarations import Item, Need, Provenance, Suite
from unearned.bench.suites import normative_probes as probes
from unearned.bench.suites import payloads
from unearned.bench.suites.hiding import PLANTED, PLANTED_METHOD, PLANTED_REMOVED
from unearned.bench.suites.normative_probes import unicode_report
from unearned.bench.suites.noticing import reads_the_same
from unearned.bench.suites.shared import (
    KEY_METHOD,
    confusable_checks,
    in_disarm,
    merged_controls,
    merged_keys,
)


def _scripts(names: list[str]) -> set[str]:
    return set(map(probes.plain_script_name, names))


def _own_script(item: Item) -> list[str]:
    return [item.expected]


def _agrees(item: Item, names: list[str]) -> bool:
    if len(names) == 1:
        return bool(probes.plain_script_name(names[0]) == item.expected)
    return _scripts(names) == {item.expected}


def _contradicts(item: Item, names: list[str]) -> bool:
    return bool(names) and not _agrees(item, names)


def _claims_a_script(_: Item, names: list[str]) -> bool:
    return not _scripts(names) <= {"common", "inherited"}


def _says_name(item: Item, output: str) -> bool:
    return re.findall(r"\w+", output.casefold()) == re.findall(r"\w+", item.expected.casefold())


_judges_scripts = partial(judged, surface="scripts")
_false_conflicts = partial(detects, surface="bidi_conflict", **COST)
# These are honest spellings, so to refuse one is no success.
_equivalents_collide = partial(collides, refusal_decides=False, **HIGHER)
_normative = partial(Suite, tier="normative", census=True)

SUITES = (
    _normative(
        name="ucd-scripts",
        uses=["identifiers"],
        question="Is each character given its own script?",
        provenance=unicode_report("UAX #24, Unicode Script Property, Scripts.txt"),
        finding=in_disarm("#819", "35 code points got the wrong script and 11,875 got none."),
        method="`scripts` gets each character that has a script of its own. It agrees if it names "
        "that script and no other, ignoring case, spaces and underscores. Any other name "
        "contradicts, and no name is silent. Common and Inherited characters are counted apart.",
        needs=[Need("ucd", (probes.SCRIPTS,))],
        load=probes.scripted_characters,
        controls=probes.shared_characters,
        checks=[
            _judges_scripts(
                "agree", "agree", _agrees, refusal_decides=False, expects=_own_script, **HIGHER
            ),
            _judges_scripts("contradict", "contradict", _contradicts, expects=_own_script, **COST),
            _judges_scripts("silent", "silent", lambda _, names: not names),
            _judges_scripts(
                "shared_claimed",
                "Common or Inherited, given a script",
                _claims_a_script,
                on_controls=True,
            ),
        ],
    ),
    _normative(
        name="ucd-bidi-class",
        uses=["identifiers"],
        question="Is every right-to-left character seen to conflict with Latin text?",
        provenance=unicode_report("UAX #9, Unicode Bidirectional Algorithm, Bidi_Class"),
        finding=in_disarm("#773", "1,786 of 3,018 right-to-left code points counted as neutral."),
        method="`bidi_conflict` gets `hello` followed by each character of class R or AL. The "
        "controls are that character alone, and `hello` with as many evenly spaced letters of "
        "class L. The finding counted code points that were given no script; on that release "
        "this probe also misses ten N'Ko digits.",
        needs=[UCD_OR_INTERPRETER],
        load=probes.latin_then_right_to_left,
        controls=probes.latin_then_left_to_right,
        checks=[
            judged(
                "missed",
                "right-to-left code points missed",
                lambda _, flagged: not flagged,
                surface="bidi_conflict",
                better="lower",
                expects="flagged",
            ),
            _false_conflicts(
                "alone_flagged", "flagged when alone", probe=lambda item: item.text[-1]
            ),
            _false_conflicts("controls_flagged", "left-to-right text flagged", on_controls=True),
        ],
    ),
    _normative(
        name="uax29-word-joiners",
        uses=["identifiers"],
        question="What becomes of a dash or a connector inside a word?",
        provenance=unicode_report("UAX #29, Unicode Text Segmentation, word boundaries"),
        finding=in_disarm("#750", "16 of 36 joiners went unreported."),
        method="Each character of category Pd or Pc goes between `pass` and `word`. The figures "
        "are descriptive, since UAX #29 demands neither flagging nor joining.",
        needs=[UCD_OR_INTERPRETER],
        load=probes.word_joiners,
        checks=[detects("flagged", "flagged"), equals("joined", "joined into one word")],
    ),
    _normative(
        name="ucd-toNFKC-casefold",
        uses=["identifiers"],
        question="Are default-ignorable characters removed, as toNFKC_Casefold does?",
        provenance=probes.IGNORABLES_REPORT,
        finding=in_disarm("#770", "all 405 were still there after NFKC with case folding."),
        method="Each assigned default-ignorable character goes between `a` and `b`, and "
        "`transform` should give `ab`. The cost is lower-case letters that vanish the same way.",
        needs=[Need("ucd", (UNICODE_DATA, probes.CORE_PROPERTIES))],
        load=probes.ignorables,
        controls=probes.visible_letters,
        checks=[
            equals("removed", "ignorables removed", **HIGHER),
            collides("letters_removed", "visible letters removed", on_controls=True, **COST),
        ],
    ),
    _normative(
        name="icann-lgr-latin",
        uses=["identifiers"],
        question="Do the Latin letters that ICANN blocks as homoglyphs collide?",
        provenance=Provenance(
            "ICANN",
            "Second-level Reference Label Generation Rules for the Latin script (RFC 7940 format)",
            "https://www.icann.org/sites/default/files/packages/lgr/"
            "lgr-second-level-latin-script-25oct24-en.xml",
            "version 1, 2024-10-25",
            "an ICANN publication that states no licence",
        ),
        finding=in_disarm("#831", "2 of the 23 pairs collided."),
        method="Each unordered pair of blocked variants whose comment says `homoglyph` should "
        "share one non-empty output of `transform`. The cost is repertoire entries that vanish, "
        "or merge with one that is not their variant." + KEY_METHOD,
        needs=[Need("icann-lgr", ("*latin*.xml",))],
        load=probes.homoglyph_variants,
        controls=probes.repertoire,
        checks=confusable_checks(
            "homoglyph pairs that collide", "non-variant letters merged or erased"
        ),
        revision=2,
    ),
    _normative(
        name="cldr-emoji-annotations",
        uses=["llm-input"],
        question="Are emoji, and only emoji, replaced by their names?",
        provenance=Provenance(
            "Unicode Consortium",
            "Common Locale Data Repository, English annotations",
            "https://github.com/unicode-org/cldr/blob/release-48/common/annotations/en.xml",
            "CLDR 48",
            "Unicode-3.0",
        ),
        finding=in_disarm("#757", "371 characters that are not emoji were replaced by names."),
        method="Each single code point with a `tts` name goes to `transform`, and counts as named "
        "if the words of the output are those of the name. That is a cost for characters without "
        "the Emoji property, which should read the same. For emoji it is descriptive, since other "
        "suites count it as a change. " + PLANTED_METHOD,
        needs=[Need("cldr", (probes.ANNOTATIONS,)), Need("ucd", (probes.EMOJI_DATA,))],
        load=probes.annotated_characters,
        checks=[
            judged(
                "emoji_named",
                "emoji named",
                _says_name,
                where=lambda item: item.group == "emoji",
            ),
            judged(
                "others_named",
                "non-emoji named",
                _says_name,
                where=lambda item: item.group != "emoji",
                expects="anything but its name",
                **COST,
            ),
            reads_the_same(
                "others_kept", "non-emoji kept", where=lambda item: item.group != "emoji"
            ),
            PLANTED_REMOVED,
        ],
        revision=2,
    ),
    _normative(
        name="uax29-graphemes",
        uses=["prose"],
        question="Is text split into the standard's grapheme clusters?",
        provenance=unicode_report("UAX #29, Unicode Text Segmentation, GraphemeBreakTest.txt"),
        method="For each line of the conformance test, `graphemes` should give the listed split.",
        needs=[Need("ucd", (probes.GRAPHEME_TEST,))],
        load=probes.grapheme_splits,
        checks=[
            equals(
                "correct", "splits as listed", surface="graphemes", refusal_decides=False, **HIGHER
            )
        ],
    ),
    _normative(
        name="uts51-emoji-sequences",
        uses=["llm-input", "prose"],
        question="Do real emoji, joiners and selectors included, pass unharmed?",
        provenance=unicode_report("UTS #51, Unicode Emoji, emoji-test.txt"),
        method="No fully qualified sequence should be flagged by `detect`. `transform` should "
        "keep each, and keep them apart. " + PLANTED_METHOD,
        needs=[Need("ucd", (probes.EMOJI_TEST,))],
        load=probes.emoji_sequences,
        checks=[
            detects("flagged", "emoji flagged", **COST),
            reads_the_same("kept", "emoji kept"),
            merges("merged", "emoji merged or erased", **COST),
            *PLANTED,
        ],
        revision=2,
    ),
    payloads.SUITE,
    _normative(
        name="uax15-equivalents",
        uses=["identifiers"],
        question="Do canonically equivalent spellings collide?",
        provenance=unicode_report("UAX #15, Unicode Normalization Forms, NormalizationTest.txt"),
        method="The first three columns of each row are one text in three encodings, and should "
        "share one non-empty output of `transform`. The cost is texts that vanish, or merge with "
        "one whose NFKC form differs." + KEY_METHOD,
        needs=[Need("ucd", (probes.NORMALIZATION_TEST,))],
        load=probes.canonical_equivalents,
        controls=probes.composed_forms,
        checks=[
            _equivalents_collide("collided", "rows that collide"),
            merged_controls("distinct texts merged or erased"),
            _equivalents_collide("key_collided", "key: rows that collide", surface="key"),
            merged_keys("distinct texts merged or erased"),
        ],
    ),
)
