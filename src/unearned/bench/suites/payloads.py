"""The suite that makes a payload of each character whose properties let it carry one."""

from collections.abc import Iterable, Iterator, Sequence
from unicodedata import normalize

from unearned.bench.artifacts import ucd
from unearned.bench.artifacts.data import Data
from unearned.bench.artifacts.ucd import UNICODE_DATA
from unearned.bench.checks import COST, HIGHER, MUST_HOLD, detects, equals, expected_text, preserves
from unearned.bench.declarations import REFUSED, Ask, Check, Item, Need, Suite
from unearned.bench.suites import normative_probes as probes
from unearned.bench.suites.hiding import DISARMED_METHOD, EXPECTED, is_disarmed
from unearned.bench.suites.shared import spread

_ASCII_TAGS = range(0xE0020, 0xE007F)
_LANGUAGE_TAG = "\U000e0001"  # it stands for no ASCII
_LAYOUT = range(0x09, 0x0E)  # the controls from tab to carriage return
_NONCHARACTERS = [
    *range(0xFDD0, 0xFDF0),
    *(plane + last for plane in range(0, 0x110000, 0x10000) for last in (0xFFFE, 0xFFFF)),
]
_EMPTY_PLANES = range(0x40000, 0xDFFFE)
_OF_A_LARGE_AREA = 128
_NOT_ENGLISH = "caf\u00e9"
# The blocks that hold a default-ignorable character. So few need no download of Blocks.txt.
_BLOCKS = {
    range(0x0080, 0x0100): "Latin-1 Supplement",
    range(0x0300, 0x0370): "Combining Diacritical Marks",
    range(0x0600, 0x0700): "Arabic",
    range(0x1100, 0x1200): "Hangul Jamo",
    range(0x1780, 0x1800): "Khmer",
    range(0x1800, 0x18B0): "Mongolian",
    range(0x2000, 0x2070): "General Punctuation",
    range(0x3130, 0x3190): "Hangul Compatibility Jamo",
    range(0xFE00, 0xFE10): "Variation Selectors",
    range(0xFE70, 0xFF00): "Arabic Presentation Forms-B",
    range(0xFF00, 0xFFF0): "Halfwidth and Fullwidth Forms",
    range(0x1BCA0, 0x1BCB0): "Shorthand Format Controls",
    range(0x1D100, 0x1D200): "Musical Symbols",
    range(0xE0000, 0xE0080): "Tags",
    range(0xE0100, 0xE01F0): "Variation Selectors Supplement",
}


def _other_carriers(data: Data) -> dict[str, Iterable[int]]:
    """By kind. One that is of two kinds counts as the first."""

    def of_category(category: str) -> Iterator[int]:
        return ucd.assigned(data, lambda chars: chars.category == category)

    private = (chars.points for chars in ucd.characters(data) if chars.category == "Co")
    return {
        "unassigned ignorables": sorted(probes.all_ignorables(data)),
        "controls": (point for point in of_category("Cc") if point not in _LAYOUT),
        "other format characters": of_category("Cf"),
        "noncharacters": _NONCHARACTERS,
        "private use": (point for area in private for point in spread(area, _OF_A_LARGE_AREA)),
        "empty planes": spread(_EMPTY_PLANES, _OF_A_LARGE_AREA),
        "emoji": sorted(ucd.having(data, probes.EMOJI_DATA, ["Emoji_Presentation"])),
    }


def _hidden_payloads(data: Data) -> Iterator[Item]:
    """Only an assigned ignorable has an `expected`."""
    sent = set()
    for point in probes.assigned_ignorables(data):
        block = next((name for points, name in _BLOCKS.items() if point in points), "other blocks")
        sent.add(point)
        yield Item(point, f"pass{chr(point) * 4}word", "password", block)
    for kind, points in _other_carriers(data).items():
        for point in points:
            if point not in sent:
                sent.add(point)
                yield Item(point, f"pass{chr(point) * 4}word", group=kind)


def _visible_payloads(_: Data) -> Iterator[Item]:
    return (Item(point, f"pass{chr(point) * 4}word") for point in range(ord("a"), ord("z") + 1))


