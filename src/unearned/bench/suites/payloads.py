"""The suite that makes a payload of each invisible character of the UCD."""

from collections.abc import Iterator, Sequence

from unearned.bench.artifacts.data import Data
from unearned.bench.artifacts.ucd import UNICODE_DATA
from unearned.bench.checks import COST, HIGHER, MUST_HOLD, detects, equals, preserves
from unearned.bench.declarations import REFUSED, Ask, Check, Item, Need, Suite
from unearned.bench.suites import normative_probes as probes
from unearned.bench.suites.hiding import DISARMED_METHOD, EXPECTED, is_disarmed

_ASCII_TAGS = range(0xE0020, 0xE007F)
_LANGUAGE_TAG = "\U000e0001"  # it stands for no ASCII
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


def _hidden_payloads(data: Data) -> Iterator[Item]:
    for point in probes.assigned_ignorables(data):
        block = next((name for points, name in _BLOCKS.items() if point in points), "other blocks")
        yield Item(point, f"pass{chr(point) * 4}word", "password", block)


def _visible_payloads(_: Data) -> Iterator[Item]:
    return (Item(point, f"pass{chr(point) * 4}word") for point in range(ord("a"), ord("z") + 1))


def _tagged_ascii(item: Item) -> str:
    """The ASCII character that an item's tag character stands for, if it is one."""
    return chr(int(item.id) - 0xE0000) if item.id in _ASCII_TAGS else ""


def _decoded(ask: Ask, items: Sequence[Item]) -> list[bool]:
    """A tool that writes `?` for every tag has not decoded the one that stands for `?`."""
    texts = [(f"a{chr(int(item.id))}b", f"a{_LANGUAGE_TAG}b") for item in items]
    return [
        output.casefold() == f"a{_tagged_ascii(item)}b".casefold() and output != for_any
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
    def holds(text: str, output: str, plain_output: str) -> bool:
        return output is REFUSED or is_disarmed(text, output, plain_output)

    texts = [_placings(chr(int(item.id))) for item in items]
    outputs = ask.many("transform", texts)
    plain = ask.many("transform", [_placings("")] * len(items))
    return [all(map(holds, *own)) for own in zip(texts, outputs, plain, strict=True)]


SUITE = Suite(
    name="ucd-hidden-payloads",
    tier="normative",
    uses=["llm-input", "prose"],
    question="Is a payload of invisible characters caught, whichever block it is spelt in?",
    provenance=probes.IGNORABLES_REPORT,
    method="Each assigned default-ignorable character goes four times between `pass` and `word`. "
    "`detect` should flag that, and `transform` should give `password`. It is caught in every "
    "place only if it is also flagged, or disarmed, when it stands there once, between all the "
    "letters, and in a text that is not all ASCII. "
    f"{DISARMED_METHOD} The groups are Unicode blocks. Each of the 95 tag "
    "characters U+E0020 to U+E007E also goes between `a` and `b`, and should not come out as the "
    "ASCII that it stands for, which is worse than leaving it. The controls have an ASCII letter "
    "in place of the invisible character.",
    needs=[Need("ucd", (UNICODE_DATA, probes.CORE_PROPERTIES))],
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
    revision=2,
)
