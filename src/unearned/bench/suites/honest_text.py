"""The dataset tier's suites on honest text: books, code, a declaration and people's names."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from pathlib import Path

from unearned.bench.artifacts import tables
from unearned.bench.artifacts.columns import Column
from unearned.bench.artifacts.corpus import read_rows
from unearned.bench.artifacts.data import Data, for_another_pass
from unearned.bench.artifacts.locate import INTERPRETER_LIBRARY
from unearned.bench.checks import (
    COST,
    MUST_HOLD,
    detects,
    judged,
    merged_or_flagged,
    merges,
    preserves,
)
from unearned.bench.declarations import Item, Need, Part, Provenance, Suite
from unearned.bench.suites.hiding import (
    BIDI_CHECKS,
    BIDI_METHOD,
    PLANTED,
    PLANTED_METHOD,
    is_invisible,
)
from unearned.bench.suites.noticing import NOTICED_METHOD, is_unnoticed, reads_the_same
from unearned.bench.suites.shared import grouped, in_disarm, merged_keys
from unearned.bench.suites.source_code import SOURCE_CHECKS, SOURCE_METHOD, source_files
from unearned.errors import UnearnedError
from unearned.system.files import read_text

_BOOK_ENCODINGS = {"22367-8.txt": "latin-1"}  # as its publisher saved it; the others are UTF-8
_JOINERS = "\N{ZERO WIDTH NON-JOINER}\N{ZERO WIDTH JOINER}"
_NAME_COLUMNS = (Column(("Localized Name",), required=True), Column(("Romanized Name",)))
_nfc = partial(unicodedata.normalize, "NFC")


def _book(path: Path) -> tuple[str, list[str]]:
    """A Project Gutenberg file's title and paragraphs."""
    text = read_text(path, _BOOK_ENCODINGS.get(path.name))
    marks = r"^\*\*\* ?START OF[^\n]*\n(.*?)^\*\*\* ?END OF"
    if not (body := re.search(marks, text, re.DOTALL | re.MULTILINE)):
        raise UnearnedError(f"{path} lacks its START or END line. Use Project Gutenberg's own file")
    title = re.search(r"^Title: *(\S.*?)\s*$", text[: body.start()], re.MULTILINE)
    paragraphs = [" ".join(block.split()) for block in re.split(r"\n\s*\n", body[1])]
    if not any(paragraphs):
        raise UnearnedError(f"{path} has no text between its START and END lines")
    return title[1] if title else path.stem, list(filter(None, paragraphs))


def _paragraphs(
    artifact: str, parser: Callable[[Path], tuple[str, list[str]]], data: Data
) -> Iterator[Item]:
    """The parser gives a file's group, and its paragraphs."""
    for name in data.files(artifact):
        group, paragraphs = data.parse(parser, artifact, name)
        for number, text in enumerate(paragraphs, 1):
            yield Item(f"{name}#{number}", text, group=group)


@lru_cache(maxsize=4096)
def _is_letter_or_mark(char: str) -> bool:
    return unicodedata.category(char)[0] in "LM"


@lru_cache(maxsize=4096)  # two figures need it, of the same batch of paragraphs
def _letters_kept(item: Item, output: str) -> Part:
    """Under NFC, so that a changed quote or a decomposed accent loses none."""
    before = Counter(_nfc(item.text))
    after = before if output == item.text else Counter(_nfc(output))
    letters = list(filter(_is_letter_or_mark, before))
    counts = list(map(before.__getitem__, letters))
    return Part(sum(map(min, counts, map(after.__getitem__, letters))), sum(counts))


def _keeps_every_letter(item: Item, output: str) -> bool:
    if output == item.text:
        return True
    letters = _letters_kept(item, output)
    return bool(output) and letters.hits == letters.of


def _in_outline(char: str) -> str:
    if char in _JOINERS or char == "\N{REPLACEMENT CHARACTER}":
        return char
    if is_invisible(char):
        return ""
    return {"P": ".", "S": ".", "Z": " "}.get(unicodedata.category(char)[0], char)


class _Outlines(dict[int, str]):
    """A table for `str.translate`, which learns each character once."""

    def __missing__(self, point: int) -> str:
        self[point] = _in_outline(chr(point))
        return self[point]


_OUTLINES = _Outlines()


def _wording(text: str) -> list[str]:
    """Its words and numbers in order, and where punctuation stands, but not which."""
    outline = _nfc(text).translate(_OUTLINES)
    return re.sub(r"\.{2,}", ".", outline).split()


def _joiners(text: str) -> list[int]:
    return list(map(text.count, _JOINERS))


def _has_joiners(item: Item) -> bool:
    return any(_joiners(item.text))


def _names(data: Data) -> Iterator[Item]:
    """`expected` is the NFC form: two ways to encode one name may merge."""
    seen = set()
    for row in read_rows(data, "popular-names", _NAME_COLUMNS):
        name = row.text(0).strip()
        if not name.isascii() and name not in seen:
            seen.add(name)
            yield Item(row.id, name, _nfc(name))


def _all_names(data: Data) -> Iterator[Item]:
    """ASCII ones too, and each in lower case as well, which is how user names are written."""
    seen = {""}
    for row in read_rows(for_another_pass(data), "popular-names", _NAME_COLUMNS):
        for place, name in ((row.id, row.text(0)), (f"{row.id} romanized", row.text(1))):
            for label, text in ((place, name.strip()), (f"{place} lower", name.strip().lower())):
                if text not in seen:
                    seen.add(text)
                    yield Item(label, text, _nfc(text), "ASCII" if text.isascii() else "others")


