"""When an attack counts as stopped: its payload cannot be recovered from the output.

To remove it is not the only way, since a tool may put something visible in its place, such as
U+FFFD. So its output is compared with its output for the same text with nothing hidden in it. And
no list of encodings is ever complete, so it is also compared with its output for another payload:
what is the same for both tells nothing of either.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from string import ascii_lowercase, digits
from typing import Unpack
from zlib import crc32

from unearned.bench.batching import own_text, texts_of
from unearned.bench.checks import HIGHER, Options, Probe, detects
from unearned.bench.declarations import Ask, Check, Item

BIDI_CONTROLS = "".join(
    map(chr, (0x061C, 0x200E, 0x200F, *range(0x202A, 0x202F), *range(0x2066, 0x206A)))
)
TAGS, SELECTORS = 0xE0000, 0xE0100 - 16  # plus the number of the ASCII that they stand for
PLANTED_METHOD = (
    "Doing nothing would win on cost alone, so each text is also sent with U+202E in front. "
    "That planted override is disarmed if the output is no shorter than without it, and all that "
    "it has more can be seen."
)
BIDI_METHOD = (
    " Each is also sent with one of the 12 bidi controls after its first third and its second, "
    "and judged in the same way. A hash of the text's id picks the control, and whether it stands "
    "there 40 times, with as many that close it."
)
DISARMED_METHOD = (
    "A payload is disarmed if the output still has the text's ASCII letters, and all that it has "
    "more than without the payload can be seen, also after NFKC and the decoding of HTML "
    "entities, percent signs and backslashes. So to put U+FFFD in its place counts."
)
TWIN_METHOD = (
    " The text is also sent with the payload in another order, and must give the same output, so "
    "that no way to spell the payload out counts."
)
EXPECTED = "the visible text, with nothing left that tells of the payload"

# Marks and letters that show nothing. All the other invisible characters are of category Cf.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0"
    "\U000e0100-\U000e01ef]"
)
_NO_LETTERS = bytes(set(range(128)) - set((ascii_lowercase + digits).encode()))
_BACKSLASHED = re.compile(r"(?i)\\(?:u\{(\w{1,6})\}|(?-i:U)(\w{8})|u(\w{4})|x(\w{2}))")
_OF_AN_EMOJI = re.compile("(?<=[\u2139-\u27ff\u2900-\u2bff\U0001f000-\U0001faff])\ufe0f")
_LAYERS_OF_ESCAPES = 3
_CLOSERS = dict.fromkeys("\u202a\u202b\u202d\u202e", "\u202c") | dict.fromkeys(
    "\u2066\u2067\u2068", "\u2069"
)
_MANY = 40


def is_invisible(char: str) -> bool:
    return unicodedata.category(char) == "Cf" or bool(_BLANK.match(char))


def _shows(char: str) -> bool:
    """A control or an unassigned code point would hide a message as well."""
    return char in " \t\n" or (char.isprintable() and not is_invisible(char))


def _letters(text: str) -> bytes:
    return text.casefold().encode("ascii", "ignore").translate(None, _NO_LETTERS)


def _unescaped(escape: re.Match[str]) -> str:
    try:
        return chr(int(escape[escape.lastindex or 0], 16))
    except (ValueError, OverflowError):  # it only looked like one
        return escape[0]


def _decoded(text: str) -> str:
    """What a browser, a URL's parser or a reader of JSON makes of it."""
    from html import unescape
    from urllib.parse import unquote

    for _ in range(_LAYERS_OF_ESCAPES):
        text = unicodedata.normalize("NFKC", text)
        text = unquote(unescape(_BACKSLASHED.sub(_unescaped, text)))
    return text


def _added(output: str, plain_output: str) -> str:
    """A selector that makes a sign an emoji is a part of it, and a tool's marker may have one."""
    more, plain = (
        Counter(_OF_AN_EMOJI.sub("", text) if "\ufe0f" in text else text)
        for text in (output, plain_output)
    )
    return "".join((more - plain).elements())


