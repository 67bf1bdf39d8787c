"""Suites on text from the wild: spam, phishing, books and code."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from unearned.bench.artifacts import ucd
from unearned.bench.artifacts.columns import Column
from unearned.bench.artifacts.corpus import read_corpus, read_rows
from unearned.bench.artifacts.data import Data
from unearned.bench.artifacts.locate import INTERPRETER_LIBRARY
from unearned.bench.checks import COST, HIGHER, detects, judged, rewrites
from unearned.bench.declarations import Check, Item, Need, Part, Provenance, Suite
from unearned.bench.suites.shared import (
    ATTACK_METHOD,
    PLANTED,
    PLANTED_METHOD,
    attack_checks,
    in_disarm,
    perturbed,
)
from unearned.bench.suites.source_code import SOURCE_CHECKS, SOURCE_METHOD, source_files
from unearned.errors import UnearnedError
from unearned.ids import spelled
from unearned.system.files import read_text

_OPTIONAL_CONFUSABLES = ucd.CONFUSABLES._replace(optional=True)
_BOOK_ENCODINGS = {"22367-8.txt": "latin-1"}  # as its publisher saved it; the others are UTF-8
_WILD_METHOD = (
    "Each row is trimmed of white space, and goes to `transform` if it is not all ASCII. The "
    "figures are descriptive, since nobody has said which characters should go. Those that are "
    "left are split by whether UTS #39 lists them as confusable, if that table is present."
)


def _messages(artifact: str, *columns: str) -> Callable[[Data], Iterator[Item]]:
    """A loader of the columns' text. `expected` is the set of UTS #39 sources, if present."""

    def load(data: Data) -> Iterator[Item]:
        sources = frozenset(dict(ucd.confusables(data))) if data.files("uts39") else None
        wanted = [Column((name,), required=name == columns[-1]) for name in columns]
        for row in read_rows(data, artifact, wanted):
            if text := "\n".join(map(row.text, range(len(columns)))).strip():
                yield Item(row.id, text, sources)
            else:
                data.note("rows with no text left out")

    return load


def _non_ascii(text: str) -> list[str]:
    return re.findall(r"[^\x00-\x7f]", text)


def _removed(item: Item, output: str) -> Part:
    before = len(_non_ascii(item.text))
    return Part(max(0, before - len(_non_ascii(output))), before)


def _survivors(key: str, label: str, listed: bool) -> Check:
    def verdict(item: Item, output: str) -> Part:
        left = _non_ascii(output)
        counted = [spelled(char) for char in left if (char in item.expected) == listed]
        return Part(len(counted), len(left), counted)

    def applies(item: Item) -> bool:
        return item.expected is not None and not item.text.isascii()

    return judged(key, label, verdict, where=applies, unit="code points")


_WILD_CHECKS = (
    Check(
        "non_ascii_rows",
        "rows that are not all ASCII",
        ("transform",),
        lambda _, items: [not item.text.isascii() for item in items],
    ),
    judged(
        "removed",
        "non-ASCII code points removed",
        _removed,
        where=lambda item: not item.text.isascii(),
        unit="code points",
    ),
    _survivors("survivors_in_uts39", "survivors that UTS #39 lists", listed=True),
    _survivors("survivors_outside_uts39", "survivors that UTS #39 does not list", listed=False),
)


def _words_recovered(item: Item, output: str) -> Part:
    wanted = item.expected.split()
    if output == item.expected:
        return Part(len(wanted), len(wanted))
    return Part((Counter(wanted) & Counter(output.split())).total(), len(wanted))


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


def _paragraphs(data: Data) -> Iterator[Item]:
    for name in data.files("gutenberg"):
        title, paragraphs = data.parse(_book, "gutenberg", name)
        for number, text in enumerate(paragraphs, 1):
            yield Item(f"{name}#{number}", text, group=title)


