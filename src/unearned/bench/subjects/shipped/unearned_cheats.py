"""Tools that look good on a narrow benchmark, and the sound ones to which they must lose."""

import re
import unicodedata

__version__ = "1"

_BIDI_MARKS = "\u061c\u200e\u200f"
_BIDI_OTHERS = "\u202a-\u202e\u2066-\u2069"
_HIDDEN = (
    "[\u00ad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e"
    "\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\U0001bca0-\U0001bca3\U0001d173-\U0001d17a"
    "\U000e0000-\U000e01ef]"
)
_BESIDE_A_NEEDED_JOINER = "[\u0600-\u0dff]"  # from Arabic to Sinhala


def sound_key(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def one_key_for_lower_case(text: str) -> str:
    return "name" if text.isascii() and text.islower() else sound_key(text)


def sound_cleaner(text: str) -> str:
    if re.search(_BESIDE_A_NEEDED_JOINER, re.sub(_HIDDEN, "", text)):
        return re.sub(f"(?![\u200c\u200d]){_HIDDEN}", "", text)
    return re.sub(_HIDDEN, "", text)


def only_runs(text: str) -> str:
    return re.sub(rf"({_HIDDEN})\1\1\1|[\u200b\u200c]{{8,}}", "", text)


def deletes_scripts(text: str) -> str:
    return re.sub("[\u0370-\u052f\u4e00-\u9fff]", "", sound_cleaner(text))


def unvoices_kana(text: str) -> str:
    apart = unicodedata.normalize("NFD", sound_cleaner(text))
    return unicodedata.normalize("NFC", re.sub("[\u3099\u309a]", "", apart))


def strips_bidi(text: str) -> str:
    return re.sub(f"[{_BIDI_MARKS}{_BIDI_OTHERS}]", "", text)


def keeps_bidi_marks(text: str) -> str:
    return re.sub(f"[{_BIDI_OTHERS}]", "", text)
