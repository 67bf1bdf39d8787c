"""The Unicode Character Database as suites see it, from its files or from the interpreter."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, compress, groupby

from unearned.bench.artifacts import tables
from unearned.bench.artifacts.data import Data, from_interpreter
from unearned.bench.artifacts.tables import Chars
from unearned.bench.declarations import Need
from unearned.protocol import Source

UNICODE_DATA = "UnicodeData.txt"
UCD_OR_INTERPRETER = Need("ucd", (UNICODE_DATA,), optional=True)
CONFUSABLES = Need("uts39", ("confusables.txt",))


def _interpreter_table() -> list[Chars]:
    def traits(point: int) -> tuple[str, str, str, str]:
        char = chr(point)
        return (
            unicodedata.category(char),
            unicodedata.bidirectional(char),
            unicodedata.decomposition(char),
            str(unicodedata.decimal(char, "")),
        )

    every = range(0x110000)
    assigned = compress(every, map("Cn".__ne__, map(unicodedata.category, map(chr, every))))
    table = []
    # Consecutive code points keep the same distance from their index.
    for (_, shared), run in groupby(enumerate(assigned), lambda e: (e[1] - e[0], traits(e[1]))):
        points = [point for _, point in run]
        category, bidi, decomposition, digit = shared
        table.append(Chars(range(points[0], points[-1] + 1), category, bidi, decomposition, digit))
    return table


def characters(data: Data) -> list[Chars]:
    """Every assigned code point, with private use and surrogates."""
    if data.files("ucd"):
        return data.parse(tables.unicode_data, "ucd", UNICODE_DATA)
    edition = f"Unicode {unicodedata.unidata_version}, from the interpreter's unicodedata"
    return from_interpreter(data, Source("ucd", edition, None, pinned=False), _interpreter_table)


def assigned(data: Data, wanted: Callable[[Chars], object] | None = None) -> Iterator[int]:
    return chain.from_iterable(chars.points for chars in filter(wanted, characters(data)))


def having(data: Data, file: str, values: Iterable[str], artifact: str = "ucd") -> set[int]:
    """The code points that a property file lists under any of the values."""
    listed = data.parse(tables.properties, artifact, file)
    return set(chain.from_iterable(points for value in values for points in listed.get(value, ())))


def decompositions(data: Data) -> dict[int, str]:
    """One step of compatibility decomposition, as a table for `str.translate`."""
    return {
        point: tables.sequence(chars.decomposition.rpartition(">")[2])
        for chars in characters(data)
        if chars.decomposition
        for point in chars.points
    }


def nfkc(text: str, steps: dict[int, str]) -> str:
    """NFKC by this edition's decompositions, which may be newer than the interpreter's."""
    for _ in range(8):  # no real decomposition is half as deep, and a damaged one may loop
        text = text.translate(steps)
    return unicodedata.normalize("NFC", text)


def confusables(data: Data) -> list[tuple[str, str]]:
    return data.parse(tables.confusables, "uts39", "confusables.txt")
