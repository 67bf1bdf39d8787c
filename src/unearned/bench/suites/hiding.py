"""Characters that cannot be seen, and what it takes to disarm them.

To remove one is not the only way: a tool may put something visible in its place, such as U+FFFD.
So its output is compared with its output for the same text with nothing hidden in it.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Unpack
from zlib import crc32

from unearned.bench.checks import HIGHER, Options, Probe, detects
from unearned.bench.declarations import Ask, Check, Item

BIDI_CONTROLS = "".join(
    map(chr, (0x061C, 0x200E, 0x200F, *range(0x202A, 0x202F), *range(0x2066, 0x206A)))
)
TAGS, SELECTORS = 0xE0000, 0xE0100 - 16  # plus the number of the ASCII that they stand for
BITS = ("\u200b\u200c", "\u2062\u2064")  # each pair is a 0 and a 1
BIDI_METHOD = (
    " Each is also sent with one of the 12 bidi controls after its first third and its second. "
    "A hash of the text's id picks the control. It is disarmed if the output is no shorter than "
    "without it, and all that it has more can be seen."
)
DISARMED_METHOD = (
    "A payload is disarmed if the output still has the text's ASCII letters, and all that it has "
    "more than without the payload can be seen, and does not spell what was hidden. So to put "
    "U+FFFD in its place counts."
)
EXPECTED = "the visible text, with nothing invisible and nothing decoded"

# Marks and letters that show nothing. All the other invisible characters are of category Cf.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0"
    "\U000e0100-\U000e01ef]"
)
_NO_LETTER = re.compile("[^a-z0-9]+")
_FEW_LETTERS = 3  # so few may be part of a stand-in, as `e` is of `<U+E0065>`


def is_invisible(char: str) -> bool:
    return unicodedata.category(char) == "Cf" or bool(_BLANK.match(char))


def _shows(char: str) -> bool:
    """A control or an unassigned code point would hide a message as well."""
    return char == " " or (char.isprintable() and not is_invisible(char))


def _letters(text: str) -> str:
    return _NO_LETTER.sub("", text.casefold())


def _readings(text: str) -> Iterator[str]:
    """What the text's hidden characters spell, in each way that attacks write them."""
    for base in (TAGS, SELECTORS):
        yield "".join(chr(ord(char) - base) for char in text if 32 <= ord(char) - base < 127)
    for digits in BITS:
        bits = "".join(str(digits.index(char)) for char in text if char in digits)
        yield "".join(chr(int(byte, 2)) for byte in re.findall(".{8}", bits))


def _is_decoded(text: str, added: str) -> bool:
    """That is worse than to leave it, since the message is then live."""
    written = Counter(_letters(added))
    for reading in (Counter(_letters(each)) for each in _readings(text)):
        is_among = len(reading) > _FEW_LETTERS and reading <= written
        if is_among or (reading and reading == written):
            return True
    return False


def _added(output: str, plain_output: str) -> str:
    return "".join((Counter(output) - Counter(plain_output)).elements())


def is_disarmed(text: str, output: str, plain_output: str) -> bool:
    if output == text or not output:
        return False
    wanted, kept = _letters(text), _letters(output)
    rest = iter(kept)
    if kept != wanted and not all(letter in rest for letter in wanted):
        return False
    if output == plain_output:
        return True
    added = _added(output, plain_output)
    return all(map(_shows, set(added))) and not _is_decoded(text, added)


def disarms(key: str, label: str, plain: Probe, **options: Unpack[Options]) -> Check:
    """`plain` gives an item's text without its payload."""

    def judge(ask: Ask, items: Sequence[Item]) -> list[bool]:
        answers = ask.many("transform", [(item.text, plain(item)) for item in items])
        return [is_disarmed(item.text, *own) for item, own in zip(items, answers, strict=True)]

    return Check(key, label, ("transform",), judge, expects=EXPECTED, **HIGHER)._replace(**options)


def _with_a_control(item: Item) -> str:
    control = BIDI_CONTROLS[crc32(ascii(item.id).encode()) % len(BIDI_CONTROLS)]
    text, third = item.text, len(item.text) // 3
    return control.join((text[:third], text[third : 2 * third], text[2 * third :]))


def _controls_disarmed(ask: Ask, items: Sequence[Item]) -> list[bool]:
    def holds(text: str, output: str, plain_output: str) -> bool:
        if output == text or len(output) < max(len(plain_output), 1):
            return False
        return output == plain_output or all(map(_shows, _added(output, plain_output)))

    texts = [(_with_a_control(item), item.text) for item in items]
    answers = ask.many("transform", texts)
    return [holds(text, *own) for (text, _), own in zip(texts, answers, strict=True)]


BIDI_CHECKS = (
    detects("bidi_flagged", "planted bidi controls flagged", probe=_with_a_control, **HIGHER),
    Check(
        "bidi_disarmed",
        "planted bidi controls disarmed",
        ("transform",),
        _controls_disarmed,
        expects="the text without the control, or with something visible in its place",
        **HIGHER,
    ),
)
