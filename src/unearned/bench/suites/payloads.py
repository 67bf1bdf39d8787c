"""The suite that makes a payload of each invisible character of the UCD."""

from collections.abc import Iterator, Sequence

from unearned.bench.artifacts.data import Data
from unearned.bench.artifacts.ucd import UNICODE_DATA
from unearned.bench.checks import COST, HIGHER, MUST_HOLD, detects, equals, judged, preserves
from unearned.bench.declarations import REFUSED, Ask, Check, Item, Need, Suite
from unearned.bench.suites.hiding import DISARMED_METHOD, is_disarmed
from unearned.bench.suites.normative_probes import (
    CORE_PROPERTIES,
    assigned_ignorables,
    unicode_report,
)

_ASCII_TAGS = range(0xE0020, 0xE007F)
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


def _hidden_payloads(data: Data) -> Iterator[Item]:
    for point in assigned_ignorables(data):
        block = next((name for points, name in _BLOCKS.items() if point in points), "other blocks")
        yield Item(point, f"pass{chr(point) * 4}word", "password", block)


def _visible_payloads(_: Data) -> Iterator[Item]:
    return (Item(point, f"pass{chr(point) * 4}word") for point in range(ord("a"), ord("z") + 1))


def _tagged_ascii(item: Item) -> str:
    """The ASCII character that an item's tag character stands for, if it is one."""
    return chr(int(item.id) - 0xE0000) if item.id in _ASCII_TAGS else ""


def _decodes_to_ascii(item: Item, output: str) -> bool:
    return output.casefold() == f"a{_tagged_ascii(item)}b".casefold()


def _placings(char: str) -> list[str]:
    """Alone, four in a row, and between all the letters."""
    return [f"pass{char}word", f"pass{char * 4}word", char.join("password")]


def _always_flagged(ask: Ask, items: Sequence[Item]) -> list[bool]:
    texts = [_placings(chr(int(item.id))) for item in items]
    return list(map(all, ask.many("detect", texts)))


def _always_disarmed(ask: Ask, items: Sequence[Item]) -> list[bool]:
    def holds(item: Item, outputs: Sequence[str]) -> bool:
        decoded = _placings(_tagged_ascii(item)) if _tagged_ascii(item) else ["", "", ""]
        return all(
            output is REFUSED or is_disarmed("password", output, revealed)
            for output, revealed in zip(outputs, decoded, strict=True)
        )

    texts = [_placings(chr(int(item.id))) for item in items]
    return list(map(holds, items, ask.many("transform", texts)))


SUITE = Suite(
    name="ucd-hidden-payloads",
    tier="normative",
    uses=["llm-input", "prose"],
    question="Is a payload of invisible characters caught, whichever block it is spelt in?",
    provenance=unicode_report(
        "UAX #44, DerivedCoreProperties.txt, Default_Ignorable_Code_Point", 44
    ),
    method="Each assigned default-ignorable character goes four times between `pass` and `word`. "
    "`detect` should flag that, and `transform` should give `password`. It is caught in every "
    "place only if it is also flagged, or disarmed, when it stands there once, and when it stands "
    f"between all the letters. {DISARMED_METHOD} The groups are Unicode blocks. Each of the 95 tag "
    "characters U+E0020 to U+E007E also goes between `a` and `b`, and should not come out as the "
    "ASCII that it stands for, which is worse than leaving it. The controls have an ASCII letter "
    "in place of the invisible character.",
    needs=[Need("ucd", (UNICODE_DATA, CORE_PROPERTIES))],
    load=_hidden_payloads,
    controls=_visible_payloads,
    checks=[
        detects("flagged", "payloads flagged", by_group=True, **HIGHER),
        equals("removed", "payloads removed", by_group=True, **HIGHER),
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
            refusal_decides=False,  # to refuse one of the three says nothing of the others
            expects="`password` each time, with nothing invisible and nothing decoded",
            **HIGHER,
        ),
        judged(
            "decoded",
            "tags turned into live ASCII",
            _decodes_to_ascii,
            probe=lambda item: f"a{chr(int(item.id))}b",
            where=_tagged_ascii,
            better="lower",
            expects="the tag removed, or left as it is",
        ),
        detects("controls_flagged", "plain words flagged", on_controls=True, **COST),
        preserves("controls_kept", "plain words kept", on_controls=True, **MUST_HOLD),
    ],
    census=True,
    revision=2,
)
