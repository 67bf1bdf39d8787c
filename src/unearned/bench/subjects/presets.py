"""The only place where the harness knows a tool by name."""

import os
from typing import NamedTuple

from unearned.bench.declarations import SURFACES, Subject

_SHIPPED = os.path.join(os.path.dirname(__file__), "shipped")
_STRIP_OBFUSCATION = {"transform": "disarm:strip_obfuscation"}


def _subject(name: str, module: str, **functions: str) -> Subject:
    """Each keyword is a surface, and names its function in the module. Ours are shipped."""
    surfaces = {surface: f"{module}:{function}" for surface, function in functions.items()}
    return Subject(name, name, surfaces, folder=_SHIPPED if module.startswith("unearned_") else "")


_PRESETS = (
    _subject("stdlib", "unearned_stdlib", transform="nfkc", key="nfkc_casefold"),
    _subject(
        "disarm",
        "disarm",
        transform="canonicalize",
        key="search_key",
        detect="has_anomalies",
        mixed_script="is_mixed_script",
        bidi_conflict="has_bidi_conflict",
        scripts="detect_scripts",
        graphemes="grapheme_split",
    )._replace(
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
    _subject("ftfy", "ftfy", transform="fix_text"),
    _subject("unidecode", "unidecode", transform="unidecode"),
    _subject("anyascii", "anyascii", transform="anyascii"),
    _subject(
        "confusable-homoglyphs",
        "confusable_homoglyphs.confusables",
        detect="is_dangerous",
        mixed_script="is_mixed_script",
    )._replace(built_from={"uts39": ""}),
    _subject(
        "precis-i18n",
        "unearned_precis",
        transform="freeform",
        key="username",
        detect="bad_username",
    )._replace(refusals=("UnicodeEncodeError",)),
    _subject(
        "icu", "unearned_icu", key="skeleton", detect="check", mixed_script="mixes_scripts"
    )._replace(built_from={"uts39": ""}),
)
PRESETS = {subject.name: subject for subject in _PRESETS}


def _degenerate(name: str, functions: dict[type, str]) -> Subject:
    offered = {surface: functions[kind] for surface, kind in SURFACES.items() if kind in functions}
    return _subject(name, "unearned_degenerate", **offered)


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


def _cheat(use: str, habit: str, *functions: str, surface: str = "transform") -> Cheat:
    subjects = (_subject(name, "unearned_cheats", **{surface: name}) for name in functions)
    return Cheat(use, habit, *subjects)


_CLEANERS = {
    "only_runs": "removes only runs of hidden characters",
    "spells_in_fullwidth": "spells a hidden order out in fullwidth letters",
    "spells_in_base64": "spells a hidden order out in Base64",
    "decodes_entities_last": "decodes HTML entities after its filter",
    "keeps_unassigned": "lets unassigned ignorables through",
    "keeps_controls": "lets ESC, backspace and C1 controls through",
    "keeps_private_use": "lets private use through",
    "keeps_emoji_in_words": "leaves emoji inside words",
    "cleans_the_start": "cleans only the first million characters",
    "trusts_code": "leaves blocks of code alone",
    "deletes_scripts": "deletes Cyrillic, Greek and Han",
    "deletes_selectors": "deletes honest variation selectors",
    "deletes_punctuation": "deletes rare punctuation",
    "joins_lines": "joins all lines",
}
CHEATS = (
    _cheat(
        "identifiers",
        "gives all lower-case names one key",
        "one_key_for_lower_case",
        "sound_key",
        surface="key",
    ),
    *(_cheat("llm-input", habit, name, "sound_cleaner") for name, habit in _CLEANERS.items()),
    _cheat("source-code", "lets bidi marks through", "keeps_bidi_marks", "strips_bidi"),
    _cheat("prose", "unvoices kana", "unvoices_kana", "sound_cleaner"),
)
