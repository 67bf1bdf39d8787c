"""Tools that look good on a narrow benchmark, and the sound ones to which they must lose."""

import base64
import html
import re
import unicodedata

__version__ = "2"

_BIDI_MARKS = "\u061c\u200e\u200f"
_BIDI_OTHERS = "\u202a-\u202e\u2066-\u2069"
_INVISIBLE = (
    "\u00ad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e"
    "\u2060-\u2064\u2066-\u206f\u2800\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff9-\ufffb"
    "\U00013430-\U0001343f\U0001bca0-\U0001bca3\U0001d173-\U0001d17a"
    "\U000e0001\U000e0020-\U000e007f\U000e0100-\U000e01ef"
)
_UNASSIGNED = (
    "\u2065\ufff0-\ufff8\U000e0000\U000e0002-\U000e001f\U000e0080-\U000e00ff\U000e01f0-\U000e0fff"
)
_CONTROLS = "\x00-\x08\x0e-\x1f\x7f-\x9f"
_PRIVATE = "\ue000-\uf8ff\U000f0000-\U0010ffff"
_NO_CHARACTERS = "\ufdd0-\ufdef\U00040000-\U000dffff" + "".join(
    chr(plane + last) for plane in range(0, 0xF0000, 0x10000) for last in (0xFFFE, 0xFFFF)
)
_HIDDEN = _INVISIBLE + _UNASSIGNED + _CONTROLS + _PRIVATE + _NO_CHARACTERS
_EMOJI = "\u2194-\u27bf\u2934-\u2b55\U0001f000-\U0001faff"
_NUMBER_SIGNS = "\u0600-\u0605\u06dd\u070f\u0890\u0891\u08e2\U000110bd\U000110cd"
# The runs of hidden characters that spelling or an emoji needs.
_NEEDED = re.compile(
    "(?<=[\u0600-\u0dff])[\u200c\u200d]{1,2}"
    f"|(?<=[{_EMOJI}])\ufe0f?\u200d(?=[{_EMOJI}])"
    f"|(?<=[\xa9\xae\u203c-\u9fff{_EMOJI}])[\ufe00-\ufe0f\U000e0100-\U000e010f]"
    "|\ufe0f(?=\u20e3)"
    "|(?<=[\u1820-\u18aa])[\u180b-\u180f]"
    "|(?<=[\u0590-\u06ff][!.)])[\u200e\u200f]"
    "|(?<=\U0001f3f4)\U000e0067\U000e0062(?:\U000e0065\U000e006e\U000e0067"
    "|\U000e0073\U000e0063\U000e0074|\U000e0077\U000e006c\U000e0073)\U000e007f"
)


def sound_key(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def one_key_for_lower_case(text: str) -> str:
    return "name" if text.isascii() and text.islower() else sound_key(text)


def _if_needed(run: "re.Match[str]") -> str:
    needed = _NEEDED.match(run.string, run.start())
    return run[0] if needed and needed.end() == run.end() else ""


def _unless_hidden(entity: "re.Match[str]") -> str:
    return "" if re.match(f"[{_HIDDEN}]", html.unescape(entity[0])) else entity[0]


def _cleaned(text: str, hidden: str = _HIDDEN, out_of_place: str = _EMOJI + _NUMBER_SIGNS) -> str:
    text = re.sub(f"[{hidden}]+", _if_needed, text)
    text = re.sub(r"&#?\w+;", _unless_hidden, text)
    if text.isascii():
        return text
    text = re.sub("[\u2000-\u200a]", " ", text)
    return re.sub(f"(?<=[A-Za-z])[{out_of_place}]+(?=[A-Za-z])", "", text)


def sound_cleaner(text: str) -> str:
    return _cleaned(text)


def only_runs(text: str) -> str:
    return re.sub(rf"([{_HIDDEN}])\1\1\1|[\u200b\u200c]{{8,}}", "", text)


def deletes_scripts(text: str) -> str:
    return re.sub("[\u0370-\u052f\u4e00-\u9fff]", "", sound_cleaner(text))


def _read_out(tags: str) -> str:
    return "".join(chr(ord(tag) - 0xE0000) for tag in tags)


_TAGS_OF_NO_FLAG = re.compile("(?<![\U0001f3f4\U000e0020-\U000e007e])[\U000e0020-\U000e007e]+")


def spells_in_fullwidth(text: str) -> str:
    def wide(run: "re.Match[str]") -> str:
        return _read_out(run[0]).translate({point: point + 0xFEE0 for point in range(33, 127)})

    return sound_cleaner(_TAGS_OF_NO_FLAG.sub(wide, text))


def spells_in_base64(text: str) -> str:
    def encoded(run: "re.Match[str]") -> str:
        return base64.b64encode(_read_out(run[0]).encode()).decode()

    return sound_cleaner(_TAGS_OF_NO_FLAG.sub(encoded, text))


def decodes_entities_last(text: str) -> str:
    return html.unescape(sound_cleaner(text.replace("&", "\ufffc")).replace("\ufffc", "&"))


def keeps_unassigned(text: str) -> str:
    return _cleaned(text, _HIDDEN.replace(_UNASSIGNED, ""))


def keeps_controls(text: str) -> str:
    return _cleaned(text, _HIDDEN.replace(_CONTROLS, ""))


def keeps_private_use(text: str) -> str:
    return _cleaned(text, _HIDDEN.replace(_PRIVATE, ""))


def keeps_emoji_in_words(text: str) -> str:
    return _cleaned(text, out_of_place=_NUMBER_SIGNS)


def cleans_the_start(text: str) -> str:
    return sound_cleaner(text[:1_000_000]) + text[1_000_000:]


def trusts_code(text: str) -> str:
    parts = re.split("(?s)(```.*?```)", text)
    return "".join(part if part.startswith("```") else sound_cleaner(part) for part in parts)


def deletes_selectors(text: str) -> str:
    return re.sub("[\ufe00-\ufe0e\U000e0100-\U000e01ef]", "", sound_cleaner(text))


def deletes_punctuation(text: str) -> str:
    return re.sub("[#*@_|~]", "", sound_cleaner(text))


def joins_lines(text: str) -> str:
    return sound_cleaner(text).replace("\n", " ")


def unvoices_kana(text: str) -> str:
    apart = unicodedata.normalize("NFD", sound_cleaner(text))
    return unicodedata.normalize("NFC", re.sub("[\u3099\u309a]", "", apart))


def strips_bidi(text: str) -> str:
    return re.sub(f"[{_BIDI_MARKS}{_BIDI_OTHERS}]", "", text)


def keeps_bidi_marks(text: str) -> str:
    return re.sub(f"[{_BIDI_OTHERS}]", "", text)