SUITES = (
    Suite(
        name="youtube-spam",
        tier="dataset",
        question="How much of the non-ASCII text in real comments is removed, and what is left?",
        provenance=Provenance(
            "Alberto, Lochter and Almeida",
            "YouTube Spam Collection, UCI Machine Learning Repository",
            "https://archive.ics.uci.edu/dataset/380/youtube+spam+collection",
            "UCI dataset 380",
            "CC-BY-4.0",
        ),
        finding=in_disarm("#49", "2,541 of 3,104 non-ASCII code points were removed."),
        method="The text is the `CONTENT` column, in which most comments end in U+FEFF. "
        + _WILD_METHOD,
        needs=[Need("youtube-spam"), _OPTIONAL_CONFUSABLES],
        load=_messages("youtube-spam", "CONTENT"),
        checks=_WILD_CHECKS,
    ),
    Suite(
        name="bitabuse",
        tier="dataset",
        question="Are visually perturbed phishing sentences restored?",
        provenance=Provenance(
            "the BitAbuse authors",
            "BitAbuse, the dataset AutoML/bitabuse",
            "https://huggingface.co/datasets/AutoML/bitabuse",
            "325,580 rows",
            "the dataset's",
        ),
        finding=in_disarm("#49", "6.1% of sentences and 65.3% of words were recovered.", "0.12.0"),
        method="The `label` column is the clean sentence. A word of it is recovered if the output "
        "holds it, in any position. " + ATTACK_METHOD,
        needs=[
            Need("bitabuse", how="export AutoML/bitabuse, with `text` and `label`, to CSV or JSONL")
        ],
        load=lambda data: perturbed(
            data, read_corpus(data, "bitabuse", expected=("label", "clean"))
        ),
        checks=attack_checks(
            judged("words_recovered", "words recovered", _words_recovered, unit="words", **HIGHER)
        ),
    ),
    Suite(
        name="trec-2007",
        tier="dataset",
        question="How much of the non-ASCII text in real spam is removed, and what is left?",
        provenance=Provenance(
            "the TREC 2007 Spam Track",
            "TREC 2007 Public Spam Corpus, in the CSV form that Kaggle hosts",
            "https://trec.nist.gov/data/spam.html",
            "75,419 rows",
            "the corpus's own terms",
        ),
        method="The text is the `subject` column, then `message`. " + _WILD_METHOD,
        needs=[
            Need("trec-2007", how="download the CSV from Kaggle, which needs a login"),
            _OPTIONAL_CONFUSABLES,
        ],
        load=_messages("trec-2007", "subject", "message"),
        checks=_WILD_CHECKS,
    ),
    Suite(
        name="meajor",
        tier="dataset",
        question="How much of the non-ASCII text in phishing mail is removed, and what is left?",
        provenance=Provenance(
            "the MeAJOR authors",
            "MeAJOR corpus, doi:10.5281/zenodo.18471483",
            "https://doi.org/10.5281/zenodo.18471483",
            "Zenodo record 18471483",
            "CC-BY-4.0",
        ),
        method="The text is the `subject` column, then `body`. " + _WILD_METHOD,
        needs=[
            Need("meajor", how="download the CSV of doi:10.5281/zenodo.18471483"),
            _OPTIONAL_CONFUSABLES,
        ],
        load=_messages("meajor", "subject", "body"),
        checks=_WILD_CHECKS,
    ),
    Suite(
        name="gutenberg-benign",
        tier="dataset",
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
        "white space joined. None should be flagged or rewritten. " + PLANTED_METHOD,
        needs=[Need("gutenberg", ("*.txt",))],
        load=_paragraphs,
        checks=[
            detects("flagged", "clean paragraphs flagged", by_group=True, **COST),
            rewrites("rewritten", "clean paragraphs rewritten", by_group=True, **COST),
            *PLANTED,
        ],
    ),
    Suite(
        name="cpython-source",
        tier="dataset",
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
    ),
)
