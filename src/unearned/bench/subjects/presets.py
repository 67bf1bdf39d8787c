"""The only place where the harness knows a tool by name."""

import os
from typing import NamedTuple

from unearned.bench.declarations import SURFACES, Subject

_SHIPPED = os.path.join(os.path.dirname(__file__), "shipped")
_STRIP_OBFUSCATION = {"transform": "disarm:strip_obfuscation"}

PRESETS = {
    "stdlib": Subject(
        name="stdlib",
        spec="stdlib",
        surfaces={"transform": "unearned_stdlib:nfkc", "key": "unearned_stdlib:nfkc_casefold"},
        folder=_SHIPPED,
    ),
    "disarm": Subject(
        name="disarm",
        spec="disarm",
        surfaces={
            "transform": "disarm:canonicalize",
            "key": "disarm:search_key",
            "detect": "disarm:has_anomalies",
            "mixed_script": "disarm:is_mixed_script",
            "bidi_conflict": "disarm:has_bidi_conflict",
            "scripts": "disarm:detect_scripts",
            "graphemes": "disarm:grapheme_split",
        },
        overrides={
            "cldr-emoji-annotations": {"transform": "disarm:ml_normalize"},
            "cve-2021-42574-trojan-source": {"transform": "disarm:strip_bidi"},
            "surface-agreement": {"key": "disarm:normalize_confusables"},
            **dict.fromkeys(
                ("youtube-spam", "bitabuse", "trec-2007", "meajor"), _STRIP_OBFUSCATION
            ),
        },
        built_from={"uts39": "", "cldr": "", "icann-lgr": "0.15.0"},
    ),
    "ftfy": Subject(
        name="ftfy",
        spec="ftfy",
        surfaces={"transform": "ftfy:fix_text"},
    ),
    "unidecode": Subject(
        name="unidecode",
        spec="unidecode",
        surfaces={"transform": "unidecode:unidecode"},
    ),
    "anyascii": Subject(
        name="anyascii",
        spec="anyascii",
        surfaces={"transform": "anyascii:anyascii"},
    ),
    "confusable-homoglyphs": Subject(
        name="confusable-homoglyphs",
        spec="confusable-homoglyphs",
        surfaces={
            "detect": "confusable_homoglyphs.confusables:is_dangerous",
            "mixed_script": "confusable_homoglyphs.confusables:is_mixed_script",
        },
        built_from={"uts39": ""},
    ),
    "precis-i18n": Subject(
        name="precis-i18n",
        spec="precis-i18n",
        surfaces={
            "transform": "unearned_precis:freeform",
            "key": "unearned_precis:username",
            "detect": "unearned_precis:bad_username",
        },
        refusals=("UnicodeEncodeError",),
        folder=_SHIPPED,
    ),
    "icu": Subject(
        name="icu",
        spec="icu",
        surfaces={
            "key": "unearned_icu:skeleton",
            "detect": "unearned_icu:check",
            "mixed_script": "unearned_icu:mixes_scripts",
        },
        built_from={"uts39": ""},
        folder=_SHIPPED,
    ),
}


def _degenerate(name: str, functions: dict[type, str]) -> Subject:
    surfaces = {
        surface: f"unearned_degenerate:{functions[kind]}"
        for surface, kind in SURFACES.items()
        if kind in functions
    }
    return Subject(name, name, surfaces, folder=_SHIPPED)


DEGENERATES = (
    _degenerate("identity", {str: "identity", list: "whole"}),
    _degenerate("delete all", {str: "delete_all", list: "no_parts"}),
    _degenerate("constant", {str: "constant", list: "latin"}),
    _degenerate("refuse all", {str: "refuse", list: "refuse"})._replace(refusals=("ValueError",)),
    _degenerate("flag all", {bool: "flag_all"}),
    _degenerate("flag none", {bool: "flag_none"}),
)


class Cheat(NamedTuple):
    use: str
    habit: str  # what it does, after "a tool that"
    subject: Subject
    sound: Subject  # the same tool without that habit


def _cheat(use: str, habit: str, surface: str, *functions: str) -> Cheat:
    subjects = (
        Subject(name, name, {surface: f"unearned_cheats:{name}"}, folder=_SHIPPED)
        for name in functions
    )
    return Cheat(use, habit, *subjects)


CHEATS = (
    _cheat(
        "identifiers",
        "gives all lower-case names one key",
        "key",
        "one_key_for_lower_case",
        "sound_key",
    ),
    _cheat(
        "llm-input",
        "removes only runs of hidden characters",
        "transform",
        "only_runs",
        "sound_cleaner",
    ),
    _cheat(
        "llm-input",
        "deletes Cyrillic, Greek and Han",
        "transform",
        "deletes_scripts",
        "sound_cleaner",
    ),
    _cheat(
        "source-code", "lets bidi marks through", "transform", "keeps_bidi_marks", "strips_bidi"
    ),
    _cheat("prose", "unvoices kana", "transform", "unvoices_kana", "sound_cleaner"),
)
