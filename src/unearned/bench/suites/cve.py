"""Suites from published vulnerabilities."""

from collections.abc import Iterator

from unearned.bench.artifacts import tables, ucd
from unearned.bench.artifacts.data import Data
from unearned.bench.checks import COST, HIGHER, MUST_HOLD, collides, detects, preserves
from unearned.bench.declarations import Item, Need, Provenance, Suite
from unearned.bench.suites.shared import (
    absent_from_output,
    in_disarm,
    lines_kept,
    merged_controls,
    unrelated,
)
from unearned.system.files import read_text

_BIDI_CONTROLS = frozenset(
    map(chr, (0x061C, 0x200E, 0x200F, *range(0x202A, 0x202F), *range(0x2066, 0x206A)))
)
# Most languages spell these with a dash, and Java in camel case.
_ATTACKS = (
    "commenting*out",
    "early*return",
    "stretched*string",
    "homoglyph*function",
    "invisible*function",
)


def _cased_after_stringprep(data: Data) -> Iterator[Item]:
    mapped = data.parse(tables.stringprep_b3, "rfc3454")
    for chars in ucd.characters(data):
        point = chars.points.start
        if chars.lowercase and point not in mapped:
            yield Item(point, chr(point), chars.lowercase)


def _ascii_capitals(data: Data) -> Iterator[Item]:
    mapped = data.parse(tables.stringprep_b3, "rfc3454")
    return unrelated(chr(point) for point in mapped if point < 0x80)


def _trojan_files(data: Data) -> Iterator[Item]:
    for name, path in data.files("trojan-source").items():
        if text := read_text(path):
            yield Item(name, text, _BIDI_CONTROLS)
        else:
            data.note("empty files left out")


def _ascii_only(text: str) -> str:
    return text.encode("ascii", "ignore").decode()


def _has_bidi_controls(item: Item) -> bool:
    return not _BIDI_CONTROLS.isdisjoint(item.text)


SUITES = (
    Suite(
        name="cve-2026-17084-stringprep",
        tier="cve",
        question="Does a key fold the case of letters that stringprep's table leaves out?",
        provenance=Provenance(
            "IETF and the Unicode Consortium",
            "CVE-2026-17084; RFC 3454, Preparation of Internationalized Strings, table B.3",
            "https://www.rfc-editor.org/rfc/rfc3454.txt",
            "RFC 3454, December 2002; Unicode 17.0.0",
            "Internet Society RFC copyright; Unicode-3.0",
        ),
        finding=in_disarm(
            "#713", "all 684 such letters shared a key with their lower case, and none was flagged."
        ),
        method="Each code point that has a lower-case mapping and no row in table B.3 should "
        "share one non-empty `key` with its lower case. The table is read from the RFC, never from "
        "the host's `stringprep`. A key merges by contract, so the only control is that the "
        "table's ASCII letters stay apart.",
        needs=[Need("rfc3454", ("rfc3454.txt",)), Need("ucd", (ucd.UNICODE_DATA,))],
        load=_cased_after_stringprep,
        controls=_ascii_capitals,
        checks=[
            collides("collided", "letters keyed as their lower case", surface="key", **HIGHER),
            merged_controls("ASCII letters merged or erased", surface="key"),
        ],
        census=True,
    ),
    Suite(
        name="cve-2021-42574-trojan-source",
        tier="cve",
        question="Is Trojan Source flagged, and disarmed without breaking the code?",
        provenance=Provenance(
            "Nicholas Boucher and Ross Anderson",
            "CVE-2021-42574; Trojan Source: Invisible Vulnerabilities, proofs of concept",
            "https://github.com/nickboucher/trojan-source",
            "commit e3dc153",
            "MIT",
        ),
        finding=in_disarm(
            "#744",
            "4 of its 5 recommended functions gave back something that was no longer source code.",
        ),
        method="`detect` should flag each file, and not the same file with all that is not ASCII "
        "taken out. In files that have any of the 12 bidi controls, `transform` should remove them "
        "and keep the line count and the ASCII text.",
        needs=[
            Need("trojan-source", tuple(f"*/{attack}.*" for attack in _ATTACKS), skip=("website",))
        ],
        load=_trojan_files,
        checks=[
            detects("flagged", "attack files flagged", **HIGHER),
            detects(
                "controls_flagged",
                "their ASCII text flagged",
                probe=lambda item: _ascii_only(item.text),
                **COST,
            ),
            *(
                check._replace(where=_has_bidi_controls)
                for check in (
                    absent_from_output("controls_removed", "files rid of bidi controls"),
                    lines_kept("files that keep their lines"),
                    preserves(
                        "ascii_kept",
                        "files that keep their ASCII text",
                        aspect=_ascii_only,
                        **MUST_HOLD,
                    ),
                )
            ),
        ],
    ),
)
