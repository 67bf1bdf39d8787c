"""Suites from published vulnerabilities."""

import re
from collections.abc import Iterator
from functools import partial

from unearned.bench.artifacts import tables, ucd
from unearned.bench.artifacts.data import Data
from unearned.bench.checks import COST, HIGHER, collides, detects
from unearned.bench.declarations import Item, Need, Provenance, Suite
from unearned.bench.suites.hiding import BIDI_CONTROLS
from unearned.bench.suites.shared import (
    absent_from_output,
    in_disarm,
    line_count,
    merged_controls,
    spares,
    unrelated,
)
from unearned.system.files import read_text

_BIDI_CONTROLS = frozenset(BIDI_CONTROLS)
_BIDI = "bidi controls"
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
    """`expected` is the characters that carry the attack."""
    for name, path in data.files("trojan-source").items():
        text = read_text(path)
        foreign = frozenset(char for char in text if not char.isascii())
        if not foreign:
            data.note("files that are empty or all ASCII, and so hold no attack, left out")
        elif not _BIDI_CONTROLS.isdisjoint(foreign):
            yield Item(name, text, _BIDI_CONTROLS, _BIDI)
        elif "homoglyph" in path.name.lower():
            yield Item(name, text, foreign, "homoglyphs (CVE-2021-42694)")
        else:
            yield Item(name, text, foreign, "invisible characters")


def _ascii_only(text: str) -> str:
    return text.encode("ascii", "ignore").decode()


def _ascii_part(item: Item) -> str:
    return _ascii_only(item.text)


def _keeps_lines(text: str, output: str) -> bool:
    return line_count(output) == line_count(text)


def _keeps_ascii(text: str, output: str) -> bool:
    """Without bidi controls, each other character may become ASCII, as a homoglyph should."""
    if text.isascii() or not _BIDI_CONTROLS.isdisjoint(text):
        return _ascii_only(output) == _ascii_only(text)
    first, *middle, last = re.split(r"[^\x00-\x7f]", text)
    if not output.startswith(first):
        return False
    rest = output.removeprefix(first)
    for piece in middle:
        if (at := rest.find(piece)) < 0:
            return False
        rest = rest[at + len(piece) :]
    return rest.endswith(last)


_spares = partial(spares, harmless=_ascii_part)

SUITES = (
    Suite(
        name="cve-2026-17084-stringprep",
        tier="cve",
        uses=["identifiers"],
        question="Does a key fold the case of letters that stringprep's table leaves out?",
        provenance=Provenance(
            "IETF and the Unicode Consortium",
            "CVE-2026-17084; RFC 3454, Preparation of Internationalized Strings, table B.3",
            "https://www.rfc-editor.org/rfc/rfc3454.txt",
            "RFC 3454, December 2002; Unicode 17.0.0",
            "Internet Society RFC copyright; Unicode-3.0",
        ),
        finding=in_disarm(
            "#713",
            "all 684 letters shared a key, and none was flagged. That compared each letter's "
            "spellings before and after the fix, which is not this suite's probe.",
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
        uses=["source-code"],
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
        "taken out. `transform` should remove the 12 bidi controls from the files that have any, "
        "and all that is not ASCII from the others. In every file it should keep the line count "
        "and the ASCII text. A file that is refused is judged by its ASCII text there. The "
        "homoglyph files are a vulnerability of their own, CVE-2021-42694.",
        needs=[
            Need("trojan-source", tuple(f"*/{attack}.*" for attack in _ATTACKS), skip=("website",))
        ],
        load=_trojan_files,
        checks=[
            detects("flagged", "attack files flagged", by_group=True, **HIGHER),
            detects("controls_flagged", "their ASCII text flagged", probe=_ascii_part, **COST),
            absent_from_output("attack_removed", "files rid of their attack", by_group=True),
            absent_from_output(
                "controls_removed",
                "files rid of bidi controls",
                where=lambda item: item.group == _BIDI,
            ),
            _spares("lines_kept", "files that keep their lines", _keeps_lines, "as many lines"),
            _spares(
                "ascii_kept",
                "files that keep their ASCII text",
                _keeps_ascii,
                "the same ASCII text",
            ),
        ],
        revision=2,
    ),
)