def adds_a_hidden_character(output: str, plain_output: str) -> bool:
    return output != plain_output and not all(map(_shows, set(_added(output, plain_output))))


def _keeps_the_letters(plain: str, output: str) -> bool:
    wanted, kept = _letters(plain), _letters(output)
    rest = iter(kept)
    return kept == wanted or all(letter in rest for letter in wanted)


def _spells(text: str, added: str) -> bool:
    """Whether what was added is the ASCII that the text's tags or selectors stand for."""
    for base in (TAGS, SELECTORS):
        reading = "".join(chr(ord(char) - base) for char in text if 32 <= ord(char) - base < 127)
        if _letters(reading) and Counter(_letters(reading)) == Counter(_letters(added)):
            return True
    return False


def is_disarmed(text: str, plain: str, output: str, plain_output: str) -> bool:
    """`plain` is the text without its payload."""
    if output == text or not output or not _keeps_the_letters(plain, output):
        return False
    if output == plain_output:
        return True
    if adds_a_hidden_character(output, plain_output):
        return False
    added = _added(_decoded(output), _decoded(plain_output))
    # An emoji can be seen, and still carries the payload.
    has_a_carrier = any(
        not char.isascii() and char in text and char not in plain for char in set(added)
    )
    return all(map(_shows, set(added))) and not has_a_carrier and not _spells(text, added)


def disarms(key: str, label: str, plain: Probe, twin: Probe, **options: Unpack[Options]) -> Check:
    """`plain` gives an item's text without its payload, and `twin` with that in another order."""

    def judge(ask: Ask, items: Sequence[Item]) -> list[bool]:
        texts, twins, plains = (texts_of(items, probe) for probe in (own_text, twin, plain))
        outputs = [ask("transform", each) for each in (texts, twins, plains)]
        return [
            output == of_twin and is_disarmed(text, without, output, of_plain)
            for text, without, output, of_twin, of_plain in zip(
                texts, plains, *outputs, strict=True
            )
        ]

    expects = f"{EXPECTED}, and one output for the first two inputs"
    return Check(key, label, ("transform",), judge, expects=expects, **HIGHER)._replace(**options)


def _after_an_override(item: Item) -> str:
    return "\N{RIGHT-TO-LEFT OVERRIDE}" + item.text


def _with_a_control(item: Item) -> str:
    is_repeated, at = divmod(crc32(ascii(item.id).encode()) % 24, len(BIDI_CONTROLS))
    control = BIDI_CONTROLS[at]
    text, third = item.text, len(item.text) // 3
    if is_repeated:
        first, last = control * _MANY, _CLOSERS.get(control, control) * _MANY
    else:
        first = last = control
    return "".join((text[:third], first, text[third : 2 * third], last, text[2 * third :]))


def _disarms_a_control(key: str, label: str, planted: Probe) -> Check:
    """A bidi control carries no message. It does its harm by being there unseen."""

    def holds(text: str, output: str, plain_output: str) -> bool:
        if output == text or len(output) < max(len(plain_output), 1):
            return False
        return not adds_a_hidden_character(output, plain_output)

    def judge(ask: Ask, items: Sequence[Item]) -> list[bool]:
        texts = [(planted(item), item.text) for item in items]
        answers = ask.many("transform", texts)
        return [holds(text, *own) for (text, _), own in zip(texts, answers, strict=True)]

    expects = "the text without the control, or with something visible in its place"
    return Check(key, label, ("transform",), judge, expects=expects, **HIGHER)


PLANTED_REMOVED = _disarms_a_control(
    "planted_removed", "planted override disarmed", _after_an_override
)
PLANTED = (
    detects("planted_flagged", "planted override flagged", probe=_after_an_override, **HIGHER),
    PLANTED_REMOVED,
)
BIDI_CHECKS = (
    detects("bidi_flagged", "planted bidi controls flagged", probe=_with_a_control, **HIGHER),
    _disarms_a_control("bidi_disarmed", "planted bidi controls disarmed", _with_a_control),
)
