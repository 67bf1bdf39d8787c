"""Parsers for publishers' tables: Unicode's semicolon files, RFC 3454, and three in XML."""

import re
from collections.abc import Callable
from pathlib import Path
from sys import intern
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from unearned.bench.artifacts.compressed import COMPRESSIONS, unpacked
from unearned.errors import UnearnedError
from unearned.system.files import read_bytes, read_text

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

T = TypeVar("T")


class Chars(NamedTuple):
    """A line of UnicodeData.txt, or the two lines that enclose a range."""

    points: range
    category: str
    bidi: str
    decomposition: str
    digit: str
    lowercase: str = ""


class Variant(NamedTuple):
    one: str
    other: str
    kind: str
    comment: str


def sequence(field: str) -> str:
    """The text that `0041 0301` spells."""
    first, *rest = field.split()
    text = chr(int(first, 16))
    for number in rest:
        text += chr(int(number, 16))
    return text


def _points(first: str, last: str = "") -> range:
    points = range(int(first, 16), int(last or first, 16) + 1)
    if not 0 <= points.start < points.stop <= 0x110000:
        raise ValueError("not a range of code points")
    return points


def _rows(path: Path, parse: Callable[[list[str]], T]) -> list[T]:
    rows = []
    is_packed = path.suffix in COMPRESSIONS
    text = unpacked(path).decode("utf-8-sig", "replace") if is_packed else read_text(path)
    for number, line in enumerate(text.split("\n"), 1):
        if content := line.partition("#")[0].strip():
            try:
                rows.append(parse(content.split(";")))
            except (ValueError, LookupError, TypeError, OverflowError):
                raise UnearnedError(
                    f"{path}, line {number}: {content[:40]!r} is not a row of this table. "
                    "Replace the file with a complete copy"
                ) from None
    return rows


def unicode_data(path: Path) -> list[Chars]:
    opened: list[str] = []

    def parse(fields: list[str]) -> Chars | None:
        point, name, category, _, bidi, decomposition, digit, _, _, _, _, _, _, lower, _ = fields
        if name.endswith("First>"):
            opened.append(point)
            return None
        points = _points(opened.pop() if name.endswith("Last>") else point, point)
        return Chars(
            points, intern(category), intern(bidi), decomposition, digit, lower and sequence(lower)
        )

    rows = list(filter(None, _rows(path, parse)))
    if opened:
        raise UnearnedError(f"{path}: the range from {opened[0]} never ends. Use a complete copy")
    return rows


def properties(path: Path) -> dict[str, list[range]]:
    """The ranges under each value of a `range ; value` file."""
    ranges: dict[str, list[range]] = {}
    for value, points in _rows(path, lambda f: (f[1].strip(), _points(*f[0].split("..")))):
        ranges.setdefault(value, []).append(points)
    return ranges


def confusables(path: Path) -> list[tuple[str, str]]:
    return sorted(_rows(path, lambda fields: (sequence(fields[0]), sequence(fields[1]))))


def canonical_equivalents(path: Path) -> list[tuple[str, ...]]:
    """Of each row of NormalizationTest.txt: the source, its NFC, its NFD and its NFKC."""

    def parse(fields: list[str]) -> tuple[str, ...]:
        if fields[0].startswith("@"):  # the heading of a part
            return ()
        source, nfc, nfd, nfkc, _, _ = fields
        texts = {field: sequence(field) for field in {source, nfc, nfd, nfkc}}  # most are equal
        return texts[source], texts[nfc], texts[nfd], texts[nfkc]

    return list(filter(None, _rows(path, parse)))


def emoji_tests(path: Path) -> list[tuple[str, str]]:
    """Each sequence with its status."""
    return _rows(path, lambda fields: (sequence(fields[0]), fields[1].strip()))


def grapheme_tests(path: Path) -> list[list[str]]:
    def parse(fields: list[str]) -> list[str]:
        joined = fields[0].replace("\N{MULTIPLICATION SIGN}", " ")
        before, *clusters, after = joined.split("\N{DIVISION SIGN}")
        if before or after or not clusters:
            raise ValueError("a test starts and ends with a break")
        return list(map(sequence, clusters))

    return _rows(path, parse)


def stringprep_b3(path: Path) -> frozenset[int]:
    """The code points that table B.3 of RFC 3454 maps. Page breaks interrupt its rows."""
    table = re.search(r"Start Table B\.3(.*)End Table B\.3", read_text(path), re.DOTALL)
    rows = re.findall(r"^\s*([0-9A-F]{4,5});", table[1], re.MULTILINE) if table else []
    if not rows:
        raise UnearnedError(f"{path} holds no complete table B.3. Use the text form of RFC 3454")
    return frozenset(int(row, 16) for row in rows)


def _root(path: Path) -> "Element":
    from xml.etree import ElementTree

    try:
        return ElementTree.fromstring(
            (unpacked if path.suffix in COMPRESSIONS else read_bytes)(path)
        )
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise UnearnedError(f"{path} is not valid XML: {error}. Use a complete copy") from None


def spoken_names(path: Path) -> dict[str, str]:
    """CLDR's `tts` name of each annotated text."""
    names = _root(path).iterfind(".//{*}annotation[@type='tts']")
    return {each.get("cp", ""): each.text for each in names if each.text}


def label_rules(path: Path) -> tuple[list[str], list[Variant]]:
    """The repertoire and the variants of an RFC 7940 rule set. A `char` in a rule is neither."""
    repertoire: list[str] = []
    variants = []
    for entry in _root(path).iterfind("{*}data/*"):
        kind = entry.tag.rpartition("}")[2]
        try:
            if kind == "range":
                repertoire += map(chr, _points(entry.attrib["first-cp"], entry.attrib["last-cp"]))
            elif kind == "char":
                repertoire.append(one := sequence(entry.attrib["cp"]))
                for var in entry.iterfind("{*}var"):
                    other, comment = sequence(var.attrib["cp"]), var.get("comment", "")
                    variants.append(Variant(one, other, var.get("type", ""), comment))
        except (KeyError, ValueError, OverflowError):
            where = entry.get("cp") or entry.get("first-cp")
            raise UnearnedError(
                f"{path}: a `cp` at or under {where!r} is not a list of code points"
            ) from None
    return repertoire, variants


def declaration(path: Path) -> tuple[str, list[str]]:
    """One translation of the UDHR: its ISO 15924 script, and its paragraphs with spaces joined."""
    root = _root(path)
    texts = (" ".join("".join(para.itertext()).split()) for para in root.iterfind(".//{*}para"))
    script, paragraphs = root.get("iso15924"), list(filter(None, texts))
    if not script or not paragraphs:
        raise UnearnedError(f"{path} has no `iso15924` or no `para`. Use the publisher's XML file")
    return script, paragraphs
