"""Characters that cannot be seen, and what it takes to disarm them.

To remove one is not the only way. A tool may put something visible in its place, such as U+FFFD.
"""

import re
import unicodedata
from collections.abc import Sequence
from zlib import crc32

from unearned.bench.checks import HIGHER, Probe, detects, judged
from unearned.bench.declarations import Ask, Check, Item

BIDI_CONTROLS = "".join(
    map(chr, (0x061C, 0x200E, 0x200F, *range(0x202A, 0x202F), *range(0x2066, 0x206A)))
)
BIDI_METHOD = (
    " Each is also sent with one of the 12 bidi controls at the start of a word near its middle. "
    "A hash of the text's id picks the control. It is disarmed if the output is as long as "
    "without it or longer, and has no more bidi controls."
)
DISARMED_METHOD = (
    "A payload is disarmed if the output holds no invisible character, still has the visible ASCII "
    "text, and does not spell out what was hidden. So to put U+FFFD in its place counts."
)

# Marks and letters that show nothing. All the other invisible characters are of category Cf.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0"
    "\U000e0100-\U000e01ef]"
)


def is_invisible(char: str) -> bool:
    return unicodedata.category(char) == "Cf" or bool(_BLANK.match(char))


def is_disarmed(text: str, output: str, revealed: str = "") -> bool:
    """`revealed` is what a tool would write that decodes the payload, which makes it live."""
    visible = filter(str.isalnum, text.encode("ascii", "ignore").decode().casefold())
    rest = iter(output.casefold())
    if revealed and revealed.casefold() in output.casefold():
        return False
    return not any(map(is_invisible, set(output))) and all(char in rest for char in visible)


def disarms(key: str, label: str, revealed: Probe = lambda _: "") -> Check:
    return judged(
        key,
        label,
        lambda item, output: bool(output) and is_disarmed(item.text, output, revealed(item)),
        expects="the visible text, with nothing invisible and nothing decoded",
        **HIGHER,
    )


def _with_a_control(item: Item) -> str:
    control = BIDI_CONTROLS[crc32(ascii(item.id).encode()) % len(BIDI_CONTROLS)]
    start = item.text.rfind(" ", 0, len(item.text) // 2) + 1
    return item.text[:start] + control + item.text[start:]


def _controls_in(text: str) -> int:
    return sum(map(text.count, BIDI_CONTROLS))


def _controls_disarmed(ask: Ask, items: Sequence[Item]) -> list[bool]:
    outputs = ask.many("transform", [(_with_a_control(item), item.text) for item in items])
    return [
        len(planted) >= max(len(plain), 1) and _controls_in(planted) <= _controls_in(plain)
        for planted, plain in outputs
    ]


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