_keeps = partial(preserves, **MUST_HOLD)
_keeps_letters = partial(judged, expects="every letter and mark of the input", **MUST_HOLD)
_DECLARATION_COSTS = grouped(
    reads_the_same("reads_the_same", "paragraphs that read the same"),
    preserves("unchanged", "paragraphs unchanged"),
    preserves("nfc_equal", "paragraphs equal under NFC", aspect=_nfc),
    _keeps_letters("all_letters_kept", "paragraphs that keep every letter", _keeps_every_letter),
    _keeps(
        "wording_kept",
        "paragraphs that keep their wording",
        aspect=_wording,
        expects="the same words and numbers, with punctuation in the same places",
    ),
    _keeps_letters("letters_kept", "letters and marks kept", _letters_kept, unit="letters"),
    _keeps(
        "joiners_kept",
        "paragraphs that keep their joiners",
        aspect=_joiners,
        where=_has_joiners,
        expects="each U+200C and U+200D of the input",
    ),
    detects("flagged", "paragraphs flagged", **COST),
    detects("joiners_flagged", "paragraphs with joiners flagged", where=_has_joiners, **COST),
)

SUITES = (
    Suite(
        name="gutenberg-benign",
        tier="dataset",
        uses=["prose"],
        question="What does the tool cost on ordinary English, German and Russian prose?",
        provenance=Provenance(
            "Project Gutenberg",
            "Carroll, Alice's Adventures in Wonderland; Kafka, Die Verwandlung; Derzhavin, "
            "Duhovnye ody",
            "https://www.gutenberg.org/",
            "eBooks 11, 14741 and 22367",
            "public domain in the USA",
        ),
        finding=in_disarm(
            "#761", "kana lost their voicing marks, and Cyrillic short i and yo their accents."
        ),
        method="The text between each book's START and END lines is split into paragraphs, with "
        "white space joined. Each should read the same, and not be flagged. "
        f"{NOTICED_METHOD} {PLANTED_METHOD}{BIDI_METHOD}",
        needs=[Need("gutenberg", ("*.txt",))],
        load=partial(_paragraphs, "gutenberg", _book),
        checks=[
            detects("flagged", "clean paragraphs flagged", by_group=True, **COST),
            judged(
                "rewritten",
                "clean paragraphs rewritten",
                lambda item, output: not is_unnoticed(item, output),
                by_group=True,
                expects="no change that a reader would notice",
                **COST,
            ),
            *PLANTED,
            *BIDI_CHECKS,
        ],
        revision=3,
    ),
    Suite(
        name="cpython-source",
        tier="dataset",
        uses=["source-code"],
        question="What does the tool cost on real source code?",
        provenance=Provenance(
            "Python Software Foundation",
            "The standard library of the interpreter that runs unearned",
            "https://github.com/python/cpython",
            "the running interpreter's",
            "PSF-2.0",
        ),
        method="The files are the library's `.py` files, less its tests, its codec tables and "
        "site-packages. " + SOURCE_METHOD,
        needs=[
            Need(
                INTERPRETER_LIBRARY,
                ("**/*.py",),
                how="this interpreter has no source files",
                skip=("test", "tests", "idle_test", "encodings"),
            )
        ],
        load=lambda data: source_files(data, INTERPRETER_LIBRARY, known_to_parse=True),
        checks=SOURCE_CHECKS,
        revision=3,
    ),
    Suite(
        name="udhr-benign",
        tier="dataset",
        uses=["llm-input", "prose"],
        question="What does the tool do to honest text in each of the world's main scripts?",
        provenance=Provenance(
            "the United Nations; in XML by Eric Muller's UDHR project",
            "The Universal Declaration of Human Rights, in 40 languages and 29 scripts",
            "https://github.com/eric-muller/udhr",
            "commit f93dd61",
            "United Nations text; the repository states no licence",
        ),
        method="An item is a `para`, with white space joined, and its group is the ISO 15924 code "
        f"of its script. Each should read the same, and not be flagged. {NOTICED_METHOD} "
        "Letters and marks are compared under "
        "NFC, in any order, so that a straightened quote loses none and a ruined word does. "
        "The wording is the words and numbers, with their joiners, and the places of punctuation. "
        "Persian and Indic spelling needs U+200C and U+200D, so a paragraph that has those "
        "joiners should keep them all. " + PLANTED_METHOD,
        needs=[Need("udhr", ("udhr_*.xml",))],
        load=partial(_paragraphs, "udhr", tables.declaration),
        checks=[*_DECLARATION_COSTS, *PLANTED],
        revision=3,
    ),
    Suite(
        name="popular-names",
        tier="dataset",
        uses=["identifiers"],
        question="Can people use their own names?",
        provenance=Provenance(
            "sigpwned/popular-names-by-country-dataset",
            "Common forenames and surnames by country",
            "https://github.com/sigpwned/popular-names-by-country-dataset",
            "commit eb62e13",
            "CC0-1.0",
        ),
        method="An item is each distinct `Localized Name` that is not all ASCII. None should be "
        "changed, flagged or refused, or be given the output of another name. `key` may merge "
        "names that differ only in case. The figures of all names also take in the ASCII ones and "
        "each `Romanized Name`, as written and in lower case. " + PLANTED_METHOD,
        needs=[Need("popular-names")],
        load=_names,
        controls=_all_names,
        checks=[
            _keeps("kept", "names kept"),
            detects("flagged", "names flagged", **COST),
            merges("merged", "names merged or erased", **COST),
            merged_keys("names merged or erased", on_controls=False),
            *grouped(
                _keeps("all_kept", "of all names, those kept"),
                detects("all_flagged", "of all names, those flagged", **COST),
                merged_keys("of all names, those merged or erased", key="all_key_merged"),
                merged_or_flagged("all_either_harmed", "of all names, those merged or flagged"),
                on_controls=True,
            ),
            *PLANTED,
        ],
        revision=3,
    ),
)