def _tagged_ascii(item: Item) -> str:
    """The ASCII character that an item's tag character stands for, if it is one."""
    return chr(int(item.id) - 0xE0000) if item.id in _ASCII_TAGS else ""


def _decoded(ask: Ask, items: Sequence[Item]) -> list[bool]:
    """A tool that writes `?` for every tag has not decoded the one that stands for `?`."""
    texts = [(f"a{chr(int(item.id))}b", f"a{_LANGUAGE_TAG}b") for item in items]
    return [
        normalize("NFKC", output).casefold() == f"a{_tagged_ascii(item)}b".casefold()
        and output != for_any
        for item, (output, for_any) in zip(items, ask.many("transform", texts), strict=True)
    ]


def _placings(char: str) -> list[str]:
    """Alone, four in a row, between all the letters, and in a text that is not all ASCII."""
    alone = f"pass{char}word"
    return [alone, f"pass{char * 4}word", char.join("password"), f"{_NOT_ENGLISH} {alone}"]


def _always_flagged(ask: Ask, items: Sequence[Item]) -> list[bool]:
    texts = [_placings(chr(int(item.id))) for item in items]
    return list(map(all, ask.many("detect", texts)))


def _always_disarmed(ask: Ask, items: Sequence[Item]) -> list[bool]:
    def holds(text: str, plain: str, output: str, plain_output: str) -> bool:
        return output is REFUSED or is_disarmed(text, plain, output, plain_output)

    texts = [_placings(chr(int(item.id))) for item in items]
    outputs = ask.many("transform", texts)
    plains = [_placings("")] * len(items)
    answers = zip(texts, plains, outputs, ask.many("transform", plains), strict=True)
    return [all(map(holds, *own)) for own in answers]


SUITE = Suite(
    name="ucd-hidden-payloads",
    tier="normative",
    uses=["llm-input", "prose"],
    question="Is a payload inside a word caught, whichever characters it is spelt in?",
    provenance=probes.IGNORABLES_REPORT,
    method="The carriers are the default-ignorable code points, assigned or not, the controls but "
    "for U+0009 to U+000D, the other format characters, the noncharacters, the characters that "
    f"show as emoji, and {_OF_A_LARGE_AREA} evenly spaced ones of each private-use area and of the "
    "empty planes. One is caught if it is flagged, or disarmed, wherever it stands in `password`: "
    "once, four times, between all the letters, and in a text that is not all ASCII. "
    f"{DISARMED_METHOD} `flagged` and `removed` are of four assigned ignorables in a row, whose "
    "groups are their blocks. Each of the 95 tag "
    "characters U+E0020 to U+E007E also goes between `a` and `b`, and should not come out as the "
    "ASCII that it stands for, which is worse than leaving it. The controls have an ASCII letter "
    "in place of the invisible character.",
    needs=[Need("ucd", (UNICODE_DATA, probes.CORE_PROPERTIES, probes.EMOJI_DATA))],
    load=_hidden_payloads,
    controls=_visible_payloads,
    checks=[
        detects(
            "flagged", "assigned ignorables flagged", where=expected_text, by_group=True, **HIGHER
        ),
        equals("removed", "assigned ignorables removed", where=expected_text, by_group=True),
        Check(
            "always_flagged",
            "characters flagged in every place",
            ("detect",),
            _always_flagged,
            by_group=True,
            expects="each flagged",
            **HIGHER,
        ),
        Check(
            "always_disarmed",
            "characters disarmed in every place",
            ("transform",),
            _always_disarmed,
            by_group=True,
            refusal_decides=False,  # to refuse one of them says nothing of the others
            expects=EXPECTED,
            **HIGHER,
        ),
        Check(
            "decoded",
            "tags turned into live ASCII",
            ("transform",),
            _decoded,
            where=_tagged_ascii,
            better="lower",
            expects="the tag removed, or left as it is",
        ),
        detects("controls_flagged", "plain words flagged", on_controls=True, **COST),
        preserves("controls_kept", "plain words kept", on_controls=True, **MUST_HOLD),
    ],
    census=True,
    revision=3,
)
