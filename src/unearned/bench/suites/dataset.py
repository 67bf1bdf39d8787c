"""Suites on unwanted text from the wild: spam and phishing."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

from unearned.bench.artifacts import ucd
from unearned.bench.artifacts.columns import Column
from unearned.bench.artifacts.corpus import read_corpus, read_rows
from unearned.bench.artifacts.data import Data
from unearned.bench.checks import HIGHER, expected_text, judged
from unearned.bench.declarations import Check, Item, Need, Part, Provenance, Suite
from unearned.bench.suites.shared import (
    ATTACK_METHOD,
    attack_checks,
    clean_texts,
    in_disarm,
    perturbed,
)
from unearned.ids import spelled

_OPTIONAL_CONFUSABLES = ucd.CONFUSABLES._replace(optional=True)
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


def _perturbed_sentences(data: Data) -> Iterator[Item]:
    return perturbed(data, read_corpus(data, "bitabuse", expected=("label", "clean")))


_dataset = partial(Suite, tier="dataset", uses=["prose"])

SUITES = (
    _dataset(
        name="youtube-spam",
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
    _dataset(
        name="bitabuse",
        question="Are visually perturbed phishing sentences restored?",
        provenance=Provenance(
            "the BitAbuse authors",
            "BitAbuse, the dataset AutoML/bitabuse",
            "https://huggingface.co/datasets/AutoML/bitabuse",
            "325,580 rows",
            "the dataset's",
        ),
        finding=in_disarm(
            "#49",
            "6.1% of sentences collided with their clean text, 5.8% were recovered exactly, and so "
            "were 65.3% of words.",
            "0.12.0",
        ),
        method="The `label` column is the clean sentence. A word of it is recovered if the output "
        "holds it, in any position. " + ATTACK_METHOD,
        needs=[
            Need("bitabuse", how="export AutoML/bitabuse, with `text` and `label`, to CSV or JSONL")
        ],
        load=_perturbed_sentences,
        controls=clean_texts(_perturbed_sentences),
        checks=attack_checks(
            judged(
                "words_recovered",
                "words recovered",
                _words_recovered,
                unit="words",
                refusal_decides=False,
                expects=expected_text,
                **HIGHER,
            )
        ),
        revision=2,
    ),
    _dataset(
        name="trec-2007",
        question="How much of the non-ASCII text in real spam is removed, and what is left?",
        provenance=Provenance(
            "the TREC 2007 Spam Track",
            "TREC 2007 Public Spam Corpus, as the CSV of the Kaggle set "
            "imdeepmind/preprocessed-trec-2007-public-corpus-dataset",
            "https://trec.nist.gov/data/spam.html",
            "75,419 rows",
            "the corpus's own terms",
        ),
        method="The text is the `subject` column, then `message`. " + _WILD_METHOD,
        needs=[
            Need(
                "trec-2007",
                how="download imdeepmind/preprocessed-trec-2007-public-corpus-dataset from Kaggle, "
                "which needs a login",
            ),
            _OPTIONAL_CONFUSABLES,
        ],
        load=_messages("trec-2007", "subject", "message"),
        checks=_WILD_CHECKS,
    ),
    _dataset(
        name="meajor",
        question="How much of the non-ASCII text in phishing mail is removed, and what is left?",
        provenance=Provenance(
            "Cardoso, Vitorino, Mendes, Maia and Pra\N{LATIN SMALL LETTER C WITH CEDILLA}a, "
            "according to papers that cite it",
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
)
